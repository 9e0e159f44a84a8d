"""The worker is killed just before, and just after, it stores each event of a debate."""

import pytest

from support.replies import answer, critique, objection, opening, proposal, ruling
from support.world import PACKAGE, eventually

pytestmark = pytest.mark.real_cli

# Starts `rebuttal` with a worker that kills itself at one boundary. The product has no such hook.
SABOTEUR = """
import os, signal, sys, threading
from contextlib import contextmanager
sys.path[0] = {scripts!r}
from rebuttal.cli import main
from rebuttal.session import launch
from rebuttal.store.database import Store

launch.PROGRAM = __file__
if sys.argv[1] == "_work":
    append, transaction, boundaries = Store.append, Store.transaction, []
    appended = threading.local()

    def reach():
        boundaries.append(None)
        if len(boundaries) == {boundary}:
            open({marker!r}, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)

    def append_after_boundary(store, *event):
        reach()
        appended.any = True
        append(store, *event)

    @contextmanager
    def transaction_then_boundary(store):
        with store._in_use:
            with transaction(store):
                yield
            if not store._connection.in_transaction and vars(appended).pop("any", False):
                reach()

    Store.append, Store.transaction = append_after_boundary, transaction_then_boundary
sys.exit(main())
"""
# Five turns of routed, asked and answered, two updates of the material, and the outcome make 18
# events, which are committed in 11 transactions.
BOUNDARIES = 29


@pytest.mark.parametrize("boundary", range(1, BOUNDARIES + 2))
def test_no_finished_turn_is_lost_or_paid_for_twice(repo, boundary):
    repo.codex.script(
        {**opening(), "when": "Someone else is reviewing", "times": -1},
        {**critique(rulings=[ruling("O1", "withdrawn")]), "when": "Above is only what is new"},
        critique("REVISE", objection()),
    )
    repo.claude.script(
        {**proposal("", answer("O1")), "when": "Check each open objection"},
        {**proposal(), "times": -1},
    )
    marker = repo.base / "killed"
    source = SABOTEUR.format(scripts=str(PACKAGE.parent), boundary=boundary, marker=str(marker))
    repo.run(
        "python3", repo.write("~/saboteur.py", source), "debate", "Ready?", "--diff", "worktree"
    )
    assert marker.exists() == (boundary <= BOUNDARIES)  # so the count above is the whole debate

    (session,) = repo.json("list")["sessions"]
    result = repo.json("resume", session["session_id"])
    assert result["exit"] == 0
    assert result["round"] == 2
    assert result["usage"]["turns"] == 5
    assert len(repo.codex.requests) + len(repo.claude.requests) == 5
    repo.await_quiet()
    assert not list(repo.state.glob("sessions/*/turn*"))


def test_a_refused_call_leaves_no_worker_and_no_lock(repo):
    assert repo.rebuttal("review", "no-such-branch").returncode == 2
    eventually(lambda: not repo.processes(), "the worker to end")
    assert not list(repo.state.glob("running/*"))


def test_a_caller_that_is_killed_while_it_prepares_leaves_no_worker_and_no_lock(repo):
    repo.fake("git", "exec sleep 2")
    caller = repo.start("python3", PACKAGE, "review")
    eventually(lambda: repo.processes("sleep 2"), "git to be called")
    caller.kill()
    eventually(lambda: not repo.processes(" _work "), "the worker to end")
    assert not list(repo.state.glob("running/*"))
