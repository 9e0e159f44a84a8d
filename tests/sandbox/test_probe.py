"""What a reviewer is told about the place where its scripts will run."""

import json
import os

import pytest

from support.sandboxes import codex_binary, command
from support.world import tools_folder

pytestmark = pytest.mark.real_cli


def probe(world, codex):
    return json.loads(world.run(*command([], codex, probe=True), check=True).stdout)


def test_the_probe_names_what_works_and_nothing_private(repo):
    repo.write(".gitignore", "node_modules\n.venv\n")
    repo.write("node_modules/library/index.js", "")
    repo.run(tools_folder() / "python3.9", "-m", "venv", "--without-pip", ".venv", check=True)
    repo.write(".venv/lib/python3.9/site-packages/pytest.py", "")
    repo.fake("go", f"echo go version go1.22.3 {repo.home} made-up-secret")
    repo.fake("python3.12", "echo Python 3.12.1")
    repo.fake("python3.13", "echo 'pyenv: python3.13: command not found'; exit 127")
    repo.write(".ruby-version", "3.3.0")
    repo.fake("ruby", "cat .ruby-version")
    text = probe(repo, codex_binary())
    expected = ["python3 3.9.", "python3.12", "go 1.22.3", "ruby 3.3.0", "Missing: cargo, java."]
    expected += [".venv (virtualenv), node_modules", "has pytest", "$TMPDIR", "`go run`", ".git"]
    assert [part for part in expected if part not in text] == []
    assert [part for part in ("python3.13", str(repo.base), "made-up") if part in text] == []
    assert len(text) < 700
    assert not os.listdir(repo.tmp)


def test_the_probe_says_what_is_missing(repo):
    text = probe(repo, codex_binary())
    assert "does not have pytest" in text
    assert "none in the project" in text
    assert "go run" not in text
    assert "No sandbox is installed" in probe(repo, None)
