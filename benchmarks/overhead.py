"""Prints the table in benchmarks/README.md. Each ratio is of two medians from interleaved runs."""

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

from large_project import against_the_release
from proofs import proofs

from rebuttal.change import gathering, git
from rebuttal.change.exports import SharedExport
from rebuttal.change.freezing import freeze
from rebuttal.change.trees import Trees
from rebuttal.change.workspace import Workspace
from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Started
from rebuttal.model.findings import Evidence
from rebuttal.model.log import Log
from rebuttal.model.material import WORKTREE, Target
from rebuttal.model.settings import Settings
from rebuttal.model.start import Host, Place, Scope
from rebuttal.privacy.denials import Denials
from rebuttal.review import memory
from rebuttal.session.session import draft
from rebuttal.store.database import Store
from rebuttal.tools import definitions as tools
from support.replies import BUG, answer, critique, objection, opening, proposal, ruling
from support.world import PACKAGE, ROOT, World

RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 21
MODEL_SECONDS = 5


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


def ratio(ours: Callable[[], float], baseline: Callable[[], float], *, runs: int = RUNS) -> float:
    """The first pair only warms the caches."""
    pairs = [(ours(), baseline()) for _ in range(runs + 1)][1:]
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


def quick_review(world: Any) -> None:
    world.rebuttal("review", "--quick", "--fresh", check=True)


def slowly(step: Callable[[], object]) -> dict[str, object]:
    """A step for a mock that takes as long as a fast model."""

    def play(_: object) -> object:
        time.sleep(MODEL_SECONDS)
        return step()

    return {"play": play, "times": -1}


def turns() -> Iterator[Row]:
    with World() as world:
        change(world, files=3)
        diff = world.git("diff")
        verdict = ["AGREE"]
        world.codex.script(slowly(lambda: critique(verdict[0])))
        command = ("codex", "exec", "--json", "-s", "read-only", "-")
        bare = timed(partial(world.run, *command, stdin=diff, check=True))
        whole = ratio(timed(partial(quick_review, world)), bare, runs=5)
        yield Row(
            f"A quick review of a {len(diff) // 1000} KB diff, against a bare turn", whole, 1.2
        )

        verdict[0], client = "REVISE", world.connect()

        def second_round() -> float:
            client.debate(diff="worktree")
            began = time.perf_counter()
            result = client.call("debate_respond", proposal="It is, really.")
            assert (result["phase"], result["round"]) == ("your_turn", 2), result
            return time.perf_counter() - began

        later = ratio(second_round, bare, runs=5)
        yield Row("A later round through MCP, against a bare turn", later, 1.2)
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
    yield Row("Tool definitions", len(json.dumps(tools.definitions())) / 1000, 16, " KB")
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
            quick_review(world)
            with Store(world.state) as store, store.transaction():
                log = store.log(store.newest(1)[0])
                for number in range(count - 1):
                    # Half are this branch's earlier reviews, and half are other branches'.
                    earlier = Log(draft(log.start).id, log.events, log.created - number - 1)
                    store.create(
                        earlier, memory.key(world.project, "main") + ("x" if number % 2 else "")
                    )
        listing = (
            timed(partial(w.run, "python3", PACKAGE, "list", check=True)) for w in (many, few)
        )
        yield Row("`list` with 10,000 sessions, against 10", ratio(*listing), 1.5)
        finding = (timed(partial(w.rebuttal, "review", "--quick", check=True)) for w in (many, few))
        yield Row("Finding a branch's last review among 10,000, against 10", ratio(*finding), 1.5)
        debating = (timed(partial(quick_review, world)) for world in (many, few))
        yield Row("A new turn with 10,000 sessions, against 10", ratio(*debating), 1.5)


