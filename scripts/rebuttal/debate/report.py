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
            in_words |= resolved
            in_words -= edited | _proved_fixed(event.ledger)
    return in_words


def _proved_fixed(findings: Ledger) -> set[str]:
    """A script that now passes shows a fix, even in a file that the debate does not watch."""
    return {finding.id for finding in findings if finding.is_fixed}


def of_judged(protocol: Protocol) -> Report:
    log = protocol.log
    rounds = judged.rounds(log)
    ending = _unfinished(log, rounds) or _judgement(log, rounds, side_names={})
    return plain_report(protocol, "JUDGED DEBATE", ending)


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
    """The ledger as each round left it, under the title of that round's column."""
    ledgers = {}
    for answer in debate.answers:
        role = answer.turn.seat.role
        # A proposer's answer begins a round, so it counts only if it ended the debate.
        if answer.ledger is None or (role == PROPOSER and not answer.outcome):
            continue
        title = "Judge" if role == JUDGE else f"Round {max(answer.turn.round, 1)}"
        ledgers[title] = answer.ledger
    return ledgers


def _row(
    finding: Finding, ledgers: list[Ledger], unanswered: str, resolved_in_words: Collection[str]
) -> Row:
    by_round = []
    was_raised = finding.is_carried_over
    for findings in ledgers:
        as_it_was = ledger.find(findings, finding.id)
        if not as_it_was:
            by_round.append("")
        elif was_raised:
            state = _state(as_it_was, resolved_in_words)
            by_round.append(_IN_A_COLUMN.get(state, state))
        else:
            by_round.append("raised")
            was_raised = True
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


def _unfinished(log: Log, rounds: int) -> Ending | None:
    """The ending of a debate that has no outcome, or None if it has one."""
    if log.outcome:
        return None
    progress = f"({plural(rounds, 'round')} finished)"
    if ending := stopped(log, f", NO OUTCOME {progress}"):
        return ending
    return Ending(f"IN PROGRESS {progress}", NEUTRAL, [])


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
    filled = [block for block in blocks if block.text]
    return Ending(f"SINGLE ROUND: {debate.verdict}", GOOD if is_clear else BAD, filled)


def _view(debate: Debate) -> str:
    return debate.opponents_view or "It gave no reason."


def _disagreement(debate: Debate) -> list[Block]:
    if not debate.rounds:
        return []
    log, notes = debate.log, closing_notes(debate.log)
    disputed = [finding for finding in debate.ledger if finding.status == "open"]
    if disputed:
        views = [_both_views(finding) for finding in disputed]
        undecided = ", ".join(finding.id for finding in disputed)
    else:
        views = [f"Opponent: {_view(debate)}", f"Proposer: {debate.proposal}"]
        undecided = "between the views"
    cause = "The debate ended before the opponent agreed."
    if log.outcome == "stalemate":
        cause = "Stalemate: the last round brought no new evidence, proposal or code."
    advice = f"Decide {undecided} yourself, or resume this debate with a judge."
    return [
        Block("Points of Agreement", bullets(_agreed_points(debate)) or "None."),
        Block("Points of Disagreement", bullets(views)),
        Block("Root Cause of Disagreement", notes.root_cause or cause),
        Block("Recommendation", notes.conclusion or advice),
    ]


def _agreed_points(debate: Debate) -> list[str]:
    points: list[str] = []
    for critique in debate.log.replies(Critique):
        points += critique.agreed
    points += [f"{f.id}: {f.claim}" for f in debate.ledger if f.status in ("accepted", "resolved")]
    return list(dict.fromkeys(points))


def _both_views(finding: Finding) -> str:
    opponents = finding.reason or finding.failure
    proposers = finding.answer.reason if finding.answer else "has not answered."
    return f"{finding.id}: {finding.claim}\n  Opponent: {opponents}\n  Proposer: {proposers}"


def _judgement(log: Log, rounds: int, side_names: dict[str, str]) -> Ending:
    """A judge speaks of an advocate and a critic. `side_names` has this debate's own words."""
    ruling = log.replies(Judgement)[-1]
    if log.outcome == "unresolved":
        still_open = ruling.focus or ruling.reasoning or "The judge gave no decision."
        return Ending(
            f"UNRESOLVED ({plural(rounds, 'round')})", BAD, [Block("Still open", still_open)]
        )
    side: str = ruling.prevailing_side or "neither"
    blocks = [
        Block("Conclusion", ruling.conclusion),
        Block("Prevailing side", side_names.get(side, side)),
    ]
    return Ending(f"RESOLVED BY THE JUDGE (Round {rounds})", GOOD, blocks)
