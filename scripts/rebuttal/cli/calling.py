"""A terminal as the caller of a session: it waits to the end, and prints what came of it."""

from __future__ import annotations

import signal
from pathlib import Path

from rebuttal.cli import output
from rebuttal.errors import UsageError
from rebuttal.github import comments, sarif
from rebuttal.model.events import Failed
from rebuttal.providers import surroundings
from rebuttal.review import memory
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.review.result import ReviewResult
from rebuttal.session import control, results
from rebuttal.session.caller import Caller
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import Session
from rebuttal.tools import history
from rebuttal.tools.protocols import protocol_for


def caller_in_terminal() -> Caller:
    surroundings.refuse_if_confined()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Treat a CI's timeout as Ctrl-C.
    return Caller(protocol_for, surroundings.host(), is_model=False, progress=output.note)


def session_named(caller: Caller, typed_id: str | None) -> Session:
    """The session with this id, or without one, the branch's latest review."""
    return memory.latest(caller, Path.cwd()) if typed_id is None else caller.find(typed_id)


def follow(caller: Caller, session: Session, *, announced_as: str = "") -> Protocol:
    """Waits until the session stops or needs its host. Ctrl-C cancels it."""
    short_id = session.id[:8]
    try:
        if announced_as and session.is_running():
            output.note(f"{announced_as} {short_id} has started. Ctrl-C cancels it.")
        protocol = caller.wait_to_the_end(session)
    except KeyboardInterrupt:
        control.cancel(session)
        output.note(f"Cancelled. `rebuttal resume {short_id}` goes on from the last turn.")
        raise
    if isinstance(halt := protocol.log.halt, Failed):
        output.note(f"rebuttal: {halt.error.message} `rebuttal resume {short_id}` tries again.")
    return protocol


def print_session(caller: Caller, protocol: Protocol, form: str) -> None:
    """The whole session, in one of the formats of `--format`."""
    if form == "json":
        output.print_json(results.bounded(history.show(protocol), caller.store.folder))
    elif form == "sarif":
        output.print_json(sarif.of_review(review_result(protocol)))
    elif form == "github":
        print(*comments.annotated(review_result(protocol)), sep="\n")
    else:
        output.print_report(protocol.report(), form)


def review_result(protocol: Protocol) -> ReviewResult:
    if not isinstance(protocol, ReviewProtocol):
        short_id = protocol.log.id[:8]
        raise UsageError(f"{short_id} is not a review of a change. `rebuttal review` makes one.")
    return protocol.conclusion
