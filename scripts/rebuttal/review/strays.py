"""Findings about this change's lines that the previous review cannot hand on.

A merge, a cherry-pick or a removed worktree brings reviewed lines without their review. And a
review in a host can raise a finding after a later review has taken over from it.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rebuttal.change import git, whereabouts
from rebuttal.errors import RebuttalError
from rebuttal.model.events import Recalled
from rebuttal.model.findings import Finding
from rebuttal.review import memory
from rebuttal.review.state import Review
from rebuttal.store.database import Store

# Of this many recent reviews in any folder, each branch's latest is searched, up to a limit.
_RECENT_REVIEWS = 200
_MOST_BRANCHES = 20
_MOST_PREDECESSORS = 5


class Stray(NamedTuple):
    finding: Finding
    source: Review


def find(store: Store, review: Review, previous: Review | None) -> list[Stray]:
    """The serious findings on what `review` reads that its `previous` review has not met."""
    if review.start.scope.audit:
        return []
    root = Path(review.start.place.root or "")
    lines = whereabouts.lines_shown_in(review.log.sections)
    strays = _raised_late(store, previous, lines) if previous else []
    handled = _claims_known_to(previous) if previous else set()
    handled.update(stray.finding.claim for stray in strays)
    for other in _other_branches(store, root, review.start.scope.branch):
        for finding in findings_on(lines, other):
            if finding.claim in handled or _was_left_behind(finding, other, previous):
                continue
            if _is_of_this_repository(other, root):
                strays.append(Stray(finding, other))
                handled.add(finding.claim)
        # The newest review comes first, and what it set aside must not come from an older one.
        handled.update(f.claim for f in other.ledger if f.status in ("dismissed", "withdrawn"))
    return strays


def found_since(store: Store, review: Review) -> list[Stray]:
    """What other reviews have found in this review's lines after it was made."""
    return find(store, review, previous=review)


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


def _raised_late(store: Store, review: Review, lines: set[str]) -> list[Stray]:
    """What stands in the reviews that this one went on from, and was never handed on."""
    known, strays = _claims_known_to(review), []
    for earlier in islice(_predecessors(store, review), _MOST_PREDECESSORS):
        strays += [Stray(f, earlier) for f in findings_on(lines, earlier) if f.claim not in known]
        known |= _claims_known_to(earlier)
    return strays


def _predecessors(store: Store, review: Review) -> Iterator[Review]:
    """The review that this one went on from, then the one before that, and so on."""
    while recalled := review.log.last(Recalled):
        try:
            review = Review(store.log(recalled.session_id))
        except RebuttalError:  # It was pruned, or there was none and only strays were taken over.
            return
        yield review


def _other_branches(store: Store, root: Path, branch: str) -> Iterator[Review]:
    """Their latest reviews, newest first."""
    latest = store.newest_of_each_subject("debate", _RECENT_REVIEWS)
    latest.pop(memory.key(root, branch), None)
    for session_id in list(latest.values())[:_MOST_BRANCHES]:
        try:
            log = store.log(session_id)
        except RebuttalError:  # A session that was pruned or is damaged must not stop this one.
            continue
        if not log.start.scope.audit:
            yield Review(log)


def _claims_known_to(review: Review) -> set[str]:
    findings = [*review.ledger, *(entry.finding for entry in review.parked)]
    claims = {claim for finding in findings for claim in (finding.claim, *finding.other_claims)}
    return claims | set(review.closed_earlier)


def _was_left_behind(finding: Finding, source: Review, previous: Review | None) -> bool:
    """A later review of the same lines would have the finding, had `--fresh` not dropped it."""
    if not previous or previous.log.created < source.log.created:
        return False
    return _quotes(whereabouts.lines_shown_in(previous.log.sections), finding, source)


def _is_of_this_repository(review: Review, root: Path) -> bool:
    """Its folder may be gone, so it is known by the commit that it was made on."""
    if review.start.place.root == str(root):
        return True
    snapshot = review.log.snapshot
    return bool(snapshot and snapshot.head and git.commit(root, snapshot.head))
