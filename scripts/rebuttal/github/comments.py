"""A review as GitHub shows it: annotations in a job's log, and a pull request's comments."""

from __future__ import annotations

import re
from typing import NamedTuple

from rebuttal.model.findings import Finding
from rebuttal.render import inert, markdown
from rebuttal.render.finding import account
from rebuttal.render.outline import GOOD, Point, Summary
from rebuttal.review.result import ReviewResult
from rebuttal.text import clip, digest, one_line, plural, printable, squeeze

# A marker counts only at the very start of a body, where no model's text can stand.
_FINDING_MARKER = re.compile(r"<!-- rebuttal (finding|closed) (\w+) (\w+) -->\s*")
_ANNOTATION_CHARS = 4_000  # GitHub takes 4,096
_FIELD_CHARS = 2_000  # three of these fit in a body, even if escaping makes each 8 times as long


class Marks(NamedTuple):
    """What tells a finding again. Its id does not, because a fresh review counts from O1."""

    claim: str
    code: str
    stands: bool = True


def marks(finding: Finding) -> Marks:
    claim, place = digest(squeeze(finding.claim))[:16], finding.location
    return Marks(claim, digest(*place.identity)[:16] if place and place.is_found else claim)


def marks_in(body: str) -> Marks | None:
    match = _FINDING_MARKER.match(body)
    return Marks(match[2], match[3], match[1] == "finding") if match else None


def place(review: ReviewResult, finding: Finding) -> tuple[str, int]:
    """Its file and line in the version under review, as far as it has them."""
    item = finding.location
    if not item or item.check == "outside" or item.path.startswith("attachment:"):
        return "", 0
    if item.is_found:
        return item.path, 0 if item.removed else item.line or 0
    return (item.path if item.path in review.files_sent else ""), 0


def answer_text(answer: Summary) -> str:
    checks = [" ".join(check).rstrip() for check in answer.checks]
    remarks = [f"{remark.label}: {remark.text}" for remark in answer.remarks]
    return inert.plain(
        "\n".join([answer.headline, *checks, answer.subject, *remarks, *answer.notes])
    )


def finding_text(review: ReviewResult, finding: Finding) -> str:
    point, item = review.point(finding), finding.location
    lines = [line.lead + line.text for line in point.lines]
    tags = point.tags + ["a removed line"] * bool(item and item.removed)
    about = " ".join(filter(None, (point.title, point.place and f"at {point.place}")))
    return inert.plain("\n".join([*lines, f"{', '.join([about, *tags])}. {point.credit}"]))


def annotated(review: ReviewResult) -> list[str]:
    answer = review.summary
    lines = [annotation("notice" if answer.tone == GOOD else "error", answer_text(answer))]
    for finding in review.standing:
        level, (path, line) = "error" if finding.is_serious else "warning", place(review, finding)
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
    point, (claim, code, _) = review.point(finding), marks(finding)
    blocks = [f"<!-- rebuttal finding {claim} {code} -->", markdown.point(heading(point))]
    for line in account(finding):
        blocks += [line.lead.strip(), inert.quoted(clip(line.text, _FIELD_CHARS))]
    return "\n\n".join(filter(None, [*blocks, inert.line(point.credit)]))


def closed_body(body: str, finding: Finding | None) -> str:
    """A comment as it was, under the news that it no longer stands."""
    news = f"**No longer stands:** {inert.line(why_closed(finding))}."
    return _FINDING_MARKER.sub(
        lambda match: f"<!-- rebuttal closed {match[2]} {match[3]} -->\n\n{news}\n\n", body, count=1
    )


def why_closed(finding: Finding | None) -> str:
    if not finding:
        return "the latest review did not raise it"
    why = "fixed" if finding.status == "resolved" else finding.status
    return f"{why} ({one_line(finding.reason, 300)})" if finding.reason else why


def is_minor(body: str) -> bool:
    """By the title of a finding's comment."""
    title = re.search(r"(?m)^\*\*\w+ (blocker|major|minor)\*\*", body)
    return title is not None and title[1] == "minor"


def heading(point: Point) -> Point:
    return point._replace(lines=[], credit="")
