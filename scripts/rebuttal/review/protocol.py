"""A review, as the engine runs it."""

from __future__ import annotations

from functools import cached_property

from rebuttal.debate import rules
from rebuttal.debate.protocol import DebateProtocol
from rebuttal.errors import Json
from rebuttal.model.events import Answered, Compared
from rebuttal.model.log import Log
from rebuttal.render.outline import Report
from rebuttal.review import ending, readiness, report, result, scoring
from rebuttal.review.briefings import ReviewBriefings
from rebuttal.review.result import ReviewResult
from rebuttal.review.state import Review
from rebuttal.session.moves import Grade, Move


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
        return rules.next_move(self.state, ReviewBriefings(self.state), ending.outcome(self.state))

    def _grade(self) -> Grade:
        return readiness.GRADES[self.conclusion.readiness]

    def score(self, answer: Answered) -> Answered | None:
        return scoring.score(self.state, answer)

    def result(self) -> Json:
        return result.for_tools(self, self.state, self.conclusion)

    def report(self) -> Report:
        return report.write(self, self.state, self.conclusion)

    def listing(self) -> Json:
        answer = readiness.readiness(self.state) if self.log.halt else None
        return {"branch": self.log.start.scope.branch, "readiness": answer}
