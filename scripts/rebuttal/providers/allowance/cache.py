"""One cache of readings for all hosts and workers."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from rebuttal.errors import Json
from rebuttal.providers.allowance.readings import LOGGED_OUT, METERED, UNKNOWN, Reading, Window
from rebuttal.providers.cache import CacheFile, Entry

_LOGGED_OUT_SECONDS = 5  # Someone who is told to log in tries again at once.
_REPORT_SECONDS = 900  # how long a turn's windows outweigh a poll that may be older


class Cache:
    """Holds two readings for each login: the last that was polled, and the last from a turn.

    `logins` tells each provider's login from others on the machine, without identifying it.
    """

    def __init__(self, folder: Path, logins: dict[str, str]) -> None:
        self._file = CacheFile(folder / "allowance.json")
        self._logins = logins

    def read(
        self, poll: Callable[[list[str]], dict[str, Reading]], seconds: float
    ) -> dict[str, Reading]:
        """Readings no older than `seconds`. Callers who arrive together share one poll."""
        asked_at = time.time()
        names = {self._polled_key(name): name for name in self._logins}

        def is_fresh(entry: Entry) -> bool:
            reading = _reading(entry)
            if reading is None:
                return False
            age = asked_at - entry.at
            if reading.state == LOGGED_OUT:
                return age <= min(seconds, _LOGGED_OUT_SECONDS)
            return age <= seconds

        def ask(keys: list[str]) -> dict[str, Json]:
            readings = poll([names[key] for key in keys])
            return {key: readings[names[key]].to_json() for key in keys}

        polled = self._file.answers(names, is_fresh, ask)
        return {
            name: _combined(Reading.from_json(polled[key]), self._reported(name))
            for key, name in names.items()
        }

    def note_turn(self, name: str, windows: tuple[Window, ...], hit_limit: bool) -> None:
        """Keep the windows that a turn reported. A limit that was hit ends the cached reading."""
        if name not in self._logins:  # a reviewer with its own endpoint, or a CLI that is gone
            return
        with self._file.editing() as entries:
            if windows:
                reading = Reading(METERED, time.time(), windows, "turn")
                entries[self._reported_key(name)] = Entry(reading.checked_at, reading.to_json())
            if hit_limit:
                entries.pop(self._polled_key(name), None)

    def _reported(self, name: str) -> Reading | None:
        entry = self._file.entries().get(self._reported_key(name))
        return _reading(entry) if entry else None

    def _polled_key(self, name: str) -> str:
        return f"polled {name} {self._logins[name]}"

    def _reported_key(self, name: str) -> str:
        return f"reported {name} {self._logins[name]}"


def _reading(entry: Entry) -> Reading | None:
    """None for an entry that another version of Rebuttal wrote in another shape."""
    with suppress(KeyError, TypeError, ValueError):
        return Reading.from_json(entry.answer)
    return None


def _combined(polled: Reading, reported: Reading | None) -> Reading:
    """The polled reading, updated with the windows that a recent turn reported."""
    now = time.time()
    if not reported or now - reported.checked_at > _REPORT_SECONDS:
        return polled
    running = tuple(w for w in reported.windows if not w.resets_at or w.resets_at > now)
    if polled.state == UNKNOWN and running:
        return reported._replace(windows=running, paid_by=polled.paid_by)
    if polled.state != METERED:
        return polled
    return polled._replace(windows=_merged(polled.windows, running))


def _merged(polled: tuple[Window, ...], reported: tuple[Window, ...]) -> tuple[Window, ...]:
    """Use only grows until a window resets, so of two figures the lower remainder is the newer."""
    windows = {window.name: window for window in polled}
    for window in reported:
        known = windows.get(window.name, window)
        windows[window.name] = known._replace(
            remaining_percent=min(known.remaining_percent, window.remaining_percent),
            locked=known.locked or window.locked,
        )
    return tuple(windows.values())
