"""Skills that were copied into a host, and the debate skill's scripts wherever it lies."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from support import hosts
from support.hosts import codex_calls, type_into_codex
from support.replies import critique
from support.world import PACKAGE, ROOT

pytestmark = pytest.mark.real_cli

USUAL, OTHER = ".agents/skills", ".codex/skills"
START = codex_calls(
    "debate_start", topic="Ready?", proposal="Yes.", vs="claude", quick=True, wait_seconds=110
)


def copy_skills(world, folder=USUAL):
    return shutil.copytree(ROOT / "skills", world.home / folder, dirs_exist_ok=True)


def register_by_hand(world, package=PACKAGE):
    add = ("codex", "mcp", "add", "devils-advocate", "--")
    world.run(*add, "python3", package, "serve", check=True)


def run_the_advice(world, text, cwd=None):
    command = re.search(r"`([^`]*(?:install codex|mcp add)[^`]*)`", text)[1]
    world.run(*shlex.split(command), cwd=cwd, check=True)


@pytest.mark.parametrize("skill", ["debate", "devils-advocate", "dual-planning", "review"])
def test_a_copied_skill_names_the_command_that_brings_its_tools(repo, skill):
    copy_skills(repo)
    type_into_codex(repo, f"${skill} Is it right?")
    told = repo.codex.requests[0].everything
    run_the_advice(repo, told[told.index("If the tools are missing") :], cwd=hosts.checkout(repo))
    (result,) = type_into_codex(repo, f"${skill} Is it right?", codex_calls("doctor"))
    assert result["passed"], result["report"]


@pytest.mark.parametrize("folder", [USUAL, OTHER, f"../project/{USUAL}", ".claude/skills"])
def test_doctor_sees_skills_without_a_server_and_its_advice_works(world, folder):
    copy_skills(world, folder)
    done = world.rebuttal("doctor")
    assert done.returncode == 1
    assert "but no devils-advocate server" in done.stdout.splitlines()[0]
    run_the_advice(world, done.stdout)
    world.rebuttal("doctor", check=True)


def test_doctor_counts_a_plugins_server(world):
    copy_skills(world)
    copy_skills(world, ".claude/skills")
    hosts.install_in_claude(world)
    world.run("codex", "plugin", "marketplace", "add", world.base / "checkout", check=True)
    world.run("codex", "plugin", "add", "rebuttal@rebuttal", check=True)
    world.rebuttal("doctor", check=True)


def test_doctor_sees_a_server_whose_clone_is_gone(world):
    register_by_hand(world, world.base / "moved/rebuttal")
    done = world.rebuttal("doctor")
    assert done.returncode == 1
    assert "moved/rebuttal, which is gone" in done.stdout


def test_a_server_without_env_vars_gets_that_advice_and_not_log_in(repo):
    register_by_hand(repo)
    doctor = repo.rebuttal("doctor")
    assert doctor.returncode == 1
    assert "does not pass ANTHROPIC_API_KEY" in doctor.stdout

    refused, seen = type_into_codex(repo, "Ask Claude.", START, codex_calls("doctor"))
    for where, text in (("the error", refused["error"]["message"]), ("doctor", seen["report"])):
        assert "env_vars" in text, where
        assert "auth login" not in text, where

    run_the_advice(repo, refused["error"]["message"])
    repo.claude.script(critique())
    assert type_into_codex(repo, "Ask Claude.", START)[0]["verdict"] == "AGREE"


def test_a_refused_login_gets_the_same_advice(repo):
    register_by_hand(repo)
    repo.claude.script({"status": 401, "times": -1})
    message = repo.connect("codex-mcp-client").debate(wait_seconds=110)["error"]["message"]
    assert "env_vars" in message
    assert "auth login" not in message


def test_a_user_who_is_really_logged_out_is_told_to_log_in(repo):
    repo.log_out("claude")
    register_by_hand(repo)
    assert "claude auth login" in repo.quick("--vs", "claude")["error"]["message"]
    repo.rebuttal("install", "codex", check=True)
    refused = repo.connect("codex-mcp-client").debate(vs="claude")
    assert "claude auth login" in refused["error"]["message"]


def test_install_updates_copies_in_the_other_folder_and_uninstall_removes_them(world):
    skill = copy_skills(world, OTHER) / "debate/SKILL.md"
    current = skill.read_text()
    skill.write_text(f"{current}Outdated.")
    world.rebuttal("install", "codex", check=True)
    assert skill.read_text() == current
    assert not (world.home / USUAL).exists()

    copy_skills(world)
    assert "lists this skill twice" in world.rebuttal("install", "codex", check=True).stderr
    world.rebuttal("uninstall", "codex", check=True)
    assert not list(world.home.glob(".*/skills/debate"))


def skills_after(world, route):
    if route == "checkout":
        return ROOT / "skills"
    if route == "install":
        world.rebuttal("install", "codex", check=True)
        return world.home / USUAL
    if route == "by hand":
        register_by_hand(world)
        return copy_skills(world)
    source = hosts.checkout(world)
    world.run("codex", "plugin", "marketplace", "add", source, check=True)
    world.run("codex", "plugin", "add", "rebuttal@rebuttal", check=True)
    if route == "beside a plugin":
        return copy_skills(world)
    (cached,) = world.home.glob(".codex/plugins/cache/*/*/*/skills")
    return cached


@pytest.mark.parametrize("route", ["checkout", "plugin", "install", "by hand", "beside a plugin"])
def test_the_debate_skills_scripts_work(world, route):
    scripts = skills_after(world, route) / "debate/scripts"
    world.claude.script({"text": "VERDICT: REVISE"})
    invoke = (scripts / "invoke_other.sh", "--opponent", "claude", "-")
    reply = Path(world.run(*invoke, stdin="Is it 'right'?", check=True).stdout.strip())
    assert "Is it 'right'?" in world.claude.requests[0].prompt
    parsed = world.run(scripts / "parse_verdict.py", reply)
    assert parsed.returncode == 1
    assert '"verdict": "REVISE"' in parsed.stdout


def test_the_parser_finds_rebuttal_from_inside_codexs_sandbox(repo):
    parser = skills_after(repo, "install") / "debate/scripts/parse_verdict.py"
    step = {"shell": f"export PATH={repo.bin}; {parser} --text 'AGREE: sound'"}
    assert type_into_codex(repo, "Parse it.", step)[0]["verdict"] == "AGREE"


@pytest.mark.parametrize("script", ["invoke_other.sh", "parse_verdict.py"])
def test_a_script_that_cannot_find_rebuttal_says_what_to_do(world, script):
    path = copy_skills(world) / "debate/scripts" / script
    done = world.run(path, "--text", "AGREE")
    assert (done.returncode, done.stdout) == (127, "")
    assert "python3 scripts/rebuttal install codex" in done.stderr
    world.fake("rebuttal", "echo FROM THE PATH")
    assert world.run(path, "--text", "AGREE").stdout == "FROM THE PATH\n"
