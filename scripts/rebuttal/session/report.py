"""The parts that every session's report has: who took part, what was said, and what it cost."""

from __future__ import annotations

import time

from rebuttal.model.events import Answered, Failed, Finished, Routed
from rebuttal.model.log import Log, warnings_in
from rebuttal.render.outline import BAD, NEUTRAL, Block, Ending, Report
from rebuttal.session import results, routing
from rebuttal.session.protocol import Protocol
from rebuttal.session.transcript import Transcript, speaker_of
from rebuttal.text import one_line, plural


def plain_report(protocol: Protocol, banner: str, ending: Ending | None) -> Report:
    """A report without findings. A protocol adds or replaces what is particular to it."""
    log = protocol.log
    roles = [Block(role.title(), "; ".join(participants(log, role))) for role in protocol.sides]
    return Report(
        banner=banner,
        topic=one_line(log.start.topic),
        facts=[role for role in roles if role.text] + details(protocol),
        ending=ending,
        chapters=Transcript(protocol).chapters(),
        warnings=warnings_in(log.events),
        cost=_cost(log),
    )


def stopped(log: Log, detail: str = "") -> Ending | None:
    """The ending of a session that failed or was cancelled."""
    halt = log.halt
    if not halt or isinstance(halt, Finished):
        return None
    if isinstance(halt, Failed):
        return Ending(f"FAILED{detail}", BAD, [Block("Cause", halt.error.message)])
    return Ending(f"CANCELLED{detail}", BAD, [])


def end_of_conversation(log: Log) -> Ending:
    """The ending of a session that comes to no verdict."""
    state = "CLOSED" if log.halt else "OPEN"
    replies = plural(len(log.all(Answered)), "round")
    return stopped(log) or Ending(f"{state} ({replies})", NEUTRAL, [])


def participants(log: Log, role: str) -> list[str]:
    """Who had this role: one entry, or one for each member of a panel."""
    by_member: dict[str, list[str]] = {}
    for answer in log.all(Answered):
        if answer.turn.seat.role == role:
            by_member.setdefault(answer.turn.seat.member, []).append(speaker_of(log, answer))
    for routed in log.all(Routed):
        if routed.seat.role == role:
            by_member.setdefault(routed.seat.member, [routed.reviewer])
    return [", then ".join(dict.fromkeys(names)) for names in by_member.values()]


def details(protocol: Protocol) -> list[Block]:
    log = protocol.log
    independence = routing.independence(protocol) if results.lead_selection(protocol) else None
    leads = [routed for routed in log.all(Routed) if routed.seat.role == protocol.lead]
    started = time.strftime("%Y-%m-%d %H:%M", time.localtime(log.created))
    known = {
        "Independence": "self (self-critique)" if independence == "self" else independence,
        "Reasoning": leads[-1].reasoning if leads else None,
        "Diff": log.start.scope.diff,
        "Folder": log.start.plan.folder,
        "Session": f"{log.id[:8]}, {started}",
    }
    return [Block(label, one_line(text)) for label, text in known.items() if text]


def _cost(log: Log) -> str:
    usage = log.usage
    seconds = sum(answer.seconds for answer in log.all(Answered))
    return (
        f"Tokens: {usage.input_tokens:,} in ({usage.cached_input_tokens:,} cached), "
        f"{usage.output_tokens:,} out. Time: {seconds:,.0f} s in {plural(len(log.usages), 'turn')}."
    )
