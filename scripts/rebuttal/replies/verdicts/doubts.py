"""Finds what keeps a stated AGREE from being one: a condition, a demand, or second thoughts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from rebuttal.replies.verdicts import words


def _sentences(text: str) -> Iterator[str]:
    """Its sentences, less the asides."""
    return (part for part in re.split(r"(?<=[.!?;])\s+", text) if not words.ASIDE.occur_in(part))


def casts_doubt(text: str) -> bool:
    for sentence in _sentences(text):
        if words.RETRACTION.occur_in(sentence):
            return True
        if words.TROUBLE.occur_in(sentence) and not words.DENIAL.occur_in(sentence):
            return True
    return False


def last(lines: list[str]) -> int:
    """The number of the last line that undoes an AGREE on or above it; -1 if there is none."""
    found = -1
    is_list_of_asides = False  # as under the heading "Nits:"
    for number, line in enumerate(lines):
        if any(map(words.PRECONDITION.occur_in, _sentences(line))):
            return len(lines)  # It undoes an AGREE below it too.
        is_item = line.startswith("•")
        if line and not is_item:
            is_list_of_asides = words.ASIDE.occur_in(line) and not line.endswith(".")
        if is_item and is_list_of_asides:
            continue
        if casts_doubt(line):
            found = number
    return found


def is_conditional(lines: list[str], number: int) -> bool:
    """Whether the paragraph that an AGREE opens goes on to set a condition."""
    following = takewhile(bool, lines[number + 1 : number + 4])
    paragraph = " ".join([lines[number], *following])
    keyword = words.KEYWORD.search(paragraph)
    sequel = paragraph[keyword.end() :] if keyword else paragraph
    return any(map(words.CONDITION.occur_in, _sentences(sequel)))
