"""Brings a pull request up to date with a review, and repeats nothing that is there."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from rebuttal.change import git, targets
from rebuttal.change.workspace import refuse_if_gone
from rebuttal.errors import Json, UsageError
from rebuttal.findings.evidence import Checker
from rebuttal.github import comments, matching, summary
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
    marks: comments.Marks


def post(caller: Caller, result: ReviewResult, number: int | None, *, dry_run: bool) -> Json:
    root = Path(result.root)
    refuse_if_gone(root)
    selector = str(number or _selector(root, result.branch))
    pull = PullRequest(root, selector, caller.progress)
    if pull.is_closed and not selector.isdigit():
        raise UsageError(f"{pull.url} is closed. To post there anyway, give --pr {pull.number}.")

    update = _Update(pull, result, dry_run=dry_run)
    commented = update.findings_to_comment_on()
    try:
        update.add_review(commented)
    except Refused as refusal:
        if not refusal.may_be_about_a_line or not commented:
            raise
        caller.progress(
            f"GitHub refused the comments ({refusal.reason}), so the new findings go in the body."
        )
        commented = []
        update.add_review(commented)
    update.edit_old_comments()
    update.edit_summary(commented)
    return {
        "session_id": result.session_id,
        "readiness": result.readiness,
        "pull_request": pull.number,
        "url": pull.url,
        "dry_run": dry_run,
        "writes": update.writes,
    }


class _Update:
    """Compares a review with what its pull request already shows, and writes the difference."""

    def __init__(self, pull: PullRequest, result: ReviewResult, *, dry_run: bool) -> None:
        self._pull, self._result, self._dry_run = pull, result, dry_run
        self.writes: list[Json] = []
        self._first_review, self._old_comments = _already_posted(pull)
        diff = _Diff(Path(result.root), pull)
        self._unread = diff.patches.keys() - set(result.files_sent)
        self._spots = {f.id: spot for f in result.standing if (spot := diff.spot(f))}
        self._finding_of = _paired(result.standing + result.closed, self._spots, self._old_comments)
        entries = summary.entries_in(dig(self._first_review, str, "body"))
        self._carried_over = summary.carried_over(entries, result, self._has_looked_at)

    def findings_to_comment_on(self) -> list[Finding]:
        """Those that have a line in the diff, and no comment yet."""
        return [
            finding
            for finding in self._result.standing[:_MOST_COMMENTS]
            if finding.id in self._spots and finding not in self._finding_of.values()
        ]

    def add_review(self, commented: list[Finding]) -> None:
        """The first review holds the summary. A later one is needed only for new comments."""
        if not self._first_review:
            body = self._summary(commented)
        elif commented:
            body = comments.follow_up_body(len(commented))
        else:
            return
        self._write(
            "POST",
            f"{self._pull.number}/reviews",
            commit_id=self._pull.head,
            event="COMMENT",
            body=body,
            comments=[self._new_comment(finding) for finding in commented],
        )

    def edit_old_comments(self) -> None:
        for comment in self._old_comments:
            body = self._updated_body(comment)
            if body != comment.body:
                self._write("PATCH", f"comments/{comment.id}", body=body)

    def edit_summary(self, commented: list[Finding]) -> None:
        if not self._first_review:
            return
        body = self._summary(commented)
        if body != self._first_review["body"]:
            self._write("PUT", f"{self._pull.number}/reviews/{self._first_review['id']}", body=body)

    def _has_looked_at(self, path: str) -> bool:
        """An old finding stays open if the new review was incomplete or skipped its file."""
        return self._result.is_whole and path not in self._unread

    def _new_comment(self, finding: Finding) -> Json:
        spot = self._spots[finding.id]
        return {**spot._asdict(), "body": comments.comment_body(self._result, finding)}

    def _updated_body(self, comment: Comment) -> str:
        finding = self._finding_of.get(comment)
        if finding and finding.stands:
            return comments.comment_body(self._result, finding)
        if comment.marks.stands and (finding or self._has_looked_at(comment.spot.path)):
            return comments.closed_body(comment.body, finding)
        return comment.body

    def _summary(self, commented: list[Finding]) -> str:
        still_shown = {f.id for comment, f in self._finding_of.items() if comment.spot.line}
        inline = [f for f in self._result.standing if f.id in still_shown or f in commented]
        return summary.body(self._result, self._pull.head, inline, self._carried_over)

    def _write(self, method: str, route: str, **body: object) -> None:
        if not self._dry_run:
            self._pull.write(method, route, body)
        self.writes.append({"method": method, "route": route, **body})


def _selector(root: Path, branch: str) -> str:
    if targets.is_pull_request(branch):
        return branch[3:]
    if git.attempt(root, "symbolic-ref", "--quiet", "HEAD") == f"refs/heads/{branch}":
        return ""  # With no selector, gh also knows where the branch is pushed.
    if branch.lstrip("#").isdigit() or not git.commit(root, f"refs/heads/{branch}"):
        raise UsageError("This review's branch does not tell its pull request. Give --pr N.")
    return branch


def _already_posted(pull: PullRequest) -> tuple[Json | None, list[Comment]]:
    """Our first review, which holds the summary, and our comments."""
    author = pull.author()

    def ours(what: str) -> list[Json]:
        """Anyone can copy a marker, so the author must match too."""
        return [item for item in pull.listed(what) if dig(item, str, "user", "login") == author]

    summaries = [r for r in ours("reviews") if dig(r, str, "body").startswith(summary.MARKER)]
    posted = []
    for item in ours("comments"):
        if marks := comments.marks_in(dig(item, str, "body")):
            spot = Spot(item["path"], dig(item, int, "line"), dig(item, str, "side"))
            posted.append(Comment(item["id"], item["body"], spot, marks))
    return (summaries[0] if summaries else None), posted


def _paired(
    findings: list[Finding], spots: dict[str, Spot], old_comments: list[Comment]
) -> dict[Comment, Finding]:
    """Each comment's finding, where it has one."""
    posted = [
        matching.Posted(
            comment.marks,
            comment.spot.path,
            is_serious=not comments.is_minor(comment.body),
            text=comment.body,
            neighbours=tuple(name for name, spot in spots.items() if spot == comment.spot),
        )
        for comment in old_comments
    ]
    pairs = zip(old_comments, matching.pair(posted, findings))
    return {comment: finding for comment, finding in pairs if finding}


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
        if not item or not item.line or not comments.has_a_line(item):
            return None
        if self._checker.check(item) != item._replace(check="verified"):
            return None
        sign, side = ("-", "LEFT") if item.removed else ("+", "RIGHT")
        if item.line not in self._lines(item.path, sign):
            return None
        return Spot(item.path, item.line, side)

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
        """The lines that the patch shows of one side, by number. `sign` is "+" or "-"."""
        hunk_header = rf"(?m)^@@ [^@]*?\{sign}(\d+).*\n"
        pieces = re.split(hunk_header, self.patches[name])
        lines: dict[int, str] = {}
        for first_number, hunk in zip(pieces[1::2], pieces[2::2]):
            on_this_side = re.findall(rf"(?m)^[ {sign}](.*)", hunk)
            lines.update(enumerate(on_this_side, int(first_number)))
        return lines
