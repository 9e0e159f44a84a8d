"""Nothing is Fixed unless the work is still here, has changed, and passes its script."""

import json
import os

import pytest

from support.replies import BUG, SCRIPT, answer, critique, objection, opening, ruling
from support.reviews import (
    BLOCKER,
    FINDS_THE_BUG,
    FIXED_CODE,
    RESOLVES_IT,
    add_remote,
    commit_file,
    commit_on_topic,
    held_review,
    last_prompt,
    ledger,
    review,
)
from support.world import BUGGY_CODE, GOOD_CODE

SIGNATURE = "def last_page(total, size):"
HARMLESS_EDIT = "# Counts pages.\n"


def assert_not_here(world, session_id):
    result = world.json("verify", session_id)
    assert result["exit"] == 3
    assert "the change is not here" in result["summary"]
    stored = json.loads(world.rebuttal("show", session_id, "--format", "json").stdout)
    assert stored["objections"][0]["proof"]["status"] == "reproduced"


@pytest.mark.parametrize("switch", ["main", "--detach main", "--detach HEAD~1"])
def test_leaving_the_branch_is_no_fix(repo, switch):
    repo.git("switch", "-qc", "topic")
    commit_file(repo, "other.py")
    repo.commit()
    session_id = review(repo, FINDS_THE_BUG)["session_id"]
    repo.git("switch", "-q", *switch.split())
    assert_not_here(repo, session_id)


def test_another_branch_that_changes_the_same_line_is_no_fix(repo):
    commit_on_topic(repo)
    session_id = review(repo, FINDS_THE_BUG)["session_id"]
    repo.git("switch", "-qc", "rival", "main")
    commit_file(repo, "pages.py", FIXED_CODE)
    assert_not_here(repo, session_id)


@pytest.mark.parametrize("stash", ["stash", "stash -u", "stash push pages.py"])
def test_a_stash_is_no_fix(repo, stash):
    repo.write("other.py", "other = 1\n")
    session_id = review(repo, FINDS_THE_BUG)["session_id"]
    repo.git(*stash.split())
    assert_not_here(repo, session_id)


def test_stashing_only_the_unstaged_part_of_a_file_is_no_fix(repo):
    repo.write("pages.py", HARMLESS_EDIT + GOOD_CODE)
    repo.git("add", "pages.py")
    repo.write("pages.py", HARMLESS_EDIT + BUGGY_CODE)
    session_id = review(repo, FINDS_THE_BUG)["session_id"]
    repo.git("stash", "--keep-index")
    assert_not_here(repo, session_id)


def test_a_stash_is_no_fix_though_another_of_its_lines_is_edited_anew(repo):
    repo.write("pages.py", BUGGY_CODE.replace(SIGNATURE, f"{SIGNATURE}  # one"))
    session_id = review(repo, FINDS_THE_BUG)["session_id"]
    repo.git("stash")
    repo.write("pages.py", GOOD_CODE.replace(SIGNATURE, f"{SIGNATURE}  # another"))
    assert_not_here(repo, session_id)


GUARDED = "def check(size):\n    assert size > 0\n    return size\n"
UNGUARDED = GUARDED.replace("    assert size > 0\n", "")
FAILS_UNGUARDED = "! grep -q check pages.py || grep -q assert pages.py || exit 20"
MISSES_THE_GUARD = critique("REVISE", objection("It takes 0.", reproduction=FAILS_UNGUARDED))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([], "stash"),
        (["commit -qam Unguard"], "switch -q --detach HEAD~1"),
        (["switch -qc upper", "commit -qam Unguard"], "switch -q topic"),
    ],
)
def test_leaving_work_that_only_removed_a_line_is_no_fix(repo, before, after):
    repo.write("pages.py", GOOD_CODE + GUARDED)
    commit_on_topic(repo)
    repo.write("pages.py", GOOD_CODE + UNGUARDED)
    for step in before:
        repo.git(*step.split())
    session_id = review(repo, MISSES_THE_GUARD)["session_id"]
    repo.git(*after.split())
    assert_not_here(repo, session_id)


def test_putting_a_removed_line_back_is_a_fix(repo):
    repo.write("pages.py", GOOD_CODE + GUARDED)
    commit_on_topic(repo)
    repo.write("pages.py", GOOD_CODE + UNGUARDED)
    review(repo, MISSES_THE_GUARD)
    repo.git("restore", "pages.py")
    assert repo.json("verify")["exit"] == 0


@pytest.mark.parametrize(
    "steps",
    [["switch -q main", "merge -q --squash topic"], ["switch -qc v2", "commit -q --amend -m V2"]],
)
def test_adding_a_line_is_a_fix_on_a_rewritten_copy_of_the_branch(repo, steps):
    repo.write("pages.py", GOOD_CODE + UNGUARDED)
    commit_on_topic(repo)
    session_id = review(repo, MISSES_THE_GUARD)["session_id"]
    for step in steps:
        repo.git(*step.split())
    repo.write("pages.py", GOOD_CODE + GUARDED)
    assert repo.json("verify", session_id)["exit"] == 0


