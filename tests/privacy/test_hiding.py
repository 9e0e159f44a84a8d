"""A reviewer and a script are hidden the same paths, whatever characters their names hold."""

import json
import shlex

import pytest

from support.isolation import SECRET, two_rounds
from support.sandboxes import codex_binary, command, install_srt

pytestmark = pytest.mark.real_cli

# Braces and backslashes are plain until a bracket, star or question mark makes the path a glob.
ODD_NAMES = [
    "{a,b}",
    "[id]",
    "star*",
    "why?",
    "[id] {a,b}",
    "star* {open",
    "why? {a}",
    "[id] back\\slash",
    'quote" é \x7f',
]


def plant(world):
    """Returns the paths to hide, and a script that tries to read them and a public file."""
    files = [world.write(f"~/odd/files/{name}", f"{SECRET}\n") for name in ODD_NAMES]
    inner = [world.write(f"~/odd/folders/{name}/deep/notes", f"{SECRET}\n") for name in ODD_NAMES]
    public = world.write("~/odd/files/readme", "public text\n")
    folders = [file.parent.parent for file in inner]
    # The inner files are named too, because Codex fails on a denial inside a denial.
    hidden = [*files, *folders, *inner[:2]]
    return hidden, shlex.join(["cat", *map(str, [*files, *inner, public])])


def test_odd_names_are_hidden_from_a_reviewer(repo):
    hidden, script = plant(repo)
    repo.settings(hidden_paths=[str(path) for path in hidden])
    for turn, output in enumerate(two_rounds(repo, "codex", [{"shell": script}]), 1):
        assert "public text" in output, f"turn {turn}"
        assert SECRET not in output, f"turn {turn}"


@pytest.mark.parametrize("sandbox", ["codex", "srt"])
def test_odd_names_are_hidden_from_a_script(repo, sandbox):
    hidden, script = plant(repo)
    if sandbox == "srt":
        install_srt(repo)
    codex = codex_binary() if sandbox == "codex" else None
    runs = json.loads(repo.run(*command([script], codex, denied=hidden), check=True).stdout)
    assert isinstance(runs, list), runs
    for tree, (_, output) in zip(("change", "base"), runs[0]):
        assert "public text" in output, tree
        assert SECRET not in output, tree
