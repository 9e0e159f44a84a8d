"""Which earlier review a new one goes on from, and whether that already is the answer."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rebuttal.change import git, targets, whereabouts
from rebuttal.change.freezing import FrozenChange
from rebuttal.change.parents import Branches
from rebuttal.change.workspace import Workspace
from rebuttal.errors import RebuttalError
from rebuttal.model.events import Compared, Recalled, Routed
from rebuttal.model.replies import Proposal
from rebuttal.model.settings import Settings
from rebuttal.model.start import Host
from rebuttal.paths import stamp, version
from rebuttal.providers import PROVIDERS
from rebuttal.review import freshness, readiness
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.review.state import Review
from rebuttal.session import control, prompts
from rebuttal.session.caller import Caller
from rebuttal.session.session import Session
from rebuttal.session.subject import Found
from rebuttal.store import locks
from rebuttal.store.mapping import as_json
from rebuttal.text import digest

_RECENT = 20  # of the project's sessions, searched for work that has moved to another branch
_BASE_KEPT = (
    "The base stays where it was, because the last review did not pass. --fresh lets go of it."
)


class NoReview(RebuttalError):
    def __init__(self, branch: str) -> None:
        super().__init__(
            "no_review",
            f"The work on {branch or 'this branch'} has no review yet. `rebuttal review` makes "
            "one, and `rebuttal list` shows the ids of others.",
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
        recalls = ((other, other.log.last(Recalled)) for other in self.elsewhere)
        return next(
            (r for r, recall in recalls if recall and recall.session_id == review.log.id), None
        )


def key(root: Path | str, branch: str) -> str:
    """Finds a branch's reviews in the store's index."""
    return f"review\n{root}\n{branch}"


@contextmanager
def one_at_a_time(caller: Caller, found: Found) -> Iterator[None]:
    """Of two reviews of a branch that start together, the second must find the first."""
    with locks.holding(caller.store.folder / "branches" / digest(key(found.root, found.branch))):
        yield


def history(caller: Caller, root: Path, branch: str) -> History:
    own = caller.store.newest(1, subject=key(root, branch))
    elsewhere = []
    for session_id in caller.store.newest(_RECENT, project=root, kinds=("debate",)):
        if session_id in own:
            break
        log = caller.store.log(session_id)
        if (
            log.start.fingerprint and not log.start.scope.audit
        ):  # `debate --diff` has none, and is never remembered
            elsewhere.append(Review(log))
    last = Review(control.observe(caller.session(own[0])).log) if own else None
    return History(last, tuple(elsewhere))


def history_in_any_worktree(caller: Caller, root: Path, branch: str) -> History:
    """A branch keeps its findings when it is checked out in another of the repository's folders."""
    known = history(caller, root, branch)
    keys = [key(folder, branch) for folder in git.worktrees(root) if folder != root]
    sessions = [caller.session(id) for each in keys for id in caller.store.newest(1, subject=each)]
    reviews = [Review(control.observe(session).log) for session in sessions]
    if known.last:
        reviews.append(known.last)
    return known._replace(last=max(reviews, key=lambda review: review.log.created, default=None))


def latest(caller: Caller, cwd: Path) -> Session:
    """The review that a command means when it is given no id."""
    root = targets.repository(cwd.resolve())
    branch = targets.checked_out(root)
    known = history(caller, root, branch)
    review = known.last
    if known.elsewhere:
        newest = known.elsewhere[0].log
        target = targets.all_that_would_be_merged(root).target
        with caller.session(newest.id).passing_workspace(newest, caller.settings, target) as space:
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


def with_earlier_base(found: Found, known: History) -> Found:
    """Work that has not passed stays in the change, even once it has reached the trunk."""
    chosen = found.chosen
    if not chosen.is_default:
        return found
    reviews = [known.last] if known.last else []
    if chosen.name == "worktree":  # With no remote, nothing else shows what a merge has brought.
        reviews += [r for r in known.latest_of_each_branch() if _was_merged(found, r)]
    base = next(filter(None, (_base_to_keep(found, review) for review in reviews)), None)
    if not base:
        return found
    target = chosen.target._replace(base=base)
    return found._replace(chosen=targets.Chosen(base[:12], target, True, (_BASE_KEPT,)))


