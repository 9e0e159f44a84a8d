"""History, doctor, demo, tool, the helper scripts and the wheel."""

import json
import shutil
import sqlite3
import sys
import threading
from pathlib import Path

import pytest

from support import hosts
from support.replies import critique
from support.world import PACKAGE, ROOT, eventually


def ids(result, key="sessions"):
    return [session["session_id"] for session in result[key]]


def sessions_here_and_elsewhere(repo):
    """The ids of a session in this project, and of a later one in another folder."""
    repo.codex.script({**critique(), "times": -1})
    here = repo.quick(topic="HERE")
    elsewhere = repo.connect().call("advocate_prepare", cwd=str(repo.tmp), topic="ELSEWHERE")
    return here["session_id"], elsewhere["session_id"]


def test_list_puts_this_project_first(repo):
    here, elsewhere = sessions_here_and_elsewhere(repo)
    (repo.project / "sub").mkdir()
    assert ids(repo.json("list", cwd=repo.project / "sub")) == [here, elsewhere]
    assert ids(repo.json("list", "--limit", "1", cwd=repo.tmp)) == [elsewhere]
    client = repo.connect()
    assert ids(client.call("history", cwd=client.cwd)) == [here]


def test_show_takes_a_prefix_such_as_list_prints_and_no_pattern(repo):
    here, elsewhere = sessions_here_and_elsewhere(repo)
    assert f"{here[:8]}  " in repo.rebuttal("list").stdout
    assert "DEVIL'S ADVOCATE: ELSEWHERE" in repo.rebuttal("show", elsewhere[:7].upper()).stdout
    for wrong in ("%", "", "' OR 1=1 --"):
        assert repo.rebuttal("show", wrong).returncode == 2, repr(wrong)


def test_prune_deletes_only_what_it_was_asked_to(world):
    world.codex.script(*[critique()] * 3, {"text": "", "gate": threading.Event()})
    old, named, kept = (
        world.quick(topic=f"TOPIC {name}")["session_id"] for name in ("OLD", "NAMED", "KEPT")
    )
    with sqlite3.connect(world.state / "rebuttal.db") as database:
        database.execute("UPDATE events SET at = at - 40 * 86400 WHERE session = ?", (old,))
    database.close()

    # A refused call and a dry run delete nothing.
    assert world.json("prune")["exit"] == 2
    assert world.json("prune", named, "nope")["exit"] == 2
    assert "TOPIC OLD" in world.rebuttal("prune", "--older-than", "30", "--dry-run").stdout
    assert len(ids(world.json("list"))) == 3

    assert ids(world.json("prune", "--older-than", "30"), "deleted") == [old]
    assert ids(world.json("prune", named[:8]), "deleted") == [named]
    assert "TOPIC NAMED" not in world.stored()
    assert "TOPIC KEPT" in world.stored()

    running = world.connect().debate(wait_seconds=0)["session_id"]
    everything = world.json("prune", "--all")
    assert (ids(everything, "deleted"), ids(everything, "running")) == ([kept], [running])


def test_a_hosts_debate_can_be_taken_over_in_a_terminal(world):
    world.codex.script(critique("REVISE"), critique())
    session = world.connect().debate()["session_id"]
    assert world.json("resume", session)["phase"] == "your_turn"
    assert not world.claude.requests
    world.claude.script({"reply": {"proposal": "Better.", "answers": []}})
    assert world.json("resume", session, "--take-over")["outcome"] == "consensus"
    assert "It is." in world.claude.requests[0].prompt


def test_prune_gives_the_room_back(world):
    world.codex.script(critique())
    world.quick(topic="word " * 25_000)
    before = len(world.stored())
    world.rebuttal("prune", "--all", check=True)
    assert len(world.stored()) < before - 120_000


