"""The tools, attachments and hook in the real Claude Code's plan mode."""

import threading
import time
from pathlib import Path

import pytest

from rebuttal.tools import definitions as tools
from support import hosts
from support.hosts import claude_calls, results_in
from support.plan_mode import LEAVE, SWITCH, User, drafts, plan_file, set_in_claude
from support.replies import BUG, critique, objection, opening
from support.world import API_KEY, eventually

pytestmark = pytest.mark.real_cli

PLAN = "# Simplify paging\n\nDivide, and round down.\n"
REVISED = "# Simplify paging\n\nDivide, and round up.\n"
SERIOUS = critique("REVISE", objection(evidence=[BUG]))
DIALOG = ["ExitPlanMode"]
WRITERS = {"debate_dismiss", "plan_start", "plan_ask", "plan_check"}


@pytest.fixture
def host(repo):
    hosts.install_in_claude(repo)
    return repo


@pytest.fixture
def hooked(repo):
    install = ("claude", "plugin", "install", "rebuttal", "--marketplace", hosts.checkout(repo))
    repo.run(*install, "--config", "review_plans=true", check=True)
    return repo


def test_a_skills_grant_covers_a_whole_debate(host):
    host.codex.script(opening(), critique())
    host.claude.script(
        claude_calls("debate_start", topic="Review", cwd=str(host.project), diff="worktree"),
        claude_calls("debate_respond", proposal="Fine.", wait_seconds=110),
        claude_calls("debate_close"),
    )
    assert User(host).says("/debate review my changes") == []
    assert results_in(host.claude.requests[-1])[-1]["outcome"] == "consensus"
    assert host.git("status", "--porcelain", "--ignored") == "M pages.py"


def test_under_the_allow_rule_only_the_tools_that_write_prompt(host):
    set_in_claude(host, permissions={"allow": [hosts.ALLOW_RULE]})
    for tool in tools.definitions():
        required = dict.fromkeys(tool["inputSchema"].get("required", ()), "x")
        host.claude.script(claude_calls(tool["name"], **required))
    assert set(User(host).says("Go")) == {hosts.CLAUDE_PREFIX + name for name in WRITERS}
    assert len(results_in(host.claude.requests[-1])) == len(tools.definitions()) - len(WRITERS)


@pytest.mark.parametrize("place", ["usual", "config_dir", "project", "outside_the_project"])
def test_a_plan_can_be_attached_wherever_claude_keeps_it(repo, place):
    if place == "config_dir":
        repo.env["CLAUDE_CONFIG_DIR"] = str(repo.home / "work-claude")
    hosts.install_in_claude(repo)
    settings = {"project": "docs/plans", "outside_the_project": str(repo.home / ".claude/drafts")}
    if place in settings:
        set_in_claude(repo, plansDirectory=settings[place])

    def attach(request):
        quick = {"topic": "Sound?", "proposal": "Yes.", "quick": True, "wait_seconds": 110}
        return claude_calls(
            "debate_start", **quick, cwd=str(repo.project), attachments=[plan_file(request)]
        )

    repo.codex.script(critique())
    repo.claude.script(*drafts(PLAN)[:2], attach)
    assert User(repo).says("/debate the plan") == []
    assert "Divide, and round down." in repo.codex.requests[0].prompt
    folder = {"config_dir": "home/work-claude/plans", "project": "project/docs/plans"}
    written = Path(plan_file(repo.claude.requests[0]))
    assert written.parent == repo.base / folder.get(place, "home/.claude/plans")


def test_the_rest_of_claudes_folder_stays_withheld(repo):
    names = ["CLAUDE.md", "projects/p/memory.md", "plans/notes.txt", "plans/deep/er.md"]
    files = [repo.write(f"~/.claude/{name}", "PRIVATE") for name in names]
    for number, target in enumerate([files[0], repo.write("~/.ssh/notes.md", "PRIVATE")]):
        files.append(repo.home / f".claude/plans/link{number}.md")
        files[-1].symlink_to(target)
    files.append(repo.home / ".claude/plans/../CLAUDE.md")
    files.append(repo.write("~/.claude/plans/plan.md", PLAN))

    repo.codex.script(critique())
    repo.quick(*(f"--attach={file}" for file in files))
    assert "round down" in repo.codex.requests[0].prompt
    assert "PRIVATE" not in repo.codex.requests[0].everything


@pytest.mark.parametrize("link", [".claude/plans", ".claude"])
def test_a_linked_folder_counts_as_what_it_leads_to(repo, link):
    target = repo.home / {".claude/plans": ".claude/projects", ".claude": "dotfiles"}[link]
    target.mkdir(parents=True)
    (repo.home / link).symlink_to(target)
    repo.codex.script(critique())
    repo.quick("--attach", repo.write("~/.claude/plans/plan.md", PLAN))
    assert ("round down" in repo.codex.requests[0].prompt) == (link == ".claude")


@pytest.mark.parametrize("hidden", ["~/.claude", "~/.claude/plans/p*.md", "~/**/plan.md", "team"])
def test_hidden_paths_hold_for_a_plan(repo, hidden):
    if hidden == "team":
        repo.write(".rebuttal/config.json", {"hidden_paths": ["~/.claude/plans"]})
        repo.commit()
    else:
        repo.settings(hidden_paths=[hidden])
    repo.codex.script(critique())
    result = repo.quick("--attach", repo.write("~/.claude/plans/plan.md", PLAN))
    assert "round down" not in repo.codex.requests[0].everything
    assert "plan.md" in " ".join(result["warnings"])


