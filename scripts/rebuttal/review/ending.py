"""When a review is over. A turn can take minutes, so it ends as soon as the answer is known."""

from __future__ import annotations

from rebuttal.debate import ending as debate_ending
from rebuttal.debate.state import is_readable_verdict
from rebuttal.findings import ledger
from rebuttal.model.events import Outcome
from rebuttal.model.findings import Finding
from rebuttal.model.replies import Proposal
from rebuttal.review.state import Review


def outcome(review: Review) -> Outcome | None:
    usual = debate_ending.outcome(review)
    if usual in ("resolved", "unresolved", "single_round", "consensus"):
        return usual
    if review.has_nothing_to_read:
        return "no_consensus"
    if review.step == "views" or review.said:  # the step is not over
        return None
    if review.step == "response":
        return _after_rulings(review) or usual
    if not review.pending_seats:  # no reviewer is left who can give a structured answer
        return "no_consensus"
    return "consensus" if needs_no_rulings(review) else None


def _after_rulings(review: Review) -> Outcome | None:
    is_settled = not ledger.blocking(review.ledger)
    is_agreed_unready = is_settled and any(finding.is_serious for finding in review.arguable)
    # A host may still fix what both sides accept. A CLI cannot, so it has nothing to add.
    if is_agreed_unready and review.host_seat == "cli" and _is_up_to_date(review):
        return "consensus"
    able = [seat for seat in review.opponents if review.can_speak(seat)]
    if not able or (is_settled and all(map(review.agrees, able))):
        return "no_consensus"
    return None


def needs_no_rulings(review: Review) -> bool:
    """Whether the proposer's last move left the other reviewers nothing to say."""
    if review.step != "critique" or not _is_up_to_date(review):
        return False
    all_agree = all(map(review.agrees, review.opponents))
    standing = review.arguable
    if not review.rounds:
        needs_a_ruling = any(finding.is_serious or finding.is_carried_over for finding in standing)
        return all_agree and not needs_a_ruling

    moves = [answer.reply for answer in review.last_said if isinstance(answer.reply, Proposal)]
    if _says_something_new(review, moves):
        return False
    accepted = _accepted_ids(moves)
    if not all(_is_granted(finding, accepted, review.rounds) for finding in standing):
        return False
    return all_agree or any(finding.is_conceded for finding in standing)


def _says_something_new(review: Review, moves: list[Proposal]) -> bool:
    earlier = [proposal.proposal.split() for proposal in review.proposals[: -len(moves)]]
    return any(move.proposal and move.proposal.split() not in earlier for move in moves)


def _accepted_ids(moves: list[Proposal]) -> set[str]:
    answers = [answer for move in moves for answer in move.answers]
    return {ledger.identifier(answer.id) for answer in answers if answer.action == "accept"}


def _is_granted(finding: Finding, accepted: set[str], rounds: int) -> bool:
    """Whether the proposer has left nothing about this finding for the others to rule on."""
    if finding.round > rounds:  # the proposer has only just raised it
        return not finding.is_serious
    if finding.is_disputed:
        return finding.id in accepted
    return finding.is_conceded or not finding.is_serious


def _is_up_to_date(review: Review) -> bool:
    """Whether both sides have put their findings in the ledger, about the files as they are."""
    if not review.has_sent_findings:
        return False
    for seat in review.opponents:
        if seat not in review.has_read or review.has_news_for(seat):
            return False
        if not is_readable_verdict(review.latest[seat]):
            return False
    last_read = review.materials[max(review.has_read[seat] for seat in review.opponents) - 1]
    return last_read.version == review.material.version
