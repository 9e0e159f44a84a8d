"""What a review tells its user and its host, before, during and after."""

import json
import re

import pytest

from support.replies import BUG, SCRIPT, answer, critique, objection, opening, proposal, ruling
from support.reviews import FIXED_CODE, commit_file, commit_on_topic, review
from support.world import BUGGY_CODE, GOOD_CODE

BLOCKER = objection(evidence=[BUG], reproduction=SCRIPT)


@pytest.fixture
def summary(repo):
    long_claim = "unmistakable " * 200
    repo.codex.script(critique("REVISE", {**BLOCKER, "claim": long_claim}))
    return repo.json("review", "--quick")["summary"]


def test_a_summary_ends_with_the_next_step_and_the_cost(summary):
    *_, step, cost = filter(None, summary.splitlines())
    assert "Next: fix O1 and review again" in step
    assert re.search(r"Spent: 1 turn, [\d,]+ tokens in and [\d,]+ out\.", cost)


def test_a_summary_shows_the_scripts_last_line(summary):
    assert "expected 2, got 1" in summary


def test_a_long_claim_is_cut_between_words(summary):
    assert set(re.findall(r"\bunm\w*", summary)) == {"unmistakable"}
    assert summary.count("unmistakable") < 200


def test_a_summary_names_no_command_that_a_plugins_user_lacks(summary):
    assert not re.search(r"rebuttal \w", summary)


@pytest.mark.parametrize(
    ("arguments", "step"),
    [
        ([], "run your tests, commit what is uncommitted, then merge it."),
        (["main"], "run your tests, commit what is uncommitted, then merge it."),
        (["worktree"], "review the whole branch before you merge it."),
        (["HEAD"], "review the whole branch before you merge it."),
        (["--path", "notes.md"], "review the whole branch before you merge it."),
    ],
)
def test_only_a_review_of_the_whole_branch_advises_a_merge(repo, arguments, step):
    repo.git("switch", "-qc", "topic")
    repo.commit()
    repo.write("notes.md", "Not yet committed.\n")
    repo.codex.script(critique())
    assert f"Next: {step}" in repo.json("review", "--quick", *arguments)["summary"]


@pytest.mark.parametrize(
    ("commits", "step"),
    [
        ("HEAD~1..HEAD", "review the whole branch before you merge it."),
        ("HEAD~2..HEAD", "run your tests, then merge it."),
    ],
)
def test_a_range_advises_a_merge_only_if_it_has_all_the_branchs_commits(repo, commits, step):
    commit_on_topic(repo)
    commit_file(repo, "later.py")
    assert f"Next: {step}" in review(repo, critique(), commits)["summary"]


def test_a_finding_that_is_fixed_needs_no_advice_on_verifying_or_dismissing(repo):
    review(repo, critique("REVISE", BLOCKER))
    repo.write("pages.py", FIXED_CODE)
    repo.rebuttal("verify", check=True)
    printed = repo.rebuttal("status").stdout
    assert "1 blocker is fixed" in printed
    assert "rebuttal verify" not in printed
    assert "rebuttal dismiss" not in printed


def test_a_terminal_is_told_its_commands_after_the_summary(repo):
    repo.codex.script(critique("REVISE", BLOCKER))
    verify, dismiss, show = repo.rebuttal("review", "--quick").stdout.splitlines()[-3:]
    assert verify.endswith("rebuttal verify")
    assert dismiss.endswith("rebuttal dismiss O1 --reason TEXT")
    assert show.startswith("The whole report: rebuttal show ")


def test_the_turns_announced_are_an_upper_bound(repo):
    """Nobody gives in, and every answer has to be restated."""
    prose = {"text": "I have thoughts."}
    repo.codex.script(prose, opening(objections=[objection(evidence=[BUG])]))
    repo.claude.script(prose, proposal())
    for number in range(3):
        another = objection(f"Fault {number}.")
        repo.codex.script(prose, critique("REVISE", another, rulings=[ruling("O1", "upheld")]))
        repo.claude.script(prose, proposal(f"Version {number}.", answer("O1")))

    done = repo.rebuttal("review", "--rounds", "2", "--json")
    announced = int(re.search(r"About to spend 2 turns, and at most (\d+)", done.stderr)[1])
    assert json.loads(done.stdout)["usage"]["turns"] == announced


def review_and_fix(repo, tool, **arguments):
    """Every result that a host is given, for one blocker that it accepts and fixes."""
    repo.write("pages.py", BUGGY_CODE)
    repo.codex.script(
        opening("My view of the change. " * 20, objections=[BLOCKER]),
        critique("REVISE", summary="What I make of it now. " * 20),
        critique(rulings=[ruling("O1", "resolved")]),
    )
    client = repo.connect()
    results = [client.call(tool, cwd=client.cwd, **arguments)]
    results.append(client.call("debate_respond", findings=[], wait_seconds=110))
    repo.write("pages.py", GOOD_CODE + "# Rounds up.\n")
    results.append(
        client.call("debate_respond", answers=[answer("O1", "accept")], wait_seconds=110)
    )
    assert results[-1]["readiness"] == "ready"
    return results


def test_review_start_says_each_thing_once_and_debate_start_keeps_its_released_keys(repo):
    terse = review_and_fix(repo, "review_start")
    whole = review_and_fix(repo, "debate_start", recheck=True, fresh=True)

    (to_answer,) = terse[1]["objections"]
    assert to_answer["evidence"][0]["quote"] == BUG["quote"]
    assert json.dumps(terse[1]).count(BLOCKER["claim"]) == 1
    assert {"opening", "reply", "files_sent", "summary"} <= whole[1].keys()
    assert len(json.dumps(terse)) <= len(json.dumps(whole)) / 2


def test_a_script_that_node_gave_up_on_shows_its_error_and_not_nodes_version(repo):
    script = "node -e \"require('left-pad')\""
    repo.codex.script(critique("REVISE", objection(reproduction=script)))
    summary = repo.json("review", "--quick")["summary"]
    assert "script broke: Error: Cannot find module 'left-pad'" in summary
