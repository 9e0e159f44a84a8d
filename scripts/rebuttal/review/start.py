"""The recipe of a review, from a request to its answer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from rebuttal.change import omissions
from rebuttal.debate import setup
from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Material, Started
from rebuttal.model.replies import Proposal
from rebuttal.review import memory, summary
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.review.request import ReviewRequest
from rebuttal.review.state import STAND_IN_PROPOSAL
from rebuttal.session import subject
from rebuttal.session.caller import Caller
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import Session, draft
from rebuttal.text import plural

# How a front door waits for a session's turns: to the end, or for as long as its host allows.
Follow = Callable[[Session], Protocol]


def start(caller: Caller, request: ReviewRequest, follow: Follow) -> Protocol:
    """Nothing is stored or spent until all that can be checked has been."""
    # Find the change.
    about = subject.of_change(request.cwd, request.change, caller.settings)
    started, move = _describe(caller, request, about)
    log = draft(started)
    with caller.drafting(log) as session, session.workspace(log, about.settings) as space:
        # Gather what the reviewers are shown, and seat them.
        log, gathered = setup.gather(session, log, space, request.brief, about.settings)
        _refuse_if_unreadable(request, log.start, gathered.event)
        setup.refuse_if_too_long(log, move)
        review = ReviewProtocol(log)
        if not review.state.has_nothing_to_read:
            review = setup.seat(caller, review, move)

        # Recall the branch's last review. If nothing has changed since, it is the answer.
        checker = Checker(space, log.sections)
        if request.remembers:
            review = memory.with_fingerprint(review, move, about.settings)
            previous = None if request.fresh else memory.last_review(caller, log.start)
            if previous and memory.can_stand_in(previous, review.state):
                return ReviewProtocol(previous.log, is_reused=True)
            if previous:
                review = review.plus(memory.recall(previous, review.state, checker))

        # Ask the reviewers. A worker takes their turns and runs their scripts, by the protocol.
        review = setup.with_hosts_move(review, move, checker)
        setup.announce(caller, review, _size(review))
        key = memory.key(log.start) if request.remembers else ""
        setup.launch(caller, session, review.log, gathered, key)
    return follow(session)


def _describe(
    caller: Caller, request: ReviewRequest, about: subject.Subject
) -> tuple[Started, Proposal]:
    started, move = setup.describe(caller, request, about)
    if request.pace.quick and not move.proposal and not move.findings:
        move = move._replace(proposal=STAND_IN_PROPOSAL.proposal)
    return replace(started, is_review=True), move


def _refuse_if_unreadable(request: ReviewRequest, started: Started, material: Material) -> None:
    """A change of which no file can be sent is incomplete, but `debate --diff` refuses it."""
    setup.refuse_if_empty(started, material)
    reasons = {item.reason for item in material.coverage.skipped + material.coverage.unread}
    is_unsendable = reasons <= {omissions.WITHHELD, omissions.BINARY, omissions.LINK}
    if is_unsendable and not request.remembers:
        setup.refuse_if_blank(material)


def _size(review: ReviewProtocol) -> str:
    material = review.state.material
    size = plural(material.coverage.reviewed, "file")
    if len(material.parts) > 1:
        size += f" in {len(material.parts)} parts"
    return f"{summary.subject(review.log.start.scope)}: {size}."
