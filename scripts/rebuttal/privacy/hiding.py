"""Turning what must be hidden from a reviewer or a script into a list that a sandbox accepts."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from rebuttal.paths import outermost

MANY = 80  # each hidden path adds 5 ms or more to every run
_CROWD = 10  # A folder with more hidden paths than this is crowded.


def is_glob(path: Path) -> bool:
    """Whether Codex and srt would take this path for a glob."""
    return any(character in str(path) for character in "[]*?")


def pattern(path: Path) -> str:
    """The path as a sandbox must be given it. One that is taken for a glob has to match itself.

    Braces and backslashes are special only inside a glob.
    """
    if not is_glob(path):
        return str(path)
    return re.sub(r"[\[\]*{}\\]", "?", str(path))


def within(path: Path, places: Collection[Path]) -> bool:
    return path in places or any(parent in places for parent in path.parents)


def around(denied: Iterable[Path], kept: Collection[Path]) -> list[Path]:
    """Hide `denied` but not `kept`.

    Codex cannot let a path back into a hidden folder, so its siblings are hidden instead. It also
    fails on a link, and on one hidden path inside another.
    """
    on_the_way = {parent for path in kept for parent in path.parents}

    def spread(path: Path) -> Iterator[Path]:
        if path in on_the_way:
            for child in path.iterdir():
                yield from spread(child)
        elif path not in kept and not os.path.islink(path):
            yield path

    return outermost({part for path in denied for part in spread(path)})


def folded(hidden: list[Path], needed: Collection[Path]) -> list[Path]:
    """While there are many, hide a crowded folder whole, unless something needed is in it."""
    spared = {folder for path in needed for folder in (path, *path.parents)}
    while len(hidden) > MANY:
        crowded = _deepest_crowded(hidden, spared)
        if not crowded:
            break
        hidden = outermost({*hidden, *crowded})
    return hidden


def _deepest_crowded(hidden: list[Path], spared: Collection[Path]) -> list[Path]:
    counts = Counter(above for path in hidden for above in path.parents if above not in spared)
    crowded = [folder for folder, count in counts.items() if count > _CROWD]
    depth = max((len(folder.parts) for folder in crowded), default=0)
    return [folder for folder in crowded if len(folder.parts) == depth]
