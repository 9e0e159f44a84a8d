"""Keeps work that has not passed inside the change, wherever the branch's base has moved."""

from __future__ import annotations

from pathlib import Path

from rebuttal.change import git, targets, whereabouts
from rebuttal.change.parents import Branches
from rebuttal.errors import UsageError
from rebuttal.review import readiness, strays
from rebuttal.review.memory import History
from rebuttal.review.state import Review
from rebuttal.session.subject import Found

_BASE_KEPT = (
    "The base stays where it was, because the last review did not pass. --fresh lets go of it."
)


def with_earlier_base(found: Found, known: History) -> Found:
    """Work that has not passed stays in the change, even once it has reached the trunk."""
    chosen = found.chosen
    if not chosen.is_default:
        return found
    reviews = [known.last] if known.last else []
    if chosen.name == "worktree":  # With no remote, nothing else shows what a merge has brought.
        reviews += [r for r in known.latest_of_each_branch() if _was_merged(found, r)]
    for review in reviews:
        if base := _base_to_keep(found, review):
            target = chosen.target._replace(base=base)
            return found._replace(chosen=targets.Chosen(base[:12], target, True, (_BASE_KEPT,)))
    return found


def _was_merged(found: Found, review: Review) -> bool:
    target, snapshot = review.log.target, review.log.snapshot
    if not target or not snapshot:
        return False
    # A review of only uncommitted work names no commit of its own, but its branch may have one.
    tip = snapshot.head if snapshot.head != target.base else review.start.scope.branch
    has_commits = git.commit(found.root, tip) not in (None, target.base)
    if has_commits and git.is_ancestor(found.root, tip, "HEAD"):
        return True
    return _has_gained_a_finding(found, review, target.base)  # A squash leaves no ancestry.


def _has_gained_a_finding(found: Found, review: Review, since: str) -> bool:
    """Whether the commits since this one have brought code that the review finds fault with."""
    if not any(finding.is_serious for finding in review.standing):
        return False
    try:
        gained = whereabouts.lines_between(found.root, since, found.chosen.target.base)
    except UsageError:  # Git has dropped the earlier commit.
        return False
    return any(strays.findings_on(gained, review))


def _base_to_keep(found: Found, review: Review) -> str | None:
    earlier, base = review.log.target, found.chosen.target.base
    if not earlier or earlier.base == base:
        return None
    has_passed = readiness.readiness(review.without_comparison()) == "ready"
    if has_passed and not _has_parked_work(found.root, review, earlier.base, base):
        return None
    has_no_parent = found.chosen.name == "worktree"
    had_no_commits = earlier.base == git.empty_tree(found.root)
    if not had_no_commits and not git.is_ancestor(found.root, earlier.base, base):
        # The earlier base has been rewritten. An amend may have put the work into it.
        was_amended = has_no_parent and _has_gained_a_finding(found, review, earlier.base)
        return earlier.base if was_amended else None
    gained = f"{earlier.base}..{base}"
    if not has_no_parent and not Branches(found.root).holds_work_of(found.branch, gained):
        return None  # Only other people's work has left the change.
    return earlier.base


def _has_parked_work(root: Path, review: Review, old: str, new: str) -> bool:
    """Whether work that was away while the review passed has been committed between these two."""
    away = {line for entry in review.parked if entry.finding.stands for line in entry.lines}
    if not away or not git.is_ancestor(root, old, new):
        return False
    return not away.isdisjoint(whereabouts.lines_between(root, old, new))
