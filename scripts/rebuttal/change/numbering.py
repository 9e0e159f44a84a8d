"""Gives a patch the line numbers of the new version, so that a reviewer need not count."""

from __future__ import annotations

import re
from functools import lru_cache

from rebuttal.model.material import Section

_HUNK_HEADER = re.compile(r"(?m)^(@@ -\S+ \+(\d+).*\n)")
# A number on every line of a long hunk would take a fifth of the budget from the code.
_LONG_HUNK_LINES = 100
_LINES_PER_MARKER = 10


def as_sent(section: Section) -> str:
    return _numbered(section.text) if section.kind in ("diff", "change") else section.text


@lru_cache(maxsize=512)  # placing a section in a part weighs it several times
def _numbered(patch: str) -> str:
    head, *pieces = _HUNK_HEADER.split(patch)
    hunks = zip(pieces[::3], pieces[1::3], pieces[2::3])
    return head + "".join(header + _hunk(body, int(first)) for header, first, body in hunks)


def _hunk(body: str, first: int) -> str:
    lines = body.split("\n")
    is_long, width = len(lines) > _LONG_HUNK_LINES, len(str(first + len(lines)))
    numbered, number = [], first
    for line in lines:
        is_in_new_version = line.startswith(("+", " "))
        if is_long:
            is_marked = is_in_new_version and number % _LINES_PER_MARKER == 0
            numbered.append(f"[line {number}]\n{line}" if is_marked else line)
        elif is_in_new_version:
            numbered.append(f"{number:>{width}} {line}")
        else:
            numbered.append(f"{'':>{width}} {line}" if line.startswith("-") else line)
        if is_in_new_version:
            number += 1
    return "\n".join(numbered)
