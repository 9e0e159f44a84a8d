"""What a protocol can ask of the runner."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, NamedTuple, Union

from rebuttal.errors import Json
from rebuttal.store.events import Log


class Section(NamedTuple):
    """One labelled part of a prompt."""

    tag: str
    text: str
    name: str = ""


class Ask(NamedTuple):
    seat: str
    persona: str  # agents/PERSONA.md
    task: str  # prompts/TASK.md
    shape: str  # schemas/SHAPE.json, or "text"
    round: int
    news: list[Section]  # what the seat's conversation has not seen
    recap: list[Section]  # what a new conversation needs before the news
    is_fresh: bool = False  # never continue a conversation


class Wait(NamedTuple):
    """It is the host's move."""

    needs: str
    ask: Ask | None = None  # a turn that the host must play itself


class Finish(NamedTuple):
    outcome: str | None


Move = Union[Ask, Wait, Finish]


class Rules(NamedTuple):
    next_move: Callable[[Log], Move]
    score: Callable[[Log, Json], Json]
    retries: int  # after a network error or a timeout


def data(tag: str, value: Any) -> list[Section]:
    """A section for this value, or none if it is empty."""
    if not value:
        return []
    return [
        Section(tag, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    ]


def material(sections: list[Json]) -> list[Section]:
    return [Section(section["kind"], section["text"], section["name"]) for section in sections]


def question(log: Log) -> list[Section]:
    return data("topic", log.start["topic"]) + data("context", log.start.get("context"))
