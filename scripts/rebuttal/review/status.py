"""Are these very files Ready? The branch's latest review answers, with no model and no script."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from rebuttal.change import omissions, targets
from rebuttal.model.events import Compared
from rebuttal.review import freshness, memory
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.review.state import Review
from rebuttal.session import control
from rebuttal.session.caller import Caller
from rebuttal.session.moves import Grade


def current(caller: Caller, cwd: Path, *, waits: bool) -> ReviewProtocol:
    """The latest review, held against the working tree and all that would be merged."""
    session = memory.latest(caller, cwd)
    if waits:
        caller.wait_to_the_end(session)
    log = control.observe(session).log
    comparison = freshness.compare(caller, log, with_worktree=True)
    review = ReviewProtocol(log.plus(comparison))
    is_ready = review.conclusion.readiness == "ready"
    if is_ready and (gap := _uncovered(review.state)):
        return ReviewProtocol(log.plus(replace(comparison, problem=gap)))
    return review


def grade(review: ReviewProtocol) -> Grade:
    is_current = review.state.comparison == Compared()
    return review.grade if is_current and review.phase == "done" else "no_answer"


def _uncovered(review: Review) -> str:
    """Why its Ready does not speak for the whole change."""
    scope, target = review.start.scope, review.log.target
    skipped = review.material.coverage.skipped
    if scope.paths and any(item.reason == omissions.EXCLUDED for item in skipped):
        return "the last review read only the paths that it was given"
    if not target or targets.is_pull_request(scope.diff or ""):
        return ""
    if targets.commits_left_out(Path(review.start.place.root or ""), scope.diff or "", target):
        return "the last review left out commits that would be merged"
    return ""
