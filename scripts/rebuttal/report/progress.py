"""One line for each event that someone waiting would want to hear of."""

from __future__ import annotations

from rebuttal.store.events import Event
from rebuttal.text import one_line, plural, printable


def describe(event: Event) -> str | None:
    data = event.data
    if event.type in ("retrying", "forgotten"):
        return printable(one_line(data["warnings"][0], 400))
    if event.type not in ("asked", "answered") or not data.get("provider"):
        return None
    stage = f"Round {data['round']}" if data["round"] else "Opening"
    who = f"{stage}: the {data['seat']} ({data['provider']})"
    if event.type == "asked":
        return f"{who} is thinking"
    details = [data["reply"]["verdict"]] if "verdict" in data["reply"] else []
    if data["shape"] == "opponent":
        details.append(plural(sum(o["status"] == "open" for o in data["ledger"]), "open objection"))
    return f"{who} answered in {data['seconds']:.0f} s" + (
        f": {', '.join(details)}" if details else ""
    )
