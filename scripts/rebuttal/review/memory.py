"""Which earlier review a new one goes on from."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rebuttal.change import git, targets, whereabouts
from rebuttal.change.freezing import FrozenChange
from rebuttal.errors import RebuttalError
from rebuttal.model.events import Recalled
from rebuttal.review.state import Review
from rebuttal.session import control
from rebuttal.session.caller import Caller
from rebuttal.session.session import Session
from rebuttal.session.subject import Found
from rebuttal.store import locks
from rebuttal.text import digest

# This many of the project's latest sessions are searched for work that has changed branch.
_RECENT = 20


class NoReview(RebuttalError):
    def __init__(self, branch: str) -> None:
        super().__init__(
            "no_review",
            f"The work on {branch or 'this branch'} has no review yet. If there is a change, "
            "`rebuttal review` makes one. `rebuttal list` shows the ids of others.",
        )


class History(NamedTuple):
    """The reviews that may be about a branch's work."""

    last: Review | None = None  # the branch's own
    elsewhere: tuple[Review, ...] = ()  # other branches' since then, newest first

    def previous(self, change: FrozenChange) -> Review | None:
        """The branch's last review, unless reviewed work has been brought over from another."""
        if self.last and self.last.remembered:
            return self.last
        others = self.elsewhere
        if self.last and _is_of(self.last, change):
            # A stacked branch has this work too, but its review matters only if it faults it.
            others = tuple(other for other in others if _finds_fault_with(other, change))
        return next((r for r in others if _has_moved_into(r, change)), self.last)

    def latest_of_each_branch(self) -> list[Review]:
        """Newest first."""
        by_branch: dict[str, Review] = {}
        for review in self.elsewhere:
            by_branch.setdefault(review.start.scope.branch, review)
        return list(by_branch.values())

    def continuation(self, review: Review) -> Review | None:
        """The review on another branch that took over this one's findings."""
        for other in self.elsewhere:
            recalled = other.log.last(Recalled)
            if recalled and recalled.session_id == review.log.id:
                return other
        return None


def key(root: Path | str, branch: str) -> str:
    """Finds a branch's reviews in the store's index."""
    return f"review\n{root}\n{branch}"


@contextmanager
def one_at_a_time(caller: Caller, found: Found) -> Iterator[None]:
    """Of two reviews of a branch that start together, the second must find the first."""
    with locks.holding(caller.store.folder / "branches" / digest(key(found.root, found.branch))):
        yield


def history_of(caller: Caller, found: Found) -> History:
    """A branch keeps its findings when it is checked out in another of the repository's folders."""
    folders = dict.fromkeys([*git.worktrees(found.root), found.root])
    reviews = filter(None, (last_review(caller, folder, found.branch) for folder in folders))
    last = max(reviews, key=lambda review: review.log.created, default=None)
    if found.audit:  # An audit takes over nothing from a branch's reviews.
        return History(last)
    return History(last, _reviews_since(caller, found.root, found.branch))


def last_review(caller: Caller, root: Path, branch: str) -> Review | None:
    ids = caller.store.newest(1, subject=key(root, branch))
    return Review(control.observe(caller.session(ids[0])).log) if ids else None


def _reviews_since(caller: Caller, root: Path, branch: str) -> tuple[Review, ...]:
    """Other branches' reviews that are newer than this branch's last, newest first."""
    own = caller.store.newest(1, subject=key(root, branch))
    reviews = []
    for session_id in caller.store.newest(_RECENT, project=root, kinds=("debate",)):
        if session_id in own:
            break
        log = caller.store.log(session_id)
        is_remembered = bool(log.start.fingerprint)  # `debate --diff` has no fingerprint.
        if is_remembered and not log.start.scope.audit:
            reviews.append(Review(log))
    return tuple(reviews)


def latest(caller: Caller, cwd: Path) -> Session:
    """The review that a command means when it is given no id."""
    root = targets.repository(cwd.resolve())
    branch = targets.checked_out(root)
    known = History(last_review(caller, root, branch), _reviews_since(caller, root, branch))
    review = known.last
    if known.elsewhere:
        newest = known.elsewhere[0].log
        target = targets.all_that_would_be_merged(root).target
        with caller.session(newest.id).temporary_workspace(
            newest, caller.settings, target
        ) as space:
            assert space.change
            review = known.previous(space.change)
    if not review:
        raise NoReview(branch)
    return caller.session(review.log.id)


def _is_of(review: Review, change: FrozenChange) -> bool:
    target, snapshot = review.log.target, review.log.snapshot
    return bool(target and snapshot and (target.base, snapshot.tree) == (change.base, change.tree))


def _finds_fault_with(review: Review, change: FrozenChange) -> bool:
    return any(not f.location or f.location.path in change.names for f in review.standing)


def _has_moved_into(review: Review, change: FrozenChange) -> bool:
    reviewed, current = whereabouts.shown_in(review.log.sections), whereabouts.done_in(change)
    if reviewed.keys().isdisjoint(current):
        return False
    lines = whereabouts.lines_of(reviewed)
    if 2 * len(lines & whereabouts.lines_of(current)) > len(lines):
        return True
    # It may have been rewritten since it moved. Then it still grows from the same commit.
    target, snapshot = review.log.target, review.log.snapshot
    if not target or not snapshot or target.base != change.base:
        return False
    descends = git.is_ancestor(change.trees.root, snapshot.head, change.snapshot.head)
    return descends and not whereabouts.search(change, reviewed, review.start.scope.branch)
