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


class QuotableFiles(Protocol):
    """The files that quotations are checked against."""

    @property
    def tree(self) -> str:
        """The id of these files, or empty if they are not frozen."""

    def cited(self, path: str) -> str | None:
        """The project's name for what a model cited, or None for what must not be read."""

    def text(self, name: str) -> str: ...

    def base_text(self, name: str) -> str: ...


class _Passage:
    """Consecutive lines with their white space removed, so that reformatted quotes still match."""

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
        """For each occurrence of the quote, the full text of the lines that it lies on."""
        occurrences = []
        for match in re.finditer(re.escape(quote), self.text):
            first_line = bisect_right(self.starts, match.start()) - 1
            line_after = bisect_left(self.starts, match.end())
            occurrences.append(self.text[self.starts[first_line] : self.starts[line_after]])
        return occurrences

    def nearest(self, quote: str, line: int) -> int | None:
        """The line, closest to this one, on which the quote starts."""
        index = min(max(line - self.first_line, 0), len(self.starts) - 1)
        origin = self.starts[index]
        above = self.text.rfind(quote, 0, origin + len(quote))
        below = self.text.find(quote, origin)
        lines = [self._line_at(offset) for offset in (above, below) if offset >= 0]
        return min(lines, key=lambda found: abs(found - line), default=None)

    def _line_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1 + self.first_line


class Checker:
    """Looks quotations up in one version. It reads each file once, however often it is quoted."""

    def __init__(self, version: QuotableFiles, sections: Iterable[Section]) -> None:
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
        """The quotation with its real path and line, and the result of looking it up."""
        cited, line = _cited_place(item)
        name = self._name(cited)
        result = Evidence(name or cited, line or None, item.quote)
        if name is None:
            return result._replace(check="outside")
        for passages_of in (self._current, self._old):
            for quote in _spellings(item.quote):
                if found := _find(passages_of(name), quote, line):
                    check, actual_line, passage = found
                    return result._replace(
                        check=check, line=actual_line, removed=passage.is_removed
                    )
        return result._replace(check="not_found")

    def mark(self, item: Evidence) -> str:
        """A hash that changes when the quoted lines do, but not when they only move."""
        name = None if item.path.startswith(_ATTACHMENT) else self._name(item.path)
        lines: list[str] = []
        if name:
            for masked_copy in self._current(name)[-1:]:
                for quote in _spellings(item.quote):
                    lines += masked_copy.whole_lines(quote)
        return digest(*lines)[:16]

    def _name(self, cited: str) -> str | None:
        if cited.startswith(_ATTACHMENT):
            return _ATTACHMENT + cited[len(_ATTACHMENT) :].strip()
        if cited not in self._names:
            self._names[cited] = self._version.cited(self._name_as_sent(cited) or cited)
        return self._names[cited]

    def _name_as_sent(self, cited: str) -> str | None:
        """The name of the section that the model means, if it was sent one.

        A model may copy a diff's a/ or b/, and it sees a name that is not UTF-8 only as we spell
        it.
        """
        for spelling in (cited, re.sub(r"^[ab]/", "", cited)):
            for name in self._sections:
                if legible(name) == spelling:
                    return name
        return None

    def _current(self, name: str) -> list[_Passage]:
        if name not in self._passages:
            if name.startswith(_ATTACHMENT):
                texts = [section.text for section in reversed(self._sections.get(name, []))]
            else:
                texts = _with_masked(self._version.text(name), name)
            self._passages[name] = [_Passage(text) for text in texts]
        return self._passages[name]

    def _old(self, name: str) -> list[_Passage]:
        """The file as it was before the change, which holds the removed lines."""
        if name in self._removed:
            return self._removed[name]
        passages: list[_Passage] = []
        for section in self._sections.get(name, []):
            if section.kind in ("diff", "change"):
                passages += _old_sides(section.text)
        # The file's patch may not have been sent, so its base version is searched too.
        if not name.startswith(_ATTACHMENT):
            texts = _with_masked(self._version.base_text(name), name)
            passages += [_Passage(text, is_removed=True) for text in texts]
        self._removed[name] = passages
        return passages


def _cited_place(item: Evidence) -> tuple[str, int]:
    """The path and the line, or 0 for no line. A model may write both in the path, as a.py:12."""
    path, line = item.path.strip().strip("`"), int(item.line or 0)
    if with_line := re.fullmatch(r"(?!attachment:\d+$)(.+):(\d{1,9})(?:-\d+)?", path):
        return with_line[1], line or int(with_line[2])
    return path, line


def _bare(text: str) -> str:
    return squeeze(text.replace(masking.CHANGED, masking.MASK))


def _with_masked(text: str, name: str) -> list[str]:
    """Each form in which a model may have seen the file: as it is, or masked as we sent it."""
    plain_forms = [text]
    if notebooks.is_notebook(name):  # A model quotes a cell, but the file holds it as JSON.
        plain_forms += [notebooks.unescaped(text), notebooks.source_of(text)]
    forms = []
    for plain in plain_forms:
        forms += [plain, masking.mask(plain, name)]
    return list(dict.fromkeys(forms))


def _old_sides(patch: str) -> Iterator[_Passage]:
    pieces = re.split(r"(?m)^@@ -(\d+).*\n", patch)
    hunks = list(zip(pieces[1::2], pieces[2::2]))
    # A quotation may also copy a removed line together with the one that replaces it.
    for marks in ((" ", "-"), (" ", "-", "+")):
        for first_line, hunk in hunks:
            lines = [line[1:] for line in hunk.split("\n") if line.startswith(marks)]
            yield _Passage("\n".join(lines), int(first_line), is_removed=True)


def _spellings(quote: str) -> list[str]:
    """The quote as written, then without the marks of a diff, a numbered listing or Markdown."""
    unmarked = re.sub(r"(?m)^(?:[+-]|[ \t]*\d+[\t:→|])", "", quote.strip("`"))
    unnumbered = re.sub(r"(?m)^(?:\[line \d+\]$| *\d+ [-+ ]| *[-+])", "", quote.strip("`"))
    spellings = dict.fromkeys((_bare(quote), _bare(unmarked), _bare(unnumbered)))
    return [text for text in spellings if len(text) >= _SHORTEST_QUOTE and re.search(r"\w", text)]


def _find(
    passages: list[_Passage], quote: str, line: int
) -> tuple[QuotationCheck, int, _Passage] | None:
    """Where the quote is. A match on the cited line, in any passage, beats one elsewhere."""
    for passage in passages:
        if line and passage.touches(quote, line):
            return "verified", line, passage
    for passage in passages:
        if actual := passage.nearest(quote, line):
            return "relocated" if line else "verified", actual, passage
    return None
