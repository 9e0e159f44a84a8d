"""Chooses a provider from readings. Pure: docs/reference.md gives the rules by number."""

from __future__ import annotations

from typing import NamedTuple

from rebuttal.model.settings import Settings
from rebuttal.providers.allowance.readings import (
    LOGGED_OUT,
    MISSING,
    UNKNOWN,
    UNMETERED,
    UNUSABLE,
    Reading,
    Window,
    clock,
)

HEALTHY, CONSTRAINED, UNSURE, BARRED, ABSENT = (
    "healthy",
    "constrained",
    "unsure",
    "barred",
    "absent",
)


class Standing(NamedTuple):
    level: str
    reason: str
    projected: float | None = None  # the highest trusted forecast
    lowest: float = 100.0


class Choice(NamedTuple):
    preferred_provider: str
    selected_provider: str | None
    fallback: bool
    reason: str


def choose(
    readings: dict[str, Reading],
    preferred: str,
    settings: Settings,
    now: float,
    *,
    current: str | None = None,
    pinned: str | None = None,
) -> Choice:
    """`current` took the seat's last turn. `pinned` is the user's own choice."""
    standings = {name: assess(reading, settings, now) for name, reading in readings.items()}
    usable = {name: s for name, s in standings.items() if s.level not in (BARRED, ABSENT)}

    def pick(name: str | None, reason: str) -> Choice:
        first = pinned or preferred
        return Choice(first, name, name not in (first, None), reason)

    def state(*names: str) -> str:
        return "; ".join(f"{name} {standings[name].reason}" for name in names)

    if pinned:
        return pick(pinned if pinned in usable else None, f"{state(pinned)}; it was asked for")
    if not usable:
        return pick(None, state(*standings))
    if current and current != preferred and standings[current].level in (HEALTHY, UNSURE):
        return pick(current, f"staying after an earlier switch: {state(current, preferred)}")
    if standings[preferred].level in (HEALTHY, UNSURE):
        return pick(preferred, state(preferred))
    if healthy := [name for name in usable if usable[name].level == HEALTHY]:
        return pick(healthy[0], state(preferred, healthy[0]))
    constrained = [name for name in usable if usable[name].level == CONSTRAINED]
    if len(constrained) < 2:
        return pick(next(iter(constrained or usable)), state(*standings))
    constrained.sort(key=lambda name: name != preferred)  # wins a tie
    if all(usable[name].projected is not None for name in constrained):
        best = min(constrained, key=lambda name: usable[name].projected or 0)
        return pick(best, f"{state(*constrained)}; {best} has the lower projected use")
    best = max(constrained, key=lambda name: usable[name].lowest)
    return pick(best, f"{state(*constrained)}; {best} has more left")


def assess(reading: Reading, settings: Settings, now: float) -> Standing:
    if reading.state in (MISSING, LOGGED_OUT, UNUSABLE):
        return Standing(ABSENT, reading.note)
    for window in reading.windows:
        if window.locked or window.remaining_percent <= settings.exhausted_percent:
            return Standing(BARRED, _describe(window))
    if reading.state == UNMETERED:
        return Standing(HEALTHY, "is unmetered: its login has no allowance to report")
    age = now - reading.checked_at
    doubt = ""
    if reading.state == UNKNOWN or not reading.windows:
        doubt = f"has an unknown allowance ({reading.note or 'no window was reported'})"
    elif age > settings.allowance_max_age_seconds:
        doubt = f"has an unknown allowance (its reading is {age:.0f} s old)"
    if doubt and not settings.allow_unknown_allowance:
        fix = 'set "allow_unknown_allowance": true in config.json to go ahead anyway'
        return Standing(BARRED, f"{doubt}: {fix}")
    if doubt:
        return Standing(UNSURE, doubt)

    forecasts = [(window, projection(window, settings, now)) for window in reading.windows]
    projected = max((mean for _, mean in forecasts if mean is not None), default=None)
    lowest = min(reading.windows, key=lambda window: window.remaining_percent)
    for window, mean in forecasts:
        if mean is None and window.remaining_percent <= settings.reserve_percent:
            return Standing(CONSTRAINED, _describe(window), projected, lowest.remaining_percent)
        if mean is not None and mean >= settings.forecast_limit_percent:
            reason = f"{_describe(window)}, and is forecast to use {mean:.0f}% of it"
            return Standing(CONSTRAINED, reason, projected, lowest.remaining_percent)
    reason = f"is healthy, with at least {lowest.remaining_percent:g}% left"
    return Standing(HEALTHY, reason, projected, lowest.remaining_percent)


def projection(window: Window, settings: Settings, now: float) -> float | None:
    """The mean forecast, if it can be trusted."""
    forecast = window.forecast
    if not forecast or not forecast.verified or forecast.sampled_at is None:
        return None
    is_fresh = now - forecast.sampled_at <= settings.forecast_max_age_seconds
    return forecast.mean if is_fresh else None


def _describe(window: Window) -> str:
    state = "is locked" if window.locked else f"has {window.remaining_percent:g}% left"
    reset = f" (resets {clock(window.resets_at)})" if window.resets_at else ""
    return f"{state} in its {window.name} window{reset}"
