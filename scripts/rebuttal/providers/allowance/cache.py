"""One cache of readings for all hosts and workers."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from rebuttal.errors import Json
from rebuttal.paths import read_cache, write_private
from rebuttal.providers.allowance.readings import LOGGED_OUT, METERED, UNKNOWN, Reading, Window
from rebuttal.store import locks
from rebuttal.text import dig

_LOGGED_OUT_SECONDS = 5  # someone told to log in tries again at once
_REPORT_SECONDS = 900  # how long a turn's windows outweigh a poll that may be older


class Cache:
    """`logins` tells each provider's login from others on the machine, without identifying it."""

    def __init__(self, folder: Path, logins: dict[str, str]) -> None:
        self._file, self._lock = folder / "allowance.json", folder / "allowance.lock"
        self._keys = {name: f"{name} {login}" for name, login in logins.items()}

    def read(
        self, poll: Callable[[list[str]], dict[str, Reading]], seconds: float
    ) -> dict[str, Reading]:
        """Readings no older than `seconds`. Callers who arrive together share one poll."""
        asked_at = time.time()

        def is_fresh(entry: Json) -> bool:
            reading = _reading(entry, "polled")
            life = seconds if reading and reading.state != LOGGED_OUT else _LOGGED_OUT_SECONDS
            oldest = asked_at - min(life, seconds)
            return bool(reading) and oldest <= entry.get("at", 0) <= time.time()

        def due(entries: Json) -> list[str]:
            return [name for name, key in self._keys.items() if not is_fresh(entries.get(key, {}))]

        entries = self._load()
        if due(entries):
            with locks.holding(self._lock):
                entries = self._load()
                if names := due(entries):
                    for name, reading in poll(names).items():
                        entry = entries.setdefault(self._keys[name], {})
                        entry.update(polled=reading.to_json(), at=time.time())
                    self._save(entries)
        return {name: _combined(entries[key]) for name, key in self._keys.items()}

    def note_turn(self, name: str, windows: tuple[Window, ...], hit_limit: bool) -> None:
        """Keep the windows that a turn reported. A limit that was hit ends the cached reading."""
        if name not in self._keys:  # a reviewer with its own endpoint, or a CLI that is gone
            return
        with locks.holding(self._lock):
            entries = self._load()
            entry = entries.setdefault(self._keys[name], {"at": time.time()})
            if windows:
                entry["reported"] = Reading(METERED, time.time(), windows, "turn").to_json()
            if hit_limit:
                entry.pop("polled", None)
            self._save(entries)

    def _load(self) -> Json:
        entries = read_cache(self._file).items()
        return {key: entry for key, entry in entries if dig(entry, float, "at")}

    def _save(self, entries: Json) -> None:
        recent = {key: e for key, e in entries.items() if e.get("at", 0) > time.time() - 3600}
        write_private(self._file, json.dumps(recent))


def _reading(entry: Json, key: str) -> Reading | None:
    with suppress(KeyError, TypeError, ValueError):
        return Reading.from_json(entry[key])
    return None


def _combined(entry: Json) -> Reading:
    """Use only grows until a window resets, so of two figures the lower remainder is the newer."""
    polled, reported = Reading.from_json(entry["polled"]), _reading(entry, "reported")
    now = time.time()
    if not reported or now - reported.checked_at > _REPORT_SECONDS:
        return polled
    running = tuple(w for w in reported.windows if not w.resets_at or w.resets_at > now)
    if polled.state == UNKNOWN and running:
        return reported._replace(windows=running, paid_by=polled.paid_by)
    if polled.state != METERED:
        return polled
    windows = {window.name: window for window in polled.windows}
    for window in running:
        known = windows.get(window.name, window)
        windows[window.name] = known._replace(
            remaining_percent=min(known.remaining_percent, window.remaining_percent),
            locked=known.locked or window.locked,
        )
    return polled._replace(windows=tuple(windows.values()))
