"""What a report says, apart from how it looks.

Titles, labels and badges are ours. Every `text` is someone else's, and renderers keep it text.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, Literal, NamedTuple

from rebuttal.model.findings import Evidence, Finding, ProofStatus, Run
from rebuttal.session.moves import Side

Tone = Literal["good", "bad", "neutral"]
GOOD: Final = "good"
BAD: Final = "bad"
NEUTRAL: Final = "neutral"

PROOF_WORDS: dict[ProofStatus, str] = {
    "reproduced": "reproduced",
    "pre_existing": "pre-existing",
    "not_reproduced": "not reproduced",
    "fixed": "fixed",
    "broken": "broken script",
    "not_run": "not run",
}


class Block(NamedTuple):
    label: str
    text: str
    evidence: Sequence[Evidence] = ()

    @property
    def lead(self) -> str:
        """The label, as it stands before the text on one line."""
        return self.label and f"{self.label}: "


class Speech(NamedTuple):
    side: Side
    speaker: str
    blocks: list[Block]
    badge: str = ""


class Chapter(NamedTuple):
    title: str
    speeches: list[Speech]


class Row(NamedTuple):
    finding: Finding
    state: str
    by_round: list[str]  # what happened to it in each of the report's `columns`


class Point(NamedTuple):
    """A finding that stands, cut to what a busy reader needs."""

    title: str  # O1 blocker
    place: str
    tags: list[str]
    lines: list[Block]  # the claim, the failure and the fix
    credit: str


class Summary(NamedTuple):
    """The answer to "is it ready?". Any of it may hold others' words."""

    headline: str
    tone: Tone
    subject: str
    points: list[Point]
    remarks: list[Block]
    notes: list[str]


class Report(NamedTuple):
    banner: str
    topic: str
    facts: list[Block]
    headline: str
    tone: Tone
    ending: list[Block]
    rows: list[Row]
    columns: list[str]
    chapters: list[Chapter]
    warnings: list[str]
    cost: str
    summary: Summary | None = None


def check_of(item: Evidence) -> str:
    return f"{item.check}, a removed line" if item.removed else item.check


def runs_of(finding: Finding) -> list[tuple[str, Run]]:
    """Its script's runs, before the change and then after it, each with a caption."""
    base, change = (finding.proof.base, finding.proof.change) if finding.proof else (None, None)
    named = (("Before the change", base), ("After the change" if base else "Its run", change))
    return [
        (f"{when}: {'stopped' if run.exit is None else f'exit {run.exit}'}", run)
        for when, run in named
        if run
    ]


def proof_of(finding: Finding) -> str:
    return PROOF_WORDS[finding.proof.status] if finding.proof else ""


def tone_of(word: str) -> Tone:
    """The colour of a verdict, a check, a proof or a finding's state."""
    if word.startswith(("AGREE", "verified", "fixed", "resolved")):
        return GOOD
    bad = ("DISAGREE", "UNKNOWN", "not_found", "outside", "disputed", "open", "reproduced")
    return BAD if word.startswith(bad) else NEUTRAL
