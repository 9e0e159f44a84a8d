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

HEALTHY = "healthy"
CONSTRAINED = "constrained"  # It is low, or is forecast to run out.
UNSURE = "unsure"  # Its allowance is unknown, and the user permits that.
BARRED = "barred"  # It is exhausted, or is unknown without that permission.
ABSENT = "absent"  # It is not installed, is logged out, or cannot be used here.


class Standing(NamedTuple):
    level: str
    reason: str
    projected: float | None = None  # the highest trusted forecast
    lowest: float = 100.0  # the percentage left in its emptiest window

    @property
    def is_usable(self) -> bool:
        return self.level not in (BARRED, ABSENT)

    @property
    def is_unconstrained(self) -> bool:
        return self.level in (HEALTHY, UNSURE)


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
    if pinned:
        selected = pinned if standings[pinned].is_usable else None
        reason = f"{_reasons(standings, pinned)}; it was asked for"
        return Choice(pinned, selected, fallback=False, reason=reason)
    selected, reason = _select(standings, preferred, current)
    return Choice(preferred, selected, fallback=selected not in (preferred, None), reason=reason)


def _select(
    standings: dict[str, Standing], preferred: str, current: str | None
) -> tuple[str | None, str]:
    """The provider that takes the turn, and why."""
    if not any(standing.is_usable for standing in standings.values()):
        return None, _reasons(standings, *standings)
    if current and current != preferred and standings[current].is_unconstrained:
        reasons = _reasons(standings, current, preferred)
        return current, f"staying after an earlier switch: {reasons}"
    if standings[preferred].is_unconstrained:
        return preferred, _reasons(standings, preferred)
    return _best_available(standings, preferred)


def _best_available(standings: dict[str, Standing], preferred: str) -> tuple[str, str]:
    """A healthy provider, or else the least constrained, or else one whose allowance is unknown."""
    if healthy := _at_level(standings, HEALTHY):
        return healthy[0], _reasons(standings, preferred, healthy[0])
    constrained = _at_level(standings, CONSTRAINED)
    if not constrained:
        return _at_level(standings, UNSURE)[0], _reasons(standings, *standings)
    if len(constrained) == 1:
        return constrained[0], _reasons(standings, *standings)
    constrained.sort(key=lambda name: name != preferred)  # The preferred one wins a tie.
    best, advantage = _least_constrained({name: standings[name] for name in constrained})
    return best, f"{_reasons(standings, *constrained)}; {best} {advantage}"


def _at_level(standings: dict[str, Standing], level: str) -> list[str]:
    return [name for name, standing in standings.items() if standing.level == level]


def _reasons(standings: dict[str, Standing], *names: str) -> str:
    return "; ".join(f"{name} {standings[name].reason}" for name in names)


def _least_constrained(standings: dict[str, Standing]) -> tuple[str, str]:
    """Its name, and why. Forecasts decide only if every provider has one."""
    if all(standing.projected is not None for standing in standings.values()):
        best = min(standings, key=lambda name: standings[name].projected or 0)
        return best, "has the lower projected use"
    return max(standings, key=lambda name: standings[name].lowest), "has more left"


def assess(reading: Reading, settings: Settings, now: float) -> Standing:
    if reading.state in (MISSING, LOGGED_OUT, UNUSABLE):
        return Standing(ABSENT, reading.note)
    for window in reading.windows:
        if window.locked or window.remaining_percent <= settings.exhausted_percent:
            return Standing(BARRED, _describe(window))
    if reading.state == UNMETERED:
        return Standing(HEALTHY, "is unmetered, so its login has no allowance to run out of")
    if reading.state == UNKNOWN or not reading.windows:
        return _unknown(reading.note or "no window was reported", settings)
    age = now - reading.checked_at
    if age > settings.allowance_max_age_seconds:
        return _unknown(f"its reading is {age:.0f} s old", settings)
    return _metered(reading.windows, settings, now)


def _unknown(cause: str, settings: Settings) -> Standing:
    reason = f"has an unknown allowance ({cause})"
    if settings.allow_unknown_allowance:
        return Standing(UNSURE, reason)
    fix = 'set "allow_unknown_allowance": true in config.json to go ahead anyway'
    return Standing(BARRED, f"{reason}: {fix}")


def _metered(windows: tuple[Window, ...], settings: Settings, now: float) -> Standing:
    """A window is judged by its forecast if that can be trusted, and otherwise by what is left."""
    forecasts = [(window, projection(window, settings, now)) for window in windows]
    projected = max((mean for _, mean in forecasts if mean is not None), default=None)
    lowest = min(window.remaining_percent for window in windows)
    for window, mean in forecasts:
        if mean is None and window.remaining_percent <= settings.reserve_percent:
            return Standing(CONSTRAINED, _describe(window), projected, lowest)
        if mean is not None and mean >= settings.forecast_limit_percent:
            reason = f"{_describe(window)}, and is forecast to use {mean:.0f}% of it"
            return Standing(CONSTRAINED, reason, projected, lowest)
    return Standing(HEALTHY, f"is healthy, with at least {lowest:g}% left", projected, lowest)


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
