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
from rebuttal.privacy import hidden_paths
from rebuttal.providers import PROVIDERS, process, reviewers, surroundings
from rebuttal.providers.allowance import brrainztools, policy
from rebuttal.providers.allowance.readings import LOGGED_OUT, UNMETERED, Reading
from rebuttal.providers.base import Provider
from rebuttal.providers.survey import readings_of, survey
from rebuttal.session import arguments
from rebuttal.store.database import MIGRATIONS, Store
from rebuttal.tools import doctor_hosts

OK, NOTE, PROBLEM = "ok", "note", "FIX"
_MOST_URGENT_FIRST = (PROBLEM, NOTE, OK)


class Diagnosis(NamedTuple):
    level: str
    text: str


def doctor(_caller: object, _arguments: Json) -> Json:
    """As a tool it sees the server's environment, which in Codex is not the shell's."""
    found = checks()
    return {
        "passed": all(check.level != PROBLEM for check in found),
        "report": "\n".join(f"{level:<6}{text}" for level, text in found),
        "next": "Show the user the report, and say what to do about each line marked FIX or note.",
    }


def checks() -> list[Diagnosis]:
    """What needs doing comes first."""
    return sorted(_examine(), key=lambda check: _MOST_URGENT_FIRST.index(check.level))


def _examine() -> Iterator[Diagnosis]:
    yield Diagnosis(
        OK, f"Rebuttal {version()} on Python {sys.version.split()[0]} ({sys.executable})"
    )
    if not shutil.which("git"):
        yield Diagnosis(PROBLEM, "git is not on PATH, so no diff can be reviewed. Install git.")
    try:
        rules = settings.load()
        named = [r for r in reviewers.known(rules).values() if r in rules.reviewers]
        chosen = _chosen_reviewers(rules)
    except RebuttalError as error:
        rules, named, chosen = Settings(), [], []
        yield Diagnosis(PROBLEM, error.message)
    readings: dict[str, Reading] = {}
    try:
        surroundings.refuse_if_confined()
        readings = survey(state_folder(), rules._replace(allowance_cache_seconds=0))
        with Store():
            yield Diagnosis(OK, f"State: {state_folder()} (format {len(MIGRATIONS)})")
    except (RebuttalError, OSError) as error:
        yield Diagnosis(PROBLEM, explain(error).message)
    if readings:
        yield _sandbox(rules)  # Before the CLIs, so that turning scripts on is the first advice.
        yield from (Diagnosis(PROBLEM, problem) for problem in doctor_hosts.problems())
    yield from _clis(readings, rules, chosen)
    if readings:
        yield from (_reviewer(reviewer, rules) for reviewer in named)
    yield _allowance_source()
    for warning in hidden_paths.warnings(rules.hidden_paths, root=None):
        yield Diagnosis(NOTE, warning)
    yield _changed_settings(rules)


def _chosen_reviewers(rules: Settings) -> list[Reviewer]:
    """Those whom the settings put in every review. Without any, whichever CLI works will do."""
    opponents = arguments.usual_vs(rules, may_be_panel=True)
    proposer = reviewers.named(rules.proposer, rules) if rules.proposer else []
    return reviewers.named(opponents, rules) + proposer if opponents else []


def _clis(
    readings: dict[str, Reading], rules: Settings, chosen: list[Reviewer]
) -> Iterator[Diagnosis]:
    """A CLI that is missing or logged out is a problem only if reviews cannot do without it."""
    has_reviewer = bool(chosen) or any(_can_review(each, rules) for each in readings.values())
    for name, provider in PROVIDERS.items():
        users = [reviewer for reviewer in chosen if reviewer.cli == name]
        if not provider.executable():
            yield _missing(provider, is_needed=bool(users) or not has_reviewer)
            continue
        yield _version(provider)
        if name in readings:
            needs_login = not has_reviewer or any(not user.has_own_endpoint for user in users)
            yield from _login(provider, readings[name], rules, is_needed=needs_login)


def _can_review(reading: Reading, rules: Settings) -> bool:
    return policy.assess(reading, rules, time.time()).is_usable


