"""Finds out where scripts will run, so that the reviewers write them for that place."""

from __future__ import annotations

import os
import time
from dataclasses import replace
from pathlib import Path

from rebuttal import sandbox
from rebuttal.change.workspace import Workspace
from rebuttal.errors import Json
from rebuttal.paths import stamp
from rebuttal.providers import PROVIDERS
from rebuttal.providers.cache import CacheFile, Entry
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.session.caller import Caller
from rebuttal.text import dig, digest

_FRESH_SECONDS = 600


def with_surroundings(caller: Caller, review: ReviewProtocol, space: Workspace) -> ReviewProtocol:
    """They stay empty if no script will be run."""
    start = review.log.start
    if start.scripts.no_runs or review.state.has_nothing_to_read or not space.root:
        return review
    try:
        found = _probe(caller, space.root, space)
    except sandbox.Unavailable:  # whoever then tries to run a script tells the user why
        return review
    scripts = start.scripts._replace(surroundings=found)
    return ReviewProtocol(review.log.starting(replace(start, scripts=scripts)))


def _probe(caller: Caller, root: Path, space: Workspace) -> str:
    """No reviewer can start before the probe ends, so one fix after another shares its answer."""
    key = _installed(root)

    def is_fresh(entry: Entry) -> bool:
        return time.time() - entry.at < _FRESH_SECONDS

    def ask(_: list[str]) -> dict[str, Json]:
        text = sandbox.probe(
            project=root,
            denied=space.denials.paths(root),
            codex=PROVIDERS["codex"].executable(),
            is_cancelled=caller.stop.is_set,
        )
        return {key: {"text": text}}

    answers = CacheFile(caller.store.folder / "probes.json").answers([key], is_fresh, ask)
    return str(dig(answers[key], str, "text"))


def _installed(root: Path) -> str:
    """Changes when a program, a virtual environment or a package in it comes or goes."""
    places = [root, *map(Path, os.get_exec_path()), *root.glob(".*-version*")]
    for marker in root.glob("*/pyvenv.cfg"):
        places += marker.parent.glob("lib/*/site-packages")
    return digest(*(f"{place} {stamp(place)}" for place in places))
