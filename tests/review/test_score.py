"""Findings follow their work, and none is lost, paid for twice or counted twice."""

import shutil
import threading

import pytest

from support.replies import BUG, critique, objection, opening
from support.reviews import (
    BLOCKER,
    FINDS_THE_BUG,
    commit_on_topic,
    held_review,
    last_prompt,
    ledger,
    result_of,
    review,
)
from support.world import BUGGY_CODE, PACKAGE, ROOT


def start_and_hear(world, words):
    """Starts a quick review, and returns once its progress has these words."""
    process = world.start("python3", PACKAGE, "review", "--quick", "--json")
    assert any(words in line for line in process.stderr)
    return process


def test_the_same_review_after_the_terminal_was_closed_joins_the_first(repo):
    first, gate = held_review(repo, FINDS_THE_BUG)
    first.kill()
    first.wait()
    second = start_and_hear(repo, "joining")
    gate.set()
    assert (result_of(second)["exit"], len(repo.codex.requests)) == (1, 1)


def test_two_starts_at_once_are_one_review(repo):
    repo.codex.script(FINDS_THE_BUG)
    both = [repo.start("python3", PACKAGE, "review", "--quick", "--json") for _ in range(2)]
    first, second = map(result_of, both)
    assert first["session_id"] == second["session_id"]
    assert len(repo.codex.requests) == 1


def test_a_host_that_was_restarted_joins_its_review(repo):
    gate = threading.Event()
    repo.codex.script({**opening(objections=[BLOCKER]), "gate": gate})
    first, second = (repo.connect().call("review_start", cwd=str(repo.project)) for _ in range(2))
    assert first["session_id"] == second["session_id"]


def test_a_host_joins_a_terminals_quick_review(repo):
    terminal, gate = held_review(repo, FINDS_THE_BUG)
    joined = repo.connect().call("review_start", cwd=str(repo.project), quick=True, wait_seconds=0)
    gate.set()
    assert joined["session_id"] == result_of(terminal)["session_id"]


def test_a_review_of_newer_files_waits_for_the_running_one_and_takes_its_findings(repo):
    _, gate = held_review(repo, FINDS_THE_BUG)
    repo.codex.script(critique())
    repo.write("other.py", "other = 1\n")
    second = start_and_hear(repo, "Waiting for review")
    gate.set()
    result = result_of(second)
    assert (result["exit"], ledger(result)) == (1, [("O1", "open")])


@pytest.mark.parametrize("is_reviewed_there_first", [True, False])
def test_findings_follow_work_from_main_to_a_new_branch(repo, is_reviewed_there_first):
    review(repo, FINDS_THE_BUG)
    commit_on_topic(repo)
    if is_reviewed_there_first:
        assert ledger(review(repo, critique())) == [("O1", "open")]

    repo.git("switch", "-q", "main")
    repo.write("other.py", "other = 1\n")
    other = review(repo, critique())
    assert other["exit"] == 0
    assert "O1, whose work is now in the branch topic" in other["summary"]

    (repo.project / "other.py").unlink()
    repo.git("switch", "-q", "topic")
    assert ledger(review(repo, critique())) == [("O1", "open")]


def test_findings_follow_a_branch_that_is_renamed(repo):
    commit_on_topic(repo)
    review(repo, FINDS_THE_BUG)
    repo.git("branch", "-m", "paging")
    assert repo.json("status")["exit"] == 1
    assert ledger(review(repo, critique())) == [("O1", "open")]


def test_findings_follow_a_branch_to_a_linked_worktree(repo):
    commit_on_topic(repo)
    review(repo, FINDS_THE_BUG)
    repo.git("switch", "-q", "main")
    repo.git("worktree", "add", "-q", repo.base / "linked", "topic")
    assert ledger(review(repo, critique(), cwd=repo.base / "linked")) == [("O1", "open")]


@pytest.fixture
def parked(repo):
    """A blocker's work was stashed, the rest passed a review, and the stash has been popped."""
    repo.write("other.py", "other = 1\n")
    review(repo, FINDS_THE_BUG)
    repo.git("stash")
    rest = review(repo, critique())
    assert rest["exit"] == 0
    assert "O1, whose work is now in a stash" in rest["summary"]
    repo.git("stash", "pop")
    return repo


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_parked_finding_comes_back_with_its_work(parked, is_committed):
    if is_committed:
        parked.commit()
    result = review(parked, critique())
    assert (result["exit"], ledger(result)) == (1, [("O1", "open")])


def test_verify_runs_the_script_of_a_parked_finding_whose_work_is_back(parked):
    assert parked.json("verify")["failing"] == ["O1"]


def test_a_lapsed_dismissal_is_told_to_the_user_and_to_the_reviewer(repo):
    review(repo, FINDS_THE_BUG)
    repo.rebuttal("dismiss", "O1", "--reason", "We want whole pages.", check=True)
    repo.write("pages.py", BUGGY_CODE.replace("total // size", "total // abs(size)"))
    summary = review(repo, critique())["summary"]
    assert "No longer dismissed: O1" in summary
    assert "We want whole pages." in summary
    assert "We want whole pages." in last_prompt(repo)


@pytest.mark.real_cli
def test_a_review_is_not_reused_once_a_prompt_or_persona_has_changed(repo):
    release = repo.base / "release"
    for folder in ("scripts", "agents"):
        shutil.copytree(ROOT / folder, release / folder)
    shutil.copy(ROOT / "plugin.json", release)
    repo.codex.script({**critique(), "times": -1})

    def turns_so_far():
        repo.run("python3", release / "scripts/rebuttal", "review", "--quick", check=True)
        return len(repo.codex.requests)

    assert turns_so_far() == 1
    assert turns_so_far() == 1, "the same release asked again"
    for turns, name in enumerate(("agents/reviewer.md", "scripts/rebuttal/prompts/review.md"), 2):
        (release / name).write_text((release / name).read_text() + "\nBe brief.\n")
        assert turns_so_far() == turns, name


def test_two_members_accounts_of_one_line_are_shown_together(repo):
    repo.claude.script(critique("REVISE", objection("It rounds down.", evidence=[BUG])))
    summary = review(repo, FINDS_THE_BUG, "--vs", "codex,claude")["summary"]
    assert "1 blocker stands" in summary
    assert "It rounds down." in summary
    assert "The last page is lost." in summary
