"""A copy works as the project does, and the base never loads the change."""

import shutil

import pytest

from support.installs import LOAD, python_project
from support.sandboxes import outputs

pytestmark = pytest.mark.real_cli


@pytest.mark.parametrize(
    ("installer", "backend", "folder", "sandbox"),
    [
        ("pip", "setuptools", "src/shop", "codex"),
        ("pip", "setuptools", "shop", "srt"),
        ("uv", "hatchling", "src/shop", "srt"),
        ("uv", "hatchling", "shop", "codex"),
        ("uv", "setuptools", "shop", "codex"),
    ],
)
def test_an_editable_install_follows_the_copy(world, installer, backend, folder, sandbox):
    python_project(world, installer, backend, folder)
    activated = f". .venv/bin/activate && cd / && {LOAD}"
    real = f"{world.project}/.venv/bin/{LOAD}"
    *loaded, (_, through_project) = outputs(world, LOAD, "shop", activated, real, sandbox=sandbox)
    assert loaded == [["change", "base"]] * 3
    assert "Error" in through_project


@pytest.mark.parametrize("reached_by", ["PATH", "link"])
def test_a_venv_outside_the_project_follows_too(world, reached_by):
    python_project(world, "uv", "hatchling", "src/shop", venv=world.home / "env")
    if reached_by == "link":
        (world.project / ".venv").symlink_to(world.home / "env")
    else:
        world.env["PATH"] += f":{world.home}/env/bin"
    assert outputs(world, "shop") == [["change", "base"]]


def test_an_installed_copy_of_the_change_is_withheld(world):
    python_project(world, "uv", "hatchling", "src/shop", editable=False)
    (_, installed), named = outputs(world, LOAD, f"PYTHONPATH=src {LOAD.replace('-I', '')}")
    assert "No module named 'shop'" in installed
    assert named == ["change", "base"]


@pytest.mark.parametrize(("sandbox", "crowd"), [("codex", 0), ("srt", 0), ("codex", 100)])
def test_npm_workspaces_follow_the_copy(world, sandbox, crowd):
    world.git("init", "-qb", "main")
    world.write(".gitignore", "node_modules\n")
    world.write("package.json", {"workspaces": ["packages/*"], "scripts": {"test": "core"}})
    world.write("packages/core/package.json", {"name": "@shop/core", "bin": {"core": "cli.js"}})
    world.write("packages/core/cli.js", "#!/usr/bin/env node\nconsole.log(require('.'))")
    world.write("packages/core/index.js", "module.exports = 'base'")
    (world.bin / "npm").symlink_to(shutil.which("npm"))
    world.run("npm", "install", "--offline", "--no-audit", check=True)
    for number in range(crowd):
        world.write(f"file{number}", "x")
    world.commit()
    world.write("packages/core/index.js", "module.exports = 'change'")
    world.write("node_modules/plugin/index.js", "module.exports = require('@shop/core')")
    scripts = [
        "node -p \"require('plugin')\"",
        "node --input-type=module -e \"import v from '@shop/core'; console.log(v)\"",
        "mkdir node_modules/.cache && npm test --silent",
    ]
    assert outputs(world, *scripts, sandbox=sandbox) == [["change", "base"]] * 3


def test_of_what_git_ignores_only_dependencies_are_offered(repo):
    offered = [".deps/a/x.py", "_version.py", "lib3/b-1.dist-info/x", "vendor/c/x.py"]
    others = [
        "dist/x.js",
        "lib/x.js",
        "pages.so",
        "notes.txt",
        "vendor/.cache/x",
        "new/_version.py",
    ]
    others += [".deps/.env", "deps/x.py"]
    repo.write(".git/info/exclude", "\n".join(name.split("/")[0] for name in offered + others))
    for name in offered + others:
        repo.write(name, f"{name}\n")
    script = f"cat {' '.join(offered + others)} 2>/dev/null"
    assert outputs(repo, script, denied=[repo.project / "deps"]) == [["\n".join(offered)] * 2]


