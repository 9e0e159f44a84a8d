"""A review, as the engine runs it."""

from __future__ import annotations

from functools import cached_property

from rebuttal.debate import rules
from rebuttal.debate.protocol import DebateProtocol
from rebuttal.errors import Json
from rebuttal.findings import regressions
from rebuttal.model.checks import CheckResult
from rebuttal.model.events import Answered, Compared
from rebuttal.model.findings import Check, Finding, Ledger
from rebuttal.model.log import Log
from rebuttal.model.settings import Reviewer, Settings
from rebuttal.model.turns import Seat, Turn
from rebuttal.render.outline import Report
from rebuttal.review import ending, readiness, report, result, scoring
from rebuttal.review.briefings import ReviewBriefings
from rebuttal.review.result import ReviewResult
from rebuttal.review.state import Review
from rebuttal.session.moves import Finish, Grade, Move, RunChecks, Wait


class ReviewProtocol(DebateProtocol):
    accepts_prose_verdicts = False

    def __init__(
        self, log: Log, *, is_reused: bool = False, hindsight: Compared | None = None
    ) -> None:
        super().__init__(log)
        self.is_reused = is_reused  # whether it stands in for a review that was just asked for
        self.hindsight = hindsight  # how the files differ now, for a look at an old answer

    @cached_property
    def state(self) -> Review:
        return Review(self.log)

    @cached_property
    def conclusion(self) -> ReviewResult:
        return result.conclude(self.state, is_reused=self.is_reused, hindsight=self.hindsight)

    def _next_move(self) -> Move:
        move = rules.next_move(self.state, ReviewBriefings(self.state), ending.outcome(self.state))
        # Checks run while the reviewers think. Only an answer has to wait for them.
        gives_an_answer = isinstance(move, (Finish, Wait)) and not self.is_sealed
        return RunChecks(self.due_checks) if gives_an_answer and self.due_checks else move

    def weigh_proofs(self, proved: list[Finding]) -> Ledger:
        """An earlier review's fix is reopened only if its script blames the change again.

        Any other failure may just mean that later edits have outdated the script.
        """
        earlier = {finding.id for finding in self.state.fixed_earlier}
        still_fixed = {f.id for f in self.state.ledger if f.id in earlier and not f.stands}
        only_noted = {
            finding.id: finding.proof
            for finding in proved
            if finding.id in still_fixed and finding.proof and finding.proof.status != "reproduced"
        }
        weighed = super().weigh_proofs([f for f in proved if f.id not in only_noted])
        return tuple(f._replace(proof=only_noted.get(f.id, f.proof)) for f in weighed)

    @property
    def due_checks(self) -> list[Check]:
        return self.state.due_checks

    def weigh_checks(self, results: list[CheckResult]) -> Ledger:
        """Results for a version that the review has since left behind change no finding."""
        snapshot = self.log.snapshot
        current = [result for result in results if snapshot and result.tree == snapshot.tree]
        return regressions.with_results(self.state.ledger, current, self.state.last_number)

    def reasoning(self, seat: Seat, reviewer: Reviewer, settings: Settings) -> str | None:
        """Both sides review, so both think hard. A local model may refuse to be told how hard."""
        usual = None if reviewer.has_own_endpoint else settings.review_reasoning
        return self.log.start.seating.reasoning or reviewer.reasoning or usual

    def _grade(self) -> Grade:
        return readiness.GRADES[self.conclusion.readiness]

    def score(self, answer: Answered) -> Answered | None:
        return scoring.score(self.state, answer)

    def result(self) -> Json:
        return result.for_tools(self, self.state, self.conclusion)

    def report(self) -> Report:
        return report.write(self, self.state, self.conclusion)

    def name_of(self, seat: Seat) -> str:
        return self.state.name_of(seat)

    def stage_of(self, turn: Turn) -> str:
        is_first = turn.shape == "opening" or (turn.shape == "proposer" and turn.round == 1)
        return "First reading" if is_first or self.log.start.terms.quick else super().stage_of(turn)

    def activity(self, turn: Turn) -> str:
        if turn.shape == "judge":
            return "judging what is open"
        if self.stage_of(turn) == "First reading":
            return "reading the change"
        return "answering the findings" if turn.shape == "proposer" else "ruling on the findings"

    def listing(self) -> Json:
        answer = readiness.readiness(self.state) if self.log.halt else None
        return {"branch": self.log.start.scope.branch, "readiness": answer}
