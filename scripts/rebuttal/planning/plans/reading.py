"""What a plan's files say: requirements, disagreements, steps, sections and the verdict."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rebuttal.planning.plans import outline
from rebuttal.planning.plans.fields import command, paths
from rebuttal.planning.plans.outline import DEEPEST_HEADING, Line, ends_section, is_blank, labelled
from rebuttal.text import one_line

# A step's fields, each with the labels that it may have.
_FIELD_LABELS = {
    "covers": "covers",
    "after": "after|depends on",
    "files": r"files?(?: ?\(\w+\)| to \w+| \w+ed)?",
    "verify": "verify|verification",
}
_FIELDS = "|".join(_FIELD_LABELS.values())
_SECTIONS = {  # also "Key assumptions" and "Rollback plan"
    title: rf"(?:\w+ |[\w, ]{{1,40}} (?:and|&|/) )?{stem}(?:[ /,][\w &()/,]{{1,30}})?"
    for title, stem in (("Assumptions", "assumptions?"), ("Rollback", "roll[- ]?back"))
}
_ID_WORDS = {"R": "requirement", "S": "step", "D": "disagreement"}  # "Step 2" is S2.
_PART = r"(?:\.\d{1,3})*[a-z]?"  # S2.1 and S2b are steps of their own, but R4.1 is part of R4.
_LONGEST_RANGE = 500
_REMARK_OR_EXCEPTION = re.compile(
    r"(?<=\S)\s*\([^()]*\)|(?i:\b(?:not|except|none|nothing|n/a)\b).*"
)
_OPENS_WITH_A_LABEL = re.compile(r"\S+?[:.] ")  # as in "S3: Store it"
_NONE_DROPPED = re.compile(r"(?im)^\W*(?:none|nothing)\b.*")
_IDS_AND_REASON = re.compile(
    r"""
    ((?:\bR\d+\b(?:[-–, ]|and\b)*)+)                # "R1, R2 and R4"
    (\([^()]*\)|[^\n]*?(?=[,;][ ]*R\d|\n|$))        # a reason: in brackets, or up to the next id
    """,
    re.VERBOSE | re.IGNORECASE,
)
_FAIL = re.compile(r"(?i)\W*fail(?:ed)?\b")
_PASS = re.compile(r"(?i)\W*pass(?:ed)?\b")
_CONDITION = re.compile(
    r"(?i)\b(?:or|fail|if|once|with(?! no)|but|provided|pending|after|conditional\w*|assuming"
    r"|subject)\b"
)
_RESOLUTION = re.compile(
    r"(?i)(?<![a-z][ -])\b(?:final |agreed )?resolution\s*:\s*(.*)|^resolution$"
)
_MENTION = re.compile(r"[A-Z]\d+ [a-z]")  # as in "S3 bucket layout"
_TITLE_CASE = re.compile(  # as in "S3 Bucket Layout"
    r"S(?P<number>\d+) [A-Z]\S*"
    r"(?P<more_words>(?: (?:[^a-z ]\S*|an?|and|by|for|in|of|on|or|per|the|to|with))*)"
)
_SENTENCE = re.compile(r"(?!Run )(?:[A-Z][a-z']*,? |.* [a-z]+\.$)")  # as opposed to a command
_OTHER_LABEL = re.compile(r"[A-Za-z][A-Za-z ]{1,20}:(?:\s|$)")


class Step(NamedTuple):
    id: str
    covers: list[str]
    after: list[str]
    files: dict[str, bool]  # path → marked (new)
    verify: str
    heading: str


def _opening_id(line: Line, letter: str) -> str | None:
    """The id that opens this line, as in "R1: …", "Requirement 1" or "Phase 2: S3"."""
    if line.is_code:
        return None
    word = _ID_WORDS[letter]
    pattern = rf"""
        [|\[( ]*(?:phase[ ]\w+\W+)?
        (?:(?:{word}\s+)?{letter}-?|{word}\s+)
        (?P<number>\d{{1,6}})(?P<part>{_PART})(?![\w'])
    """
    match = re.match(pattern, line.text, re.VERBOSE | re.IGNORECASE)
    return _id(letter, int(match["number"]), match["part"]) if match else None


def _id(letter: str, number: int, part: str = "") -> str:
    if letter == "R":
        return f"R{number}"
    return f"{letter}{number}{part.lower()}"


def _ids(letter: str, text: str) -> list[str]:
    """The ids in a list, with ranges such as R1-R3 written out and remarks left out."""
    text = _REMARK_OR_EXCEPTION.sub("", text)
    text = re.sub(r"(?i)\bstep\s+(?=\d)", "S", text)
    end_of_range = rf"(?:[-–]|\s*(?:[-–]|\.\.|to|through)\s*{letter})(?P<last>\d{{1,6}})\b"
    pattern = rf"(?i)\b{letter}-?(?P<first>\d{{1,6}})(?P<part>{_PART})\b(?:{end_of_range})?"
    found = []
    for match in re.finditer(pattern, text):
        first = int(match["first"])
        found.append(_id(letter, first, match["part"]))
        if match["last"]:
            last = min(int(match["last"]), first + _LONGEST_RANGE)
            found += [_id(letter, number) for number in range(first + 1, last + 1)]
    return list(dict.fromkeys(found))


def requirements(architecture: str) -> list[str]:
    starts = _starts(outline.lines(architecture), "R")
    return list(dict.fromkeys(starts.values()))


def _starts(lines: list[Line], letter: str) -> dict[int, str]:
    """The ids that open a line, by the line's index.

    An id that runs on into a phrase, as in "S3 bucket layout", may be a mere mention. It counts
    only if its line is formatted like that of an id which is beyond doubt.
    """
    starts = {}
    sure_formats = set()
    for index, line in enumerate(lines):
        if name := _opening_id(line, letter):
            starts[index] = name
            if name == f"{letter}1" or not _MENTION.match(line.text):
                sure_formats.add(_format(line))
    if not sure_formats:
        return starts
    return {index: name for index, name in starts.items() if _format(lines[index]) in sure_formats}


def _format(line: Line) -> tuple[int, bool]:
    return line.level, line.is_item


def _value(lines: list[Line], index: int, rest_of_line: str) -> list[Line]:
    """A label's value: the rest of its line, and the list, code or wrapped text under it."""
    label = lines[index]
    value = [label._replace(text=rest_of_line)] if rest_of_line else []
    for line in lines[index + 1 :]:
        if not line.text and (line.is_code or _is_list(value)):
            continue  # An empty line ends neither code nor a list.
        if not line.text or not _continues(label, value, line):
            break
        value.append(line)
    return value


def _continues(label: Line, value: list[Line], line: Line) -> bool:
    """Whether `line` belongs to the label's value, of which `value` is the part so far."""
    if line.is_code:
        return not value or value[-1].is_code or value[-1].text.endswith(":")
    if line.level or labelled(line, f"{_FIELDS}|dropped|resolution|assumptions|rollback"):
        return False
    if line.indent > label.indent:
        return True
    if line.is_item and label.is_item:
        return False  # It is the next item of the list that holds the label.
    if line.is_item and _is_list(value):
        return True
    if _OTHER_LABEL.match(line.text):
        return False
    if value:
        return value[-1].text.endswith(",") or all(map(_is_one_word, [*value, line]))
    # Under a field that was left empty, a sentence is the step's description.
    is_empty_field = not label.level and labelled(label, _FIELDS)
    return not (is_empty_field and _SENTENCE.match(line.text))


def _is_list(value: list[Line]) -> bool:
    """An empty value counts as a list, since one may still begin."""
    return all(line.is_item for line in value)


def _is_one_word(line: Line) -> bool:
    return " " not in line.text.removesuffix(" (new)")


def _blocks(lines: list[Line], letter: str) -> Iterator[tuple[str, list[Line]]]:
    """Each id that opens a line, with the lines up to the next one or the end of its section."""
    starts = _without_mentions(_starts(lines, letter), lines)
    bounds = [*starts, len(lines)]
    for start, end in zip(bounds, bounds[1:]):
        yield starts[start], _up_to_next_section(lines[start:end])


def _without_mentions(starts: dict[int, str], lines: list[Line]) -> dict[int, str]:
    """Where ids stand in headings, a sentence that begins with an id only mentions it."""
    in_headings = {name for index, name in starts.items() if lines[index].level}
    if not in_headings:
        return starts
    kept = {}
    for index, name in starts.items():
        line = lines[index]
        if line.level or (name not in in_headings and _OPENS_WITH_A_LABEL.match(line.text)):
            kept[index] = name
    return kept


def _up_to_next_section(block: list[Line]) -> list[Line]:
    depth = min(block[0].level or DEEPEST_HEADING, DEEPEST_HEADING)
    for index, line in enumerate(block[1:], start=1):
        if 0 < line.level <= depth and not labelled(line, f"{_FIELDS}|resolution"):
            return block[:index]
    return block


def steps(plan: str) -> list[Step]:
    lines = _without_ids_in_topics(outline.lines(plan))
    candidates = [(name, block[0], _fields(block)) for name, block in _blocks(lines, "S")]
    taken_ids = {name for name, _, fields in candidates if fields}
    step_levels = {head.level for _, head, fields in candidates if fields}
    found = []
    for name, head, fields in candidates:
        # With no fields, an id is a step only if it is headed like one, and is no other step's.
        if fields or (name not in taken_ids and _is_headed_like_a_step(head, step_levels)):
            found.append(_step(name, head, fields))
    return found


def _is_headed_like_a_step(head: Line, step_levels: set[int]) -> bool:
    if not head.level or _MENTION.match(head.text):
        return False
    return not step_levels or head.level in step_levels


def _step(name: str, head: Line, fields: dict[str, list[Line]]) -> Step:
    return Step(
        id=name,
        covers=_ids("R", _text(fields["covers"])),
        after=_ids("S", _text(fields["after"])),
        files=paths(fields["files"]),
        verify=command(fields["verify"]),
        heading=head.text,
    )


def _text(lines: list[Line], separator: str = "\n") -> str:
    return separator.join(line.text for line in lines)


def _without_ids_in_topics(lines: list[Line]) -> list[Line]:
    """A heading such as "S3 Bucket Layout" stays a heading, but opens no step."""
    topics: list[Line] = []
    last_step: list[Line] = []
    for _, block in _blocks(lines, "S"):
        if _is_topic(block, last_step):
            topics.append(block[0])
        else:
            last_step = block
    return [line._replace(text="Topic") if line in topics else line for line in lines]


def _is_topic(block: list[Line], last_step: list[Line]) -> bool:
    """A heading that could as well be a step without fields counts as a step, and is reported."""
    head = block[0]
    title = _TITLE_CASE.fullmatch(head.text)
    if not title or not head.level:
        return False
    if not last_step:
        return title["number"] != "1" and not _fields(block)
    last_head = last_step[0]
    if 0 < last_head.level < head.level:  # Fields below a subheading are those of its step.
        return _fields(block).keys().isdisjoint(_fields(last_step))
    if _fields(block):
        return False
    is_next = _opening_id(last_head, "S") == f"S{int(title['number']) - 1}"
    is_styled_otherwise = bool(title["more_words"]) and not _TITLE_CASE.fullmatch(last_head.text)
    return not is_next or is_styled_otherwise


def _fields(block: list[Line]) -> dict[str, list[Line]]:
    fields: dict[str, list[Line]] = defaultdict(list)
    for index, line in enumerate(block):
        for field, labels in _FIELD_LABELS.items():
            if label := labelled(line, labels):
                fields[field] += _value(block, index, label.value)
    return fields


def verifications(plan: str) -> list[tuple[str, str]]:
    """Each `Verify:` with the heading of its step. In a plan without steps, it heads itself."""
    if found := steps(plan):
        return [(step.heading, step.verify) for step in found if step.verify]
    lines = outline.lines(plan)
    commands = []
    for index, line in enumerate(lines):
        if label := labelled(line, "verify"):
            commands.append(command(_value(lines, index, label.value)))
    return [(text, text) for text in commands if text]


def requirement_texts(architecture: str) -> list[str]:
    blocks = _blocks(outline.lines(architecture), "R")
    return ["\n".join(line.raw for line in block).rstrip() for _, block in blocks]


def dropped(plan: str) -> dict[str, bool]:
    """Each requirement that is given up, and whether a reason is given."""
    lines = outline.lines(plan)
    has_reason = {}
    for index, line in enumerate(lines):
        label = labelled(line, "dropped(?: requirements)?")
        if not label:
            continue
        text = _NONE_DROPPED.sub("", _text(_value(lines, index, label.value)))
        for names, reason in _IDS_AND_REASON.findall(text):
            for name in _ids("R", names):
                has_reason[name] = not is_blank(reason)
    return has_reason


def unresolved(resolution: str) -> list[str]:
    """The disagreements that have no resolution, under any of the lines that name them."""
    blocks = list(_blocks(list(_columns_as_labels(resolution)), "D"))
    names = dict.fromkeys(name for name, _ in blocks)
    resolved = {name for name, block in blocks if _has_resolution(block)}
    return [name for name in names if name not in resolved]


def _has_resolution(block: list[Line]) -> bool:
    for index, line in enumerate(block):
        label = _RESOLUTION.search(line.text)
        if not label or line.is_code:
            continue
        if not is_blank(_text(_value(block, index, label[1] or ""), " ")):
            return True
    return False


def _columns_as_labels(resolution: str) -> Iterator[Line]:
    """The lines, with each cell of a table's Resolution column on a labelled line of its own."""
    column = None
    for line in outline.lines(resolution):
        yield line
        cells = [cell.strip().lower() for cell in line.text.split("|")]
        if len(cells) < 3:
            column = None
        elif "resolution" in cells:
            column = cells.index("resolution")
        elif column and column < len(cells):
            yield Line(f"Resolution: {cells[column]}", "")


def has_section(plan: str, title: str) -> bool:
    """A heading or label with this title, and something under it."""
    lines = outline.lines(plan)
    for index, line in enumerate(lines):
        label = labelled(line, _SECTIONS[title])
        is_plain_title = not line.is_code and line.text.lower() == title.lower()
        if not (label or is_plain_title) or _opening_id(line, "S"):
            continue
        if label and _is_content(label.value):
            return True
        if any(map(_is_content, _section_texts(title, line, lines[index + 1 :]))):
            return True
    return False


def _section_texts(title: str, heading: Line, below: list[Line]) -> Iterator[str]:
    other_sections = [labels for name, labels in _SECTIONS.items() if name != title]
    other_labels = "|".join(["dropped", "covers", *other_sections])
    for line in below:
        if ends_section(heading, line) or labelled(line, other_labels):
            return
        if not line.level:
            yield line.text


def _is_content(text: str) -> bool:
    """A placeholder is no content, but "None" is."""
    return not is_blank(text) or text.lower().strip(" .") == "none"


def verdict(validation: str) -> str | None:
    """PASS or FAIL. Any FAIL outweighs a PASS, and a PASS with a condition is neither."""
    stated = list(_stated_verdicts(outline.lines(validation)))
    if any(map(_FAIL.match, stated)):
        return "FAIL"
    if stated and all(_PASS.match(text) and not _CONDITION.search(text) for text in stated):
        return "PASS"
    return None


def _stated_verdicts(lines: list[Line]) -> Iterator[str]:
    """The first line of each verdict that is not a quotation."""
    for index, line in enumerate(lines):
        if line.raw.lstrip().startswith(">"):
            continue
        undecorated = line._replace(text=re.sub(r"^\W+", "", line.text))
        if label := labelled(undecorated, "(?:overall |final )?verdict"):
            value = _value(lines, index, label.value)
            yield value[0].text if value else ""


def failures(validation: str) -> str:
    """The validator's feedback, in brief."""
    lines = (line for line in outline.lines(validation) if line.text)
    texts = [line.text for line in lines if "PASS" not in line.text or "FAIL" in line.text]
    return one_line("failed the plan: " + " / ".join(texts), 1500)
