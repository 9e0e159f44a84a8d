"""Other people's work is not reviewed as the user's."""

import json
import re

import pytest

from support.replies import critique
from support.reviews import (
    add_remote,
    commit_file,
    commit_on_topic,
    files_reviewed,
    last_prompt,
    review,
)
from support.world import ROOT


@pytest.fixture
def clean(repo):
    repo.git("restore", ".")
    return repo


@pytest.fixture
def stack(clean):
    """topic-b is checked out, and is stacked on topic-a."""
    for name in ("a", "b"):
        clean.git("switch", "-qc", f"topic-{name}")
        commit_file(clean, f"{name}.py")
    return clean


def answer_as_gh(world, **details):
    world.fake("gh", f"echo '{json.dumps(details)}'")


@pytest.mark.parametrize(
    "setting",
    [
        "branch --set-upstream-to topic-a",
        "branch --set-upstream-to origin/topic-a",
        "config branch.topic-b.gh-merge-base topic-a",
    ],
)
def test_a_stacked_branch_is_compared_with_the_parent_that_it_names(stack, setting):
    add_remote(stack, "origin", "main", "topic-a")
    stack.git(*setting.split())
    result = review(stack, critique())
    assert result["files_sent"] == ["b.py"]
    assert "topic-a" in result["summary"]
    assert stack.rebuttal("status").returncode == 0


def test_an_open_pull_request_names_the_parent(stack):
    add_remote(stack, "origin", "main", "topic-a", "topic-b")
    answer_as_gh(stack, baseRefName="topic-a", state="OPEN")
    assert files_reviewed(stack) == ["b.py"]
    assert stack.rebuttal("status").returncode == 0


def test_a_closed_pull_request_names_no_parent(stack):
    add_remote(stack, "origin", "main", "topic-a", "topic-b")
    answer_as_gh(stack, baseRefName="topic-a", state="CLOSED")
    assert files_reviewed(stack) == ["a.py", "b.py"]


def test_a_branchs_own_copy_under_another_name_is_no_parent(stack):
    add_remote(stack, "origin", "-u", "main", "topic-b:users/me/b")
    commit_file(stack, "c.py")
    assert files_reviewed(stack) == ["a.py", "b.py", "c.py"]


@pytest.mark.parametrize("source", ["upstream", "acme"])
def test_a_forks_stale_main_is_no_base(clean, source):
    add_remote(clean, "origin", "-u", "main")
    commit_file(clean, "theirs.py")
    add_remote(clean, source, "main")
    clean.git("reset", "-q", "--hard", "origin/main")
    clean.git("switch", "-qc", "topic", f"{source}/main")
    commit_file(clean, "mine.py")
    assert files_reviewed(clean) == ["mine.py"]
    clean.git("push", "-qu", "origin", "topic")
    assert files_reviewed(clean) == ["mine.py"]


def test_a_branch_cut_from_develop_is_compared_with_develop(clean):
    clean.git("switch", "-qc", "develop")
    commit_file(clean, "theirs.py")
    add_remote(clean, "origin", "main", "develop")
    clean.git("switch", "-qc", "topic")
    commit_file(clean, "mine.py")
    assert files_reviewed(clean) == ["mine.py"]


def test_trying_a_branch_out_on_develop_hides_none_of_it(clean):
    clean.git("switch", "-qc", "topic")
    commit_file(clean, "tried.py")
    add_remote(clean, "origin", "main", "topic:develop")
    commit_file(clean, "later.py")
    assert files_reviewed(clean) == ["later.py", "tried.py"]


@pytest.mark.parametrize("target", [[], ["main"]])
def test_in_the_middle_of_merging_main_its_work_is_left_out(clean, target):
    clean.git("branch", "topic")
    commit_file(clean, "shared.py", "side = 'main'\n")
    commit_file(clean, "theirs.py")
    clean.git("switch", "-q", "topic")
    commit_file(clean, "shared.py", "side = 'topic'\n")
    assert clean.run("git", "merge", "main").returncode == 1
    clean.write("shared.py", "side = 'both'\n")
    assert files_reviewed(clean, *target) == ["shared.py"]
    assert "+side = 'both'" in last_prompt(clean)


