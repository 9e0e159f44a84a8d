"""What the engine needs from each kind of session."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import ClassVar, Literal, TypeVar

from rebuttal.errors import Json
from rebuttal.model.checks import CheckResult
from rebuttal.model.events import Answered, Cancelled, Event, Failed, Started
from rebuttal.model.findings import PROPOSER, Check, Finding, Ledger
from rebuttal.model.log import Log
from rebuttal.model.settings import Reviewer, Settings
from rebuttal.model.turns import Seat, Side, Turn
from rebuttal.render.outline import Report
from rebuttal.session.moves import Grade, Move, Wait

Phase = Literal["thinking", "your_turn", "done", "failed", "cancelled"]
AProtocol = TypeVar("AProtocol", bound="Protocol")


class Protocol(ABC):
    """The rules of one kind of session, applied to its log.

    An instance never changes: `plus` returns a new one that has further events.
    """

    sides: ClassVar[Mapping[str, Side]]  # by role
    retries: ClassVar[int] = 1  # after a network error or a timeout
    watches_files: ClassVar[bool] = False  # whether they are read again after a "for" seat's turn
    needs_known_allowance: ClassVar[bool] = False
    has_a_seat_for_the_host: ClassVar[bool] = True
    accepts_prose_verdicts: ClassVar[bool] = True

    def __init__(self, log: Log) -> None:
        self.log = log

    def plus(self: AProtocol, *events: Event) -> AProtocol:
        return type(self)(self.log.plus(*events))

    @abstractmethod
    def _next_move(self) -> Move:
        """What is due in a session that has not stopped."""

    @abstractmethod
    def result(self) -> Json:
        """What a tool returns, and what `--json` prints."""

    @abstractmethod
    def report(self) -> Report:
        """The whole session, for a person to read."""

    def _grade(self) -> Grade:
        """The grade of a session that has neither failed nor been cancelled."""
        return "pass"

    def score(self, answer: Answered) -> Answered | None:
        """The answer with its effect on the ledger, or None if it is too empty to count."""
        return None if answer.form == "empty" else answer

    def weigh_proofs(self, proved: list[Finding]) -> Ledger:
        """The ledger once these findings have their new proofs."""
        return ()

    @property
    def due_checks(self) -> list[Check]:
        """The checks that have yet to run. They run at the same time as the next move."""
        return []

    def weigh_checks(self, results: list[CheckResult]) -> Ledger:
        """The ledger once these results are in."""
        return ()

    def reasoning(self, seat: Seat, reviewer: Reviewer, settings: Settings) -> str | None:
        """The effort to ask of this reviewer, if not its own default."""
        asked = None if seat.role == PROPOSER else self.log.start.seating.reasoning
        return asked or reviewer.reasoning

    def has_web(self, settings: Settings) -> bool:
        return settings.debate_web

    def name_of(self, seat: Seat) -> str:
        """What the user calls whoever has this seat."""
        routed = self.log.routing(seat)
        holder = routed.reviewer if routed else seat.member
        return f"the {seat.role} ({holder})" if holder else f"the {seat.role}"

    def stage_of(self, turn: Turn) -> str:
        return f"Round {turn.round}" if turn.round else "Opening"

    def activity(self, turn: Turn) -> str:
        return "thinking"

    def listing(self) -> Json:
        """Further keys for its entry in the list of sessions."""
        return {}

    @property
    def is_sealed(self) -> bool:
        """Whether what one side has said must still be kept from the other."""
        return False

    @cached_property
    def next_move(self) -> Move:
        return Wait("nothing") if self.log.halt else self._next_move()

    @property
    def phase(self) -> Phase:
        halt = self.log.halt
        if isinstance(halt, Failed):
            return "failed"
        if isinstance(halt, Cancelled):
            return "cancelled"
        if halt:
            return "done"
        return "your_turn" if isinstance(self.next_move, Wait) else "thinking"

    @property
    def grade(self) -> Grade:
        """Whether the session passes. One that failed never does, whatever was said before."""
        if self.phase in ("failed", "cancelled"):
            return "no_answer"
        return self._grade()

    @property
    def lead(self) -> str:
        """The role that argues against. A result reports which reviewer has it."""
        return next(role for role, side in self.sides.items() if side == "against")


# The engine knows no kind of session, so whoever starts it says which protocol each one follows.
ProtocolFor = Callable[[Started], type[Protocol]]
