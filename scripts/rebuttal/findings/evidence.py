"""Checks quotations against the version under review."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Protocol

from rebuttal import notebooks
from rebuttal.model.findings import Evidence, QuotationCheck
from rebuttal.model.material import Section
from rebuttal.privacy import masking
from rebuttal.text import digest, legible, squeeze

_ATTACHMENT = "attachment:"
_SHORTEST_QUOTE = 4  # anything shorter is in every file


class Version(Protocol):
    """The files that quotations are checked against."""

    @property
    def tree(self) -> str:
        """The id of these files, or empty if they are not frozen."""

    def cited(self, path: str) -> str | None:
        """The project's name for what a model cited, or None for what must not be read."""

    def text(self, name: str) -> str: ...

    def base_text(self, name: str) -> str: ...


class _Passage:
    """Consecutive lines without their white space, and where each of them starts."""

    def __init__(self, text: str, first_line: int = 1, is_removed: bool = False) -> None:
        lines = [_bare(line) for line in text.split("\n")]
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

    def whole_lines(self, quote: str) -> list[str]:
        """The lines that the quote lies on, in full, for each place that has it."""
        spans = (match.span() for match in re.finditer(re.escape(quote), self.text))
        edges = ((bisect_right(self.starts, a) - 1, bisect_left(self.starts, b)) for a, b in spans)
        return [self.text[self.starts[first] : self.starts[last]] for first, last in edges]

    def nearest(self, quote: str, line: int) -> int | None:
        """The line, closest to this one, on which the quote starts."""
        middle = self.starts[min(max(line - self.first_line, 0), len(self.starts) - 1)]
        offsets = (self.text.rfind(quote, 0, middle + len(quote)), self.text.find(quote, middle))
        lines = [bisect_right(self.starts, at) - 1 + self.first_line for at in offsets if at >= 0]
        return min(lines, key=lambda found: abs(found - line), default=None)


class Checker:
    """Reads each file once, however often it is quoted."""

    def __init__(self, version: Version, sections: Iterable[Section]) -> None:
        self._version = version
        self.tree = version.tree
        self._sections: dict[str, list[Section]] = {}
        for section in sections:
            prefix = _ATTACHMENT if section.kind == "attachment" else ""
            self._sections.setdefault(prefix + section.name, []).append(section)
        self._names: dict[str, str | None] = {}
        self._passages: dict[str, list[_Passage]] = {}
        self._removed: dict[str, list[_Passage]] = {}

    def check(self, item: Evidence) -> Evidence:
        cited, line = item.path.strip().strip("`"), int(item.line or 0)
        if suffix := re.fullmatch(r"(?!attachment:\d+$)(.+):(\d{1,9})(?:-\d+)?", cited):
            cited, line = suffix[1], line or int(suffix[2])
        name = self._name(cited)
        result = Evidence(name or cited, line or None, item.quote)
        if name is None:
            return result._replace(check="outside")
        for passages in (self._current, self._old):
            for quote in _readings(item.quote):
                if found := _find(passages(name), quote, line):
                    check, actual, passage = found
                    return result._replace(check=check, line=actual, removed=passage.is_removed)
        return result._replace(check="not_found")

    def mark(self, item: Evidence) -> str:
        """Changes when the quoted lines do, and not when they only move."""
        name = None if item.path.startswith(_ATTACHMENT) else self._name(item.path)
        masked = self._current(name)[-1:] if name else []
        quotes = _readings(item.quote)
        return digest(*(line for p in masked for q in quotes for line in p.whole_lines(q)))[:16]

    def _name(self, cited: str) -> str | None:
        if cited.startswith(_ATTACHMENT):
            return _ATTACHMENT + cited[len(_ATTACHMENT) :].strip()
        if cited not in self._names:
            # A model may copy a diff's a/ and b/, and sees a name that is not UTF-8 as we spell it.
            spellings = (cited, re.sub(r"^[ab]/", "", cited))
            sent = [name for s in spellings for name in self._sections if legible(name) == s]
            self._names[cited] = self._version.cited(sent[0] if sent and sent[0] else cited)
        return self._names[cited]

    def _current(self, name: str) -> list[_Passage]:
        if name not in self._passages:
            if name.startswith(_ATTACHMENT):
                texts = [section.text for section in reversed(self._sections.get(name, []))]
            else:
                texts = _with_masked(self._version.text(name), name)
            self._passages[name] = [_Passage(text) for text in texts]
        return self._passages[name]

    def _old(self, name: str) -> list[_Passage]:
        """The old side of the file's diffs, which holds the removed lines."""
        if name not in self._removed:
            self._removed[name] = [
                passage
                for section in self._sections.get(name, [])
                if section.kind == "diff" or section.kind == "change"
                for passage in _old_sides(section.text)
            ]
            if not name.startswith(_ATTACHMENT):  # its patch may be left out
                texts = _with_masked(self._version.base_text(name), name)
                self._removed[name] += [_Passage(text, 1, True) for text in texts]
        return self._removed[name]


def _bare(text: str) -> str:
    return squeeze(text.replace(masking.CHANGED, masking.MASK))


def _with_masked(text: str, name: str) -> list[str]:
    """A model may have read the file itself, or the masked copy that we sent."""
    texts = [text]
    if notebooks.is_notebook(name):  # or it quotes a cell, which the file holds as JSON
        texts += [notebooks.unescaped(text), notebooks.source_of(text)]
    return list(dict.fromkeys(each for t in texts for each in (t, masking.mask(t, name))))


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
    unnumbered = re.sub(r"(?m)^(?:\[line \d+\]$| *\d+ [-+ ]| *[-+])", "", quote.strip("`"))
    readings = dict.fromkeys((_bare(quote), _bare(bare), _bare(unnumbered)))
    return [text for text in readings if len(text) >= _SHORTEST_QUOTE and re.search(r"\w", text)]


def _find(
    passages: list[_Passage], quote: str, line: int
) -> tuple[QuotationCheck, int, _Passage] | None:
    for passage in passages:
        if line and passage.touches(quote, line):
            return "verified", line, passage
    for passage in passages:
        if actual := passage.nearest(quote, line):
            return "relocated" if line else "verified", actual, passage
    return None
