"""The report as one HTML page that needs no script and no network."""

from __future__ import annotations

import html
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from rebuttal.model.findings import Evidence
from rebuttal.render.outline import (
    Block,
    Chapter,
    CodeLine,
    Ending,
    Point,
    Report,
    Row,
    Script,
    Speech,
    Summary,
    check_of,
    tone_of,
)
from rebuttal.text import printable

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def render(report: Report) -> str:
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    facts = "".join(f"<div><dt>{f.label}</dt><dd>{_text(f.text)}</dd></div>" for f in report.facts)
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<link rel="icon" href="data:,">
<title>{_text(report.topic)}</title>
<style>
{style}</style>
</head>
<body>
{_summary(report.summary) if report.summary else ""}
<header><p class="kind">{report.banner}</p><h1>{_text(report.topic)}</h1></header>
<main>
{_ending(report.ending) if report.ending else ""}
<dl class="facts">{facts}</dl>
{_findings(report.rows)}
{_checks(report.checks)}
{_grid(report)}
{_warnings(report.warnings)}
{"".join(map(_chapter, report.chapters))}
</main>
<footer>{report.cost} Agreement between models is not verification.</footer>
</body>
</html>
"""


def _text(text: str) -> str:
    return html.escape(printable(text))


def _badge(word: str) -> str:
    return f'<span class="badge {tone_of(word)}">{word}</span>' if word else ""


def _warnings(warnings: Sequence[str]) -> str:
    if not warnings:
        return ""
    items = "".join(f"<li>{_text(warning)}</li>" for warning in warnings)
    return f'<section><h2>Warnings</h2><ul class="warnings">{items}</ul></section>'


def _summary(answer: Summary) -> str:
    checks = "".join(
        f"<p>{_badge(check.status)} {_text(check.claim)} <small>{_text(check.detail)}</small></p>"
        for check in answer.checks
    )
    head = f"<h2>{_text(answer.headline)}</h2>{checks}<p>{_text(answer.subject)}</p>"
    notes = "".join(f"<p><small>{_text(note)}</small></p>" for note in answer.notes)
    body = "".join(map(_point, answer.points)) + _blocks(answer.remarks)
    foot = f'<div class="point">{notes}</div>' if notes else ""
    return f'<section class="outcome answer {answer.tone}">{head}{body}{foot}</section>'


def _point(point: Point) -> str:
    tags = " ".join(map(_badge, point.tags))
    title = f"<b>{point.title}</b> <code>{_text(point.place)}</code> {tags}"
    credit = f"<small>{point.credit}</small>"
    return f'<div class="point"><p>{title}</p>{_lines(point.lines)}{credit}</div>'


def _lines(lines: list[Block]) -> str:
    return "".join(map(_line, lines))


def _line(line: Block) -> str:
    label = f"<b>{line.label}:</b> " if line.label else ""
    return f"<p>{label}{_text(line.text)}</p>"


def _ending(ending: Ending) -> str:
    content = f"<h2>{ending.headline}</h2>{_blocks(ending.blocks)}"
    return f'<section class="outcome {ending.tone}">{content}</section>'


def _findings(rows: Sequence[Row]) -> str:
    """Each finding is shown beside its code and above its script. Standing ones come first."""
    ordered = sorted(rows, key=lambda row: not row.stands)
    return "".join(map(_finding, ordered))


def _finding(row: Row) -> str:
    heading = f"<h2>{row.id} {row.severity} {_badge(row.state)}</h2>"
    account = f'<article class="account">{_lines(row.lines)}</article>'
    code = _hunk(row) or "".join(map(_quotation, row.evidence))
    beside = f'<article class="code">{code}</article>' if code else ""
    script = _script(row.script) if row.script else ""
    sides = f'<div class="sides">{account}{beside}{script}</div>'
    return f'<section class="finding">{heading}{sides}</section>'


def _hunk(row: Row) -> str:
    if not row.hunk:
        return ""
    places = "".join(f"<p>{_cited(item)}</p>" for item in row.evidence)
    return f'{places}<div class="hunk">{"".join(map(_code_line, row.hunk))}</div>'


def _code_line(line: CodeLine) -> str:
    looks = [{"+": "added", "-": "removed"}.get(line.text[:1], "kept")]
    if line.is_quoted:
        looks.append("quoted")
    number = f'<span class="number">{line.number or ""}</span>'
    return f'<div class="{" ".join(looks)}">{number}<code>{_text(line.text)}</code></div>'


def _checks(checks: Sequence[tuple[str, Script]]) -> str:
    return "".join(
        f'<section class="check"><h2>Check: {_text(claim)}</h2>'
        f'<div class="sides">{_script(script)}</div></section>'
        for claim, script in checks
    )


def _script(script: Script) -> str:
    heading = f"<h3>Its script {_badge(script.result)}</h3>"
    source = f'<article class="judge">{heading}<pre>{_text(script.source.strip())}</pre></article>'
    runs = "".join(
        f'<article class="run"><h3>{run.label}</h3><pre>{_text(run.text)}</pre></article>'
        for run in script.runs
    )
    return source + runs


def _grid(report: Report) -> str:
    if not report.rows:
        return ""
    heads = "".join(f'<th scope="col">{title}</th>' for title in ("Finding", *report.columns))
    rows = "".join(_row(row, report.columns) for row in report.rows)
    table = f"<table><thead><tr>{heads}</tr></thead><tbody>{rows}</tbody></table>"
    return f'<section><h2>Findings by round</h2><div class="grid">{table}</div></section>'


def _row(row: Row, columns: Sequence[str]) -> str:
    cells = "".join(
        f'<td data-round="{title}">{_badge(state)}</td>'
        for title, state in zip(columns, row.by_round)
    )
    title = f"<b>{row.id}</b> <small>{row.severity}, {row.state}</small>"
    return f'<tr><th scope="row">{title}{_lines(row.lines[:1])}</th>{cells}</tr>'


def _chapter(chapter: Chapter) -> str:
    speeches = "".join(map(_speech, chapter.speeches))
    return f'<section><h2>{chapter.title}</h2><div class="sides">{speeches}</div></section>\n'


def _speech(speech: Speech) -> str:
    heading = f"<h3>{_text(speech.speaker)} {_badge(speech.badge)}</h3>"
    return f'<article class="{speech.side}">{heading}{_blocks(speech.blocks)}</article>'


def _blocks(blocks: Iterable[Block]) -> str:
    pieces = []
    for block in blocks:
        if block.label:
            pieces.append(f"<h4>{block.label}</h4>")
        if block.text:
            pieces.append(f'<p class="said">{_text(block.text)}</p>')
        pieces += map(_quotation, block.evidence)
    return "".join(pieces)


def _cited(item: Evidence) -> str:
    return f"<code>{_text(item.place)}</code> {_badge(check_of(item))}"


def _quotation(item: Evidence) -> str:
    quote = _text(textwrap.dedent(item.quote))
    return f"<figure><figcaption>{_cited(item)}</figcaption><pre>{quote}</pre></figure>"
