"""The real Codex as host: as a plugin, and from copied skills."""

import json
import shutil

import pytest

from mocks.openai import OpenAI
from support import hosts, plans
from support.hosts import codex_calls, results_in, type_into_codex
from support.replies import BUG, answer, critique, objection, opening, ruling
from support.world import PACKAGE, ROOT

pytestmark = pytest.mark.real_cli


def trust(world):
    world.configure_codex(tables=f'[projects."{world.project}"]\ntrust_level = "trusted"')


@pytest.fixture(params=["plugin", "copied"])
def host(repo, request):
    trust(repo)
    if request.param == "plugin":
        repo.run("codex", "plugin", "marketplace", "add", hosts.checkout(repo), check=True)
        repo.run("codex", "plugin", "add", "rebuttal@rebuttal", check=True)
    else:
        repo.rebuttal("install", "codex", check=True)
    repo.prefix = {"plugin": "$rebuttal:", "copied": "$"}[request.param]
    return repo


def test_a_debate_reaches_claude(host):
    host.claude.script(
        opening(),
        critique("REVISE", objection(evidence=[BUG])),
        critique(rulings=[ruling("O1", "accepted")]),
    )
    *_, closed = type_into_codex(
        host,
        f"{host.prefix}debate review my changes",
        codex_calls("debate_start", topic="Review", cwd=str(host.project), diff="worktree"),
        codex_calls("debate_respond", proposal="Fine.", wait_seconds=110),
        codex_calls("debate_respond", answers=[answer("O1", "accept")], wait_seconds=110),
        codex_calls("debate_close"),
    )
    assert "Start before you form an answer" in host.codex.requests[0].everything
    assert (closed["outcome"], closed["independence"]) == ("consensus", "cross_vendor")
    assert "\nReviewers: claude (" in closed["report"]
    assert f"; codex ({host.codex.requests[0].model})\n" in closed["report"]


def test_a_casual_request_finds_the_devils_advocate(host):
    host.claude.script({"text": "It hides the bug."}, {"text": "I still doubt it."})
    results = type_into_codex(
        host,
        "Challenge this: we should cache pages.",
        codex_calls(
            "advocate_prepare", cwd=str(host.project), topic="Cache pages.", wait_seconds=110
        ),
        codex_calls("advocate_discuss", message="It does not.", wait_seconds=110),
        codex_calls("advocate_shutdown"),
    )
    triggers = (PACKAGE / "prompts/server.md").read_text().split("\n")[0]
    assert "second opinion" in triggers
    assert triggers in host.codex.requests[1].everything
    assert [result["reply"] for result in results[:2]] == ["It hides the bug.", "I still doubt it."]
    assert results[2]["phase"] == "done"


def test_planning_runs_on_codexs_own_subagents_with_our_personas(host):
    folder = host.project / ".rebuttal/plans/fix-paging"
    roles = {
        "architect": ("You are the architect", "architecture.md", plans.ARCHITECTURE),
        "planner-conservative": ("You are the conservative", "conservative_plan.md", "SAFE PLAN"),
        "planner-aggressive": ("You are the aggressive", "aggressive_plan.md", "FAST PLAN"),
        "debater": ("You are the debater", "debate_resolution.md", plans.RESOLUTION),
        "synthesizer": ("You are the synthesizer", "master-plan.md", plans.PLAN),
        "validator": ("You are the validator", "plan_validation.md", "Verdict: PASS"),
        "brief": ("You are the synthesizer", "architecture-handoff.md", "The brief."),
    }
    lead, spawned, briefs = [], [], {}

    def lead_steps():
        yield {"shell": "sleep 2"}
        request = yield codex_calls("plan_start", cwd=str(host.project), task="Fix paging")
        while agents := results_in(request)[-1].get("agents"):
            for agent in agents:
                spawned.append(agent["writes"])
                message = f"{agent['persona']}\n\n{agent['prompt']}"
                arguments = {
                    "task_name": f"a{len(spawned)}",
                    "message": message,
                    "fork_turns": "none",
                }
                yield {"call": "spawn_agent", "namespace": "collaboration", "args": arguments}
            while not all((folder / agent["writes"]).exists() for agent in agents):
                yield {"shell": "sleep 0.3"}
            request = yield codex_calls("plan_check")
        yield {"text": "Do you approve?"}

    steps = lead_steps()

    def play(request):
        """The lead takes its next step. A subagent writes its file, and then says so."""
        if "You are the lead" in request.everything:
            lead.append(request)
            return steps.send(request if len(lead) > 1 else None)
        if request.outputs:
            return {"text": "Written."}
        name, content = next(
            (name, content)
            for _, name, content in roles.values()
            if f"Write {folder / name}" in request.everything
        )
        briefs[name] = request.everything
        lines = "".join(f"+{line}\n" for line in content.splitlines())
        return {"patch": f"*** Begin Patch\n*** Add File: {folder / name}\n{lines}*** End Patch"}

    host.codex.script({"play": play, "times": -1})
    host.run("codex", "exec", "-", stdin=f"{host.prefix}dual-planning Fix paging", check=True)

    assert results_in(lead[-1])[-1]["stage"] == "approval"
    assert spawned == [name for _, name, _ in roles.values()]
    for persona, name, _ in roles.values():
        assert persona in briefs[name], name
    assert "SAFE PLAN" not in briefs["aggressive_plan.md"]


