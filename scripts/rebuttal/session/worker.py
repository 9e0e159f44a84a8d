"""The detached process that plays a session's moves until it is the host's turn.

A session's lock is taken and given up only inside a database transaction. So whoever adds an
event either sees a worker that will read it, or starts one.
"""

from __future__ import annotations

import os
import queue
import signal
import threading
from contextlib import suppress
from typing import Union

from rebuttal import settings
from rebuttal.errors import RebuttalError, explain
from rebuttal.model.events import (
    Asked,
    ChecksRan,
    Error,
    Failed,
    Finished,
    Material,
    Proved,
    Resumed,
    TurnFailed,
)
from rebuttal.model.log import Log
from rebuttal.model.settings import Settings
from rebuttal.model.turns import Seat
from rebuttal.session import checks, launch, proofs, routing, turn_folders, turns
from rebuttal.session.moves import Ask, AskAll, Finish, Prove, RunChecks
from rebuttal.session.protocol import Protocol, ProtocolFor
from rebuttal.session.session import Session, why_no_runs
from rebuttal.store import locks
from rebuttal.store.database import Store

Job = Union[Ask, Prove, RunChecks]
# A seat runs one job at a time. Scripts and checks get seats of their own, for the same effect.
_SANDBOX = Seat("sandbox")
_CHECKS = Seat("checks")


def due(session: Session, protocol: Protocol, *, is_busy: bool = False) -> dict[Seat, Job]:
    """The jobs that can be done now, by seat.

    If the session has come to its end, this also stores that, unless `is_busy` says that jobs are
    still running.
    """
    log, move = protocol.log, protocol.next_move
    jobs: dict[Seat, Job] = {}
    if protocol.due_checks and not log.halt:
        jobs[_CHECKS] = RunChecks(protocol.due_checks)
    if isinstance(move, Prove):
        return {**jobs, _SANDBOX: move}
    if isinstance(move, Finish) and not is_busy:
        session.append(Finished(move.outcome))
    if not isinstance(move, AskAll):
        return jobs
    failures = [event for event in log.since(Resumed) if isinstance(event, TurnFailed)]
    failed_seats = {failure.turn.seat for failure in failures}
    for ask in move.asks:
        if ask.turn.seat not in failed_seats:
            jobs[ask.turn.seat] = ask
    if not jobs and not is_busy:  # Every seat that owes an answer has failed.
        session.append(_session_failure(failures))
    return jobs


def _session_failure(failures: list[TurnFailed]) -> Failed:
    """The first turn's failure, with the messages of them all."""
    first = failures[0]
    messages = dict.fromkeys(failure.error.message for failure in failures)
    error = first.error._replace(message=" ".join(messages))
    return Failed(error, first.turn, first.provider, first.conversation, first.allowance_selection)


def wake(session: Session, chosen: Settings) -> None:
    """Start a worker if anything is due. Call it in the transaction that made it due."""
    if session.is_running() or not due(session, session.protocol()):
        return
    most = chosen.turns_at_once
    running = [lock for lock in session.lock.parent.glob("*") if locks.is_held(lock)]
    if len(running) >= most:
        raise RebuttalError(
            "busy",
            f'{most} turns are running, which is the limit ("turns_at_once" in config.json). '
            "Wait for one, or end one with `rebuttal cancel`.",
        )
    with locks.holding(session.lock) as lock:
        launch.start_worker(session.id, lock)


def work(session_id: str, protocol_for: ProtocolFor) -> None:
    """The worker's main function. It holds the session's lock through an inherited descriptor."""
    with Store() as store:
        session = Session(store, session_id, protocol_for)

        def leave(number: int, _: object) -> None:
            turn_folders.end_reprieves(session)
            session.export.remove()
            # Each CLI is ended by its guard process, and `control.observe` recovers its output.
            os._exit(128 + number)

        signal.signal(signal.SIGTERM, leave)
        while True:
            _play(session)
            session.tidy(is_over=bool(session.log().halt))
            with store.transaction():
                if not due(session, session.protocol()):
                    session.lock.unlink(missing_ok=True)
                    return


def _play(session: Session) -> None:
    """Start each job as it falls due, in a thread of its own, until none is due or running."""
    running: set[Seat] = set()
    ended: queue.SimpleQueue[tuple[Seat, BaseException | None]] = queue.SimpleQueue()
    last_id = 0

    def run(seat: Seat, protocol: Protocol, job: Job) -> None:
        try:
            _do(session, protocol, job)
        except BaseException as error:  # noqa: BLE001 - even its failure could not be stored
            ended.put((seat, error))
        else:
            ended.put((seat, None))

    while True:
        with session.store.transaction():
            protocol = session.protocol()
            jobs = due(session, protocol, is_busy=bool(running))
        log = protocol.log
        last_id = max([last_id, *(asked.turn.id for asked in log.all(Asked))])
        for seat, job in jobs.items():
            if seat in running:
                continue
            last_id += 1
            if isinstance(job, Ask):
                job = job._replace(turn=job.turn._replace(id=last_id))
            running.add(seat)
            threading.Thread(target=run, args=(seat, protocol, job), daemon=True).start()
        if not running:
            return
        # Wait until a job ends or the log grows. The host can add to it too, hence the timeout.
        while session.store.count(session.id) == len(log.events) or not ended.empty():
            with suppress(queue.Empty):
                seat, error = ended.get(timeout=1)
                running.remove(seat)
                if error:
                    raise error
                break


def _do(session: Session, protocol: Protocol, job: Job) -> None:
    try:
        if isinstance(job, Ask):
            turns.take(session, protocol, job, settings.load())
        elif isinstance(job, RunChecks):
            _check(session, protocol.log, job, settings.load())
        else:
            _prove(session, protocol.log, job, settings.load())
    except Exception as error:  # noqa: BLE001 - nobody reads our stderr, so it goes in the log
        failure = explain(error)
        stored = Error(failure.kind, failure.message)
        selection = error.selection if isinstance(error, routing.NoCandidate) else None
        if isinstance(job, Ask):
            session.append(TurnFailed(job.turn, stored, allowance_selection=selection))
        else:
            fail(session, stored)


def _prove(session: Session, log: Log, job: Prove, chosen: Settings) -> None:
    """Run the findings' scripts, and store their results."""
    is_cancelled = turns.cancellation(session, log)
    space = session.workspace(log, chosen)
    deadlines = proofs.deadlines_of(job.findings, log.start.scripts, chosen)
    run_all = proofs.in_project(space, deadlines, is_cancelled)
    proved = proofs.prove(job.findings, run_all, space.tree, why_no_runs(log.start.scripts, chosen))
    with session.store.transaction():
        now = session.protocol()
        # If the files changed meanwhile, these runs speak of another version.
        is_same_version = len(now.log.all(Material)) == len(log.all(Material))
        if is_same_version and not is_cancelled():
            ledger = now.weigh_proofs(proved)
            session.append(Proved(ledger, tuple(finding.id for finding in proved)))


def _check(session: Session, log: Log, job: RunChecks, chosen: Settings) -> None:
    is_cancelled = turns.cancellation(session, log)
    space, policy = session.workspace(log, chosen), log.start.scripts
    refusal = why_no_runs(policy, chosen)
    results = checks.run(job.checks, space, policy.check_seconds, is_cancelled, refusal)
    with session.store.transaction():
        if not is_cancelled():
            session.append(ChecksRan(tuple(results), session.protocol().weigh_checks(results)))


def fail(session: Session, error: Error) -> None:
    with session.store.transaction():
        if not session.log().halt:
            session.append(Failed(error))
