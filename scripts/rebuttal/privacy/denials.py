"""Which paths no model may be sent, and no seat or script may read."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from rebuttal.paths import project_of
from rebuttal.privacy import credentials


class Denials:
    def __init__(
        self, root: Path | None, hidden_paths: Sequence[str] = (), logins: Sequence[Path] = ()
    ) -> None:
        """`hidden_paths` are globs that hold in every version of the project at `root`."""
        self._root = root
        self._logins = logins
        places = {root, project_of(root)} if root else {Path.home()}
        entries = map(os.path.expanduser, filter(None, map(str.strip, hidden_paths)))
        self._patterns = sorted(
            {
                os.path.normpath(os.path.join(glob.escape(str(place)), reading))
                for entry in entries
                for reading in (entry, glob.escape(entry))  # app/[id] may be a name
                for place in places
            }
        )

    @cached_property
    def _private(self) -> list[Path]:
        """Less any path that would hide the whole project."""
        paths = credentials.private_paths([*self._logins, *_matches(self._patterns)])
        return [path for path in paths if not (self._root and self._root.is_relative_to(path))]

    def is_private(self, path: Path) -> bool:
        """For a resolved path anywhere on the machine."""
        text = f"{path}/"
        return any(text.startswith(f"{private}/") for private in self._private)

    def withholds(self, name: str) -> bool:
        """For a path in the project, whether or not the working tree has it."""
        in_git = name.lower().split("/")[0] == ".git"  # its config can hold a token
        path = Path(self._root or "", name)
        if in_git or credentials.is_credential(name) or self.is_private(path):
            return True
        # A glob finds no deleted file, yet its patch holds all of it. This match errs wide.
        shapes = [pattern.replace("**/", "*") for pattern in self._patterns]
        is_match = any(fnmatchcase(f"{path}/", f"{shape}/*") for shape in shapes)
        return is_match and not os.path.lexists(path)

    def paths(self, folder: Path) -> list[Path]:
        """What to deny to a process that works in `folder`: the project, or an export of it."""
        denied = [*self._private, *self._credentials_nearby()]
        if self._root and folder != self._root:
            denied += self._private_in_export(self._root, folder)
            # The working tree is another version. Under a name that reads as a glob, Codex would
            # deny it file by file, and its sandbox fails on thousands.
            if not set("[]*?") & set(str(self._root)):
                denied.append(self._root)
        return [path for path in denied if path.exists() and not folder.is_relative_to(path)]

    def _private_in_export(self, root: Path, export: Path) -> list[Path]:
        """The export's copies of private paths, and matches that only this version has."""
        copies = [export / p.relative_to(root) for p in self._private if p.is_relative_to(root)]
        old, new = (f"{glob.escape(str(folder))}/" for folder in (root, export))
        return copies + _matches(new + p[len(old) :] for p in self._patterns if p.startswith(old))

    def _credentials_nearby(self) -> list[Path]:
        """What a pattern under the root misses: where links lead, and the repository's top."""
        if not self._root:
            return []
        folders = {self._root, project_of(self._root)}
        paths = (folder / name for folder in folders for name in os.listdir(folder))
        missed = (
            p
            for p in paths
            if credentials.is_credential(p.name) and (p.parent != self._root or p.is_symlink())
        )
        return [Path(os.path.realpath(path)) for path in missed]


def _matches(patterns: Iterable[str]) -> list[Path]:
    return [Path(match) for pattern in patterns for match in glob.glob(pattern, recursive=True)]