def test_the_documented_steps_by_hand_work(repo):
    trust(repo)
    shutil.copytree(ROOT / "skills", repo.home / ".agents/skills")
    repo.run(
        "codex", "mcp", "add", "devils-advocate", "--", "python3", PACKAGE, "serve", check=True
    )
    # By hand no variables are passed on, so Claude must find its login by itself.
    own = {
        name: value
        for name, value in repo.env.items()
        if name.startswith(("ANTHROPIC", "CLAUDE", "HTTPS", "NO_"))
    }
    repo.write("~/.claude/settings.json", {"env": own})
    repo.claude.script(critique())
    start = codex_calls(
        "debate_start", topic="Ready?", proposal="Yes.", quick=True, wait_seconds=110
    )
    (result,) = type_into_codex(repo, "$debate --quick Ready?", start)
    assert (result["verdict"], result["independence"]) == ("AGREE", "cross_vendor")


def test_install_is_repeatable_and_uninstall_undoes_it(world):
    world.configure_codex(top="# my comment", tables='[mcp_servers.mine]\ncommand = "mine"')
    config, skills = world.home / ".codex/config.toml", world.home / ".agents/skills"
    before = config.read_text()
    theirs = world.write("~/.agents/skills/debate/SKILL.md", "---\nname: debate\n---\nMine.")

    first = world.rebuttal("install", "codex")
    installed = config.read_text()
    assert first.returncode == 1
    assert str(theirs.parent) in first.stderr

    world.rebuttal("install", "codex")
    assert config.read_text() == installed
    assert "# my comment" in installed
    servers = json.loads(world.run("codex", "mcp", "list", "--json").stdout)
    assert {server["name"] for server in servers} == {"mine", "devils-advocate"}
    assert (skills / "devils-advocate/SKILL.md").exists()

    note = world.write("~/.agents/skills/dual-planning/notes.md", "Mine too.")
    for _ in range(2):
        world.rebuttal("uninstall", "codex", check=True)
    assert config.read_text().strip() == before.strip()
    assert {path for path in skills.rglob("*") if path.is_file()} == {theirs, note}
    assert theirs.read_text().endswith("Mine.")


def test_install_leaves_anothers_server_of_our_name_alone(world):
    world.configure_codex(tables='[mcp_servers.devils-advocate]\ncommand = "theirs"')
    before = (world.home / ".codex/config.toml").read_text()
    assert "another MCP server" in world.rebuttal("install", "codex").stderr
    world.rebuttal("uninstall", "codex", check=True)
    assert (world.home / ".codex/config.toml").read_text() == before


@pytest.mark.parametrize("finder", ["proposer", "opponent"])
def test_a_blocker_that_only_one_side_finds_ends_not_ready(host, finder):
    steps = hosts.review_steps(host, codex_calls, host.claude, finder)
    results = type_into_codex(host, f"{host.prefix}debate review my changes", *steps)
    hosts.assert_not_ready(results[-1], finder)


def test_a_named_reviewer_gets_its_key_through_a_codex_host(host):
    other, variable = OpenAI(), "MY_OWN_KEY"
    host.env[variable] = "made-up-key-for-the-other-endpoint"
    entry = {"cli": "codex", "base_url": f"{other.url}/v1", "key_variable": variable, "model": "m"}
    host.settings(reviewers={"other": entry})
    other.script(critique())
    start = codex_calls(
        "debate_start", topic="Ready?", proposal="Yes.", vs="other", wait_seconds=110
    )

    (refused,) = type_into_codex(host, "Ask other.", start)
    assert "rebuttal install codex" in refused["error"]["message"]

    host.rebuttal("install", "codex", check=True)
    (result,) = type_into_codex(host, "Ask other.", start)
    other.close()
    assert result["outcome"] == "consensus"
    assert len(other.requests) == 1
