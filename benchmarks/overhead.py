"""Prints the table in docs/speed.md. Each ratio is of two medians from interleaved runs."""

from __future__ import annotations

import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from rebuttal.material import gathering
from rebuttal.material.workspace import Workspace
from rebuttal.operations import tools
from rebuttal.privacy.denials import Denials
from rebuttal.replies.evidence import Checker
from rebuttal.runner.session import draft
from rebuttal.store.database import Store
from rebuttal.store.events import Log
from support.replies import answer, critique, objection, ruling
from support.world import PACKAGE, ROOT, World

RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 21


class Row(NamedTuple):
    measure: str
    value: float
    target: float
    unit: str = "×"

    def __str__(self) -> str:
        missed = " (missed)" if self.value > self.target else ""
        return (
            f"| {self.measure} | {self.value:.3g}{self.unit}{missed} | {self.target:g}{self.unit} |"
        )


def timed(action: Callable[[], object]) -> Callable[[], float]:
    def sample() -> float:
        began = time.perf_counter()
        action()
        return time.perf_counter() - began

    return sample


def ratio(ours: Callable[[], float], baseline: Callable[[], float]) -> float:
    """The first pair only warms the caches."""
    pairs = [(ours(), baseline()) for _ in range(RUNS + 1)][1:]
    return statistics.median(a for a, _ in pairs) / statistics.median(b for _, b in pairs)


def code(name: str, lines: int) -> str:
    return "".join(
        f"{name}_{n:05} = compute(items[{n:05}], token=settings.key)\n" for n in range(lines)
    )


def change(world: Any, files: int) -> None:
    """A repository with 5 KB of diff in each file."""
    world.git("init", "-qb", "main")
    for number in range(files):
        world.write(f"module{number}.py", code("kept", 100))
    world.commit()
    for number in range(files):
        world.write(f"module{number}.py", code("kept", 100) + code("added", 84))


def quick_debate(world: Any) -> None:
    arguments = ("debate", "Ready?", "--quick", "--proposal", "-", "--diff", "worktree")
    world.rebuttal(*arguments, stdin="It is.", check=True)


def turns() -> Iterator[Row]:
    with World() as world:
        change(world, files=3)
        diff = world.git("diff")
        verdict = ["AGREE"]
        world.codex.script({"play": lambda _: critique(verdict[0]), "times": -1})
        command = ("codex", "exec", "--json", "-s", "read-only", "-")
        bare = timed(partial(world.run, *command, stdin=diff, check=True))
        whole = ratio(timed(partial(quick_debate, world)), bare)
        yield Row(f"A quick debate on a {len(diff) // 1000} KB diff, against a bare turn", whole, 2)

        verdict[0], client = "REVISE", world.connect()

        def second_round() -> float:
            client.debate(diff="worktree")
            began = time.perf_counter()
            result = client.call("debate_respond", proposal="It is, really.")
            assert (result["phase"], result["round"]) == ("your_turn", 2), result
            return time.perf_counter() - began

        yield Row("A later round through MCP, against a bare turn", ratio(second_round, bare), 1.5)
        time.sleep(0.5)
        yield Row(
            "Processes left between turns, the server aside", len(world.processes()) - 1, 0, ""
        )


def server_start() -> Iterator[Row]:
    with World() as world:
        sizes = []

        def listed() -> float:
            began = time.perf_counter()
            client = world.connect()
            client.request("tools/list")
            elapsed = time.perf_counter() - began
            status = Path(f"/proc/{client.process.pid}/status").read_text()
            sizes.append(int(status.split("VmHWM:")[1].split()[0]) / 1000)
            client.process.communicate()
            return elapsed

        bare = timed(lambda: subprocess.run(["python3", "-c", "pass"], env=world.env, check=True))
        yield Row("Server start to `tools/list`, against `python3 -c pass`", ratio(listed, bare), 8)
        yield Row("The server's memory by then", statistics.median(sizes), 30, " MB")


def text_sent() -> Iterator[Row]:
    with World() as world:
        change(world, files=3)
        for number in range(1, 6):
            settled = [ruling(f"O{number - 1}", "resolved")]
            world.codex.script(critique("REVISE", objection(f"Fault {number}."), rulings=settled))
        client = world.connect()
        client.debate(diff="worktree")
        for number in range(1, 5):
            with (world.project / "module0.py").open("a") as file:
                file.write(code(f"fix{number}", 20))
            client.call("debate_respond", answers=[answer(f"O{number}", "accept")])
        sent = [len(request.prompt) for request in world.codex.requests]
        yield Row("New text in round 5, against round 2", sent[4] / sent[1], 1.2)
    yield Row("Tool definitions", len(json.dumps(tools.definitions())) / 1000, 10, " KB")
    files = [
        path for name in ("skills", "commands", "agents") for path in (ROOT / name).rglob("*.md")
    ]
    descriptions = (re.findall(r"(?m)^description: (.*)", path.read_text())[0] for path in files)
    yield Row("Skill, command and agent descriptions", sum(map(len, descriptions)) / 1000, 3, " KB")


def long_history() -> Iterator[Row]:
    with World() as few, World() as many:
        for world, count in ((few, 10), (many, 10_000)):
            change(world, files=1)
            world.codex.script({**critique(), "times": -1})
            quick_debate(world)
            with Store(world.state) as store, store.transaction():
                events = store.events(store.newest(1)[0])
                for _ in range(count - 1):
                    store.create(Log(draft(events[0].data).id, events))
        listing = (
            timed(partial(w.run, "python3", PACKAGE, "list", check=True)) for w in (many, few)
        )
        yield Row("`list` with 10,000 sessions, against 10", ratio(*listing), 1.5)
        debating = (timed(partial(quick_debate, world)) for world in (many, few))
        yield Row("A new turn with 10,000 sessions, against 10", ratio(*debating), 1.5)


def scaling() -> Iterator[Row]:
    def space(world: Any) -> Workspace:
        root, target = str(world.project), [world.git("rev-parse", "HEAD"), ":worktree"]
        return Workspace(
            draft({"kind": "debate", "root": root, "cwd": root, "target": target}),
            Denials(world.project),
        )

    def check(workspace: Workspace, count: int) -> None:
        """A third each are in place, misplaced and invented."""
        lines = (code("kept", 100) + code("added", 84)).splitlines()
        quotes = [
            {
                "path": f"module{n % 3}.py",
                "line": n % 180 + 1 + n % 3,
                "quote": lines[n % 180] + "?" * (n % 3 == 2),
            }
            for n in range(count)
        ]
        Checker(workspace, []).check_all(quotes)

    with World() as small, World() as large:
        change(small, files=3)
        change(large, files=30)
        spaces = space(large), space(small)
        gathering = (timed(partial(gathering.gather, s, [], [], {}, 200_000)) for s in spaces)
        yield Row("Gathering ten times the diff", ratio(*gathering), 10)
        checking = (timed(partial(check, spaces[1], count)) for count in (1000, 100))
        yield Row("Checking ten times the quotations", ratio(*checking), 10)


if __name__ == "__main__":
    print("| Measure | Result | At most |\n|---|---|---|")
    for benchmark in (turns, server_start, text_sent, long_history, scaling):
        for row in benchmark():
            print(row, flush=True)
