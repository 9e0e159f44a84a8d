"""Watching and steering a session from outside its worker."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from itertools import takewhile
from typing import Literal

from rebuttal.errors import explain
from rebuttal.model.events import Asked, Cancelled, Error, Event, Failed, Finished, Routed
from rebuttal.model.log import Log
from rebuttal.session import protocols, spools, worker
from rebuttal.session.moves import Grade, Wait
from rebuttal.session.progress import describe
from rebuttal.session.session import Session
from rebuttal.store import locks

Phase = Literal["thinking", "your_turn", "done", "failed", "cancelled"]
_HEARTBEAT_SECONDS = 5
_CANCEL_SECONDS = 15


def observe(session: Session) -> Log:
    """The session's log, after tidying up behind a worker that died."""
    log = session.log()
    if _is_deserted(session, log):
        log = _recover(session)
    if log.halt and not session.is_running():
        session.tidy(is_over=True)
    return log


def _is_deserted(session: Session, log: Log) -> bool:
    if session.is_running():
        return False
    return not isinstance(protocols.next_move(log), Wait) or bool(session.spools())


def _recover(session: Session) -> Log:
    with session.store.transaction():
        if not _is_deserted(session, log := session.log()):  # its worker had only just finished
            return log
        lock = locks.acquire(session.lock)
    message = "The turn was interrupted: its worker died. Every finished turn is kept."
    try:
        spools.recover_finished_turns(session)
    except Exception as error:  # noqa: BLE001 - the spools stay, and the next look tries again
        message += f" What it left could not be stored: {explain(error).message}"
    try:
        with session.store.transaction():
            session.lock.unlink()
            if worker.due(session, session.log()):
                worker.fail(session, Error("interrupted", message))
            return session.log()
    finally:
        os.close(lock)


def wait(
    session: Session, seconds: float, progress: Callable[[str | None], None], stop: threading.Event
) -> Log:
    """Return as soon as nothing is running. `progress` gets the news, and None in between."""
    started = heard = time.monotonic()
    log = session.log()
    # Begin with the turns that are under way.
    seen = len(log.events) - sum(1 for _ in takewhile(_is_asking, reversed(log.events)))
    while True:
        is_running, now = session.is_running(), time.monotonic()
        log = log.plus(*session.store.events(session.id, skip=len(log.events)))
        for event in log.events[seen:]:
            if text := describe(log, event):
                heard = now
                progress(text)
        seen = len(log.events)
        if not is_running or now - started >= seconds:
            return observe(session)
        if now - heard >= _HEARTBEAT_SECONDS:
            heard = now
            progress(None)
        # Look often at first; after seconds of waiting, 50 ms more go unnoticed.
        if stop.wait(0.004 if now - started < 2 else 0.05):
            return observe(session)


def _is_asking(event: Event) -> bool:
    return isinstance(event, (Routed, Asked))


def cancel(session: Session) -> Log:
    """Stop a session that has not stopped yet, and wait until its processes are gone."""
    observe(session)
    with session.store.transaction():
        if not session.log().halt:
            session.append(Cancelled())
    locks.await_release(session.lock, _CANCEL_SECONDS)
    return observe(session)


def phase(log: Log) -> Phase:
    if halt := log.halt:
        return (
            "done"
            if isinstance(halt, Finished)
            else "failed"
            if isinstance(halt, Failed)
            else "cancelled"
        )
    return "your_turn" if isinstance(protocols.next_move(log), Wait) else "thinking"


def grade(log: Log) -> Grade:
    """A failure is never agreement, whatever was said before it."""
    if phase(log) in ("failed", "cancelled"):
        return "no_answer"
    return protocols.rules(log.start.kind).grade(log)
