"""The version under review, as a folder that can be read safely."""

from __future__ import annotations

import os
import shutil
from functools import cached_property
from pathlib import Path

from rebuttal.errors import UsageError
from rebuttal.material.targets import WORKTREE, Target
from rebuttal.privacy.denials import Denials
from rebuttal.store.events import Log


class Workspace:
    """The project itself, or a temporary export when another version is under review.

    Without a project it is an empty folder. Use it in a `with`, which removes what it made.
    """

    def __init__(self, log: Log, denials: Denials, scratch: Path | None = None) -> None:
        self.root = Path(log.start["root"]) if log.start.get("root") else None
        self.cwd = Path(log.start["cwd"]) if self.root else None
        target = log.last("material").get("target") or log.start.get("target")
        self.target = Target(*target) if target else None
        self.is_project = bool(self.root) and (not self.target or self.target.tip == WORKTREE)
        self.scratch = scratch or scratch_folder(os.urandom(8).hex())
        self.denials = denials

    def __enter__(self) -> Workspace:
        if self.root and not self.root.is_dir():
            raise UsageError(f"The project folder {self.root} is gone. Put it back to go on.")
        return self

    def __exit__(self, *_: object) -> None:
        if "folder" in vars(self) and not self.is_project:
            shutil.rmtree(self.scratch, ignore_errors=True)

    @cached_property
    def folder(self) -> Path:
        if self.root and self.is_project:
            return self.root
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(mode=0o700)
        if self.root and self.target:
            self.target.export(self.root, self.scratch)
        return self.scratch

    def locate(self, name: str) -> str | None:
        """`name` relative to the project, links resolved; None if it leads out of the project."""
        if not self.root or "\0" in name or name.startswith("~/"):
            return None
        path = Path(name)
        if path.is_absolute() and not self.is_project:
            path = Path(os.path.realpath(path))
            path = path.relative_to(self.root) if path.is_relative_to(self.root) else path
        real = Path(os.path.realpath(self.folder / path))
        return (
            real.relative_to(self.folder).as_posix() if real.is_relative_to(self.folder) else None
        )


def scratch_folder(name: str) -> Path:
    """Outside the state folder, which the models cannot read."""
    temporary = os.environ.get("TMPDIR", "")
    return Path(temporary if os.path.isdir(temporary) else "/tmp").resolve() / f"rebuttal-{name}"
