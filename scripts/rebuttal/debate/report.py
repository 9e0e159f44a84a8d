"""A debate's report: how it ended, and what became of each finding."""

from __future__ import annotations

from collections.abc import Collection

from rebuttal.debate import judged
from rebuttal.debate.state import Debate
from rebuttal.findings import ledger
from rebuttal.model.events import Answered, Closed, Material, Resumed
from rebuttal.model.findings import JUDGE, PROPOSER, Finding, Ledger, Status
from rebuttal.model.log import Log
from rebuttal.model.replies import Critique, Judgement
from rebuttal.render import finding as layout
from rebuttal.render.outline import BAD, GOOD, NEUTRAL, Block, Ending, Report, Row, bullets
from rebuttal.session.protocol import Protocol
from rebuttal.session.report import plain_report, stopped
from rebuttal.text import plural

_STATES: dict[Status, str] = {
    "resolved": "fixed",
    "accepted": "agreed but not fixed",
    "withdrawn": "withdrawn",
    "dismissed": "dismissed",
}
_RESOLVED_IN_WORDS = "resolved, no code change seen"
_IN_A_COLUMN = {_STATES["accepted"]: "conceded", "disputed": "open", _RESOLVED_IN_WORDS: "resolved"}


def of_debate(protocol: Protocol, debate: Debate) -> Report:
    report = plain_report(protocol, "CONSENSUS DEBATE", _ending(debate))
    return with_findings(
        report,
        debate,
        unanswered="disputed (no answer yet)",
        resolved_in_words=_resolved_in_words(debate.log),
    )


def _resolved_in_words(log: Log) -> set[str]:
    """The ids of the findings that were resolved with no file changed since they were raised."""
    raised: set[str] = set()
    edited: set[str] = set()
    resolved: set[str] = set()
    in_words: set[str] = set()
    for event in log.events:
        if isinstance(event, Material) and event.changed:
            edited |= raised - resolved
        elif isinstance(event, Answered) and event.ledger is not None:
            raised = {finding.id for finding in event.ledger}
            resolved = {finding.id for finding in event.ledger if finding.status == "resolved"}
            # A script that now passes shows a fix, even in a file that the debate does not watch.
            proved = {f.id for f in event.ledger if f.proof and f.proof.status == "fixed"}
            in_words |= resolved
            in_words -= edited | proved
    return in_words


def of_judged(protocol: Protocol) -> Report:
    log = protocol.log
    rounds = judged.rounds(log)
    return plain_report(
        protocol, "JUDGED DEBATE", _unfinished(log, rounds) or _judgement(log, rounds, {})
    )


def with_findings(
    report: Report, debate: Debate, unanswered: str, resolved_in_words: Collection[str] = ()
) -> Report:
    """Adds each finding and its history. `unanswered` is the state of one that nobody took up."""
    if debate.is_sealed or not debate.ledger:
        return report
    ledgers = _ledger_by_round(debate)
    history = list(ledgers.values())
    rows = [_row(finding, history, unanswered, resolved_in_words) for finding in debate.ledger]
    return report._replace(rows=rows, columns=list(ledgers))


def _ledger_by_round(debate: Debate) -> dict[str, Ledger]:
    ledgers = {}
    for answer in debate.answers:
        role = answer.turn.seat.role
        if answer.ledger is not None and (role != PROPOSER or answer.outcome):
            title = "Judge" if role == JUDGE else f"Round {max(answer.turn.round, 1)}"
            ledgers[title] = answer.ledger
    return ledgers


def _row(
    finding: Finding, ledgers: list[Ledger], unanswered: str, resolved_in_words: Collection[str]
) -> Row:
    by_round, is_known = [], finding.is_carried_over
    for findings in ledgers:
        then = ledger.find(findings, finding.id)
        if not then:
            by_round.append("")
        elif is_known:
            state = _state(then, resolved_in_words)
            by_round.append(_IN_A_COLUMN.get(state, state))
        else:
            by_round.append("raised")
            is_known = True
    state = _state(finding, resolved_in_words)
    return layout.row(finding, unanswered if state == "open" else state, by_round)


def _state(finding: Finding, resolved_in_words: Collection[str]) -> str:
    if finding.status == "resolved" and finding.id in resolved_in_words:
        return _RESOLVED_IN_WORDS
    if finding.status != "open":
        return _STATES[finding.status]
    if finding.is_disputed:
        return "disputed"
    if finding.is_conceded and finding.raised_by != (PROPOSER,):
        return _STATES["accepted"]
    return "open"


def _unfinished(log: Log, count: int) -> Ending | None:
    rounds = plural(count, "round")
    if not log.outcome:
        in_progress = Ending(f"IN PROGRESS ({rounds} finished)", NEUTRAL, [])
        return stopped(log, f", NO OUTCOME ({rounds} finished)") or in_progress
    return None


def _ending(debate: Debate) -> Ending:
    log = debate.log
    if unfinished := _unfinished(log, debate.rounds):
        return unfinished
    if log.outcome in ("resolved", "unresolved"):
        return _judgement(log, debate.rounds, {"advocate": "proposer", "critic": "opponent"})
    if log.outcome == "consensus":
        return _consensus(debate)
    if log.outcome == "single_round":
        return _single_round(debate)
    headline = f"NO CONSENSUS REACHED ({plural(debate.rounds, 'round')})"
    return Ending(headline, BAD, _disagreement(debate))


def closing_notes(log: Log) -> Closed:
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
        Block("Solution", closing_notes(debate.log).conclusion or debate.proposal),
        Block("Accepted objections, still to fix", bullets(owed)),
    ]
    headline = f"CONSENSUS REACHED (Round {max(debate.rounds, 1)})"
    return Ending(headline, NEUTRAL if owed else GOOD, [block for block in blocks if block.text])


def _single_round(debate: Debate) -> Ending:
    notes = closing_notes(debate.log)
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
    log, notes = debate.log, closing_notes(debate.log)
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
            notes.conclusion or f"{advice}, or resume this debate with a judge.",
        ),
    ]


def _judgement(log: Log, rounds: int, names: dict[str, str]) -> Ending:
    """`names` says what this debate calls the sides that the judge knows."""
    ruling = log.replies(Judgement)[-1]
    if log.outcome == "unresolved":
        still_open = ruling.focus or ruling.reasoning or "The judge gave no decision."
        return Ending(
            f"UNRESOLVED ({plural(rounds, 'round')})", BAD, [Block("Still open", still_open)]
        )
    side: str = ruling.prevailing_side or "neither"
    blocks = [
        Block("Conclusion", ruling.conclusion),
        Block("Prevailing side", names.get(side, side)),
    ]
    return Ending(f"RESOLVED BY THE JUDGE (Round {rounds})", GOOD, blocks)
