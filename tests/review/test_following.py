"""A finding stays with the lines that it is about, wherever git takes them."""

import pytest

from support.replies import BUG, critique, objection, opening, ruling
from support.reviews import (
    BLOCKER,
    FINDS_THE_BUG,
    FIXED_CODE,
    RESOLVES_IT,
    commit_file,
    commit_on_topic,
    ledger,
    review,
)
from support.world import BUGGY_CODE, GOOD_CODE

NIT = objection("The name is poor.", "minor", [{"path": "a.py", "line": 1, "quote": "print("}])


def assert_the_blocker_stands(world, cwd=None):
    """This reviewer overlooks the bug, so only the score can stop the change."""
    result = review(world, critique(), cwd=cwd)
    blockers = [finding for finding in result["objections"] if finding["severity"] == "blocker"]
    assert [finding["proof"]["status"] for finding in blockers] == ["reproduced"]
    assert result["exit"] == 1


@pytest.fixture
def faulted(repo):
    """The branch `topic` has a blocker, and `feature`, which is checked out, has other work."""
    commit_on_topic(repo)
    review(repo, FINDS_THE_BUG)
    repo.git("switch", "-qc", "feature", "main")
    commit_file(repo, "a.py")
    return repo


@pytest.mark.parametrize("how", ["merge -q topic -m Merge", "cherry-pick topic"])
def test_a_blocker_comes_along_to_a_branch_with_findings_of_its_own(faulted, how):
    review(faulted, critique("AGREE", NIT))
    faulted.git(*how.split())
    assert_the_blocker_stands(faulted)


def test_a_branch_without_that_work_gets_no_blocker(faulted):
    assert ledger(review(faulted, critique())) == []


def test_a_blocker_comes_along_with_a_small_part_of_its_branch(repo):
    buggy = commit_on_topic(repo)
    commit_file(repo, "more.py", "first = 1\nsecond = 2\nthird = 3\n")
    review(repo, FINDS_THE_BUG)
    repo.git("switch", "-q", "main")
    commit_file(repo, "a.py")
    repo.git("switch", "-qc", "hotfix")
    repo.git("cherry-pick", buggy)
    assert_the_blocker_stands(repo)


@pytest.mark.parametrize("way_out", ["withdrawn", "--fresh"])
def test_a_blocker_that_came_along_and_was_set_aside_stays_away(faulted, way_out):
    review(faulted, critique("AGREE", NIT))
    faulted.git("merge", "-q", "topic", "-m", "Merge")
    if way_out == "--fresh":
        review(faulted, critique(), "--fresh")
    else:
        review(faulted, critique(rulings=[ruling("O2", "withdrawn")]))
    for name in ("b.py", "c.py"):
        commit_file(faulted, name)
        assert review(faulted, critique())["exit"] == 0, name


@pytest.fixture
def linked(repo):
    """A linked worktree of the branch `topic`, which has the bug."""
    commit_on_topic(repo)
    repo.git("switch", "-q", "main")
    repo.git("worktree", "add", "-q", repo.base / "linked", "topic")
    return repo.base / "linked"


def test_a_blocker_outlasts_the_worktree_in_which_it_was_found(repo, linked):
    review(repo, FINDS_THE_BUG, cwd=linked)
    repo.git("worktree", "remove", linked)
    repo.git("switch", "-q", "topic")
    assert_the_blocker_stands(repo)


def test_a_ready_gives_way_to_a_later_blocker_from_another_worktree(repo, linked):
    repo.git("switch", "-q", "--ignore-other-worktrees", "topic")
    review(repo, critique())
    review(repo, FINDS_THE_BUG, "--focus", "Paging.", cwd=linked)
    assert repo.json("status")["exit"] == 3


def test_the_same_lines_in_an_unrelated_repository_bring_no_blocker(repo):
    review(repo, FINDS_THE_BUG)
    repo.project = repo.base / "unrelated"
    repo.project.mkdir()
    repo.git("init", "-qb", "main")
    commit_file(repo, "pages.py", GOOD_CODE)
    repo.write("pages.py", BUGGY_CODE)
    assert ledger(review(repo, critique())) == []


def test_a_blocker_stands_once_its_branch_is_squashed_onto_main(repo):
    commit_on_topic(repo)
    review(repo, FINDS_THE_BUG)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "topic")
    repo.commit()
    assert_the_blocker_stands(repo)


def test_a_blocker_stands_once_it_is_amended_into_mains_last_commit(repo):
    commit_file(repo, "a.py")
    review(repo, FINDS_THE_BUG)
    repo.git("commit", "-qa", "--amend", "--no-edit")
    assert_the_blocker_stands(repo)


@pytest.mark.parametrize("is_the_same_tree", [True, False])
def test_a_blocker_is_back_when_its_fix_is_undone(repo, is_the_same_tree):
    commit_on_topic(repo)
    review(repo, FINDS_THE_BUG)
    repo.write("pages.py", FIXED_CODE)
    assert review(repo, RESOLVES_IT)["exit"] == 0
    if not is_the_same_tree:
        commit_file(repo, "a.py")
        assert ledger(review(repo, critique())) == []
    repo.git("checkout", "pages.py")
    assert_the_blocker_stands(repo)


