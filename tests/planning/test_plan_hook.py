"""The plan hook when things go wrong, called as Claude Code calls it."""

import json
import threading

import pytest

from support.plan_mode import HOOK, HOOKS, SWITCH
from support.replies import SCRIPT, critique, lasting, objection
from support.world import PACKAGE, ROOT, eventually

PLAN = "# Simplify paging\n\nDivide, and round down.\n"
SERIOUS = critique("REVISE", objection())


def event(world, plan=PLAN, request="first", conversation="one"):
    given = {"plan": plan, "planFilePath": str(world.write("~/.claude/plans/plan.md", plan))}
    ids = {"session_id": conversation, "prompt_id": request}
    return json.dumps({**ids, "cwd": str(world.project), "tool_input": given})


def leave(world, stdin=None, **details):
    """The decision, or the message with which the plan goes on to the user."""
    world.env.update({SWITCH: "true", "CLAUDE_PLUGIN_ROOT": str(ROOT)})
    stdin = event(world, **details) if stdin is None else stdin
    answer = json.loads(world.run("sh", "-c", HOOK["command"], stdin=stdin, check=True).stdout)
    if "systemMessage" in answer:
        assert answer.keys() <= {"systemMessage", "hookSpecificOutput"}
        # Any other key could decide in the user's place.
        assert answer.get("hookSpecificOutput", {}).keys() <= {"hookEventName", "additionalContext"}
        return answer["systemMessage"]
    return answer["hookSpecificOutput"]["permissionDecision"]


def plan_as_shown(world):
    return (world.home / ".claude/plans/plan.md").read_text()


def test_the_only_hook_leaves_itself_time_to_cancel():
    assert HOOKS.keys() == {"PreToolUse"}
    assert int(HOOK["command"].split("_review_plan")[1].split()[0]) + 30 <= HOOK["timeout"]


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (critique(), "codex raised nothing serious."),
        (critique("AGREE", objection("A typo.", "minor")), "O1 minor: A typo."),
        (critique("DISAGREE", summary="Wrong idea."), "DISAGREE: Wrong idea."),
    ],
)
def test_without_a_serious_finding_the_user_decides(repo, reply, told):
    repo.codex.script(reply)
    assert told in leave(repo)
    assert told in plan_as_shown(repo)
    assert plan_as_shown(repo).endswith(f"```\n\n{PLAN}")


def test_no_plan_is_sent_back_twice_in_a_row_even_across_messages(repo):
    repo.codex.script({**SERIOUS, "times": -1})
    assert leave(repo) == "deny"
    assert leave(repo, conversation="another") == "deny"
    assert "O1 blocker" in leave(repo, plan="# Redrafted", request="second")
    assert "earlier draft" not in leave(repo, plan=plan_as_shown(repo), request="third")
    assert len(repo.codex.requests) == 3
    assert leave(repo, plan="# Something else", request="fourth") == "deny"


def test_our_note_is_never_reviewed_and_a_failed_review_is_tried_again(repo):
    repo.codex.script(lasting({"status": 401}, "codex"), critique())
    assert "not reviewed" in leave(repo)
    assert "nothing serious" in leave(repo, plan=plan_as_shown(repo))
    assert "not reviewed" not in repo.codex.requests[-1].prompt + plan_as_shown(repo)


def exhaust(world):
    world.subscribe("codex")
    world.codex.used = (100, 100)


FAULTS = {
    "config": (lambda w: w.write("~/.config/rebuttal/config.json", "{"), "config.json"),
    "database": (lambda w: w.write("~/.local/state/rebuttal/rebuttal.db", "x" * 999), "damaged"),
    "memo": (lambda w: w.write("~/.local/state/rebuttal/plan-reviews", ""), "plan-reviews"),
    "allowance": (lambda w: (exhaust(w), w.settings(vs="codex")), "is locked"),
    "prose": (lambda w: w.codex.script({"text": "Verdict: REVISE", "times": -1}), "not be read"),
    "self-critique": (lambda w: (w.uninstall("codex"), w.uninstall("claude")), "codex"),
}


@pytest.mark.parametrize(
    "fault",
    [pytest.param(f, marks=pytest.mark.real_cli) if f == "allowance" else f for f in FAULTS],
)
def test_a_fault_never_blocks_and_is_told(repo, fault):
    arrange, cause = FAULTS[fault]
    arrange(repo)
    repo.codex.script(SERIOUS)
    told = leave(repo)
    assert "This plan was not reviewed." in told
    assert cause in told
    assert cause in plan_as_shown(repo)
    repo.await_quiet()


@pytest.mark.parametrize("stdin", ["", "[]", '{"tool_input": {"plan": 3}}'])
def test_input_of_another_shape_never_blocks(repo, stdin):
    assert "not reviewed" in leave(repo, stdin)


@pytest.mark.real_cli
def test_claude_standing_in_on_a_low_allowance_is_heard_but_sends_nothing_back(repo):
    exhaust(repo)
    repo.claude.script(SERIOUS)
    told = leave(repo)
    assert "claude raised 1 serious objection" in told
    assert "is locked" in told


def test_half_a_panel_is_no_review_but_can_be_looked_up(repo):
    repo.settings(vs="codex,claude")
    repo.codex.script(SERIOUS)
    repo.claude.script({"status": 401, "times": -1})
    told = leave(repo)
    assert "not reviewed" in told
    assert "The last page is lost." in repo.rebuttal("show", told.split()[-1]).stdout


@pytest.mark.real_cli
def test_no_script_is_run_and_no_secret_is_sent(repo):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    repo.codex.script(critique("REVISE", objection(reproduction=SCRIPT)))
    assert leave(repo, plan=f"# Rotate {secret}\n") == "deny"
    (session,) = repo.json("list")["sessions"]
    shown = repo.rebuttal("show", session["session_id"], "--format", "json").stdout
    (finding,) = json.loads(shown)["objections"]
    assert finding["proof"]["status"] == "not_run"
    assert secret not in repo.codex.requests[0].everything + repo.stored()


@pytest.mark.real_cli
@pytest.mark.parametrize("seconds", ["8", "600"], ids=["deadline", "sigterm"])
def test_a_stopped_hook_cancels_its_session(repo, seconds):
    repo.codex.script({"gate": threading.Event()})
    hook = repo.start("python3", PACKAGE, "_review_plan", seconds)
    hook.stdin.write(event(repo))
    hook.stdin.close()
    if seconds == "600":
        eventually(lambda: repo.codex.requests, "the critique to begin")
        hook.terminate()
    assert "not reviewed" in json.load(hook.stdout)["systemMessage"]
    assert hook.wait() == 0
    repo.await_quiet()
    assert [session["phase"] for session in repo.json("list")["sessions"]] == ["cancelled"]
