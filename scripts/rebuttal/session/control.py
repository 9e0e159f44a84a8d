"""Watching and steering a session from outside its worker."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from rebuttal.errors import explain
from rebuttal.model.events import Asked, Cancelled, Error, Event, Routed
from rebuttal.model.log import Log
from rebuttal.session import progress, turn_folders, worker
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import Session
from rebuttal.store import locks

Condition = Callable[[Log], bool]

_POLL_SECONDS = 0.02
_HEARTBEAT_SECONDS = 5
_CANCEL_SECONDS = 15


def observe(session: Session) -> Protocol:
    """Where the session stands, after tidying up behind a worker that died."""
    protocol = session.protocol()
    if _is_deserted(session, protocol):
        protocol = _recover(session)
    if protocol.log.halt and not session.is_running() and not session.turn_folders():
        session.tidy(is_over=True)
    return protocol


def _is_deserted(session: Session, protocol: Protocol) -> bool:
    """Whether the session has work in progress, but no worker."""
    if session.is_running():
        return False
    return protocol.phase == "thinking" or bool(session.turn_folders())


def _recover(session: Session) -> Protocol:
    """Store the turns that a dead worker had finished, and fail the session if more is due."""
    with session.store.transaction():
        protocol = session.protocol()
        if not _is_deserted(session, protocol):  # its worker had only just finished
            return protocol
        lock = locks.acquire(session.lock)
    message = "The turn was interrupted: its worker died. Every finished turn is kept."
    try:
        turn_folders.recover_finished_turns(session)
    except Exception as error:  # noqa: BLE001 - the turn folders stay, and the next look tries again
        message += f" What it left could not be stored: {explain(error).message}"
    try:
        with session.store.transaction():
            session.lock.unlink()
            if worker.due(session, session.protocol()):
                worker.fail(session, Error("interrupted", message))
            return session.protocol()
    finally:
        os.close(lock)


class Listener(NamedTuple):
    """Whoever waits for a session."""

    progress: Callable[[str], None]  # called for each event that is worth a line
    heartbeat: Callable[[str], None]  # called now and then while no such event comes
    stop: threading.Event


def wait(
    session: Session, seconds: float, listener: Listener, until: Condition | None = None
) -> Protocol:
    """Return as soon as nothing is running, or `until` holds."""
    started = last_report = time.monotonic()
    protocol = session.protocol()
    # The turns that are already under way are reported too, as if they had just been asked.
    under_way = list(takewhile(_is_asking, reversed(protocol.log.events)))
    seen = len(protocol.log.events) - len(under_way)
    while True:
        is_running, now = session.is_running(), time.monotonic()
        if news := session.store.events(session.id, skip=len(protocol.log.events)):
            protocol = protocol.plus(*news)
        for event in protocol.log.events[seen:]:
            if text := progress.describe(protocol, event):
                last_report = now
                listener.progress(text)
        seen = len(protocol.log.events)
        is_out_of_time = now - started >= seconds
        if not is_running or is_out_of_time or (until and until(protocol.log)):
            return observe(session)
        if now - last_report >= _HEARTBEAT_SECONDS:
            last_report = now
            listener.heartbeat(progress.under_way(protocol))
        if listener.stop.wait(_POLL_SECONDS):
            return observe(session)


def _is_asking(event: Event) -> bool:
    return isinstance(event, (Routed, Asked))


def cancel(session: Session) -> Protocol:
    """Stop a session that has not stopped yet, and wait until its processes are gone."""
    observe(session)
    turn_folders.end_reprieves(session)
    with session.store.transaction():
        if not session.log().halt:
            session.append(Cancelled())
    locks.await_release(session.lock, _CANCEL_SECONDS)
    return observe(session)
