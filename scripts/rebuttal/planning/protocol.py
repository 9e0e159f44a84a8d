"""Planning, as the engine runs it. Only the other vendor's planner takes turns there."""

from __future__ import annotations

from types import MappingProxyType

from rebuttal.errors import Json
from rebuttal.model.events import Approved, Checked
from rebuttal.planning import rules
from rebuttal.render.outline import BAD, GOOD, NEUTRAL, Block, Ending, Report, bullets
from rebuttal.session import results
from rebuttal.session.moves import Grade, Move
from rebuttal.session.protocol import Protocol
from rebuttal.session.report import plain_report, stopped


class PlanningProtocol(Protocol):
    sides = MappingProxyType({rules.PLANNER.role: "against"})

    def _next_move(self) -> Move:
        return rules.next_move(self.log)

    def _grade(self) -> Grade:
        return rules.grade(self.log)

    def result(self) -> Json:
        step = "To go on with this plan, call plan_start with its folder."
        return {**results.head(self), "folder": self.log.start.plan.folder, "next": step}

    def report(self) -> Report:
        return plain_report(self, "PLAN", stopped(self.log) or self._ending())

    def _ending(self) -> Ending:
        check = self.log.last(Checked)
        approved = self.log.last(Approved)
        if not check:
            return Ending("PLANNING", NEUTRAL, [])
        state = "PASSED" if check.passed else "NOT PASSED"
        if approved and approved.plan == check.plan:
            state = "APPROVED"
        problems = bullets(f"{problem.id}: {problem.reason}" for problem in check.problems)
        blocks = [Block("Problems", problems)] if problems else []
        return Ending(f"{state} (attempt {check.attempt})", GOOD if check.passed else BAD, blocks)
