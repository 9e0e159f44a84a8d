"""A review reads all that would be merged, or says that it did not."""

import shutil

import pytest

from support.replies import critique, objection
from support.reviews import (
    BUGGY_LINE,
    FINDS_THE_BUG,
    FIXED_CODE,
    add_remote,
    commit_file,
    commit_on_topic,
    files_reviewed,
    held_review,
    in_shell,
    last_prompt,
    ledger,
    result_of,
    review,
)
from support.world import BUGGY_CODE


@pytest.mark.parametrize("place", ["branch", "detached", "linked worktree"])
def test_an_untracked_note_does_not_hide_the_commits(repo, place):
    commit_on_topic(repo)
    if place == "detached":
        repo.git("switch", "-q", "--detach")
    if place == "linked worktree":
        repo.git("switch", "-q", "main")
        repo.git("worktree", "add", "-q", repo.base / "linked", "topic")
        repo.project = repo.base / "linked"
    repo.write("notes.txt", "Ask about paging.\n")
    result = review(repo, FINDS_THE_BUG)
    assert sorted(result["files_sent"]) == ["notes.txt", "pages.py"]
    assert result["objections"][0]["proof"]["status"] == "reproduced"
    assert "against main" in result["summary"]


@pytest.mark.parametrize("remote", [("origin", "-u"), ("github", "-u"), ("github",)], ids=" ".join)
def test_on_the_trunk_the_unpushed_commits_are_read(repo, remote):
    add_remote(repo, *remote, "main")
    repo.commit()
    repo.write("notes.txt", "Ask about paging.\n")
    assert files_reviewed(repo) == ["notes.txt", "pages.py"]


def test_a_branch_that_is_pushed_is_still_read_whole(repo):
    commit_on_topic(repo)
    add_remote(repo, "origin", "-u", "main", "topic")
    commit_file(repo, "later.py")
    assert files_reviewed(repo) == ["later.py", "pages.py"]


def test_worktree_counts_the_commits_that_it_leaves_out(repo):
    commit_on_topic(repo)
    repo.write("notes.txt", "Ask about paging.\n")
    result = review(repo, critique(), "worktree")
    assert result["files_sent"] == ["notes.txt"]
    assert "leaves out 1 commit" in result["summary"]


@pytest.mark.parametrize(
    "redirection",
    ["> review.txt", "> review.txt 2>&1", "| tee review.txt", "2>&1 | tee review.txt"],
)
def test_the_reviews_own_output_is_no_change(repo, redirection):
    (repo.bin / "tee").symlink_to(shutil.which("tee"))
    commit_on_topic(repo)
    repo.codex.script(critique())
    in_shell(repo, f"rebuttal review --quick {redirection}")
    assert BUGGY_LINE in last_prompt(repo)
    assert "Ready: nothing serious" in (repo.project / "review.txt").read_text()
    assert repo.rebuttal("status").returncode == 0


def test_an_uncommitted_attempt_at_a_fix_keeps_the_branchs_base(repo):
    commit_on_topic(repo)
    review(repo, FINDS_THE_BUG)
    repo.write("pages.py", f"# This should do.\n{BUGGY_CODE}")
    again = review(repo, critique())
    assert BUGGY_LINE in last_prompt(repo)
    assert (again["exit"], again["objections"][0]["proof"]["status"]) == (1, "reproduced")


@pytest.mark.parametrize("name", ["pages.py", "new.py"])
def test_a_file_saved_while_the_reviewer_thinks_is_named_and_not_ready(repo, name):
    process, gate = held_review(repo, critique())
    repo.write(name, "never_sent = 1\n")
    gate.set()
    result = result_of(process)
    assert (result["exit"], result["snapshot"]["changed_since"]) == (3, [name])
    assert f"{name} changed after the review began" in result["summary"]


def test_a_commit_while_the_reviewer_thinks_changes_nothing(repo):
    process, gate = held_review(repo, critique())
    repo.commit()
    gate.set()
    assert result_of(process)["readiness"] == "ready"


@pytest.mark.parametrize("target", [["main"], []])
@pytest.mark.parametrize("remote", ["heroku", "staging"])
def test_a_push_to_a_deployments_main_hides_nothing(repo, remote, target):
    commit_on_topic(repo)
    add_remote(repo, remote, "topic:main")
    assert files_reviewed(repo, *target) == ["pages.py"]


