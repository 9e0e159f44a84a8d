"""Codex's own record of a conversation, which tells what its printed output leaves out."""

from __future__ import annotations

import time
from contextlib import suppress

from rebuttal.errors import Json
from rebuttal.providers.codex import config
from rebuttal.text import dig, json_lines


def records(thread: str) -> list[Json]:
    """All of them, or none if it is not found. A thread's id holds the time of its folder."""
    with suppress(ValueError, OSError, OverflowError):
        started = int(thread.replace("-", "")[:12], 16) / 1000
        days = {time.strftime("%Y/%m/%d", time.localtime(started + h * 3600)) for h in (0, -24, 24)}
        for day in days:
            for path in (config.home() / "sessions" / day).glob(f"rollout-*-{thread}.jsonl"):
                return list(json_lines(path.read_text(encoding="utf-8", errors="replace")))
    return []


def last_turn(thread: str) -> list[Json]:
    """The payloads of the last turn's records, its settings first."""
    found = records(thread)
    starts = [index for index, record in enumerate(found) if record.get("type") == "turn_context"]
    if not starts:
        return []
    return [dig(record, dict, "payload") for record in found[starts[-1] :]]
