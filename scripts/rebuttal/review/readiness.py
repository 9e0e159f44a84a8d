"""Is the change ready? `readiness` is the one place that says."""

from __future__ import annotations

from typing import Literal

from rebuttal.debate.state import could_read_nothing
from rebuttal.findings import ledger
from rebuttal.model.events import Answered, Compared, Failed, Finished
from rebuttal.model.findings import JUDGE, OPPONENT, PROPOSER
from rebuttal.model.material import Coverage, Omission
from rebuttal.model.replies import Critique, Opening
from rebuttal.model.turns import Seat
from rebuttal.review.state import Review
from rebuttal.session.moves import Grade
from rebuttal.text import one_line, plural, some

Readiness = Literal["ready", "not_ready", "incomplete"]
GRADES: dict[Readiness, Grade] = {"ready": "pass", "not_ready": "fail", "incomplete": "no_answer"}
NO_ANSWER = "no reviewer has answered"


def readiness(review: Review) -> Readiness:
    if review.is_sealed:
        return "incomplete"
    if any(f.stands and f.is_serious for f in review.ledger) or dissenters(review):
        return "not_ready"
    if any(result.is_unmet and result.ran_to_its_end for result in review.check_results):
        return "not_ready"
    return "incomplete" if gaps(review) else "ready"


def dissenters(review: Review) -> list[Seat]:
    return [
        seat
        for seat in review.opponents
        if (answer := review.latest.get(seat))
        and _objects(answer)
        and not (answer.grounds and all(_is_set_aside(review, id) for id in answer.grounds))
    ]


def _objects(answer: Answered) -> bool:
    reply = answer.reply
    if answer.form != "structured" or not isinstance(reply, (Opening, Critique)):
        return False
    return not reply.change_is_ready or (isinstance(reply, Critique) and reply.verdict != "AGREE")


def _is_set_aside(review: Review, number: str) -> bool:
    """By the user, or by a judge who came to a decision."""
    finding = ledger.find(review.ledger, number)
    if not finding or finding.stands:
        return False
    is_overruled = finding.stance_of(JUDGE) and review.log.outcome == "resolved"
    return finding.status == "dismissed" or bool(is_overruled)


def gaps(review: Review) -> list[str]:
    """Each reason why a review that found nothing would prove nothing."""
    seen, halt = review.material.coverage, review.log.halt
    if review.start.scope.obstacle:
        return [review.start.scope.obstacle.rstrip(".")]
    if review.has_nothing_to_read or not (review.materials[0].coverage.reviewed or seen.unread):
        return ["nothing in this change could be reviewed"]
    found = []
    if halt and not isinstance(halt, Finished):
        found.append(f"the review {'failed' if isinstance(halt, Failed) else 'was cancelled'}")
    elif review.is_sealed or review.awaits_judge:
        found.append("the review is not over")
    elif review.log.outcome == "unresolved":
        found.append("the judge came to no decision")
    if outdated := out_of_date(review.comparison):
        found.append(outdated)
    if unfinished := [r for r in review.check_results if r.is_unmet and not r.ran_to_its_end]:
        found.append(f"{plural(len(unfinished), 'check')} could not run to the end")
    if review.due_checks and not halt and not review.is_sealed:
        found.append("checks are still running")
    elif review.due_checks and isinstance(halt, Finished):
        found.append("it was closed before its checks had run")
    if seen.unread:
        found.append(f"{plural(len(seen.unread), 'source file')} went unread")
    if review.start.seating.self_critique:
        found.append("it was self-critique, with no second opinion")
    if review.is_sealed:
        return found
    seats = review.opponents + [seat for seat in review.latest if seat.role == PROPOSER]
    return found + [gap for seat in seats if (gap := _gap(review, seat))]


def out_of_date(comparison: Compared) -> str:
    names = [one_line(name, 120) for name in comparison.changed]
    return f"{some(names, 5)} changed after the review began" if names else comparison.problem


def _gap(review: Review, seat: Seat) -> str:
    name, answer = title(review, seat), review.latest.get(seat)
    if answer and answer.form != "structured":
        return f"{name} gave no structured answer"
    if seat.role == PROPOSER:
        return ""
    if not answer or review.has_news_for(seat):
        return f"{name} has not answered"
    turns = [turn for turn in review.answers if turn.turn.seat == seat]
    if could_read_nothing(turns):
        cause = next((f" ({turn.read_fault})" for turn in turns if turn.read_fault), "")
        return f"{name} could read no file{cause}"
    return ""


def title(review: Review, seat: Seat) -> str:
    part = f" (part {seat.part})" if len(review.material.parts) > 1 else ""
    return review.name_of(seat) + part


def coverage(review: Review) -> Coverage:
    """What was put before a reviewer counts only once one has answered."""
    answered = {
        s.part for s in review.has_read if s.role == OPPONENT and not review.has_news_for(s)
    }
    pending = tuple(
        Omission(name, NO_ANSWER)
        for part, names in enumerate(review.material.parts, 1)
        for name in names
        if part not in answered
    )
    shown = review.material.coverage
    return shown._replace(reviewed=shown.reviewed - len(pending), unread=shown.unread + pending)
