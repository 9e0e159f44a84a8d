"""`rebuttal allowance`: what is left, and who would take the next turn."""

from __future__ import annotations

import time
from argparse import Namespace

from rebuttal import providers, settings
from rebuttal.cli import output
from rebuttal.errors import Json
from rebuttal.model.settings import Settings
from rebuttal.paths import state_folder
from rebuttal.providers import surroundings
from rebuttal.providers.allowance import policy
from rebuttal.providers.allowance.readings import Reading, Window, clock
from rebuttal.providers.survey import survey
from rebuttal.render.outline import BAD, GOOD, NEUTRAL

_BAR_WIDTH = 20
_LOOKS = {policy.HEALTHY: GOOD, policy.BARRED: BAD, policy.ABSENT: BAD}


def show(options: Namespace) -> int:
    surroundings.refuse_if_confined()
    host = providers.named(options.host) if options.host else surroundings.host()
    host = host or next(iter(providers.PROVIDERS))
    rules = settings.load()
    readings = survey(state_folder(), rules)
    now = time.time()
    choice = policy.choose(readings, providers.against(host)[0], rules, now)
    if options.json:
        details = {name: _as_json(reading, rules, now) for name, reading in readings.items()}
        output.print_json(
            {"host": host, "providers": details, "allowance_selection": choice._asdict()}
        )
    else:
        for name, reading in readings.items():
            _print_reading(name, reading, rules, now)
        _print_choice(host, choice.selected_provider, choice.reason)
    return output.EXIT_OK if choice.selected_provider else output.EXIT_NO_ANSWER


def _as_json(reading: Reading, rules: Settings, now: float) -> Json:
    return {**reading.to_json(), "standing": policy.assess(reading, rules, now).level}


def _print_reading(name: str, reading: Reading, rules: Settings, now: float) -> None:
    standing = policy.assess(reading, rules, now)
    output.say(f"{name} {standing.reason}", look=_LOOKS.get(standing.level, NEUTRAL))
    if reading.paid_by:
        output.say(f"Paid by {reading.paid_by}; source: {reading.source}. {reading.warning}", "  ")
    width = max((len(window.name) for window in reading.windows), default=0)
    for window in reading.windows:
        output.say(f"{window.name:<{width}}  {_bar(window, rules, now)}", "  ", "    ")
    print()


def _print_choice(host: str, provider: str | None, reason: str) -> None:
    chosen = f"{provider} would be chosen" if provider else "no provider may start a turn"
    output.say(f"With {host} as the host, {chosen}: {reason}.", rest="", look="bold")


def _bar(window: Window, rules: Settings, now: float) -> str:
    filled = round(window.remaining_percent * _BAR_WIDTH / 100)
    bar = ("█" * filled).ljust(_BAR_WIDTH, "░")
    facts = [f"{bar} {window.remaining_percent:3.0f}% left"]
    if window.locked:
        facts.append("locked")
    if window.resets_at:
        facts.append(f"resets {clock(window.resets_at)}")
    if forecast := window.forecast:
        trust = " (not trusted)" if policy.projection(window, rules, now) is None else ""
        facts.append(
            f"forecast {forecast.optimistic:.0f} to {forecast.pessimistic:.0f}% used{trust}"
        )
    return ", ".join(facts)
