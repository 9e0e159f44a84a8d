"""Gathers what the models are shown: the diff, named files and attachments, within a budget."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from rebuttal import limits
from rebuttal.errors import Json, UsageError
from rebuttal.paths import stamp
from rebuttal.review import secrets
from rebuttal.review.git import Patch
from rebuttal.review.workspace import Workspace
from rebuttal.text import clip, decode, plural, some

_SNAPSHOT_CHARS = 4_000_000
_OVER_BUDGET = "over the context budget"
_WITHHELD = "withheld as a credential file or hidden path"


class Material(NamedTuple):
    event: Json
    snapshot: Json  # path → {mark, text?}: what the next round compares with


class _Unreadable(Exception):
    """Why a file has no text to show."""


class _Bundle:
    """Sections that fit the budget, and the names of what did not get in."""

    def __init__(self, budget: int) -> None:
        self.notes_budget = budget // 10
        self.room = budget - self.notes_budget
        self.sections: list[Json] = []
        self.left_out: dict[str, list[str]] = {}
        self.masked: list[str] = []
        self._first_too_long: tuple[str, str, str] | None = None

    def add(self, kind: str, name: str, text: str) -> bool:
        """Take masked text, if it fits."""
        cost = len(text) + len(name) + 40  # with its tags
        if cost > self.room:
            self._first_too_long = self._first_too_long or (kind, name, text)
            self.skip(name, _OVER_BUDGET)
            return False
        self.room -= cost
        self.sections.append({"kind": kind, "name": name, "text": text})
        if secrets.MASK in text:
            self.masked.append(name)
        return True

    def skip(self, name: str, reason: str) -> None:
        self.left_out.setdefault(reason, []).append(name)

    def finish(self) -> Json:
        # Whole files go first, so that one huge file cannot crowd out the rest.
        if self._first_too_long and self.room > 1000:
            kind, name, text = self._first_too_long
            self.left_out[_OVER_BUDGET].remove(name)
            self.skip(name, "its end, over the context budget")
            self.add(kind, name, clip(text, self.room - len(name) - 40))
        reasons = sorted(self.left_out.items(), key=lambda item: len(item[1]))
        notes = [
            f"Left out {plural(len(names), 'file')} ({reason}): {some(names, 500)}"
            for reason, names in reasons
            if names
        ]
        shown = bool(self.sections)
        if notes:
            listing = clip("\n".join(notes), self.notes_budget - 40)
            self.sections.append({"kind": "left_out", "name": "", "text": listing})
        if self.masked:
            notes.append(f"Secrets were masked in: {some(self.masked)}")
        return {"sections": self.sections, "shown": shown, "warnings": notes}


def gather(
    workspace: Workspace, files: list[str], attachments: list[Path], before: Json, budget: int
) -> Material:
    """What is new since the snapshot `before`: at the start, everything."""
    bundle = _Bundle(budget)
    _attach(bundle, attachments, workspace)
    patches: dict[str, Patch] = {}
    untracked: list[str] = []
    if workspace.root and workspace.target:
        workspace.target = workspace.target.latest(workspace.root)
        patches = {patch.path: patch for patch in workspace.target.patches(workspace.root)}
        untracked = workspace.target.untracked(workspace.root)

    snapshot: Json = {}
    snapshot_room = _SNAPSHOT_CHARS
    named, changed = set(files), []
    for name in dict.fromkeys([*files, *patches, *untracked, *before]):
        patch, earlier = patches.get(name), before.get(name, {})
        if workspace.is_withheld(name) or (patch and workspace.is_withheld(patch.old_path)):
            snapshot[name] = {"mark": "withheld"}
            if not earlier:
                bundle.skip(name, _WITHHELD)
            continue
        entry = _look(workspace, name, earlier)
        if entry is not earlier:
            changed.append(name)
            is_whole = _show(bundle, name, name in named, patch, earlier, entry)
            if not is_whole or len(entry.get("text", "")) > snapshot_room:
                entry = {"mark": entry["mark"]}
        snapshot_room -= len(entry.get("text", ""))
        snapshot[name] = entry

    event = {**bundle.finish(), "changed": changed, "target": workspace.target}
    event["empty_diff"] = bool(workspace.target) and not patches and not untracked
    return Material(event, snapshot)


def _look(workspace: Workspace, name: str, earlier: Json) -> Json:
    """The file's entry for the snapshot; `earlier` itself if the file has not changed."""
    import hashlib  # Loading OpenSSL takes a few milliseconds, which most workers can skip.

    path = workspace.folder / name
    try:
        data = _read(path)
    except _Unreadable as reason:
        # An export is written anew each round, so its times say nothing.
        mark = f"{reason} {stamp(path) if workspace.is_project else ''}"
        return earlier if earlier.get("mark") == mark else {"mark": mark, "reason": str(reason)}
    mark = hashlib.sha256(data).hexdigest()
    if earlier.get("mark") == mark:
        return earlier
    text = decode(data)
    if "\0" in text:
        return {"mark": mark, "reason": "binary"}
    return {"mark": mark, "text": secrets.mask(text)}


