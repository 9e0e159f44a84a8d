"""Decides what happens next in a debate between a proposer and its opponents."""

from __future__ import annotations

from rebuttal.debate.briefings import Briefings
from rebuttal.debate.state import Debate
from rebuttal.model.events import Outcome
from rebuttal.model.findings import PROPOSER
from rebuttal.session.moves import AskAll, Finish, Move, Prove, Wait


def next_move(debate: Debate, briefings: Briefings, outcome: Outcome | None) -> Move:
    """`outcome` is how the debate ends, if it ends here."""
    # A script's result would tell the proposer what a sealed opening has found.
    would_break_the_seal = debate.is_sealed and debate.answers
    if debate.unproved and not would_break_the_seal:
        return Prove(debate.unproved)
    if debate.awaits_judge:
        return AskAll([briefings.judge()])
    if outcome:
        return Finish(outcome)
    seats = debate.pending_seats
    if debate.host_seat != "cli":  # The host is not asked; it answers in its own time.
        seats = [seat for seat in seats if seat.role != PROPOSER]
    if not seats:
        return Wait("proposal" if debate.is_sealed else "answers")
    asks = [briefings.ask(seat) for seat in seats]
    if debate.start.seating.self_critique:
        return Wait("critique", asks[0])
    return AskAll(asks)
