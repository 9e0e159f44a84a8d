"""The plugin, installed in the real Claude Code."""

import json
import re
import threading

import pytest

from support import hosts
from support.hosts import claude_calls, results_in, type_into_claude
from support.plan_mode import set_in_claude
from support.replies import BUG, INVENTED, answer, critique, objection, opening, ruling
from support.world import ROOT

pytestmark = pytest.mark.real_cli


@pytest.fixture
def host(repo):
    hosts.install_in_claude(repo)
    return repo


def allow_our_tools(host):
    host.write(".claude/settings.local.json", {"permissions": {"allow": [hosts.ALLOW_RULE]}})
    host.write(
        "~/.claude.json", {"projects": {str(host.project): {"hasTrustDialogAccepted": True}}}
    )


@pytest.mark.parametrize("target", [".", ".claude-plugin/plugin.json"])
def test_the_plugin_passes_strict_validation(world, target):
    done = world.run("claude", "plugin", "validate", "--strict", hosts.checkout(world) / target)
    assert done.returncode == 0, done.stdout


def test_debate_on_a_planted_bug_reaches_consensus_without_a_prompt(host):
    host.codex.script(
        opening("The division rounds down.", [BUG]),
        critique("REVISE", objection(evidence=[BUG]), objection("Unparsed.", "major", [INVENTED])),
        critique(rulings=[ruling("O1", "accepted"), ruling("O2", "withdrawn")]),
    )
    start = {"topic": "Review my changes", "cwd": str(host.project), "diff": "worktree"}
    host.claude.script(
        claude_calls("debate_start", **start, host_model="claude-opus-5-6"),
        claude_calls("debate_respond", proposal="It is a fair simplification.", wait_seconds=110),
        claude_calls(
            "debate_respond", answers=[answer("O1", "accept"), answer("O2")], wait_seconds=110
        ),
        claude_calls("debate_close", conclusion="Round up again."),
    )
    assert type_into_claude(host, "/debate review my changes") == []

    assert "Start before you form an answer" in host.claude.requests[0].news
    assert "review my changes" in host.claude.requests[0].news

    _, first, second, closed = results_in(host.claude.requests[-1])
    assert [o["evidence"][0]["check"] for o in first["objections"]] == ["verified", "not_found"]
    assert second["outcome"] == "consensus"
    assert second["round"] == 2
    assert second["independence"] == "cross_vendor"

    assert "Reviewers: codex (gpt-6.3-astra); claude (claude-opus-5-6)\n" in closed["report"]
    assert closed["report"].startswith("Not ready")
    assert "CONSENSUS" not in closed["report"]
    assert host.git("status", "--porcelain") == "M pages.py"
    host.await_quiet()


def test_the_readmes_allow_rule_makes_the_grant_last(host):
    step = claude_calls("history", cwd=str(host.project))
    host.claude.script(step)
    assert len(type_into_claude(host, "What did we debate?")) == 1
    assert hosts.ALLOW_RULE in (ROOT / "README.md").read_text()
    allow_our_tools(host)
    host.claude.script(step)
    assert type_into_claude(host, "What did we debate?") == []


def test_the_readmes_allow_rules_cover_every_skill_that_claude_starts(host):
    names = [path.parent.name for path in ROOT.glob("skills/*/SKILL.md")] + ["implement"]
    steps = [{"tool": {"name": "Skill", "input": {"skill": f"rebuttal:{name}"}}} for name in names]
    host.claude.script(*steps)
    assert len(type_into_claude(host, "Get a second opinion.")) == len(names)

    documented = re.search(r'{"permissions".*', (ROOT / "README.md").read_text())[0]
    set_in_claude(host, **json.loads(documented))
    host.claude.script(*steps)
    assert type_into_claude(host, "Get a second opinion.") == []
    assert "You are the lead" in host.claude.requests[-1].everything


