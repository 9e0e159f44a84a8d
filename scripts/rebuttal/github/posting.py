"""Brings a pull request up to date with a review, and repeats nothing that is there."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from rebuttal.change import git, targets
from rebuttal.change.workspace import refuse_if_gone
from rebuttal.errors import Json, UsageError
from rebuttal.findings.evidence import Checker
from rebuttal.github import comments as github
from rebuttal.github import matching, summary
from rebuttal.github.pull_request import PullRequest, Refused
from rebuttal.model.findings import Finding
from rebuttal.review.result import ReviewResult
from rebuttal.session.caller import Caller
from rebuttal.text import decode, dig

_MOST_COMMENTS = 50  # GitHub has failed on a review with 100


class Spot(NamedTuple):
    path: str
    line: int  # 0 once a push has outdated a comment
    side: str


class Comment(NamedTuple):
    id: int
    body: str
    spot: Spot
    marks: github.Marks


def post(caller: Caller, result: ReviewResult, number: int | None, *, dry_run: bool) -> Json:
    root = Path(result.root)
    refuse_if_gone(root)
    selector = str(number or _selector(root, result.branch))
    pull = PullRequest(root, selector, caller.progress)
    if pull.is_closed and not selector.isdigit():
        raise UsageError(f"{pull.url} is closed. To post there anyway, give --pr {pull.number}.")
    review, comments = _already_posted(pull)
    standing, diff = result.standing, _Diff(root, pull)
    spots = {f.id: spot for f in standing if (spot := diff.spot(f))}
    pairs = _paired(standing + result.closed, spots, comments)
    kept = {f.id for comment, f in pairs.items() if comment.spot.line}
    new = [f for f in standing[:_MOST_COMMENTS] if f.id in spots and f not in pairs.values()]
    unread = diff.patches.keys() - set(result.files_sent)
    writes: list[Json] = []

    def has_looked_at(path: str) -> bool:
        """The silence of a review that did not look closes nothing."""
        return result.is_whole and path not in unread

    entries = summary.entries_in(dig(review, str, "body"))
    earlier = summary.carried_over(entries, result, has_looked_at)

    def write(method: str, route: str, **body: object) -> None:
        if not dry_run:
            pull.write(method, route, body)
        writes.append({"method": method, "route": route, **body})

    def summary_body() -> str:
        inline = [f for f in standing if f.id in kept or f in new]
        return summary.body(result, pull.head, inline, earlier)

    def create() -> None:
        if new or not review:
            body = github.follow_up_body(len(new)) if review else summary_body()
            notes = [{**spots[f.id]._asdict(), "body": github.comment_body(result, f)} for f in new]
            event = {"commit_id": pull.head, "event": "COMMENT"}
            write("POST", f"{pull.number}/reviews", **event, body=body, comments=notes)

    try:
        create()
    except Refused as refusal:
        if not refusal.may_be_about_a_line or not new:
            raise
        caller.progress(
            f"GitHub refused the comments ({refusal.reason}), so the new findings go in the body."
        )
        new.clear()
        create()
    for comment in comments:
        has_looked = has_looked_at(comment.spot.path)
        if (body := _updated(result, comment, pairs.get(comment), has_looked)) != comment.body:
            write("PATCH", f"comments/{comment.id}", body=body)
    if review and review["body"] != summary_body():
        write("PUT", f"{pull.number}/reviews/{review['id']}", body=summary_body())
    return {
        "session_id": result.session_id,
        "readiness": result.readiness,
        "pull_request": pull.number,
        "url": pull.url,
        "dry_run": dry_run,
        "writes": writes,
    }


def _selector(root: Path, branch: str) -> str:
    if targets.is_pull_request(branch):
        return branch[3:]
    if git.attempt(root, "symbolic-ref", "--quiet", "HEAD") == f"refs/heads/{branch}":
        return ""  # gh then also knows where the branch is pushed
    if branch.lstrip("#").isdigit() or not git.commit(root, f"refs/heads/{branch}"):
        raise UsageError("This review's branch does not tell its pull request. Give --pr N.")
    return branch


def _already_posted(pull: PullRequest) -> tuple[Json | None, list[Comment]]:
    """Anyone can copy a marker, so the author must match too."""
    author = pull.author()
    reviews, comments = (
        [item for item in pull.listed(what) if dig(item, str, "user", "login") == author]
        for what in ("reviews", "comments")
    )
    summaries = (r for r in reviews if dig(r, str, "body").startswith(summary.MARKER))
    return next(summaries, None), [
        Comment(
            c["id"], c["body"], Spot(c["path"], dig(c, int, "line"), dig(c, str, "side")), marks
        )
        for c in comments
        if (marks := github.marks_in(dig(c, str, "body")))
    ]


def _paired(
    findings: list[Finding], spots: dict[str, Spot], comments: list[Comment]
) -> dict[Comment, Finding]:
    """Each comment's finding, where it has one."""
    posted = [
        matching.Posted(
            comment.marks,
            comment.spot.path,
            is_serious=not github.is_minor(comment.body),
            text=comment.body,
            neighbours=tuple(name for name, spot in spots.items() if spot == comment.spot),
        )
        for comment in comments
    ]
    pairs = zip(comments, matching.pair(posted, findings))
    return {comment: finding for comment, finding in pairs if finding}


def _updated(
    result: ReviewResult, comment: Comment, finding: Finding | None, has_looked: bool
) -> str:
    if finding and finding.stands:
        return github.comment_body(result, finding)
    is_closed = comment.marks.stands and (finding or has_looked)
    return github.closed_body(comment.body, finding) if is_closed else comment.body


class _Diff:
    """The pull request's own diff, as a version in which quotations are looked up again."""

    tree = ""

    def __init__(self, root: Path, pull: PullRequest) -> None:
        self._root, self._head = root, pull.head
        self.patches = {dig(f, str, "filename"): dig(f, str, "patch") for f in pull.listed("files")}
        self._checker = Checker(self, ())

    def spot(self, finding: Finding) -> Spot | None:
        """Where a comment can go: on a line of the diff that holds what the reviewer saw there."""
        item = finding.location
        if not item or not item.is_found or not item.line:
            return None
        if self._checker.check(item) != item._replace(check="verified"):
            return None
        sign, side = ("-", "LEFT") if item.removed else ("+", "RIGHT")
        return (
            Spot(item.path, item.line, side) if item.line in self._lines(item.path, sign) else None
        )

    def cited(self, path: str) -> str | None:
        return path if path in self.patches else None

    def text(self, name: str) -> str:
        """Whole if git has it, because a quotation may run on past its hunk."""
        return decode(git.blob(self._root, self._head, name)) or self._side(name, "+")

    def base_text(self, name: str) -> str:
        return self._side(name, "-")

    def _side(self, name: str, sign: str) -> str:
        lines = self._lines(name, sign)
        return "\n".join(lines.get(number, "") for number in range(1, max(lines, default=0) + 1))

    def _lines(self, name: str, sign: str) -> dict[int, str]:
        pieces = re.split(rf"(?m)^@@ [^@]*?\{sign}(\d+).*\n", self.patches[name])
        return {
            number: line[1:]
            for start, hunk in zip(pieces[1::2], pieces[2::2])
            for number, line in enumerate(re.findall(rf"(?m)^[ {sign}].*", hunk), int(start))
        }
