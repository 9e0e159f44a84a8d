"""What git knows of the live project: what it ignores, and where else it is checked out."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from rebuttal import processes
from rebuttal.sandbox import toolchains


def ignored(project: Path) -> list[str]:
    listing = _git(project, "ls-files -z --others --ignored --exclude-standard --directory")
    return [name.rstrip("/") for name in listing.split("\0") if name]


def others(project: Path) -> list[Path]:
    """The repository's other worktrees, the main one included. Each holds another version."""
    lines = _git(project, "worktree list --porcelain").split("\n")
    names = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    folders = [Path(os.path.realpath(name)) for name in names]
    if project not in folders:
        return []
    # A repository of dotfiles is checked out in HOME, which holds the user's tools too.
    home = Path.home().resolve()
    return [folder for folder in folders if folder != project and not home.is_relative_to(folder)]


def _git(project: Path, arguments: str) -> str:
    """Empty outside a repository, and without git."""
    git = shutil.which("git", path=toolchains.for_sandbox(project, project)["PATH"])
    if not git:
        return ""
    command = [git, "-c", "core.fsmonitor=false", *arguments.split()]
    return os.fsdecode(processes.run(command, project, os.environ).stdout)