def test_devils_advocate(host):
    host.codex.script({"text": "The cache hides the bug."})
    host.claude.script(
        claude_calls(
            "advocate_prepare", cwd=str(host.project), topic="Cache pages.", wait_seconds=110
        ),
        claude_calls("advocate_shutdown"),
    )
    assert type_into_claude(host, "/devils-advocate on caching") == []
    assert results_in(host.claude.requests[-1])[0]["reply"] == "The cache hides the bug."


def test_the_history_command_reopens_a_debate_from_the_terminal(host):
    host.codex.script(critique(summary="KEPT"))
    session = host.quick()["session_id"]
    cwd = str(host.project)
    host.claude.script(
        claude_calls("history", cwd=cwd), claude_calls("history", cwd=cwd, session_id=session[:5])
    )
    assert type_into_claude(host, "/rebuttal:history") == []
    assert f"`{cwd}`" in host.claude.requests[0].news
    listed, shown = results_in(host.claude.requests[-1])
    assert [entry["session_id"] for entry in listed["sessions"]] == [session]
    assert "KEPT" in shown["report"]


@pytest.mark.parametrize("route", ["tool", "shell"])
def test_the_doctor_command_runs_without_a_prompt(host, route):
    def run_the_fallback(request):
        command = request.news.split("```sh\n")[1].split("\n")[0]
        return {"tool": {"name": "Bash", "input": {"command": command}}}

    host.env["SHELL"] = str(host.bin / "bash")
    host.claude.script(claude_calls("doctor") if route == "tool" else run_the_fallback)
    assert type_into_claude(host, "/rebuttal:doctor") == []
    assert "codex 0.177.3" in host.claude.requests[-1].outputs[0]
    assert not host.codex.requests


@pytest.mark.parametrize("typed", ["/rebuttal:review", "/debate review my changes"])
@pytest.mark.parametrize("finder", ["proposer", "opponent"])
def test_a_blocker_that_only_one_side_finds_ends_not_ready(host, typed, finder):
    host.claude.script(*hosts.review_steps(host, claude_calls, host.codex, finder))
    assert type_into_claude(host, typed) == []
    assert "`findings`" in host.claude.requests[0].news
    assert "review_start" in host.claude.requests[0].news
    hosts.assert_not_ready(results_in(host.claude.requests[-1])[-1], finder)


def test_a_background_review_wakes_claude_with_the_summary(host):
    """The waiting agent must need no permission beyond the README's rule."""
    allow_our_tools(host)
    has_ended_its_turn = threading.Event()
    host.codex.script({**critique("REVISE", objection(evidence=[BUG])), "gate": has_ended_its_turn})

    def spawn_the_waiter(request):
        session = results_in(request)[-1]["session_id"]
        agent = {"subagent_type": "rebuttal:review-waiter", "description": "Wait"}
        return {"tool": {"name": "Agent", "input": {**agent, "prompt": f"Session {session} ."}}}

    def wait(request):
        session = re.search(r"Session (\S+)", request.news)[1]
        return claude_calls("debate_wait", session_id=session, wait_seconds=110)

    def end_the_turn(_):
        has_ended_its_turn.set()
        return {"text": "It is running."}

    waiter = "You wait for a review"
    host.claude.script(
        {"system": waiter, "play": wait},
        {"system": waiter, "play": lambda request: {"text": results_in(request)[-1]["summary"]}},
        claude_calls("review_start", cwd=str(host.project), background=True, quick=True),
        spawn_the_waiter,
        end_the_turn,
    )
    assert type_into_claude(host, "/rebuttal:review --background") == []
    woken = host.claude.requests[-1]
    assert waiter not in woken.system
    assert "Not ready: 1 blocker stands." in woken.news


def test_claude_codes_own_review_command_is_left_alone(host):
    type_into_claude(host, "/review")
    (request,) = host.claude.requests
    assert "Rebuttal keeps the score" not in request.news
