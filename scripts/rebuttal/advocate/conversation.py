"""The devil's advocate: a discussion that the host can leave and take up again."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from rebuttal.advocate import discussion
from rebuttal.advocate.protocol import AdvocateProtocol
from rebuttal.errors import Json, UsageError
from rebuttal.model.events import (
    Abandoned,
    Answered,
    Asked,
    Cancelled,
    Failed,
    Finished,
    Resumed,
    Said,
    Started,
)
from rebuttal.model.log import Log
from rebuttal.model.replies import Text
from rebuttal.model.start import Seating
from rebuttal.model.turns import Seat
from rebuttal.session import arguments as given
from rebuttal.session import control, routing
from rebuttal.session.caller import Caller
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import Session, draft
from rebuttal.text import digest, to_json

WAIT_SECONDS = 25


def prepare(caller: Caller, arguments: Json) -> Json:
    cwd = given.project_folder(arguments["cwd"])
    brief = _message(caller, arguments, "topic")
    subject = digest(to_json([str(cwd), brief.text, brief.vs]))
    session = _still_on_its_brief(caller, subject) or _begin(caller, brief, cwd, subject)
    caller.latest["advocate"] = session.id
    return _wait(caller, session, arguments)


def _begin(caller: Caller, brief: Said, cwd: Path, subject: str) -> Session:
    log = draft(_start(caller, brief, cwd)).plus(brief)
    log = log.plus(caller.route(AdvocateProtocol(log), discussion.PARTNER))
    with caller.store.transaction():
        # An identical call may have stored its session while this one chose a partner.
        if existing := _still_on_its_brief(caller, subject):
            return existing
        session = caller.session(log.id)
        caller.store.create(log, subject)
        caller.wake(session)
    return session


def _wait(caller: Caller, session: Session, arguments: Json) -> Json:
    return _result(caller, caller.wait(session, arguments.get("wait_seconds", WAIT_SECONDS)))


def _result(caller: Caller, protocol: Protocol) -> Json:
    """Whoever takes a session up may be of another vendor than whoever began it."""
    return {**protocol.result(), "independence": routing.independence(protocol, caller.host)}


def _start(caller: Caller, said: Said, cwd: Path) -> Started:
    settings = caller.settings
    partner = said.vs or given.usual_vs(settings)
    # The effort that the user gave a named reviewer outranks the advocate's usual one.
    named = [r for r in settings.reviewers if r.name == partner and r.name != r.cli]
    has_own_effort = any(reviewer.reasoning for reviewer in named)
    seating = Seating(partner, reasoning=None if has_own_effort else settings.advocate_reasoning)
    return replace(
        caller.started("advocate", said.text), place=given.place_of(cwd), seating=seating
    )


def _still_on_its_brief(caller: Caller, subject: str) -> Session | None:
    """The session with this very brief, if its first answer is still on its way."""
    for session_id in caller.store.newest(1, subject=subject):
        session = caller.session(session_id)
        if session.is_running() and not session.log().last(Answered):
            return session
    return None


def _message(caller: Caller, arguments: Json, key: str) -> Said:
    warnings: list[str] = []
    text = given.text(key, arguments.get(key, ""), warnings, required=True)
    return Said(
        text, given.vs(arguments.get("vs"), caller.settings), caller.host or "", tuple(warnings)
    )


def discuss(caller: Caller, arguments: Json) -> Json:
    session, protocol = caller.open("advocate", arguments.get("session_id"))
    say(caller, session, protocol, discussion.PARTNER, _message(caller, arguments, "message"))
    return _wait(caller, session, arguments)


def say(caller: Caller, session: Session, protocol: Protocol, seat: Seat, said: Said) -> None:
    """Put a message to the seat, unless that very message is being answered already."""
    if _is_pending(protocol, said):
        return
    routed = caller.route(protocol.plus(said), seat)
    with caller.store.transaction():
        protocol = session.protocol()
        if _is_pending(protocol, said):
            return
        if protocol.log.halt:
            session.append(Resumed())
        session.append(said)
        session.append(routed)
        caller.wake(session)


def _is_pending(protocol: Protocol, said: Said) -> bool:
    log = protocol.log
    if protocol.phase != "thinking":
        return False
    if said.text not in discussion.unanswered(log):
        raise UsageError(
            "The last message is still being answered, so this one was not sent. Wait first.",
            session_id=log.id,
        )
    return True


def reply(caller: Caller, arguments: Json) -> Json:
    session, _ = caller.open("advocate", arguments.get("session_id"))
    return _wait(caller, session, arguments)


def status(caller: Caller, arguments: Json) -> Json:
    _, protocol = caller.open("advocate", arguments.get("session_id"))
    log = protocol.log
    result = _result(caller, protocol)
    exchange = {"message": log.all(Said)[-1].text, "reply": result.get("reply")}
    if not exchange["reply"] and log.replies(Text):
        exchange["previous_reply"] = log.replies(Text)[-1].text
    return {
        **result,
        "brief": log.start.topic,
        "last_exchange": exchange,
        "conversations": _conversations(log),
    }


def _conversations(log: Log) -> list[Json]:
    """The CLIs' own conversations, each listed once."""
    providers = {}
    for event in log.events:
        if isinstance(event, (Asked, Answered, Abandoned, Failed)) and event.conversation:
            providers[event.conversation] = event.provider
    return [{"provider": name, "id": conversation} for conversation, name in providers.items()]


def shutdown(caller: Caller, arguments: Json) -> Json:
    session, _ = caller.open("advocate", arguments.get("session_id"))
    with caller.store.transaction():
        if session.protocol().phase in ("your_turn", "failed"):
            is_answered = not discussion.unanswered(session.log())
            session.append(Finished() if is_answered else Cancelled())
    return _result(caller, control.cancel(session))