def scaling() -> Iterator[Row]:
    def space(world: Any) -> tuple[Workspace, Log]:
        root, target = str(world.project), Target(world.git("rev-parse", "HEAD"), WORKTREE)
        start = Started("debate", "", Host("claude"), Place(root, root), scope=Scope(target=target))
        export = SharedExport(world.tmp / "unused", world.tmp)
        denials = Denials(world.project)
        frozen = freeze(Trees(world.project, world.tmp / "trees"), target, denials)
        return Workspace(start, frozen, denials, export), draft(start)

    def check(workspace: Workspace, count: int) -> None:
        """A third each are in place, misplaced and invented."""
        lines, checker = (
            (code("kept", 100) + code("added", 84)).splitlines(),
            Checker(workspace, []),
        )
        for n in range(count):
            quote = lines[n % 180] + ("?" if n % 3 == 2 else "")
            checker.check(Evidence(f"module{n % 3}.py", n % 180 + 1 + n % 3, quote))

    with World() as small, World() as large:
        change(small, files=3)
        change(large, files=30)
        spaces = space(large), space(small)
        gather = (timed(partial(gathering.gather, *each, {}, Settings())) for each in spaces)
        yield Row("Gathering ten times the diff", ratio(*gather), 10)
        checking = (timed(partial(check, spaces[1][0], count)) for count in (1000, 100))
        yield Row("Checking ten times the quotations", ratio(*checking), 10)

    def rewritten(lines: int) -> Callable[[], float]:
        old, new = ("".join(f"row = {n % step}\n" for n in range(lines)) for step in (7, 5))
        return timed(partial(git.difference, "table.py", old, new))

    yield Row(
        "Comparing a rewritten, repetitive file ten times as long",
        ratio(rewritten(100_000), rewritten(10_000)),
        15,
    )


def reviews() -> Iterator[Row]:
    def turns_in_a_row(world: Any) -> int:
        """The longest chain of turns in which each began after the one before had ended."""
        depths, deepest = {}, 0
        for event in world.events(world.json("review", "--fresh")["session_id"]):
            if event["type"] == "asked":
                depths[event["data"]["turn"]] = deepest + 1
            elif event["type"] == "answered":
                deepest = max(deepest, depths[event["data"]["turn"]])
        return deepest

    for measure, found, most in (
        ("a clean change", [], 1),
        ("findings that both share", [objection(evidence=[BUG])], 2),
    ):
        with World() as world:
            world.plant_bug()
            blind = slowly(partial(opening, objections=found, ready=not found))
            accepts = slowly(partial(critique, "REVISE", rulings=[ruling("O1", "accepted")]))
            world.codex.script({**blind, "when": "Someone else"}, accepts)
            world.claude.script(slowly(partial(proposal, findings=found)))
            yield Row(f"Model turns in a row for {measure}", turns_in_a_row(world), most, "")

    with World() as world:
        change(world, files=4)
        world.codex.script(slowly(critique))
        named = {name: {"cli": "codex", "provider": "mock", "model": "gpt-5"} for name in "abc"}

        def review(vs: str, budget: int, turns: int) -> Callable[[], float]:
            def run() -> None:
                world.settings(context_budget_chars=budget, reviewers=named)
                result = world.json("review", "--quick", "--fresh", "--vs", vs)
                assert (result["exit"], result["usage"]["turns"]) == (0, turns), result

            return timed(run)

        one = review("a", 200_000, 1)
        yield Row(
            "A review in four parts, against one", ratio(review("a", 8000, 4), one, runs=5), 1.4
        )
        yield Row(
            "A panel of three, against one reviewer",
            ratio(review("a,b,c", 200_000, 3), one, runs=5),
            1.3,
        )


def checks() -> Iterator[Row]:
    with World() as world:
        change(world, files=3)
        world.codex.script(slowly(critique))

        def review(*commands: str) -> Callable[[], float]:
            def run() -> None:
                world.settings(checks=commands)
                result = world.json("review", "--quick", "--fresh")
                assert [check["status"] for check in result["checks"]] == [
                    "holds" for _ in commands
                ]

            return timed(run)

        measure = "A quick review with a project check of 3 s, against one without"
        yield Row(measure, ratio(review("sleep 3"), review(), runs=5), 1.1)


def scripts() -> Iterator[Row]:
    return (Row(*row) for row in proofs())


def large_project() -> Iterator[Row]:
    yield Row(*against_the_release(min(RUNS, 5)))


if __name__ == "__main__":
    print("| Measure | Result | At most |\n|---|---|---|")
    for benchmark in (
        reviews,
        turns,
        checks,
        scripts,
        large_project,
        server_start,
        text_sent,
        long_history,
        scaling,
    ):
        if benchmark.__name__ in sys.argv[2:] or not sys.argv[2:]:
            for row in benchmark():
                print(row, flush=True)
