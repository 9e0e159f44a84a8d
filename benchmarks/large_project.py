"""Three scripts on 30,000 files, side by side with the release from before trees were frozen."""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from proofs import seconds

from support.replies import BUG, SCRIPT, critique, objection
from support.world import BUGGY_CODE, GOOD_CODE, PACKAGE, ROOT, World

RELEASE = "d971f6b"
FILES = 30_000
SCRIPTS = 3


def unpack_release(folder: Path) -> Path:
    """Its package, from this repository's history."""
    folder.mkdir()
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder / "scripts/rebuttal"


def lay_out(world: Any) -> None:
    world.git("init", "-qb", "main")
    world.git("config", "gc.auto", "0")  # or it would pack in the background, during a run
    world.write("pages.py", GOOD_CODE)
    for number in range(FILES - 1):
        world.write(f"src/part{number // 50}/module{number}.py", f"value = {number}\n" * 30)
    world.commit()
    world.git("gc", "--quiet")
    world.write("pages.py", BUGGY_CODE)
    found = [
        objection(f"Claim {number}.", evidence=[BUG], reproduction=f"{SCRIPT}# {number}")
        for number in range(SCRIPTS)
    ]
    world.codex.script({**critique("REVISE", *found), "times": -1})


def review(world: Any, package: Path, state: Path) -> None:
    """A whole review. Each version keeps its own state, since their formats differ."""
    command = ("python3", package, "review", "--quick", "--fresh", "--json")
    variables = {**world.env, "XDG_STATE_HOME": str(state)}
    # A world's own deadline is too short for the release on a busy machine.
    done = subprocess.run(command, cwd=world.project, env=variables, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    statuses = [finding["proof"]["status"] for finding in json.loads(done.stdout)["objections"]]
    assert statuses == ["reproduced"] * SCRIPTS, done.stdout


def against_the_release(runs: int) -> tuple[str, float, float]:
    """(measure, value, target). Runs are interleaved; the first only warms the caches."""
    with World() as world:
        lay_out(world)
        packages = {"release": unpack_release(world.base / "release"), "current": PACKAGE}
        actions = [partial(review, world, p, world.home / name) for name, p in packages.items()]
        samples = [[seconds(action) for action in actions] for _ in range(runs + 1)][1:]
    then, now = map(statistics.median, zip(*samples))
    print(f"{RELEASE} took {then:.1f} s, and this version {now:.1f} s.", file=sys.stderr)
    return f"A review with three scripts on {FILES:,} files, against {RELEASE}", now / then, 0.5
