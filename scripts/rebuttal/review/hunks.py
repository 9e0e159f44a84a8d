"""The part of the diff that a finding is about, for a report to show beside it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from rebuttal.model.findings import Evidence
from rebuttal.model.material import Section
from rebuttal.render.outline import CodeLine
from rebuttal.text import clip, squeeze

_CONTEXT_LINES = 8
_LINE_CHARS = 300


def around(quotation: Evidence | None, sections: Sequence[Section]) -> list[CodeLine]:
    """Empty if no diff holds the quotation."""
    if not quotation or not quotation.is_found:
        return []
    patches = [
        s.text for s in sections if s.name == quotation.path and s.kind in ("diff", "change")
    ]
    quoted = [squeeze(line) for line in quotation.quote.split("\n") if line.strip()]
    places = [
        (hunk, index)
        for patch in patches
        for hunk in _hunks(patch, quoted)
        for index, line in enumerate(hunk)
        if line.is_quoted and (line.number is None) == quotation.removed
    ]
    if not places:
        return []
    # The same code may stand in several places, and the finding's line says which is meant.
    hunk, index = min(places, key=lambda p: abs((p[0][p[1]].number or 0) - (quotation.line or 0)))
    return hunk[max(index - _CONTEXT_LINES, 0) : index + _CONTEXT_LINES + 1]


def _hunks(patch: str, quoted: list[str]) -> Iterator[list[CodeLine]]:
    pieces = re.split(r"(?m)^@@ -\S+ \+(\d+).*\n", patch)
    for first, body in zip(pieces[1::2], pieces[2::2]):
        hunk, number = [], int(first)
        for text in re.findall(r"(?m)^[-+ ].*", body):
            is_removed = text.startswith("-")
            is_quoted = any(line in squeeze(text) for line in quoted if re.search(r"\w", line))
            hunk.append(
                CodeLine(None if is_removed else number, clip(text, _LINE_CHARS), is_quoted)
            )
            if not is_removed:
                number += 1
        yield hunk