def test_a_stash_is_no_fix_though_the_work_was_reworded_first(repo):
    repo.write("pages.py", HARMLESS_EDIT + GOOD_CODE)
    commit_on_topic(repo)
    repo.write("pages.py", HARMLESS_EDIT + GOOD_CODE + "last_page = lambda t, s: t // s\n")
    session_id = review(repo, FINDS_THE_BUG)["session_id"]
    repo.write("pages.py", HARMLESS_EDIT + GOOD_CODE + "last_page = lambda a, b: a // b\n")
    repo.git("stash")
    assert_not_here(repo, session_id)


def test_verify_names_the_folder_that_it_checked_if_there_are_several(repo):
    session_id = review(repo, FINDS_THE_BUG)["session_id"]
    repo.git("worktree", "add", "-q", repo.base / "linked")
    summary = repo.json("verify", session_id, cwd=repo.base / "linked")["summary"]
    assert f"the working tree in {repo.project}" in summary.replace("\\", "")


def test_stashing_an_untracked_file_is_no_fix(repo):
    repo.write("new.py", "broken = True\n")
    found = objection(reproduction="test ! -e new.py || exit 20")
    session_id = review(repo, critique("REVISE", found))["session_id"]
    repo.git("stash", "push", "-u", "new.py")
    assert_not_here(repo, session_id)


@pytest.mark.parametrize(
    "steps",
    [
        [],
        ["stash", "stash apply"],
        ["commit -qam Work", "branch backup", "reset -q HEAD~1"],
        ["commit -qam Work", "switch -qc repair"],
    ],
)
def test_a_real_fix_is_fixed_wherever_copies_of_the_bug_remain(repo, steps):
    repo.git("switch", "-qc", "topic")
    review(repo, FINDS_THE_BUG)
    for step in steps:
        repo.git(*step.split())
    repo.write("pages.py", FIXED_CODE)
    done = repo.rebuttal("verify")
    assert done.returncode == 0
    assert done.stdout.startswith("Fixed")


def test_a_script_that_only_sometimes_fails_is_not_fixed_while_nothing_has_changed(repo):
    luck = repo.base / "luck"
    script = f"test -e {luck} || {SCRIPT}"
    review(repo, critique("REVISE", objection(evidence=[BUG], reproduction=script)))
    luck.touch()
    for step in ("status", "commit -qam Work"):
        repo.git(*step.split())
        result = repo.json("verify")
        assert result["exit"] == 1
        assert "both passed and failed" in result["summary"]
    repo.write("notes.txt", "An edit, which makes a new tree.\n")
    assert repo.json("verify")["exit"] == 3


def test_a_lucky_pass_after_an_edit_elsewhere_is_no_fix(repo):
    os.mkfifo(repo.base / "exits")
    script = f"grep -q 'total // size' pages.py || exit 0; read n < {repo.base}/exits; exit $n"
    with (repo.base / "exits").open("r+b", buffering=0) as exits:
        exits.write(b"20\n0\n0\n20\n")
        review(repo, critique("REVISE", objection(evidence=[BUG], reproduction=script)))
        repo.write("notes.txt", "Ask about paging.\n")
        assert repo.json("verify")["failing"] == ["O1"]


@pytest.mark.parametrize(
    ("code", "flags"),
    [("import time; time.sleep(600)\n", []), ("def (\n", []), (FIXED_CODE, ["--no-run"])],
    ids=["hangs", "breaks", "is not run"],
)
def test_a_ruling_does_not_resolve_a_finding_whose_script_has_not_passed(repo, code, flags):
    review(repo, FINDS_THE_BUG)
    repo.write("pages.py", code)
    repo.settings(reproduction_timeout_seconds=1)
    result = review(repo, RESOLVES_IT, *flags)
    assert (result["exit"], ledger(result)) == (1, [("O1", "open")])
    assert "Fixed" not in result["summary"]


def test_a_ruling_does_not_resolve_a_finding_in_a_file_neither_touched_nor_sent(repo):
    review(repo, critique("REVISE", objection(evidence=[BUG])))
    repo.commit()
    repo.write("other.py", "other = 1\n")
    result = review(repo, RESOLVES_IT, "worktree")
    assert (result["exit"], ledger(result)) == (1, [("O1", "open")])


def test_a_ruling_does_not_resolve_a_finding_when_only_a_commit_was_made(repo):
    repo.git("switch", "-qc", "topic")
    review(repo, critique("REVISE", objection(evidence=[BUG])))
    repo.commit()
    result = review(repo, RESOLVES_IT, "--reasoning", "medium")
    assert (result["exit"], ledger(result)) == (1, [("O1", "open")])


def test_a_withdrawn_blocker_is_shown_with_the_reason_and_its_scripts_result(repo):
    review(repo, FINDS_THE_BUG)
    repo.write("other.py", "other = 1\n")
    summary = review(repo, critique(rulings=[ruling("O1", "withdrawn", "It is meant.")]))["summary"]
    for text in ("Withdrawn: O1", "The last page is lost.", "It is meant.", "script: reproduced"):
        assert text in summary


