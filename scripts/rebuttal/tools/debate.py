"""The tools for a review or a debate that has started."""

from __future__ import annotations

from rebuttal.debate import response, resuming
from rebuttal.debate.protocol import DebateProtocol
from rebuttal.errors import Json
from rebuttal.model.events import Closed, Finished
from rebuttal.model.findings import Check, Objection, Response
from rebuttal.model.replies import Proposal
from rebuttal.review import absences, dismissal, freshness, verification
from rebuttal.session import arguments as given
from rebuttal.session import control, results
from rebuttal.session.caller import Caller
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import Session
from rebuttal.store.mapping import from_json
from rebuttal.text import to_json

_WAIT_SECONDS = 50


def respond(caller: Caller, arguments: Json) -> Json:
    session, protocol = _open(caller, arguments)
    critique = arguments.get("critique")
    if isinstance(critique, dict):
        critique = to_json(critique)
    move = response.HostsMove(proposal_in(arguments), arguments.get("attachments", ()), critique)
    absences.refuse_another_round(caller, session, protocol)
    response.play(caller, session, protocol, move)
    return _wait(caller, session, arguments)


def wait(caller: Caller, arguments: Json) -> Json:
    session, _ = _open(caller, arguments)
    return _wait(caller, session, arguments)


def resume(caller: Caller, arguments: Json) -> Json:
    session, _ = _open(caller, arguments)
    resuming.resume(caller, session, to_judge=arguments.get("judge", False))
    return _wait(caller, session, arguments)


def close(caller: Caller, arguments: Json) -> Json:
    session, _ = _open(caller, arguments)
    notes = Closed(
        conclusion=given.text("conclusion", arguments.get("conclusion", ""), []),
        root_cause=given.text("root_cause", arguments.get("root_cause", ""), []),
    )
    with caller.store.transaction():
        protocol = session.protocol()
        has_argued = isinstance(protocol, DebateProtocol) and protocol.state.rounds
        if has_argued and protocol.phase == "your_turn":
            session.append(Finished("no_consensus"))
    control.cancel(session)
    session.append(notes)
    return results.with_report(freshness.checked(caller, session.protocol()))


def dismiss(caller: Caller, arguments: Json) -> Json:
    session, protocol = _open(caller, arguments)
    dismissal.dismiss(caller, session, protocol, arguments["id"], arguments["reason"])
    return freshness.checked(caller, session.protocol()).result()


def verify(caller: Caller, arguments: Json) -> Json:
    session, protocol = _open(caller, arguments)
    checked = verification.verify(caller, session, protocol, arguments.get("run"))
    return verification.result(protocol, checked)


def proposal_in(arguments: Json) -> Proposal:
    """The host's move. Its own checks are objects; a string in `checks` is the user's command."""
    own_checks = [check for check in arguments.get("checks", ()) if isinstance(check, dict)]
    return Proposal(
        proposal=arguments.get("proposal", ""),
        answers=from_json(tuple[Response, ...], arguments.get("answers", [])),
        findings=from_json(tuple[Objection, ...], arguments.get("findings")),
        checks=from_json(tuple[Check, ...], own_checks),
    )


def wait_seconds(arguments: Json) -> float:
    return float(arguments.get("wait_seconds", _WAIT_SECONDS))


def _wait(caller: Caller, session: Session, arguments: Json) -> Json:
    return freshness.checked(caller, caller.wait(session, wait_seconds(arguments))).result()


def _open(caller: Caller, arguments: Json) -> tuple[Session, Protocol]:
    return caller.open("debate", arguments.get("session_id"))
