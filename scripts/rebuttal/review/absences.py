"""A script also passes if the buggy work has only gone somewhere else, and that is no fix."""

from __future__ import annotations

from rebuttal.change import git, targets, whereabouts
from rebuttal.change.freezing import FrozenChange
from rebuttal.errors import UsageError
from rebuttal.model.findings import Finding
from rebuttal.model.log import Log
from rebuttal.model.material import WORKTREE
from rebuttal.review import freshness
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.session.caller import Caller
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import Session, latest_target
from rebuttal.text import one_line


def why(caller: Caller, session: Session, log: Log, change: FrozenChange) -> str:
    """Why a script that passes on `change` would say nothing of the reviewed work, if so."""
    if elsewhere := _held_elsewhere(log, change):
        return _told(elsewhere[0].place, elsewhere[0].path)
    # Lines cannot trace work that only removed something, or that was reworded before it left.
    if left := _left_on_its_branch(log, change) or _stashed(session, log, change):
        return left
    if unstaged := _held_by_the_worktree(caller, session, log, change):
        return unstaged
    reviewed = whereabouts.shown_in(log.sections)
    if reviewed and reviewed.keys().isdisjoint(whereabouts.done_in(change)):
        return "none of the reviewed files differs from the base any more"
    return ""


def refuse_another_round(caller: Caller, session: Session, protocol: Protocol) -> None:
    """A round on files that lack the reviewed work would resolve the findings about it."""
    if not isinstance(protocol, ReviewProtocol) or protocol.phase != "your_turn":
        return
    serious = [finding for finding in protocol.state.standing if finding.is_serious]
    if not serious:
        return
    log = protocol.log
    with session.temporary_workspace(log, caller.settings, latest_target(log)) as space:
        elsewhere = _held_elsewhere(log, space.change) if space.change else []
    for work in elsewhere:
        if any(_may_be_about(finding, work.path) for finding in serious):
            raise UsageError(
                f"The review cannot go on, since {_told(work.place, work.path)}. Nothing was sent. "
                "Go back to that work. If you gave it up, call debate_close and start a review of "
                "what is left.",
                session_id=log.id,
            )


def _may_be_about(finding: Finding, path: str) -> bool:
    quoted = {quotation.path for quotation in finding.evidence if quotation.is_found}
    return not quoted or path in quoted


def _held_elsewhere(log: Log, change: FrozenChange) -> list[whereabouts.Elsewhere]:
    if targets.is_pull_request(log.start.scope.diff or ""):
        return []
    return whereabouts.search(change, whereabouts.shown_in(log.sections), log.start.scope.branch)


def _left_on_its_branch(log: Log, change: FrozenChange) -> str:
    """The user has gone back to an earlier commit, and has a reviewed file as it was then."""
    root, branch, here = change.trees.root, log.start.scope.branch, change.snapshot.head
    reviewed = log.snapshot.head if log.snapshot else ""
    if not reviewed or reviewed == here or not git.is_ancestor(root, here, reviewed):
        return ""
    if not git.is_ancestor(root, reviewed, f"refs/heads/{branch}"):
        return ""  # The later commits have been given up.
    lacking = set(change.trees.differing(here, reviewed))
    edited = set(change.trees.differing(here, change.tree))
    names = sorted((lacking - edited) & whereabouts.shown_in(log.sections).keys())
    return _told(whereabouts.branch_as_place(branch), names[0]) if names else ""


def _stashed(session: Session, log: Log, change: FrozenChange) -> str:
    """A file has been stashed since the review, and is back at its last commit of that time."""
    stashed = whereabouts.files_stashed_since(change.trees, log.created)
    if not stashed or not log.snapshot or not git.commit(change.trees.root, log.snapshot.head):
        return ""
    edited = freshness.differing(session, log, change) or []
    beyond_that_commit = change.trees.differing(log.snapshot.head, change.tree)
    names = [name for name in edited if name in stashed and name not in beyond_that_commit]
    return _told(whereabouts.STASH, names[0]) if names else ""


def _told(place: str, path: str) -> str:
    place, path = one_line(place, 80), one_line(path, 120)
    return f"{place} holds the reviewed work on {path}, and your files do not"


def _held_by_the_worktree(caller: Caller, session: Session, log: Log, change: FrozenChange) -> str:
    """Work that was unstaged or uncommitted has left the review's target, but not the user."""
    is_checked_out = log.start.scope.branch == targets.checked_out(change.trees.root)
    if change.target.tip == WORKTREE or not is_checked_out:
        return ""
    reviewed, here = whereabouts.shown_in(log.sections), whereabouts.done_in(change)
    gone = [name for name, lines in reviewed.items() if lines.isdisjoint(here.get(name, ()))]
    if not gone:
        return ""
    worktree = change.target._replace(tip=WORKTREE)
    with session.temporary_workspace(log, caller.settings, worktree) as space:
        on_disk = whereabouts.done_in(space.change) if space.change else {}
    for name in gone:
        if not reviewed[name].isdisjoint(on_disk.get(name, ())):
            return f"the reviewed work on {one_line(name, 120)} is now only in your working tree"
    return ""
