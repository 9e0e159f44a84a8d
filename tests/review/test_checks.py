"""Ready comes with evidence: checks, run on both trees."""

import json
import os
import shlex
import threading

import pytest

from support.replies import BUG, answer, critique, objection, opening, proposal, ruling
from support.world import BUGGY_CODE, GOOD_CODE, eventually

ROUNDS_UP = "python3 -c 'import pages; assert pages.last_page(11, 10) == 2; print(\"1 passed\")'"
HAS_FIRST_PAGE = "python3 -c 'import pages; assert pages.first_page() == 1'"
FEATURE = GOOD_CODE + "\n\ndef first_page():\n    return 1\n"


def with_checks(step, *scripts):
    checks = [{"claim": f"Claim {n}", "script": script} for n, script in enumerate(scripts, 1)]
    return {"reply": {**step["reply"], "checks": checks}}


def quick(repo, *flags, step=None):
    repo.codex.script(step or critique())
    return repo.json("review", "--quick", *flags)


def statuses(result):
    return [(check["source"], check["status"]) for check in result["checks"]]


def in_the_base(repo, **team):
    repo.write(".rebuttal/config.json", team)
    repo.git("add", ".rebuttal")
    repo.git("commit", "-qm", "Team settings")


@pytest.fixture
def feature(repo):
    """A sound change, which adds a function."""
    repo.write("pages.py", FEATURE)
    return repo


def test_ready_shows_what_was_proved_and_what_holds(feature):
    in_the_base(feature, checks=[ROUNDS_UP])
    feature.codex.script(with_checks(opening(ready=True), HAS_FIRST_PAGE))
    feature.claude.script(with_checks(proposal(), "true", ROUNDS_UP))
    done = feature.rebuttal("review", check=True)
    headline, proved, project, _ = done.stdout.splitlines()[:4]
    assert headline == "Ready: nothing serious found, and 3 checks pass."
    assert proved == "  proved  Claim 1  fails before, passes after"
    assert project.startswith("  holds   python3 -c")
    assert project.endswith("  1 passed")
    assert (len(feature.codex.requests), len(feature.claude.requests)) == (1, 1)


def test_the_result_and_every_report_hold_each_checks_runs(feature):
    result = quick(feature, "--check", HAS_FIRST_PAGE)
    (check,) = result["checks"]
    assert check["claim"] == HAS_FIRST_PAGE
    assert check["script"] == HAS_FIRST_PAGE
    assert check["source"] == "user"
    assert check["status"] == "proved"
    assert check["change"] == {"exit": 0, "output": ""}
    assert check["base"]["exit"] == 1
    for form in ("text", "md", "html"):
        assert "AttributeError" in feature.rebuttal("show", "--format", form).stdout, form


def test_a_ready_with_no_run_behind_it_says_so(feature):
    assert quick(feature)["summary"].startswith(
        "Ready: nothing serious found, but no check was run."
    )


def test_a_regression_blocks_though_both_agree_and_costs_no_turn(repo):
    repo.codex.script(with_checks(opening(ready=True), ROUNDS_UP))
    repo.claude.script(proposal())
    result = repo.json("review")
    assert result["exit"] == 1
    assert statuses(result) == [("reviewer", "regressed")]
    assert result["usage"]["turns"] == 2
    (finding,) = result["objections"]
    assert (finding["severity"], finding["proof"]["introduced"]) == ("blocker", True)
    assert "AssertionError" in result["summary"]


def test_a_regression_is_verified_and_then_closed_by_its_check(repo):
    quick(repo, "--check", ROUNDS_UP)
    assert repo.json("verify")["failing"] == ["O1"]
    repo.write("pages.py", FEATURE)
    assert repo.json("verify")["exit"] == 0
    later = quick(repo)
    assert (later["exit"], statuses(later)) == (0, [("user", "holds")])
    assert "Fixed: O1, and its check now passes." in later["summary"]


@pytest.mark.parametrize("decision", ["resolved", "withdrawn"])
def test_no_reviewer_can_close_a_regression(repo, decision):
    quick(repo, "--check", ROUNDS_UP)
    repo.write("pages.py", BUGGY_CODE + "# No fix.\n")
    later = quick(repo, step=critique(rulings=[ruling("O1", decision)]))
    assert (later["exit"], [finding["id"] for finding in later["objections"]]) == (1, ["O1"])


