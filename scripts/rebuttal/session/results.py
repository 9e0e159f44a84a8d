"""What every result has, and how one is kept within its limit."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from rebuttal import limits
from rebuttal.errors import Json
from rebuttal.model.events import Failed, Routed
from rebuttal.model.log import Log
from rebuttal.model.turns import Selection
from rebuttal.paths import write_private
from rebuttal.render import markdown, terminal
from rebuttal.session import routing
from rebuttal.session.protocol import Protocol
from rebuttal.text import clip, clip_middle, to_json

WAIT_LONGEST = f"with wait_seconds {limits.WAIT_SECONDS}"
_SPARE_REPORT_CHARS = 2000


def head(protocol: Protocol) -> Json:
    """The keys that every result has. It is all of a `thinking` result, which must be tiny."""
    result: Json = {"session_id": protocol.log.id, "phase": protocol.phase}
    if selection := lead_selection(protocol):
        result["independence"] = routing.independence(protocol)
        result["allowance_selection"] = selection._asdict()
    if isinstance(halt := protocol.log.halt, Failed):
        result["error"] = halt.error._asdict()
    return result


def lead_selection(protocol: Protocol) -> Selection | None:
    """How the opposing seat was filled, or why a seat could not be filled at all."""
    log = protocol.log
    if isinstance(halt := log.halt, Failed) and halt.allowance_selection:
        return halt.allowance_selection
    seated = [routed.selection for routed in log.all(Routed) if routed.seat.role == protocol.lead]
    if log.start.seating.self_critique:
        return log.start.seating.self_critique
    return seated[-1] if seated else None


def with_report(protocol: Protocol) -> Json:
    return {**protocol.result(), "report": terminal.render(protocol.report())}


def usage(log: Log) -> Json:
    return {"turns": len(log.usages), **log.usage._asdict()}


def bounded(result: Json, state: Path) -> Json:
    """The result within the limit. If it was cut, `full_result` names a file with all of it."""
    if _fits(result):
        return result
    path = state / "sessions" / result.get("session_id", "") / "full-result.json"
    write_private(path, to_json(result, indent=1))
    note = f"This result was cut to fit. All of it is in {path}"
    chars, items = limits.RESULT_BYTES, 2000
    while True:  # Cut every string and every list a little more, until the whole fits.
        chars = max(chars * 3 // 4, 100)
        items = max(items * 5 // 6, 1)
        shorter = {**_shortened(result, chars, items), **_essentials(result, max(chars, 2000))}
        shorter.update(full_result=str(path), warnings=[*shorter.get("warnings", ()), note])
        if _fits(shorter) or items == 1:
            return shorter


def _fits(result: Json) -> bool:
    """MCP sends a result as JSON inside a JSON string, so it is measured with both escapes."""
    return len(json.dumps(to_json(result), ensure_ascii=False).encode()) < limits.RESULT_BYTES


def _essentials(result: Json, chars: int) -> Json:
    """The keys that hold the outcome. They are cut with more care, so that it survives."""
    kept = {"next": result.get("next", "")}
    if "summary" in result:
        kept["summary"] = markdown.shortened(result["summary"], chars)
        if "report" in result:  # it only repeats the rest of such a result
            kept["report"] = clip(result["report"], _SPARE_REPORT_CHARS)
    elif "report" in result and "session_id" in result:
        kept["report"] = terminal.shortened(result["report"], chars)
    return kept


def _shortened(value: Any, chars: int, items: int) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(item, chars, items) for key, item in value.items()}
    if isinstance(value, list):
        return [_shortened(item, chars, items) for item in value[:items]]
    return clip_middle(value, chars) if isinstance(value, str) else value
