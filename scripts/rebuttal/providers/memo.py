"""Remembers what a CLI said of itself, until the files that it went by change."""

from __future__ import annotations

import json
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from rebuttal.errors import Json
from rebuttal.paths import read_cache, stamp, state_folder, write_private
from rebuttal.store import locks
from rebuttal.text import dig

_SECONDS = 600  # a workspace's policy can change with no file that we know of


def remembered(question: str, files: Iterable[Path], ask: Callable[[], Json]) -> Json:
    """Callers who arrive together share one `ask`. If it raises, nothing is kept."""
    marks = sorted({f"{path}@{mark}" for path in files if (mark := stamp(path))})
    key, file = " ".join([question, *marks]), state_folder() / "codex.json"
    if key not in (known := _sound_entries(file)):
        with locks.holding(file.with_suffix(".lock")):
            if key not in (known := _sound_entries(file)):
                answer = ask()
                known[key] = {"at": time.time(), "answer": answer, "checksum": _checksum(answer)}
                write_private(file, json.dumps(known))
    return dict(known[key]["answer"])


def _sound_entries(file: Path) -> Json:
    """Isolation rests on these answers, so one that is damaged in any way is asked again."""
    return {
        key: entry
        for key, entry in read_cache(file).items()
        if 0 <= time.time() - dig(entry, float, "at") < _SECONDS
        and entry.get("checksum") == _checksum(entry.get("answer"))
    }


def _checksum(answer: object) -> int:
    return zlib.crc32(json.dumps(answer).encode())
