"""The team's settings. They come from the base, so that no change excuses itself.

`hidden_paths` only withhold, so those count from every version and every team file at once.
"""

from __future__ import annotations

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rebuttal import settings
from rebuttal.change import git
from rebuttal.change.parents import Branches
from rebuttal.errors import Json, RebuttalError, UsageError
from rebuttal.model.material import INDEX, WORKTREE, Target
from rebuttal.settings import TEAM_FILE

_ANY_TEAM_FILE = re.compile(r"(?is)(.*/)?\.rebuttal/config\.json")
_TEAM_FOLDER = re.compile(r"(?is)(.*/)?\.rebuttal/?")

Files = dict[str, bytes]  # the content of each team file, by its path


class Team(NamedTuple):
    settings: Json  # the keys that the base sets, less `hidden_paths`
    hidden_paths: tuple[str, ...]
    newly_hidden: tuple[str, ...] = ()  # those of them that the change adds
    obstacle: str = ""  # what is wrong with a team file, so that nobody knows what it hides
    warnings: tuple[str, ...] = ()


def for_change(root: Path, target: Target) -> Team:
    base, live = _in_version(root, target.base), _on_disk(root)
    tip = live if target.tip == WORKTREE else _in_version(root, target.tip)
    is_edited = tip.get(TEAM_FILE) != base.get(TEAM_FILE)
    bad_edit = _problem(tip, "this change") if is_edited else ""
    values, warnings = _values(base, target.base, is_mended=is_edited and not bad_edit)
    on_trunk = _on_the_trunk(root, target.base)
    obstacle = bad_edit or _unreadable(tip) or _unreadable(live)
    may_mend_the_trunk = tip != base
    if not obstacle and not may_mend_the_trunk:
        obstacle = _unreadable_on_the_trunk(root, target.base, on_trunk)

    in_base, in_tip, on_disk = (_hidden_paths(files, warnings) for files in (base, tip, live))
    elsewhere = [entry for files in on_trunk.values() for entry in _hidden_paths(files, [])]
    elsewhere += _hidden_in_main_checkout(root)
    return Team(
        settings=values,
        hidden_paths=tuple(dict.fromkeys([*in_base, *in_tip, *on_disk, *elsewhere])),
        newly_hidden=tuple(entry for entry in in_tip if entry not in in_base),
        obstacle=obstacle,
        warnings=() if obstacle else tuple(dict.fromkeys(warnings)),
    )


def hidden_paths(project: Path) -> tuple[str, ...]:
    """For a session that has no diff. Raises rather than send what a broken file meant to hide."""
    committed, live = _in_version(project, "HEAD"), _on_disk(project)
    if TEAM_FILE in live:
        settings.team(live[TEAM_FILE], "your working tree")
    elif TEAM_FILE in committed:
        settings.team(committed[TEAM_FILE], "the last commit")
    if problem := _unreadable(live):
        raise RebuttalError("settings", problem)
    entries = [*_hidden_paths(committed, []), *_hidden_paths(live, [])]
    return tuple(dict.fromkeys([*entries, *_hidden_in_main_checkout(project)]))


def _on_the_trunk(root: Path, base: str) -> dict[str, Files]:
    """By the commit of each copy of the trunk, which may hide more than when the branch began."""
    branches = Branches(root)
    refs = [ref for name in branches.trunk_names()[:1] for ref in branches.copies(name)]
    tips = dict.fromkeys(git.commit(root, ref) for ref in refs)
    return {tip: _in_version(root, tip) for tip in tips if tip and tip != base}


def _unreadable_on_the_trunk(root: Path, base: str, on_trunk: dict[str, Files]) -> str:
    """A copy of the trunk that is behind the base does not count, as it may have been mended."""
    for commit, files in on_trunk.items():
        problem = _unreadable(files)
        if problem and not git.is_ancestor(root, commit, base):
            return f"the trunk ({commit[:10]}) has a broken {problem}"
    return ""


