"""What a plan's files say: requirements, disagreements, steps, sections and the verdict."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rebuttal.planning.plans import outline
from rebuttal.planning.plans.fields import command, paths
from rebuttal.planning.plans.outline import Line, is_blank, labelled
from rebuttal.text import one_line

_FIELDS = r"covers|after|depends on|files?(?: ?\(\w+\)| to \w+| \w+ed)?|verify|verification"
_FIELD_NAMES = {"c": "covers", "a": "after", "d": "after", "f": "files", "v": "verify"}
_SECTIONS = {  # also "Key assumptions" and "Rollback plan"
    title: rf"(?:\w+ |[\w, ]{{1,40}} (?:and|&|/) )?{stem}(?:[ /,][\w &()/,]{{1,30}})?"
    for title, stem in (("Assumptions", "assumptions?"), ("Rollback", "roll[- ]?back"))
}
_PART = r"(?:\.\d{1,3})*[a-z]?"  # S2.1 and S2b are steps of their own; R4.1 is part of R4
_STRINGS = (  # attached to a PASS
    r"(?i)\b(?:or|fail|if|once|with(?! no)|but|provided|pending|after|conditional\w*|assuming"
    r"|subject)\b"
)
_RESOLUTION = r"(?i)(?<![a-z][ -])\b(?:final |agreed )?resolution\s*:\s*(.*)|^resolution$"
_MENTION = re.compile(r"[A-Z]\d+ [a-z]")  # as in "S3 bucket layout"
_TITLE_CASE = re.compile(  # as in "S3 Bucket Layout"
    r"S(\d+) [A-Z]\S*((?: (?:[^a-z ]\S*|an?|and|by|for|in|of|on|or|per|the|to|with))*)"
)
_SENTENCE = re.compile(r"(?!Run )(?:[A-Z][a-z']*,? |.* [a-z]+\.$)")
_OTHER_LABEL = re.compile(r"[A-Za-z][A-Za-z ]{1,20}:(?:\s|$)")


class Step(NamedTuple):
    id: str
    covers: list[str]
    after: list[str]
    files: dict[str, bool]  # path → marked (new)
    verify: str
    heading: str


def _defined(line: Line, letter: str, word: str) -> str | None:
    """The id that opens this line, as in "R1: …", "Requirement 1" or "Phase 2: S3"."""
    lead = r"[|\[( ]*(?:phase \w+\W+)?"
    pattern = rf"(?i){lead}(?:(?:{word}\s+)?{letter}-?|{word}\s+)(\d{{1,6}})({_PART})(?![\w'])"
    match = None if line.is_code else re.match(pattern, line.text)
    return _id(letter, int(match[1]), match[2]) if match else None


def _id(letter: str, number: int, part: str) -> str:
    return f"{letter}{number}{part.lower() if letter != 'R' else ''}"


def _ids(letter: str, text: str) -> list[str]:
    """The ids in a list, with ranges such as R1-R3 written out and remarks left out."""
    text = re.sub(r"(?<=\S)\s*\([^()]*\)|(?i:\b(?:not|except|none|nothing|n/a)\b).*", "", text)
    text = re.sub(r"(?i)\bstep\s+(?=\d)", "S", text)
    upto = rf"(?:[-–]|\s*(?:[-–]|\.\.|to|through)\s*{letter})(\d{{1,6}})\b"
    found = []
    for first, part, last in re.findall(
        rf"(?i)\b{letter}-?(\d{{1,6}})({_PART})\b(?:{upto})?", text
    ):
        numbers = range(int(first) + 1, min(int(last or 0), int(first) + 500) + 1)
        found += [_id(letter, int(first), part), *(_id(letter, n, "") for n in numbers)]
    return list(dict.fromkeys(found))


def requirements(architecture: str) -> list[str]:
    starts = _starts(outline.lines(architecture), "R", "requirement")
    return list(dict.fromkeys(name for _, name in starts))


def _starts(lines: list[Line], letter: str, word: str) -> list[tuple[int, str]]:
    """Where each id opens a line. One that runs on into a phrase must be set like the others."""
    starts = [(i, name) for i, line in enumerate(lines) if (name := _defined(line, letter, word))]
    sure = [lines[i] for i, name in starts if name[1:] == "1" or not _MENTION.match(lines[i].text)]
    forms = {(line.level, line.is_item) for line in sure}
    return [
        (i, name) for i, name in starts if not sure or (lines[i].level, lines[i].is_item) in forms
    ]


def _value(lines: list[Line], index: int, first: str) -> list[Line]:
    """A label's value: the rest of its line, and the list, code or wrapped text under it."""
    label = lines[index]
    value = [label._replace(text=first)] if first else []
    for line in lines[index + 1 :]:
        if line.text and _continues(label, value, line):
            value.append(line)
        elif line.text or not (line.is_code or _is_list(value)):
            break
    return value