def test_a_new_bug_marked_the_same_as_a_dismissed_one_is_shown_and_run(repo):
    review(repo, FINDS_THE_BUG)
    repo.rebuttal("dismiss", "O1", "--reason", "Meant.", check=True)
    repo.write("other.py", "other = 1\n")
    script = "test ! -e other.py || exit 20"
    result = review(repo, critique("REVISE", objection("New.", reproduction=script, same_as="O1")))
    assert (result["exit"], ledger(result)) == (1, [("O1", "dismissed"), ("O2", "open")])
    assert result["objections"][1]["proof"]["status"] == "reproduced"


def test_the_next_reviewer_sees_this_versions_run(repo):
    review(repo, FINDS_THE_BUG)
    repo.write("pages.py", FIXED_CODE)
    result = review(repo, RESOLVES_IT)
    assert '"status": "fixed"' in last_prompt(repo)
    assert "got 1" not in last_prompt(repo)
    assert result["exit"] == 0
    assert "Fixed: O1, and its script now passes" in result["summary"]


def test_a_pass_is_added_to_the_failing_run_and_the_headline_agrees(repo):
    first = review(repo, FINDS_THE_BUG)
    repo.write("pages.py", FIXED_CODE)
    verified = repo.json("verify")
    proof = verified["objections"][0]["proof"]
    failure = {"tree": first["snapshot"]["id"], "exit": 20, "output": "expected 2, got 1\n"}
    assert (proof["tree"], proof["other_runs"]) == (verified["snapshot"]["id"], [failure])
    report = repo.rebuttal("show").stdout
    assert "got 1" in report
    assert "got 2" in report
    assert "1 blocker is fixed" in report
    assert "blocker stands" not in report


def test_introduced_says_what_the_script_gave_on_the_base(repo):
    repo.write("new.py", "")
    scripts = [SCRIPT, "exit 20", "test -e new.py && exit 20"]
    found = [objection(f"Claim {n}.", reproduction=script) for n, script in enumerate(scripts)]
    result = review(repo, critique("REVISE", *found))
    assert [f["proof"]["introduced"] for f in result["objections"]] == [True, False, None]


def test_verify_fetches_a_pull_requests_new_push(repo):
    base, head = repo.git("rev-parse", "HEAD"), commit_on_topic(repo)
    origin = add_remote(repo, "origin", "main", "topic:refs/pull/7/head")
    repo.git("clone", "-q", origin, repo.base / "maintainer")

    def as_maintainer(head, *arguments):
        details = {"baseRefOid": base, "headRefOid": head, "url": "https://x.test/a/b/pull/7"}
        repo.fake("gh", f"echo '{json.dumps(details)}'")
        return repo.json(*arguments, cwd=repo.base / "maintainer")

    repo.codex.script(FINDS_THE_BUG)
    session_id = as_maintainer(head, "review", "pr:7", "--quick", "--run")["session_id"]
    fix = commit_file(repo, "pages.py", FIXED_CODE)
    repo.git("push", "-q", "origin", "topic:refs/pull/7/head")
    verified = as_maintainer(fix, "verify", session_id)
    assert verified["exit"] == 0
    assert fix[:10] in verified["summary"]


@pytest.mark.parametrize(
    ("target", "step"), [("staged", "restore --staged pages.py"), ("main...HEAD", "reset HEAD~1")]
)
def test_taking_the_work_back_into_the_working_tree_is_no_fix(repo, target, step):
    repo.git("switch", "-qc", "topic")
    commit_file(repo, "other.py")
    repo.write("other.py", HARMLESS_EDIT)
    repo.git("add", "-A")
    if target != "staged":
        repo.commit()
    session_id = review(repo, FINDS_THE_BUG, target)["session_id"]
    repo.git(*step.split())
    assert_not_here(repo, session_id)


def test_a_hosts_next_round_is_refused_while_the_work_is_in_a_stash(repo):
    repo.write("other.py", HARMLESS_EDIT)
    repo.codex.script(opening(objections=[BLOCKER]), critique("REVISE"), RESOLVES_IT)
    client = repo.connect()
    client.call("review_start", cwd=client.cwd)
    client.call("debate_respond", findings=[], wait_seconds=110)
    repo.git("stash")
    refused = client.call("debate_respond", answers=[answer("O1", "accept")])
    assert "a stash holds the reviewed work on pages.py" in refused["error"]["message"]

    repo.git("stash", "pop")
    repo.git("stash", "push", "--include-untracked", "other.py")  # No finding is about this one.
    repo.write("pages.py", FIXED_CODE)
    fixed = client.call("debate_respond", answers=[answer("O1", "accept")], wait_seconds=110)
    assert fixed["readiness"] == "ready"


def test_verify_does_not_pass_a_review_that_is_still_running(repo):
    _, gate = held_review(repo, FINDS_THE_BUG)
    done = repo.rebuttal("verify")
    gate.set()
    assert done.returncode == 3
    assert "still running" in done.stderr