def test_a_two_dot_range_warns_that_main_has_moved_on(clean):
    clean.git("branch", "topic")
    commit_file(clean, "their_fix.py")
    clean.git("switch", "-q", "topic")
    commit_file(clean, "mine.py")
    assert "main has moved on" in review(clean, critique(), "main..HEAD")["summary"]
    assert "main has moved on" in last_prompt(clean)


def test_the_hook_picks_the_parent_that_a_review_would(stack):
    add_remote(stack, "origin", "main")
    stack.git("config", "branch.topic-b.gh-merge-base", "topic-a")
    stack.env.update(
        PRE_COMMIT_LOCAL_BRANCH="refs/heads/topic-b",
        PRE_COMMIT_FROM_REF=stack.git("rev-parse", "main"),
    )
    stack.codex.script(critique())
    done = stack.run(ROOT / "scripts/pre_push.sh", "--quick", "--json", check=True)
    assert json.loads(done.stdout)["files_sent"] == ["b.py"]


@pytest.mark.parametrize("pull_request", ["", "7"])
def test_the_action_leaves_out_develop_for_a_branch_cut_from_it(clean, pull_request):
    clean.git("switch", "-qc", "develop")
    commit_file(clean, "theirs.py")
    clean.git("switch", "-qc", "topic")
    head = commit_file(clean, "mine.py")
    origin = add_remote(clean, "origin", "main", "develop", "topic")
    clean.git("clone", "-q", "--depth=1", "-b", "topic", f"file://{origin}", clean.base / "runner")
    clean.project = clean.base / "runner"
    clean.env.update(
        dict.fromkeys(("TARGET", "BEFORE", "RUN"), ""),
        BASE="develop" if pull_request else "main",
        PULL_REQUEST=pull_request,
        HEAD=head,
        ARGUMENTS="--quick",
        GITHUB_REF="refs/pull/7/merge" if pull_request else "refs/heads/topic",
        GITHUB_OUTPUT=str(clean.tmp / "output"),
        GITHUB_STEP_SUMMARY=str(clean.tmp / "summary"),
        RUNNER_TEMP=str(clean.tmp),
    )
    clean.codex.script(critique())
    clean.run(ROOT / "scripts/action.sh", "review", check=True)
    assert "mine.py" in last_prompt(clean)
    assert "+print('theirs.py')" not in last_prompt(clean)


def test_a_renamed_branchs_old_upstream_is_not_its_parent(repo):
    repo.git("switch", "-qc", "topic")
    repo.commit()
    origin = add_remote(repo, "origin", "main", "topic")
    clone = repo.base / "clone"
    repo.git("clone", "-q", origin, clone)
    repo.git("-C", clone, "switch", "-q", "topic")
    repo.git("-C", clone, "branch", "-m", "paging")
    assert files_reviewed(repo, cwd=clone) == ["pages.py"]


@pytest.mark.parametrize(
    "steps",
    [
        ["clone -q --single-branch -b topic {origin} ."],
        ["init -q", "remote add origin {origin}", "fetch -q origin topic", "switch -q topic"],
    ],
    ids=["cloned", "fetched"],
)
def test_a_clone_of_one_branch_is_not_ready_until_it_has_the_trunk(repo, steps):
    commit_on_topic(repo)
    origin = add_remote(repo, "origin", "main", "topic")
    repo.project = repo.base / "clone"
    repo.project.mkdir()
    for step in steps:
        repo.git(*step.format(origin=origin).split())
    repo.write("notes.txt", "A note.\n")
    result = review(repo, critique())
    assert result["summary"].startswith("Incomplete: the branch's commits went unread")
    assert repo.json("status")["exit"] == 3

    advice = re.search(r"`(git remote .*?)`", repo.rebuttal("status").stdout.replace("\n", " "))
    repo.run("sh", "-ec", advice[1], check=True)
    assert files_reviewed(repo) == ["notes.txt", "pages.py"]


def test_the_branch_that_a_repository_began_on_needs_no_other_trunk(repo):
    repo.git("branch", "-m", "dev")
    add_remote(repo, "origin", "dev")
    assert review(repo, critique())["readiness"] == "ready"