@pytest.fixture
def mended(repo):
    """The branch `topic` had a blocker, which its last review found fixed."""
    commit_on_topic(repo)
    review(repo, FINDS_THE_BUG)
    repo.write("pages.py", FIXED_CODE)
    review(repo, RESOLVES_IT)
    return repo


def test_a_fixed_blocker_is_back_when_its_bug_returns_in_other_words(mended):
    mended.write("pages.py", FIXED_CODE + "# Counts pages.\n")
    assert review(mended, critique())["exit"] == 0
    mended.write("pages.py", BUGGY_CODE.replace("total // size", "int(total / size)"))
    assert_the_blocker_stands(mended)


def test_a_fixed_blocker_stays_fixed_when_a_later_edit_outdates_its_script(mended):
    mended.write("pages.py", FIXED_CODE.replace("last_page", "final_page"))
    result = review(mended, critique())
    assert (result["exit"], ledger(result)) == (0, [("O1", "resolved")])
    assert "its script: broken" in result["summary"]


def test_a_fixed_blocker_stays_fixed_when_its_file_is_renamed(mended):
    mended.git("mv", "pages.py", "paging.py")
    result = review(mended, critique())
    assert (result["exit"], ledger(result)) == (0, [])


def test_a_blocker_follows_its_renamed_file_though_a_backup_has_the_old_name(repo):
    repo.git("restore", ".")
    repo.git("switch", "-qc", "topic")
    commit_file(repo, "calc.py", BUGGY_CODE)
    repo.git("branch", "backup")
    review(repo, critique("REVISE", objection(evidence=[{**BUG, "path": "calc.py"}])))
    repo.git("mv", "calc.py", "paging.py")
    repo.git("commit", "-q", "--amend", "--no-edit")
    result = review(repo, critique())
    assert (result["exit"], ledger(result)) == (1, [("O1", "open")])
    assert result["objections"][0]["evidence"][0]["path"] == "paging.py"


def test_a_fixed_blocker_stays_fixed_if_its_line_is_used_rightly_elsewhere(repo):
    commit_on_topic(repo)
    review(repo, FINDS_THE_BUG)
    repo.write("pages.py", FIXED_CODE)
    review(repo, RESOLVES_IT)
    repo.write("pages.py", FIXED_CODE + BUGGY_CODE.replace("last_page", "full_pages"))
    assert review(repo, critique())["exit"] == 0


def test_a_dismissal_outranks_the_older_review_that_the_finding_came_from(repo):
    review(repo, FINDS_THE_BUG)
    commit_on_topic(repo)
    review(repo, critique())
    repo.rebuttal("dismiss", "O1", "--reason", "Meant.", check=True)
    repo.git("switch", "-qc", "feature", "main")
    commit_file(repo, "a.py")
    review(repo, critique("AGREE", NIT))
    repo.git("merge", "-q", "topic", "-m", "Merge")
    assert review(repo, critique())["exit"] == 0


def test_a_stacked_branch_does_not_hand_back_a_finding_that_it_inherited(repo):
    commit_on_topic(repo)
    review(repo, FINDS_THE_BUG)
    repo.git("switch", "-qc", "stacked")
    commit_file(repo, "a.py")
    review(repo, critique())

    repo.git("switch", "-q", "topic")
    review(repo, critique(rulings=[ruling("O1", "withdrawn")]), "--focus", "Paging.")
    commit_file(repo, "b.py")
    assert review(repo, critique())["exit"] == 0

    repo.git("switch", "-q", "stacked")
    commit_file(repo, "c.py")
    review(repo, critique())
    repo.git("switch", "-q", "topic")
    assert repo.json("status")["exit"] == 0


def test_a_dismissal_holds_when_its_file_is_renamed(repo):
    commit_on_topic(repo)
    review(repo, critique("REVISE", objection(evidence=[BUG])))
    repo.rebuttal("dismiss", "O1", "--reason", "Meant.", check=True)
    repo.git("mv", "pages.py", "paging.py")
    (finding,) = review(repo, critique())["objections"]
    assert finding["status"] == "dismissed"
    assert finding["evidence"][0]["path"] == "paging.py"


@pytest.mark.parametrize("later_reviews", [1, 2])
def test_a_blocker_counts_though_its_review_raised_it_after_a_later_one_ended(repo, later_reviews):
    repo.codex.script(opening(ready=True))
    client = repo.connect()
    started = client.call("review_start", cwd=client.cwd)
    repo.await_quiet()
    for number in range(later_reviews):
        repo.write("other.py", f"other = {number}\n")
        assert review(repo, critique())["readiness"] == "ready"

    repo.codex.script(critique("REVISE"))
    client.call("debate_respond", findings=[BLOCKER], wait_seconds=110)
    status = repo.json("status")
    assert status["exit"] == 3
    assert f"review {started['session_id'][:8]} has since found a fault" in status["summary"]
    assert_the_blocker_stands(repo)
