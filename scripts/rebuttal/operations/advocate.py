"""The devil's advocate: a discussion that the host can leave and take up again."""

from __future__ import annotations

import hashlib
import time

from rebuttal.errors import Json, UsageError
from rebuttal.operations import results
from rebuttal.operations.caller import Caller, place, project_folder, text_argument, vs_argument
from rebuttal.protocols import discussion
from rebuttal.runner import control
from rebuttal.runner.session import Session, draft
from rebuttal.store.events import Event, Log, warnings_in
from rebuttal.text import to_json

WAIT_SECONDS = 25
_NEXT = {
    "thinking": "Call advocate_reply; meanwhile go on with work that does not depend on it.",
    "your_turn": "Check its claims, then push back with advocate_discuss if a disagreement could "
    "still change the decision, or else call advocate_shutdown.",
    "failed": "Tell the user that the consultation failed and why, which is not agreement; send "
    "again with advocate_discuss only if they want that.",
    "done": "Tell the user what changed in your conclusion, what is still disputed, and where the "
    "evidence ends.",
    "cancelled": "Tell the user that the last message got no reply.",
}


def prepare(caller: Caller, arguments: Json) -> Json:
    cwd, said = project_folder(arguments["cwd"]), _message(caller, arguments, "topic")
    subject = hashlib.sha256(to_json([str(cwd), said["text"], said["vs"]]).encode()).hexdigest()
    session = _still_on_its_brief(caller, subject)
    if not session:
        start = {"kind": "advocate", "topic": said["text"], "host": caller.host, **place(cwd)}
        log = draft({**start, "reasoning": caller.settings.advocate_reasoning})
        log.events.append(Event("said", time.time(), said))
        caller.seat(log, "partner")
        with caller.store.transaction():
            session = _still_on_its_brief(caller, subject)  # a twin may have won the race
            if not session:
                session = Session(caller.store, log.id)
                caller.store.create(log, subject)
                caller.wake(session)
    caller.latest["advocate"] = session.id
    return result(caller, caller.wait(session, arguments, WAIT_SECONDS))


def _still_on_its_brief(caller: Caller, subject: str) -> Session | None:
    sessions = (Session(caller.store, found) for found in caller.store.newest(1, subject=subject))
    return next((s for s in sessions if s.is_running() and not s.log().all("answered")), None)


def _message(caller: Caller, arguments: Json, key: str) -> Json:
    warnings: list[str] = []
    return {
        "text": text_argument(arguments, key, warnings, required=True),
        "vs": vs_argument(arguments),
        "host": caller.host,
        "warnings": warnings,
    }


def discuss(caller: Caller, arguments: Json) -> Json:
    session, log = caller.open("advocate", arguments)
    say(caller, session, log, "partner", _message(caller, arguments, "message"))
    return result(caller, caller.wait(session, arguments, WAIT_SECONDS))


def say(caller: Caller, session: Session, log: Log, seat: str, said: Json) -> None:
    """Put a message to the seat, unless that very message is being answered already."""
    if _is_pending(log, said):
        return
    log.events.append(Event("said", time.time(), said))
    routed = caller.seat(log, seat)
    with caller.store.transaction():
        log = session.log()
        if _is_pending(log, said):
            return
        if log.halt:
            session.append("resumed")
        session.append("said", said)
        session.append("routed", routed)
        caller.wake(session)


def _is_pending(log: Log, said: Json) -> bool:
    if control.phase(log) != "thinking":
        return False
    if said["text"] not in discussion.unanswered(log):
        raise UsageError(
            "The last message is still being answered, so this one was not sent. Wait first.",
            session_id=log.id,
        )
    return True


def reply(caller: Caller, arguments: Json) -> Json:
    session, _ = caller.open("advocate", arguments)
    return result(caller, caller.wait(session, arguments, WAIT_SECONDS))


def status(caller: Caller, arguments: Json) -> Json:
    _, log = caller.open("advocate", arguments)
    state = result(caller, log)
    exchange = {"message": log.last("said")["text"], "reply": state.get("reply")}
    if not exchange["reply"] and log.all("answered"):
        exchange["previous_reply"] = log.last("answered")["reply"]["text"]
    named = {
        e.data["conversation"]: e.data["provider"] for e in log.events if e.data.get("conversation")
    }
    conversations = [{"provider": provider, "id": native} for native, provider in named.items()]
    return {
        **state,
        "brief": log.start["topic"],
        "last_exchange": exchange,
        "conversations": conversations,
    }


def shutdown(caller: Caller, arguments: Json) -> Json:
    session, _ = caller.open("advocate", arguments)
    with caller.store.transaction():
        if control.phase(session.log()) in ("your_turn", "failed"):
            is_answered = not discussion.unanswered(session.log())
            session.append("finished" if is_answered else "cancelled")
    return result(caller, control.cancel(session))


def result(caller: Caller, log: Log) -> Json:
    state = {**results.head(log), "round": len(log.all("answered"))}
    # Whoever takes a session up may be of another vendor than whoever began it.
    is_own_vendor = log.routing["provider"] == caller.host
    state["independence"] = "same_vendor" if is_own_vendor else "cross_vendor"
    step = _NEXT[state["phase"]]
    if state["phase"] == "thinking":
        return {**state, "round": state["round"] + 1, "next": step}
    if not discussion.unanswered(log):
        answer = log.last("answered")
        state.update(reply=answer["reply"]["text"], model=answer["model"])
        if state["allowance_selection"]["fallback"] and state["phase"] == "your_turn":
            step = (
                "Tell the user why the partner changed, when the window resets (both are in "
                f"allowance_selection) and that vs switches back; then {step[0].lower()}{step[1:]}"
            )
    exchange = log.events[-len(log.since("said")) - 1 :]
    return {**state, "usage": log.usage, "warnings": warnings_in(exchange), "next": step}
