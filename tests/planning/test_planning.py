"""The plan_* tools, with the files written as the agents would write them."""

import threading
import time
from pathlib import Path

import pytest

from support import plans
from support.replies import CODEX_TRIES

BROKEN = plans.PLAN.replace("After: S1", "After: S9")


class Planning:
    def __init__(self, world, **arguments):
        self.world, self.client = world, world.connect()
        self.started = self.client.call(
            "plan_start", cwd=self.client.cwd, task="Fix paging", **arguments
        )
        self.folder = Path(self.started["folder"])

    def write(self, name, text):
        time.sleep(0.02)  # a file's time is coarse, and agents are never this quick
        (self.folder / name).write_text(text)
        return self.client.call("plan_check")

    def up_to_the_plan(self):
        self.write("architecture.md", plans.ARCHITECTURE)
        self.write("conservative_plan.md", "SAFE PLAN")
        self.write("aggressive_plan.md", "FAST PLAN")
        return self.write("debate_resolution.md", plans.RESOLUTION)

    def up_to_approval(self):
        self.up_to_the_plan()
        self.write("master-plan.md", plans.PLAN)
        self.write("plan_validation.md", "**Verdict:** PASS")
        return self.write("architecture-handoff.md", "THE BRIEF")


def state(result):
    return result["stage"], result["attempt"], result["passed"]


def test_an_earlier_plan_is_never_overwritten(repo):
    first, second = Planning(repo), Planning(repo)
    assert (first.folder.name, second.folder.name) == ("fix-paging", "fix-paging-2")
    assert first.folder.parent == repo.project / ".rebuttal/plans"


def test_a_plan_cannot_be_put_outside_the_folder_of_plans(repo):
    client = repo.connect()
    escaping = client.call("plan_start", cwd=client.cwd, task="../../etc/passwd")
    assert Path(escaping["folder"]).parent == repo.project / ".rebuttal/plans"
    assert "error" in client.call("plan_start", cwd=client.cwd, folder=str(repo.home))


def test_planners_wait_for_numbered_requirements(repo):
    planning = Planning(repo)
    assert planning.write("architecture.md", "# Still thinking")["stage"] == "architect"
    agents = planning.write("architecture.md", plans.ARCHITECTURE)["agents"]
    assert [agent["name"] for agent in agents] == ["planner-conservative", "planner-aggressive"]
    assert "persona" not in agents[0]  # Claude Code has the agents already


def test_three_distinct_plans_are_three_attempts(repo):
    planning = Planning(repo)
    planning.up_to_the_plan()
    first = planning.write("master-plan.md", BROKEN)
    assert state(first) == ("revise", 1, False)
    assert "S9" in first["agents"][0]["prompt"]
    other_line_ends = planning.write("master-plan.md", BROKEN.replace("\n", "\r\n"))
    assert state(other_line_ends) == ("revise", 1, False)

    assert state(planning.write("master-plan.md", plans.PLAN)) == ("validator", 2, False)
    undecided = planning.write("plan_validation.md", "Verdict: PASS or FAIL")
    assert state(undecided) == ("validator", 2, False)
    assert state(planning.write("plan_validation.md", "Verdict: FAIL")) == ("revise", 2, False)

    # The old verdict says nothing of the new plan, though the same words written anew do.
    assert state(planning.write("master-plan.md", plans.PLAN + "More.")) == ("validator", 3, False)
    last = planning.write("plan_validation.md", "Verdict: FAIL")
    assert state(last) == ("stuck", 3, False)
    assert last["problems"]
    assert "agents" not in last

    assert state(planning.write("master-plan.md", BROKEN + "Mine.")) == ("user_edit", 3, False)


def test_an_unresolved_disagreement_goes_back_to_the_debater(repo):
    planning = Planning(repo)
    planning.up_to_the_plan()
    planning.write("debate_resolution.md", "### D1 Open\n")
    agents = planning.write("master-plan.md", plans.PLAN)["agents"]
    assert [agent["name"] for agent in agents] == ["debater"]
    resolved = planning.write("debate_resolution.md", plans.RESOLUTION)
    assert state(resolved) == ("validator", 1, False)


def test_a_users_edit_voids_the_pass_and_costs_no_attempt(repo):
    planning = Planning(repo)
    assert state(planning.up_to_approval()) == ("approval", 1, True)

    edited = planning.write("master-plan.md", BROKEN)
    assert state(edited) == ("user_edit", 1, False)
    assert "agents" not in edited
    assert (planning.folder / "master-plan.md").read_text() == BROKEN
    (kept,) = planning.folder.glob("architecture-handoff*")
    assert ".void-" in kept.name
    assert kept.read_text() == "THE BRIEF"

    # Undoing the edit brings back the pass and the brief.
    assert state(planning.write("master-plan.md", plans.PLAN)) == ("approval", 1, True)
    assert (planning.folder / "architecture-handoff.md").read_text() == "THE BRIEF"

    # A sound edit goes to the validator, and a failure there goes back to the user.
    assert state(planning.write("master-plan.md", plans.PLAN + "Mine.")) == ("validator", 1, False)
    assert state(planning.write("plan_validation.md", "Verdict: FAIL")) == ("user_edit", 1, False)
    assert state(planning.write("plan_validation.md", "Verdict: PASS")) == ("brief", 1, True)