def test_a_project_that_an_enclosing_repository_ignores_is_refused(repo):
    commit_file(repo, ".gitignore", "workspaces/\n")
    folder = repo.write("workspaces/shop/pages.py", BUGGY_CODE).parent
    done = repo.rebuttal("review", "--quick", cwd=folder)
    assert done.returncode == 2
    assert "ignores" in done.stderr
    assert not repo.codex.requests


@pytest.mark.parametrize("is_pushed", [False, True])
def test_a_blocker_still_stands_once_it_is_committed_on_main(repo, is_pushed):
    if is_pushed:
        add_remote(repo, "origin", "-u", "main")
    review(repo, FINDS_THE_BUG)
    repo.commit()
    if is_pushed:
        repo.git("push", "-q")
    for when in ("at once", "after another commit"):
        again = review(repo, critique())
        assert (again["exit"], ledger(again)) == (1, [("O1", "open")]), when
        commit_file(repo, f"{again['session_id']}.py")


def test_a_blocker_still_stands_once_its_branch_is_merged_into_main(repo):
    commit_on_topic(repo)
    review(repo, FINDS_THE_BUG)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "topic")
    again = review(repo, critique())
    assert (again["exit"], ledger(again)) == (1, [("O1", "open")])


def test_work_that_passed_leaves_the_change_once_it_is_committed_on_main(repo):
    repo.write("pages.py", FIXED_CODE)
    review(repo, critique())
    repo.commit()
    assert repo.json("review", "--quick")["summary"].startswith("Nothing to review")


@pytest.mark.parametrize("name", ["sql_gen.py", "schema.gen.py"])
def test_nothing_is_skipped_for_room_while_there_is_room(repo, name):
    repo.settings(context_budget_chars=8000)
    repo.write("large.py", "".join(f"value_{n} = {n}\n" for n in range(300)))
    repo.write(name, "".join(f"query_{n} = {n}\n" for n in range(300)))
    repo.codex.script({**critique(), "times": -1})
    coverage = repo.json("review", "--quick")["coverage"]
    assert (coverage["reviewed"], coverage["skipped"]) == (3, [])


def nested_repository(repo):
    repo.write("inner/lib.py", "inner_work = 1\n")
    for step in ("init -qb main", "add -A", "commit -qm Begin"):
        repo.git("-C", "inner", *step.split())


def test_a_nested_repository_that_is_added_is_read(repo):
    nested_repository(repo)
    repo.git("add", "-A")
    assert review(repo, critique())["exit"] == 0
    assert "+inner_work = 1" in last_prompt(repo)


def test_ones_own_commit_in_a_submodule_is_read(repo):
    nested_repository(repo)
    repo.commit()
    repo.write("inner/lib.py", "inner_work = 2\n")
    repo.git("-C", "inner", "commit", "-qam", "Mine")
    assert review(repo, critique())["exit"] == 0
    assert "+inner_work = 2" in last_prompt(repo)


def test_a_submodules_commit_that_is_not_here_does_not_count_as_read(repo):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},inner")
    (repo.project / "inner").mkdir()
    result = review(repo, critique())
    assert result["exit"] == 3
    assert result["coverage"]["unread"][0]["path"] == "inner"


def test_an_edit_in_a_submodule_after_the_review_is_out_of_date(repo):
    nested_repository(repo)
    repo.git("add", "-A")
    review(repo, critique())
    repo.write("inner/lib.py", "inner_work = 2\n")
    assert repo.json("status")["snapshot"]["changed_since"] == ["inner"]


def test_a_reviewer_is_told_of_a_new_file_that_git_ignores(repo):
    commit_file(repo, ".gitignore", "lib/\n")
    repo.write("lib/pay.js", "export const pay = 1\n")
    repo.write("app.js", "import { pay } from './lib/pay.js'\n")
    review(repo, critique())
    assert "will not be merged, though you can read them: lib/pay.js" in last_prompt(repo)


def test_a_line_outside_a_sparse_checkouts_cone_is_verified_at_its_line(repo):
    commit_file(repo, "far/away.py", "first = 1\n")
    repo.git("switch", "-qc", "topic")
    commit_file(repo, "far/away.py", "first = 1\nsecond = 2\n")
    repo.git("sparse-checkout", "set", "near")
    quotation = {"path": "far/away.py", "line": 2, "quote": "second = 2"}
    script = "! grep -q second far/away.py || exit 20"
    result = review(repo, critique("REVISE", objection(evidence=[quotation], reproduction=script)))
    (finding,) = result["objections"]
    assert finding["evidence"] == [{**quotation, "check": "verified"}]
    assert finding["proof"]["status"] == "reproduced"
