"""`rebuttal doctor`."""

from __future__ import annotations

from rebuttal.cli import output
from rebuttal.render.outline import BAD, GOOD, NEUTRAL
from rebuttal.tools.doctor import NOTE, OK, PROBLEM, checks

_LOOKS = {OK: GOOD, NOTE: NEUTRAL, PROBLEM: BAD}


def examine(_: object) -> int:
    style, levels = output.style(), set()
    for level, text in checks():
        levels.add(level)
        first, *rest = style.lines(text, " " * 6)
        print(style.paint(f"{level:<6}", _LOOKS[level]) + first[6:], *rest, sep="\n")
    return output.EXIT_NO if PROBLEM in levels else output.EXIT_OK
