"""Finds files in a tree. No link is followed, since packages that link to each other never end."""

from __future__ import annotations

import glob
import os
import re
import stat
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from rebuttal.paths import outermost
from rebuttal.privacy import globs
from rebuttal.privacy.credentials import CREDENTIAL_FOLDERS, is_credential_name
from rebuttal.privacy.hidden_paths import hides

# What lies here was published, and programs need some of it, such as certifi's cacert.pem.
_NOT_THE_USERS = (".git", "node_modules", "site-packages", "dist-packages", "__pycache__")
_FEW = 50  # Each hidden path slows down every command in a sandbox.


def _walk(
    top: str, skips: Callable[[os.DirEntry[str]], bool]
) -> Iterator[tuple[str, list[os.DirEntry[str]] | None]]:
    """Each folder with its entries, or with None if it cannot be listed."""
    pending = [top]
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError:
            yield folder, None
            continue
        yield folder, entries
        pending += [e.path for e in entries if e.is_dir(follow_symlinks=False) and not skips(e)]


def _entries_under(
    top: str, skips: Callable[[os.DirEntry[str]], bool]
) -> Iterator[os.DirEntry[str]]:
    """`skips` is asked about a folder only after that folder's own entry has been given out."""
    for _, entries in _walk(top, skips):
        yield from entries or ()


def covers(pattern: Sequence[str], path: Sequence[str]) -> bool:
    """Whether a glob matches a path or a folder above it. Both come split at their slashes."""
    for index, part in enumerate(pattern):
        if part == "**":
            return any(covers(pattern[index + 1 :], path[n:]) for n in range(index, len(path)))
        if index >= len(path) or not fnmatchcase(path[index], part):
            return False
    return True


def matches_under(top: str, patterns: Sequence[Sequence[str]]) -> list[Path]:
    """`top` ends in a slash, and the patterns count from it."""
    found: set[str] = set()
    for entry in _entries_under(top, lambda folder: folder.path in found):
        for parts in patterns:
            has_the_name = fnmatchcase(entry.name, parts[-1])
            if has_the_name and covers(parts, entry.path[len(top) :].split("/")):
                found.add(entry.path)
    return [Path(path) for path in found]


def named_in(tree: Path, entries: Sequence[str], working_folder: Path) -> set[Path]:
    """The outermost paths in a project that these entries match, as `exclude` would.

    The working folder cannot be hidden, so where it matches, all that is in it is listed.
    """
    found: set[str] = set()
    prefix = os.path.join(tree, "")

    def note_if_named(path: str) -> None:
        is_named = hides(path.removeprefix(prefix), entries)
        if is_named and not working_folder.is_relative_to(path):
            found.add(path)

    def skips(folder: os.DirEntry[str]) -> bool:
        return folder.path in found or folder.name == ".git"

    for start in _starting_points(tree, entries):
        note_if_named(str(start))
        if str(start) in found:
            continue
        for item in _entries_under(str(start), skips):
            if item.name != ".git":  # Git needs its own files, whatever their names.
                note_if_named(item.path)
    return {Path(path) for path in found}


def _starting_points(tree: Path, entries: Sequence[str]) -> list[Path]:
    """The folders that have to be searched for what these entries match."""
    starts: set[Path] = set()
    for start in map(globs.start_of, entries):
        if ".." not in start.split("/"):
            starts.update(map(Path, glob.glob(f"{glob.escape(str(tree))}/{_in_any_case(start)}")))
    return outermost(starts)


def _in_any_case(path: str) -> str:
    return re.sub("[A-Za-z]", lambda letter: f"[{letter[0].lower()}{letter[0].upper()}]", path)


def credentials_under(top: Path, skipped: set[str]) -> tuple[list[Path], Counter[str]]:
    """The credentials, and how many other files each folder has directly."""
    found: list[str] = []
    others: Counter[str] = Counter()
    is_root = os.geteuid() == 0

    def skips(folder: os.DirEntry[str]) -> bool:
        if folder.name.lower() in CREDENTIAL_FOLDERS or (is_root and _is_closed(folder)):
            found.append(folder.path)
            return True
        return folder.name in _NOT_THE_USERS or folder.path in skipped

    for folder, entries in _walk(str(top), skips):
        if entries is None:  # a file in it may still be opened by name
            found.append(folder)
            continue
        files = [entry for entry in entries if not entry.is_dir(follow_symlinks=False)]
        secret = [entry.path for entry in files if _is_credential(entry)]
        found += secret
        others[folder] = len(files) - len(secret)
    return [Path(path) for path in found], others


def _is_credential(entry: os.DirEntry[str]) -> bool:
    if is_credential_name(entry.name):
        return not os.path.isdir(entry.path)  # a virtual environment may be called .env
    return entry.is_symlink() and entry.name.lower() in CREDENTIAL_FOLDERS


def _is_closed(folder: os.DirEntry[str]) -> bool:
    """Root can list any folder, but not inside a sandbox."""
    try:
        status = folder.stat(follow_symlinks=False)
    except OSError:
        return False
    is_ours = status.st_uid == 0
    needed = stat.S_IRUSR | stat.S_IXUSR if is_ours else stat.S_IROTH | stat.S_IXOTH
    return status.st_mode & needed != needed


def thinned(paths: set[Path], others: Counter[str], working_folder: Path) -> set[Path]:
    """Shortens a long list by hiding whole folders that hold little but these paths.

    `others` counts the harmless files that each folder has directly.
    """
    if len(paths) <= _FEW:
        return paths
    folders = _folders_to_hide(paths, others, working_folder)
    return {path for path in paths | folders if folders.isdisjoint(path.parents)}


def _folders_to_hide(paths: set[Path], others: Counter[str], working_folder: Path) -> set[Path]:
    """Takes those that cost the fewest harmless files first, until the list is short enough."""
    denied_under = Counter(above for path in paths for above in path.parents)
    harmless_under = _totals_under(others)

    def cheapest_first(folder: Path) -> tuple[float, int, int]:
        lost_per_path = harmless_under[folder] / denied_under[folder]
        return lost_per_path, -denied_under[folder], -len(folder.parts)

    candidates = [
        folder
        for folder in denied_under
        if str(folder) in others and not working_folder.is_relative_to(folder)
    ]
    chosen: set[Path] = set()
    left = len(paths)
    for folder in sorted(candidates, key=cheapest_first):
        if left <= _FEW:
            break
        count = denied_under[folder]
        is_worth_it = count >= 2 and count >= harmless_under[folder]
        if is_worth_it and chosen.isdisjoint(folder.parents):
            chosen.add(folder)
            saved = count - 1
            denied_under.subtract(dict.fromkeys(folder.parents, saved))
            left -= saved
    return chosen


def _totals_under(counts: Counter[str]) -> Counter[Path]:
    """For each folder, its own count and those of all the folders below it."""
    totals: Counter[Path] = Counter()
    for name, count in counts.items():
        for folder in (Path(name), *Path(name).parents):
            totals[folder] += count
    return totals