def _continues(label: Line, value: list[Line], line: Line) -> bool:
    if line.is_code:
        return not value or value[-1].is_code or value[-1].text.endswith(":")
    if line.level or labelled(line, f"{_FIELDS}|dropped|resolution|assumptions|rollback"):
        return False
    if line.indent > label.indent or (line.is_item and not label.is_item and _is_list(value)):
        return True
    if _OTHER_LABEL.match(line.text) or (line.is_item and label.is_item):
        return False
    if not value and not label.level and labelled(label, _FIELDS):
        return not _SENTENCE.match(line.text)  # the step's description, under a field left empty
    is_bare_list = all(" " not in part.text.removesuffix(" (new)") for part in (*value, line))
    return not value or value[-1].text.endswith(",") or is_bare_list


def _is_list(value: list[Line]) -> bool:
    return all(line.is_item for line in value)


def _blocks(lines: list[Line], letter: str, word: str) -> Iterator[tuple[str, list[Line]]]:
    """Each id that opens a line, with the lines up to the next one or the end of its section."""
    starts = _starts(lines, letter, word)
    if headed := {name for i, name in starts if lines[i].level}:
        # Among headings, a sentence that begins with an id only mentions it.
        starts = [
            (i, name)
            for i, name in starts
            if lines[i].level or (name not in headed and re.match(r"\S+?[:.] ", lines[i].text))
        ]
    for (start, name), (end, _) in zip(starts, [*starts[1:], (len(lines), "")]):
        depth = min(lines[start].level or 6, 6)
        closes = (
            i
            for i in range(start + 1, end)
            if 0 < lines[i].level <= depth and not labelled(lines[i], f"{_FIELDS}|resolution")
        )
        yield name, lines[start : next(closes, end)]


def steps(plan: str) -> list[Step]:
    lines = _without_ids_in_topics(outline.lines(plan))
    blocks = [(name, b[0], _fields(b)) for name, b in _blocks(lines, "S", "step")]
    taken = {name for name, _, fields in blocks if fields}
    levels = {head.level for _, head, fields in blocks if fields}
    found = []
    for name, head, fields in blocks:
        # With no fields, an id is a step only if it is headed like one, and is no other step's.
        is_headed = head.level in (levels or range(8)) and head.level and name not in taken
        if fields or (is_headed and not _MENTION.match(head.text)):
            covers, after = (
                "\n".join(line.text for line in fields[k]) for k in ("covers", "after")
            )
            files, verify = paths(fields["files"]), command(fields["verify"])
            found.append(Step(name, _ids("R", covers), _ids("S", after), files, verify, head.text))
    return found


def _without_ids_in_topics(lines: list[Line]) -> list[Line]:
    """A heading such as "S3 Bucket Layout" stays a heading, but opens no step."""
    topics: list[Line] = []
    last_step: list[Line] = []
    for _, block in _blocks(lines, "S", "step"):
        if _is_topic(block, last_step):
            topics.append(block[0])
        else:
            last_step = block
    return [line._replace(text="Topic") if line in topics else line for line in lines]


def _is_topic(block: list[Line], last_step: list[Line]) -> bool:
    """Where it could as well be a step that lacks its fields, it counts as one, and is reported."""
    head = block[0]
    title = _TITLE_CASE.fullmatch(head.text)
    if not title or not head.level:
        return False
    if not last_step:
        return title[1] != "1" and not _fields(block)
    last_head = last_step[0]
    if 0 < last_head.level < head.level:  # Fields below a subheading are those of its step.
        return _fields(block).keys().isdisjoint(_fields(last_step))
    if _fields(block):
        return False
    is_next = _defined(last_head, "S", "step") == f"S{int(title[1]) - 1}"
    is_styled_otherwise = bool(title[2]) and not _TITLE_CASE.fullmatch(last_head.text)
    return not is_next or is_styled_otherwise