def _missing(provider: Provider, *, is_needed: bool) -> Diagnosis:
    name, command = provider.name, provider.install_command
    if is_needed:
        return Diagnosis(PROBLEM, f"{name} is not on PATH. Run `{command}`, then log in.")
    return Diagnosis(
        NOTE,
        f"{name} is not on PATH. Rebuttal works without it. For its model's second opinion, "
        f"run `{command}` and `{provider.login_command}`.",
    )


def _version(provider: Provider) -> Diagnosis:
    executable, fix = str(provider.executable()), f"Run `{provider.install_command}`."
    printed = process.output([executable, "--version"], Path("/"), 20)
    found = re.findall(r"\d+\.\d+\.\d+", printed)
    if not found:
        return Diagnosis(PROBLEM, f"{executable} does not say its version. {fix}")
    actual = found[-1]  # A wrapper's banner comes first, and may hold a version of its own.
    text = f"{provider.name} {actual} (oldest supported: {provider.oldest_version})"
    if _numbers(actual) < _numbers(provider.oldest_version):
        return Diagnosis(PROBLEM, f"{text} is too old. {fix}")
    return Diagnosis(OK, text)


def _numbers(dotted: str) -> list[int]:
    return [int(part) for part in dotted.split(".")]


def _reviewer(reviewer: Reviewer, rules: Settings) -> Diagnosis:
    (reading,) = readings_of([reviewer], state_folder(), rules).values()
    standing = policy.assess(reading, rules, time.time())
    if not standing.is_usable:
        return Diagnosis(PROBLEM, f"Reviewer {reviewer.name} {standing.reason}")
    model = f"{reviewer.model or 'its default model'}, {reviewer.reasoning or 'default'} effort"
    where = PROVIDERS[reviewer.cli].destination(reviewer)
    return Diagnosis(OK, f"Reviewer {reviewer.name}: {model}, through {reviewer.cli} at {where}")


def _sandbox(rules: Settings) -> Diagnosis:
    if not rules.run_reproductions:
        return Diagnosis(OK, 'Scripts are not run: "run_reproductions" is false')
    codex = PROVIDERS["codex"]
    try:
        return Diagnosis(OK, f"Sandbox for scripts: {sandbox.serving(codex.executable())}")
    except sandbox.Unavailable as error:  # A review goes on without one.
        if codex.executable() or shutil.which("srt"):
            return Diagnosis(NOTE, f"Scripts cannot be run: {error}")
    return Diagnosis(
        NOTE,
        f"Scripts cannot be run without a sandbox. To turn them on, run `{codex.install_command}`. "
        "Codex's sandbox needs no login.",
    )


def _login(
    provider: Provider, reading: Reading, rules: Settings, *, is_needed: bool
) -> Iterator[Diagnosis]:
    standing = policy.assess(reading, rules, time.time())
    if standing.level == policy.ABSENT:
        is_spare = reading.state == LOGGED_OUT and not is_needed
        yield Diagnosis(NOTE if is_spare else PROBLEM, f"{provider.name} {standing.reason}")
        return
    if reading.paid_by:
        yield Diagnosis(OK, f"{provider.name} is logged in. Who pays: {reading.paid_by}")
    if reading.warning:
        yield Diagnosis(NOTE, reading.warning)
    if reading.state == UNMETERED and standing.level == policy.HEALTHY:
        return  # There is no allowance to report.
    level = {policy.HEALTHY: OK, policy.BARRED: PROBLEM}.get(standing.level, NOTE)
    yield Diagnosis(level, f"{provider.name} {standing.reason}")


def _allowance_source() -> Diagnosis:
    if shutil.which(brrainztools.COMMAND[0]):
        return Diagnosis(OK, "Allowance source: brrainztools, then the CLIs")
    return Diagnosis(OK, "Allowance source: the CLIs (forecasts need brrainztools)")


def _changed_settings(rules: Settings) -> Diagnosis:
    defaults = Settings()._asdict()
    changed = {key: value for key, value in rules._asdict().items() if value != defaults[key]}
    if not changed:
        return Diagnosis(OK, f"Settings: the defaults (change them in {config_file()})")
    if "reviewers" in changed:  # Each has a line of its own above.
        changed["reviewers"] = [reviewer.name for reviewer in rules.reviewers]
    lines = [f"  {key} = {json.dumps(value)}" for key, value in changed.items()]
    return Diagnosis(OK, "\n".join([f"Settings changed in {config_file()}:", *lines]))
