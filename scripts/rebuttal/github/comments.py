"""A review as GitHub shows it: annotations in a job's log, and a pull request's comments."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from rebuttal.model.findings import Finding
from rebuttal.model.material import Target
from rebuttal.render import inert, markdown
from rebuttal.render.finding import account
from rebuttal.render.outline import GOOD, Point, Summary
from rebuttal.review.result import ReviewResult
from rebuttal.text import clip, digest, one_line, plural, printable, squeeze

# A marker counts only at the very start of a body, where no model's text can stand.
SUMMARY_MARKER = "<!-- rebuttal summary -->\n\n"
_FINDING_MARKER = re.compile(r"<!-- rebuttal (finding|closed) (\w+) (\w+) -->\s*")
_BODY_CHARS, _ANNOTATION_CHARS = 65_000, 4_000  # GitHub takes 65,536 and 4,096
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


def review_body(review: ReviewResult, head: str, inline: Sequence[Finding]) -> str:
    """The summary. It only names the findings that have a comment of their own."""
    answer, target = review.summary, review.target or Target("", "")
    read = "local files" if target.is_uncommitted else f"commit {target.tip[:12]}"
    caution = f" It read {read}, which may differ from this pull request's head, {head[:12]}."
    named = [_heading(review.point(finding)) for finding in inline]
    points = [review.point(f) for f in review.standing if f not in inline]
    subject = answer.subject + caution * (target.tip != head)
    subject += f" {plural(len(inline), 'finding')} commented in the diff." * bool(inline)
    text = markdown.summary(answer._replace(subject=subject, points=named + points))
    if len(text) > _BODY_CHARS:
        rest = f"`rebuttal show {review.session_id[:8]}` has the rest."
        text = f"{markdown.shortened(text, _BODY_CHARS)} {rest}"
    return f"{SUMMARY_MARKER}**Rebuttal** · {text}"


def follow_up_body(count: int) -> str:
    return f"**Rebuttal** · {plural(count, 'new finding')}. The first review has the latest answer."


def comment_body(review: ReviewResult, finding: Finding) -> str:
    point, (claim, code, _) = review.point(finding), marks(finding)
    blocks = [f"<!-- rebuttal finding {claim} {code} -->", markdown.point(_heading(point))]
    for line in account(finding):
        blocks += [line.lead.strip(), inert.quoted(clip(line.text, _FIELD_CHARS))]
    return "\n\n".join(filter(None, [*blocks, inert.line(point.credit)]))


def closed_body(body: str, finding: Finding | None) -> str:
    """A comment as it was, under the news that it no longer stands."""
    why = "the latest review did not raise it"
    if finding:
        why = "fixed" if finding.status == "resolved" else finding.status
        why += f" ({one_line(finding.reason, 300)})" * bool(finding.reason)
    news = f"**No longer stands:** {inert.line(why)}."
    return _FINDING_MARKER.sub(
        lambda match: f"<!-- rebuttal closed {match[2]} {match[3]} -->\n\n{news}\n\n", body, count=1
    )


def _heading(point: Point) -> Point:
    return point._replace(lines=[], credit="")
