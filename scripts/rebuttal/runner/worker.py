"""The detached process that plays a session's moves until it is the host's turn.

A session's lock is taken and given up only inside a database transaction. So whoever adds an
event either sees a worker that will read it, or starts one.
"""

from __future__ import annotations

import subprocess
import sys

from rebuttal import protocols, settings
from rebuttal.errors import RebuttalError, explain
from rebuttal.model.settings import Settings
from rebuttal.paths import PACKAGE
from rebuttal.protocols.moves import Ask, Finish
from rebuttal.runner import turns
from rebuttal.runner.session import Session
from rebuttal.store import locks
from rebuttal.store.database import Store


def pending(session: Session) -> Ask | None:
    """The turn that is due, if any. Stores the outcome if the protocol has finished."""
    move = protocols.next_move(session.log())
    if isinstance(move, Finish):
        session.append("finished", {"outcome": move.outcome})
    return move if isinstance(move, Ask) else None


def wake(session: Session, options: Settings) -> None:
    """Start a worker if a turn is due. Call it in the transaction that made the turn due."""
    if session.is_running() or not pending(session):
        return
    most = options.turns_at_once
    if sum(map(locks.is_held, session.lock.parent.glob("*"))) >= most:
        raise RebuttalError(
            "busy",
            f'{most} turns are running, which is the limit ("turns_at_once" in config.json). '
            "Wait for one, or end one with `rebuttal cancel`.",
        )
    with locks.holding(session.lock) as lock:
        # The shell exits at once, so the worker is no child that a host could kill with us.
        command = [sys.executable, "-S", str(PACKAGE), "_work", session.id]
        subprocess.run(
            ["/bin/sh", "-c", '"$@" &', "sh", *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock],
            start_new_session=True,
            check=True,
        )


def work(session_id: str) -> None:
    """Runs with the session's lock, as an inherited descriptor."""
    with Store() as store:
        session = Session(store, session_id)
        while True:
            with store.transaction():
                if not (ask := pending(session)):
                    session.lock.unlink(missing_ok=True)
                    return
                log = session.log()
            try:
                turns.take(session, log, ask, settings.load())
            except Exception as error:  # noqa: BLE001 - nobody reads our stderr, so it goes in the log
                turns.fail(session, explain(error))
