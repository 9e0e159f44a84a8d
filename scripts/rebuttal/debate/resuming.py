"""Going on with a session that has stopped, or handing a debate to a judge."""

from __future__ import annotations

from rebuttal.debate.protocol import DebateProtocol, JudgedProtocol
from rebuttal.errors import UsageError
from rebuttal.model.events import Resumed
from rebuttal.model.findings import JUDGE
from rebuttal.model.turns import Seat
from rebuttal.session import control
from rebuttal.session.caller import Caller
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import Session


def resume(
    caller: Caller, session: Session, *, to_judge: bool = False, take_over: bool = False
) -> None:
    """Go on from the last finished turn of any session. One that is under way is left alone."""
    protocol = control.observe(session)
    seats_a_cli = take_over and isinstance(protocol, DebateProtocol) and not protocol.log.outcome
    if seats_a_cli and protocol.log.start.seating.self_critique:
        raise UsageError("Self-critique cannot be taken over. Start a new debate.")
    calls_a_judge = to_judge and not _has_a_judge(protocol)
    if calls_a_judge:
        _refuse_unless_fit_for_a_judge(caller, session, protocol)
    with caller.store.transaction():
        has_stopped = session.protocol().phase in ("failed", "cancelled")
        if has_stopped or seats_a_cli or calls_a_judge:
            session.append(Resumed(judge=calls_a_judge, host_seat="cli" if seats_a_cli else None))
            caller.wake(session)


def _has_a_judge(protocol: Protocol) -> bool:
    """Whether it has a judge already. One who came to no decision may be followed by another."""
    if isinstance(protocol, DebateProtocol):
        return bool(protocol.state.judges_asked) and protocol.log.outcome != "unresolved"
    return isinstance(protocol, JudgedProtocol)


def _refuse_unless_fit_for_a_judge(caller: Caller, session: Session, protocol: Protocol) -> None:
    has_argued = isinstance(protocol, DebateProtocol) and protocol.state.rounds
    if not has_argued or protocol.log.outcome == "consensus":
        raise UsageError("Only a debate with a finished round and no consensus can go to a judge.")
    if session.is_running():
        raise UsageError("A round is still running. Wait for it, then ask for the judge.")
    caller.route(protocol, Seat(JUDGE))
