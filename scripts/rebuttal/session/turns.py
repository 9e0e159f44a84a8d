"""One turn: seat a reviewer, run its CLI, and store what came of it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rebuttal import limits
from rebuttal.change.workspace import Workspace
from rebuttal.model.events import (
    Abandoned,
    Answered,
    Asked,
    Cancelled,
    Error,
    Failed,
    Forgotten,
    Retrying,
    Routed,
    TurnFailed,
)
from rebuttal.model.log import Log
from rebuttal.model.settings import Settings
from rebuttal.model.turns import Seat
from rebuttal.paths import write_private
from rebuttal.privacy import masking
from rebuttal.providers import PROVIDERS, process, reviewers, surroundings
from rebuttal.providers.base import Answer, Failure, Request
from rebuttal.providers.codex import registration
from rebuttal.session import prompts, routing, turn_folders
from rebuttal.session.moves import Ask, AskAll
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import Session, remove
from rebuttal.store import locks

_ADVICE = {
    "login": "Run `{provider.login_command}`, or check the API key.",
    "model": "Check the model's name, or leave it out.",
    "usage_limit": "Wait for the reset, or use the other provider.",
    "network": "Check the connection and the provider's status.",
    "timeout": 'Raise "turn_timeout_seconds" in config.json, or ask a narrower question.',
}


def take(session: Session, protocol: Protocol, ask: Ask, settings: Settings) -> None:
    log = protocol.log
    is_cancelled = cancellation(session, log)
    if turn_folders.adopt_turn(session, log, ask.turn.seat, is_cancelled):
        return
    routed = routing.route(protocol, ask.turn.seat, session.store.folder, settings)
    provider, turn_folder = PROVIDERS[routed.provider], session.turn_folder(ask.turn)
    seconds = log.start.seating.timeout or settings.turn_timeout_seconds
    with _slot(session, settings, is_cancelled), session.workspace(log, settings) as space:
        request = _request(session, protocol, ask, routed, space, settings)
        invocation = provider.invocation(request)
        asked = Asked(ask.turn, provider.name, request.conversation, len(request.prompt))
        with session.store.transaction():
            if session.log().halt:
                remove(turn_folder)
                return
            session.append(routed)
            session.append(asked)
        if _has_company(protocol):
            write_private(turn_folder / process.REPRIEVE, "")
        ending = process.run_turn(invocation, space.folder, turn_folder, seconds, is_cancelled)
        answer = provider.read(*process.saved_output(turn_folder))
        failure = turn_folders.store_answer(session, asked, answer, space, settings)
    if failure and ending == "cancelled":
        session.append(Abandoned(ask.turn, provider.name, answer.conversation))
    elif failure:
        _store_failure(session, asked, routed, answer, _cause(failure, ending, seconds))
    remove(turn_folder)


def _has_company(protocol: Protocol) -> bool:
    """Whether other work runs beside this turn. If that crashes the worker, this turn goes on."""
    move = protocol.next_move
    return bool(protocol.due_checks) or (isinstance(move, AskAll) and len(move.asks) > 1)


def cancellation(session: Session, log: Log) -> Callable[[], bool]:
    """A function that says whether the session has been cancelled since `log` was read."""

    def is_cancelled() -> bool:
        return session.store.has(Cancelled, session.id, skip=len(log.events))

    return is_cancelled


@contextmanager
def _slot(session: Session, settings: Settings, is_cancelled: Callable[[], bool]) -> Iterator[None]:
    """Wait until fewer than `turns_at_once` turns are running on this machine."""
    while not is_cancelled():
        for number in range(settings.turns_at_once):
            with locks.if_free(session.store.folder / "slots" / str(number)) as is_ours:
                if is_ours:
                    yield
                    return
        time.sleep(0.1)
    yield


def _request(
    session: Session,
    protocol: Protocol,
    ask: Ask,
    routed: Routed,
    space: Workspace,
    settings: Settings,
) -> Request:
    log = protocol.log
    conversation = None if ask.is_fresh else _conversation(log, ask.turn.seat, routed.reviewer)
    prompt = prompts.render(ask, is_new_conversation=not conversation)
    limits.refuse_long("prompt", prompt, limits.PROMPT_CHARS)
    hidden = [path for path in map(Path, ask.hides) if path.exists()]
    return Request(
        persona=prompts.persona(ask.persona),
        prompt=prompt,
        schema=prompts.reply_schema(ask),
        folder=space.folder,
        reads_files=bool(space.root),
        hidden=[*space.denied_paths(), *hidden],
        web=protocol.has_web(settings),
        model=routed.model,
        reasoning=routed.reasoning,
        conversation=conversation,
        turn_folder=session.turn_folder(ask.turn),
        project=space.root,
        scratch=session.scratch(ask.turn.seat),
        reviewer=reviewers.known(settings)[routed.reviewer],
    )


def _conversation(log: Log, seat: Seat, reviewer: str) -> str | None:
    """The id of the CLI's conversation to continue, or None if a new one must be started."""
    for event in reversed(log.events):
        if isinstance(event, Forgotten) and event.turn.seat == seat:
            return None
        if isinstance(event, Answered) and event.turn.seat == seat:
            return event.conversation if event.reviewer_name == reviewer else None
    return None


