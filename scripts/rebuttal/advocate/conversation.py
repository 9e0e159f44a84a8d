"""The devil's advocate: a discussion that the host can leave and take up again."""

from __future__ import annotations

from pathlib import Path

from rebuttal.advocate import discussion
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
from rebuttal.model.log import Log, warnings_in
from rebuttal.model.replies import Text
from rebuttal.model.turns import Seat
from rebuttal.session import arguments as given
from rebuttal.session import control, results, routing
from rebuttal.session.caller import Caller
from rebuttal.session.session import Session, draft
from rebuttal.text import digest, to_json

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
    cwd, said = given.project_folder(arguments["cwd"]), _message(caller, arguments, "topic")
    subject = digest(to_json([str(cwd), said.text, said.vs]))
    session = _still_on_its_brief(caller, subject)
    if not session:
        log = draft(_start(caller, said, cwd)).plus(said)
        log = log.plus(caller.route(log, discussion.PARTNER))
        with caller.store.transaction():
            session = _still_on_its_brief(caller, subject)  # a twin may have won the race
            if not session:
                session = caller.session(log.id)
                caller.store.create(log, subject)
                caller.wake(session)
    caller.latest["advocate"] = session.id
    return result(caller, caller.wait(session, arguments, WAIT_SECONDS))


def _start(caller: Caller, said: Said, cwd: Path) -> Started:
    settings = caller.settings
    start = given.placed(caller.started("advocate", said.text), cwd)
    start = start._replace(vs=said.vs or given.usual_vs(settings))
    named = (r for r in settings.reviewers if r.name == start.vs and r.name != r.cli)
    has_own_effort = any(reviewer.reasoning for reviewer in named)
    return start._replace(reasoning=None if has_own_effort else settings.advocate_reasoning)


def _still_on_its_brief(caller: Caller, subject: str) -> Session | None:
    sessions = map(caller.session, caller.store.newest(1, subject=subject))
    return next((s for s in sessions if s.is_running() and not s.log().last(Answered)), None)


def _message(caller: Caller, arguments: Json, key: str) -> Said:
    warnings: list[str] = []
    text = given.text(arguments, key, warnings, required=True)
    return Said(
        text, given.vs(arguments.get("vs"), caller.settings), caller.host or "", tuple(warnings)
    )


def discuss(caller: Caller, arguments: Json) -> Json:
    session, log = caller.open("advocate", arguments)
    say(caller, session, log, discussion.PARTNER, _message(caller, arguments, "message"))
    return result(caller, caller.wait(session, arguments, WAIT_SECONDS))


def say(caller: Caller, session: Session, log: Log, seat: Seat, said: Said) -> None:
    """Put a message to the seat, unless that very message is being answered already."""
    if _is_pending(log, said):
        return
    routed = caller.route(log.plus(said), seat)
    with caller.store.transaction():
        log = session.log()
        if _is_pending(log, said):
            return
        if log.halt:
            session.append(Resumed())
        session.append(said)
        session.append(routed)
        caller.wake(session)


def _is_pending(log: Log, said: Said) -> bool:
    if control.phase(log) != "thinking":
        return False
    if said.text not in discussion.unanswered(log):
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
    exchange = {"message": log.all(Said)[-1].text, "reply": state.get("reply")}
    if not exchange["reply"] and log.replies(Text):
        exchange["previous_reply"] = log.replies(Text)[-1].text
    turns = (e for e in log.events if isinstance(e, (Asked, Answered, Abandoned, Failed)))
    named = {turn.conversation: turn.provider for turn in turns if turn.conversation}
    conversations = [{"provider": provider, "id": native} for native, provider in named.items()]
    return {
        **state,
        "brief": log.start.topic,
        "last_exchange": exchange,
        "conversations": conversations,
    }


def shutdown(caller: Caller, arguments: Json) -> Json:
    session, _ = caller.open("advocate", arguments)
    with caller.store.transaction():
        if control.phase(session.log()) in ("your_turn", "failed"):
            is_answered = not discussion.unanswered(session.log())
            session.append(Finished() if is_answered else Cancelled())
    return result(caller, control.cancel(session))


def result(caller: Caller, log: Log) -> Json:
    state = {**results.head(log), "round": len(log.all(Answered))}
    # Whoever takes a session up may be of another vendor than whoever began it.
    state["independence"] = routing.independence(log, caller.host)
    step = _NEXT[state["phase"]]
    if state["phase"] == "thinking":
        return {**state, "round": state["round"] + 1, "next": step}
    if not discussion.unanswered(log):
        state.update(reply=log.replies(Text)[-1].text, model=log.all(Answered)[-1].model)
        if state["allowance_selection"]["fallback"] and state["phase"] == "your_turn":
            step = (
                "Tell the user why the partner changed, when the window resets (both are in "
                f"allowance_selection) and that vs switches back; then {step[0].lower()}{step[1:]}"
            )
    exchange = log.events[-len(log.since(Said)) - 1 :]
    return {**state, "usage": results.usage(log), "warnings": warnings_in(exchange), "next": step}
