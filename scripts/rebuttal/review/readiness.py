"""Is the change ready? `readiness` is the one place that says."""

from __future__ import annotations

from typing import Literal

from rebuttal.debate.state import Debate, could_read_nothing, is_readable_verdict
from rebuttal.findings import ledger
from rebuttal.model.events import Answered, Failed, Finished
from rebuttal.model.findings import JUDGE, OPPONENT, PROPOSER, Finding
from rebuttal.model.log import Log
from rebuttal.model.material import Coverage, Omission
from rebuttal.model.replies import Critique, Opening
from rebuttal.model.turns import Seat
from rebuttal.session.moves import Grade
from rebuttal.text import plural

Readiness = Literal["ready", "not_ready", "incomplete"]
GRADES: dict[Readiness, Grade] = {"ready": "pass", "not_ready": "fail", "incomplete": "no_answer"}
NO_ANSWER = "no reviewer has answered"


def readiness(debate: Debate) -> Readiness:
    if debate.is_sealed:
        return "incomplete"
    if any(f.stands and f.is_serious for f in debate.ledger) or dissenters(debate):
        return "not_ready"
    return "incomplete" if gaps(debate) else "ready"


def dissenters(debate: Debate) -> list[Seat]:
    return [
        seat
        for seat in debate.reviewers
        if (answer := debate.latest.get(seat))
        and _objects(answer)
        and not (answer.grounds and all(_is_set_aside(debate, id) for id in answer.grounds))
    ]


def _objects(answer: Answered) -> bool:
    reply = answer.reply
    if answer.form != "structured" or not isinstance(reply, (Opening, Critique)):
        return False
    return not reply.change_is_ready or (isinstance(reply, Critique) and reply.verdict != "AGREE")


def _is_set_aside(debate: Debate, number: str) -> bool:
    """By the user, or by a judge who came to a decision."""
    finding = ledger.find(debate.ledger, number)
    if not finding or finding.stands:
        return False
    is_overruled = finding.stance_of(JUDGE) and debate.log.outcome == "resolved"
    return finding.status == "dismissed" or bool(is_overruled)


def gaps(debate: Debate) -> list[str]:
    """Each reason why a review that found nothing would prove nothing."""
    seen, halt = debate.material.coverage, debate.log.halt
    if debate.has_nothing_to_read or not (debate.materials[0].coverage.reviewed or seen.unread):
        return ["nothing in this change could be reviewed"]
    found = []
    if halt and not isinstance(halt, Finished):
        found.append(f"the review {'failed' if isinstance(halt, Failed) else 'was cancelled'}")
    elif debate.is_sealed or debate.awaits_judge:
        found.append("the review is not over")
    elif debate.log.outcome == "unresolved":
        found.append("the judge came to no decision")
    if seen.unread:
        found.append(f"{plural(len(seen.unread), 'source file')} went unread")
    if debate.start.self_critique:
        found.append("it was self-critique, with no second opinion")
    seats = debate.reviewers + [seat for seat in debate.latest if seat.role == PROPOSER]
    return found + [gap for seat in seats * (not debate.is_sealed) if (gap := _gap(debate, seat))]


def _gap(debate: Debate, seat: Seat) -> str:
    name, answer = title(debate, seat), debate.latest.get(seat)
    if answer and answer.form != "structured":
        return f"{name} gave no structured answer"
    if seat.role == PROPOSER:
        return ""
    if not answer or debate.has_news_for(seat):
        return f"{name} has not answered"
    turns = [turn for turn in debate.answers if turn.turn.seat == seat]
    if could_read_nothing(turns):
        cause = next((f" ({turn.read_fault})" for turn in turns if turn.read_fault), "")
        return f"{name} could read no file{cause}"
    return ""


def title(debate: Debate, seat: Seat) -> str:
    part = f" of part {seat.part}" if len(debate.material.parts) > 1 else ""
    return (seat.member or f"the {seat.role}") + part


def coverage(debate: Debate) -> Coverage:
    """What was put before a reviewer counts only once one has answered."""
    answered = {
        s.part for s in debate.has_read if s.role == OPPONENT and not debate.has_news_for(s)
    }
    pending = tuple(
        Omission(name, NO_ANSWER)
        for part, names in enumerate(debate.material.parts, 1)
        for name in names
        if part not in answered
    )
    shown = debate.material.coverage
    return shown._replace(reviewed=shown.reviewed - len(pending), unread=shown.unread + pending)


def standing(debate: Debate) -> list[Finding]:
    """Worst first."""
    return [] if debate.is_sealed else ledger.worst_first(f for f in debate.ledger if f.stands)


def grade(log: Log) -> Grade:
    debate = Debate(log)
    if log.start.is_review:
        return GRADES[readiness(debate)]
    verdicts = [answer for answer in debate.answers if answer.turn.shape in ("opponent", "judge")]
    if verdicts and not is_readable_verdict(verdicts[-1]):
        return "no_answer"
    if any(finding.is_serious for finding in standing(debate)):
        return "fail"
    agreed_once = log.outcome == "single_round" and debate.verdict == "AGREE"
    return "pass" if agreed_once or log.outcome in ("consensus", "resolved") else "fail"
