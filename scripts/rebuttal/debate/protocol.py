"""The two kinds of debate, as the engine runs them."""

from __future__ import annotations

from functools import cached_property
from types import MappingProxyType

from rebuttal.debate import ending, judged, report, result, rules, scoring
from rebuttal.debate.briefings import Briefings
from rebuttal.debate.state import Debate
from rebuttal.errors import Json
from rebuttal.findings import ledger
from rebuttal.model.events import Answered
from rebuttal.model.findings import JUDGE, OPPONENT, PROPOSER, Finding, Ledger
from rebuttal.render.outline import Report
from rebuttal.session.moves import Grade, Move
from rebuttal.session.protocol import Protocol


class DebateProtocol(Protocol):
    """A proposer and its opponents, who keep one ledger of findings."""

    sides = MappingProxyType({PROPOSER: "for", OPPONENT: "against", JUDGE: "judge"})
    watches_files = True

    @cached_property
    def state(self) -> Debate:
        return Debate(self.log)

    @property
    def is_sealed(self) -> bool:
        return self.state.is_sealed

    def _next_move(self) -> Move:
        return rules.next_move(self.state, Briefings(self.state), ending.outcome(self.state))

    def _grade(self) -> Grade:
        return ending.grade(self.state)

    def score(self, answer: Answered) -> Answered | None:
        return scoring.score(self.state, answer)

    def weigh_proofs(self, proved: list[Finding]) -> Ledger:
        return ledger.with_proofs(self.state.ledger, proved)

    def result(self) -> Json:
        return result.of_debate(self, self.state)

    def report(self) -> Report:
        return report.of_debate(self, self.state)


class JudgedProtocol(Protocol):
    """An advocate, a critic and a judge, all of them CLIs."""

    sides = MappingProxyType({"advocate": "for", "critic": "against", JUDGE: "judge"})
    has_a_seat_for_the_host = False

    def _next_move(self) -> Move:
        return judged.next_move(self.log)

    def _grade(self) -> Grade:
        return judged.grade(self.log)

    def score(self, answer: Answered) -> Answered | None:
        return judged.score(answer)

    def result(self) -> Json:
        return result.of_judged(self)

    def report(self) -> Report:
        return report.of_judged(self)