def test_approving_a_plan_that_failed_keeps_its_problems_in_view(repo):
    planning = Planning(repo)
    planning.up_to_approval()
    planning.write("master-plan.md", BROKEN)
    approved = planning.client.call("plan_check", approved=True)
    assert state(approved) == ("approved", 1, False)
    assert approved["problems"][0]["id"] == "S2"
    assert "did not pass" in approved["next"]


def test_no_validate_skips_only_the_validator(repo):
    planning = Planning(repo, validate=False)
    planning.up_to_the_plan()
    assert planning.write("master-plan.md", BROKEN)["stage"] == "revise"
    assert state(planning.write("master-plan.md", plans.PLAN)) == ("brief", 2, True)


def test_an_interrupted_run_goes_on_from_its_files_even_without_its_session(repo):
    planning = Planning(repo)
    planning.up_to_the_plan()
    planning.write("master-plan.md", BROKEN)
    planning.write("master-plan.md", plans.PLAN)

    client = repo.connect("codex-mcp-client")
    resumed = client.call("plan_start", cwd=client.cwd, folder=".rebuttal/plans/fix-paging")
    assert state(resumed) == ("validator", 2, False)
    assert "You are the validator" in resumed["agents"][0]["persona"]

    repo.rebuttal("prune", "--all", check=True)
    assert client.call("plan_start", cwd=client.cwd, folder="fix-paging")["stage"] == "validator"


@pytest.mark.parametrize("has_git", [True, False])
def test_changes_are_a_warning_before_approval_and_compared_with_the_plan_after(world, has_git):
    if has_git:
        world.plant_bug()
    else:
        world.write("pages.py", "")
    planning = Planning(world)
    assert "not ready" in planning.client.call("plan_check", approved=True)["error"]["message"]
    assert "warnings" not in planning.up_to_approval()
    world.write("pages.py", "too early")
    assert "pages.py" in planning.client.call("plan_check")["warnings"][0]

    planning.client.call("plan_check", approved=True)
    world.write("pages.py", "half implemented")
    assert planning.client.call("plan_check")["untouched_files"] == ["tests/test_pages.py"]

    for name in ("pages.py", "tests/test_pages.py", "extra.py"):
        world.write(name, "implemented")
    after = planning.client.call("plan_check")
    assert after["unplanned_files"] == ["extra.py"]
    assert "warnings" not in after
    assert after["untouched_files"] == []
    assert "`folder` as plan" in after["next"]
    assert after["verify"][1] == {"id": "S2", "verify": "pytest tests/test_pages.py"}


@pytest.mark.real_cli
def test_codex_plans_blind_and_answers_the_debater(repo):
    gate = threading.Event()
    repo.codex.script(
        {"shell": "cat pages.py .rebuttal/plans/*/conservative_plan.md", "gate": gate},
        {"text": "CODEX PLAN"},
        {"text": "I KEEP IT"},
    )
    planning = Planning(repo, vs="codex")
    call = planning.client.call
    assert "architecture.md is complete" in call("plan_ask")["error"]["message"]

    step = planning.write("architecture.md", plans.ARCHITECTURE)
    assert len(step["agents"]) == 1
    assert "plan_ask" in step["next"]

    planning.write("conservative_plan.md", "SAFE PLAN")
    assert [call("plan_ask", wait_seconds=0)["phase"] for _ in range(2)] == ["thinking"] * 2
    gate.set()
    assert call("plan_ask")["independence"] == "cross_vendor"

    assert (planning.folder / "codex_plan.md").read_text() == "CODEX PLAN\n"
    seen = repo.codex.requests[1].everything
    assert "R1: The last page" in seen
    assert "last_page" in seen
    assert "SAFE PLAN" not in seen

    # The debater's question gets an answer, which does not replace the plan.
    assert "codex_plan.md" in call("plan_check")["agents"][0]["prompt"]
    assert call("plan_ask", message="Why?")["reply"] == "I KEEP IT"
    assert (planning.folder / "codex_plan.md").read_text() == "CODEX PLAN\n"


