"""`rebuttal allowance`: what is left, and who would take the next turn."""

from __future__ import annotations

import time
from argparse import Namespace

from rebuttal import providers, settings
from rebuttal.cli import output
from rebuttal.model.settings import Settings
from rebuttal.paths import state_folder
from rebuttal.providers import surroundings
from rebuttal.providers.allowance import policy
from rebuttal.providers.allowance.readings import Window, clock
from rebuttal.providers.survey import survey
from rebuttal.render.outline import BAD, GOOD, NEUTRAL

_BAR = 20
_LOOKS = {policy.HEALTHY: GOOD, policy.BARRED: BAD, policy.ABSENT: BAD}


def show(options: Namespace) -> int:
    surroundings.refuse_if_confined()
    host = providers.named(options.host) if options.host else surroundings.host()
    host = host or next(iter(providers.PROVIDERS))
    rules = settings.load()
    readings, now = survey(state_folder(), rules), time.time()
    standings = {name: policy.assess(reading, rules, now) for name, reading in readings.items()}
    choice = policy.choose(readings, providers.against(host)[0], rules, now)
    status = output.EXIT_OK if choice.selected_provider else output.EXIT_NO_ANSWER
    if options.json:
        details = {
            name: {**r.to_json(), "standing": standings[name].level} for name, r in readings.items()
        }
        output.print_json(
            {"host": host, "providers": details, "allowance_selection": choice._asdict()}
        )
        return status
    for name, reading in readings.items():
        output.say(
            f"{name} {standings[name].reason}", look=_LOOKS.get(standings[name].level, NEUTRAL)
        )
        if reading.paid_by:
            output.say(
                f"Paid by {reading.paid_by}; source: {reading.source}. {reading.warning}", "  "
            )
        width = max((len(window.name) for window in reading.windows), default=0)
        for window in reading.windows:
            output.say(f"{window.name:<{width}}  {_bar(window, rules, now)}", "  ", "    ")
        print()
    chosen = (
        f"{choice.selected_provider} would be chosen"
        if not status
        else "no provider may start a turn"
    )
    output.say(f"With {host} as the host, {chosen}: {choice.reason}.", rest="", look="bold")
    return status


def _bar(window: Window, rules: Settings, now: float) -> str:
    bar = ("█" * round(window.remaining_percent * _BAR / 100)).ljust(_BAR, "░")
    facts = [f"{bar} {window.remaining_percent:3.0f}% left"]
    facts += ["locked"] if window.locked else []
    facts += [f"resets {clock(window.resets_at)}"] if window.resets_at else []
    if forecast := window.forecast:
        trust = " (not trusted)" if policy.projection(window, rules, now) is None else ""
        facts.append(
            f"forecast {forecast.optimistic:.0f} to {forecast.pessimistic:.0f}% used{trust}"
        )
    return ", ".join(facts)
