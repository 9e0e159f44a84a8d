"""The worker is killed just before, and just after, it stores each event of a debate."""

import pytest

from support.replies import answer, critique, objection, opening, proposal, ruling
from support.world import PACKAGE

# Starts `rebuttal` with a worker that kills itself at one boundary. The product has no such hook.
SABOTEUR = """
import os, signal, sys
from contextlib import contextmanager
sys.path[0] = {scripts!r}
from rebuttal.cli import main
from rebuttal.runner import worker
from rebuttal.store.database import Store

worker.PACKAGE = __file__
if sys.argv[1] == "_work":
    append, transaction, boundaries = Store.append, Store.transaction, []

    def reach():
        boundaries.append(None)
        if len(boundaries) == {boundary}:
            open({marker!r}, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)

    def append_after_boundary(store, *event):
        reach()
        append(store, *event)

    @contextmanager
    def transaction_then_boundary(store):
        before = len(boundaries)
        with transaction(store):
            yield
        if len(boundaries) > before and not store._connection.in_transaction:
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
        opening(), critique("REVISE", objection()), critique(rulings=[ruling("O1", "withdrawn")])
    )
    repo.claude.script(proposal(), proposal("", answer("O1")))
    marker = repo.base / "killed"
    source = SABOTEUR.format(scripts=str(PACKAGE.parent), boundary=boundary, marker=str(marker))
    repo.run(
        "python3", repo.write("~/saboteur.py", source), "debate", "Ready?", "--diff", "worktree"
    )
    assert marker.exists() == (boundary <= BOUNDARIES)  # so the count above is the whole debate

    (session,) = repo.json("list")["sessions"]
    result = repo.json("resume", session["session_id"])
    assert (result["exit"], result["round"], result["usage"]["turns"]) == (0, 2, 5)
    assert (len(repo.codex.requests), len(repo.claude.requests)) == (3, 2)
    repo.await_quiet()
    assert not list(repo.state.glob("sessions/*/turn"))
