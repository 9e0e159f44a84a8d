"""What a reviewer is told, where that differs from a debate."""

from __future__ import annotations

from rebuttal.debate.briefings import Briefings, dismissed
from rebuttal.model.events import Answered
from rebuttal.model.replies import Opening, Proposal
from rebuttal.model.turns import Seat
from rebuttal.session.moves import Passage, data

_FIRST_READINGS = {"opening": "review_opening", "propose": "review_proposal"}


class ReviewBriefings(Briefings):
    opponents_title = "reviewer"
    demands = ("objections", "findings", "change_is_ready")

    def persona(self, seat: Seat) -> str:
        return "reviewer"

    def tasks(self, seat: Seat, task: str) -> tuple[str, ...]:
        """Whoever sees the change for the first time is also told what a review is."""
        task = _FIRST_READINGS.get(task, task)
        return (task,) if seat in self.debate.has_read else ("review", task)

    def first_look(self, seat: Seat) -> list[Passage]:
        recalled = [finding for finding in self.debate.ledger_at_step if finding.is_carried_over]
        standing = [self.entry(f, seat) for f in recalled if f.stands and f.part == seat.part]
        memory = data("standing_from_the_last_review", standing) + dismissed(recalled)
        return super().first_look(seat) + memory

    # Every finding of a review is in the ledger, so these two repeat none.

    def proposers_findings(self, answer: Answered, reply: Proposal) -> list[Passage]:
        return []

    def opening(self, reply: Opening) -> list[Passage]:
        return super().opening(reply._replace(objections=()))
