"""Watching and steering a session from outside its worker."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable

from rebuttal import protocols
from rebuttal.errors import RebuttalError, explain
from rebuttal.protocols.moves import Wait
from rebuttal.runner import turns, worker
from rebuttal.runner.session import Session
from rebuttal.store import locks
from rebuttal.store.events import Event, Log

_HEARTBEAT_SECONDS = 5
_CANCEL_SECONDS = 15


def observe(session: Session) -> Log:
    """The session's log, after tidying up behind a worker that died."""
    log = session.log()
    if not _is_deserted(session, log):
        return log
    with session.store.transaction():
        if not _is_deserted(session, log := session.log()):  # its worker had only just finished
            return log
        lock = locks.acquire(session.lock)
    message = "The turn was interrupted: its worker died. Every finished turn is kept."
    try:
        turns.salvage(session)
    except Exception as error:  # noqa: BLE001 - the spool stays, and the next look tries again
        message += f" What it left could not be stored: {explain(error).message}"
    try:
        with session.store.transaction():
            session.lock.unlink()
            if worker.pending(session):
                turns.fail(session, RebuttalError("interrupted", message))
            return session.log()
    finally:
        os.close(lock)


def _is_deserted(session: Session, log: Log) -> bool:
    has_work = not isinstance(protocols.next_move(log), Wait) or session.spool.exists()
    return has_work and not session.is_running()


def wait(
    session: Session,
    seconds: float,
    progress: Callable[[Event | None], None],
    stop: threading.Event,
) -> Log:
    """Return as soon as no turn is running. `progress` gets each new event, and None in between."""
    started = heard = time.monotonic()
    seen = max(len(session.store.events(session.id)) - 1, 0)
    while True:
        is_running, now = session.is_running(), time.monotonic()
        for event in session.store.events(session.id, skip=seen):
            seen, heard = seen + 1, now
            progress(event)
        if not is_running or now - started >= seconds:
            return observe(session)
        if now - heard >= _HEARTBEAT_SECONDS:
            heard = now
            progress(None)
        # Look often at first; after seconds of waiting, 50 ms more go unnoticed.
        if stop.wait(0.004 if now - started < 2 else 0.05):
            return observe(session)


def cancel(session: Session) -> Log:
    """Stop a session that has not stopped yet, and wait until its processes are gone."""
    observe(session)
    with session.store.transaction():
        if not session.log().halt:
            session.append("cancelled")
    locks.await_release(session.lock, _CANCEL_SECONDS)
    return observe(session)


def phase(log: Log) -> str:
    if log.halt:
        return "done" if log.halt.type == "finished" else log.halt.type
    return "your_turn" if isinstance(protocols.next_move(log), Wait) else "thinking"
