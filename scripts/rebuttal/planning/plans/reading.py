"""What a plan's files say beside their steps: requirements, disagreements, sections, verdict."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rebuttal.planning.plans import outline
from rebuttal.planning.plans.ids import blocks_of, id_lines, ids_in, opening_id
from rebuttal.planning.plans.labels import text_of, value_of
from rebuttal.planning.plans.outline import Line, ends_section, is_blank, labelled
from rebuttal.text import one_line

_SECTIONS = {  # also "Key assumptions" and "Rollback plan"
    title: rf"(?:\w+ |[\w, ]{{1,40}} (?:and|&|/) )?{stem}(?:[ /,][\w &()/,]{{1,30}})?"
    for title, stem in (("Assumptions", "assumptions?"), ("Rollback", "roll[- ]?back"))
}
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


def requirements(architecture: str) -> list[str]:
    starts = id_lines(outline.lines(architecture), "R")
    return list(dict.fromkeys(starts.values()))


def requirement_texts(architecture: str) -> list[str]:
    blocks = blocks_of(outline.lines(architecture), "R")
    return ["\n".join(line.raw for line in block).rstrip() for _, block in blocks]


def dropped(plan: str) -> dict[str, bool]:
    """Each requirement that is given up, and whether a reason is given."""
    lines = outline.lines(plan)
    has_reason = {}
    for index, line in enumerate(lines):
        label = labelled(line, "dropped(?: requirements)?")
        if not label:
            continue
        text = _NONE_DROPPED.sub("", text_of(value_of(lines, index, label.value)))
        for names, reason in _IDS_AND_REASON.findall(text):
            for name in ids_in("R", names):
                has_reason[name] = not is_blank(reason)
    return has_reason


def unresolved(resolution: str) -> list[str]:
    """The disagreements that have no resolution, under any of the lines that name them."""
    blocks = list(blocks_of(list(_columns_as_labels(resolution)), "D"))
    names = dict.fromkeys(name for name, _ in blocks)
    resolved = {name for name, block in blocks if _has_resolution(block)}
    return [name for name in names if name not in resolved]


def _has_resolution(block: list[Line]) -> bool:
    for index, line in enumerate(block):
        label = _RESOLUTION.search(line.text)
        if not label or line.is_code:
            continue
        if not is_blank(text_of(value_of(block, index, label[1] or ""), " ")):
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
        if not (label or is_plain_title) or opening_id(line, "S"):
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
            value = value_of(lines, index, label.value)
            yield value[0].text if value else ""


def failures(validation: str) -> str:
    """The validator's feedback, in brief."""
    lines = (line for line in outline.lines(validation) if line.text)
    texts = [line.text for line in lines if "PASS" not in line.text or "FAIL" in line.text]
    return one_line("failed the plan: " + " / ".join(texts), 1500)
