"""Codex's own record of a conversation, which tells what its printed output leaves out."""

from __future__ import annotations

import time
from contextlib import suppress

from rebuttal.errors import Json
from rebuttal.providers.codex import config
from rebuttal.text import dig, json_lines


def records(thread: str) -> list[Json]:
    """All of a thread's records, or none if its file is not found."""
    with suppress(ValueError, OSError, OverflowError):
        for day in _possible_days(thread):
            for path in (config.home() / "sessions" / day).glob(f"rollout-*-{thread}.jsonl"):
                return list(json_lines(path.read_text(encoding="utf-8", errors="replace")))
    return []


def _possible_days(thread: str) -> set[str]:
    """Transcripts are filed by local date, and a thread's id starts with its time in ms."""
    started = int(thread.replace("-", "")[:12], 16) / 1000
    moments = (started + hours * 3600 for hours in (0, -24, 24))
    return {time.strftime("%Y/%m/%d", time.localtime(moment)) for moment in moments}


def last_turn(thread: str) -> list[Json]:
    """The payloads of the last turn's records, its settings first."""
    found = records(thread)
    starts = [index for index, record in enumerate(found) if record.get("type") == "turn_context"]
    if not starts:
        return []
    return [dig(record, dict, "payload") for record in found[starts[-1] :]]
