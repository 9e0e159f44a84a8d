"""When a debate is over. A turn can take minutes, so it ends as soon as the answer is known."""

from __future__ import annotations

from rebuttal.debate.state import Debate, is_readable_verdict
from rebuttal.findings import ledger
from rebuttal.model.events import Outcome
from rebuttal.model.findings import Finding
from rebuttal.model.replies import Proposal


def outcome(debate: Debate) -> Outcome | None:
    if debate.judgements and not debate.awaits_judge:
        return debate.judgements[-1].verdict
    if debate.has_nothing_to_read:
        return "no_consensus"
    if debate.step == "views" or debate.said:
        return None
    if debate.step == "response":
        return _after_critique(debate)
    if not debate.owing:  # no reviewer is left who can give a structured answer
        return "no_consensus"
    return "consensus" if needs_no_critique(debate) else None


def _after_critique(debate: Debate) -> Outcome | None:
    if debate.start.quick:
        return "single_round"
    is_settled = not ledger.blocking(debate.ledger)
    if is_settled and all(map(debate.agrees, debate.reviewers)):
        return "consensus"
    # A host may still fix what both sides accept. A CLI cannot, so it has nothing to add.
    is_shared = is_settled and any(f.is_serious and f.stands for f in debate.ledger)
    if is_shared and debate.host_seat == "cli" and _is_up_to_date(debate):
        return "consensus"
    if all(debate.is_out(s) or debate.agrees(s) for s in debate.reviewers) and (
        is_settled or all(map(debate.is_out, debate.reviewers))
    ):
        return "no_consensus"
    if debate.is_stalemate:
        return "stalemate"
    return "no_consensus" if debate.rounds >= debate.start.rounds else None


def needs_no_critique(debate: Debate) -> bool:
    """Whether the proposer's last move left the reviewers nothing to say."""
    if debate.step != "critique" or not _is_up_to_date(debate):
        return False
    all_agree = all(map(debate.agrees, debate.reviewers))
    if not debate.rounds:
        is_clean = not any(f.stands and (f.is_serious or f.round == 0) for f in debate.ledger)
        return all_agree and is_clean
    moves = [answer.reply for answer in debate.last_said if isinstance(answer.reply, Proposal)]
    earlier = [proposal.proposal.split() for proposal in debate.proposals[: -len(moves)]]
    if any(move.proposal and move.proposal.split() not in earlier for move in moves):
        return False
    accepted = {ledger.identifier(r.id) for m in moves for r in m.answers if r.action == "accept"}
    standing = [finding for finding in debate.ledger if finding.stands]
    if not all(_is_granted(finding, accepted, debate.rounds) for finding in standing):
        return False
    return all_agree or any(finding.is_conceded for finding in standing)


def _is_granted(finding: Finding, accepted: set[str], rounds: int) -> bool:
    if finding.round > rounds:  # the proposer has only just raised it
        return not finding.is_serious
    if finding.is_disputed:
        return finding.id in accepted
    return finding.is_conceded or not finding.is_serious


def _is_up_to_date(debate: Debate) -> bool:
    """Whether both sides have put their findings in the ledger, about the files as they are."""
    return (
        debate.start.is_review
        and debate.has_sent_findings
        and all(
            seat in debate.has_read
            and is_readable_verdict(debate.latest[seat])
            and not debate.has_news_for(seat)
            for seat in debate.reviewers
        )
        and debate.materials[max(debate.has_read[s] for s in debate.reviewers) - 1].version
        == debate.material.version
    )
