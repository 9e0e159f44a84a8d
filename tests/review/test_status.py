"""`rebuttal status`, and the other commands that default to the branch's latest review."""

from contextlib import closing

import pytest

from mocks.scripted_gh import ScriptedGitHub
from support.actions import push_feature
from support.replies import critique
from support.reviews import (
    FINDS_THE_BUG,
    FIXED_CODE,
    commit_file,
    commit_on_topic,
    held_review,
    result_of,
    review,
)
from support.world import BUGGY_CODE, PACKAGE


def status(world):
    return world.rebuttal("status").returncode


def test_without_a_review_there_is_no_answer(repo):
    result = repo.json("status")
    assert (result["exit"], result["session_id"], result["readiness"]) == (3, None, None)
    assert "no review yet" in repo.rebuttal("status").stdout


@pytest.mark.parametrize(
    ("step", "readiness", "code"),
    [(critique(), "ready", 0), (FINDS_THE_BUG, "not_ready", 1), ({"items": []}, "incomplete", 3)],
)
def test_it_repeats_the_answer_with_no_model_and_no_script(repo, step, readiness, code):
    reviewed = review(repo, step)
    events, turns = repo.events(reviewed["session_id"]), len(repo.codex.requests)
    result = repo.json("status")
    assert (result["exit"], result["readiness"]) == (code, readiness)
    assert all(result[key] == reviewed[key] for key in ("session_id", "phase", "snapshot"))
    assert (repo.events(reviewed["session_id"]), len(repo.codex.requests)) == (events, turns)


@pytest.mark.parametrize("step", [critique(), FINDS_THE_BUG])
def test_an_edit_puts_it_out_of_date_until_it_is_undone(repo, step):
    code = review(repo, step)["exit"]
    repo.write("pages.py", FIXED_CODE)
    result = repo.json("status")
    assert (result["exit"], result["snapshot"]["changed_since"]) == (3, ["pages.py"])
    assert result["readiness"] != "ready"
    assert "Out of date" in repo.rebuttal("show").stdout
    repo.write("pages.py", BUGGY_CODE)
    assert status(repo) == code


@pytest.mark.parametrize("first", ["status", "switch -qc topic", "switch -q --detach"])
def test_ready_survives_a_commit_and_an_amend(repo, first):
    review(repo, critique())
    for step in (first, "add -A", "commit -qm Work", "commit -q --amend -m Better"):
        repo.git(*step.split())
        assert status(repo) == 0


@pytest.mark.parametrize(("step", "code"), [(critique(), 0), (FINDS_THE_BUG, 3)])
def test_ready_survives_a_stacked_branchs_review_unless_that_faults_this_work(repo, step, code):
    commit_on_topic(repo)
    review(repo, critique())
    repo.git("switch", "-qc", "stacked")
    commit_file(repo, "more.py")
    review(repo, step)
    repo.git("switch", "-q", "topic")
    assert status(repo) == code


def test_another_branchs_ready_is_not_this_ones(repo):
    commit_on_topic(repo)
    review(repo, critique())
    repo.git("switch", "-qc", "other", "main")
    commit_file(repo, "other.py")
    assert status(repo) == 3


@pytest.mark.parametrize("narrowing", ["worktree", "staged", "HEAD", "--path later.py"])
def test_a_review_that_left_out_the_branchs_commits_is_no_ready(repo, narrowing):
    commit_on_topic(repo)
    repo.write("later.py", "later = 1\n")
    repo.git("add", "-A")
    assert review(repo, critique(), *narrowing.split())["exit"] == 0
    assert status(repo) == 3


@pytest.mark.parametrize(("target", "code"), [("HEAD~1..HEAD", 3), ("main...HEAD", 0)])
def test_a_range_is_a_ready_only_if_it_has_all_the_commits(repo, target, code):
    commit_on_topic(repo)
    commit_file(repo, "later.py")
    review(repo, critique(), target)
    assert status(repo) == code


