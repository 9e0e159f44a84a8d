"""What a protocol can ask of the engine."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Literal, NamedTuple, Union

from rebuttal.change.numbering import as_sent
from rebuttal.model.events import Outcome
from rebuttal.model.findings import Check, Finding
from rebuttal.model.log import Log
from rebuttal.model.material import Section
from rebuttal.model.turns import Turn
from rebuttal.store.mapping import as_json

Grade = Literal["pass", "fail", "no_answer"]


class Passage(NamedTuple):
    """One labelled part of a prompt."""

    tag: str
    text: str
    name: str = ""


class Ask(NamedTuple):
    """One turn for a model to take, with all that its prompt is made of."""

    turn: Turn
    persona: str  # agents/PERSONA.md
    tasks: tuple[str, ...]  # each names a file, prompts/TASK.md
    news: list[Passage]  # what the seat's conversation has not seen
    recap: list[Passage]  # what a new conversation needs before the news
    is_fresh: bool = False  # never continue a conversation
    demands: tuple[str, ...] = ()  # keys of the reply that are optional elsewhere
    offers_checks: bool = False  # whether its reply may bring checks, which will then be run
    hides: tuple[str, ...] = ()  # further paths that the seat may not read


class AskAll(NamedTuple):
    """Every turn that is due, whether or not it has begun. They run side by side."""

    asks: list[Ask]


class Prove(NamedTuple):
    """Run these findings' scripts."""

    findings: list[Finding]


class RunChecks(NamedTuple):
    checks: list[Check]


class Wait(NamedTuple):
    """It is the host's move."""

    needs: Literal["nothing", "proposal", "answers", "critique", "message"]
    ask: Ask | None = None  # a turn that the host must play itself


class Finish(NamedTuple):
    outcome: Outcome | None


Move = Union[AskAll, Prove, RunChecks, Wait, Finish]


def data(tag: str, value: object) -> list[Passage]:
    """A passage for this value, or no passage if it is empty. All but text is sent as JSON."""
    if not value:
        return []
    text = value if isinstance(value, str) else json.dumps(as_json(value), ensure_ascii=False)
    return [Passage(tag, text)]


def material(sections: Iterable[Section]) -> list[Passage]:
    return [Passage(section.kind, as_sent(section), section.name) for section in sections]


def question(log: Log) -> list[Passage]:
    return data("topic", log.start.topic) + data("context", log.start.terms.context)
