"""Reads the output of `brrainztools usage all`, the only source of forecasts."""

from __future__ import annotations

from typing import Any

from rebuttal.providers.allowance.readings import (
    METERED,
    Forecast,
    Reading,
    Window,
    moment,
    number,
    remaining,
)
from rebuttal.text import after_banner, dig, json_object, one_line

COMMAND = ("brrainztools", "usage", "all")


def parse(output: str) -> dict[str, Reading]:
    """A reading for each provider that it reported in full."""
    readings = {}
    document = json_object(after_banner(output))
    for entry in dig(document, list, "data", "providers"):
        windows = [_window(window) for window in dig(entry, list, "windows")]
        checked_at = moment(dig(entry, str, "checkedAt"))
        # Every window counts, so one that cannot be read spoils the rest.
        if dig(entry, str, "status") == "ok" and windows and all(windows) and checked_at:
            plan = one_line(f"{dig(entry, str, 'plan')} subscription")
            reading = Reading(METERED, checked_at, tuple(filter(None, windows)), COMMAND[0], plan)
            readings[dig(entry, str, "provider")] = reading
    return readings


def _window(entry: Any) -> Window | None:
    if not isinstance(entry, dict):
        return None
    stated_left = number(entry.get("remainingPercent"))
    used = entry.get("usedPercent") if stated_left is None else 100 - stated_left
    left = remaining(used)
    if left is None:
        return None
    name = one_line(dig(entry, str, "name"), 60) or "unnamed"
    is_locked = entry.get("lockedReason") is not None
    return Window(name, left, moment(entry.get("resetsAt")), is_locked, _forecast(entry))


def _forecast(window: Any) -> Forecast | None:
    entry = dig(window, dict, "forecast")
    low, high = (
        number(dig(entry, dict, outlook).get("usedPercentAtReset"))
        for outlook in ("optimistic", "pessimistic")
    )
    if low is None or high is None or entry.get("status") not in ("ok", "exhausted"):
        return None
    is_verified = entry.get("accountMatch") == "verified"
    return Forecast(low, high, is_verified, moment(entry.get("latestSampleAt")))
