"""A script loads the copy's code wherever the project is installed, or its run is in doubt."""

import os
import shutil
import subprocess

import pytest

from support.installs import LOAD, python_project
from support.sandboxes import outputs, runs
from support.world import tools_folder

pytestmark = pytest.mark.real_cli

IMPORT = LOAD.replace(" -I", "")


def doubt_of(world):
    ((change, base),) = runs(world, "true")
    assert change[2] == base[2]
    return change[2]


@pytest.mark.parametrize(
    ("place", "reached_by", "backend", "folder"),
    [
        ("../linked", ["PATH"], "hatchling", "src/shop"),
        ("../linked", ["link", "PATH"], "setuptools", "shop"),
        (".claude/worktrees/fix", ["PATH"], "hatchling", "src/shop"),
    ],
)
def test_a_worktree_may_use_the_main_checkouts_venv(world, place, reached_by, backend, folder):
    python_project(world, "uv", backend, folder)
    main = world.project
    world.git("worktree", "add", "-q", place)
    world.project = (main / place).resolve()
    world.write(f"{folder}/__init__.py", 'VERSION = "linked"\ndef main():\n    print(VERSION)\n')
    world.env["PATH"] = f"{main}/.venv/bin:{world.bin}"
    if "link" in reached_by:
        (world.project / ".venv").symlink_to(main / ".venv")
    *loaded, through_main = outputs(world, LOAD, "shop", f"{main}/.venv/bin/{LOAD}")
    assert loaded == [["linked", "base"]] * 2
    assert all("Error" in output for output in through_main)


def test_a_venv_that_leads_to_another_clone_is_in_doubt(world):
    python_project(world, "uv", "hatchling", "src/shop")
    world.write("src/shop/__init__.py", world.git("show", "HEAD:src/shop/__init__.py") + "\n")
    world.git("clone", "-q", ".", "../clone")
    world.env["PATH"] = f"{world.project}/.venv/bin:{world.bin}"
    world.project = world.base / "clone"
    assert doubt_of(world).startswith("…/src/shop looks like an installed copy")


@pytest.mark.parametrize("flags", [[], ["-e"]], ids=["plain", "editable"])
def test_an_install_outside_any_venv_gives_way_to_the_copy(world, flags):
    python_project(world, "uv", "hatchling", "src/shop")
    shutil.rmtree(world.project / ".venv")
    uv, python = tools_folder() / "venv/bin/uv", world.bin / "python3"
    install = [uv, "pip", "install", "-qp", python, "--prefix", world.home / ".local", *flags, "."]
    subprocess.run(install, cwd=world.project, check=True)
    assert world.run("sh", "-c", IMPORT).stdout == "change\n"
    assert outputs(world, IMPORT) == [["change", "base"]]


@pytest.mark.parametrize("flags", [[], ["-e"]], ids=["plain", "editable"])
def test_a_command_that_is_installed_as_a_tool_runs_the_copy(world, flags):
    python_project(world, "uv", "hatchling", "src/shop")
    shutil.rmtree(world.project / ".venv")
    programs = world.home / ".local/bin"
    places = {"UV_TOOL_DIR": world.home / ".local/share/uv/tools", "UV_TOOL_BIN_DIR": programs}
    uv, python = tools_folder() / "venv/bin/uv", world.bin / "python3"
    install = [uv, "tool", "install", "-qp", python, *flags, "."]
    subprocess.run(install, cwd=world.project, env={**os.environ, **places}, check=True)
    world.env["PATH"] = f"{programs}:{world.bin}"
    assert world.run("sh", "-c", "shop").stdout == "change\n"
    assert outputs(world, "shop") == [["change", "base"]]


def node_project(world):
    world.git("init", "-qb", "main")
    world.write(".gitignore", "node_modules\n")
    world.write("package.json", {"name": "app", "dependencies": {"@shop/core": "file:core"}})
    world.write("core/package.json", {"name": "@shop/core", "version": "1.0.0"})
    world.write("core/index.js", "module.exports = 'base'")
    world.commit()
    world.write("core/index.js", "module.exports = 'change'")
    (world.bin / "npm").symlink_to(shutil.which("npm"))
    flags = ["--offline", "--no-audit", "--no-package-lock", "--install-links"]
    world.run("npm", "install", *flags, check=True)
    assert not (world.project / "node_modules/@shop/core").is_symlink()


def test_a_package_copied_into_node_modules_gives_way_to_the_copy(world):
    node_project(world)
    world.write("node_modules/plugin/index.js", "module.exports = require('@shop/core')")
    scripts = [f"node -p \"require('{name}')\"" for name in ("@shop/core", "plugin")]
    assert outputs(world, *scripts) == [["change", "base"]] * 2


def test_a_worktree_inside_the_main_checkout_gets_its_node_modules(world):
    node_project(world)
    world.write("node_modules/left/index.js", "module.exports = 'theirs'")
    world.git("worktree", "add", "-q", ".claude/worktrees/fix")
    world.project = world.project / ".claude/worktrees/fix"
    world.write("core/index.js", "module.exports = 'linked'")
    scripts = [f"node -p \"require('{name}')\"" for name in ("left", "@shop/core")]
    assert outputs(world, *scripts) == [["theirs", "theirs"], ["linked", "base"]]


def test_a_built_package_in_node_modules_is_in_doubt(world):
    node_project(world)
    world.write("node_modules/@shop/core/dist/bundle.js", "")
    assert doubt_of(world).startswith("node_modules/@shop/core looks like")


def test_a_named_package_in_an_ignored_vendor_folder_gives_way_to_the_copy(repo):
    repo.write(".gitignore", "vendor\n")
    repo.write("lib/composer.json", {"name": "shop/lib"})
    repo.write("lib/Cart.php", "base")
    repo.commit()
    repo.write("lib/Cart.php", "change")
    shutil.copytree(repo.project / "lib", repo.project / "vendor/shop/lib")
    repo.write("vendor/shop/other/Tax.php", " kept")
    assert outputs(repo, "cat vendor/shop/*/*.php") == [["change kept", "base kept"]]


@pytest.mark.parametrize(
    ("installed", "shown"),
    [
        ("vendor/shop/cart.py", "vendor/shop"),
        ("vendor/pages.py", "vendor/pages.py"),
        ("~/.local/lib/python3.9/site-packages/shop/cart.py", "…/site-packages/shop"),
    ],
)
def test_a_copy_that_no_installer_recorded_is_in_doubt(repo, installed, shown):
    repo.write(".gitignore", "vendor\n")
    repo.write("src/shop/cart.py", "new = 1")
    repo.write(installed, "old = 1")
    assert doubt_of(repo).startswith(f"{shown} looks like")


def test_a_shared_name_alone_raises_no_doubt(repo):
    repo.write(".gitignore", "node_modules\n.deps\n")
    repo.write("tests/fixtures/a/package.json", {"name": "debug"})
    for name in ("config/index.js", "core/__init__.py", "core/models.py", "tests/test_a.py"):
        repo.write(name, "ours")
    theirs = ["node_modules/debug/index.js", "node_modules/config/index.js"]
    theirs += [".deps/core/__init__.py", ".deps/core/engine.py", ".deps/tests/test_a.py"]
    for name in theirs:
        repo.write(name, "theirs")
    assert outputs(repo, "cat node_modules/debug/index.js") == [["theirs"] * 2]
