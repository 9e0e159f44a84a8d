"""Remembers what Codex said of itself, until the files that it went by change."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from pathlib import Path

from rebuttal.errors import Json
from rebuttal.paths import stamp, state_folder
from rebuttal.providers.cache import CacheFile, Entry

_SECONDS = 600  # A workspace's policy can change with no file that we know of.


def remembered(question: str, files: Iterable[Path], ask: Callable[[], Json]) -> Json:
    marks = sorted({f"{path}@{mark}" for path in files if (mark := stamp(path))})
    key = " ".join([question, *marks])
    cache = CacheFile(state_folder() / "codex.json")
    return cache.answers([key], _is_fresh, lambda _: {key: ask()})[key]


def _is_fresh(entry: Entry) -> bool:
    return time.time() - entry.at < _SECONDS
