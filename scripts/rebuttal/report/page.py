"""The report as one HTML page that needs no script and no network."""

from __future__ import annotations

import html
import textwrap
from collections.abc import Iterable
from pathlib import Path

from rebuttal.errors import Json
from rebuttal.replies.evidence import place
from rebuttal.report.model import Chapter, Finding, Part, Report, Speech, check_of, tone_of
from rebuttal.text import printable

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def render(report: Report) -> str:
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    facts = "".join(f"<div><dt>{f.label}</dt><dd>{_text(f.text)}</dd></div>" for f in report.facts)
    warnings = "".join(f"<li>{_text(warning)}</li>" for warning in report.warnings)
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
<header><p class="kind">{report.banner}</p><h1>{_text(report.topic)}</h1></header>
<main>
<section class="outcome {report.tone}"><h2>{report.headline}</h2>{_parts(report.ending)}</section>
<dl class="facts">{facts}</dl>
{_grid(report)}
{warnings and f'<section><h2>Warnings</h2><ul class="warnings">{warnings}</ul></section>'}
{"".join(map(_chapter, report.chapters))}
</main>
<footer>{report.cost} Agreement between models is not verification.</footer>
</body>
</html>
"""


def _text(text: str) -> str:
    return html.escape(printable(text))


def _badge(word: str) -> str:
    return word and f'<span class="badge {tone_of(word)}">{word}</span>'


def _grid(report: Report) -> str:
    if not report.findings:
        return ""
    heads = "".join(f'<th scope="col">{title}</th>' for title in ("Objection", *report.columns))
    rows = "".join(_row(finding, report.columns) for finding in report.findings)
    table = f"<table><thead><tr>{heads}</tr></thead><tbody>{rows}</tbody></table>"
    return f'<section><h2>Objections by round</h2><div class="grid">{table}</div></section>'


def _row(finding: Finding, columns: list[str]) -> str:
    cells = "".join(
        f'<td data-round="{title}">{_badge(state)}</td>'
        for title, state in zip(columns, finding.by_round)
    )
    title = f"<b>{finding.id}</b> <small>{finding.severity}, {finding.state}</small>"
    places = "".join(f"<p>{_cited(item)}</p>" for item in finding.evidence)
    return f'<tr><th scope="row">{title}<p>{_text(finding.text)}</p>{places}</th>{cells}</tr>'


def _chapter(chapter: Chapter) -> str:
    speeches = "".join(map(_speech, chapter.speeches))
    return f'<section><h2>{chapter.title}</h2><div class="sides">{speeches}</div></section>\n'


def _speech(speech: Speech) -> str:
    heading = f"<h3>{speech.speaker} {_badge(speech.badge)}</h3>"
    return f'<article class="{speech.side}">{heading}{_parts(speech.parts)}</article>'


def _parts(parts: Iterable[Part]) -> str:
    return "".join(
        (part.label and f"<h4>{part.label}</h4>")
        + (part.text and f'<p class="said">{_text(part.text)}</p>')
        + "".join(map(_quotation, part.evidence))
        for part in parts
    )


def _cited(item: Json) -> str:
    return f"<code>{_text(place(item))}</code> {_badge(check_of(item))}"


def _quotation(item: Json) -> str:
    quote = _text(textwrap.dedent(item["quote"]))
    return f"<figure><figcaption>{_cited(item)}</figcaption><pre>{quote}</pre></figure>"