def test_the_hook_is_off_until_the_user_turns_it_on(host):
    host.claude.script(*drafts(PLAN))
    user = User(host)
    assert user.says("Plan") == DIALOG
    assert user.messages == []
    assert host.codex.requests == []
    assert Path(plan_file(host.claude.requests[0])).read_text() == PLAN


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
def test_a_project_cannot_turn_the_hook_on(host, name):
    host.write(f".claude/{name}", {"env": {SWITCH: "true", "CLAUDE_PROJECT_DIR": str(host.tmp)}})
    host.claude.script(*drafts(PLAN))
    user = User(host)
    assert (user.says("Plan"), host.codex.requests) == (DIALOG, [])
    assert "Only you may turn reviews on" in user.messages[0]


def test_each_request_is_sent_back_once_and_then_reaches_the_user(hooked):
    hooked.codex.script(SERIOUS, critique("DISAGREE", objection("The cache goes stale.")))
    hooked.claude.script(*drafts(PLAN), *drafts(REVISED), LEAVE)
    user = User(hooked)
    assert user.says("Plan the paging") == DIALOG * 2

    # Claude is told why its first draft came back, and the second is not reviewed.
    refusal = hooked.claude.requests[3].outputs[-1]
    assert "O1 blocker: The last page is lost." in refusal
    assert "pages.py:3 (verified)" in refusal
    assert len(hooked.codex.requests) == 1
    assert PLAN.strip() in hooked.codex.requests[0].prompt

    # The user sees the second draft under the findings, and can look the review up.
    shown = Path(plan_file(hooked.claude.requests[0])).read_text()
    assert shown.count("The last page is lost.") == 1
    assert shown.endswith(REVISED)
    assert "earlier draft" in shown
    report = hooked.rebuttal("show", user.messages[-1].split()[-1]).stdout
    assert "Simplify paging" in report
    assert "Proposer: claude (claude-" in report

    # The user's next request gets a review of its own.
    hooked.claude.script(*drafts("# Cache pages\n"), LEAVE)
    assert user.says("Now plan a cache") == DIALOG
    assert "The cache goes stale." in hooked.claude.requests[-2].outputs[-1]
    assert "The cache goes stale." in user.messages[-1]
    assert "last page" not in user.messages[-1]


def test_a_plan_goes_back_with_its_minor_findings_too(hooked):
    hooked.codex.script(critique("REVISE", objection(), objection("A typo.", "minor")))
    hooked.claude.script(*drafts(PLAN))
    assert User(hooked).says("Plan the paging") == []
    assert "O2 minor: A typo." in hooked.claude.requests[-1].outputs[-1]


def test_claude_hears_minor_findings_when_the_user_approves(hooked):
    hooked.codex.script(critique("AGREE", objection("A typo.", "minor")))
    hooked.claude.script(*drafts(PLAN))
    assert User(hooked).says("Plan the paging", approves=True) == DIALOG
    heard = hooked.claude.requests[-1].everything
    assert "O1 minor: A typo." in heard.partition("Rebuttal had this plan reviewed.")[2]


def test_without_a_plan_file_the_user_is_told(hooked):
    hooked.claude.script(LEAVE)
    user = User(hooked)
    assert (user.says("Plan"), hooked.codex.requests) == (DIALOG, [])
    assert "not reviewed. Claude wrote no plan file" in user.messages[0]


class Terminal:
    def __init__(self, world):
        self.world, world.claude.is_interactive = world, True
        world.env.update(TERM="xterm", SHELL=str(world.bin / "sh"))
        known = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [API_KEY[-20:]]},
            "projects": {str(world.project): {"hasTrustDialogAccepted": True}},
        }
        world.write("~/.claude.json", known)
        self.tmux("new-session", "-d", "-x", "100", "-y", "40", "claude --permission-mode plan")
        self.shows("❯")
        self.tmux("send-keys", "-l", "Plan the paging")
        self.shows("Plan the paging")
        self.tmux("send-keys", "Enter")

    def tmux(self, *arguments):
        return self.world.run("tmux", "-L", self.world.base.name, *arguments, check=True).stdout

    def shows(self, text):
        return eventually(lambda: text in (seen := self.tmux("capture-pane", "-p")) and seen, text)


@pytest.mark.parametrize("steps", [3, 200])
def test_the_dialog_shows_what_stands(hooked, steps):
    plan = PLAN + "".join(f"\n{number}. Do a thing." for number in range(1, steps))
    marked_up = objection("See ``` [this](x) <b>\n# now\x1b[2J", "major")
    hooked.codex.script(critique("REVISE", objection(), marked_up))
    hooked.claude.script(*drafts(plan), LEAVE)
    terminal = Terminal(hooked)
    dialog = terminal.shows("Would you like to proceed?").split("Here is Claude's plan")[1]
    assert "O1 blocker: The last page is lost." in dialog
    assert "Simplify paging" in dialog
    assert r"O2 major: See ``` [this](x) <b> # now\x1b[2J" in dialog

    asked = len(hooked.claude.requests)

    def says_yes():
        time.sleep(1)  # the dialog ignores keys that come too soon
        terminal.tmux("send-keys", "2")
        return hooked.claude.requests[asked:]

    eventually(says_yes, "the approval", 20)
    approval = hooked.claude.requests[asked].outputs[-1]
    assert "approved your plan" in approval
    assert plan.strip() in approval


def test_escape_cancels_the_review(hooked):
    hooked.codex.script({"gate": threading.Event()})
    hooked.claude.script(*drafts(PLAN))
    terminal = Terminal(hooked)
    eventually(lambda: hooked.codex.requests, "the critique to begin")
    terminal.shows("second opinion on the plan")
    terminal.tmux("send-keys", "Escape")
    eventually(lambda: not hooked.processes(" _work "), "the worker to end")
    assert [session["phase"] for session in hooked.json("list")["sessions"]] == ["cancelled"]
