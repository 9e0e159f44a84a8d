"""Turns what a CLI wrote into a stored answer, even if the worker that started it has died.

A turn folder holds one turn's input and output. A turn has a reprieve if it may go on
running after its worker has died.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path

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
    """Store the answers of the turns that finished after, or just before, their worker died."""
    still_running = [
        turn_folder for turn_folder in session.turn_folders() if process.is_reprieved(turn_folder)
    ]
    for asked in _unanswered(session.log()):
        if session.turn_folder(asked.turn) not in still_running:
            _recover(session, asked)
    for turn_folder in session.turn_folders():
        if turn_folder not in still_running:
            remove(turn_folder)


def adopt_turn(session: Session, log: Log, seat: Seat, is_cancelled: Callable[[], bool]) -> bool:
    """Wait for a turn of this seat that outlived its worker, and store it. False if none did."""
    for asked in _unanswered(log):
        turn_folder = session.turn_folder(asked.turn)
        if asked.turn.seat == seat and (turn_folder / process.REPRIEVE).exists():
            while process.is_reprieved(turn_folder) and not is_cancelled():
                time.sleep(0.1)
            (turn_folder / process.REPRIEVE).unlink(missing_ok=True)
            _recover(session, asked)
            remove(turn_folder)
            return True
    return False


def end_reprieves(session: Session) -> None:
    """Make every turn of the session stop when its worker does."""
    for turn_folder in session.turn_folders():
        (turn_folder / process.REPRIEVE).unlink(missing_ok=True)


def _recover(session: Session, asked: Asked) -> None:
    turn_folder, settings = session.turn_folder(asked.turn), settings_file.load()
    if (turn_folder / process.STDOUT).exists():
        answer = PROVIDERS[asked.provider].read(*process.saved_output(turn_folder))
        with session.workspace(session.log(), settings) as space:
            store_answer(session, asked, answer, space, settings)


def _unanswered(log: Log) -> list[Asked]:
    """The turns that were sent to a CLI and have no stored answer."""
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
    if not routed.has_own_endpoint:
        _note_allowance(session, asked.provider, answer)
    if answer.text is None:
        return answer.failure or Failure("provider", "it ended without an answer")
    if len(answer.text) > limits.REPLY_CHARS:
        return Failure("too_long", f"its reply is over {limits.REPLY_CHARS:,} characters")

    seconds = _duration(session.turn_folder(turn))
    form, reply = reading.read(
        turn.shape, answer.text, is_strict=not protocol.accepts_prose_verdicts
    )
    answered = Answered(
        turn,
        form,
        reply,
        warnings=answer.warnings,
        provider=asked.provider,
        reviewer=routed.reviewer if routed.reviewer != asked.provider else None,
        model=answer.model or routed.model,
        effort=answer.effort or routed.reasoning,
        is_default_effort=answer.is_default_effort,
        conversation=answer.conversation,
        could_read=answer.could_read if space.root else None,
        read_fault=answer.read_fault,
        seconds=seconds,
        tokens=answer.tokens,
        usage=_usage(log, asked.provider, answer),
    )
    answered = answers.checked(answered, Checker(space, log.sections))
    if protocol.watches_files and protocol.sides[turn.seat.role] == "for":
        is_answer = _record_with_changes(session, answered, settings)
    else:
        is_answer = answers.record(session, answered)
    return None if is_answer else Failure("empty", "its reply was empty")


def _note_allowance(session: Session, provider: str, answer: Answer) -> None:
    """Keep what the turn revealed about the provider's allowance, for the next choice."""
    hit_limit = bool(answer.failure and answer.failure.kind == "usage_limit")
    if answer.windows or hit_limit:
        survey.cache(session.store.folder).note_turn(provider, answer.windows, hit_limit)


def _duration(turn_folder: Path) -> float:
    """The turn's seconds, taken from its files, since its worker may have died."""
    began = (turn_folder / "stdin").stat().st_mtime
    ended = (turn_folder / process.STDOUT).stat().st_mtime
    return round(ended - began, 2)


def _record_with_changes(session: Session, answered: Answered, settings: Settings) -> bool:
    """Store a proposer's answer together with any change to the files during its turn."""
    # The proposers of a split change may finish at the same time.
    with locks.holding(session.folder / "gathering"):
        log = session.log()
        with session.workspace(log, settings, latest=True) as space:
            gathered = session.new_material(log, space, settings)
        with session.store.transaction():
            session.append(gathered.event)
            session.keep(gathered.shown)
            return answers.record(session, answered)


def _usage(log: Log, provider: str, answer: Answer) -> Usage:
    """The tokens of this turn alone. Some CLIs report the total of the whole conversation."""
    before: tuple[int, ...] = (0, 0, 0)
    if answer.conversation and PROVIDERS[provider].counts_cumulatively:
        for earlier in log.all(Answered):
            if earlier.conversation == answer.conversation:
                before = earlier.tokens
    # A total that has gone down was reset, so all of it belongs to this turn.
    return Usage(*(now - then if now >= then else now for now, then in zip(answer.tokens, before)))
