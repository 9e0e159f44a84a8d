"""The debate_* tools."""

from __future__ import annotations

from rebuttal.debate import response as debate_response
from rebuttal.debate.state import Debate
from rebuttal.errors import Json, UsageError
from rebuttal.model.events import Closed, Finished, Resumed
from rebuttal.model.findings import JUDGE
from rebuttal.model.log import Log
from rebuttal.model.material import Coverage
from rebuttal.model.turns import Seat
from rebuttal.review import memory
from rebuttal.session import arguments as given
from rebuttal.session import control, results
from rebuttal.session.caller import Caller
from rebuttal.session.session import Session
from rebuttal.store.mapping import as_json
from rebuttal.tools import debate_results, debate_setup

WAIT_SECONDS = 50


def start(caller: Caller, arguments: Json) -> Json:
    try:
        session, is_reused = debate_setup.create(caller, arguments)
    except debate_setup.EmptyChange as empty:
        if not arguments.get("recheck"):
            raise
        return nothing_to_review(empty)
    log = session.log()
    # Without a wait, the host writes while the opponent does.
    if log.start.kind == "judged" or not Debate(log).awaits_hosts_view:
        log = caller.wait(session, arguments, WAIT_SECONDS)
    return debate_results.of(log, is_reused=is_reused)


def nothing_to_review(empty: debate_setup.EmptyChange) -> Json:
    step = "Tell the user the summary; there is no session to close."
    return {
        "phase": "done",
        "summary": empty.summary,
        "coverage": as_json(Coverage()),
        "next": step,
    }


def respond(caller: Caller, arguments: Json) -> Json:
    session, log = caller.open("debate", arguments)
    debate_response.play(caller, session, log, arguments)
    return debate_results.of(caller.wait(session, arguments, WAIT_SECONDS))


def wait(caller: Caller, arguments: Json) -> Json:
    session, _ = caller.open("debate", arguments)
    return debate_results.of(caller.wait(session, arguments, WAIT_SECONDS))


def resume(caller: Caller, arguments: Json) -> Json:
    session, _ = caller.open("debate", arguments)
    reopen(caller, session, to_judge=arguments.get("judge", False))
    return debate_results.of(caller.wait(session, arguments, WAIT_SECONDS))


def reopen(
    caller: Caller, session: Session, *, to_judge: bool = False, take_over: bool = False
) -> None:
    """Go on from the last finished turn of any session. One that is under way is left alone."""
    log, resumed = control.observe(session), Resumed()
    debate = Debate(log) if log.start.kind == "debate" else None
    if take_over and debate and not log.outcome:
        if log.start.self_critique:
            raise UsageError("Self-critique cannot be taken over. Start a new debate.")
        resumed = Resumed(host_seat="cli")
    is_with_judge = debate and debate.judges_asked and log.outcome != "unresolved"
    if to_judge and log.start.kind != "judged" and not is_with_judge:
        if not debate or not debate.rounds or log.outcome == "consensus":
            raise UsageError(
                "Only a debate with a finished round and no consensus can go to a judge."
            )
        if session.is_running():
            raise UsageError("A round is still running. Wait for it, then ask for the judge.")
        caller.route(log, Seat(JUDGE))
        resumed = resumed._replace(judge=True)
    with caller.store.transaction():
        if resumed != Resumed() or control.phase(session.log()) in ("failed", "cancelled"):
            session.append(resumed)
            caller.wake(session)


def close(caller: Caller, arguments: Json) -> Json:
    session, _ = caller.open("debate", arguments)
    notes = Closed(given.text(arguments, "conclusion", []), given.text(arguments, "root_cause", []))
    with caller.store.transaction():
        if control.phase(log := session.log()) == "your_turn" and Debate(log).rounds:
            session.append(Finished("no_consensus"))
    control.cancel(session)
    session.append(notes)
    return with_report(session.log())


def with_report(log: Log, *, is_reused: bool = False) -> Json:
    report = results.report_text(log, is_reused=is_reused)
    return {**debate_results.of(log, is_reused=is_reused), "report": report}


def dismiss(caller: Caller, arguments: Json) -> Json:
    session, log = caller.open("debate", arguments)
    memory.dismiss(caller, session, log, arguments)
    return debate_results.of(session.log())


def verify(caller: Caller, arguments: Json) -> Json:
    from rebuttal.review import verification  # Only this call needs the sandbox.

    session, log = caller.open("debate", arguments)
    return verification.result(log, verification.verify(caller, session, log, arguments.get("run")))