def test_a_dismissed_regression_blocks_again_only_if_it_fails_in_a_new_way(repo):
    in_the_base(repo, checks=["! grep -h FAILED *.log"])
    repo.write("a.log", "FAILED test_a in 12 ms\n")
    quick(repo)
    assert repo.json("dismiss", "O1", "--reason", "Known.")["readiness"] == "ready"

    repo.write("a.log", "FAILED test_a in 345 ms\n")
    assert quick(repo)["exit"] == 0

    repo.write("b.log", "FAILED test_b in 12 ms\n")
    again = quick(repo)
    assert again["exit"] == 1
    assert "No longer dismissed: O1" in again["summary"]


def test_a_check_that_fails_once_is_no_regression(feature):
    # No run can leave a trace for the next, so the test tells each one how to end.
    pipe = feature.base / "statuses"
    os.mkfifo(pipe)
    script = f"grep -q first_page pages.py || exit 0; read status < {pipe}; exit $status"
    with open(os.open(pipe, os.O_RDWR), "wb", buffering=0) as statuses_to_come:
        statuses_to_come.write(b"1\n0\n")
        result = quick(feature, "--check", script)
    assert (result["exit"], statuses(result)) == (0, [("user", "holds")])
    assert "it failed once, and passed when run alone" in result["summary"]


@pytest.mark.parametrize(
    ("script", "readiness", "told"),
    [
        ("echo 2 failed; false", "not_ready", "fails before and after: 2 failed"),
        ("no-such-program", "incomplete", "not found"),
        ("sleep 600", "incomplete", "more time"),
        (
            "while :; do cat pages.py pages.py pages.py pages.py /dev/zero; done",
            "incomplete",
            "it printed more than",
        ),
    ],
    ids=["fails", "cannot start", "hangs", "floods"],
)
def test_a_check_that_people_asked_for_must_pass_and_the_findings_are_kept(
    feature, script, readiness, told
):
    feature.settings(check_timeout_seconds=1 if "sleep" in script else 60)
    result = quick(feature, "--check", script, step=critique("AGREE", objection(severity="minor")))
    assert (result["readiness"], statuses(result)) == (readiness, [("user", "failing")])
    assert told in result["summary"]
    assert "The last page is lost." in result["summary"]


def test_a_reviewers_check_that_fails_on_both_shows_nothing(feature):
    result = quick(feature, step=with_checks(critique(), "false"))
    assert (result["exit"], statuses(result)) == (0, [("reviewer", "failing")])
    assert "but no check backs that up" in result["summary"]
    assert "shows nothing" in result["summary"]


def test_a_reviewer_cannot_make_a_required_check_its_own(feature):
    result = quick(feature, "--check", "false", step=with_checks(critique(), "false"))
    assert (result["exit"], statuses(result)) == (1, [("user", "failing")])


def test_the_teams_checks_come_from_the_base(repo):
    in_the_base(repo, checks=[ROUNDS_UP])
    repo.write(".rebuttal/config.json", {"checks": ["true"]})
    assert statuses(quick(repo)) == [("project", "regressed")]


def test_known_checks_run_while_the_reviewers_think(feature):
    gate = threading.Event()
    feature.codex.script({**critique(), "gate": gate})
    client = feature.connect()
    session = client.call(
        "review_start", cwd=client.cwd, quick=True, checks=["true"], wait_seconds=0
    )["session_id"]
    eventually(lambda: "checks_ran" in [event["type"] for event in feature.events(session)])
    gate.set()
    assert statuses(client.call("debate_wait")) == [("user", "holds")]


@pytest.mark.real_cli
def test_the_host_is_told_where_scripts_run_and_its_checks_are_run(feature):
    feature.codex.script(opening(ready=True))
    client = feature.connect()
    started = client.call(
        "review_start", cwd=client.cwd, checks=[{"claim": "Early", "script": "true"}]
    )
    assert started["phase"] == "your_turn"
    assert "python3 3.9" in started["where_scripts_run"]

    result = client.call(
        "debate_respond", findings=[], checks=[{"claim": "Mine", "script": HAS_FIRST_PAGE}]
    )
    assert result["readiness"] == "ready"
    assert statuses(result) == [("reviewer", "holds"), ("reviewer", "proved")]


def test_checks_run_again_on_a_fix_within_the_review(repo):
    repo.codex.script(
        with_checks(opening(objections=[objection(evidence=[BUG])]), ROUNDS_UP),
        critique("REVISE"),
        critique(rulings=[ruling("O1", "resolved")]),
    )
    client = repo.connect()
    client.call("review_start", cwd=client.cwd)
    assert statuses(client.call("debate_respond", findings=[])) == [("reviewer", "regressed")]

    repo.write("pages.py", FEATURE)
    fixed = client.call("debate_respond", answers=[answer("O1", "accept")])
    assert (fixed["readiness"], statuses(fixed)) == ("ready", [("reviewer", "holds")])


