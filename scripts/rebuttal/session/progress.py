"""What someone who waits for a session is told: who is doing what, and what came of it."""

from __future__ import annotations

from collections import Counter

from rebuttal.model.events import (
    Answered,
    Asked,
    ChecksRan,
    Event,
    Forgotten,
    Material,
    Proved,
    Retrying,
    TurnFailed,
)
from rebuttal.model.findings import JUDGE
from rebuttal.model.replies import Critique, Judgement
from rebuttal.model.turns import Turn
from rebuttal.render.finding import script_result
from rebuttal.session.moves import AskAll, Prove
from rebuttal.session.protocol import Protocol
from rebuttal.text import one_line, plural, printable, some


def describe(protocol: Protocol, event: Event) -> str | None:
    """One line for this event, if it is worth one."""
    if isinstance(event, (Retrying, Forgotten)):
        return printable(one_line(event.warnings[0], 400))
    if isinstance(event, Proved):
        results = (f"{f.id} {script_result(f)}" for f in event.ledger if f.id in event.ids)
        return f"Scripts: {some(results, 10)}"
    if isinstance(event, ChecksRan):
        counts = Counter(result.status.replace("_", " ") for result in event.results)
        return "Checks: " + ", ".join(f"{status} ({count})" for status, count in counts.items())
    if isinstance(event, Asked):
        return _at_work(protocol, event.turn)
    if isinstance(event, TurnFailed):
        return f"{_who(protocol, event.turn)} failed"
    if isinstance(event, Answered) and event.provider:
        answered = f"{_who(protocol, event.turn)} answered in {event.seconds:.0f} s"
        gist = _gist(event)
        return f"{answered}: {gist}" if gist else answered
    return None


def under_way(protocol: Protocol) -> str:
    """All that is going on now."""
    move = protocol.next_move
    doings = []
    if isinstance(move, AskAll):
        doings += [_at_work(protocol, ask.turn) for ask in move.asks]
    if isinstance(move, Prove):
        doings.append(f"Running {plural(len(move.findings), 'script')}")
    if protocol.due_checks:
        doings.append(f"Running {plural(len(protocol.due_checks), 'check')}")
    return "; ".join(doings) or "Finishing"


def _at_work(protocol: Protocol, turn: Turn) -> str:
    return f"{_who(protocol, turn)} is {protocol.activity(turn)}"


def _who(protocol: Protocol, turn: Turn) -> str:
    material = protocol.log.last(Material)
    parts = len(material.parts) if material else 1
    stage = protocol.stage_of(turn)
    if parts > 1 and turn.seat.role != JUDGE:
        stage += f", part {turn.seat.part} of {parts}"
    return f"{stage}: {protocol.name_of(turn.seat)}"


def _gist(answer: Answered) -> str:
    if answer.must_restate:
        return "it must restate that in the schema"
    if isinstance(answer.reply, Critique):
        still_open = sum(finding.status == "open" for finding in answer.ledger or ())
        return f"{answer.reply.verdict}, {plural(still_open, 'open finding')}"
    return answer.reply.verdict if isinstance(answer.reply, Judgement) else ""