def test_the_demo_needs_nothing_and_leaves_nothing(world):
    for name in ("claude", "codex", "git"):
        world.uninstall(name)
    lines = world.rebuttal("demo", "--format", "text", check=True).stdout.splitlines()
    assert "scripted" in lines[0]
    for text in (
        "REVIEW: Uncommitted work on retry-payments",
        "    → checkout.py:13 [not_found]",
        "Not ready: 1 blocker stands.",
        "O1 blocker  checkout.py:11  [not run]",
    ):
        assert text in lines, text

    assert not world.state.exists()
    assert not list(world.tmp.iterdir())
    assert not world.codex.paths


def test_the_demo_without_a_sandbox_says_how_to_get_one(world):
    for name in ("claude", "codex"):
        world.uninstall(name)
    words = " ".join(world.rebuttal("demo", check=True).stdout.split())
    assert "Scripts were not run" in words
    assert "Install" in words, words


def test_the_bare_command_lists_the_commands(world):
    listed = world.rebuttal(check=True).stdout.split()
    assert {"review", "status", "debate", "doctor"} <= set(listed)


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_wrapping_and_colour_unless_told_not_to(world, no_color):
    world.env.update(NO_COLOR=no_color, COLUMNS="50", TERM="xterm")
    in_terminal = f"import pty; pty.spawn(['python3', {str(PACKAGE)!r}, 'demo'])"
    with world.start(sys.executable, "-c", in_terminal) as process:
        text = process.stdout.read()
    assert ("\x1b[" in text) == (not no_color)
    piped = world.rebuttal("demo").stdout
    assert "\x1b" not in piped
    assert max(map(len, piped.splitlines())) == 50


@pytest.mark.real_cli
def test_doctor_passes_a_sound_machine(world):
    sound = world.rebuttal("doctor", check=True).stdout
    assert "Python 3.9" in sound
    assert "claude 2.1.358" in sound
    assert "codex 0.177.3" in sound
    assert "Who pays: custom provider" in sound
    assert str(world.state) in sound
    assert "Settings: the defaults" in sound
    assert not world.claude.requests
    assert not world.codex.requests


@pytest.mark.real_cli
def test_doctor_names_each_fix(world):
    world.log_out("claude")
    world.fake("codex", "echo codex-cli 0.99.0")
    world.settings(round=3)
    done = world.rebuttal("doctor")
    fixes = "\n".join(line for line in done.stdout.splitlines() if line.startswith("FIX"))
    assert "claude auth login" in fixes
    assert "npm install -g @openai/codex" in fixes
    assert 'Did you mean "rounds"' in fixes
    assert done.returncode == 1
    assert not world.claude.requests
    assert not world.codex.requests


def tool(world, name, stdin):
    """The exit status and the result of `rebuttal tool`."""
    text = stdin if isinstance(stdin, str) else json.dumps(stdin)
    done = world.rebuttal("tool", name, stdin=text)
    return done.returncode, json.loads(done.stdout)


def test_tool_offers_the_mcp_tools_to_a_shell(world):
    world.codex.script(critique("REVISE"), {"status": 401, "times": -1})
    status, result = tool(world, "debate_start", {"topic": "Ready?", "proposal": "Yes."})
    assert (status, result["phase"]) == (0, "your_turn")

    # Each call is a process of its own, so it must name its session.
    status, refusal = tool(world, "debate_wait", "")
    assert status == 2
    assert result["session_id"] in refusal["error"]["message"]

    status, _ = tool(world, "debate_respond", {"session_id": result["session_id"]})
    assert status == 3


@pytest.mark.parametrize(
    ("name", "stdin"),
    [("debate_strat", "{}"), ("history", "{"), ("history", "[]"), ("history", {"cwd": "."})],
)
def test_tool_refuses_a_bad_call(world, name, stdin):
    status, _ = tool(world, name, stdin)
    assert status == 2


