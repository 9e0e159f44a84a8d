"""/implement and /implement-teams in the real Claude Code, with a scripted model."""

import json
import re

import pytest

from support import hosts, plans
from support.hosts import claude_calls, results_in, type_into_claude
from support.world import API_KEY, ROOT, eventually

pytestmark = pytest.mark.real_cli

PROMPT = "Do you want to"
PERSONAS = {
    "architect": "You are the architect",
    "planner-conservative": "You are the conservative planner",
    "planner-aggressive": "You are the aggressive planner",
    "debater": "You are the debater",
    "synthesizer": "You are the synthesizer",
    "validator": "You are the validator",
    "planner": "You plan one change",
}


def call(name, /, **arguments):
    return {"name": name, "input": arguments}


class Cast:
    """Plays every agent, and a lead who does only what the tools' results say."""

    def __init__(self, world, teams=False, idles=False):
        self.world, self.teams, self.idles = world, teams, idles
        self._is_idle = False
        self.folder = world.project / ".rebuttal/plans/fix-paging"
        self.heard = {name: [] for name in (*PERSONAS, "lead")}
        self.drafts = {
            "architecture.md": [plans.ARCHITECTURE],
            "conservative_plan.md": ["SAFE PLAN"],
            "aggressive_plan.md": ["FAST PLAN"],
            "debate_resolution.md": [plans.RESOLUTION],
            "master-plan.md": [plans.PLAN, plans.PLAN.replace("Revert", "Cleanly revert")],
            "plan_validation.md": ["Rollback is vague.\n\nVerdict: FAIL", "Verdict: PASS"],
            "architecture-handoff.md": ["The brief."],
        }
        self.finished, self.results, self.is_over = [], [], False
        self._agents = {}
        self._lead = None
        hosts.install_in_claude(world)
        world.claude.script({"play": self._play, "times": -1})

    def lead_with(self, *skills):
        self._lead = self._lead_steps(skills)
        next(self._lead)

    def _play(self, request):
        name = next((name for name, words in PERSONAS.items() if words in request.system), "lead")
        self.heard[name].append(request)
        if name == "lead":
            return self._lead.send(request)
        if job := re.search(r"Write (\S+\.md), and no other file", request.news):
            self._agents[name] = self._agent_steps(name, job[1])
        elif "WHY ROUND HERE" in request.news and name != "debater":
            return {"tool": call("SendMessage", to="debater", message="EVERY CALLER NEEDS IT")}
        elif "WHO CALLS IT" in request.news and name == "architect":
            return {"tool": call("SendMessage", to="planner-aggressive", message="ONLY THE LIST")}
        return next(self._agents.get(name, iter(())), {"text": "Done."})

    def _agent_steps(self, name, path):
        eventually(lambda: self._is_idle or not self.idles, "the lead to end its turn")
        if name == "planner-aggressive" and self.teams:
            architect = re.search(r"the architect is `(.+?)`", self.heard[name][0].everything)[1]
            yield {"tool": call("SendMessage", to=architect, message="WHO CALLS IT")}
            while "ONLY THE LIST" not in self.heard[name][-1].everything:
                yield {"text": "Waiting for the architect."}
        if name == "debater" and self.teams:
            yield {"tool": call("SendMessage", to="planner-conservative", message="WHY ROUND HERE")}
            while "EVERY CALLER NEEDS IT" not in self.heard[name][-1].everything:
                yield {"text": "Waiting for the planner."}
        yield {"tool": call("Read", file_path=path)}
        yield {
            "tool": call("Write", file_path=path, content=self.drafts[path.split("/")[-1]].pop(0))
        }
        self.finished.append(name)

    def _lead_steps(self, skills):
        yield
        for skill in skills:
            yield {"tool": call("Skill", skill=skill, args="--teams Fix paging")}
        request = yield claude_calls("plan_start", cwd=str(self.world.project), task="Fix paging")
        running = set()
        while True:
            self.results.append([result for result in results_in(request) if "stage" in result][-1])
            if not (agents := self.results[-1].get("agents")):
                break
            expected = len(self.finished) + len(agents)
            yield {"tool": [self._engage(agent, running) for agent in agents]}
            while self.idles and len(self.finished) < expected:
                self._is_idle = True
                yield {"text": "Waiting for the agents."}  # one that finishes wakes the lead
            self._is_idle = False
            eventually(lambda expected=expected: len(self.finished) == expected, str(agents))
            request = yield claude_calls("plan_check")
        if self.teams:
            yield {"tool": [call("TaskStop", task_id=name) for name in sorted(running)]}
        self.is_over = True
        while True:
            yield {"text": "Do you approve?"}

    def _engage(self, agent, running):
        name, prompt = agent["name"], agent["prompt"]
        if self.teams and name in running:
            return call("SendMessage", to=name, message=prompt)
        running.add(name)
        named = {"name": name} if self.teams else {}
        return call(
            "Agent", subagent_type=f"rebuttal:{name}", description=name, prompt=prompt, **named
        )

    def assert_failed_then_passed(self):
        stages = [(result["stage"], result["attempt"]) for result in self.results]
        assert stages == [
            *(("architect", 0), ("planners", 0), ("debater", 0), ("synthesizer", 0)),
            *(("validator", 1), ("revise", 1), ("validator", 2), ("brief", 2), ("approval", 2)),
        ]
        assert any("Rollback is vague" in request.news for request in self.heard["synthesizer"])
        safe, fast = self.heard["planner-conservative"][0], self.heard["planner-aggressive"][0]
        assert all("You may consult the architect" in planner.system for planner in (safe, fast))
        assert "opus" in safe.model
        assert "smallest safe change" in safe.system
        assert "sonnet" in fast.model
        assert "80/20" in fast.system
        assert "FAST PLAN" not in safe.everything
        assert "aggressive_plan" not in safe.everything
        assert "SAFE PLAN" not in fast.everything
        assert "conservative_plan" not in fast.everything
        assert not any("warnings" in result for result in self.results)