def _hidden_in_main_checkout(root: Path) -> list[str]:
    """A team file that git ignores is not copied into a linked worktree."""
    is_linked = (root / ".git").is_file() and shutil.which("git")
    if not is_linked:
        return []
    try:
        main_checkout = git.worktrees(root)[0]
    except UsageError:  # The main checkout has been deleted.
        return []
    files = _read(main_checkout, [TEAM_FILE])
    problem = _unreadable(files)
    # A worktree that has its own team file may be the place where that one is being mended.
    if problem and not (root / TEAM_FILE).exists():
        raise RebuttalError("settings", f"{main_checkout}/{problem}")
    return _hidden_paths(files, [])


def _values(base: Files, commit: str, *, is_mended: bool) -> tuple[Json, list[str]]:
    """A base whose file is broken must not keep the fix of that file from being reviewed."""
    try:
        values = settings.team(base.get(TEAM_FILE, b""), f"the base version ({commit[:10]})")
    except RebuttalError:
        if not is_mended:
            raise
        return {}, [f"The base's {TEAM_FILE} is broken, so this review uses none of its settings."]
    values.pop("hidden_paths", None)
    return values, []


def _problem(files: Files, version: str) -> str:
    try:
        settings.team(files.get(TEAM_FILE, b""), version)
    except RebuttalError as error:
        return error.message
    return ""


def _unreadable(files: Files) -> str:
    """What is wrong with the first of these files whose `hidden_paths` cannot be read."""
    try:
        for name, source in files.items():
            settings.hidden_paths_in(source, name)
    except RebuttalError as error:
        return error.message
    return ""


def _hidden_paths(files: Files, warnings: list[str]) -> list[str]:
    entries: list[str] = []
    for name, source in files.items():
        try:
            listed, has_other_keys = settings.hidden_paths_in(source, name)
        except RebuttalError as error:
            warnings.append(f"{error.message} Its hidden_paths do not count.")
            continue
        if has_other_keys and name != TEAM_FILE:
            warnings.append(f"Only the hidden_paths of {name} count. Move the rest to {TEAM_FILE}.")
        folder = name[: -len(TEAM_FILE)]
        entries += [spelt for entry in listed for spelt in _from_the_top(folder, entry)]
    return entries


def _from_the_top(folder: str, entry: str) -> list[str]:
    """A subfolder's entries count from that subfolder."""
    entry = entry.strip()
    if not folder or not entry or entry.startswith("~"):
        return [entry]
    at_any_depth = "/" not in entry.rstrip("/")
    in_folder = f"{folder}**/{entry}" if at_any_depth else os.path.normpath(f"{folder}/{entry}")
    if entry.startswith("/"):  # It may be an absolute path too.
        return [entry, in_folder]
    return [in_folder]


def _in_version(root: Path, version: str) -> Files:
    """`version` is a commit or the index."""
    if version == INDEX:
        staged = _team_files(_listed(root, "ls-files"))
        linked = [name for name in staged if os.path.realpath(root / name) != str(root / name)]
        return {**{name: git.blob(root, "", name) for name in staged}, **_read(root, linked)}
    names = _team_files(_listed(root, "ls-tree", "-r", "--name-only", version))
    return {name: git.blob_behind_links(root, version, name) for name in names}


def _on_disk(root: Path) -> Files:
    """A file counts even if git ignores it, and the one at the top even without a repository."""
    names = [str(path.relative_to(root)) for path in root.glob(".[rR]ebuttal/*")]
    names += _listed(root, "ls-files", "--cached", "--others", "--exclude-standard")
    names += _listed(root, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    if (root / ".gitmodules").exists():
        names += _listed(root, "ls-files", "--recurse-submodules")
    return _read(root, _team_files(names))


def _read(root: Path, names: list[str]) -> Files:
    return {name: (root / name).read_bytes() for name in names if os.path.isfile(root / name)}


def _team_files(names: list[str]) -> list[str]:
    """Git names only the folder if that is a link, or if it ignores all of it."""
    folders = [name.rstrip("/") for name in names if _TEAM_FOLDER.fullmatch(name)]
    files = [name for name in names if _ANY_TEAM_FILE.fullmatch(name)]
    return [*files, *(f"{folder}/config.json" for folder in folders)]


def _listed(root: Path, *listing: str) -> list[str]:
    if shutil.which("git") and (root / ".git").exists():
        with suppress(UsageError):  # There is no commit yet.
            return git.names(root, *listing)
    return []