@pytest.mark.real_cli
def test_the_helper_scripts_with_bats(world, shell):
    world.codex.script(
        {"when": "FAIL", "status": 401, "times": -1},
        {"text": "Sound.\n\nVERDICT: AGREE", "times": -1},
    )
    world.claude.script({"text": "VERDICT: REVISE"})
    variables = [f"{name}={value}" for name, value in world.env.items()]
    done = shell.run(
        "env", "-i", *variables, "bats", str(ROOT / "tests/shell"), cwd=world.project, _timeout=180
    )
    assert done.returncode == 0, done.stdout + done.stderr
    tuned = next(request for request in world.codex.requests if request.model == "gpt-5")
    assert tuned.effort == "high"
    assert len(tuned.prompt) == 200_000


def install(repo, route, shell):
    """Installs from a checkout that is then deleted, and returns the virtual environment."""
    source, venv = hosts.checkout(repo), repo.base / "venv"
    for command in ("init -q", "add -A", "commit -qm all"):
        repo.git("-C", source, *command.split())
    python, url = str((repo.bin / "python3").resolve()), f"git+file://{source}"
    uv_folders = [f"UV_TOOL_DIR={venv}", f"UV_TOOL_BIN_DIR={venv}/bin"]
    # Installing needs the machine's package index, so only these steps see its environment.
    steps = {
        "wheel": [
            [sys.executable, "-m", "build", "--outdir", str(repo.tmp), str(source)],
            [python, "-m", "venv", str(venv)],
            [f"{venv}/bin/pip", "install", "--no-index", "--find-links", str(repo.tmp), "rebuttal"],
        ],
        "pip from git": [[python, "-m", "venv", str(venv)], [f"{venv}/bin/pip", "install", url]],
        "uv from git": [["env", *uv_folders, "uv", "tool", "install", "--python", python, url]],
    }
    for step in steps[route]:
        done = shell.run(*step, _timeout=300)
        assert done.returncode == 0, done.stderr
    shutil.rmtree(source)
    return venv


@pytest.mark.real_cli
@pytest.mark.parametrize("route", ["wheel", "pip from git", "uv from git"])
def test_an_installed_rebuttal_works_away_from_the_checkout(repo, route, shell):
    venv = install(repo, route, shell)
    command = venv / "bin/rebuttal"
    repo.codex.script(critique())
    repo.run(command, "debate", "--quick", "--diff", "worktree", check=True)
    assert "You review a change" in repo.codex.requests[0].system
    assert "</html>" in repo.run(command, "demo", "--format", "html", check=True).stdout

    repo.run(command, "install", "codex", check=True)
    assert len(list(repo.home.glob(".agents/skills/*/SKILL.md"))) == 4
    packaged = next(venv.glob("**/site-packages/rebuttal/skills"))
    for skills in (packaged, repo.home / ".agents/skills"):
        repo.run(skills / "debate/scripts/parse_verdict.py", "--text", "AGREE: sound", check=True)

    registered = repo.run("codex", "mcp", "get", "devils-advocate", "--json").stdout
    server = json.loads(registered)["transport"]
    assert Path(server["args"][0]).is_relative_to(venv)
    request = '{"id": 1, "method": "tools/list"}\n'
    assert "debate_start" in repo.run(server["command"], *server["args"], stdin=request).stdout
    eventually(lambda: not repo.processes())


def test_native_windows_is_told_to_use_wsl(world):
    pretend = f"import os, sys; sys.path[0] = {str(PACKAGE.parent)!r}; os.name = 'nt'"
    done = world.run(
        "python3", "-c", f"{pretend}; from rebuttal.cli import main; sys.exit(main(['demo']))"
    )
    assert done.returncode == 2
    assert "WSL" in done.stderr


@pytest.mark.real_cli
def test_the_demo_runs_its_script_where_there_is_a_sandbox(world):
    text = world.rebuttal("demo", "--format", "text", check=True).stdout
    assert "O1 blocker  checkout.py:11  [reproduced]" in text
    assert "expected 1 charge, got 1" in text
    assert "expected 1 charge, got 3" in text
    assert not list(world.tmp.iterdir())
    assert not world.codex.requests
