"""Findings' scripts within a review. test_sandbox.py covers what a script can and cannot do."""

import json
import sys
from types import SimpleNamespace

import pytest

from support.replies import BUG, SCRIPT, answer, critique, objection, opening, proposal, ruling
from support.sandboxes import install_srt, processes_naming
from support.world import GOOD_CODE, World, eventually

PROVABLE = objection(evidence=[BUG], reproduction=SCRIPT)
FIXED_CODE = GOOD_CODE + "# Rounds up.\n"


def statuses(result):
    return [finding["proof"] and finding["proof"]["status"] for finding in result["objections"]]


@pytest.fixture(scope="module", params=["worktree", "staged"])
def every_ending(request):
    """A review, in a real sandbox, whose findings' scripts end in every way that they can."""
    if sys.platform != "linux":
        pytest.skip("A world needs Linux.")
    scripts = ["exit 20", "true", "python3 -c 'import nowhere'", "sleep 600", None]
    others = [objection(f"Claim {n}.", "minor", reproduction=s) for n, s in enumerate(scripts)]
    with World() as world:
        world.plant_bug()
        world.settings(reproduction_timeout_seconds=5)
        world.git("add", "-A")
        world.codex.script(critique("REVISE", PROVABLE, *others))
        result = world.json("review", request.param, "--quick")
        reports = {
            form: world.rebuttal("show", result["session_id"], "--format", form).stdout
            for form in ("text", "md", "html")
        }
        return SimpleNamespace(
            result=result,
            reports=reports,
            copies=list(world.tmp.glob("rebuttal-*")),
            git_status=world.git("status", "--porcelain"),
        )


@pytest.mark.real_cli
def test_each_ending_of_a_script_has_its_status(every_ending):
    expected = ["reproduced", "pre_existing", "not_reproduced", "broken", "broken", None]
    assert statuses(every_ending.result) == expected


@pytest.mark.real_cli
def test_no_ending_of_a_script_closes_its_finding(every_ending):
    assert {finding["status"] for finding in every_ending.result["objections"]} == {"open"}


@pytest.mark.real_cli
def test_the_result_holds_a_scripts_run_on_each_tree(every_ending):
    proof = every_ending.result["objections"][0]["proof"]
    assert proof["change"] == {"exit": 20, "output": "expected 2, got 1\n"}
    assert proof["base"] == {"exit": 0, "output": "expected 2, got 2\n"}


@pytest.mark.real_cli
def test_the_summary_says_what_reproduced_means(every_ending):
    summary = every_ending.result["summary"]
    assert "`pages.py:3` (reproduced)" in summary
    assert "a model's script passes before your change and fails after it" in summary


@pytest.mark.real_cli
def test_every_report_shows_the_script_and_both_outputs(every_ending):
    for form, report in every_ending.reports.items():
        assert "pages.last_page(11, 10)" in report, form
        assert "got 1" in report, form
        assert "got 2" in report, form


@pytest.mark.real_cli
def test_scripts_leave_nothing_behind(every_ending):
    assert not every_ending.copies
    assert every_ending.git_status == "M  pages.py"


def test_both_sides_see_each_result_and_scripts_run_again_after_a_change(repo):
    resolved = critique(rulings=[ruling("O1", "resolved")])
    repo.claude.script(
        opening(objections=[PROVABLE]),
        critique("REVISE"),
        critique("REVISE", rulings=resolved["reply"]["rulings"]),
        resolved,
    )
    client = repo.connect("codex-mcp-client")
    client.call("debate_start", cwd=client.cwd, diff="worktree")
    assert statuses(client.call("debate_respond", findings=[])) == ["reproduced"]
    assert "expected 2, got 1" in repo.claude.requests[1].prompt

    repo.write("pages.py", GOOD_CODE.replace("size - 1", "0"))
    no_fix = client.call("debate_respond", answers=[answer("O1", "accept")])
    assert no_fix["objections"][0]["status"] == "accepted"
    assert "still shows" in str(no_fix["warnings"])

    repo.write("pages.py", FIXED_CODE)
    fixed = client.call("debate_respond")
    assert (fixed["readiness"], statuses(fixed)) == ("ready", ["fixed"])
    assert "Fixed: O1, and its script now passes." in fixed["summary"]


@pytest.mark.real_cli
def test_a_terminals_proposer_is_asked_for_scripts_too(repo):
    repo.codex.script(opening(ready=True), critique())
    repo.claude.script(proposal(findings=[PROVABLE]))
    assert statuses(repo.json("review")) == ["reproduced"]
    assert "exits 20" in json.dumps(repo.claude.requests[0].schema)


def test_without_a_diff_a_script_runs_on_the_working_tree_alone(repo):
    repo.codex.script(critique("REVISE", PROVABLE))
    (finding,) = repo.quick()["objections"]
    assert (finding["proof"]["status"], finding["proof"]["base"]) == ("reproduced", None)