@pytest.mark.real_cli
def test_when_codex_fails_the_hosts_planner_can_stand_in(repo):
    repo.codex.script({"status": 401, "times": -1})
    planning = Planning(repo, vs="codex")
    planning.write("architecture.md", plans.ARCHITECTURE)
    assert [planning.client.call("plan_ask")["error"]["kind"] for _ in range(2)] == ["login"] * 2
    assert len(repo.codex.requests) == CODEX_TRIES[401]
    assert planning.up_to_the_plan()["stage"] == "synthesizer"


def test_plan_check_works_on_any_folder(repo):
    assert repo.json("plan", "check", "nowhere")["exit"] == 2

    repo.write("docs/plan/architecture.md", plans.ARCHITECTURE)
    assert [p["id"] for p in repo.json("plan", "check", "docs/plan")["problems"]] == [
        "debate_resolution.md",
        "master-plan.md",
    ]

    repo.write("docs/plan/debate_resolution.md", plans.RESOLUTION.encode("utf-16"))
    repo.write("docs/plan/master-plan.md", BROKEN)
    failed = repo.rebuttal("plan", "check", "docs/plan")
    assert failed.returncode == 1
    assert "S2: comes after S9" in failed.stdout

    repo.write("docs/plan/master-plan.md", plans.PLAN)
    assert repo.rebuttal("plan", "check", repo.project / "docs/plan", cwd=repo.home).returncode == 0
    assert not repo.state.exists()


def test_approving_an_edit_after_the_work_does_not_ask_for_the_work_again(repo):
    planning = Planning(repo)
    planning.up_to_approval()
    planning.client.call("plan_check", approved=True)
    for name in ("pages.py", "tests/test_pages.py"):
        repo.write(name, "implemented")
    planning.write("master-plan.md", plans.PLAN + "Confirmed.")
    approved = planning.client.call("plan_check", approved=True)
    assert approved["untouched_files"] == []
    assert "Implement" not in approved["next"]


def test_an_approved_plan_is_approved_again_in_every_view_once_an_edit_is_undone(repo):
    planning = Planning(repo)
    planning.up_to_approval()
    session = planning.client.call("plan_check", approved=True)["session_id"]
    assert planning.write("master-plan.md", BROKEN)["stage"] == "user_edit"
    assert "NOT PASSED" in repo.rebuttal("show", session).stdout

    undone = planning.write("master-plan.md", plans.PLAN)
    assert (state(undone), undone["problems"]) == (("approved", 1, True), [])
    report = repo.rebuttal("show", session).stdout
    assert "APPROVED (attempt 1)" in report
    assert "Problems" not in report
    assert repo.rebuttal("resume", session).returncode == 0


def test_failing_at_the_debaters_step_uses_up_the_attempts(repo):
    planning = Planning(repo)
    planning.up_to_the_plan()
    planning.write("debate_resolution.md", "### D1 Open\n")
    assert state(planning.write("master-plan.md", plans.PLAN)) == ("revise", 1, False)
    assert state(planning.client.call("plan_check")) == ("revise", 1, False)

    still_open = "### D1 Still open\n"
    assert state(planning.write("debate_resolution.md", still_open)) == ("revise", 2, False)

    # The same words written anew are an attempt too, or a stubborn debater would loop for ever.
    assert state(planning.write("debate_resolution.md", still_open)) == ("stuck", 3, False)


def test_the_user_answers_the_architect_before_the_planners_start(repo):
    planning = Planning(repo)
    asking = f"{plans.ARCHITECTURE}\n## Questions for the user\n- May pages be empty?\n"
    asked = planning.write("architecture.md", asking)
    assert (asked["stage"], asked["questions"]) == ("questions", ["May pages be empty?"])
    assert "agents" not in asked
    assert planning.write("architecture.md", f"{asking}  Answer: No.\n")["stage"] == "planners"


def test_each_prompt_says_who_holds_each_role(repo):
    planning = Planning(repo)
    architect = planning.started["agents"][0]
    planners = planning.write("architecture.md", plans.ARCHITECTURE)["agents"]
    synthesizer = planning.up_to_the_plan()["agents"][0]
    for agent in (architect, *planners, synthesizer):
        assert "the architect is `architect`" in agent["prompt"], agent["name"]
        assert "reply with your questions" in agent["prompt"], agent["name"]
        assert "The second planner is `planner-aggressive`" in agent["prompt"], agent["name"]


def test_when_codex_plans_nobody_is_sent_to_the_hosts_second_planner(repo):
    repo.codex.script({"text": "CODEX PLAN"})
    planning = Planning(repo, vs="codex")
    planning.write("architecture.md", plans.ARCHITECTURE)
    planning.client.call("plan_ask")
    assert "You are the second planner" in repo.codex.requests[0].prompt
    planning.write("conservative_plan.md", "SAFE PLAN")
    client = repo.connect("codex-mcp-client")  # Its results carry the personas too.
    step = client.call("plan_start", cwd=client.cwd, folder="fix-paging")
    assert step["stage"] == "debater"
    assert "planner-aggressive" not in str(step)
    assert "The second planner is codex, which is no teammate" in step["agents"][0]["prompt"]
    assert "only plan_ask reaches it" in step["next"]


