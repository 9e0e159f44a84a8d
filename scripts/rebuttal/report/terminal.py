"""The report as plain text. Others' words stand behind a bar, so they cannot pass for ours."""

from __future__ import annotations

import textwrap
import unicodedata
from collections.abc import Iterator, Sequence

from rebuttal.errors import Json
from rebuttal.replies.evidence import place
from rebuttal.report.model import BAD, GOOD, NEUTRAL, Part, Report, check_of, tone_of
from rebuttal.text import one_line, printable

_CODES = {GOOD: "32", BAD: "31", NEUTRAL: "33", "bold": "1", "dim": "2"}


class Style:
    """Wrapping and colour. The default has neither, and suits a model or a file."""

    def __init__(self, width: int | None = None, colour: bool = False) -> None:
        self.width = width
        self._colour = colour

    def paint(self, text: str, look: str) -> str:
        return f"\x1b[{_CODES[look]}m{text}\x1b[0m" if self._colour and look else text

    def lines(
        self, text: str, first: str = "", rest: str | None = None, look: str = ""
    ) -> list[str]:
        """`text` made harmless and wrapped, after the prefix `first` and then `rest`."""
        rest = first if rest is None else rest
        pieces = [
            piece
            for line in printable(text).expandtabs(4).strip("\n").split("\n")
            for piece in self._wrapped(line, max(len(first), len(rest)))
        ]
        return [
            ((rest if index else first) + self.paint(piece, look)).rstrip()
            for index, piece in enumerate(pieces)
        ]

    def _wrapped(self, line: str, taken: int) -> list[str]:
        if not self.width:
            return [line]
        room = width = max(self.width - taken, 10)
        while True:  # wide characters take two columns, which textwrap does not know
            pieces = textwrap.wrap(line, width, break_on_hyphens=False) or [""]
            if width <= room // 2 or all(columns(piece) <= room for piece in pieces):
                return pieces
            width = max(width * 4 // 5, room // 2)


def columns(text: str) -> int:
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(char) in "WF" for char in text)


def render(report: Report, style: Style | None = None) -> str:
    return "\n".join(_lines(report, style or Style())) + "\n"


def _lines(report: Report, style: Style) -> Iterator[str]:
    length = min(style.width or 72, 72)
    rule = style.paint("═" * length, "dim")
    yield rule
    yield from style.lines(f"{report.banner}: {report.topic}", "", "  ", "bold")
    for fact in report.facts:
        yield from style.lines(f"{fact.label}: {fact.text}", "", "  ")
    yield rule
    for chapter in report.chapters:
        yield ""
        yield style.paint(f"── {chapter.title} ".ljust(length, "─"), "dim")
        for speech in chapter.speeches:
            badge = f": {style.paint(speech.badge, tone_of(speech.badge))}" if speech.badge else ""
            yield ""
            yield "\n".join(style.lines(speech.speaker, look="bold")) + badge
            for part in speech.parts:
                yield from _part(part, style, "  ")
    yield from ("", rule, *style.lines(report.headline, look=report.tone), rule)
    for part in report.ending:
        yield ""
        yield from _part(part, style, "", "bold")
    if report.findings:
        yield from ("", style.paint("Findings", "bold"))
    for finding in report.findings:
        title = f"{finding.id} {finding.severity}, {finding.state}"
        yield from _part(Part(title, finding.text), style, "  ", tone_of(finding.state))
        yield from _places(finding.evidence, style, "    ", with_quotes=False)
    if report.warnings:
        yield from ("", style.paint("Warnings", "bold"))
    for warning in report.warnings:
        yield from style.lines(one_line(warning, 20_000), "  ! ", "    ")
    yield from ("", *style.lines(report.cost, look="dim"))


def _part(part: Part, style: Style, indent: str, look: str = "") -> Iterator[str]:
    if part.label:
        yield from style.lines(part.label, indent, look=look)
    if part.text:
        yield from style.lines(part.text, f"{indent}│ ")
    yield from _places(part.evidence, style, f"{indent}  ", with_quotes=True)


def _places(
    evidence: Sequence[Json], style: Style, indent: str, with_quotes: bool
) -> Iterator[str]:
    for item in evidence:
        text = f"{one_line(place(item))} [{check_of(item)}]"
        yield from style.lines(text, f"{indent}→ ", f"{indent}  ", tone_of(item["check"]))
        if with_quotes:
            yield from style.lines(textwrap.dedent(item["quote"]), f"{indent}  │ ")
