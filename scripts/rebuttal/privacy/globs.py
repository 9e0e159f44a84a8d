"""The globs with which people name a project's files: in `exclude`, `paths` and `hidden_paths`."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Iterable
from functools import cache
from itertools import takewhile


def matches(name: str, globs: Iterable[str]) -> bool:
    """A glob names files or folders from the project's top; one with no slash, at any depth."""
    text = f"/{name}/"
    return any(_compiled(glob).match(text) for glob in globs)


def start_of(glob: str) -> str:
    """The path, from the project's top, at or below which all of this glob's matches lie."""
    if _holds_at_any_depth(glob):
        return ""
    plain_parts = takewhile(lambda part: not re.search(r"[*?[]", part), _shape(glob).split("/"))
    return "/".join(plain_parts)


def _shape(glob: str) -> str:
    return glob.strip("/").removeprefix("./")


def _holds_at_any_depth(glob: str) -> bool:
    return "/" not in glob.rstrip("/") or _shape(glob).startswith("**/")


@cache
def _compiled(glob: str) -> re.Pattern[str]:
    """An expression for a name that has a slash at each end."""
    shape = _shape(glob)
    if shape == ".":
        return re.compile("/")
    above = "*" if _holds_at_any_depth(glob) else ""
    literal = re.escape(f"/{shape}/")  # A folder may really be called app/[id].
    shapes = {shape, shape.replace("**/", "")}  # `**/` also stands for no folder at all.
    patterns = [fnmatch.translate(f"{above}/{each}/*") for each in shapes]
    return re.compile("|".join([literal, *patterns]))
