"""One line for each event that someone waiting would want to hear of."""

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
from rebuttal.model.log import Log
from rebuttal.model.replies import Critique, Judgement
from rebuttal.model.turns import Turn
from rebuttal.render.finding import script_result
from rebuttal.text import one_line, plural, printable, some


def describe(log: Log, event: Event) -> str | None:
    if isinstance(event, (Retrying, Forgotten)):
        return printable(one_line(event.warnings[0], 400))
    if isinstance(event, Proved):
        results = (f"{f.id} {script_result(f)}" for f in event.ledger if f.id in event.ids)
        return f"Scripts: {some(results, 10)}"
    if isinstance(event, ChecksRan):
        counts = Counter(result.status.replace("_", " ") for result in event.results)
        return "Checks: " + ", ".join(f"{count} {status}" for status, count in counts.items())
    if isinstance(event, Asked):
        return f"{_who(log, event.turn)} is thinking"
    if isinstance(event, TurnFailed):
        return f"{_who(log, event.turn)} failed"
    if not isinstance(event, Answered) or not event.provider:
        return None
    details: list[str] = []
    if event.must_restate:
        details.append("it must restate that in the schema")
    elif isinstance(event.reply, (Critique, Judgement)):
        details.append(event.reply.verdict)
    if isinstance(event.reply, Critique):
        details.append(
            plural(sum(f.status == "open" for f in event.ledger or ()), "open objection")
        )
    return f"{_who(log, event.turn)} answered in {event.seconds:.0f} s" + (
        f": {', '.join(details)}" if details else ""
    )


def _who(log: Log, turn: Turn) -> str:
    material, routed = log.last(Material), log.routing(turn.seat)
    stage = f"Round {turn.round}" if turn.round else "Opening"
    if material and len(material.parts) > 1 and turn.seat.role != "judge":
        stage += f", part {turn.seat.part} of {len(material.parts)}"
    sitter = routed.reviewer if routed else turn.seat.member
    return f"{stage}: the {turn.seat.role}" + (f" ({sitter})" if sitter else "")