def test_links_and_search_paths_lead_into_the_copy(world):
    world.git("init", "-qb", "main")
    world.write("tools/which-one", "#!/bin/sh\necho base").chmod(0o755)
    world.write("tools/one.py", "print('base')")
    (world.base / "alias").symlink_to(world.project)
    targets = ["tools", "../project/tools", world.project / "tools", world.base / "alias/tools"]
    for number, target in enumerate(targets):
        (world.project / f"link{number}").symlink_to(target)
    world.commit()
    world.write("tools/which-one", "#!/bin/sh\necho change")
    world.write("tools/one.py", "print('change')")
    world.env["PATH"] += f":{world.base}/alias/tools"
    world.env["PYTHONPATH"] = str(world.project / "tools")
    scripts = ["which-one", "python3 -m one", *(f"link{n}/which-one" for n in range(4))]
    assert outputs(world, *scripts) == [["change", "base"]] * 6


def test_submodules_deleted_files_and_replaced_folders(repo):
    for name in ("gone.py", "folder/file"):
        repo.write(name, "x")
    repo.commit()
    (repo.project / "gone.py").unlink()
    shutil.rmtree(repo.project / "folder")
    (repo.project / "folder").symlink_to(repo.write("~/elsewhere/file", "kept").parent)
    repo.git("init", "-q", "module")
    for name in ("code.py", ".env", "hidden/notes"):
        repo.write(f"module/{name}", "x")
    ((change, _),) = outputs(repo, "find . -type f | sort", denied=[repo.project / "module/hidden"])
    assert change.split() == ["./module/code.py", "./pages.py"]


def test_a_version_manager_finds_its_folder_although_home_is_empty(repo):
    repo.write("~/.pyenv/version", "3.99")
    repo.fake("shim", 'cat "${PYENV_ROOT:-$HOME/.pyenv}/version"; ls -A "$HOME"')
    assert outputs(repo, "shim") == [["3.99"] * 2]


@pytest.mark.parametrize("sandbox", ["codex", "srt"])
def test_a_project_may_have_an_odd_path(repo, sandbox):
    repo.project = repo.project.rename(repo.base / "my [é] 'shop'")
    repo.write("node_modules/library/index.js", "kept")
    script = f'cat node_modules/library/index.js "{repo.project}/pages.py" 2>/dev/null'
    repo.write(".gitignore", "node_modules")
    assert outputs(repo, script, sandbox=sandbox) == [["kept"] * 2]


def test_a_written_version_is_treated_like_a_borrowed_one(repo):
    for name in ("private/notes", "env/pyvenv.cfg", "env/__pycache__/old"):
        repo.write(name, "x")
    (repo.project / "key").symlink_to(repo.write("~/my.key", "SECRET"))
    (repo.project / "absolute").symlink_to(repo.project / "pages.py")
    repo.commit()
    script = "find . ! -type d | sort; grep -c last_page absolute"
    listed = "./absolute\n./env/pyvenv.cfg\n./pages.py\n1"
    assert outputs(repo, script, frozen=True, denied=[repo.project / "private"]) == [[listed] * 2]


def test_borrowed_files_replace_written_ones_and_never_pass_through_a_link(repo):
    outside = repo.write("~/elsewhere/file", "kept")
    (repo.project / "was-link").symlink_to(outside.parent)
    repo.write("was-file", "old")
    repo.commit()
    for name in ("was-link", "was-file"):
        (repo.project / name).unlink()
        repo.write(f"{name}/file", "new\n")
    repo.write("pages.py", "new\n")
    borrowed = ["was-link", "was-file/file", "pages.py", "absent", "../home/elsewhere", ".."]
    ((_, base),) = outputs(repo, "cat */file pages.py; ls", borrowed=borrowed)
    assert base.split() == ["new", "new", "new", "pages.py", "was-file", "was-link"]
    assert outside.read_text() == "kept"
