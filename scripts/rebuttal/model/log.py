"""A session's events, and the questions that every protocol's log can answer."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rebuttal.model.events import (
    Answered,
    Cancelled,
    Closed,
    Compared,
    Configured,
    Event,
    Failed,
    Finished,
    Forgotten,
    Halt,
    Material,
    Outcome,
    Resumed,
    Retrying,
    Routed,
    Said,
    Started,
)
from rebuttal.model.material import Section, Snapshot, Target
from rebuttal.model.replies import Reply
from rebuttal.model.turns import Seat, Usage

AnEvent = TypeVar("AnEvent", bound=Event)
AReply = TypeVar("AReply", bound=Reply)


class Log:
    """The events of one session, oldest first."""

    def __init__(self, session_id: str, events: Sequence[Event], created: float = 0) -> None:
        assert isinstance(events[0], Started)
        self.id = session_id
        self.events = events
        self.created = created
        self.start = events[0]

    def plus(self, *events: Event) -> Log:
        return Log(self.id, [*self.events, *events], self.created)

    def starting(self, start: Started) -> Log:
        """This log with another first event. Use it only before the session is stored."""
        return Log(self.id, [start, *self.events[1:]], self.created)

    def all(self, kind: type[AnEvent]) -> list[AnEvent]:
        return [event for event in self.events if isinstance(event, kind)]

    def last(self, kind: type[AnEvent]) -> AnEvent | None:
        return next((event for event in reversed(self.events) if isinstance(event, kind)), None)

    def since(self, kind: type[Event]) -> Sequence[Event]:
        """What followed the latest event of this kind; everything, if there is none."""
        marks = [index for index, event in enumerate(self.events) if isinstance(event, kind)]
        return self.events[marks[-1] + 1 :] if marks else self.events

    def replies(self, kind: type[AReply]) -> list[AReply]:
        return [answer.reply for answer in self.all(Answered) if isinstance(answer.reply, kind)]

    def routing(self, seat: Seat) -> Routed | None:
        return next((routed for routed in reversed(self.all(Routed)) if routed.seat == seat), None)

    @property
    def halt(self) -> Halt | None:
        """The event that stopped the session, unless it has been resumed since."""
        stops = [e for e in self.since(Resumed) if isinstance(e, (Finished, Failed, Cancelled))]
        return stops[-1] if stops else None

    @property
    def outcome(self) -> Outcome | None:
        halt = self.halt
        return halt.outcome if isinstance(halt, Finished) else None

    @property
    def vs(self) -> list[str]:
        """The reviewers that the user last asked for."""
        names = self.start.seating.vs
        for event in self.events:
            if isinstance(event, (Configured, Said)) and event.vs:
                names = event.vs
        return names.split(",") if names else []

    @property
    def target(self) -> Target | None:
        material = self.last(Material)
        if material and material.target:
            return material.target
        return self.start.scope.target

    @property
    def snapshot(self) -> Snapshot | None:
        """The version that the models were last shown."""
        material = self.last(Material)
        return material.snapshot if material else None

    @property
    def is_closed(self) -> bool:
        """Whether the host has closed the session, and nothing has happened in it since."""
        said = [event for event in self.events if not isinstance(event, Compared)]
        return isinstance(said[-1], Closed)

    @property
    def sections(self) -> list[Section]:
        """All that was put before the models."""
        return [section for material in self.all(Material) for section in material.sections]

    @property
    def usages(self) -> list[Usage]:
        """One for each turn that a CLI finished."""
        return [answer.usage for answer in self.all(Answered) if answer.usage]

    @property
    def usage(self) -> Usage:
        usages = self.usages
        return Usage(
            input_tokens=sum(usage.input_tokens for usage in usages),
            cached_input_tokens=sum(usage.cached_input_tokens for usage in usages),
            output_tokens=sum(usage.output_tokens for usage in usages),
        )


def warnings_in(events: Iterable[Event]) -> list[str]:
    """Each warning once, in the order in which they were first given."""
    warnings: list[str] = []
    for event in events:
        if isinstance(event, (Started, Material, Said, Routed, Answered, Retrying, Forgotten)):
            warnings += event.warnings
    return list(dict.fromkeys(warnings))