def test_a_branch_that_the_user_named_as_the_base_is_taken_at_their_word(repo):
    commit_on_topic(repo)
    repo.git("switch", "-qc", "stacked")
    commit_file(repo, "later.py")
    review(repo, critique(), "topic")
    assert status(repo) == 0


def test_a_new_file_outside_the_reviewed_paths_is_no_ready(repo):
    review(repo, critique(), "--path", "pages.py")
    assert status(repo) == 0
    repo.write("other.py", "other = 1\n")
    assert status(repo) == 3


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        (["reset --soft main", "commit -qm Squashed"], 3),
        (["merge -q -s ours main -m Merge"], 3),
        (["switch -q main", "merge -q topic -m Merge", "switch -q topic"], 0),
    ],
)
def test_the_same_files_are_no_ready_if_they_would_now_undo_mains_work(repo, steps, code):
    repo.commit()
    repo.git("switch", "-qc", "topic")
    commit_file(repo, "other.py")
    review(repo, critique())
    repo.git("switch", "-q", "main")
    commit_file(repo, "pages.py", FIXED_CODE)
    repo.git("switch", "-q", "topic")
    for step in steps:
        repo.git(*step.split())
    assert status(repo) == code


def test_ready_survives_the_merge_of_the_branch_below(repo):
    commit_on_topic(repo)
    repo.git("switch", "-qc", "stacked")
    commit_file(repo, "pages.py", FIXED_CODE)
    review(repo, critique())
    repo.git("branch", "--force", "main", "topic")
    assert status(repo) == 0


def test_half_of_a_rebase_is_no_ready(repo):
    commit_on_topic(repo)
    commit_file(repo, "later.py")
    repo.git("-c", "sequence.editor=sed -i 1s/pick/edit/", "rebase", "-qi", "main")
    summary = review(repo, critique())["summary"]
    assert "This leaves out 1 commit that the rebase has yet to apply." in summary
    assert "review the whole branch before you merge it" in summary
    assert status(repo) == 3


def test_a_running_review_is_no_answer_unless_it_is_waited_for(repo):
    _, gate = held_review(repo, critique())
    running = repo.json("status")
    assert (running["exit"], running["phase"]) == (3, "thinking")
    waiting = repo.start("python3", PACKAGE, "status", "--wait", "--json")
    gate.set()
    assert result_of(waiting)["exit"] == 0


def test_show_verify_and_dismiss_take_the_branchs_review_and_not_the_newest(repo):
    commit_on_topic(repo)
    session_id = review(repo, FINDS_THE_BUG)["session_id"]
    repo.git("switch", "-qc", "other", "main")
    commit_file(repo, "other.py")
    review(repo, critique())
    repo.git("switch", "-q", "topic")
    assert session_id in repo.rebuttal("show", "--format", "json").stdout
    assert repo.json("verify")["session_id"] == session_id
    assert repo.json("dismiss", "O1", "--reason", "Meant.")["session_id"] == session_id
    assert status(repo) == 0


@pytest.mark.parametrize("command", ["show", "verify", "post", "dismiss O1 --reason Meant."])
def test_a_command_without_an_id_says_when_the_branch_has_no_review(repo, command):
    done = repo.rebuttal(*command.split())
    assert done.returncode == 3
    assert "no review yet" in done.stderr


@pytest.mark.parametrize("order", ["ID O1 --reason x", "ID --reason x O1", "--reason x ID O1"])
def test_dismiss_takes_an_id_in_any_order(repo, order):
    session_id = review(repo, FINDS_THE_BUG)["session_id"]
    assert repo.json("dismiss", *order.replace("ID", session_id).split())["readiness"] == "ready"


def test_post_takes_the_branchs_review(repo):
    repo.env["GH_TOKEN"] = "made-up"
    with closing(ScriptedGitHub(repo, push_feature(repo))) as github:
        session_id = review(repo, FINDS_THE_BUG)["session_id"]
        assert repo.json("post")["session_id"] == session_id
        assert github.writes == ["POST"]
