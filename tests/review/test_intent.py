"""What reviewers are told: the task, the plan, the focus, and a brief that fits the turn."""

import json
import shlex

import pytest

from rebuttal.planning import for_review
from support import plans
from support.replies import critique, objection, opening, proposal
from support.reviews import add_remote, commit_on_topic
from support.world import BUGGY_CODE, GOOD_CODE

PLAN = """# Paging

### S1 Count the first page
Covers: R1
Files: pages.py
Verify: `grep -q first_page pages.py`

### S2 Look at it
Covers: R2
Verify: Open the list and turn to the last page.
"""


def quick(repo, *flags, step=None):
    repo.codex.script(step or critique())
    return repo.json("review", "--quick", *flags)


def told(repo):
    return repo.codex.requests[-1].prompt


@pytest.fixture
def planned(repo):
    repo.write(".rebuttal/plans/paging/master-plan.md", PLAN)
    repo.write(
        ".rebuttal/plans/paging/architecture.md", plans.ARCHITECTURE + "\n## Aside\nUNRELATED"
    )
    return repo


def test_both_reviewers_get_the_task_and_the_focus(repo):
    repo.codex.script(opening(ready=True))
    repo.claude.script(proposal())
    summary = repo.json("review", "--task", "Count whole pages.", "--focus", "Rounding")["summary"]
    for vendor, api in repo.apis.items():
        request = api.requests[0]
        assert "<task>\nCount whole pages.\n</task>" in request.prompt, vendor
        assert "<focus>\nRounding\n</focus>" in request.prompt, vendor
        assert "Hold the change to the task" in request.prompt, vendor
    assert "The task: Count whole pages." in summary


def test_the_next_review_remembers_them_until_they_are_cleared(planned):
    quick(planned, "--task", "THE TASK", "--focus", "THE FOCUS", "--plan", ".rebuttal/plans/paging")
    planned.write("pages.py", GOOD_CODE + "first_page = 1\n")
    assert quick(planned)["checks"][0]["status"] == "proved"
    assert all(text in told(planned) for text in ("THE TASK", "THE FOCUS", "S1 Count"))

    assert quick(planned, "--focus", "", "--plan", "")["checks"] == []
    assert "THE TASK" in told(planned)
    assert "THE FOCUS" not in told(planned)

    quick(planned, "--fresh")
    assert "THE TASK" not in told(planned)


def test_a_finished_task_does_not_follow_the_next_work_on_the_trunk(repo):
    quick(repo, "--task", "THE TASK")
    repo.commit()
    repo.write("other.py", "x = 1\n")
    quick(repo)
    assert "THE TASK" not in told(repo)


@pytest.mark.parametrize("is_kept", [True, False], ids=["kept", "thrown away"])
def test_a_review_of_only_some_later_work_hands_the_task_and_the_plan_on(repo, is_kept):
    commit_on_topic(repo)
    plan = repo.write("~/plan.md", PLAN)
    quick(repo, "--task", "THE TASK", "--plan", plan)
    later_work = repo.write("other.py", "x = 1\n")
    quick(repo, "worktree")
    if not is_kept:
        later_work.unlink()
    assert quick(repo)["checks"][0]["status"] == "failing"
    assert "THE TASK" in told(repo)


def test_a_check_that_failed_is_remembered_until_it_passes(repo):
    quick(repo, "--check", "test -e done.txt")
    assert quick(repo)["readiness"] == "not_ready"
    repo.write("done.txt", "Done.\n")
    assert [check["status"] for check in quick(repo)["checks"]] == ["proved"]
    assert quick(repo)["checks"] == []


def test_a_check_that_failed_is_forgotten_with_its_work(repo):
    quick(repo, "--check", "test -e done.txt")
    repo.git("restore", ".")
    repo.write("other.py", "x = 1\n")
    assert quick(repo)["checks"] == []


def test_a_task_does_not_follow_the_next_staged_work_on_an_unpushed_trunk(repo):
    add_remote(repo, "origin", "main")
    quick(repo, "worktree", "--task", "THE TASK")
    repo.commit()
    repo.write("other.py", "x = 1\n")
    repo.git("add", "-A")
    quick(repo, "staged")
    assert "THE TASK" not in told(repo)


def test_another_check_replaces_one_that_failed(repo):
    quick(repo, "--check", "mistyped")
    assert quick(repo, "--check", "true")["readiness"] == "ready"


def test_another_task_gets_a_new_review_and_the_same_one_does_not(repo):
    assert "reused" not in quick(repo, "--task", "One.")
    assert "reused" in quick(repo)
    assert "reused" not in quick(repo, "--task", "Two.")


@pytest.mark.parametrize(
    "path", [".rebuttal/plans/paging", ".rebuttal/plans/paging/master-plan.md"]
)
def test_a_plan_brings_its_requirements_and_its_verify_lines(planned, path):
    result = quick(planned, "--plan", path)
    assert "R1: The last page is counted." in told(planned)
    assert "UNRELATED" not in told(planned)
    assert [(c["claim"], c["source"], c["status"]) for c in result["checks"]] == [
        ("S1 Count the first page", "plan", "failing"),
        ("S2 Look at it", "plan", "not_run"),
    ]
    assert result["summary"].startswith("Not ready: 1 check fails.")
    assert "is no command" in result["summary"]


