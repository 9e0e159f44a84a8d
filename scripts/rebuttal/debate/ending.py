"""When a debate is over, and whether it passes."""

from __future__ import annotations

from rebuttal.debate.state import Debate, is_readable_verdict
from rebuttal.findings import ledger
from rebuttal.model.events import Outcome
from rebuttal.session.moves import Grade


def outcome(debate: Debate) -> Outcome | None:
    """How the debate ends, or None if it goes on."""
    if debate.judgements and not debate.awaits_judge:
        return debate.judgements[-1].verdict
    has_just_finished_a_round = debate.step == "response" and not debate.said
    if not has_just_finished_a_round:
        return None
    if debate.start.terms.quick:
        return "single_round"
    if not ledger.blocking(debate.ledger) and all(map(debate.agrees, debate.opponents)):
        return "consensus"
    if debate.is_stalemate:
        return "stalemate"
    return "no_consensus" if debate.rounds >= debate.start.terms.rounds else None


def grade(debate: Debate) -> Grade:
    verdicts = [answer for answer in debate.answers if answer.turn.shape in ("opponent", "judge")]
    if verdicts and not is_readable_verdict(verdicts[-1]):
        return "no_answer"
    if any(finding.is_serious for finding in debate.standing):
        return "fail"
    if debate.log.outcome == "single_round":
        return "pass" if debate.verdict == "AGREE" else "fail"
    return "pass" if debate.log.outcome in ("consensus", "resolved") else "fail"
