"""Pairs a new review's findings with those that were posted before.

Their ids cannot do that, because a fresh CI runner numbers its findings anew.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rebuttal.github.comments import Marks, marks
from rebuttal.model.findings import Finding

_SHARED_WORDS = 0.4  # the share of a finding's words that an earlier account of it must have


class Posted(NamedTuple):
    """A finding as the pull request has it, in a comment or in the summary."""

    marks: Marks
    path: str
    is_serious: bool
    text: str
    neighbours: tuple[str, ...] = ()  # the ids of the new findings that are on its line


def pair(posted: Sequence[Posted], findings: Sequence[Finding]) -> list[Finding | None]:
    """For each that was posted, its finding, if it has one. The likeliest pairs are made first."""
    candidates = [
        (likeness, index, finding)
        for finding in findings
        for index, earlier in enumerate(posted)
        if (likeness := _likeness(earlier, finding))
    ]
    pairs: dict[int, Finding] = {}
    for _, index, finding in sorted(candidates, key=lambda row: row[0], reverse=True):
        if index not in pairs and finding not in pairs.values():
            pairs[index] = finding
    return [pairs.get(index) for index in range(len(posted))]


def path_of(finding: Finding) -> str:
    return finding.location.path if finding.location else ""


def words_of(finding: Finding) -> str:
    return " ".join(filter(None, (finding.claim, finding.failure, finding.fix)))


def _likeness(earlier: Posted, finding: Finding) -> tuple[bool, bool, bool] | None:
    """Whether the claim, the quoted code and the line are the same. None for another finding."""
    if earlier.path != path_of(finding):
        return None
    mine = marks(finding)
    has_same_claim = earlier.marks.claim == mine.claim
    has_same_code = earlier.marks.code == mine.code
    has_same_line = earlier.marks.stands and finding.id in earlier.neighbours
    # One line can have two findings, so the place alone is not enough.
    is_reworded = (has_same_code or has_same_line) and _says_much_the_same(earlier, finding)
    if has_same_claim or is_reworded:
        return has_same_claim, has_same_code, has_same_line
    return None


def _says_much_the_same(earlier: Posted, finding: Finding) -> bool:
    words = _long_words(words_of(finding))
    if not words or earlier.is_serious != finding.is_serious:
        return False
    return len(words & _long_words(earlier.text)) >= _SHARED_WORDS * len(words)


@lru_cache(maxsize=1024)  # Each text is compared with every other.
def _long_words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]{4,}", text.lower()))
