"""A turn that ran beside others outlives a crash of its worker, and is not paid for again."""

import threading

import pytest

from support.replies import opening, proposal
from support.world import PACKAGE, eventually

pytestmark = pytest.mark.real_cli


@pytest.fixture
def crashed(repo):
    """A review whose worker was killed while both reviewers were thinking."""
    repo.gate = threading.Event()
    repo.codex.script({**opening(ready=True), "gate": repo.gate})
    repo.claude.script({**proposal(), "gate": repo.gate})
    with repo.start("python3", PACKAGE, "review") as review:
        eventually(lambda: repo.codex.requests and repo.claude.requests)
        repo.kill_worker()
        assert review.wait(60) == 3
    repo.session = repo.json("list")["sessions"][0]["session_id"]
    return repo


@pytest.mark.parametrize("is_resumed_at_once", [True, False])
def test_resume_takes_up_the_turns_that_were_under_way(crashed, is_resumed_at_once):
    if is_resumed_at_once:
        crashed.connect().call("debate_resume", session_id=crashed.session, wait_seconds=0)
    crashed.gate.set()
    assert crashed.json("resume", crashed.session)["readiness"] == "ready"
    assert (len(crashed.codex.requests), len(crashed.claude.requests)) == (1, 1)
    crashed.await_quiet()


@pytest.mark.parametrize("command", ["cancel", "prune"])
def test_the_user_can_still_end_them(crashed, command):
    crashed.rebuttal(command, crashed.session, check=True)
    crashed.await_quiet()