def _cause(failure: Failure, ending: str, seconds: float) -> Failure:
    """The failure to report. If a CLI names a lasting fault and then hangs, it is that fault."""
    if ending == "too_long":
        return Failure("too_long", f"it printed over {limits.STREAM_BYTES:,} bytes")
    if ending == "timeout" and failure.kind in ("provider", "network"):
        last_words = f" (last: {failure.message})" if failure.kind == "network" else ""
        return Failure("timeout", f"no answer within the deadline of {seconds:g} s{last_words}")
    return failure


def _store_failure(
    session: Session, asked: Asked, routed: Routed, answer: Answer, failure: Failure
) -> None:
    """Store the event that has the turn asked again, or else the one that gives it up."""
    protocol, turn, provider = session.protocol(), asked.turn, asked.provider
    if failure.kind == "lost_conversation" and asked.conversation:
        gone = f"The {turn.seat.role}'s conversation was gone; a new one got the saved transcript."
        session.append(Forgotten(turn, provider, (gone,)))
        return

    message = f"{routed.reviewer} failed: {masking.mask(failure.message).rstrip('.')}."
    retries = _retries(protocol.log, turn.seat)
    is_transient = failure.kind in ("network", "timeout") and retries < protocol.retries
    can_back_off = routed.has_own_endpoint and protocol.retries and retries < len(failure.pauses)
    if can_back_off:
        _pause(failure.pauses[retries], cancellation(session, protocol.log))
    if is_transient or can_back_off:
        session.append(Retrying(turn, provider, (f"{message} It was asked again.",)))
        return

    if failure.kind in ("network", "login") and surroundings.may_be_sandboxed():
        error = Error("sandbox", f"{message} {surroundings.SANDBOX_ADVICE}")
    else:
        error = Error(failure.kind, f"{message} {_advice(failure, routed)}".strip())
    session.append(TurnFailed(turn, error, provider, answer.conversation))


def _advice(failure: Failure, routed: Routed) -> str:
    provider = PROVIDERS[routed.provider]
    is_cli_login = failure.kind == "login" and not routed.has_own_endpoint
    if is_cli_login and (withheld := registration.withheld_key(provider)):
        return f"{withheld}."
    if failure.fix:
        return failure.fix
    if routed.has_own_endpoint and failure.kind != "timeout":
        return f'Check the reviewer "{routed.reviewer}" in config.json, and its endpoint.'
    return _ADVICE.get(failure.kind, "").format(provider=provider)


def _pause(seconds: float, is_cancelled: Callable[[], bool]) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not is_cancelled():
        time.sleep(0.1)


def _retries(log: Log, seat: Seat) -> int:
    """How often the seat's current turn has been retried. A crash does not reset the count."""
    count = 0
    for event in log.events:
        if not isinstance(event, (Answered, Retrying, TurnFailed, Failed)):
            continue
        if event.turn and event.turn.seat == seat:
            count = count + 1 if isinstance(event, Retrying) else 0
    return count
