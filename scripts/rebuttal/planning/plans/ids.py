"""The ids in a plan, such as R1, S2 and D3, and the lines that belong to each."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rebuttal.planning.plans.labels import FIELDS
from rebuttal.planning.plans.outline import DEEPEST_HEADING, Line, labelled

_ID_WORDS = {"R": "requirement", "S": "step", "D": "disagreement"}  # "Step 2" is S2.
_PART = r"(?:\.\d{1,3})*[a-z]?"  # S2.1 and S2b are steps of their own, but R4.1 is part of R4.
_LONGEST_RANGE = 500
_REMARK_OR_EXCEPTION = re.compile(
    r"(?<=\S)\s*\([^()]*\)|(?i:\b(?:not|except|none|nothing|n/a)\b).*"
)
_OPENS_WITH_A_LABEL = re.compile(r"\S+?[:.] ")  # as in "S3: Store it"
MENTION = re.compile(r"[A-Z]\d+ [a-z]")  # as in "S3 bucket layout"


def opening_id(line: Line, letter: str) -> str | None:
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


def ids_in(letter: str, text: str) -> list[str]:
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


def id_lines(lines: list[Line], letter: str) -> dict[int, str]:
    """The ids that open a line, by the line's index.

    An id that runs on into a phrase, as in "S3 bucket layout", may be a mere mention. It counts
    only if its line is formatted like that of an id which is beyond doubt.
    """
    starts = {}
    sure_formats = set()
    for index, line in enumerate(lines):
        if name := opening_id(line, letter):
            starts[index] = name
            if name == f"{letter}1" or not MENTION.match(line.text):
                sure_formats.add(_format(line))
    if not sure_formats:
        return starts
    return {index: name for index, name in starts.items() if _format(lines[index]) in sure_formats}


def _format(line: Line) -> tuple[int, bool]:
    return line.level, line.is_item


def blocks_of(lines: list[Line], letter: str) -> Iterator[tuple[str, list[Line]]]:
    """Each id that opens a line, with the lines up to the next one or the end of its section."""
    starts = _without_mentions(id_lines(lines, letter), lines)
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
        if 0 < line.level <= depth and not labelled(line, f"{FIELDS}|resolution"):
            return block[:index]
    return block
