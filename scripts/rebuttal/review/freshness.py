"""Whether an answer is still about the user's files."""

from __future__ import annotations

from contextlib import suppress

from rebuttal import limits
from rebuttal.change import targets
from rebuttal.change.freezing import FrozenChange, own_outputs
from rebuttal.change.gathering import is_chosen
from rebuttal.change.workspace import Workspace
from rebuttal.errors import RebuttalError, UsageError
from rebuttal.model.events import Compared
from rebuttal.model.log import Log
from rebuttal.model.material import WORKTREE
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.session.caller import Caller
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import Session, root_of

_UNKNOWN_TREE = "the files that it read can no longer be compared with yours"
_FEW = 10  # changed files, among which to look for our own output


def checked(caller: Caller, protocol: Protocol) -> Protocol:
    """For an answer that is given now. If files have changed, it is stored as not Ready."""
    if not isinstance(protocol, ReviewProtocol) or not _has_an_answer(protocol):
        return protocol
    session = caller.session(protocol.log.id)
    comparison = compare(caller, protocol.log)
    if comparison == protocol.state.comparison:
        return protocol
    with caller.store.transaction():
        if session.log().snapshot == protocol.log.snapshot:
            session.append(comparison)
    return protocol.plus(comparison)


def in_hindsight(caller: Caller, protocol: Protocol) -> Protocol:
    """For a look at an old answer, which stays as it was given and says if it is out of date."""
    if not isinstance(protocol, ReviewProtocol) or not _has_an_answer(protocol):
        return protocol
    return ReviewProtocol(protocol.log, hindsight=compare(caller, protocol.log))


def _has_an_answer(review: ReviewProtocol) -> bool:
    return bool(review.log.snapshot) and review.phase != "thinking" and not review.is_sealed


def compare(caller: Caller, log: Log, *, with_worktree: bool = False) -> Compared:
    """With what the review's target names now, or with the working tree whatever the target."""
    session, target = caller.session(log.id), log.target
    try:
        root = root_of(log)
        if not root or not target:
            return Compared(problem=_UNKNOWN_TREE)
        target = target._replace(tip=WORKTREE if with_worktree else targets.tip_now(root, target))
        with session.temporary_workspace(log, caller.settings, target) as space:
            changed = changed_since(session, log, space, on_any_path=with_worktree)
    except RebuttalError as error:
        return Compared(problem=f"your files cannot be compared with it ({error.message})")
    return Compared(problem=_UNKNOWN_TREE) if changed is None else Compared(tuple(changed))


def changed_since(
    session: Session, log: Log, space: Workspace, *, on_any_path: bool = False
) -> list[str] | None:
    """The files that a review would read and that differ in `space`. None if nothing tells."""
    change, scope = space.change, log.start.scope
    if on_any_path:
        scope = scope._replace(paths=())
    names = differing(session, log, change) if change else None
    if not change or names is None:
        return None
    ours = own_outputs(change.trees.root) if names else ()
    names = [
        name
        for name in names
        if name not in ours
        and not space.denials.withholds(name)
        and (name in scope.files or is_chosen(name, scope))
    ]
    if len(names) > _FEW:
        return names
    return [name for name in names if not _is_piped_output(session, log, change, name)]


def differing(session: Session, log: Log, change: FrozenChange) -> list[str] | None:
    """None for a review from before trees were frozen, and if git has dropped part of its tree."""
    if not log.snapshot:
        return None
    with suppress(UsageError):
        names = change.trees.borrowing(session.trees).differing(log.snapshot.tree, change.tree)
        unfrozen = dict(log.snapshot.unfrozen).keys() ^ change.unfrozen.keys()
        return sorted({*names, *unfrozen})
    return None


def _is_piped_output(session: Session, log: Log, change: FrozenChange, name: str) -> bool:
    """With `rebuttal review | tee FILE`, a new file is empty at first and then names the review."""
    trees = change.trees.borrowing(session.trees)
    if not log.snapshot or name in trees.entries(change.base):
        return False
    with suppress(UsageError):
        was_empty = trees.read(log.snapshot.tree, name, limits.FROZEN_FILE_BYTES) == b""
        now = trees.read(change.tree, name, limits.FILE_BYTES) if was_empty else None
        return log.id[:8].encode() in (now or b"")
    return False