def _fields(block: list[Line]) -> dict[str, list[Line]]:
    fields: dict[str, list[Line]] = defaultdict(list)
    for index, line in enumerate(block):
        if field := labelled(line, _FIELDS):
            fields[_FIELD_NAMES[field[0][0]]] += _value(block, index, field[1])
    return fields


def verifications(plan: str) -> list[tuple[str, str]]:
    """Each `Verify:` with the heading of its step. In a plan without steps, it heads itself."""
    if found := steps(plan):
        return [(step.heading, step.verify) for step in found if step.verify]
    lines, commands = outline.lines(plan), []
    for index, line in enumerate(lines):
        if label := labelled(line, "verify"):
            commands.append(command(_value(lines, index, label[1])))
    return [(text, text) for text in commands if text]


def requirement_texts(architecture: str) -> list[str]:
    blocks = _blocks(outline.lines(architecture), "R", "requirement")
    return ["\n".join(line.raw for line in block).rstrip() for _, block in blocks]


def dropped(plan: str) -> dict[str, bool]:
    """Each requirement that is given up, and whether a reason is given."""
    lines, reasons = outline.lines(plan), {}
    for index, line in enumerate(lines):
        if label := labelled(line, "dropped(?: requirements)?"):
            text = "\n".join(part.text for part in _value(lines, index, label[1]))
            text = re.sub(r"(?im)^\W*(?:none|nothing)\b.*", "", text)
            pattern = r"(?i)((?:\bR\d+\b(?:[-–, ]|and\b)*)+)(\([^()]*\)|[^\n]*?(?=[,;] *R\d|\n|$))"
            for names, reason in re.findall(pattern, text):
                reasons.update(dict.fromkeys(_ids("R", names), not is_blank(reason)))
    return reasons


def unresolved(resolution: str) -> list[str]:
    settled: dict[str, bool] = {}
    for name, block in _blocks(list(_columns_as_labels(resolution)), "D", "disagreement"):
        settled[name] = settled.get(name, False) or any(
            not is_blank(" ".join(part.text for part in _value(block, index, match[1] or "")))
            for index, line in enumerate(block)
            if not line.is_code and (match := re.search(_RESOLUTION, line.text))
        )
    return [name for name, is_settled in settled.items() if not is_settled]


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
    ends = "|".join(["dropped", "covers", *(p for name, p in _SECTIONS.items() if name != title)])
    for index, line in enumerate(lines):
        label = labelled(line, _SECTIONS[title])
        is_plain_title = not line.is_code and line.text.lower() == title.lower()
        if not (label or is_plain_title) or _defined(line, "S", "step"):
            continue
        content = [label[1] if label else ""]
        for below in lines[index + 1 :]:
            if 0 < below.level <= (line.level or 7) or labelled(below, ends):
                break
            content += [] if below.level else [below.text]
        # "None" is an answer; a placeholder is not.
        if any(not is_blank(text) or text.lower().strip(" .") == "none" for text in content):
            return True
    return False


def verdict(validation: str) -> str | None:
    """PASS or FAIL. Any FAIL outweighs a PASS, and a PASS with strings attached is neither."""
    lines, found = outline.lines(validation), set()
    for index, line in enumerate(lines):
        label = labelled(
            line._replace(text=re.sub(r"^\W+", "", line.text)), "(?:overall |final )?verdict"
        )
        if label and not line.raw.lstrip().startswith(">"):
            value = " ".join(part.text for part in _value(lines, index, label[1])[:1])
            is_failed = re.match(r"(?i)\W*fail(?:ed)?\b", value)
            is_passed = re.match(r"(?i)\W*pass(?:ed)?\b", value) and not re.search(_STRINGS, value)
            found.add("FAIL" if is_failed else "PASS" if is_passed else "")
    return "FAIL" if "FAIL" in found else "PASS" if found == {"PASS"} else None


def failures(validation: str) -> str:
    """The validator's feedback, in brief."""
    lines = (line for line in outline.lines(validation) if line.text)
    texts = [line.text for line in lines if "PASS" not in line.text or "FAIL" in line.text]
    return one_line("failed the plan: " + " / ".join(texts), 1500)
