"""A review that runs while the user goes on working."""

import threading

from support.replies import BUG, critique, objection, opening, proposal


def test_the_command_returns_while_the_reviewer_thinks_and_status_waits_for_the_answer(repo):
    may_answer = threading.Event()
    repo.codex.script({**critique("REVISE", objection(evidence=[BUG])), "gate": may_answer})

    started = repo.rebuttal("review", "--quick", "--background", check=True)
    assert "running in the background. `rebuttal status --wait`" in started.stdout
    assert repo.rebuttal("status").returncode == 3

    may_answer.set()
    waited = repo.rebuttal("status", "--wait")
    assert waited.returncode == 1
    assert waited.stdout.startswith("Not ready: 1 blocker stands.")


def test_an_edit_made_meanwhile_is_not_called_ready(repo):
    may_answer = threading.Event()
    repo.codex.script({**critique(), "gate": may_answer})
    repo.rebuttal("review", "--quick", "--background", check=True)

    repo.write("pages.py", "print('Nobody has read this.')\n")
    may_answer.set()
    waited = repo.rebuttal("status", "--wait")
    assert waited.returncode == 3
    assert "pages.py" in waited.stdout


def test_a_report_cannot_be_asked_of_a_review_that_has_only_started(repo):
    done = repo.rebuttal("review", "--background", "--format", "html")
    assert done.returncode == 2
    assert "Give --format to `show`" in done.stderr
    assert not repo.codex.requests


def test_in_a_host_a_model_that_did_not_write_the_change_takes_the_hosts_part(repo):
    may_answer = threading.Event()
    repo.codex.script({**opening(ready=True), "gate": may_answer})
    repo.claude.script(proposal())
    client = repo.connect()

    started = client.call("review_start", cwd=client.cwd, background=True)
    assert started["phase"] == "thinking"
    assert "background agent" in started["next"]

    may_answer.set()
    ended = client.call("debate_wait", session_id=started["session_id"], wait_seconds=110)
    assert ended["readiness"] == "ready"
    assert len(repo.claude.requests) == 1
