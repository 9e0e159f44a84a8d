"""Checks quotations against the version under review."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from rebuttal import limits
from rebuttal.errors import Json
from rebuttal.material import git
from rebuttal.material.workspace import Workspace
from rebuttal.privacy import credentials, masking
from rebuttal.text import decode, squeeze

FAILED = ("not_found", "outside")
_ATTACHMENT = "attachment:"


class _Passage:
    """Consecutive lines without their white space, and where each of them starts."""

    def __init__(self, text: str, first_line: int = 1, is_removed: bool = False) -> None:
        lines = [squeeze(line) for line in text.split("\n")]
        self.text = "".join(lines)
        self.starts = [0, *accumulate(map(len, lines))]
        self.first_line = first_line
        self.is_removed = is_removed

    def touches(self, quote: str, line: int) -> bool:
        """Whether the quote lies on or across this line."""
        index = line - self.first_line
        if not 0 <= index < len(self.starts) - 1:
            return False
        start, end = self.starts[index], self.starts[index + 1]
        return self.text.find(quote, max(0, start - len(quote) + 1), end + len(quote) - 1) >= 0

    def nearest(self, quote: str, line: int) -> int | None:
        """The line, closest to this one, on which the quote starts."""
        middle = self.starts[min(max(line - self.first_line, 0), len(self.starts) - 1)]
        offsets = (self.text.rfind(quote, 0, middle + len(quote)), self.text.find(quote, middle))
        lines = [bisect_right(self.starts, at) - 1 + self.first_line for at in offsets if at >= 0]
        return min(lines, key=lambda found: abs(found - line), default=None)


class Checker:
    """Reads each file once, however often it is quoted."""

    def __init__(self, workspace: Workspace, sections: list[Json]) -> None:
        self._workspace = workspace
        self._sections: dict[str, list[Json]] = {}
        for section in sections:
            prefix = _ATTACHMENT if section["kind"] == "attachment" else ""
            self._sections.setdefault(prefix + section["name"], []).append(section)
        self._passages: dict[str, list[_Passage]] = {}
        self._names: dict[str, str | None] = {}
        self._removed: dict[str, list[_Passage]] = {}

    def check_all(self, value: Any) -> Any:
        """A reply, with a `check` on each of its quotations."""
        if isinstance(value, list):
            return [self.check_all(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "quote" in value:
            return self.check(value)
        return {key: self.check_all(item) for key, item in value.items()}

    def check(self, item: Json) -> Json:
        cited = item["path"].strip().strip("`")
        line = int(item.get("line") or 0)
        if suffix := re.fullmatch(r"(?!attachment:\d+$)(.+):(\d{1,9})(?:-\d+)?", cited):
            cited, line = suffix[1], line or int(suffix[2])
        if cited not in self._names:
            self._names[cited] = self._name(cited)
        name = self._names[cited]
        result = {"path": name or cited, "line": line or None, "quote": item["quote"]}
        if name is None:
            return {**result, "check": "outside"}
        for passages in (self._current, self._old):
            for quote in _readings(item["quote"]):
                if found := _find(passages(name), quote, line):
                    return {**result, **found}
        return {**result, "check": "not_found"}

    def _name(self, cited: str) -> str | None:
        """The path as the project knows it, or None for one that must not be read."""
        if cited.startswith(_ATTACHMENT):
            return _ATTACHMENT + cited[len(_ATTACHMENT) :].strip()
        workspace = self._workspace
        name = None if re.match(r"[a-zA-Z][\w+.-]*://", cited) else workspace.locate(cited)
        if name is None or not workspace.root or not workspace.cwd:
            return None
        # Models also copy a diff's a/ and b/, or count from the folder they were started in.
        guesses = (re.sub(r"^[ab]/", "", cited), workspace.cwd.relative_to(workspace.root) / cited)
        known = filter(self._exists, (name, *(workspace.locate(str(g)) for g in guesses)))
        name = next(known, None) or name
        return (
            None if workspace.denials.withholds(name) or credentials.is_credential(cited) else name
        )

    def _exists(self, name: str | None) -> bool:
        try:
            return name in self._sections or (self._workspace.folder / (name or "")).is_file()
        except (OSError, ValueError):
            return False

    def _current(self, name: str) -> list[_Passage]:
        if name not in self._passages:
            self._passages[name] = [_Passage(text) for text in self._texts(name)]
        return self._passages[name]

    def _texts(self, name: str) -> list[str]:
        if name.startswith(_ATTACHMENT):
            return [section["text"] for section in reversed(self._sections.get(name, []))]
        path = self._workspace.folder / name
        try:
            if path.is_file() and path.stat().st_size <= limits.QUOTED_FILE_BYTES:
                return _with_masked(decode(path.read_bytes()))
        except (OSError, ValueError):
            pass
        return []

    def _old(self, name: str) -> list[_Passage]:
        """The old side of the file's diffs, which holds the removed lines."""
        if name not in self._removed:
            self._removed[name] = [
                passage
                for section in self._sections.get(name, [])
                if section["kind"] in ("diff", "change")
                for passage in _old_sides(section["text"])
            ]
            root, target = self._workspace.root, self._workspace.target
            if root and target and not name.startswith(_ATTACHMENT):  # its patch may be left out
                base = git.attempt(root, "cat-file", "blob", f"{target.base}:{name}") or ""
                self._removed[name] += [_Passage(text, 1, True) for text in _with_masked(base)]
        return self._removed[name]


def _with_masked(text: str) -> list[str]:
    """A model may have read the file itself, or the masked copy that we sent."""
    return list(dict.fromkeys((text, masking.mask(text))))


def _old_sides(patch: str) -> Iterator[_Passage]:
    pieces = re.split(r"(?m)^@@ -(\d+).*\n", patch)
    hunks = list(zip(pieces[1::2], pieces[2::2]))
    # A quotation may also copy a removed line together with the one that replaces it.
    for marks in ((" ", "-"), (" ", "-", "+")):
        for first_line, hunk in hunks:
            lines = [line[1:] for line in hunk.split("\n") if line.startswith(marks)]
            yield _Passage("\n".join(lines), int(first_line), is_removed=True)


def _readings(quote: str) -> list[str]:
    """The quote as written, then without the marks of a diff, a numbered listing or Markdown."""
    bare = re.sub(r"(?m)^(?:[+-]|[ \t]*\d+[\t:→|])", "", quote.strip("`"))
    return [reading for reading in dict.fromkeys((squeeze(quote), squeeze(bare))) if reading]


def _find(passages: list[_Passage], quote: str, line: int) -> Json | None:
    for passage in passages:
        if line and passage.touches(quote, line):
            return _found(passage, "verified", line)
    for passage in passages:
        if actual := passage.nearest(quote, line):
            return _found(passage, "relocated" if line else "verified", actual)
    return None


def _found(passage: _Passage, check: str, line: int) -> Json:
    return {"line": line, "check": check, **({"removed": True} if passage.is_removed else {})}


def quotations(value: Any) -> Iterator[Json]:
    """Every quotation in a reply, at any depth."""
    if isinstance(value, dict) and "quote" in value:
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from quotations(item)


def place(item: Json) -> str:
    return f"{item['path']}:{item['line']}" if item.get("line") else str(item["path"])
