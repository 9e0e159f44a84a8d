"""What a report says, apart from how it looks.

We write the titles, labels and badges. Every `text` comes from a model or a user, so a renderer
must escape it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Final, Literal, NamedTuple

from rebuttal.model.findings import Evidence
from rebuttal.model.turns import Side

Tone = Literal["good", "bad", "neutral"]
GOOD: Final = "good"
BAD: Final = "bad"
NEUTRAL: Final = "neutral"

_GOOD_WORDS = ("AGREE", "ready", "proved", "holds", "verified", "fixed", "resolved")
_BAD_WORDS = (
    "DISAGREE",
    "UNKNOWN",
    "not_found",
    "outside",
    "disputed",
    "open",
    "reproduced",
    "not ready",
    "regressed",
    "fail",
)


class Block(NamedTuple):
    label: str
    text: str
    evidence: Sequence[Evidence] = ()

    @property
    def lead(self) -> str:
        """The label, as it stands before the text on one line."""
        return f"{self.label}: " if self.label else ""


class Speech(NamedTuple):
    side: Side
    speaker: str
    blocks: list[Block]
    badge: str = ""


class Chapter(NamedTuple):
    title: str
    speeches: list[Speech]


class Script(NamedTuple):
    source: str
    result: str
    runs: list[Block]  # each run's output, under a caption


class CodeLine(NamedTuple):
    number: int | None  # None for a removed line
    text: str  # with the diff's mark in front
    is_quoted: bool


class Row(NamedTuple):
    """A finding in full."""

    id: str
    severity: str
    state: str
    stands: bool
    lines: list[Block]  # the claim, the failure and the fix
    evidence: Sequence[Evidence]
    script: Script | None
    by_round: list[str]  # what happened to it in each of the report's `columns`
    hunk: Sequence[CodeLine] = ()  # the part of the diff that it quotes


class Point(NamedTuple):
    """A finding that stands, cut to what a busy reader needs."""

    title: str  # O1 blocker
    place: str
    tags: list[str]
    lines: list[Block]  # the claim, the failure and the fix
    credit: str


class CheckLine(NamedTuple):
    status: str
    claim: str
    detail: str


class Summary(NamedTuple):
    """The answer to "is it ready?". Any of it may hold others' words."""

    headline: str
    tone: Tone
    subject: str
    points: list[Point]
    remarks: list[Block]
    notes: list[str]
    checks: Sequence[CheckLine] = ()


class Ending(NamedTuple):
    """How a session ended: the headline, and what stands under it."""

    headline: str
    tone: Tone
    blocks: list[Block]


class Report(NamedTuple):
    """A review's report opens with its `summary`. Any other has an `ending`."""

    banner: str
    topic: str
    facts: list[Block]
    ending: Ending | None
    chapters: list[Chapter]
    warnings: list[str]
    cost: str
    rows: Sequence[Row] = ()
    columns: Sequence[str] = ()
    summary: Summary | None = None
    checks: Sequence[tuple[str, Script]] = ()  # each under its claim


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def check_of(item: Evidence) -> str:
    return f"{item.check}, a removed line" if item.removed else item.check


def tone_of(word: str) -> Tone:
    """The colour of a verdict, of a check's or a script's result, or of a finding's state."""
    if word.startswith(_GOOD_WORDS):
        return GOOD
    return BAD if word.startswith(_BAD_WORDS) else NEUTRAL
