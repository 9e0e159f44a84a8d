"""The state of the installation, with the fix for each problem."""

from __future__ import annotations

import json
import re
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rebuttal import sandbox, settings
from rebuttal.errors import Json, RebuttalError, explain
from rebuttal.model.settings import Reviewer, Settings
from rebuttal.paths import config_file, state_folder, version
from rebuttal.providers import PROVIDERS, process, reviewers, surroundings
from rebuttal.providers.allowance import brrainztools, policy
from rebuttal.providers.allowance.readings import LOGGED_OUT, Reading
from rebuttal.providers.base import Provider
from rebuttal.providers.survey import readings_of, survey
from rebuttal.session import arguments
from rebuttal.store.database import MIGRATIONS, Store

OK, NOTE, PROBLEM = "ok", "note", "FIX"


class Check(NamedTuple):
    level: str
    text: str


def doctor(_caller: object, _arguments: Json) -> Json:
    """As a tool it sees the server's environment, which in Codex is not the shell's."""
    found = list(checks())
    return {
        "passed": all(check.level != PROBLEM for check in found),
        "report": "\n".join(f"{level:<6}{text}" for level, text in found),
        "next": "Show the user the report, and say what to do about each line marked FIX.",
    }


def checks() -> Iterator[Check]:
    yield Check(OK, f"Rebuttal {version()} on Python {sys.version.split()[0]} ({sys.executable})")
    if not shutil.which("git"):
        yield Check(PROBLEM, "git is not on PATH, so no diff can be reviewed. Install git.")
    try:
        chosen = settings.overrides()
        rules = Settings(**chosen)
        usual = arguments.usual_vs(rules, may_be_panel=True)
        known = reviewers.known(rules)
        seated = reviewers.named(usual, rules) if usual else []
        seated += reviewers.named(rules.proposer, rules) * bool(usual) if rules.proposer else []
    except RebuttalError as error:
        chosen, rules, known, seated = {}, Settings(), {}, []
        yield Check(PROBLEM, error.message)
    readings: dict[str, Reading] = {}
    try:
        surroundings.refuse_if_confined()
        readings = survey(state_folder(), rules._replace(allowance_cache_seconds=0))
        with Store():
            yield Check(OK, f"State: {state_folder()} (format {len(MIGRATIONS)})")
    except (RebuttalError, OSError) as error:
        yield Check(PROBLEM, explain(error).message)
    for name, provider in PROVIDERS.items():
        yield _version(provider)
        if provider.executable() and name in readings:
            is_needed = not seated or any(r.cli == name and not r.has_own_endpoint for r in seated)
            yield from _login(provider, readings[name], rules, is_needed=is_needed)
    if readings:
        yield from (_reviewer(r, rules) for r in known.values() if r in rules.reviewers)
        yield _sandbox(rules)
    has_forecasts = shutil.which(brrainztools.COMMAND[0])
    source = (
        "brrainztools, then the CLIs" if has_forecasts else "the CLIs (forecasts need brrainztools)"
    )
    yield Check(OK, f"Allowance source: {source}")
    listed = (
        f"{key} = {json.dumps(value)}{' (yours)' if key in chosen else ''}"
        for key, value in {**rules._asdict(), "reviewers": list(known)}.items()
    )
    yield Check(OK, "\n  ".join([f"Settings in force (change them in {config_file()}):", *listed]))


def _version(provider: Provider) -> Check:
    name, fix = provider.name, f"Run `{provider.install_command}`."
    if not (executable := provider.executable()):
        return Check(PROBLEM, f"{name} is not on PATH. {fix}")
    # A wrapper's banner comes first, and may hold a version of its own.
    printed = process.output([executable, "--version"], Path("/"), 20)
    if not (found := re.findall(r"\d+\.\d+\.\d+", printed)):
        return Check(PROBLEM, f"{executable} does not say its version. {fix}")
    text = f"{name} {found[-1]} (oldest supported: {provider.oldest_version})"
    actual, oldest = ([*map(int, v.split("."))] for v in (found[-1], provider.oldest_version))
    return Check(OK, text) if actual >= oldest else Check(PROBLEM, f"{text} is too old. {fix}")


def _reviewer(reviewer: Reviewer, rules: Settings) -> Check:
    (reading,) = readings_of([reviewer], state_folder(), rules).values()
    standing = policy.assess(reading, rules, time.time())
    if standing.level == policy.ABSENT or standing.level == policy.BARRED:
        return Check(PROBLEM, f"Reviewer {reviewer.name} {standing.reason}")
    model = f"{reviewer.model or 'its default model'}, {reviewer.reasoning or 'default'} effort"
    where = PROVIDERS[reviewer.cli].destination(reviewer)
    return Check(OK, f"Reviewer {reviewer.name}: {model}, through {reviewer.cli} at {where}")


def _sandbox(rules: Settings) -> Check:
    if not rules.run_reproductions:
        return Check(OK, 'Scripts are not run: "run_reproductions" is false')
    try:
        return Check(OK, f"Sandbox for scripts: {sandbox.serving(PROVIDERS['codex'].executable())}")
    except sandbox.Unavailable as error:  # a review goes on without one
        return Check(NOTE, f"Scripts cannot be run: {error}")


def _login(
    provider: Provider, reading: Reading, rules: Settings, *, is_needed: bool
) -> Iterator[Check]:
    standing = policy.assess(reading, rules, time.time())
    if standing.level == policy.ABSENT:
        is_spare = reading.state == LOGGED_OUT and not is_needed
        yield Check(NOTE if is_spare else PROBLEM, f"{provider.name} {standing.reason}")
        return
    if reading.paid_by:
        yield Check(OK, f"{provider.name} is logged in. Who pays: {reading.paid_by}")
    if reading.warning:
        yield Check(NOTE, reading.warning)
    level = {policy.HEALTHY: OK, policy.BARRED: PROBLEM}.get(standing.level, NOTE)
    yield Check(level, f"{provider.name} {standing.reason}")
