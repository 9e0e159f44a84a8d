"""The recipe of a review, from a request to its answer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from rebuttal import limits
from rebuttal.change import omissions, targets
from rebuttal.change.workspace import Workspace
from rebuttal.debate import setup
from rebuttal.errors import RebuttalError, UsageError
from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Material, Recalled, Started
from rebuttal.model.replies import Proposal
from rebuttal.review import bases, freshness, memory, reuse, strays, summary
from rebuttal.review.intent import with_intent
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.review.recall import recall, with_strays
from rebuttal.review.request import ReviewRequest
from rebuttal.review.state import STAND_IN_PROPOSAL, Review
from rebuttal.review.surroundings import with_surroundings
from rebuttal.session import subject
from rebuttal.session.caller import Caller
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import Session, draft
from rebuttal.text import plural, some

# How a front door waits for a session's turns: to the end, or for as long as its host allows.
Follow = Callable[[Session], Protocol]


class _InTheWay(Exception):
    """Another review of this work is running, and its findings must reach this one."""

    def __init__(self, session: Session) -> None:
        self.session = session


def start(caller: Caller, request: ReviewRequest, follow: Follow) -> Protocol:
    """The review as it stands once `follow` returns, held against the user's files."""
    try:
        session, is_reused = _begin(caller, request)
    except _InTheWay as other:
        _wait_for(caller, other.session)
        return start(caller, request, follow)
    log = freshness.checked(caller, follow(session)).log
    return ReviewProtocol(log, is_reused=is_reused)


def _begin(caller: Caller, request: ReviewRequest) -> tuple[Session, bool]:
    """The review's session, and whether that is a stored one. A refusal leaves nothing behind."""
    found = _find(request)
    with memory.one_at_a_time(caller, found):
        # Look up the branch's reviews. One that did not pass keeps its base.
        known = memory.history_of(caller, found)
        goes_on = request.remembers and not request.fresh
        if goes_on:
            found = bases.with_earlier_base(found, known)
        about = subject.of_change(found, request.change, caller.settings)
        started, move = _describe(caller, request, about, known.last)
        log = draft(started)

        # Freeze the change, gather what the reviewers are shown of it, and seat them.
        with caller.drafting(log) as session, session.workspace(log, about.settings) as space:
            previous = known.previous(space.change) if goes_on and space.change else None
            log = log.starting(with_intent(started, request, space, previous, about.settings))
            log, gathered = setup.gather(session, log, space, request.brief, about.settings)
            _refuse_if_unreadable(request, log.start, gathered.event)
            setup.refuse_if_too_long(log, move)
            review = ReviewProtocol(log)
            if not review.state.has_nothing_to_read:
                review = setup.seat(caller, review, move)
            if request.remembers:
                review = reuse.with_fingerprint(review, move, about.settings)

            # Recall the previous review, unless it is this very one, finished or not.
            strayed = strays.find(caller.store, review.state, previous) if goes_on else []
            if previous and not strayed:
                earlier = caller.session(previous.log.id)
                if reuse.answers_already(earlier, previous, review.state, space):
                    return _join(caller, earlier, previous)
            recalled = _recall(caller, known, previous, review.state, space)
            if recalled := with_strays(recalled, strayed, review.state, space):
                review = review.plus(recalled)

            # Ask the reviewers. A worker takes their turns and runs the scripts, by the protocol.
            review = with_surroundings(caller, review, space)
            review = setup.with_hosts_move(review, move, Checker(space, log.sections))
            setup.announce(caller, review, _size(review))
            key = memory.key(found.root, found.branch) if request.remembers else ""
            setup.launch(caller, session, review.log, gathered, key)
    return session, False


def _find(request: ReviewRequest) -> subject.Found:
    if request.audit is None:
        return subject.find_change(request.cwd, request.change.target)
    if request.change.target.strip():
        raise UsageError("An audit has no change. Give it a path or a target, and not both.")
    return subject.find_files(request.cwd, request.audit)


def _describe(
    caller: Caller, request: ReviewRequest, about: subject.Subject, last: Review | None
) -> tuple[Started, Proposal]:
    started, move = setup.describe(caller, request, about)
    if request.pace.quick and not move.proposal and not move.findings:
        move = move._replace(proposal=STAND_IN_PROPOSAL.proposal)
    elif move.checks and move == Proposal(checks=move.checks):
        # The host has yet to give its view, so its checks wait with the others that are known.
        started = replace(started, scripts=started.scripts._replace(checks=move.checks))
        move = Proposal()
    warnings = started.warnings
    forgotten = [f.id for f in last.standing if f.is_serious] if last and request.fresh else []
    if forgotten:
        warnings += (f"Starting afresh forgets {some(forgotten)}, which stood in the last review.",)
    seat = "cli" if request.background else started.host.seat
    host = started.host._replace(seat=seat, wants_terse_results=request.is_terse)
    return replace(started, host=host, is_review=True, warnings=warnings), move


def _refuse_if_unreadable(request: ReviewRequest, started: Started, material: Material) -> None:
    """A change of which no file can be sent is incomplete, but `debate --diff` refuses it."""
    reasons = {item.reason for item in material.coverage.skipped + material.coverage.unread}
    for remark in (targets.NO_PARENT, targets.NO_TRUNK):
        if not material.coverage.files and remark in started.scope.remarks:
            raise UsageError(f"Nothing is uncommitted. {remark}")
    if not material.coverage.files and started.scope.audit:
        raise UsageError(f"{started.scope.audit} holds no file that git tracks or would add.")
    setup.refuse_if_empty(started, material)
    is_unsendable = reasons <= {omissions.WITHHELD, omissions.BINARY, omissions.LINK}
    if is_unsendable and not request.remembers:
        setup.refuse_if_blank(material)


def _recall(
    caller: Caller, known: memory.History, previous: Review | None, new: Review, space: Workspace
) -> Recalled | None:
    """What the previous review hands on, which is not known until it has stopped working."""
    if not previous:
        return None
    earlier = caller.session(previous.log.id)
    if not previous.log.halt and _is_at_work(earlier, previous):
        raise _InTheWay(earlier)
    return recall(known, earlier, previous, new, space)


def _join(caller: Caller, session: Session, review: Review) -> tuple[Session, bool]:
    if not review.log.halt:
        caller.progress(f"This review is already under way, so joining {session.id[:8]}.")
    return session, bool(review.log.halt)


def _is_at_work(session: Session, seen: Review) -> bool:
    """Whether it is running, or has gone on since it was `seen`."""
    return session.is_running() or session.store.count(session.id) > len(seen.log.events)


def _wait_for(caller: Caller, other: Session) -> None:
    short_id = other.id[:8]
    caller.progress(f"Waiting for review {short_id} of this branch to end.")
    if caller.is_model:
        caller.wait(other, limits.WAIT_SECONDS / 2)  # the host's call has to return in time
    else:
        caller.wait_to_the_end(other)
    if other.is_running():
        raise RebuttalError(
            "busy",
            f"Review {short_id} of this branch is still running, on other files or options. Start "
            "this one when that has ended, or end it with debate_close.",
            session_id=other.id,
        )


def _size(review: ReviewProtocol) -> str:
    material = review.state.material
    size = plural(material.coverage.reviewed, "file")
    if len(material.parts) > 1:
        size += f" in {len(material.parts)} parts"
    return f"{summary.subject(review.log.start.scope)}: {size}."