@pytest.mark.parametrize(
    ("verify", "status"),
    [
        ("`true` and `false`", "failing"),
        ("Run `true`, which should print `nothing`.", "holds"),
        ("\n```sh\nfalse\ntrue\n```", "failing"),
        ("LANG=C true", "holds"),
        ("Run `true` and then `false`", "failing"),
        ("`true` and `false` both pass", "failing"),
        ("run `true`", "holds"),
        ("Run the tests with `false`", "failing"),
        ("Run `true` and `pages.py` still exists", "holds"),
        ("\n```console\n$ echo fine\nfine\n```", "holds"),
        ("manually, in the browser", "not_run"),
        ("check that the page loads", "not_run"),
    ],
)
def test_a_host_may_pass_the_plan_as_text_and_verify_lines_are_read_as_meant(repo, verify, status):
    repo.codex.script(critique())
    client = repo.connect()
    result = client.call(
        "review_start", cwd=client.cwd, quick=True, plan=f"Do it.\n\nVerify: {verify}\n"
    )
    assert [check["status"] for check in result["checks"]] == [status]


@pytest.mark.parametrize(
    ("verify", "script"),
    [
        ("\n- Run `make`\n- Run `make test`", "make && make test"),
        ("\n- `make` passes\n- `make test` passes", "make && make test"),
        ("\n1. `make`\n2. `make test`", "make && make test"),
        ("\n1. make\n2. make test", "set -e\nmake\nmake test"),
        ("`make` passes, and `make test` exits 0", "make && make test"),
        ("`make` (build), `make test` (unit)", "make && make test"),
        ("Run `make` in the top folder, then run `pytest`.", "make && pytest"),
        ("Manually: log in to staging, then run `./deploy.sh staging`.", ""),
        ("Check that it has `items` and `cursor` (null at the end).", ""),
        ("Run `make`. Both `test_empty` and `test_full` pass.", "make"),
        ("Run `make`. To roll back, run `git reset --hard`.", "make"),
        ("Run `make`, which prints `one` and `two`", "make"),
        ("`make` passes and `total` is 3. Do not run `deploy`.", "make"),
    ],
)
def test_every_command_of_a_verify_line_is_run_and_nothing_else(verify, script):
    (check,) = for_review.of_text(f"### S1 Build\nVerify: {verify}\n").checks
    assert check.script == script


@pytest.mark.parametrize(
    ("path", "cause"),
    [("nowhere.md", "no plan at"), (".env", "credential"), ("empty.md", "is empty")],
)
def test_a_plan_that_cannot_be_sent_is_refused_before_any_turn(repo, path, cause):
    repo.write(".env", "A=b")
    repo.write("empty.md", "\n")
    done = repo.rebuttal("review", "--plan", path)
    assert (done.returncode, repo.codex.requests) == (2, [])
    assert cause in done.stderr


def test_a_pull_requests_title_and_text_are_its_intent(repo):
    commits = {"baseRefOid": repo.git("rev-parse", "HEAD"), "headRefOid": repo.commit(), "url": ""}
    details = {**commits, "title": "THE TITLE", "body": "THE TEXT"}
    repo.fake("gh", f"echo {shlex.quote(json.dumps(details))}")
    quick(repo, "pr:7")
    assert "<pull_request>\nTHE TITLE\n\nTHE TEXT\n</pull_request>" in told(repo)


def test_a_promise_that_is_not_kept_does_not_read_as_an_old_fault(repo):
    missing = critique("REVISE", objection("There is no first page.", reproduction="exit 20"))
    assert "pre-existing" in quick(repo, step=missing)["summary"]
    promised = quick(repo, "--fresh", "--task", "Add first_page.", step=missing)
    assert "(fails before and after)" in promised["summary"]
    assert "pre-existing" not in promised["report"]


def test_the_brief_holds_only_what_applies(repo):
    quick(repo)
    for absent in ("guidelines", "last review", "the task", "the focus"):
        assert absent not in told(repo), absent
    assert "removed lines guaranteed" in told(repo)
    assert "show you the result" not in told(repo)


@pytest.mark.real_cli
def test_the_brief_says_what_the_sandbox_has(repo):
    quick(repo)
    assert "On PATH: python3 3.9" in told(repo)


def test_the_diff_has_line_numbers_and_a_quotation_may_copy_them(repo):
    quote = "3 +    return total // size"
    copied = objection(evidence=[{"path": "pages.py", "line": 3, "quote": quote}])
    result = quick(repo, step=critique("REVISE", copied))
    assert f"\n  -    return (total + size - 1) // size\n{quote}\n" in told(repo)
    assert result["objections"][0]["evidence"][0]["check"] == "verified"


def test_a_long_hunk_is_marked_every_ten_lines(repo):
    repo.write("pages.py", BUGGY_CODE + "".join(f"line_{n} = 0\n" for n in range(4, 200)))
    quick(repo)
    assert "\n+line_149 = 0\n[line 150]\n+line_150 = 0\n" in told(repo)


@pytest.mark.parametrize(
    ("settings", "flags", "efforts"),
    [
        ({}, [], ("high", "high")),
        ({"review_reasoning": "medium"}, [], ("medium", "medium")),
        ({"review_reasoning": None}, [], (None, None)),
        ({"reviewers": {"codex": {"reasoning": "low"}}}, [], ("low", "high")),
        (
            {"reviewers": {"codex": {"reasoning": "low"}}},
            ["--reasoning", "xhigh"],
            ("xhigh", "xhigh"),
        ),
    ],
)
def test_reviews_think_hard_unless_the_user_has_chosen(repo, settings, flags, efforts):
    repo.settings(**settings)
    repo.codex.script(opening(ready=True))
    repo.claude.script(proposal())
    repo.rebuttal("review", *flags, check=True)
    assert (repo.codex.requests[0].effort, repo.claude.requests[0].effort) == efforts


def test_a_debate_keeps_the_clis_own_effort(repo):
    repo.codex.script(critique())
    repo.quick()
    assert repo.codex.requests[0].effort is None
    assert "checks" not in repo.codex.requests[0].schema["properties"]
