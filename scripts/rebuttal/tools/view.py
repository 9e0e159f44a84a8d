"""Builds the report of a session from its log."""

from __future__ import annotations

import time

from rebuttal.debate import endings
from rebuttal.debate.state import Debate
from rebuttal.findings import ledger
from rebuttal.model.events import Answered, Routed
from rebuttal.model.findings import JUDGE, PROPOSER, Finding, Status
from rebuttal.model.log import Log, warnings_in
from rebuttal.model.turns import Independence
from rebuttal.render.outline import Block, Report, Row
from rebuttal.review import summary
from rebuttal.session import protocols
from rebuttal.text import one_line, plural
from rebuttal.tools import chapters

_STATES: dict[Status, str] = {
    "resolved": "fixed",
    "accepted": "agreed but not fixed",
    "withdrawn": "withdrawn",
    "dismissed": "dismissed",
}


def of(log: Log, independence: Independence | None, *, is_reused: bool = False) -> Report:
    debate = Debate(log) if log.start.kind == "debate" else None
    ending, usage = endings.of(log, debate), log.usage
    findings = debate.ledger if debate and not debate.is_sealed else ()
    steps = _steps(log) if findings else {}
    seconds = sum(answer.seconds for answer in log.all(Answered))
    turns = plural(len(log.usages), "turn")
    return Report(
        banner=protocols.rules(log.start.kind).banner,
        topic=one_line(log.start.topic),
        facts=_facts(log, independence),
        headline=ending.headline,
        tone=ending.tone,
        ending=ending.blocks,
        rows=[_row(finding, steps, log.start.is_review) for finding in findings],
        columns=list(steps),
        chapters=chapters.of(log, is_sealed=bool(debate and debate.is_sealed)),
        warnings=warnings_in(log.events),
        cost=f"Tokens: {usage.input_tokens:,} in ({usage.cached_input_tokens:,} cached), "
        f"{usage.output_tokens:,} out. Time: {seconds:,.0f} s in {turns}.",
        summary=summary.of(debate, is_reused=is_reused) if debate and log.start.is_review else None,
    )


def _facts(log: Log, independence: Independence | None) -> list[Block]:
    rules = protocols.rules(log.start.kind)
    sitters: dict[str, dict[str, list[str]]] = {role: {} for role in rules.sides}
    for answer in log.all(Answered):
        seat = answer.turn.seat
        sitters[seat.role].setdefault(seat.member, []).append(_sitter(log, answer))
    for routed in log.all(Routed):
        sitters[routed.seat.role].setdefault(routed.seat.member, [routed.reviewer])
    facts = [
        Block(role.title(), "; ".join(", then ".join(dict.fromkeys(s)) for s in members.values()))
        for role, members in sitters.items()
        if members
    ]
    leads = [routed for routed in log.all(Routed) if routed.seat.role == rules.lead]
    started = time.strftime("%Y-%m-%d %H:%M", time.localtime(log.created))
    details = {
        "Independence": "self (self-critique)" if independence == "self" else independence,
        "Reasoning": leads[-1].reasoning if leads else None,
        "Diff": log.start.diff,
        "Folder": log.start.folder,
        "Session": f"{log.id[:8]}, {started}",
    }
    return facts + [Block(label, one_line(text)) for label, text in details.items() if text]


def _sitter(log: Log, answer: Answered) -> str:
    if answer.sitter:
        return one_line(f"{answer.sitter} ({answer.model or 'its default model'})")
    if log.start.host_seat == "cli":
        return "you"
    model = log.start.host_model
    return (
        f"{log.start.host} ({model or 'the host'})" if log.start.has_host else model or "the host"
    )


def _steps(log: Log) -> dict[str, tuple[Finding, ...]]:
    """The ledger as each round left it."""
    steps = {}
    for answer in log.all(Answered):
        role = answer.turn.seat.role
        if answer.ledger is not None and (role != PROPOSER or answer.outcome):
            steps["Judge" if role == JUDGE else f"Round {max(answer.turn.round, 1)}"] = (
                answer.ledger
            )
    return steps


def _row(finding: Finding, steps: dict[str, tuple[Finding, ...]], is_review: bool) -> Row:
    by_round, is_known = [], finding.round == 0
    for findings in steps.values():
        then = ledger.find(findings, finding.id)
        state = _state(then).replace("agreed but not fixed", "conceded") if then else ""
        by_round.append("raised" if then and not is_known else state.replace("disputed", "open"))
        is_known = is_known or bool(then)
    state = _state(finding)
    if state == "open" and not is_review:
        state = "disputed (no answer yet)"
    return Row(finding, state, by_round)


def _state(finding: Finding) -> str:
    if finding.status != "open":
        return _STATES[finding.status]
    if finding.is_disputed:
        return "disputed"
    return (
        _STATES["accepted"] if finding.is_conceded and finding.raised_by != (PROPOSER,) else "open"
    )
