"""The debate_* tools."""

from __future__ import annotations

from rebuttal.errors import Json, UsageError
from rebuttal.operations import debate_response, debate_setup, results
from rebuttal.operations.caller import Caller, text_argument
from rebuttal.runner import control
from rebuttal.runner.session import Session
from rebuttal.store.events import Log

WAIT_SECONDS = 50


def start(caller: Caller, arguments: Json) -> Json:
    session = debate_setup.create(caller, arguments)
    log = session.log()
    if log.start["host_seat"] == "host" and not log.proposal:
        return results.debate(log)  # the host writes while the opponent does
    return results.debate(caller.wait(session, arguments, WAIT_SECONDS))


def respond(caller: Caller, arguments: Json) -> Json:
    session, log = caller.open("debate", arguments)
    debate_response.play(caller, session, log, arguments)
    return results.debate(caller.wait(session, arguments, WAIT_SECONDS))


def wait(caller: Caller, arguments: Json) -> Json:
    session, _ = caller.open("debate", arguments)
    return results.debate(caller.wait(session, arguments, WAIT_SECONDS))


def resume(caller: Caller, arguments: Json) -> Json:
    session, _ = caller.open("debate", arguments)
    reopen(caller, session, to_judge=arguments.get("judge", False))
    return results.debate(caller.wait(session, arguments, WAIT_SECONDS))


def reopen(
    caller: Caller, session: Session, *, to_judge: bool = False, take_over: bool = False
) -> None:
    """Go on from the last finished turn of any session. One that is under way is left alone."""
    log = control.observe(session)
    change: Json = (
        {"host_seat": "cli"} if take_over and log.kind == "debate" and not log.outcome else {}
    )
    if change and log.start["self_critique"]:
        raise UsageError("Self-critique cannot be taken over. Start a new debate.")
    is_with_judge = log.last("resumed", judge=True) and log.outcome != "unresolved"
    if to_judge and log.kind != "judged" and not is_with_judge:
        if log.kind != "debate" or not log.answers("opponent") or log.outcome == "consensus":
            raise UsageError(
                "Only a debate with a finished round and no consensus can go to a judge."
            )
        if session.is_running():
            raise UsageError("A round is still running. Wait for it, then ask for the judge.")
        caller.seat(log, "judge")
        change["judge"] = True
    with caller.store.transaction():
        if change or control.phase(session.log()) in ("failed", "cancelled"):
            session.append("resumed", change)
            caller.wake(session)


def close(caller: Caller, arguments: Json) -> Json:
    session, log = caller.open("debate", arguments)
    notes = {key: text_argument(arguments, key, []) for key in ("conclusion", "root_cause")}
    with caller.store.transaction():
        if control.phase(log := session.log()) == "your_turn" and log.answers("opponent"):
            session.append("finished", {"outcome": "no_consensus"})
    control.cancel(session)
    session.append("closed", {key: text for key, text in notes.items() if text})
    return with_report(session.log())


def with_report(log: Log) -> Json:
    from rebuttal.report import terminal, view  # Only the last call of a debate needs them.

    return {**results.debate(log), "report": terminal.render(view.of(log))}
