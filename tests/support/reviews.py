"""Steps that the tests of reviews share."""

import json
import threading

from support.replies import BUG, SCRIPT, critique, objection, ruling
from support.world import GOOD_CODE, PACKAGE, eventually

BLOCKER = objection(evidence=[BUG], reproduction=SCRIPT)
FINDS_THE_BUG = critique("REVISE", BLOCKER)
RESOLVES_IT = critique(rulings=[ruling("O1", "resolved")])
FIXED_CODE = GOOD_CODE.replace("(total + size - 1) // size", "-(-total // size)")
BUGGY_LINE = "+    return total // size"


def review(world, step, *arguments, cwd=None):
    """The result of a quick review, whose reviewer plays `step`."""
    world.codex.script(step)
    return world.json("review", "--quick", *arguments, cwd=cwd)


def files_reviewed(world, *arguments, cwd=None):
    return sorted(review(world, critique(), "--fresh", *arguments, cwd=cwd)["files_sent"])


def held_review(world, step, *arguments):
    """Starts a quick review. Returns its process, and the event that lets its reviewer answer."""
    gate, asked = threading.Event(), len(world.codex.requests)
    world.codex.script({**step, "gate": gate})
    process = world.start("python3", PACKAGE, "review", "--quick", "--json", *arguments)
    eventually(lambda: len(world.codex.requests) > asked, "the reviewer's turn")
    return process, gate


def result_of(process):
    return {**json.loads(process.stdout.read()), "exit": process.wait()}


def in_shell(world, line):
    """Runs a shell line in which `rebuttal` is the command."""
    return world.run("sh", "-c", f'rebuttal() {{ python3 "{PACKAGE}" "$@"; }}; {line}')


def last_prompt(world):
    return world.codex.requests[-1].prompt


def ledger(result):
    return [(finding["id"], finding["status"]) for finding in result["objections"]]


def commit_file(world, name, content=None):
    """Commits this file alone."""
    world.write(name, f"print({name!r})\n" if content is None else content)
    world.git("add", "--force", name)
    world.git("commit", "-qm", f"Write {name}", name)
    return world.git("rev-parse", "HEAD")


def commit_on_topic(world):
    world.git("switch", "-qc", "topic")
    return world.commit()


def add_remote(world, name, *refspecs):
    """A new bare repository, to which `refspecs` are pushed."""
    folder = world.base / f"{name}.git"
    world.git("init", "-q", "--bare", "-b", "main", folder)
    world.git("remote", "add", name, folder)
    world.git("push", "-q", name, *refspecs)
    return folder