def _read(path: Path) -> bytes:
    if os.path.realpath(path) != str(path):
        raise _Unreadable("a symbolic link")
    if path.is_dir():
        raise _Unreadable("a nested repository")
    if not path.is_file():
        raise _Unreadable("deleted")
    if path.stat().st_size > limits.FILE_BYTES:
        raise _Unreadable(f"larger than {limits.FILE_BYTES:,} bytes")
    try:
        return path.read_bytes()
    except OSError as error:
        raise _Unreadable("unreadable") from error


def _show(
    bundle: _Bundle, name: str, is_named: bool, patch: Patch | None, earlier: Json, entry: Json
) -> bool:
    """Add the shortest text that brings a reader up to date. True if all of it got in."""
    text = entry.get("text")
    if "text" in earlier and (text is not None or entry["reason"] == "deleted"):
        return bundle.add("change", name, _difference(name, earlier["text"], text or ""))
    if patch and "\nBinary files " in patch.text:
        bundle.skip(name, entry.get("reason", "binary").replace("deleted", "binary"))
        return False
    shown = bundle.add("diff", name, secrets.mask(patch.text)) if patch else True
    if patch and not is_named:
        return shown
    if text is None:
        bundle.skip(name, entry["reason"])
        return False
    return bundle.add("file" if is_named or earlier else "new_file", name, text) and shown


def _difference(name: str, old: str, new: str) -> str:
    import difflib

    sides = (old.split("\n"), new.split("\n"), f"a/{name}", f"b/{name}")
    return "\n".join(difflib.unified_diff(*sides, lineterm="")) or "Only a masked value changed."


def _attach(bundle: _Bundle, paths: list[Path], workspace: Workspace) -> None:
    """Attachments share half the budget. A log's end says the most, so its start is cut."""
    taken: set[str] = set()
    for path in dict.fromkeys(paths):
        real = Path(os.path.realpath(path))
        if not real.is_file():
            raise UsageError(f"The attachment {path} is not a file. Check the path.")
        if workspace.is_private(real) or any(secrets.is_credential(str(p)) for p in (path, real)):
            bundle.skip(path.name, _WITHHELD)
            continue
        share = bundle.notes_budget * 5 // len(paths)
        text, is_whole = _tail(real, share * 4 + 20_000)  # room to see a secret that the cut splits
        if "\0" in text:
            bundle.skip(path.name, "binary")
            continue
        text = secrets.mask(text)
        name = path.name if path.name not in taken else f"{len(taken) + 1}-{path.name}"
        taken.add(name)
        if len(text) > share or not is_whole:
            text = "[the start was cut]…" + text[-share:]
            bundle.skip(name, "its start, over the context budget")
        bundle.add("attachment", name, text)


def _tail(path: Path, most_bytes: int) -> tuple[str, bool]:
    try:
        with path.open("rb") as file:
            start = file.read(2)
            skipped = max(0, path.stat().st_size - most_bytes) // 2 * 2  # UTF-16 stays aligned
            file.seek(max(skipped, len(start)))
            return decode(start + file.read(most_bytes)), not skipped
    except OSError as error:
        raise UsageError(f"The attachment {path} cannot be read: {error.strerror}.") from error
