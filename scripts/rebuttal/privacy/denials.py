"""Which paths no model may be sent, and no seat or script may read."""

from __future__ import annotations

import glob
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from rebuttal.paths import project_of
from rebuttal.privacy import credentials, hiding, searching
from rebuttal.privacy.hidden_paths import hides, readings


class Denials:
    def __init__(
        self, root: Path | None, hidden_paths: Sequence[str] = (), logins: Sequence[Path] = ()
    ) -> None:
        """`hidden_paths` are globs that hold in every version of the project at `root`.

        Each is read in two ways: as a shell would, which can name any path on the machine, and
        as `exclude` would, which names the project's files.
        """
        self._root, self._hidden_paths = root, hidden_paths
        self._logins = logins
        self._entries = readings(hidden_paths)
        self._tops = {root, _searched_top(root)} if root else {Path.home()}
        places = {root, project_of(root)} if root else {Path.home()}
        self._patterns = _absolute_patterns(self._entries, places)

    def without_logins(self) -> Denials:
        """All of these but the CLIs' own folders."""
        return Denials(self._root, self._hidden_paths)

    @cached_property
    def _private(self) -> set[Path]:
        """What is known without a walk, less any path that would hide the whole project."""
        shallow = [pattern for pattern in self._patterns if not _is_deep(pattern)]
        named = [Path(path) for pattern in shallow for path in glob.glob(pattern)]
        paths = credentials.private_paths([*self._logins, *named])
        return {path for path in paths if not (self._root and self._root.is_relative_to(path))}

    @cached_property
    def _private_prefixes(self) -> tuple[str, ...]:
        return tuple(f"{path}/" for path in self._private)

    @cached_property
    def _split_patterns(self) -> list[list[str]]:
        """The patterns, split at slashes, less any that would hide the whole project."""
        patterns = set(self._patterns)
        for pattern in filter(_is_deep, self._patterns):
            head, _, tail = pattern.partition("/**")
            for folder in glob.glob(head):  # The folder that a `**` starts from may be a link.
                patterns.add(f"{glob.escape(os.path.realpath(folder))}/**{tail}")
        root = str(self._root or "").split("/")
        split = (pattern.split("/") for pattern in patterns)
        return [parts for parts in split if not searching.covers(parts, root)]

    def is_private(self, path: Path) -> bool:
        """For a resolved path anywhere on the machine, whether or not it exists."""
        text = str(path)
        if f"{text}/".startswith(self._private_prefixes):
            return True
        for top in self._tops:
            name = text.removeprefix(f"{top}/")
            if name != text and hides(name, self._entries):
                return True
        parts = text.split("/")
        return any(searching.covers(pattern, parts) for pattern in self._split_patterns)

    def withholds(self, name: str) -> bool:
        """For a path in the project, whether or not the working tree has it."""
        in_git = name.lower().split("/")[0] == ".git"  # its config can hold a token
        is_credential = in_git or credentials.is_credential(name)
        return is_credential or self.is_private(Path(self._root or "", name))

    @property
    def has_hidden_paths(self) -> bool:
        return bool(self._hidden_paths)

    def paths(self, folder: Path) -> list[Path]:
        """What to deny to a process that works in `folder`: the project, or an export of it.

        Each path exists and is resolved. One may lie inside another.
        """
        root = self._root
        denied, patterns = set(self._private), list(self._patterns)
        tops = list(self._tops) if root else []  # searched for what `hidden_paths` names
        trees = [_searched_top(root)] if root else []  # searched for credentials
        if root and not folder.is_relative_to(root):
            # It is an export, so whatever is denied in the project is denied there too.
            tops.append(folder)
            trees.append(folder)
            denied |= _denied_in_export(denied, root, folder)
            patterns += _moved_patterns(patterns, root, folder)

        found = set(_matches(patterns))
        for top in tops:
            found |= searching.named_in(top, self._entries, folder)
        secrets, harmless_files = _credentials_in(trees, skipped=denied - {root})
        found = searching.thinned(_resolved(found | secrets, folder), harmless_files, folder)
        return sorted(_resolved(denied, folder) | found)


def _denied_in_export(denied: set[Path], root: Path, export: Path) -> set[Path]:
    """The export's copies of the denied paths, and the working tree, which is another version."""
    paths = {export / path.relative_to(root) for path in denied if path.is_relative_to(root)}
    # Under a name that reads as a glob, Codex would deny the working tree file by file, and its
    # sandbox fails on thousands.
    if not hiding.is_glob(root):
        paths.add(root)
    return paths


def _credentials_in(trees: Sequence[Path], skipped: set[Path]) -> tuple[set[Path], Counter[str]]:
    """The credentials, and how many other files each folder has directly."""
    skipped_names = set(map(str, skipped))
    found: set[Path] = set()
    harmless_files: Counter[str] = Counter()
    for tree in trees:
        secrets, counts = searching.credentials_under(tree, skipped_names)
        found.update(secrets)
        harmless_files.update(counts)
    return found, harmless_files


def _absolute_patterns(entries: Sequence[str], places: set[Path]) -> list[str]:
    patterns = set()
    for entry in entries:
        with_literal_brackets = entry.replace("[", "[[]")  # A folder may be called app/[id].
        for place in places:
            for spelling in (entry, with_literal_brackets):
                patterns.add(os.path.normpath(os.path.join(glob.escape(str(place)), spelling)))
    return sorted(patterns)


def _moved_patterns(patterns: Sequence[str], source: Path, target: Path) -> list[str]:
    """The patterns that lie under `source`, as they would be under `target`."""
    old, new = f"{glob.escape(str(source))}/", f"{glob.escape(str(target))}/"
    return [new + pattern.removeprefix(old) for pattern in patterns if pattern.startswith(old)]


def _searched_top(root: Path) -> Path:
    """The whole repository, unless that is a home folder kept in git."""
    top = project_of(root)
    return root if Path.home().is_relative_to(top) else top


def _resolved(paths: set[Path], folder: Path) -> set[Path]:
    real = {Path(os.path.realpath(path)) for path in paths if os.path.exists(path)}
    # A link to /dev/null is how some people empty a file.
    return {p for p in real if not folder.is_relative_to(p) and not p.is_char_device()}


def _is_deep(pattern: str) -> bool:
    return "**" in pattern.split("/")


def _matches(patterns: Sequence[str]) -> Iterator[Path]:
    """As `glob`, but `**` follows no link, and patterns that start alike share one walk."""
    tails: dict[str, list[list[str]]] = {}
    for pattern in patterns:
        if not _is_deep(pattern):
            yield from map(Path, glob.glob(pattern))
            continue
        parts = pattern.split("/")
        start = parts.index("**")
        head, tail = "/".join(parts[:start]) + "/", parts[start:]
        if tail[-1] == "**":
            tail.append("*")
        for top in filter(os.path.isdir, glob.glob(head)):
            tails.setdefault(top, []).append(tail)
    for top, below in tails.items():
        yield from searching.matches_under(top, below)
