"""From what a CLI left in its spool to a stored answer, whether or not its worker lived."""

from __future__ import annotations

import time
from collections.abc import Callable

from rebuttal import limits
from rebuttal import settings as settings_file
from rebuttal.change.workspace import Workspace
from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Answered, Asked
from rebuttal.model.log import Log
from rebuttal.model.settings import Settings
from rebuttal.model.turns import Seat, Usage
from rebuttal.providers import PROVIDERS, process, survey
from rebuttal.providers.base import Answer, Failure
from rebuttal.replies import reading
from rebuttal.session import answers
from rebuttal.session.session import Session, remove
from rebuttal.store import locks


def recover_finished_turns(session: Session) -> None:
    """Store the answers of turns that finished under a worker that did not."""
    still_running = [spool for spool in session.spools() if process.is_reprieved(spool)]
    for asked in _unanswered(session.log()):
        if session.spool(asked.turn) not in still_running:
            _recover(session, asked)
    for spool in session.spools():
        if spool not in still_running:
            remove(spool)


def adopt_turn(session: Session, log: Log, seat: Seat, is_cancelled: Callable[[], bool]) -> bool:
    """Wait for a turn of this seat that outlived its worker, and store it. False if none did."""
    for asked in _unanswered(log):
        spool = session.spool(asked.turn)
        if asked.turn.seat == seat and (spool / process.REPRIEVE).exists():
            while process.is_reprieved(spool) and not is_cancelled():
                time.sleep(0.1)
            (spool / process.REPRIEVE).unlink(missing_ok=True)
            _recover(session, asked)
            remove(spool)
            return True
    return False


def end_reprieves(session: Session) -> None:
    for spool in session.spools():
        (spool / process.REPRIEVE).unlink(missing_ok=True)


def _recover(session: Session, asked: Asked) -> None:
    spool, settings = session.spool(asked.turn), settings_file.load()
    if (spool / process.STDOUT).exists():
        answer = PROVIDERS[asked.provider].read(*process.spooled(spool))
        with session.workspace(session.log(), settings) as space:
            store_answer(session, asked, answer, space, settings)


def _unanswered(log: Log) -> list[Asked]:
    by_id: dict[int, Asked] = {}
    for event in log.events:
        if isinstance(event, Asked):
            by_id[event.turn.id] = event
        elif isinstance(event, Answered) and event.provider:  # the host's turns were never asked
            by_id.pop(event.turn.id, None)
    return list(by_id.values())


def store_answer(
    session: Session, asked: Asked, answer: Answer, space: Workspace, settings: Settings
) -> Failure | None:
    """Store the answer to this question, or say why there is none."""
    protocol, turn = session.protocol(), asked.turn
    log = protocol.log
    routed = log.routing(turn.seat)
    assert routed  # it is stored with the question
    hit_limit = bool(answer.failure and answer.failure.kind == "usage_limit")
    if (answer.windows or hit_limit) and not routed.has_own_endpoint:
        survey.cache(session.store.folder).note_turn(asked.provider, answer.windows, hit_limit)
    if answer.text is None:
        return answer.failure or Failure("provider", "it ended without an answer")
    if len(answer.text) > limits.REPLY_CHARS:
        return Failure("too_long", f"its reply is over {limits.REPLY_CHARS:,} characters")

    spool = session.spool(turn)
    began, ended = ((spool / name).stat().st_mtime for name in ("stdin", process.STDOUT))
    answered = Answered(
        turn,
        *reading.read(turn.shape, answer.text, is_strict=not protocol.accepts_prose_verdicts),
        warnings=answer.warnings,
        provider=asked.provider,
        reviewer=routed.reviewer if routed.reviewer != asked.provider else None,
        model=answer.model or routed.model,
        effort=answer.effort or routed.reasoning,
        is_default_effort=answer.is_default_effort,
        conversation=answer.conversation,
        could_read=answer.could_read if space.root else None,
        read_fault=answer.read_fault,
        seconds=round(ended - began, 2),
        tokens=answer.tokens,
        usage=_usage(log, asked.provider, answer),
    )
    answered = answers.checked(answered, Checker(space, log.sections))
    if protocol.watches_files and protocol.sides[turn.seat.role] == "for":
        is_answer = _record_with_changes(session, answered, settings)
    else:
        is_answer = answers.record(session, answered)
    return None if is_answer else Failure("empty", "its reply was empty")


def _record_with_changes(session: Session, answered: Answered, settings: Settings) -> bool:
    """Files may have changed while it wrote."""
    with locks.holding(session.folder / "gathering"):  # each part's proposer comes here
        log = session.log()
        with session.workspace(log, settings, latest=True) as space:
            gathered = session.new_material(log, space, settings)
        with session.store.transaction():
            session.append(gathered.event)
            session.keep(gathered.shown)
            return answers.record(session, answered)


def _usage(log: Log, provider: str, answer: Answer) -> Usage:
    earlier = [
        other.tokens
        for other in log.all(Answered)
        if answer.conversation and other.conversation == answer.conversation
    ]
    before = earlier[-1] if earlier and PROVIDERS[provider].counts_cumulatively else (0, 0, 0)
    return Usage(*(now - then if now >= then else now for now, then in zip(answer.tokens, before)))
