"""The globs with which people name a project's files: in `exclude`, `paths` and `hidden_paths`."""

from __future__ import annotations

import fnmatch
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import takewhile

_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_CHOICES = 3  # Each pair of braces, and each `**/`, multiplies the readings.


def matches(name: str, globs: Iterable[str], *, any_case: bool = False) -> bool:
    """A glob names files or folders from the project's top; one with no slash, at any depth."""
    text = f"/{_composed(name)}/"
    return any(_compiled(glob, any_case).match(text) for glob in globs)


def start_of(glob: str) -> str:
    """The path, from the project's top, at or below which all of this glob's matches lie."""
    if _holds_at_any_depth(glob):
        return ""
    parts = _shape(glob).split("/")
    plain_parts = takewhile(lambda part: part.isascii() and not re.search(r"[*?[{]", part), parts)
    return "/".join(plain_parts)


def with_choices_made(glob: str) -> list[str]:
    """Such as `*.csv` and `*.dump`, for `*.{csv,dump}`."""
    globs = [glob]
    for _ in range(_MOST_CHOICES):
        globs = [chosen for each in globs for chosen in _first_choice_made(each)]
    return globs


def _first_choice_made(glob: str) -> list[str]:
    choice = _CHOICE.search(glob)
    if not choice:
        return [glob]
    before, after = glob[: choice.start()], glob[choice.end() :]
    return [before + option.strip() + after for option in choice[1].split(",")]


def _composed(text: str) -> str:
    """macOS may spell an accented letter as two characters, where a keyboard types one."""
    return unicodedata.normalize("NFC", text)


def _shape(glob: str) -> str:
    return _composed(glob).strip("/").removeprefix("./")


def _holds_at_any_depth(glob: str) -> bool:
    return "/" not in glob.rstrip("/") or _shape(glob).startswith("**/")


@cache
def _compiled(glob: str, any_case: bool) -> re.Pattern[str]:
    """An expression for a name that has a slash at each end."""
    expressions = map(_expression, dict.fromkeys([glob, *with_choices_made(glob)]))
    return re.compile("|".join(expressions), re.IGNORECASE if any_case else 0)


def _expression(glob: str) -> str:
    shape = _shape(glob)
    if shape == ".":
        return "/"
    is_anywhere = _holds_at_any_depth(glob)
    # A folder may really be called app/[id], so the glob is also read as a plain name.
    plain_name = re.escape(f"/{shape.removeprefix('**/')}/")
    literal = f"(?s:.*){plain_name}" if is_anywhere else plain_name
    above = "*" if is_anywhere else ""
    patterns = [fnmatch.translate(f"{above}/{each}/*") for each in _with_or_without_folders(shape)]
    return "|".join([literal, *patterns])


def _with_or_without_folders(shape: str) -> set[str]:
    """Each `**/` may also stand for no folder at all."""
    first, *rest = shape.split("**/", _MOST_CHOICES)
    shapes = {first}
    for piece in rest:
        shapes = {start + folders + piece for start in shapes for folders in ("**/", "")}
    return {*shapes, shape.replace("**/", "")}
