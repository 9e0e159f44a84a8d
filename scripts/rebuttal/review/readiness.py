"""Is the change ready? `readiness` is the one place that says."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from rebuttal.change.targets import NO_TRUNK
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
    """The reviewers whose latest word is that the change is not ready."""
    return [seat for seat in review.opponents if _dissents(review, seat)]


def _dissents(review: Review, seat: Seat) -> bool:
    answer = review.latest.get(seat)
    if not answer or not _objects(answer):
        return False
    if not answer.grounds:
        return True
    # A "not ready" that rests on certain findings stops counting once all of them are set aside.
    return not all(_is_set_aside(review, number) for number in answer.grounds)


def _objects(answer: Answered) -> bool:
    reply = answer.reply
    if answer.form != "structured" or not isinstance(reply, (Opening, Critique)):
        return False
    return not reply.change_is_ready or (isinstance(reply, Critique) and reply.verdict != "AGREE")


def _is_set_aside(review: Review, number: str) -> bool:
    """Whether the user dismissed the finding, or a judge who came to a decision overruled it."""
    finding = ledger.find(review.ledger, number)
    if not finding or finding.stands:
        return False
    is_overruled = finding.stance_of(JUDGE) and review.log.outcome == "resolved"
    return finding.status == "dismissed" or bool(is_overruled)


def gaps(review: Review) -> list[str]:
    """Each reason why a review that found nothing would prove nothing."""
    if review.start.scope.obstacle:
        return [review.start.scope.obstacle.rstrip(".")]
    unread = review.material.coverage.unread
    had_source = review.materials[0].coverage.reviewed or unread
    if review.has_nothing_to_read or not had_source:
        return ["nothing in this change could be reviewed"]

    found = [_why_unfinished(review), out_of_date(review.comparison), *_gaps_in_checks(review)]
    if unread:
        found.append(f"{plural(len(unread), 'source file')} went unread")
    if NO_TRUNK in review.start.scope.remarks:
        found.append("the branch's commits went unread")
    if review.start.seating.self_critique:
        found.append("it was self-critique, with no second opinion")
    if not review.is_sealed:
        proposers = [seat for seat in review.latest if seat.role == PROPOSER]
        found += [_gap(review, seat) for seat in review.opponents + proposers]
    return [gap for gap in found if gap]


def _why_unfinished(review: Review) -> str:
    halt = review.log.halt
    if isinstance(halt, Failed):
        return "the review failed"
    if halt and not isinstance(halt, Finished):
        return "the review was cancelled"
    if review.is_sealed or review.awaits_judge:
        return "the review is not over"
    if review.log.outcome == "unresolved":
        return "the judge came to no decision"
    return ""


def _gaps_in_checks(review: Review) -> Iterator[str]:
    required = [result for result in review.check_results if result.is_unmet]
    if unfinished := sum(not result.ran_to_its_end for result in required):
        yield f"{plural(unfinished, 'check')} could not run to the end"
    if not review.due_checks:
        return
    if isinstance(review.log.halt, Finished):
        yield "it was closed before its checks had run"
    elif not review.log.halt and not review.is_sealed:
        yield "checks are still running"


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
    """A file counts as read only once a reviewer of its part has answered."""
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
