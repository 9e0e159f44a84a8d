"""Finds what keeps a stated AGREE from being one: a condition, a demand, or second thoughts."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rebuttal.replies.verdicts import words


def _sentences(text: str) -> Iterator[str]:
    return (part for part in re.split(r"(?<=[.!?;])\s+", text) if not words.ASIDE.search(part))


def casts_doubt(text: str) -> bool:
    return any(
        words.RETRACTION.search(sentence)
        or (words.TROUBLE.search(sentence) and not words.DENIAL.search(sentence))
        for sentence in _sentences(text)
    )


def last(lines: list[str]) -> int:
    """The number of the last line that undoes an AGREE on or above it; -1 if there is none."""
    found, is_in_aside = -1, False
    for number, line in enumerate(lines):
        if line and not line.startswith("•"):
            is_in_aside = bool(words.ASIDE.search(line)) and not line.endswith(".")  # heads a list
        if any(map(words.PRECONDITION.search, _sentences(line))):
            return len(lines)
        if not (is_in_aside and line.startswith("•")) and casts_doubt(line):
            found = number
    return found


def is_conditional(lines: list[str], number: int) -> bool:
    """Whether the paragraph that an AGREE opens goes on to set a condition."""
    following = [*lines[number + 1 : number + 4], ""]
    paragraph = " ".join([lines[number], *following[: following.index("")]])
    keyword = words.KEYWORD.search(paragraph)
    sequel = paragraph[keyword.end() if keyword else 0 :]
    return any(map(words.CONDITION.search, _sentences(sequel)))
