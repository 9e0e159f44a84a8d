"""Gathers what the models are shown: the diff, files and attachments, or what is new in them."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from rebuttal import limits
from rebuttal.errors import Json
from rebuttal.material.attachments import attach
from rebuttal.material.bundle import OVER_BUDGET, WITHHELD, Bundle
from rebuttal.material.git import Patch
from rebuttal.material.workspace import Workspace
from rebuttal.paths import stamp
from rebuttal.privacy import masking
from rebuttal.text import decode

_SNAPSHOT_CHARS = 4_000_000  # past this, a changed file's whole patch is sent again


class Material(NamedTuple):
    event: Json
    # For each path, a `mark` that changes when the file does, and its `text` if that was shown.
    snapshot: Json
    has_diff: bool


def gather(
    workspace: Workspace, files: list[str], attachments: list[Path], before: Json, budget: int
) -> Material:
    """What is new since the snapshot `before`: at the start, everything."""
    bundle = Bundle(budget)
    attach(bundle, attachments, workspace)
    patches: dict[str, Patch] = {}
    untracked: list[str] = []
    if workspace.root and workspace.target:
        workspace.target = workspace.target.latest(workspace.root)
        patches = {patch.path: patch for patch in workspace.target.patches(workspace.root)}
        untracked = workspace.target.untracked(workspace.root)
        # Small files are likelier to be someone's work than large ones or our own plans.
        untracked.sort(key=lambda n: (n.startswith(".rebuttal/"), _size(workspace.folder / n)))

    snapshot, room, in_full = {}, _SNAPSHOT_CHARS, {*files, *(patches.keys() & untracked)}
    for name in dict.fromkeys([*files, *patches, *untracked, *before]):
        entry = _update(
            bundle, workspace, name, name in in_full, patches.get(name), before.get(name, {})
        )
        room -= len(entry.get("text", ""))
        snapshot[name] = entry if room >= 0 else {"mark": entry["mark"]}
    changed = [
        name for name, now in snapshot.items() if now["mark"] != before.get(name, {}).get("mark")
    ]
    event = {**bundle.finish(), "changed": changed, "target": workspace.target}
    return Material(event, snapshot, bool(patches or untracked))


def _update(
    bundle: Bundle,
    workspace: Workspace,
    name: str,
    is_named: bool,
    patch: Patch | None,
    earlier: Json,
) -> Json:
    """Add the shortest text that brings a reader up to date, and return the file's new entry."""
    path = workspace.folder / name
    size = len(patch.text) if patch else _size(path)
    # An export is written anew each round, so its times say nothing.
    glance = stamp(path) if workspace.is_project else str(size)

    def leave_out(reason: str) -> Json:
        if earlier.get("mark") != f"{reason} {glance}":
            bundle.skip(name, reason)
        return {"mark": f"{reason} {glance}"}

    if workspace.denials.withholds(name) or (patch and workspace.denials.withholds(patch.old_path)):
        return leave_out(WITHHELD)
    is_unsent = earlier.get("mark") == f"{OVER_BUDGET} {glance}"
    if is_unsent or (not earlier and bundle.has_no_use_for(size)):
        return leave_out(OVER_BUDGET)
    text, obstacle = _read(path)
    mark = f"{obstacle} {glance}" if obstacle else f"{_digest(text)} {_mode(path)}"
    if mark == earlier.get("mark"):
        return earlier
    text = masking.mask(text)
    if "text" in earlier and obstacle in ("", "deleted"):
        change = _difference(name, earlier["text"], text)
        if not obstacle and not earlier["mark"].endswith(_mode(path)):
            change += f"\nThe file's mode is now {_mode(path)}."
        is_shown = bundle.add("change", name, change or "Only a masked value changed.")
    elif patch and "\nBinary files " not in patch.text:
        if obstacle == "a nested repository":  # the patch has its commit, and none of its files
            bundle.skip(name, obstacle)
        is_shown = bundle.add("diff", name, masking.mask(patch.text))
        is_shown = is_shown and (not is_named or bool(obstacle) or bundle.add("file", name, text))
    elif obstacle:
        return leave_out(obstacle)
    else:
        is_shown = bundle.add("file" if is_named or earlier or patch else "new_file", name, text)
    return {"mark": mark, "text": text} if is_shown and not obstacle else {"mark": mark}


def _size(path: Path) -> int:
    return os.lstat(path).st_size if os.path.lexists(path) else 0


def _read(path: Path) -> tuple[str, str]:
    """The file's text, or else why it has none to show."""
    if os.path.realpath(path) != str(path):
        return "", "a symbolic link"
    if not os.path.isfile(path):
        return "", "a nested repository" if os.path.isdir(path) else "deleted"
    if _size(path) > limits.FILE_BYTES:
        return "", f"larger than {limits.FILE_BYTES:,} bytes"
    try:
        text = decode(path.read_bytes())
    except OSError:
        return "", "unreadable"
    return ("", "binary") if "\0" in text else (text, "")


def _mode(path: Path) -> str:
    return "100755" if path.stat().st_mode & 0o100 else "100644"


def _digest(text: str) -> str:
    import hashlib  # Loading OpenSSL takes a few milliseconds, which most workers can skip.

    return hashlib.sha256(text.encode()).hexdigest()


def _difference(name: str, old: str, new: str) -> str:
    import difflib

    sides = (old.split("\n"), new.split("\n"), f"a/{name}", f"b/{name}")
    return "\n".join(difflib.unified_diff(*sides, lineterm=""))
