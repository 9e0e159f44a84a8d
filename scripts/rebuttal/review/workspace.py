"""The version under review, as a folder that can be read safely."""

from __future__ import annotations

import glob
import os
import shutil
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from rebuttal.errors import UsageError
from rebuttal.paths import project_of
from rebuttal.review import secrets
from rebuttal.review.targets import WORKTREE, Target
from rebuttal.store.events import Log


class Workspace:
    """The project itself, or a temporary export when another version is under review.

    Without a project it is an empty folder. Use it in a `with`, which removes what it made.
    """

    def __init__(
        self,
        log: Log,
        hidden: list[Path],
        scratch: Path | None = None,
        patterns: Sequence[str] = (),
    ) -> None:
        """`patterns` are absolute globs. Unlike `hidden`, they hold in every version."""
        self.root = Path(log.start["root"]) if log.start.get("root") else None
        self.cwd = Path(log.start["cwd"]) if self.root else None
        target = log.last("material").get("target") or log.start.get("target")
        self.target = Target(*target) if target else None
        self.is_project = bool(self.root) and (not self.target or self.target.tip == WORKTREE)
        self.scratch = scratch or scratch_folder(os.urandom(8).hex())
        self._hidden = hidden
        self._patterns = patterns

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

    @cached_property
    def private(self) -> list[Path]:
        """Paths that no model may read, less any that would hide the whole project."""
        home = self.root or self.scratch
        paths = secrets.private_paths([*self._hidden, *_matches(self._patterns)])
        return [path for path in paths if not home.is_relative_to(path)]

    def private_in_export(self) -> list[Path]:
        """The export's copies of private paths, and matches that only this version has."""
        root = self.root or self.scratch
        copies = [self.folder / p.relative_to(root) for p in self.private if p.is_relative_to(root)]
        old, new = (f"{glob.escape(str(folder))}/" for folder in (root, self.folder))
        return copies + _matches(new + p[len(old) :] for p in self._patterns if p.startswith(old))

    def credentials_nearby(self) -> list[Path]:
        """What a pattern under the root misses: where links lead, and the repository's top."""
        if not self.root:
            return []
        folders = {self.root, project_of(self.root)}
        paths = (folder / name for folder in folders for name in os.listdir(folder))
        missed = (
            p
            for p in paths
            if secrets.is_credential(p.name) and (p.parent != self.root or p.is_symlink())
        )
        return [Path(os.path.realpath(path)) for path in missed]

    def is_private(self, path: Path) -> bool:
        text = f"{path}/"
        return any(text.startswith(f"{private}/") for private in self.private)

    def is_withheld(self, name: str) -> bool:
        in_git = name.lower().split("/")[0] == ".git"  # its config can hold a token
        path = Path(self.root or "", name)
        if in_git or secrets.is_credential(name) or self.is_private(path):
            return True
        # A glob finds no deleted file, yet its patch holds all of it. This match errs wide.
        shapes = [pattern.replace("**/", "*") for pattern in self._patterns]
        is_match = any(fnmatchcase(f"{path}/", f"{shape}/*") for shape in shapes)
        return is_match and not os.path.lexists(path)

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


def _matches(patterns: Iterable[str]) -> list[Path]:
    return [Path(match) for pattern in patterns for match in glob.glob(pattern, recursive=True)]


def scratch_folder(name: str) -> Path:
    """Outside the state folder, which the models cannot read."""
    temporary = os.environ.get("TMPDIR", "")
    return Path(temporary if os.path.isdir(temporary) else "/tmp").resolve() / f"rebuttal-{name}"
