"""What a protocol is, and what it can ask of the runner."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple, Union

from rebuttal.model.events import Answered, Outcome
from rebuttal.model.findings import Finding, Ledger
from rebuttal.model.log import Log
from rebuttal.model.material import Section
from rebuttal.model.settings import Settings
from rebuttal.model.turns import Turn
from rebuttal.store.mapping import as_json

Side = Literal["for", "against", "judge"]
Grade = Literal["pass", "fail", "no_answer"]


class Passage(NamedTuple):
    """One labelled part of a prompt."""

    tag: str
    text: str
    name: str = ""


class Ask(NamedTuple):
    turn: Turn
    persona: str  # agents/PERSONA.md
    tasks: tuple[str, ...]  # prompts/TASK.md, each
    news: list[Passage]  # what the seat's conversation has not seen
    recap: list[Passage]  # what a new conversation needs before the news
    is_fresh: bool = False  # never continue a conversation
    demands: tuple[str, ...] = ()  # keys of the reply that are optional elsewhere
    hides: tuple[str, ...] = ()  # further paths that the seat may not read


class AskAll(NamedTuple):
    """Every turn that is due, whether or not it has begun. They run side by side."""

    asks: list[Ask]


class Prove(NamedTuple):
    """Run these findings' scripts."""

    findings: list[Finding]


class Wait(NamedTuple):
    """It is the host's move."""

    needs: Literal["nothing", "proposal", "answers", "critique", "message"]
    ask: Ask | None = None  # a turn that the host must play itself


class Finish(NamedTuple):
    outcome: Outcome | None


Move = Union[AskAll, Prove, Wait, Finish]


class Rules(NamedTuple):
    banner: str
    sides: Mapping[str, Side]  # by role
    next_move: Callable[[Log], Move]
    grade: Callable[[Log], Grade]  # of a session that has neither failed nor been cancelled
    # The answer with what the protocol makes of it, or None if it says nothing and had to.
    score: Callable[[Log, Answered], Answered | None] = lambda _, a: (
        a if a.form != "empty" else None
    )
    # The ledger once these findings have their new proofs.
    weigh_proofs: Callable[[Log, list[Finding]], Ledger] = lambda _, __: ()
    retries: int = 1  # after a network error or a timeout
    watches_files: bool = False  # whether the files are looked at again after a "for" seat's turn
    needs_known_allowance: bool = False
    has_web: Callable[[Settings], bool] = lambda settings: settings.debate_web

    @property
    def lead(self) -> str:
        """The role that disagrees, or else the first. Results report who has it."""
        return min(self.sides, key=lambda role: self.sides[role] != "against")


def data(tag: str, value: object) -> list[Passage]:
    """A passage for this value, or none if it is empty."""
    if not value:
        return []
    text = value if isinstance(value, str) else json.dumps(as_json(value), ensure_ascii=False)
    return [Passage(tag, text)]


def material(sections: Iterable[Section]) -> list[Passage]:
    return [Passage(section.kind, section.text, section.name) for section in sections]


def question(log: Log) -> list[Passage]:
    return data("topic", log.start.topic) + data("context", log.start.context)
