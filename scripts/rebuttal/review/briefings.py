"""What a reviewer is told, where that differs from a debate."""

from __future__ import annotations

from collections.abc import Iterator

from rebuttal.debate.briefings import Briefings, dismissed
from rebuttal.model.events import Answered
from rebuttal.model.replies import Opening, Proposal
from rebuttal.model.turns import Seat
from rebuttal.session.moves import Passage, data

_FIRST_READINGS = {
    "opening": "review_opening",
    "propose": "review_proposal",
    "first_round": "review_verdict",
}


class ReviewBriefings(Briefings):
    opponents_title = "reviewer"
    demands = ("objections", "findings", "change_is_ready")

    def persona(self, seat: Seat) -> str:
        return "reviewer"

    def tasks(self, seat: Seat, task: str) -> tuple[str, ...]:
        task = _FIRST_READINGS.get(task, task)
        return (task,) if seat in self.debate.has_read else (*self._brief(), task)

    def _brief(self) -> Iterator[str]:
        """For whoever sees the change for the first time: only what applies to this review."""
        start, kinds = self.debate.start, {section.kind for section in self.debate.log.sections}
        yield "review_audit" if start.scope.audit else "review"
        if start.intent.promises_something:
            yield "review_intent"
        if start.intent.focus:
            yield "review_focus"
        if "guidelines" in kinds:
            yield "review_guidelines"
        if any(finding.is_carried_over for finding in self.debate.ledger):
            yield "review_memory"
        yield "review_scripts" if start.scripts.surroundings else "review_no_scripts"

    def offers_checks(self, seat: Seat) -> bool:
        return seat not in self.debate.has_read and bool(self.debate.start.scripts.surroundings)

    def question(self) -> list[Passage]:
        start, passages = self.debate.start, super().question()
        for tag, text in start.intent._asdict().items():
            passages += data(tag, text)
        if start.scripts.surroundings:
            passages += data("where_scripts_run", start.scripts.surroundings)
            passages += data("checks_that_run_anyway", [c.script for c in start.scripts.checks])
        return passages

    def first_look(self, seat: Seat) -> list[Passage]:
        recalled = [finding for finding in self.debate.ledger_at_step if finding.is_carried_over]
        standing = [
            self.entry(f, seat)
            for f in recalled
            if f.stands and f.part == seat.part and not f.regressed
        ]
        memory = data("standing_from_the_last_review", standing) + dismissed(recalled)
        return super().first_look(seat) + memory

    # Every finding of a review is in the ledger, so these two repeat none.

    def proposers_findings(self, answer: Answered, reply: Proposal) -> list[Passage]:
        return []

    def opening(self, reply: Opening) -> list[Passage]:
        return super().opening(reply._replace(objections=(), checks=()))
