"""A session's events, and the questions that every layer asks of them.

docs/architecture.md lists the event types and what each holds.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from rebuttal.errors import Json

SERIOUS = ("blocker", "major")
# The seat that disagrees, in each kind of session. Results report its provider.
LEAD_SEATS = {
    "debate": "opponent",
    "judged": "critic",
    "advocate": "partner",
    "plan": "planner",
    "question": "opponent",
}


class Event(NamedTuple):
    type: str
    at: float
    data: Json


class Log:
    """The events of one session, oldest first. The first is always `started`."""

    def __init__(self, session_id: str, events: list[Event]) -> None:
        self.id = session_id
        self.events = events
        self.start = events[0].data
        self.kind: str = self.start["kind"]

    def all(self, event_type: str) -> list[Json]:
        return [event.data for event in self.events if event.type == event_type]

    def last(self, event_type: str, **fields: object) -> Json:
        """The latest such event that has these values, or an empty dict."""
        matches = (
            data
            for data in reversed(self.all(event_type))
            if all(data.get(key) == value for key, value in fields.items())
        )
        return next(matches, {})

    def option(self, key: str) -> Any:
        """A choice that a later event may have changed, such as `vs`; None if never made."""
        values = (event.data.get(key) for event in reversed(self.events))
        return next((value for value in values if value is not None), None)

    def since(self, *event_types: str) -> list[Event]:
        """What followed the latest event of these types; everything, if there is none."""
        marks = [index for index, event in enumerate(self.events) if event.type in event_types]
        return self.events[marks[-1] + 1 :] if marks else self.events

    def answers(self, shape: str) -> list[Json]:
        return [answer for answer in self.all("answered") if answer["shape"] == shape]

    @property
    def halt(self) -> Event | None:
        """The event that stopped the session, unless it has been resumed since."""
        stops = [e for e in self.since("resumed") if e.type in ("finished", "failed", "cancelled")]
        return stops[-1] if stops else None

    @property
    def outcome(self) -> str | None:
        return self.halt.data.get("outcome") if self.halt else None

    @property
    def notes(self) -> Json:
        """The host's `conclusion` and `root_cause`, unless the debate has gone on since."""
        closings = (event.data for event in self.since("resumed") if event.type == "closed")
        return {key: text for closing in closings for key, text in closing.items()}

    @property
    def rounds(self) -> list[Json]:
        """The answer that ended each of a debate's rounds."""
        return self.answers("judge" if self.kind == "judged" else "opponent")

    @property
    def routing(self) -> Json:
        return self.last("routed", seat=LEAD_SEATS[self.kind])

    @property
    def ledger(self) -> list[Json]:
        """Every objection, as the latest answer left it."""
        ledgers = [answer["ledger"] for answer in self.all("answered") if "ledger" in answer]
        return ledgers[-1] if ledgers else []

    @property
    def debate_log(self) -> list[Json]:
        return [answer["entry"] for answer in self.all("answered") if "entry" in answer]

    @property
    def proposal(self) -> str:
        """The proposal as it stands. An answer with an empty one keeps the one before."""
        written = [answer["reply"]["proposal"] for answer in self.answers("proposer")]
        return next(filter(None, reversed(written)), "")

    @property
    def sections(self) -> list[Json]:
        """All the material that was put before the models."""
        return [section for material in self.all("material") for section in material["sections"]]

    @property
    def usage(self) -> dict[str, int]:
        turns = [answer["usage"] for answer in self.all("answered") if "usage" in answer]
        keys = ("input_tokens", "cached_input_tokens", "output_tokens")
        return {"turns": len(turns), **{key: sum(turn[key] for turn in turns) for key in keys}}


def is_conceded(objection: Json) -> bool:
    """Whether the proposer's latest answer to it was to accept it."""
    return bool(objection.get("answer", {}).get("action") == "accept")


def warnings_in(events: list[Event]) -> list[str]:
    return list(dict.fromkeys(text for event in events for text in event.data.get("warnings", ())))
