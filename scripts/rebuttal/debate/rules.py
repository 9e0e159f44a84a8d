"""A proposer and its reviewers, round by round, until they agree or stop moving.

With a diff this is a review. `state` folds the log, `ending` says when it is over, `readiness`
whether the change is ready, `ledger` what becomes of a finding, and `briefings` who is told what.
"""

from __future__ import annotations

from rebuttal.debate import briefings, ending, scoring
from rebuttal.debate.state import Debate
from rebuttal.findings import ledger
from rebuttal.model.findings import JUDGE, OPPONENT, PROPOSER, Finding, Ledger
from rebuttal.model.log import Log
from rebuttal.review import readiness
from rebuttal.session.moves import AskAll, Finish, Move, Prove, Rules, Wait


def next_move(log: Log) -> Move:
    debate = Debate(log)
    if debate.unproved and not (debate.is_sealed and debate.answers):
        return Prove(debate.unproved)
    if debate.awaits_judge:
        return AskAll([briefings.judge(debate)])
    if outcome := ending.outcome(debate):
        return Finish(outcome)
    seats = [s for s in debate.owing if s.role != PROPOSER or debate.host_seat == "cli"]
    if not seats:
        return Wait("proposal" if debate.is_sealed else "answers")
    asks = [briefings.ask(debate, seat) for seat in seats]
    return Wait("critique", asks[0]) if log.start.self_critique else AskAll(asks)


def weigh_proofs(log: Log, proved: list[Finding]) -> Ledger:
    return ledger.with_proofs(Debate(log).ledger, proved)


RULES = Rules(
    "CONSENSUS DEBATE",
    {PROPOSER: "for", OPPONENT: "against", JUDGE: "judge"},
    next_move,
    readiness.grade,
    scoring.score,
    weigh_proofs,
    watches_files=True,
)
