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
from rebuttal.errors import Json, RebuttalError, UsageError
from rebuttal.model.material import INDEX, WORKTREE, Target
from rebuttal.settings import TEAM_FILE

_ANY_TEAM_FILE = re.compile(r"(?is)(.*/)?\.rebuttal/config\.json")

Files = dict[str, bytes]  # the content of each team file, by its path


class Team(NamedTuple):
    settings: Json  # the keys that the base sets, less `hidden_paths`
    hidden_paths: tuple[str, ...]
    newly_hidden: tuple[str, ...] = ()  # those of them that the change adds
    obstacle: str = ""  # why the change's own version of the file cannot be used
    warnings: tuple[str, ...] = ()


def for_change(root: Path, target: Target) -> Team:
    base, live = _in_version(root, target.base), _on_disk(root)
    tip = live if target.tip == WORKTREE else _in_version(root, target.tip)
    is_edited = tip.get(TEAM_FILE) != base.get(TEAM_FILE)
    obstacle = _problem(tip, "this change") if is_edited else ""
    values, warnings = _values(base, target.base, is_mended=is_edited and not obstacle)

    in_base, in_tip, on_disk = (_hidden_paths(files, warnings) for files in (base, tip, live))
    return Team(
        settings=values,
        hidden_paths=tuple(dict.fromkeys([*in_base, *in_tip, *on_disk])),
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
    return tuple(dict.fromkeys([*_hidden_paths(committed, []), *_hidden_paths(live, [])]))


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
    listing = ("ls-files",) if version == INDEX else ("ls-tree", "-r", "--name-only", version)
    revision = "" if version == INDEX else version
    return {name: git.blob(root, revision, name) for name in _listed(root, *listing)}


def _on_disk(root: Path) -> Files:
    names = _listed(root, "ls-files", "--cached", "--others", "--exclude-standard")
    # The folder at the top counts even if git ignores it, or if there is no repository.
    at_the_top = (str(path.relative_to(root)) for path in root.glob(".[rR]ebuttal/*"))
    names += filter(_ANY_TEAM_FILE.fullmatch, at_the_top)
    return {name: (root / name).read_bytes() for name in names if os.path.isfile(root / name)}


def _listed(root: Path, *listing: str) -> list[str]:
    if shutil.which("git") and (root / ".git").exists():
        with suppress(UsageError):  # there is no commit yet
            return [name for name in git.names(root, *listing) if _ANY_TEAM_FILE.fullmatch(name)]
    return []