@pytest.mark.parametrize(
    ("typed", "skills"),
    [
        ("/implement-teams Fix paging", ["rebuttal:implement", "rebuttal:dual-planning"]),
        ("/implement --teams Fix paging", ["rebuttal:dual-planning"]),
    ],
)
def test_dual_planning_goes_through_fail_retry_and_pass(repo, typed, skills):
    cast = Cast(repo)
    cast.lead_with(*skills)
    assert type_into_claude(repo, typed) == []
    cast.assert_failed_then_passed()
    told = cast.heard["lead"][-1].everything
    assert "Close the loop" in told
    assert "You are the lead" in told


def plan_in_a_terminal(repo, cast):
    """The screen, once the plan is made or Claude Code asks for a permission."""
    cast.lead_with("rebuttal:implement", "rebuttal:dual-planning")
    repo.claude.is_interactive = True
    repo.env.update(
        CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=str(int(cast.teams)),
        TERM="xterm",
        SHELL=str(repo.bin / "sh"),
    )
    onboarded = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [API_KEY[-20:]]},
    }
    repo.write(
        "~/.claude.json",
        {**onboarded, "projects": {str(repo.project): {"hasTrustDialogAccepted": True}}},
    )

    def tmux(*arguments):
        return repo.run("tmux", "-L", repo.base.name, *arguments, check=True).stdout

    tmux("new-session", "-d", "-x", "160", "-y", "50", "claude --permission-mode manual")
    eventually(lambda: "❯" in tmux("capture-pane", "-p"), "the prompt")
    tmux("send-keys", "-l", "/implement-teams Fix paging")
    eventually(lambda: "/implement-teams Fix paging" in tmux("capture-pane", "-p"), "the typing")
    tmux("send-keys", "Enter")
    try:
        eventually(lambda: cast.is_over or PROMPT in tmux("capture-pane", "-p"), "the plan", 120)
        return tmux("capture-pane", "-p")
    finally:
        print(tmux("capture-pane", "-p"))
        tmux("kill-server")


@pytest.mark.parametrize(("teams", "rules"), [(False, 1), (False, 2), (True, 2)])
def test_a_lead_that_goes_idle_needs_both_documented_allow_rules(repo, teams, rules):
    cast = Cast(repo, teams, idles=True)
    documented = re.search(r'{"permissions".*', (ROOT / "docs/planning.md").read_text())[0]
    allowed = json.loads(documented)["permissions"]["allow"][:rules]
    settings = json.loads((repo.home / ".claude/settings.json").read_text())
    repo.write("~/.claude/settings.json", {**settings, "permissions": {"allow": allowed}})
    screen = plan_in_a_terminal(repo, cast)
    assert (PROMPT in screen, cast.is_over) == (rules == 1, rules == 2)
    if cast.is_over:
        cast.assert_failed_then_passed()


def test_real_teammates_talk_to_each_other_and_are_stopped(repo):
    cast = Cast(repo, teams=True)
    assert PROMPT not in plan_in_a_terminal(repo, cast)
    cast.assert_failed_then_passed()
    assert "name" in cast.heard["lead"][0].tools["Agent"]["input_schema"]["properties"]
    assert any("WHY ROUND HERE" in request.news for request in cast.heard["planner-conservative"])
    assert any("WHO CALLS IT" in request.news for request in cast.heard["architect"])
    stops = cast.heard["lead"][-1].outputs[-6:]
    assert all("stopped" in output for output in stops), stops


@pytest.mark.parametrize("teams", ["0", "1"])
def test_the_base_command_spawns_one_planner(repo, teams):
    hosts.install_in_claude(repo)
    repo.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = teams

    def spawn_those_named(request):
        base = request.news.split("**Otherwise**")[1].split("## 2")[0]
        kinds = re.findall(r"`(rebuttal:[\w-]+)`", base)
        return {
            "tool": [
                call("Agent", subagent_type=k, description="Plan", prompt="Fix paging")
                for k in kinds
            ]
        }

    def has_our_persona(request):
        return any(words in request.system for words in PERSONAS.values())

    repo.claude.script(spawn_those_named)
    assert type_into_claude(repo, "/implement Fix paging") == []
    agents = [request for request in repo.claude.requests if has_our_persona(request)]
    assert len(agents) == 1
    assert PERSONAS["planner"] in agents[0].system
    assert not {"Write", "Edit", "Bash"} & agents[0].tools.keys()
    assert not (repo.project / ".rebuttal").exists()
    assert not repo.codex.requests
