"""The part of the diff that a finding is about, for a report to show beside it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rebuttal.change.whereabouts import quoted_lines
from rebuttal.model.findings import Evidence
from rebuttal.model.material import Section
from rebuttal.render.outline import CodeLine
from rebuttal.text import clip, squeeze

_CONTEXT_LINES = 8
_LINE_CHARS = 300


class _Place(NamedTuple):
    hunk: list[CodeLine]
    row: int  # in the hunk
    number: int  # in the file


def around(quotation: Evidence | None, sections: Sequence[Section]) -> list[CodeLine]:
    """Empty if no diff holds the quotation."""
    if not quotation or not quotation.is_found:
        return []
    places: list[_Place] = []
    for section in sections:
        if section.name == quotation.path and section.kind in ("diff", "change"):
            for hunk in _hunks(section.text, quotation):
                places += _quoted_places(hunk)
    if not places:
        return []
    # The same code may stand in several places, and the finding's line says which is meant.
    nearest = min(places, key=lambda place: abs(place.number - (quotation.line or 0)))
    first = max(nearest.row - _CONTEXT_LINES, 0)
    return nearest.hunk[first : nearest.row + _CONTEXT_LINES + 1]


def _quoted_places(hunk: list[CodeLine]) -> Iterator[_Place]:
    for row, line in enumerate(hunk):
        if line.is_quoted:
            yield _Place(hunk, row, line.number or 0)


def _hunks(patch: str, quotation: Evidence) -> Iterator[list[CodeLine]]:
    quoted = quoted_lines(quotation)
    pieces = re.split(r"(?m)^@@ -\S+ \+(\d+).*\n", patch)
    for first_number, body in zip(pieces[1::2], pieces[2::2]):
        hunk, number = [], int(first_number)
        for text in re.findall(r"(?m)^[-+ ].*", body):
            shown = clip(text, _LINE_CHARS)
            is_quoted = any(line in squeeze(text) for line in quoted)
            if text.startswith("-"):
                hunk.append(CodeLine(None, shown, is_quoted and quotation.removed))
            else:
                hunk.append(CodeLine(number, shown, is_quoted and not quotation.removed))
                number += 1
        yield hunk
