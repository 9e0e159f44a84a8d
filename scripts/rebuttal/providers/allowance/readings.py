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
        return {**self._asdict(), "windows": [_window_as_json(window) for window in self.windows]}

    @classmethod
    def from_json(cls, data: Json) -> Reading:
        """Raises KeyError, TypeError or ValueError unless `to_json` could have written it."""
        reading = cls(
            data["state"],
            number(data["checked_at"]) or 0,
            tuple(map(_window_from_json, data["windows"])),
            *(str(data[key]) for key in ("source", "paid_by", "note", "warning")),
        )
        states = (METERED,) if reading.windows else (UNMETERED, UNKNOWN, LOGGED_OUT)
        if reading.state not in states or reading.to_json() != data:
            raise ValueError("not a reading")
        return reading


def _window_as_json(window: Window) -> Json:
    forecast = window.forecast._asdict() if window.forecast else None
    return {**window._asdict(), "forecast": forecast}


def _window_from_json(data: Json) -> Window:
    return Window(
        name=str(data["name"]),
        remaining_percent=_as_percentage(number(data["remaining_percent"]) or 0),
        resets_at=moment(data["resets_at"]),
        locked=data["locked"] is True,
        forecast=_forecast_from_json(data["forecast"]) if data["forecast"] else None,
    )


def _forecast_from_json(data: Json) -> Forecast:
    return Forecast(
        optimistic=number(data["optimistic"]) or 0,
        pessimistic=number(data["pessimistic"]) or 0,
        verified=data["verified"] is True,
        sampled_at=moment(data["sampled_at"]),
    )


def _as_percentage(value: float) -> float:
    return min(100.0, max(0.0, value))


def is_spent(windows: tuple[Window, ...]) -> bool:
    return any(window.locked or window.remaining_percent <= 1 for window in windows)


def number(value: Any) -> float | None:
    """The value, if it is a number of a plausible size."""
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        return None
    return float(value) if abs(value) < 1e15 and math.isfinite(value) else None


def remaining(used_percent: Any) -> float | None:
    used = number(used_percent)
    return None if used is None else round(_as_percentage(100 - used), 6)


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
