"""The body of the first review: the latest answer, and the findings that have no comment.

A fresh runner knows only what the pull request shows. So the body carries a hidden record of its
findings, from which the next post keeps those that its own review does not mention.
"""

from __future__ import annotations

import base64
import json
import re
import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rebuttal.github import comments, matching
from rebuttal.model.findings import Finding
from rebuttal.model.material import Target
from rebuttal.render import inert, markdown
from rebuttal.review.result import ReviewResult
from rebuttal.text import one_line, plural

# These count only at the very start of a body, where no model's text can stand.
MARKER = "<!-- rebuttal summary -->"
_RECORD = re.compile(rf"{MARKER}<!-- ([A-Za-z0-9+/=]+) -->")
_BODY_CHARS = 65_000  # GitHub takes 65,536
_RECORD_CHARS = 20_000
_ENTRY_CHARS = 600


class Entry(NamedTuple):
    """A finding in the record."""

    claim_mark: str
    code_mark: str
    severity: str
    path: str
    text: str
    closed_because: str = ""


def entries_in(body: str) -> list[Entry]:
    record = _RECORD.match(body)
    if not record:
        return []
    try:
        rows = json.loads(zlib.decompress(base64.b64decode(record[1])))
        return [Entry(*map(str, row)) for row in rows]
    except (ValueError, TypeError, zlib.error):  # Someone has edited the body by hand.
        return []


def carried_over(
    entries: Sequence[Entry], review: ReviewResult, has_looked_at: Callable[[str], bool]
) -> list[Entry]:
    """The earlier findings that do not stand in this review, those still open first."""
    findings = matching.pair([*map(_posted, entries)], review.standing + review.closed)
    kept = []
    for entry, finding in zip(entries, findings):
        if finding and finding.stands:
            continue
        if not entry.closed_because and (finding or has_looked_at(entry.path)):
            entry = entry._replace(closed_because=comments.why_closed(finding))
        kept.append(entry)
    return sorted(kept, key=lambda entry: bool(entry.closed_because))


def body(
    review: ReviewResult, head: str, inline: Sequence[Finding], earlier: Sequence[Entry]
) -> str:
    """The findings in `inline` have a comment of their own, so the body only names them."""
    in_body = [finding for finding in review.standing if finding not in inline]
    named = [comments.heading(review.point(finding)) for finding in inline]
    answer = review.summary._replace(
        subject=_subject(review, head, len(inline)),
        points=[*named, *map(review.point, in_body)],
    )
    text = "\n\n".join([markdown.summary(answer), *map(_paragraph, earlier)])
    record = _record([*map(_entry, in_body), *earlier])
    room = _BODY_CHARS - len(record)
    if len(text) > room:
        rest = f"`rebuttal show {review.session_id[:8]}` has the rest."
        text = f"{markdown.shortened(text, room)} {rest}"
    return f"{MARKER}{record}\n\n**Rebuttal** · {text}"


def _subject(review: ReviewResult, head: str, comment_count: int) -> str:
    subject, target = review.summary.subject, review.target or Target("", "")
    if target.tip != head:
        read = "local files" if target.is_uncommitted else f"commit {target.tip[:12]}"
        subject += f" It read {read}, which may differ from this pull request's head, {head[:12]}."
    if comment_count:
        subject += f" {plural(comment_count, 'finding')} commented in the diff."
    return subject


def _paragraph(entry: Entry) -> str:
    news = "**From an earlier review, not checked again.**"
    if entry.closed_because:
        news = f"**No longer stands:** {inert.line(entry.closed_because)}."
    place = f" in {inert.code(one_line(entry.path))}" if entry.path else ""
    return f"{news} ({inert.line(entry.severity)}{place})  \n> {inert.line(entry.text)}"


def _entry(finding: Finding) -> Entry:
    marks, text = comments.marks(finding), one_line(matching.words_of(finding), _ENTRY_CHARS)
    return Entry(marks.claim, marks.code, finding.severity, matching.path_of(finding), text)


def _posted(entry: Entry) -> matching.Posted:
    marks = comments.Marks(entry.claim_mark, entry.code_mark, stands=not entry.closed_because)
    return matching.Posted(marks, entry.path, entry.severity != "minor", entry.text)


def _record(entries: list[Entry]) -> str:
    """As many as fit, from the first. Base64 keeps a model's words from ending the comment."""
    for count in range(len(entries), 0, -1):
        packed = base64.b64encode(zlib.compress(json.dumps(entries[:count]).encode())).decode()
        if len(packed) <= _RECORD_CHARS:
            return f"<!-- {packed} -->"
    return ""
