"""The report as plain text. Others' words stand behind a bar, so they cannot pass for ours."""

from __future__ import annotations

import textwrap
import unicodedata
from collections.abc import Iterator, Sequence

from rebuttal.model.findings import Evidence
from rebuttal.render.outline import (
    BAD,
    GOOD,
    NEUTRAL,
    Block,
    Chapter,
    CheckLine,
    Ending,
    Point,
    Report,
    Row,
    Script,
    Summary,
    check_of,
    tone_of,
)
from rebuttal.text import clip, one_line, printable

_CODES = {GOOD: "32", BAD: "31", NEUTRAL: "33", "bold": "1", "dim": "2"}
_CLAIM_COLUMN = 44
_RULE = "═" * 72


class Style:
    """Wrapping and colour. The default has neither, and suits a model or a file."""

    def __init__(self, width: int | None = None, colour: bool = False) -> None:
        self.width = width
        self._colour = colour
        self.rule_length = min(width or len(_RULE), len(_RULE))
        self.rule = self.paint(_RULE[: self.rule_length], "dim")

    def paint(self, text: str, look: str) -> str:
        return f"\x1b[{_CODES[look]}m{text}\x1b[0m" if self._colour and look else text

    def lines(
        self, text: str, first: str = "", rest: str | None = None, look: str = ""
    ) -> list[str]:
        """`text` made harmless and wrapped, after the prefix `first` and then `rest`."""
        rest = first if rest is None else rest
        prefix_width = max(len(first), len(rest))
        lines: list[str] = []
        for paragraph in printable(text).expandtabs(4).strip("\n").split("\n"):
            for piece in self._wrapped(paragraph, prefix_width):
                prefix = rest if lines else first
                lines.append((prefix + self.paint(piece, look)).rstrip())
        return lines

    def _wrapped(self, line: str, taken: int) -> list[str]:
        if not self.width:
            return [line]
        room = width = max(self.width - taken, 10)
        # textwrap does not know that wide characters take two columns, so narrow it until all fits.
        while True:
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


def summary(answer: Summary, style: Style) -> Iterator[str]:
    yield from style.lines(answer.headline, "", "  ", answer.tone)
    yield from _check_lines(answer.checks, style)
    yield from style.lines(answer.subject, "", "  ")
    for point in answer.points:
        yield ""
        yield from _point(point, style)
    for remark in answer.remarks:
        yield ""
        yield from _block(remark, style, "", "bold")
    if answer.notes:
        yield ""
    for note in answer.notes:
        yield from style.lines(note, "", "  ")


def _point(point: Point, style: Style) -> Iterator[str]:
    tags = f"[{', '.join(point.tags)}]" if point.tags else ""
    heading = "  ".join(part for part in (point.title, point.place, tags) if part)
    yield from style.lines(heading, "", "  ", "bold")
    for line in point.lines:
        yield from style.lines(line.lead + line.text, "  │ ")
    if point.credit:
        yield from style.lines(point.credit, "  ", look="dim")


def _check_lines(checks: Sequence[CheckLine], style: Style) -> Iterator[str]:
    """A table of three columns. A long claim does not widen it."""
    status_width = max((len(check.status) for check in checks), default=0)
    short_claims = [check.claim for check in checks if len(check.claim) <= _CLAIM_COLUMN]
    claim_width = max(map(len, short_claims), default=0)
    for check in checks:
        status = check.status.ljust(status_width)
        text = f"{check.claim.ljust(claim_width)}  {check.detail}"
        first, *rest = style.lines(text, " " * (status_width + 4))
        yield f"  {style.paint(status, tone_of(check.status))}  {first.lstrip()}"
        yield from rest


def shortened(rendered: str, chars: int) -> str:
    """An unstyled report, cut where it says least: the transcript goes before the outcome."""
    rule = f"\n{_RULE}\n"
    *before, headline, ending = rendered.split(rule)
    transcript = clip(rule.join(before), max(chars // 2, chars - len(ending)))
    room_left = max(chars - len(transcript), 1)
    return rule.join([transcript, headline, clip(ending, room_left)])


def _lines(report: Report, style: Style) -> Iterator[str]:
    if report.summary:
        yield from (*summary(report.summary, style), "")
    yield style.rule
    yield from style.lines(f"{report.banner}: {report.topic}", "", "  ", "bold")
    for fact in report.facts:
        yield from style.lines(f"{fact.label}: {fact.text}", "", "  ")
    yield style.rule
    if report.ending:  # a debate reads in order, up to its outcome
        yield from _transcript(report.chapters, style)
        yield from _ending(report.ending, style)
        yield from _findings(report.rows, style)
    else:
        yield from _findings(report.rows, style)
        yield from _checks(report.checks, style)
        yield from _transcript(report.chapters, style)
    if report.warnings:
        yield from ("", style.paint("Warnings", "bold"))
    for warning in report.warnings:
        yield from style.lines(one_line(warning, 20_000), "  ! ", "    ")
    yield from ("", *style.lines(report.cost, look="dim"))


def _transcript(chapters: list[Chapter], style: Style) -> Iterator[str]:
    for chapter in chapters:
        yield ""
        yield style.paint(f"── {chapter.title} ".ljust(style.rule_length, "─"), "dim")
        for speech in chapter.speeches:
            badge = f": {style.paint(speech.badge, tone_of(speech.badge))}" if speech.badge else ""
            yield ""
            yield "\n".join(style.lines(speech.speaker, look="bold")) + badge
            for block in speech.blocks:
                yield from _block(block, style, "  ")


def _ending(ending: Ending, style: Style) -> Iterator[str]:
    yield from ("", style.rule, *style.lines(ending.headline, look=ending.tone), style.rule)
    for block in ending.blocks:
        yield ""
        yield from _block(block, style, "", "bold")


def _findings(rows: Sequence[Row], style: Style) -> Iterator[str]:
    if rows:
        yield from ("", style.paint("Findings", "bold"))
    for row in rows:
        text = "\n".join(line.lead + line.text for line in row.lines)
        title = f"{row.id} {row.severity}, {row.state}"
        yield from _block(Block(title, text), style, "  ", tone_of(row.state))
        yield from _places(row.evidence, style, "    ", with_quotes=False)
        if row.script:
            yield from _script(row.script, style)


def _checks(checks: Sequence[tuple[str, Script]], style: Style) -> Iterator[str]:
    if checks:
        yield from ("", style.paint("Checks", "bold"))
    for claim, script in checks:
        yield from style.lines(claim, "  │ ")
        yield from _script(script, style)


def _script(script: Script, style: Style) -> Iterator[str]:
    source = Block(f"Its script: {script.result}", script.source)
    yield from _block(source, style, "    ", tone_of(script.result))
    for run in script.runs:
        yield from _block(run, style, "    ")


def _block(block: Block, style: Style, indent: str, look: str = "") -> Iterator[str]:
    if block.label:
        yield from style.lines(block.label, indent, look=look)
    if block.text:
        yield from style.lines(block.text, f"{indent}│ ")
    yield from _places(block.evidence, style, f"{indent}  ", with_quotes=True)


def _places(
    evidence: Sequence[Evidence], style: Style, indent: str, with_quotes: bool
) -> Iterator[str]:
    for item in evidence:
        text = f"{one_line(item.place)} [{check_of(item)}]"
        yield from style.lines(text, f"{indent}→ ", f"{indent}  ", tone_of(item.check))
        if with_quotes:
            yield from style.lines(textwrap.dedent(item.quote), f"{indent}  │ ")
