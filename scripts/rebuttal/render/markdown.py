"""The report as Markdown, answer and fixes first: for a pull request or a decision record."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rebuttal.model.findings import Evidence
from rebuttal.render import inert
from rebuttal.render.outline import (
    Block,
    Chapter,
    CheckLine,
    Point,
    Report,
    Row,
    Script,
    Summary,
    check_of,
)
from rebuttal.text import clip_at_a_word, one_line

_ESCAPE_CHARS = 30  # what escaping may add to a line of a point, so that a point stays short
_LONGEST_ESCAPE = 9  # the characters that one character can become


def render(report: Report) -> str:
    return "\n\n".join(_blocks(report)) + "\n"


def summary(answer: Summary) -> str:
    blocks = [inert.line(answer.headline)]
    if answer.checks:
        blocks.append("\n".join(map(_check_line, answer.checks)))
    blocks += [inert.line(answer.subject), *map(point, answer.points)]
    blocks += [
        f"{inert.line(remark.label)}: {inert.line(remark.text)}" for remark in answer.remarks
    ]
    return "\n\n".join([*blocks, *map(inert.line, answer.notes)])


def _check_line(check: CheckLine) -> str:
    detail = f": {inert.line(check.detail)}" if check.detail else ""
    return f"- **{check.status}** {inert.line(check.claim)}{detail}"


def shortened(text: str, chars: int) -> str:
    """Cut between blocks, so that no code span is left open."""
    return text if len(text) <= chars else text[:chars].rpartition("\n\n")[0] + "\n\nCut to fit."


def point(item: Point) -> str:
    heading = f"**{item.title}**"
    if item.place:
        heading += f" {inert.code(item.place)}"
    if item.tags:
        heading += f" ({', '.join(item.tags)})"
    quoted = [f"> {line.lead}{_fitted(line.text)}" for line in item.lines]
    text = "  \n".join([heading, *quoted])  # Two spaces make a line break in Markdown.
    return f"{text}\n\n{item.credit}" if item.credit else text


def _fitted(text: str) -> str:
    """The text escaped, and cut if escaping would make it much longer."""
    most = len(text) + _ESCAPE_CHARS
    while len(escaped := inert.line(text)) > most:
        surely_too_many = (len(escaped) - most) // _LONGEST_ESCAPE
        text = clip_at_a_word(text, len(text) - max(surely_too_many, len(text) // 20, 1))
    return escaped


def _blocks(report: Report) -> Iterator[str]:
    yield from _outcome(report)
    yield from _findings(report.rows)
    yield from _checks(report.checks)
    yield from _warnings(report.warnings)
    yield "## Record"
    yield "\n".join(f"- **{fact.label}:** {inert.line(fact.text)}" for fact in report.facts)
    yield report.cost
    for chapter in report.chapters:
        yield from _chapter(chapter)


def _outcome(report: Report) -> Iterator[str]:
    if report.summary:
        yield f"# {summary(report.summary)}"
    if report.ending:
        yield f"# {report.ending.headline}"
        yield f"**{report.banner}:** {inert.line(report.topic)}"
        for block in report.ending.blocks:
            yield from _block(block, f"## {block.label}")


def _findings(rows: Sequence[Row]) -> Iterator[str]:
    if not rows:
        return
    yield "## Findings"
    yield "\n".join(map(_row, rows))
    for row in rows:
        if row.script:
            yield from _script(f"{row.id}'s script", row.script)


def _checks(checks: Sequence[tuple[str, Script]]) -> Iterator[str]:
    if checks:
        yield "## Checks"
    for claim, script in checks:
        yield from _script(inert.line(claim), script)


def _warnings(warnings: list[str]) -> Iterator[str]:
    if warnings:
        yield "## Warnings"
        yield "\n".join(f"- {inert.line(one_line(text, 20_000))}" for text in warnings)


def _chapter(chapter: Chapter) -> Iterator[str]:
    yield f"## {chapter.title}"
    for speech in chapter.speeches:
        badge = f": {speech.badge}" if speech.badge else ""
        yield f"### {inert.line(speech.speaker)}{badge}"
        for block in speech.blocks:
            yield from _block(block, f"**{block.label}**")


def _row(row: Row) -> str:
    texts = [line.lead + inert.line(one_line(line.text, 2000)) for line in row.lines]
    box = "[ ]" if row.stands else "[x]"
    heading = f"- {box} **{row.id}** ({row.severity}, {row.state}) {''.join(texts[:1])}"
    details = [*texts[1:], *map(_cited, row.evidence)]
    return "\n".join([heading, *(f"  - {detail}" for detail in details)])


def _script(title: str, script: Script) -> Iterator[str]:
    yield f"### {title}: {script.result}"
    yield _fenced(script.source, "sh")
    for run in script.runs:
        yield from (run.label, _fenced(run.text))


def _block(block: Block, heading: str) -> Iterator[str]:
    if block.label:
        yield heading
    if block.text:
        yield inert.quoted(block.text)
    for item in block.evidence:
        yield from (_cited(item), _fenced(item.quote))


def _fenced(text: str, language: str = "") -> str:
    return "\n".join(f"> {line}" for line in inert.fenced(text, language))


def _cited(item: Evidence) -> str:
    return f"{inert.code(one_line(item.place) or '?')} ({check_of(item)})"
