"""Finds out which providers are usable, and how much allowance each has left."""

from __future__ import annotations

import os
import shutil
import threading
import time
from pathlib import Path

from rebuttal.allowance import brrainztools
from rebuttal.allowance.cache import Cache
from rebuttal.allowance.readings import MISSING, UNKNOWN, Reading
from rebuttal.model.settings import Settings
from rebuttal.providers import PROVIDERS, process


def cache(folder: Path) -> Cache:
    """The cache, for the providers that are installed."""
    return Cache(folder, {name: p.login_mark() for name, p in PROVIDERS.items() if p.executable()})


def survey(folder: Path, settings: Settings) -> dict[str, Reading]:
    def poll(names: list[str]) -> dict[str, Reading]:
        return _poll(names, folder, settings)

    found = cache(folder).read(poll, settings.allowance_cache_seconds)
    return {
        name: found.get(name)
        or Reading(MISSING, time.time(), note=f"is not on PATH (`{provider.install_command}`)")
        for name, provider in PROVIDERS.items()
    }


def _poll(names: list[str], folder: Path, settings: Settings) -> dict[str, Reading]:
    reported: dict[str, Reading] = {}
    if shutil.which(brrainztools.COMMAND[0]):
        seconds = settings.brrainztools_timeout_seconds
        reported = brrainztools.parse(process.output([*brrainztools.COMMAND], folder, seconds))
    failed = Reading(UNKNOWN, time.time(), note="the reading failed")
    readings = {name: _paid(name, reported[name]) if name in reported else failed for name in names}

    def ask(name: str) -> None:
        readings[name] = PROVIDERS[name].allowance(folder, settings.allowance_timeout_seconds)

    threads = [threading.Thread(target=ask, args=(name,)) for name in names if name not in reported]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return readings


def _paid(name: str, reading: Reading) -> Reading:
    """BrrainzTools reports the subscription even when a key in the environment is what pays."""
    provider = PROVIDERS[name]
    if not os.environ.get(provider.key_variable):
        return reading
    paid_by = f"API key ({provider.key_variable})"
    return reading._replace(paid_by=paid_by, warning=provider.key_outranks())
