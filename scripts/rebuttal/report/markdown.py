"""The report as Markdown, outcome and fixes first: for a pull request or a decision record."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rebuttal.replies.evidence import place
from rebuttal.report.model import Finding, Part, Report, check_of
from rebuttal.text import one_line, printable

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "@": "@&#8203;"}  # an @name would notify


def render(report: Report) -> str:
    return "\n\n".join(_blocks(report)) + "\n"


def _blocks(report: Report) -> Iterator[str]:
    yield f"# {report.headline}"
    yield f"**{report.banner}:** {_escaped(report.topic)}"
    for part in report.ending:
        yield from _part(part, f"## {part.label}")
    if report.findings:
        yield "## Findings"
        yield "\n".join(map(_finding, report.findings))
    if report.warnings:
        yield "## Warnings"
        yield "\n".join(f"- {_escaped(one_line(text, 20_000))}" for text in report.warnings)
    yield "## Record"
    yield "\n".join(f"- **{fact.label}:** {_escaped(fact.text)}" for fact in report.facts)
    yield report.cost
    for chapter in report.chapters:
        yield f"## {chapter.title}"
        for speech in chapter.speeches:
            yield f"### {speech.speaker}" + (f": {speech.badge}" if speech.badge else "")
            for part in speech.parts:
                yield from _part(part, f"**{part.label}**")


def _finding(finding: Finding) -> str:
    box = "x" if finding.state in ("fixed", "withdrawn") else " "
    lines = [
        f"- [{box}] **{finding.id}** ({finding.severity}, {finding.state}) "
        + _escaped(one_line(finding.text, 2000))
    ]
    if finding.fix and finding.state != "withdrawn":
        lines.append(f"  - Fix: {_escaped(one_line(finding.fix, 2000))}")
    lines += [f"  - {_cited(item)}" for item in finding.evidence]
    return "\n".join(lines)


def _part(part: Part, heading: str) -> Iterator[str]:
    if part.label:
        yield heading
    if part.text:
        yield _quoted(part.text)
    for item in part.evidence:
        yield _cited(item)
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", item["quote"])))
        code = [fence, *printable(item["quote"]).split("\n"), fence]
        yield "\n".join(f"> {line}" for line in code)


def _cited(item: dict[str, str]) -> str:
    path = re.sub("[`<>]", "?", printable(one_line(place(item))))
    return f"`{path}` ({check_of(item)})"


def _quoted(text: str) -> str:
    # Two spaces keep a line break. A rule under a line would make a heading of it.
    lines = (re.sub(r"^(\s*)(?=[-=]+\s*$)", r"\1\\", line) for line in _escaped(text).split("\n"))
    return "  \n".join(f"> {line}" for line in lines)


def _escaped(text: str) -> str:
    marked = re.sub(r"[\\`*\[\]#|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    return re.sub("[<>&@]", lambda match: _ENTITIES[match[0]], marked)
