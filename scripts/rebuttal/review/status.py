"""Are these very files Ready? The branch's latest review answers, with no model and no script."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from rebuttal.change import git, omissions, targets, whereabouts
from rebuttal.change.freezing import FrozenChange
from rebuttal.change.trees import Trees
from rebuttal.errors import UsageError
from rebuttal.model.events import Compared
from rebuttal.review import freshness, memory, strays
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.review.state import Review
from rebuttal.session import control
from rebuttal.session.caller import Caller
from rebuttal.session.moves import Grade
from rebuttal.session.session import Session, latest_target


def current(caller: Caller, cwd: Path, *, waits: bool) -> ReviewProtocol:
    """The latest review, held against the working tree and all that would be merged."""
    session = memory.latest(caller, cwd)
    if waits:
        caller.wait_to_the_end(session)
    log = control.observe(session).log
    comparison = freshness.compare(caller, log, with_worktree=True)
    review = ReviewProtocol(log.plus(comparison))
    is_ready = review.conclusion.readiness == "ready"
    if is_ready and (gap := _doubt(caller, session, review.state)):
        return ReviewProtocol(log.plus(replace(comparison, problem=gap)))
    return review


def grade(review: ReviewProtocol) -> Grade:
    is_current = review.state.comparison == Compared()
    return review.grade if is_current and review.phase == "done" else "no_answer"


def _doubt(caller: Caller, session: Session, review: Review) -> str:
    """Why its Ready does not speak for all that would be merged, though the files are the same."""
    scope, target = review.start.scope, review.log.target
    skipped = review.material.coverage.skipped
    if scope.paths and any(item.reason == omissions.EXCLUDED for item in skipped):
        return "the last review read only the paths that it was given"
    if strayed := strays.found_since(caller.store, review):
        return f"review {strayed[0].source.log.id[:8]} has since found a fault in this work"
    if not target or targets.is_pull_request(scope.diff or ""):
        return ""
    root = Path(review.start.place.root or "")
    try:
        if targets.commits_left_out(root, scope.diff or "", target):
            return "the last review left out commits that would be merged"
        if _differs_on_its_new_base(Trees(root, session.trees), review):
            return "the base has moved, and the change would now undo what the base gained"
    except UsageError as error:  # Git may have dropped the commit that the review was based on.
        return f"its base cannot be compared with the branch ({error.message})"
    return ""


def _differs_on_its_new_base(trees: Trees, review: Review) -> bool:
    """After `git reset --soft main`, say, the same files make a change that nobody has read."""
    then, now, snapshot = review.log.target, latest_target(review.log), review.log.snapshot
    if not then or not now or not snapshot or now.base == then.base:
        return False
    if git.is_ancestor(trees.root, now.base, snapshot.head):
        return False  # What the base has gained was part of the review.
    reviewed = whereabouts.lines_done_in(FrozenChange(trees, then, snapshot))
    current = whereabouts.lines_done_in(FrozenChange(trees, now, snapshot))
    return not current <= reviewed
