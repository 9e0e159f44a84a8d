"""What a report says, apart from how it looks.

Titles, labels and badges are ours. Every `text` is someone else's, and renderers keep it text.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rebuttal.errors import Json

GOOD, BAD, NEUTRAL = "good", "bad", "neutral"


class Part(NamedTuple):
    label: str
    text: str
    evidence: Sequence[Json] = ()


class Speech(NamedTuple):
    side: str  # for, against or judge
    speaker: str
    parts: list[Part]
    badge: str = ""


class Chapter(NamedTuple):
    title: str
    speeches: list[Speech]


class Finding(NamedTuple):
    id: str
    severity: str
    state: str  # fixed, agreed but not fixed, disputed or withdrawn
    text: str
    fix: str
    evidence: Sequence[Json]
    by_round: list[str]  # what happened to it in each of the report's `columns`


class Report(NamedTuple):
    banner: str
    topic: str
    facts: list[Part]
    headline: str
    tone: str
    ending: list[Part]
    findings: list[Finding]
    columns: list[str]
    chapters: list[Chapter]
    warnings: list[str]
    cost: str


def check_of(item: Json) -> str:
    return f"{item['check']}, a removed line" if item.get("removed") else str(item["check"])


def tone_of(word: str) -> str:
    """The colour of a verdict, a check or an objection's state."""
    if word.startswith(("AGREE", "verified", "fixed", "resolved")):
        return GOOD
    is_bad = word.startswith(("DISAGREE", "UNKNOWN", "not_found", "outside", "disputed", "open"))
    return BAD if is_bad else NEUTRAL
