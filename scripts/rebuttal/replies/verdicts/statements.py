"""Finds each place where a reply states a verdict, and how much that place counts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from rebuttal.replies.verdicts import doubts, words
from rebuttal.replies.verdicts.words import AGREE, DISAGREE, REVISE, UNKNOWN
from rebuttal.text import one_line

# Ranks: "Previous verdict: X", "Naming: X", "X: reason", "Verdict: X", "Final verdict: X".
NONE, POINT, BARE, LABELLED, OVERALL = range(5)
_LETTER = re.compile(r"[^\W\d]")


class Statement(NamedTuple):
    rank: int
    verdict: str
    explanation: str
    is_item: bool = False


def statements(lines: list[str]) -> Iterator[Statement]:
    lead = ""
    offered: set[str] | None = None  # the choices so far in a list that repeats the instructions
    last_doubt: int | None = None
    for number, line in enumerate(lines):
        if not line:
            continue
        statement = _statement(line, lead, follows_directly=bool(number and lines[number - 1]))
        has_alternative = next(filter(None, lines[number + 1 : number + 4]), "").lower() == "or"
        if statement and offered is not None and statement.verdict not in offered:
            offered.add(statement.verdict)
        elif statement and not _reports(lead) and not has_alternative:
            offered = None
            if statement.verdict == AGREE:
                last_doubt = doubts.last(lines) if last_doubt is None else last_doubt
                if last_doubt >= number or doubts.is_conditional(lines, number):
                    statement = statement._replace(verdict=REVISE)
            yield statement
        elif not words.KEYWORD.search(line) and line.lower() != "or":
            is_offer = not line.endswith(".") and words.OFFER.search(last_sentence(line))
            offered = set() if is_offer else None
        lead = line


def last_sentence(line: str) -> str:
    return re.split(r"[.!?] ", line)[-1]


def is_heading(line: str) -> bool:
    return _rank(line) >= LABELLED


def has_other_label(line: str) -> bool:
    label = re.match(r"(?:• )?([\w❌][\w' -]{0,30}?)(?: ?\([^()]*\))?(?::| [—–-])(?: |$)", line)
    agrees = re.search(r"(?i)(?:^\W*|[:—–-] )agreed?\b", line)
    return bool(label and not agrees and not is_heading(label[1]))


def _reports(lead: str) -> bool:
    """Whether the line above breaks off in the middle of telling what someone says or would say."""
    sentence = last_sentence(lead)
    if is_heading(sentence) or re.search(r"^.{0,20}: \S|(?<![\w:,])$", sentence):
        return False
    if sentence.endswith(":"):
        return bool(words.NOT_THIS_ONE.search(sentence) or words.REPORTING.search(sentence))
    return bool(words.REPORTING.search(" ".join(sentence.split()[-2:])))


def _rank(label: str) -> int:
    is_final = words.FINAL.search(label)
    label = re.sub(r"\([^()]*\)", "", label)
    if words.NOT_THIS_ONE.search(label):
        return NONE
    rest = words.FILLER.sub("", words.FINAL.sub("", words.LABEL.sub("", label)))
    if not words.LABEL.search(label) or _LETTER.search(rest):
        return POINT
    return OVERALL if is_final else LABELLED


def _statement(line: str, lead: str, follows_directly: bool) -> Statement | None:
    is_item, line = line.startswith("•"), _from_its_label(line.removeprefix("• "))
    keyword = words.KEYWORD.search(line)
    if not keyword:
        # A verdict in words that we do not know still contradicts an AGREE elsewhere.
        label, _, value = line.partition(":")
        is_stated = "verdict" in label.lower() and is_heading(label) and _LETTER.search(value)
        if any(word.startswith(value.strip().upper()) for word in (AGREE, REVISE, DISAGREE)):
            return None  # a repeat of the reply, cut short
        return Statement(_rank(label), UNKNOWN, one_line(line)) if is_stated else None
    before, after = line[: keyword.start()], line[keyword.end() :]
    if re.match(r"\W*[\[<{][^\[<{\d]*[\]>}]\W*$", after) or re.search(r"\[ \]|☐", before):
        return None  # a template's placeholder, or an unticked box

    if split := re.match(r"(.*(?:[:=|→—–]| -|->|\b(?:is|remains)\b))(.*)", before):
        rank, qualifier = _rank(split[1]), split[2]
    elif is_heading(before):
        rank, qualifier = _rank(before), ""
    elif is_heading(lead):
        rank, qualifier = _rank(lead), before
    else:
        is_wrapped = follows_directly and keyword[0].islower() and lead[-1:].isalpha()
        is_set_apart = keyword[0].isupper() or (
            re.match(r"\s*(?:[:.!—–-]|$)", after) and not is_wrapped
        )
        rank, qualifier = BARE if is_set_apart and not re.match("[\"“']", before) else NONE, before
    rest = words.HEDGE.sub("", words.NEGATION.sub("", words.FILLER.sub("", qualifier)))
    is_in_sentence = bool(_LETTER.search(rest))
    if rank == NONE or (is_in_sentence and rank < LABELLED):
        return None
    verdict = _meaning(str(keyword.lastgroup), qualifier, after)
    verdict = UNKNOWN if is_in_sentence and verdict == AGREE else verdict
    return Statement(rank, verdict, one_line(after.strip(" :.,—–-\"'|") or line, 500), is_item)


def _from_its_label(line: str) -> str:
    """Drop what comes before a label in mid-line: a sentence, or fields such as "SCORE: 64"."""
    line = re.sub(r"(?i)(?<=verdict) \((?:\W*(?:agree|revise|disagree|or)\b){2,}\W*\)", "", line)
    label = re.search(
        r"(?i)(?:[.!,;|·{]|\d|\b[a-z]+: \w+) ((?:(?:so|my|overall|final) )*\W?verdict\b.*)", line
    )
    before = line[: label.start(1)] if label else ""
    clause = last_sentence(before)
    is_own = not words.NOT_THIS_ONE.search(clause) and not words.REPORTING.search(clause)
    has_verdict = any(match[0].isupper() for match in words.KEYWORD.finditer(before))
    return label[1] if label and is_own and not has_verdict else line


def _meaning(verdict: str, before: str, after: str) -> str:
    """What a keyword means among the words around it."""
    if re.match(r"(?i)\s*(?:\?|(?:[/|,→]|or\b|->)\s*(?:or )?(?:agree|revise|disagree))", after):
        return UNKNOWN  # a question, or a choice
    if words.NEGATION.search(before) or (verdict == AGREE and "❌" in before + after):
        return DISAGREE if verdict == AGREE else UNKNOWN
    if verdict != AGREE:
        return verdict
    # A comma goes on with the keyword's clause if "with" or "and" follows.
    clause, *sequel = re.split(
        r"(?:[:;.!|·—–。]|,(?! with| and))(?![^()]*\))| -+ ", after, maxsplit=1
    )
    later = re.sub(r"(?i)\b(?:was|from|previous\w*|earlier|my) \W?(?:revise|disagree)", "", after)
    if any(m[0].isupper() and m.lastgroup != AGREE for m in words.KEYWORD.finditer(later)):
        return UNKNOWN
    rest = words.PLAIN_SEQUEL.sub("", clause)
    is_limited = _LETTER.search(rest) or words.LIMIT.match("".join(sequel))
    tally = re.fullmatch(r"\W*(\d+) ?/ ?(\d+)\W*", clause)
    is_partial = tally and tally[1] != tally[2]
    return REVISE if is_partial or is_limited or words.HEDGE.search(before) else AGREE
