"""Finds out which providers are usable, and how much allowance each has left."""

from __future__ import annotations

import os
import shutil
import threading
import time
from collections.abc import Collection
from pathlib import Path

from rebuttal.model.settings import Reviewer, Settings
from rebuttal.paths import private_folder
from rebuttal.providers import PROVIDERS, process
from rebuttal.providers.allowance import brrainztools, policy
from rebuttal.providers.allowance.cache import Cache
from rebuttal.providers.allowance.readings import (
    LOGGED_OUT,
    MISSING,
    SILENCE,
    UNKNOWN,
    UNMETERED,
    UNUSABLE,
    Reading,
)
from rebuttal.providers.base import NO_ANSWER
from rebuttal.providers.codex import registration


def cache(folder: Path) -> Cache:
    """The cache, for the providers that are installed."""
    return Cache(folder, {name: p.login_mark() for name, p in PROVIDERS.items() if p.executable()})


def survey(folder: Path, settings: Settings) -> dict[str, Reading]:
    def poll(names: list[str]) -> dict[str, Reading]:
        return _poll(names, folder, settings)

    polled = cache(folder).read(poll, settings.allowance_cache_seconds)
    polled = {name: _with_true_cause(name, reading) for name, reading in polled.items()}
    readings = {}
    for name in PROVIDERS:
        if name in polled and polled[name].note == SILENCE:
            # Asking a silent CLI about its isolation would only hold up the other one's turn.
            readings[name] = polled[name]
        else:
            readings[name] = _hindrance(Reviewer(name, name), folder, settings) or polled[name]
    return readings


def _with_true_cause(name: str, reading: Reading) -> Reading:
    """Logging in is the wrong advice for a user whose key never reaches us."""
    if reading.state != LOGGED_OUT:
        return reading
    advice = registration.withheld_key(PROVIDERS[name])
    return reading._replace(note=f"has no key here: {advice}") if advice else reading


def readings_of(
    reviewers: Collection[Reviewer], folder: Path, settings: Settings
) -> dict[str, Reading]:
    """By name. A reviewer with its own endpoint has no login or allowance to ask about."""
    usual = {} if all(r.has_own_endpoint for r in reviewers) else survey(folder, settings)
    return {
        r.name: _endpoint_reading(r, folder, settings) if r.has_own_endpoint else usual[r.cli]
        for r in reviewers
    }


def _endpoint_reading(reviewer: Reviewer, folder: Path, settings: Settings) -> Reading:
    if hindrance := _hindrance(reviewer, private_folder(folder), settings):
        return hindrance
    variable = PROVIDERS[reviewer.cli].key_variable_of(reviewer, folder)
    if variable and not os.environ.get(variable, "").strip():
        note = (
            f"needs its key in {variable}, which is not set. Export it. Codex as a host passes "
            "a server only the variables in its env_vars, to which `rebuttal install codex` adds it"
        )
        return Reading(UNUSABLE, time.time(), note=note)
    paid_by = f"API key ({variable})" if variable else "its own endpoint"
    return Reading(UNMETERED, time.time(), paid_by=paid_by)


def _hindrance(reviewer: Reviewer, folder: Path, settings: Settings) -> Reading | None:
    """A reading that says why the reviewer's CLI cannot be used, if that is so.

    It is kept out of the allowance cache, so that a new policy counts at once.
    """
    provider = PROVIDERS[reviewer.cli]
    if not provider.executable():
        cli = "is" if reviewer.name == provider.name else f"needs {provider.name}, which is"
        return Reading(
            MISSING, time.time(), note=f"{cli} not on PATH (`{provider.install_command}`)"
        )
    obstacle = provider.obstacle(folder, reviewer, settings.allowance_timeout_seconds)
    # A CLI that is only slow keeps its seat. The turn asks again, and refuses without an answer.
    if obstacle in ("", NO_ANSWER):
        return None
    return Reading(UNUSABLE, time.time(), note=obstacle)


def _poll(names: list[str], folder: Path, settings: Settings) -> dict[str, Reading]:
    """What BrrainzTools reports. A CLI is asked where that is missing, or may not be what pays."""
    reported = _from_brrainztools(folder, settings)
    failed = Reading(UNKNOWN, time.time(), note="the reading failed")
    readings = {name: reported.get(name, failed) for name in names}

    def ask(name: str) -> None:
        own = PROVIDERS[name].allowance(folder, settings.allowance_timeout_seconds)
        if name not in reported or own.state == UNMETERED:
            readings[name] = own

    asked = [n for n in names if n not in reported or _may_not_pay(n, reported[n], settings)]
    threads = [threading.Thread(target=ask, args=(name,)) for name in asked]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return readings


def _from_brrainztools(folder: Path, settings: Settings) -> dict[str, Reading]:
    if not shutil.which(brrainztools.COMMAND[0]):
        return {}
    seconds = settings.brrainztools_timeout_seconds
    return brrainztools.parse(process.output([*brrainztools.COMMAND], folder, seconds))


def _may_not_pay(name: str, subscription: Reading, settings: Settings) -> bool:
    """BrrainzTools reports a subscription even where a key, a custom provider or credits pay."""
    provider = PROVIDERS[name]
    has_key = any(map(os.getenv, (provider.key_variable, *provider.login_variables)))
    return has_key or policy.assess(subscription, settings, time.time()).level != policy.HEALTHY
