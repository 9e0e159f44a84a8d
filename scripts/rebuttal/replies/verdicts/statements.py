"""Finds each place where a reply states a verdict, and how much that place counts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from rebuttal.replies.verdicts import doubts, words
from rebuttal.replies.verdicts.words import AGREE, DISAGREE, REVISE, UNKNOWN
from rebuttal.text import one_line

# The ranks of a statement, from the one that counts least.
NONE = 0  # "Previous verdict: AGREE"
POINT = 1  # "Naming: AGREE"
BARE = 2  # "AGREE: the race is closed"
LABELLED = 3  # "Verdict: AGREE"
OVERALL = 4  # "Final verdict: AGREE"

_LETTER = re.compile(r"[^\W\d]")
_ANY_LABEL = re.compile(
    r"""
    (?:•[ ])?
    (?P<label>[\w❌][\w' -]{0,30}?)
    (?:[ ]?\([^()]*\))?     # a remark in brackets
    (?::|[ ][—–-])(?:[ ]|$)
    """,
    re.VERBOSE,
)
_AGREES = re.compile(r"(?i)(?:^\W*|[:—–-] )agreed?\b")  # at the start of a line, or after a label
# A label with its value, or a line that ends in neither a word, a colon nor a comma.
_FINISHED = re.compile(r"^.{0,20}: \S|(?<![\w:,])$")

# These are matched against what stands before the keyword.
_UNTICKED_BOX = re.compile(r"\[ \]|☐")
_LABEL_AND_QUALIFIER = re.compile(r"(.*(?:[:=|→—–]| -|->|\b(?:is|remains)\b))(.*)")
_LISTED_CHOICES = re.compile(  # as in "Verdict (AGREE or REVISE):"
    r"(?i)(?<=verdict) \((?:\W*(?:agree|revise|disagree|or)\b){2,}\W*\)"
)
_LABEL_IN_MID_LINE = re.compile(
    r"""
    (?:[.!,;|·{]|\d|\b[a-z]+:[ ]\w+)[ ]     # the end of a sentence or of a field
    (?P<rest>(?:(?:so|my|overall|final)[ ])*\W?verdict\b.*)
    """,
    re.VERBOSE | re.IGNORECASE,
)

# These are matched against what follows the keyword.
_PLACEHOLDER = re.compile(r"\W*[\[<{][^\[<{\d]*[\]>}]\W*$")  # as in "AGREE: <your reason>"
_PUNCTUATION_OR_END = re.compile(r"\s*(?:[:.!—–-]|$)")
_QUESTION_OR_CHOICE = re.compile(
    r"(?i)\s*(?:\?|(?:[/|,→]|or\b|->)\s*(?:or )?(?:agree|revise|disagree))"
)
_EARLIER_DISSENT = re.compile(r"(?i)\b(?:was|from|previous\w*|earlier|my) \W?(?:revise|disagree)")
_END_OF_CLAUSE = re.compile(
    r"""
    (?:[:;.!|·—–。]|,(?![ ]with|[ ]and))    # The clause goes on with ", with" and ", and".
    (?![^()]*\))                            # Nothing inside brackets ends it.
    | [ ]-+[ ]
    """,
    re.VERBOSE,
)
_TALLY = re.compile(r"\W*(\d+) ?/ ?(\d+)\W*")  # as in "AGREE (3/5)"


class Statement(NamedTuple):
    rank: int
    verdict: str
    explanation: str
    is_item: bool = False


class _Position(NamedTuple):
    """Where in its line a keyword stands."""

    rank: int
    qualifier: str  # the words before the keyword that are no part of a label


def statements(lines: list[str]) -> Iterator[Statement]:
    """The writer's own statements. An AGREE that is limited or taken back comes as REVISE."""
    last_doubt = cache(lambda: doubts.last(lines))  # It is slow, and only an AGREE needs it.
    for number, statement in _own_statements(lines):
        is_taken_back = statement.verdict == AGREE and (
            last_doubt() >= number or doubts.is_conditional(lines, number)
        )
        yield statement._replace(verdict=REVISE) if is_taken_back else statement


def _own_statements(lines: list[str]) -> Iterator[tuple[int, Statement]]:
    """Each with its line's number. A verdict that is only offered or reported is left out."""
    lead = ""  # the last line above that is not empty
    offered: set[str] | None = None  # the choices so far in a list that repeats the instructions
    for number, line in enumerate(lines):
        if not line:
            continue
        line_above = lines[number - 1] if number else ""
        statement = _statement(line, lead, line_above)
        if statement and offered is not None and statement.verdict not in offered:
            offered.add(statement.verdict)
        elif statement and not _reports(lead) and not _is_followed_by_or(lines, number):
            offered = None
            yield number, statement
        elif not _may_be_among_choices(line):
            offered = set() if _offers_choices(line) else None
        lead = line


def _may_be_among_choices(line: str) -> bool:
    return bool(words.KEYWORD.search(line)) or line.lower() == "or"


def _is_followed_by_or(lines: list[str], number: int) -> bool:
    following = [line for line in lines[number + 1 : number + 4] if line]
    return bool(following) and following[0].lower() == "or"


def _offers_choices(line: str) -> bool:
    return not line.endswith(".") and words.OFFER.occur_in(last_sentence(line))


def last_sentence(line: str) -> str:
    return re.split(r"[.!?] ", line)[-1]


def is_heading(line: str) -> bool:
    return _rank(line) >= LABELLED


def has_other_label(line: str) -> bool:
    """Whether the line labels a point with anything but agreement."""
    match = _ANY_LABEL.match(line)
    if not match or _AGREES.search(line):
        return False
    return not is_heading(match["label"])


def _reports(lead: str) -> bool:
    """Whether the line above breaks off in the middle of telling what someone says or would say."""
    sentence = last_sentence(lead)
    if is_heading(sentence) or _FINISHED.search(sentence):
        return False
    if sentence.endswith(":"):
        return words.NOT_THIS_ONE.occur_in(sentence) or words.REPORTING.occur_in(sentence)
    return words.REPORTING.occur_in(" ".join(sentence.split()[-2:]))


def _rank(label: str) -> int:
    is_final = words.FINAL.occur_in(label)
    label = re.sub(r"\([^()]*\)", "", label)
    if words.NOT_THIS_ONE.occur_in(label):
        return NONE
    rest = words.FILLER.removed_from(words.FINAL.removed_from(words.LABEL.removed_from(label)))
    if not words.LABEL.occur_in(label) or _LETTER.search(rest):
        return POINT
    return OVERALL if is_final else LABELLED


def _statement(line: str, lead: str, line_above: str) -> Statement | None:
    is_item = line.startswith("•")
    line = _from_its_label(line.removeprefix("• "))
    keyword = words.KEYWORD.search(line)
    if not keyword:
        return _in_unknown_words(line)
    before, after = line[: keyword.start()], line[keyword.end() :]
    if _PLACEHOLDER.match(after) or _UNTICKED_BOX.search(before):
        return None

    rank, qualifier = _position(keyword, lead, line_above)
    is_in_sentence = _has_other_words(qualifier)
    if rank == NONE or (is_in_sentence and rank < LABELLED):
        return None

    verdict = _meaning(str(keyword.lastgroup), qualifier, after)
    if is_in_sentence and verdict == AGREE:
        verdict = UNKNOWN
    explanation = after.strip(" :.,—–-\"'|") or line
    return Statement(rank, verdict, one_line(explanation, 500), is_item)


def _position(keyword: re.Match[str], lead: str, line_above: str) -> _Position:
    """A keyword counts after a label, under a heading, or where it stands out from the prose."""
    before, after = keyword.string[: keyword.start()], keyword.string[keyword.end() :]
    if labelled := _LABEL_AND_QUALIFIER.match(before):
        return _Position(_rank(labelled[1]), labelled[2])
    if is_heading(before):
        return _Position(_rank(before), "")
    if is_heading(lead):
        return _Position(_rank(lead), before)
    if _stands_out(keyword[0], before, after, line_above):
        return _Position(BARE, before)
    return _Position(NONE, "")


def _in_unknown_words(line: str) -> Statement | None:
    """A verdict in words that we do not know still contradicts an AGREE elsewhere."""
    label, _, value = line.partition(":")
    if any(word.startswith(value.strip().upper()) for word in (AGREE, REVISE, DISAGREE)):
        return None  # The reply was being repeated, and was cut short.
    if "verdict" in label.lower() and is_heading(label) and _LETTER.search(value):
        return Statement(_rank(label), UNKNOWN, one_line(line))
    return None


def _stands_out(keyword: str, before: str, after: str, line_above: str) -> bool:
    """Whether a keyword that has no label is set apart from the prose, as a verdict is."""
    if before.startswith(('"', "“", "'")):
        return False
    if keyword.isupper():
        return True
    continues_a_sentence = keyword.islower() and line_above[-1:].isalpha()
    return not continues_a_sentence and bool(_PUNCTUATION_OR_END.match(after))


def _has_other_words(qualifier: str) -> bool:
    for known in (words.FILLER, words.NEGATION, words.HEDGE):
        qualifier = known.removed_from(qualifier)
    return bool(_LETTER.search(qualifier))


def _from_its_label(line: str) -> str:
    """Drop what comes before a label in mid-line: a sentence, or fields such as "SCORE: 64"."""
    line = _LISTED_CHOICES.sub("", line)
    label = _LABEL_IN_MID_LINE.search(line)
    if not label:
        return line
    before = line[: label.start("rest")]
    clause = last_sentence(before)
    is_anothers = words.NOT_THIS_ONE.occur_in(clause) or words.REPORTING.occur_in(clause)
    if is_anothers or _verdicts_in_capitals(before):
        return line
    return label["rest"]


def _verdicts_in_capitals(text: str) -> set[str]:
    return {str(match.lastgroup) for match in words.KEYWORD.finditer(text) if match[0].isupper()}


def _meaning(verdict: str, before: str, after: str) -> str:
    """What a keyword means among the words around it."""
    if _QUESTION_OR_CHOICE.match(after):
        return UNKNOWN
    is_negated = words.NEGATION.occur_in(before)
    if verdict != AGREE:
        return UNKNOWN if is_negated else verdict
    if is_negated or "❌" in before + after:
        return DISAGREE
    other_verdicts = _verdicts_in_capitals(_EARLIER_DISSENT.sub("", after)) - {AGREE}
    if other_verdicts:
        return UNKNOWN
    if words.HEDGE.occur_in(before) or _limits_agreement(after):
        return REVISE
    return AGREE


def _limits_agreement(after: str) -> bool:
    clause, *sequel = _END_OF_CLAUSE.split(after, maxsplit=1)
    tally = _TALLY.fullmatch(clause)
    if tally and tally[1] != tally[2]:
        return True
    unexplained = words.PLAIN_SEQUEL.removed_from(clause)
    return bool(_LETTER.search(unexplained) or words.LIMIT.occur_in("".join(sequel)))
