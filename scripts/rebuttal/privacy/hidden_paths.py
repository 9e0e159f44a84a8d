"""What an entry of `hidden_paths` may mean, and which entries cannot do what they seem to."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from rebuttal.privacy import globs
from rebuttal.text import one_line

_MISTAKES = {
    r"^!": "nothing that is hidden can be shown again with `!`. Narrow the other entries",
    r"^\^|\$$|\\\.|\|": "it looks like a regular expression. Write a glob, such as *.dump",
    r"[,;\n]|\S \*\.": "it looks like several paths. Give each an entry of its own",
    r"^[\"'`]|\s#": "its quotes or comment count as part of the name. Remove them",
    r"^~|^\$|^%\w+%|^[A-Za-z]:[/\\]": "that user, variable or drive is unknown. Write the path out",
    r"[\t\r\f\b]": "JSON has read its backslash as an escape. Write a forward slash",
    r"^\w+\(.*\)$": "it looks like a permission rule. Keep only the path in its brackets",
    r"^/+$": "it names no file. Name a folder or a glob",
}


def readings(entries: Iterable[str]) -> list[str]:
    """Each entry as it is written, and as a shell or Windows would take it. All are hidden."""
    found = []
    for entry in filter(None, map(str.strip, entries)):
        found += [entry, os.path.expanduser(entry)]
        for expanded in _expanded(entry):
            found += [expanded, expanded.replace("\\", "/"), expanded.replace("\\ ", " ")]
    return list(dict.fromkeys(found))


def hides(name: str, readings: Iterable[str]) -> bool:
    """Case does not count, since on many machines `Data` and `data` are the same folder."""
    return globs.matches(name, readings, any_case=True)


def warnings(entries: Iterable[str], root: Path | None) -> list[str]:
    """One for each entry that will not hide what its writer meant."""
    return [
        f'"{one_line(entry, 80)}" in hidden_paths may hide nothing: {mistake}.'
        for entry in filter(None, map(str.strip, entries))
        if (mistake := _mistake(entry, root))
    ]


def _mistake(entry: str, root: Path | None) -> str:
    if root and _holds_the_project(entry, root):
        return "the project lies inside it. Name the folders beside the project, or those in it"
    if root and entry.strip("/") and os.path.lexists(root / entry):
        return ""  # However odd it looks, a file has this name.
    for expanded in _expanded(entry):
        for pattern, mistake in _MISTAKES.items():
            if re.search(pattern, expanded):
                return mistake
    return ""


def _holds_the_project(entry: str, root: Path) -> bool:
    # A dot is a glob for all of the project's files, and does hide them.
    if entry.strip("/") in ("", "."):
        return False
    return any(root.is_relative_to(os.path.realpath(root / each)) for each in _expanded(entry))


def _expanded(entry: str) -> list[str]:
    """With `~`, variables and choices such as `*.{csv,dump}` written out."""
    return globs.with_choices_made(os.path.expanduser(os.path.expandvars(entry)))
