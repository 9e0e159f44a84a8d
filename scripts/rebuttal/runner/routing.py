"""Seats a provider for a turn, by the allowance policy."""

from __future__ import annotations

import re
import time
from pathlib import Path

from rebuttal.allowance import policy
from rebuttal.errors import Json, RebuttalError
from rebuttal.model.settings import Settings
from rebuttal.providers import PROVIDERS, opposite, surroundings
from rebuttal.providers.survey import survey
from rebuttal.store.events import Log

_HOST_SIDE = ("proposer", "advocate")


def route(log: Log, seat: str, state: Path, settings: Settings) -> Json:
    """The `routed` event for this seat's next turn. Raises if no provider may take it."""
    if log.kind != "advocate":  # a debate only warns of an allowance that it cannot read
        settings = settings._replace(allow_unknown_allowance=True)
    readings, now = survey(state, settings), time.time()
    pinned = None if seat in _HOST_SIDE else log.option("vs")
    current = log.last("routed", seat=seat).get("provider")
    choice = policy.choose(
        readings, _preferred(log, seat), settings, now, current=current, pinned=pinned
    )
    standings = {name: policy.assess(reading, settings, now) for name, reading in readings.items()}
    name = choice.selected_provider
    if name is None:
        considered = [standings[pinned]] if pinned else standings.values()
        is_absent = all(standing.level == policy.ABSENT for standing in considered)
        advice = f" {surroundings.SANDBOX_ADVICE}" if surroundings.may_be_sandboxed() else ""
        raise RebuttalError(
            "unavailable" if is_absent else "allowance",
            f"No model can take the {seat}'s turn: {choice.reason}.{advice}",
            allowance_selection=choice._asdict(),
        )

    warnings = [readings[name].warning] if readings[name].warning else []
    if name != (current or choice.preferred_provider):
        warnings.append(f"The {seat}'s seat went to {name}: {choice.reason}.")
    if standings[name].level == policy.UNSURE:
        warnings.append(f"Going ahead although {name} {standings[name].reason}.")
    routed = {
        "seat": seat,
        "provider": name,
        "selection": {**choice._asdict(), "paid_by": readings[name].paid_by},
        "independence": "same_vendor" if name == _facing(log) else "cross_vendor",
    }
    return {**routed, **_tuning(log, seat, choice, warnings), "warnings": warnings}


def _preferred(log: Log, seat: str) -> str:
    host: str = log.start["host"]
    if seat == "advocate":
        return opposite(log.option("vs") or opposite(host))
    return host if seat == "proposer" else opposite(host)


def _facing(log: Log) -> str:
    """The vendor on the other side: the CLI in the host's seat, or else the host."""
    seated = [routed["provider"] for routed in log.all("routed") if routed["seat"] in _HOST_SIDE]
    return str(seated[-1] if seated else log.option("host"))


def _tuning(log: Log, seat: str, choice: policy.Choice, warnings: list[str]) -> Json:
    """The model and effort that were asked for, as far as they mean anything to this provider."""
    name = str(choice.selected_provider)
    model = None if seat in _HOST_SIDE else log.start.get("model")
    reasoning = None if seat == "proposer" else log.start.get("reasoning")
    if model and name != _vendor_of(model, log, choice):
        warnings.append(f"{model} is not a model of {name}, so its default took the {seat}'s seat.")
        model = None
    if reasoning and reasoning not in PROVIDERS[name].efforts:
        warnings.append(f'{name} has no reasoning level "{reasoning}", so its default holds.')
        reasoning = None
    return {"model": model, "reasoning": reasoning}


def _vendor_of(model: str, log: Log, choice: policy.Choice) -> str | None:
    """A model is meant for the first provider seated, unless a fallback and its name say not."""
    if used := [routed["provider"] for routed in log.all("routed") if routed["model"]]:
        return str(used[0])
    owners = [p.name for p in PROVIDERS.values() if re.search(p.model_pattern, model.lower())]
    return owners[0] if owners and choice.fallback else choice.selected_provider
