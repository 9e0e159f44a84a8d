"""A copy works as the project does, and the base never loads the change."""

import json
import shutil
import subprocess

import pytest

from support.sandboxes import codex_binary, command, install_srt
from support.world import tools_folder

pytestmark = pytest.mark.real_cli

BACKENDS = {"setuptools": "setuptools.build_meta", "hatchling": "hatchling.build"}
LOAD = "python3 -I -c 'import shop; print(shop.VERSION)'"


def outputs(world, *scripts, sandbox="codex", **options):
    """For each script, what it printed on the change and on the base."""
    if sandbox == "srt":
        install_srt(world)
    codex = codex_binary() if sandbox == "codex" else None
    rows = json.loads(world.run(*command(scripts, codex, **options), check=True).stdout)
    assert isinstance(rows, list), rows
    return [[output.strip() for _, output in row] for row in rows]


def python_project(world, installer, backend, folder, venv=".venv", editable=True):
    """Installing needs the registry, so it alone runs with the test's own environment."""
    world.git("init", "-qb", "main")
    world.write(".gitignore", "*.egg-info\n__pycache__\nbuild\n")  # the venv is left to itself
    world.write(
        "pyproject.toml",
        f'[build-system]\nrequires = ["{backend}"]\nbuild-backend = "{BACKENDS[backend]}"\n'
        '[project]\nname = "shop"\nversion = "1"\nscripts = {shop = "shop:main"}\n',
    )
    code = 'VERSION = "base"\ndef main():\n    print(VERSION)\n'
    world.write(f"{folder}/__init__.py", code)
    world.commit()
    world.write(f"{folder}/__init__.py", code.replace("base", "change"))
    python, uv = (tools_folder() / f"venv/bin/{name}" for name in ("python", "uv"))
    steps = {
        "pip": [[python, "-m", "venv", venv], [f"{venv}/bin/pip", "install", "-q"]],
        "uv": [[uv, "venv", "-qp", python, venv], [uv, "pip", "install", "-qp", venv]],
    }[installer]
    for step in (steps[0], [*steps[1], *["-e"] * editable, "."]):
        subprocess.run(step, cwd=world.project, check=True)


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
