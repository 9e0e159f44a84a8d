"""A review as GitHub shows it: annotations in a job's log, and a pull request's comments."""

from __future__ import annotations

import re
from typing import NamedTuple

from rebuttal import notebooks
from rebuttal.model.findings import Evidence, Finding
from rebuttal.render import inert, markdown
from rebuttal.render.finding import account
from rebuttal.render.outline import GOOD, Point, Summary
from rebuttal.review.result import ReviewResult
from rebuttal.text import clip, digest, one_line, plural, printable, squeeze

# A marker counts only at the very start of a body, where no model's text can stand.
_FINDING_MARKER = re.compile(
    r"<!-- rebuttal (?P<state>finding|closed) (?P<claim>\w+) (?P<code>\w+) -->\s*"
)
_ANNOTATION_CHARS = 4_000  # GitHub takes 4,096
_FIELD_CHARS = 2_000  # Three of these fit in a body, even if escaping makes each 8 times as long.


class Marks(NamedTuple):
    """Digests that identify a finding across reviews. Its id cannot: each counts from O1."""

    claim: str
    code: str
    stands: bool = True


def marks(finding: Finding) -> Marks:
    claim, location = digest(squeeze(finding.claim))[:16], finding.location
    if not location or not location.is_found:
        return Marks(claim, code=claim)
    return Marks(claim, code=digest(*location.identity)[:16])


def marks_in(body: str) -> Marks | None:
    match = _FINDING_MARKER.match(body)
    if not match:
        return None
    return Marks(match["claim"], match["code"], stands=match["state"] == "finding")


def has_a_line(quotation: Evidence) -> bool:
    """A notebook's line may count within its cells, which GitHub's lines of JSON do not."""
    return quotation.is_found and bool(quotation.line) and not notebooks.is_notebook(quotation.path)


def place(review: ReviewResult, finding: Finding) -> tuple[str, int]:
    """Its file and line in the version under review, as far as it has them."""
    item = finding.location
    if not item or item.check == "outside" or item.path.startswith("attachment:"):
        return "", 0
    if has_a_line(item) and not item.removed:
        return item.path, item.line or 0
    if item.is_found or item.path in review.files_sent:
        return item.path, 0
    return "", 0


def answer_text(answer: Summary) -> str:
    checks = [" ".join(check).rstrip() for check in answer.checks]
    remarks = [f"{remark.label}: {remark.text}" for remark in answer.remarks]
    return inert.plain(
        "\n".join([answer.headline, *checks, answer.subject, *remarks, *answer.notes])
    )


def finding_text(review: ReviewResult, finding: Finding) -> str:
    point, item = review.point(finding), finding.location
    lines = [line.lead + line.text for line in point.lines]
    tags = list(point.tags)
    if item and item.removed:
        tags.append("a removed line")
    about = f"{point.title} at {point.place}" if point.place else point.title
    return inert.plain("\n".join([*lines, f"{', '.join([about, *tags])}. {point.credit}"]))


def annotated(review: ReviewResult) -> list[str]:
    answer = review.summary
    lines = [annotation("notice" if answer.tone == GOOD else "error", answer_text(answer))]
    for finding in review.standing:
        level = "error" if finding.is_serious else "warning"
        path, line = place(review, finding)
        title = f"Rebuttal: {finding.id} {finding.severity}"
        lines.append(annotation(level, finding_text(review, finding), title, path, line))
    return lines


def annotation(
    level: str, text: str, title: str = "Rebuttal", file: str = "", line: int = 0
) -> str:
    def encoded(value: str, special: str) -> str:
        return re.sub(f"[%\r\n{special}]", lambda match: f"%{ord(match[0]):02X}", value)

    given = {"file": inert.logged(printable(file)), "line": line, "title": title}
    properties = ",".join(f"{k}={encoded(str(v), ':,')}" for k, v in given.items() if v)
    return f"::{level} {properties}::{encoded(clip(text, _ANNOTATION_CHARS), '')}"


def follow_up_body(count: int) -> str:
    return f"**Rebuttal** · {plural(count, 'new finding')}. The first review has the latest answer."


def comment_body(review: ReviewResult, finding: Finding) -> str:
    point = review.point(finding)
    claim, code, _ = marks(finding)
    blocks = [f"<!-- rebuttal finding {claim} {code} -->", markdown.point(heading(point))]
    for line in account(finding):
        blocks += [line.lead.strip(), inert.quoted(clip(line.text, _FIELD_CHARS))]
    return "\n\n".join(filter(None, [*blocks, inert.line(point.credit)]))


def closed_body(body: str, finding: Finding | None) -> str:
    """A comment as it was, under the news that it no longer stands."""
    news = f"**No longer stands:** {inert.line(why_closed(finding))}."

    def closed_marker(match: re.Match[str]) -> str:
        return f"<!-- rebuttal closed {match['claim']} {match['code']} -->\n\n{news}\n\n"

    return _FINDING_MARKER.sub(closed_marker, body, count=1)


def why_closed(finding: Finding | None) -> str:
    if not finding:
        return "the latest review did not raise it"
    why = "fixed" if finding.status == "resolved" else finding.status
    return f"{why} ({one_line(finding.reason, 300)})" if finding.reason else why


def is_minor(body: str) -> bool:
    """Whether the title of a finding's comment calls it minor."""
    title = re.search(r"(?m)^\*\*\w+ (blocker|major|minor)\*\*", body)
    return title is not None and title[1] == "minor"


def heading(point: Point) -> Point:
    return point._replace(lines=[], credit="")