def _was_merged(found: Found, review: Review) -> bool:
    target, snapshot = review.log.target, review.log.snapshot
    if not target or not snapshot:
        return False
    # A review of only uncommitted work names no commit of its own, but its branch may have one.
    tip = snapshot.head if snapshot.head != target.base else review.start.scope.branch
    has_commits = git.commit(found.root, tip) not in (None, target.base)
    return has_commits and git.is_ancestor(found.root, tip, "HEAD")


def _base_to_keep(found: Found, review: Review) -> str | None:
    earlier, base = review.log.target, found.chosen.target.base
    if not earlier or earlier.base == base:
        return None
    has_passed = readiness.readiness(without_comparison(review)) == "ready"
    if has_passed and not _has_parked_work(found.root, review, earlier.base, base):
        return None
    had_no_commits = earlier.base == git.empty_tree(found.root)
    if not had_no_commits and not git.is_ancestor(found.root, earlier.base, base):
        return None
    has_no_parent = found.chosen.name == "worktree"
    gained = f"{earlier.base}..{base}"
    if not has_no_parent and not Branches(found.root).holds_work_of(found.branch, gained):
        return None  # only other people's work has left the change
    return earlier.base


def _has_parked_work(root: Path, review: Review, old: str, new: str) -> bool:
    """Whether work that was away while the review passed has been committed between these two."""
    away = {line for entry in review.parked if entry.finding.stands for line in entry.lines}
    if not away or not git.is_ancestor(root, old, new):
        return False
    return not away.isdisjoint(whereabouts.lines_between(root, old, new))


def without_comparison(review: Review) -> Review:
    """What it said of its own tree, whatever has become of the user's files."""
    return Review(review.log.plus(Compared()))


def with_fingerprint(review: ReviewProtocol, move: Proposal, settings: Settings) -> ReviewProtocol:
    """Marks everything that bears on a review, but for the changed files themselves."""
    log, start = review.log, review.log.start
    # A host takes no part in a quick review, so it can share one with a terminal.
    host = Host(start.host.name) if start.terms.quick else start.host._replace(model="")
    options = replace(
        start,
        host=host,
        place=start.place._replace(cwd=None),
        scope=start.scope._replace(target=None, outputs=()),
        warnings=(),
    )
    seats = [(r.seat, r.reviewer, r.model, r.reasoning) for r in log.all(Routed)]
    configurations = [stamp(provider.configuration()) for provider in PROVIDERS.values()]
    attached = [section for section in log.sections if section.kind == "attachment"]
    asked = json.dumps(as_json([options, settings, seats, configurations, attached, move]))
    mark = digest(asked, version(), prompts.fingerprint())
    return ReviewProtocol(log.starting(replace(start, fingerprint=mark)))


def answers_already(session: Session, previous: Review, new: Review, space: Workspace) -> bool:
    """Whether `previous` is this very review: finished and whole, or still under way."""
    then, now = previous.material, new.material
    if previous.start.fingerprint != new.start.fingerprint or not space.change:
        return False
    if (then.target, then.version, then.coverage) != (now.target, now.version, now.coverage):
        return False
    if freshness.changed_since(session, previous.log, space) != []:
        return False
    if not previous.log.halt:
        return True
    # `verify` has run a script on other files, whose edits must since have been undone.
    trees = {finding.proof.tree for finding in previous.standing if finding.proof}
    has_stale_proof = bool(trees - {"", space.tree, then.snapshot and then.snapshot.tree})
    is_whole = bool(previous.log.outcome) and not readiness.gaps(without_comparison(previous))
    return is_whole and not has_stale_proof