def test_the_lead_is_told_of_idle_teammates_and_stray_answers(repo):
    planning = Planning(repo)
    assert "An idle agent has not finished" in planning.started["next"]
    planning.write("architecture.md", plans.ARCHITECTURE)
    planning.write("conservative_plan.md", "SAFE PLAN")
    assert "answer that reaches only you" in planning.write("aggressive_plan.md", "FAST")["next"]


def test_checks_between_the_edits_of_one_revision_cost_one_attempt(repo):
    planning = Planning(repo)
    planning.up_to_the_plan()
    planning.write("master-plan.md", plans.PLAN)
    assert state(planning.write("plan_validation.md", "Verdict: FAIL")) == ("revise", 1, False)
    for attempt in (2, 3):
        edits = [f"{plans.PLAN}First {attempt}.", f"{BROKEN}{attempt}", f"{plans.PLAN}{attempt}"]
        states = [state(planning.write("master-plan.md", edit))[:2] for edit in edits]
        expected = [("validator", attempt), ("revise", attempt), ("validator", attempt)]
        assert states == expected, f"attempt {attempt}"
        judged = planning.write("plan_validation.md", "Verdict: FAIL")
    assert state(judged) == ("stuck", 3, False)


def test_mending_problems_one_at_a_time_is_one_attempt(repo):
    planning = Planning(repo)
    planning.up_to_the_plan()
    twice_broken = BROKEN.replace("Revert the commit.", "")
    assert state(planning.write("master-plan.md", twice_broken)) == ("revise", 1, False)
    assert state(planning.write("master-plan.md", BROKEN)) == ("revise", 2, False)
    assert state(planning.client.call("plan_check")) == ("revise", 2, False)
    assert state(planning.write("master-plan.md", plans.PLAN)) == ("validator", 2, False)


def test_revisions_that_mend_nothing_still_use_up_the_attempts(repo):
    planning = Planning(repo)
    planning.up_to_the_plan()
    states = [state(planning.write("master-plan.md", f"{BROKEN}{n}"))[:2] for n in range(3)]
    assert states == [("revise", 1), ("revise", 2), ("stuck", 3)]
    assert state(planning.client.call("plan_check")) == ("stuck", 3, False)


@pytest.mark.parametrize("heading", ["## {}", "**{}**", "{}:"])
def test_the_approval_shows_agreements_and_blind_spots(repo, heading):
    planning = Planning(repo)
    planning.up_to_approval()
    sections = {
        "Agreements": "- Round up.\n- Add a test.",
        "Disagreements": "### D1 Where\nResolution: here.",
        "Blind spots": "Empty lists.",
    }
    text = "\n\n".join(f"{heading.format(title)}\n{body}" for title, body in sections.items())
    shown = planning.write("debate_resolution.md", text)
    assert shown["stage"] == "approval"
    assert "`blind_spots`" in shown["next"]
    assert (shown["agreements"], shown["blind_spots"]) == (sections["Agreements"], "Empty lists.")


@pytest.mark.parametrize("validate", [True, False])
def test_the_user_can_edit_and_approve_at_once(repo, validate):
    planning = Planning(repo, validate=validate)
    planning.up_to_approval()
    edited = plans.PLAN.replace("pytest tests/test_pages.py", "pytest -x")
    (planning.folder / "master-plan.md").write_text(edited)

    approval = planning.client.call("plan_check", approved=True)
    later = planning.client.call("plan_check", approved=False)
    next_step = "Implement from master-plan.md, since the user's edit"
    for call, result in (("the approval", approval), ("a later check", later)):
        assert (result["stage"], result["problems"]) == ("approved", []), call
        assert result["verify"][1]["verify"] == "pytest -x", call
        assert result["next"].startswith(next_step), call


def test_a_plan_that_the_user_has_not_seen_cannot_be_approved(repo):
    planning = Planning(repo)
    planning.up_to_the_plan()
    for name, text in (("master-plan.md", plans.PLAN), ("plan_validation.md", "Verdict: PASS")):
        planning.write(name, text)
        refused = planning.client.call("plan_check", approved=True)
        assert "not ready" in refused["error"]["message"], f"after {name}"


def test_after_implementing_the_next_step_is_to_verify(repo):
    planning = Planning(repo)
    planning.up_to_approval()
    approved = planning.client.call("plan_check", approved=True)
    assert approved["next"].startswith("Implement from architecture-handoff.md")
    repo.write("pages.py", "done")
    step = planning.client.call("plan_check")["next"]
    assert "implement" not in step.lower()
    assert "run each `verify`" in step