def test_a_sealed_readings_checks_stay_sealed(feature):
    feature.codex.script(with_checks(opening(ready=True), "echo SEALED"))
    client = feature.connect()
    session = client.call("review_start", cwd=client.cwd)["session_id"]
    assert "SEALED" not in f"{client.call('debate_wait')} {feature.events(session)}"
    assert "SEALED" in client.call("debate_respond", findings=[])["summary"]


def test_with_no_run_checks_are_listed_with_the_reason_and_none_is_asked_for(repo):
    result = quick(repo, "--no-run", "--check", ROUNDS_UP)
    assert (result["exit"], statuses(result)) == (0, [("user", "not_run")])
    assert "but no check was run" in result["summary"]
    assert "--run runs them" in result["summary"]

    request = repo.codex.requests[0]
    assert "checks" not in request.schema["properties"]
    assert "No script is run" in request.prompt


def test_a_strangers_pull_request_runs_no_check_without_the_flag(repo):
    in_the_base(repo, checks=[ROUNDS_UP])
    details = {"baseRefOid": repo.git("rev-parse", "HEAD"), "headRefOid": repo.commit(), "url": ""}
    repo.fake("gh", f"echo {shlex.quote(json.dumps(details))}")
    assert statuses(quick(repo, "pr:7")) == [("project", "not_run")]
    assert statuses(quick(repo, "pr:7", "--run")) == [("project", "regressed")]


def test_a_check_cannot_read_hidden_paths_or_write_in_the_project(feature):
    secret = feature.write("private/notes.txt", "never-to-be-seen")
    feature.settings(hidden_paths=["private"])
    script = f"cat private/notes.txt {secret}; touch made {feature.project}/made; true"
    assert "never-to-be-seen" not in str(quick(feature, "--check", script))
    assert not (feature.project / "made").exists()


def test_an_empty_check_is_refused_before_any_turn(feature):
    done = feature.rebuttal("review", "--check", " ")
    assert done.returncode == 2
    assert feature.codex.requests == []
    assert "A check is empty" in done.stderr


def test_a_broken_script_shows_its_last_line_and_the_remedy(repo):
    broken = objection(reproduction="python3 -c 'import tomllib'")
    summary = quick(repo, step=critique("REVISE", broken))["summary"]
    assert "O1's script broke: ModuleNotFoundError: No module named 'tomllib'" in summary
    assert "first on PATH" in summary


@pytest.mark.real_cli
def test_both_real_clis_bring_checks_and_think_hard(feature):
    feature.env["CLAUDE_CODE_EFFORT_LEVEL"] = "low"
    feature.codex.script(with_checks(opening(ready=True), HAS_FIRST_PAGE))
    feature.claude.script(with_checks(proposal(), ROUNDS_UP))
    result = feature.json("review")
    assert result["exit"] == 0
    assert sorted(statuses(result)) == [("reviewer", "holds"), ("reviewer", "proved")]
    for vendor, api in feature.apis.items():
        request = api.requests[0]
        assert request.effort == "high", vendor
        assert "checks" in request.schema["properties"], vendor
        assert "python3 3.9" in request.prompt, vendor


def test_a_check_that_failed_runs_again_once_its_dependency_is_installed(repo):
    repo.write(".gitignore", "node_modules\n")
    repo.write("node_modules/one/index.js", "")
    repo.codex.script({**critique(), "times": -1})
    command = ("review", "--quick", "--check", "test -f node_modules/two/index.js")
    assert repo.json(*command)["readiness"] == "not_ready"
    repo.write("node_modules/two/index.js", "")
    assert repo.json(*command)["readiness"] == "ready"


def test_a_check_that_passed_runs_again_when_an_excluded_file_changes(repo):
    repo.write("page.snap", "good\n")
    repo.codex.script({**critique(), "times": -1})
    command = ("review", "--quick", "--exclude", "*.snap", "--check", "grep good page.snap")
    assert repo.json(*command)["readiness"] == "ready"
    repo.write("page.snap", "bad\n")
    assert repo.json(*command)["readiness"] == "not_ready"


def test_a_relative_pythonpath_leads_into_the_copy(repo):
    repo.write("src/sizes.py", "PAGE = 10\n")
    repo.env["PYTHONPATH"] = "src"
    repo.codex.script(critique())
    result = repo.json("review", "--quick", "--check", "python3 -c 'import sizes'")
    assert statuses(result) == [("user", "proved")]


def test_the_summary_counts_a_reviewers_checks_that_are_past_the_limit(feature):
    result = quick(feature, step=with_checks(critique(), *(f"true {n}" for n in range(12))))
    assert len(result["checks"]) == 10
    assert "Not run: 2 checks past a reviewer's first 10." in result["summary"]