def test_verify_spends_no_turn_and_leaves_readiness_to_a_review(repo):
    design = objection("A point of design.", "major")
    repo.codex.script(critique("REVISE", PROVABLE, design))
    session = repo.json("review", "--quick")["session_id"]

    failing = repo.rebuttal("verify", session[:8])
    assert failing.returncode == 1
    assert failing.stdout.startswith("Not fixed: the defect still shows for O1.")

    # O2 has no script, so a fix of O1 cannot settle it.
    repo.write("pages.py", FIXED_CODE)
    unknown = repo.json("verify", session)
    assert unknown["exit"] == 3
    assert unknown["unverified"] == ["O2"]
    assert statuses(unknown) == ["fixed", None]

    repo.rebuttal("dismiss", session, "O2", "--reason", "As intended.", check=True)
    assert repo.json("verify", session)["exit"] == 0
    assert repo.connect().call("debate_verify", session_id=session)["passed"]

    stored = repo.json("resume", session)
    assert stored["readiness"] == "not_ready"
    assert statuses(stored)[0] == "fixed"
    assert len(repo.codex.requests) == 1


def test_no_run_holds_for_verify_too_until_it_is_given_run(repo):
    repo.codex.script(critique("REVISE", PROVABLE))
    off = repo.json("review", "--quick", "--no-run")
    assert statuses(off) == ["not_run"]
    assert statuses(repo.json("verify", off["session_id"])) == ["not_run"]
    assert statuses(repo.json("verify", off["session_id"], "--run")) == ["reproduced"]


def test_the_user_can_run_scripts_against_the_setting_and_a_host_cannot(repo):
    repo.codex.script({**critique("REVISE", PROVABLE), "times": -1})
    repo.settings(run_reproductions=False)
    client = repo.connect()
    asked = client.debate(diff="worktree", quick=True, run=True)
    assert statuses(asked) == ["not_run"]
    assert statuses(client.call("debate_verify", run=True)) == ["not_run"]
    assert "run_reproductions" in asked["summary"]

    assert statuses(repo.json("review", "--quick", "--fresh", "--run")) == ["reproduced"]


def test_a_pull_requests_scripts_need_the_flag(repo):
    base = repo.git("rev-parse", "HEAD")
    details = {
        "baseRefOid": base,
        "headRefOid": repo.commit(),
        "url": "https://example.test/a/b/pull/7",
    }
    repo.fake("gh", f"echo '{json.dumps(details)}'")
    repo.codex.script({**critique("REVISE", PROVABLE), "times": -1})
    assert "stranger's code" in repo.json("review", "pr:7", "--quick")["summary"]
    assert statuses(repo.json("review", "pr:7", "--quick", "--run")) == ["reproduced"]


@pytest.mark.real_cli
def test_with_no_sandbox_nothing_runs_and_srt_serves_once_it_is_there(repo):
    repo.uninstall("codex")
    marker = repo.base / "ran"
    script = f"touch {marker}; {SCRIPT}"
    repo.claude.script({**critique("REVISE", objection(reproduction=script)), "times": -1})
    result = repo.json("review", "--quick")
    assert (result["exit"], statuses(result)) == (1, ["not_run"])
    assert "npm install" in result["summary"]
    assert "Scripts cannot be run" in repo.rebuttal("doctor").stdout

    install_srt(repo)
    assert statuses(repo.json("verify", result["session_id"])) == ["reproduced"]
    assert "Sandbox for scripts: srt" in repo.rebuttal("doctor").stdout
    assert not marker.exists()


@pytest.mark.real_cli
@pytest.mark.parametrize("target", ["worktree", "HEAD~1..HEAD"])
def test_a_script_is_denied_what_a_reviewer_is_and_its_output_is_masked(repo, target):
    repo.git("stash")
    repo.write(".rebuttal/config.json", {"hidden_paths": ["teams"]})
    names = [
        repo.write(name, "never-to-be-seen") for name in ("teams/a", "mine/b", ".env", "~/.netrc")
    ]
    repo.commit()
    repo.git("stash", "pop")
    if target != "worktree":
        repo.commit()
    repo.settings(hidden_paths=["mine"])

    key = "printf 'ghp_%s\\n' " + "a1B2" * 9
    script = f"cat pages.py teams/a mine/b .env {' '.join(map(str, names))}; {key}"
    repo.codex.script(critique("REVISE", objection(reproduction=script)))
    proof = repo.json("review", target, "--quick")["objections"][0]["proof"]
    for tree in ("change", "base"):
        output = proof[tree]["output"]
        assert "def last_page" in output, tree
        assert "[masked]" in output, tree
        assert "never-to" not in output, tree


@pytest.mark.real_cli
def test_a_crash_during_a_run_loses_nothing_and_leaves_nothing(repo):
    repo.codex.script(critique("REVISE", objection(reproduction="sleep 654")))
    session = repo.connect().debate(diff="worktree", quick=True, wait_seconds=0)["session_id"]
    eventually(lambda: processes_naming("sleep\0" + "654"), "the script")
    repo.kill_worker()
    eventually(lambda: not list(repo.tmp.glob("rebuttal-*")), "the copies to go")
    repo.settings(reproduction_timeout_seconds=1)
    resumed = repo.json("resume", session)
    assert resumed["exit"] == 1
    assert statuses(resumed) == ["broken"]
    assert len(repo.codex.requests) == 1


def test_a_scripts_made_up_password_is_not_masked_into_a_false_failure(repo):
    script = 'password="hunter22"; test "$password" = hunter22 || exit 20'
    repo.codex.script(critique("REVISE", objection(reproduction=script)))
    (finding,) = repo.json("review", "--quick")["objections"]
    assert (finding["reproduction"], finding["proof"]["status"]) == (script, "not_reproduced")
