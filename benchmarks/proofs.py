"""What sandboxes and copies add to reproduction scripts. Each ratio is of two medians."""

from __future__ import annotations

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from support.sandboxes import codex_binary, command
from support.world import World, tools_folder

SCRIPTS = 5
# It works for its 0.3 s. Sleeping would flatter runs that overlap.
SCRIPT = """python3 - <<'END'
import time
import shop
while time.process_time() < 0.3:
    pass
END"""


def lay_out(world: Any, files: int) -> None:
    """A repository with a .venv, as `python -m venv` and an editable install leave it."""
    world.git("init", "-qb", "main")
    world.write(".gitignore", ".venv\n__pycache__\n")
    world.write("src/shop/__init__.py", "")
    for number in range(files - 2):
        world.write(f"src/shop/part{number // 50}/module{number}.py", f"value = {number}\n" * 300)
    world.commit()
    world.write("src/shop/__init__.py", "changed = True\n")
    world.run(tools_folder() / "python3.9", "-m", "venv", ".venv", check=True)
    world.write(".venv/lib/python3.9/site-packages/shop.pth", f"{world.project}/src\n")


def sandboxed(world: Any) -> None:
    """A whole process: its start, the canary, the copies, the runs, the tidying."""
    printed = world.run(*command([SCRIPT] * SCRIPTS, codex_binary()), check=True).stdout
    assert printed.count('[0, ""]') == 2 * SCRIPTS, printed


def bare(world: Any) -> None:
    variables = {**world.env, "PATH": f"{world.project}/.venv/bin:{world.bin}"}
    for _ in range(2 * SCRIPTS):
        subprocess.run(["sh", "-c", SCRIPT], cwd=world.project, env=variables, check=True)


def seconds(action: Callable[[], None]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def proofs(runs: int = 5) -> Iterator[tuple[str, float, float]]:
    """Yields (measure, value, target). Runs are interleaved; the first only warms the caches."""
    with World() as small, World() as large:
        lay_out(small, 1_000)
        lay_out(large, 10_000)
        actions = partial(bare, small), partial(sandboxed, small), partial(sandboxed, large)
        samples = [[seconds(action) for action in actions] for _ in range(runs + 1)][1:]
    plain, ours, tenfold = map(statistics.median, zip(*samples))
    yield "Five scripts on both versions of 1,000 files, against ten bare runs", ours / plain, 2
    yield "The same on ten times the files", tenfold / ours, 10


if __name__ == "__main__":
    for measure, value, target in proofs():
        print(f"| {measure} | {value:.3g}× | {target:g}× |")
