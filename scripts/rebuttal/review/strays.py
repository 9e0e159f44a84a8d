"""Findings that another branch's review made about work which is now in this change too.

A merge, a cherry-pick or a removed worktree brings reviewed lines without their review.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rebuttal.change import git, whereabouts
from rebuttal.model.findings import Finding
from rebuttal.model.material import Section
from rebuttal.review import memory
from rebuttal.review.state import Review
from rebuttal.store.database import Store

# Of this many recent reviews in any folder, each branch's latest is searched, up to a limit.
_RECENT_REVIEWS = 200
_MOST_BRANCHES = 20


class Stray(NamedTuple):
    finding: Finding
    source: Review


def find(store: Store, review: Review, previous: Review | None) -> list[Stray]:
    """The serious findings on what `review` reads that its `previous` review has not met."""
    if review.start.scope.audit:
        return []
    root = Path(review.start.place.root or "")
    lines = _lines_in(review.log.sections)
    by_claim: dict[str, Stray] = {}
    for other in _other_branches(store, root, review.start.scope.branch):
        for finding in findings_on(lines, other):
            if _is_news(finding, other, previous) and _is_of_this_repository(other, root):
                by_claim.setdefault(finding.claim, Stray(finding, other))
    return list(by_claim.values())


def findings_on(lines: set[str], review: Review) -> Iterator[Finding]:
    """The review's serious findings that stand and quote these changed lines."""
    for finding in review.standing:
        if finding.is_serious and _quotes(lines, finding, review):
            yield finding


def _quotes(lines: set[str], finding: Finding, review: Review) -> bool:
    if not finding.location or not finding.location.is_found:
        return False
    hunks = whereabouts.quoted_in(review.log.sections, finding.location)
    return any(hunk.is_among(lines) for hunk in hunks)


def _lines_in(sections: Sequence[Section]) -> set[str]:
    return whereabouts.lines_of(whereabouts.shown_in(sections))


def _other_branches(store: Store, root: Path, branch: str) -> Iterator[Review]:
    latest = store.newest_of_each_subject("debate", _RECENT_REVIEWS)
    latest.pop(memory.key(root, branch), None)
    for session_id in list(latest.values())[:_MOST_BRANCHES]:
        log = store.log(session_id)
        if not log.start.scope.audit:
            yield Review(log)


def _is_news(finding: Finding, source: Review, previous: Review | None) -> bool:
    if not previous:
        return True
    known = [*previous.ledger, *(entry.finding for entry in previous.parked)]
    if any(finding.claim in (other.claim, *other.other_claims) for other in known):
        return False
    # A later review of the same lines has had this finding before it, and has closed it since.
    is_later = previous.log.created > source.log.created
    return not (is_later and _quotes(_lines_in(previous.log.sections), finding, source))


def _is_of_this_repository(review: Review, root: Path) -> bool:
    """Its folder may be gone, so it is known by the commit that it was made on."""
    if review.start.place.root == str(root):
        return True
    snapshot = review.log.snapshot
    return bool(snapshot and snapshot.head and git.commit(root, snapshot.head))
