"""What is known about one provider's login and allowance at one moment."""

from __future__ import annotations

import math
import re
import time
from datetime import datetime
from typing import Any, NamedTuple

from rebuttal.errors import Json

METERED, UNMETERED, UNKNOWN = "metered", "unmetered", "unknown"
MISSING, LOGGED_OUT, UNUSABLE = "missing", "logged_out", "unusable"
SILENCE = "the CLI did not answer"
_LAST_SECOND = 32_000_000_000  # the year 2984; later is a mistake, and overflows `time`


class Forecast(NamedTuple):
    optimistic: float  # percent used at the reset
    pessimistic: float
    verified: bool
    sampled_at: float | None

    @property
    def mean(self) -> float:
        return (self.optimistic + self.pessimistic) / 2


class Window(NamedTuple):
    name: str
    remaining_percent: float
    resets_at: float | None = None
    locked: bool = False
    forecast: Forecast | None = None


class Reading(NamedTuple):
    state: str
    checked_at: float
    windows: tuple[Window, ...] = ()
    source: str = "cli"
    paid_by: str = ""
    note: str = ""  # why the state is what it is, with the fix
    warning: str = ""

    def to_json(self) -> Json:
        windows = [
            {**window._asdict(), "forecast": window.forecast and window.forecast._asdict()}
            for window in self.windows
        ]
        return {**self._asdict(), "windows": windows}

    @classmethod
    def from_json(cls, data: Json) -> Reading:
        """Raises KeyError, TypeError or ValueError unless `to_json` could have written it."""
        reading = cls(
            data["state"],
            number(data["checked_at"]) or 0,
            tuple(map(_window, data["windows"])),
            *(str(data[key]) for key in ("source", "paid_by", "note", "warning")),
        )
        states = (METERED,) if reading.windows else (UNMETERED, UNKNOWN, LOGGED_OUT)
        if reading.state not in states or reading.to_json() != data:
            raise ValueError("not a reading")
        return reading


def _window(data: Json) -> Window:
    forecast = data["forecast"] and Forecast(
        number(data["forecast"]["optimistic"]) or 0,
        number(data["forecast"]["pessimistic"]) or 0,
        data["forecast"]["verified"] is True,
        moment(data["forecast"]["sampled_at"]),
    )
    left = min(100.0, max(0.0, number(data["remaining_percent"]) or 0))
    return Window(
        str(data["name"]), left, moment(data["resets_at"]), data["locked"] is True, forecast or None
    )


def is_spent(windows: tuple[Window, ...]) -> bool:
    return any(window.locked or window.remaining_percent <= 1 for window in windows)


def number(value: Any) -> float | None:
    is_number = isinstance(value, (int, float)) and not isinstance(value, bool)
    return float(value) if is_number and abs(value) < 1e15 and math.isfinite(value) else None


def remaining(used_percent: Any) -> float | None:
    used = number(used_percent)
    return None if used is None else round(min(100.0, max(0.0, 100 - used)), 6)


def moment(value: Any) -> float | None:
    """Epoch seconds, from epoch seconds or ISO 8601."""
    if isinstance(value, str):
        # Python 3.9 reads neither "Z" nor a fraction of any length.
        fraction = re.search(r"\.\d+", value)
        try:
            parsed = datetime.fromisoformat(re.sub(r"\.\d+", "", value).replace("Z", "+00:00"))
            value = parsed.timestamp() + float(fraction[0] if fraction else 0)
        except (ValueError, OverflowError, OSError):
            return None
    seconds = number(value)
    return seconds if seconds and 0 < seconds < _LAST_SECOND else None


def clock(seconds: float) -> str:
    return time.strftime("%a %d %b %H:%M %Z", time.localtime(seconds))
