"""What `doctor` says first, and what it counts as a working state."""

import pytest

pytestmark = pytest.mark.real_cli


def advice(done):
    return [line for line in done.stdout.splitlines() if line.startswith(("FIX", "note"))]


def test_claude_alone_works_and_is_first_told_how_to_turn_scripts_on(world):
    codex = (world.bin / "codex").resolve()
    world.uninstall("codex")
    done = world.rebuttal("doctor", check=True)
    assert done.stdout.startswith(advice(done)[0])
    assert "To turn them on, run `npm install -g @openai/codex`" in advice(done)[0]
    assert "FIX" not in done.stdout
    assert "sandbox-runtime" not in done.stdout

    (world.bin / "codex").symlink_to(codex)  # This is what that command does, without a login.
    world.log_out("codex")
    assert "Sandbox for scripts: codex" in world.rebuttal("doctor", check=True).stdout


def test_codex_alone_works(world):
    world.uninstall("claude")
    (only,) = advice(world.rebuttal("doctor", check=True))
    assert only.startswith("note  claude is not on PATH")


def test_a_missing_cli_is_a_problem_if_it_was_chosen(world):
    world.uninstall("codex")
    world.settings(vs="codex")
    chosen = world.rebuttal("doctor")
    assert chosen.returncode == 1
    assert chosen.stdout.startswith("FIX   codex is not on PATH")


def test_a_missing_cli_is_a_problem_if_no_other_works(world):
    world.uninstall("codex")
    world.log_out("claude")
    neither = world.rebuttal("doctor")
    assert neither.returncode == 1
    assert "FIX   claude is logged out" in neither.stdout
    assert "FIX   codex is not on PATH" in neither.stdout


def test_only_changed_settings_are_listed(world):
    world.settings(rounds=2, judged_rounds=3)
    printed = world.rebuttal("doctor", check=True).stdout
    assert [line.strip() for line in printed.splitlines() if " = " in line] == ["rounds = 2"]


def test_an_entry_that_may_hide_nothing_is_named(world):
    world.settings(hidden_paths=["^private$"])
    (only,) = advice(world.rebuttal("doctor", check=True))
    assert "looks like a regular expression" in only
