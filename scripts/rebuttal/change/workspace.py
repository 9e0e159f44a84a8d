"""The version under review, as a folder that can be read safely."""

from __future__ import annotations

import os
import re
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from rebuttal import limits
from rebuttal.change import git
from rebuttal.change.exports import SharedExport
from rebuttal.change.freezing import FrozenChange
from rebuttal.errors import UsageError
from rebuttal.model.events import Started
from rebuttal.model.material import WORKTREE
from rebuttal.paths import project_of
from rebuttal.privacy import credentials
from rebuttal.privacy.denials import Denials
from rebuttal.text import decode


class Workspace:
    """The project itself, or an export when another version is under review.

    Without a project it is an empty folder. Use it in a `with`, which keeps the export in place.
    """

    def __init__(
        self, start: Started, change: FrozenChange | None, denials: Denials, export: SharedExport
    ) -> None:
        self.root = Path(start.place.root) if start.place.root else None
        self.cwd = Path(start.place.cwd) if start.place.cwd else None
        if change and start.scope.audit:
            change = FrozenChange(change.trees, change.target, change.snapshot, start.scope.audit)
        self.change = change
        self.denials = denials
        self.is_project = bool(self.root) and (not change or change.target.tip == WORKTREE)
        self._export = export
        self._held = ExitStack()

    def __enter__(self) -> Workspace:
        refuse_if_gone(self.root)
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    @property
    def has_base(self) -> bool:
        return bool(self.change and not self.change.audit)

    @property
    def tree(self) -> str:
        """The id of the frozen tree, or empty if the session has no diff."""
        return self.change.tree if self.change else ""

    @cached_property
    def folder(self) -> Path:
        """Where the models work. The project itself has its dependencies, so that is preferred."""
        if self.root and self.is_project:
            return self.root
        return self._held.enter_context(self._export.holding(self.tree or "nothing", self._fill))

    def _fill(self, folder: Path) -> None:
        if self.change:
            self.change.trees.write(self.tree, self.readable_files(self.tree), folder)

    def readable_files(self, tree: str) -> list[str]:
        """A withheld file stays so under the new name that the change gives it."""
        if not self.change:
            return []
        renames = [patch for patch in self.change.patches.values() if patch.old_path != patch.path]
        moved_out = {patch.path for patch in renames if self.denials.withholds(patch.old_path)}
        names = [name for name in self.change.trees.files(tree) if name not in moved_out]
        return [name for name in names if not self.denials.withholds(name)]

    def denied_paths(self) -> list[Path]:
        """What no model may read."""
        return [*self.denials.paths(self.folder), *self.denied_history]

    @cached_property
    def denied_history(self) -> list[Path]:
        """Git's stores of content, if `git diff` or `git grep` would print a withheld file."""
        if not self.root:
            return []
        patches = self.change.patches.values() if self.change else ()
        tells = any(self.denials.withholds(n) for p in patches for n in (p.old_path, p.path))
        if not tells and self.denials.has_hidden_paths:
            top = project_of(self.root)
            tracked = (git.attempt(top, "ls-files", "-z") or "").split("\0")[:-1]
            tells = any(self.denials.is_private(top / name) for name in tracked)
        folder = git.attempt(self.root, "rev-parse", "--git-common-dir") if tells else None
        if not folder:
            return []
        # The whole folder cannot be denied, because a bare repository may hold its worktrees.
        stores = (self.root / folder / name for name in ("objects", "lfs", "modules"))
        return [store.resolve() for store in stores if store.exists()]

    def has_file(self, name: str) -> bool:
        """The frozen tree is asked too, because a sparse checkout lacks some of its files."""
        is_frozen = self.change and name in self.change.trees.entries(self.tree)
        return bool(is_frozen) or os.path.isfile(self.folder / name)

    def locate(self, name: str) -> str | None:
        """`name` relative to the project, links resolved; None if it leads out of the project."""
        if not self.root or "\0" in name or name.startswith("~/"):
            return None
        path = Path(name)
        if path.is_absolute() and not self.is_project:
            path = Path(os.path.realpath(path))
            path = path.relative_to(self.root) if path.is_relative_to(self.root) else path
        real = Path(os.path.realpath(self.folder / path))
        if not real.is_relative_to(self.folder):
            return None
        return real.relative_to(self.folder).as_posix()

    def cited(self, path: str) -> str | None:
        """The project's name for a path that a model cited, or None if it must not be read."""
        if re.match(r"[a-zA-Z][\w+.-]*://", path):
            return None
        name = self.locate(path)
        if name is None or not self.root or not self.cwd:
            return None
        # Models also copy a diff's a/ and b/, or count from the folder they were started in.
        guesses = (re.sub(r"^[ab]/", "", path), str(self.cwd.relative_to(self.root) / path))
        located = filter(None, (name, *map(self.locate, guesses)))
        name = next((guess for guess in located if self.has_file(guess)), name)
        return None if self.denials.withholds(name) or credentials.is_credential(path) else name

    def text(self, name: str) -> str:
        """From the frozen tree. Only what that lacks, such as a dependency, is read live."""
        if self.change and name not in self.change.unfrozen:
            frozen = self.change.trees.read(self.tree, name, limits.QUOTED_FILE_BYTES)
            if frozen is not None:
                return decode(frozen)
        path = self.folder / name
        with suppress(OSError, ValueError):
            if path.is_file() and path.stat().st_size <= limits.QUOTED_FILE_BYTES:
                return decode(path.read_bytes())
        return ""

    def base_text(self, name: str) -> str:
        if not self.root or not self.change:
            return ""
        return decode(git.blob(self.root, self.change.base, name))


def refuse_if_gone(root: Path | None) -> None:
    if root and not root.is_dir():
        raise UsageError(f"The project folder {root} is gone. Put it back to go on.")
