"""How a session ended: the headline, and what stands under it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from rebuttal.debate import judged
from rebuttal.debate.state import Debate
from rebuttal.model.events import Answered, Approved, Checked, Closed, Failed, Finished, Resumed
from rebuttal.model.log import Log
from rebuttal.model.replies import Critique, Judgement
from rebuttal.render.outline import BAD, GOOD, NEUTRAL, Block, Tone
from rebuttal.text import plural


class Ending(NamedTuple):
    headline: str
    tone: Tone
    blocks: list[Block]


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def of(log: Log, debate: Debate | None) -> Ending:
    is_debate = log.start.kind in ("debate", "judged")
    count = debate.rounds if debate else judged.rounds(log)
    rounds, halt = plural(count, "round"), log.halt
    if halt and not isinstance(halt, Finished):
        cause = [Block("Cause", halt.error.message)] if isinstance(halt, Failed) else []
        detail = f", NO OUTCOME ({rounds} finished)" if is_debate else ""
        return Ending(("FAILED" if cause else "CANCELLED") + detail, BAD, cause)
    if log.start.kind == "plan":
        return _plan(log)
    if not is_debate:
        replies = plural(len(log.all(Answered)), "round")
        return Ending(f"{'CLOSED' if halt else 'OPEN'} ({replies})", NEUTRAL, [])
    if log.outcome == "resolved" or log.outcome == "unresolved":
        return _judgement(log, count)
    if not log.outcome or not debate:
        return Ending(f"IN PROGRESS ({rounds} finished)", NEUTRAL, [])
    if log.outcome == "consensus":
        return _consensus(debate)
    if log.outcome == "single_round":
        return _single_round(debate)
    return Ending(f"NO CONSENSUS REACHED ({rounds})", BAD, _disagreement(debate))


def _notes(log: Log) -> Closed:
    """The host's last words, unless the debate has gone on since."""
    notes = Closed()
    for event in log.since(Resumed):
        if isinstance(event, Closed):
            notes = Closed(
                event.conclusion or notes.conclusion, event.root_cause or notes.root_cause
            )
    return notes


def _consensus(debate: Debate) -> Ending:
    owed = [f"{f.id}: {f.claim}" for f in debate.ledger if f.status == "accepted"]
    blocks = [
        Block("Solution", _notes(debate.log).conclusion or debate.proposal),
        Block("Accepted objections, still to fix", bullets(owed)),
    ]
    headline = f"CONSENSUS REACHED (Round {max(debate.rounds, 1)})"
    return Ending(headline, NEUTRAL if owed else GOOD, [block for block in blocks if block.text])


def _single_round(debate: Debate) -> Ending:
    notes = _notes(debate.log)
    blocks = [
        Block("Proposer's view", debate.proposal),
        Block("Opponent's view", _view(debate)),
        Block("Root Cause of Disagreement", notes.root_cause),
        Block("Conclusion", notes.conclusion),
    ]
    is_clear = debate.verdict == "AGREE" and not any(f.is_serious for f in debate.ledger)
    told = [block for block in blocks if block.text]
    return Ending(f"SINGLE ROUND: {debate.verdict}", GOOD if is_clear else BAD, told)


def _view(debate: Debate) -> str:
    return debate.opponents_view or "It gave no reason."


def _disagreement(debate: Debate) -> list[Block]:
    log, notes = debate.log, _notes(debate.log)
    if not debate.rounds:
        return []
    agreed = [point for critique in log.replies(Critique) for point in critique.agreed]
    agreed += [f"{f.id}: {f.claim}" for f in debate.ledger if f.status in ("accepted", "resolved")]
    disputed = [finding for finding in debate.ledger if finding.status == "open"]
    views = [
        f"{f.id}: {f.claim}\n  Opponent: {f.reason or f.failure}\n"
        f"  Proposer: {f.answer.reason if f.answer else 'has not answered.'}"
        for f in disputed
    ]
    cause = "The debate ended before the opponent agreed."
    if log.outcome == "stalemate":
        cause = "Stalemate: the last round brought no new evidence, proposal or code."
    advice = f"Decide {', '.join(f.id for f in disputed) or 'between the views'} yourself"
    return [
        Block("Points of Agreement", bullets(dict.fromkeys(agreed)) or "None."),
        Block(
            "Points of Disagreement",
            bullets(views or [f"Opponent: {_view(debate)}", f"Proposer: {debate.proposal}"]),
        ),
        Block("Root Cause of Disagreement", notes.root_cause or cause),
        Block(
            "Recommendation",
            notes.conclusion or f"{advice}, or run `rebuttal resume {log.id[:8]} --judge`.",
        ),
    ]


def _judgement(log: Log, rounds: int) -> Ending:
    ruling = log.replies(Judgement)[-1]
    if log.outcome == "unresolved":
        still_open = ruling.focus or ruling.reasoning or "The judge gave no decision."
        return Ending(
            f"UNRESOLVED ({plural(rounds, 'round')})", BAD, [Block("Still open", still_open)]
        )
    side: str = ruling.prevailing_side or "neither"
    if log.start.kind == "debate":
        side = {"advocate": "proposer", "critic": "opponent"}.get(side, side)
    blocks = [Block("Conclusion", ruling.conclusion), Block("Prevailing side", side)]
    return Ending(f"RESOLVED BY THE JUDGE (Round {rounds})", GOOD, blocks)


def _plan(log: Log) -> Ending:
    check, approved = log.last(Checked), log.last(Approved)
    if not check:
        return Ending("PLANNING", NEUTRAL, [])
    is_approved = approved and approved.plan == check.plan
    state = "APPROVED" if is_approved else "PASSED" if check.passed else "NOT PASSED"
    problems = bullets(f"{problem.id}: {problem.reason}" for problem in check.problems)
    blocks = [Block("Problems", problems)] if problems else []
    return Ending(f"{state} (attempt {check.attempt})", GOOD if check.passed else BAD, blocks)
