"""The host's move: a proposal, its findings and answers, or a critique of its own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rebuttal import limits
from rebuttal.debate.protocol import DebateProtocol
from rebuttal.debate.state import Debate
from rebuttal.errors import UsageError
from rebuttal.findings import ledger
from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Answered
from rebuttal.model.findings import PROPOSER, Ledger
from rebuttal.model.log import Log
from rebuttal.model.replies import Critique, Proposal
from rebuttal.model.turns import Seat, Turn
from rebuttal.replies import reading
from rebuttal.session import answers
from rebuttal.session import arguments as given
from rebuttal.session.caller import Caller
from rebuttal.session.moves import Ask, Wait
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import Session


class HostsMove(NamedTuple):
    """What the host sends in its turn, as it typed it."""

    proposal: Proposal
    attachments: Sequence[str] = ()
    critique: str | None = None  # only in self-critique


def play(caller: Caller, session: Session, protocol: Protocol, move: HostsMove) -> None:
    """Check the host's move, store it, and start the turns that follow from it."""
    if not isinstance(protocol, DebateProtocol) or not _is_hosts_turn(protocol):
        raise _out_of_turn(protocol)
    if move.critique is not None and not protocol.log.start.seating.self_critique:
        raise UsageError(
            "A critique is only for self-critique. Another model is the opponent here."
        )
    if protocol.state.awaits_hosts_view or not _critique_due(protocol):
        _propose(caller, session, protocol.state, move)
    elif move.critique is None:
        raise UsageError("This debate waits for your critique. debate_wait repeats what to send.")
    elif move.proposal.findings or move.proposal.answers:
        raise UsageError("Send only your critique now, and the findings and answers after it.")
    if move.critique is not None:
        _criticise(caller, session, move.critique)


def _is_hosts_turn(protocol: DebateProtocol) -> bool:
    if protocol.phase == "your_turn":
        return True
    # The first proposal is welcome during the opening, and is kept even if that has failed.
    return protocol.state.awaits_hosts_view and protocol.phase != "cancelled"


def _out_of_turn(protocol: Protocol) -> UsageError:
    tool = {"thinking": "debate_wait", "done": "debate_close"}.get(protocol.phase, "debate_resume")
    return UsageError(
        f"This debate is {protocol.phase} and takes no response. Call {tool}.",
        session_id=protocol.log.id,
    )


def _critique_due(protocol: Protocol) -> Ask | None:
    move = protocol.next_move
    return move.ask if isinstance(move, Wait) else None


def _propose(caller: Caller, session: Session, debate: Debate, sent: HostsMove) -> None:
    warnings: list[str] = []
    log, move = debate.log, given.proposal(sent.proposal, warnings)
    if debate.is_sealed and not move.proposal and move.findings is None:
        raise UsageError(
            "The proposal is empty. Send your position, or for a change your findings."
        )
    responses = [response._replace(id=ledger.identifier(response.id)) for response in move.answers]
    move = move._replace(answers=tuple(responses))
    _refuse_bad_answers(debate, move)
    turn = Turn(Seat(PROPOSER), "proposer", debate.rounds + 1)
    with session.workspace(log, caller.settings, latest=True) as space:
        attachments = given.attachments(log.start.place, sent.attachments)
        gathered = session.new_material(log, space, caller.settings, attachments)
        checker = Checker(space, [*log.sections, *gathered.event.sections])
        answer = answers.checked(Answered(turn, "structured", move, tuple(warnings)), checker)
        with caller.store.transaction():
            _refuse_if_overtaken(session, log)
            session.append(replace(gathered.event, lapsed=answers.lapsed(debate.ledger, checker)))
            session.keep(gathered.shown)
            answers.record(session, answer)
            caller.wake(session)


def _refuse_bad_answers(debate: Debate, move: Proposal) -> None:
    """Raise one error that names every mistake, so that the host can correct them all at once."""
    shown = debate.shown_ledger
    unanswered = _unanswered(debate, move)
    ids_by_mistake = {
        "Accept or rebut each open blocker and major objection; unanswered": unanswered,
        "There is no such objection": _unknown(shown, move),
        "Answer each objection once": _answered_twice(move),
        "Give a reason for each answer": _without_reason(move),
        "You can withdraw only your own findings, so rebut": _wrongly_withdrawn(shown, move),
    }
    mistakes = [f"{mistake}: {', '.join(ids)}." for mistake, ids in ids_by_mistake.items() if ids]
    if mistakes:
        raise UsageError(" ".join([*mistakes, "Nothing was sent."]), session_id=debate.log.id)


def _unanswered(debate: Debate, move: Proposal) -> list[str]:
    if debate.is_sealed:  # The host has not been shown the objections yet.
        return []
    answered = [ledger.find(debate.ledger, response.id) for response in move.answers]
    answered_ids = {finding.id for finding in answered if finding}
    return [owed for owed in ledger.owed_answers(debate.ledger) if owed not in answered_ids]


def _unknown(shown: Ledger, move: Proposal) -> list[str]:
    named = [response.id for response in move.answers]
    named += [response.same_as for response in move.answers if response.same_as]
    named += [objection.same_as for objection in move.findings or () if objection.same_as]
    return [typed for typed in named if not ledger.find(shown, typed)]


def _answered_twice(move: Proposal) -> list[str]:
    counts = Counter(response.id for response in move.answers)
    return sorted(typed for typed, count in counts.items() if count > 1)


def _without_reason(move: Proposal) -> list[str]:
    return [response.id for response in move.answers if not response.reason.strip()]


def _wrongly_withdrawn(shown: Ledger, move: Proposal) -> list[str]:
    own_ids = ledger.all_ids(finding for finding in shown if PROPOSER in finding.raised_by)
    withdrawn = [response.id for response in move.answers if response.action == "withdraw"]
    return [typed for typed in withdrawn if typed not in own_ids]


def _criticise(caller: Caller, session: Session, critique: str) -> None:
    limits.refuse_long("critique", critique)
    protocol = caller.wait(session, limits.WAIT_SECONDS)  # scripts may be running
    log, ask = protocol.log, _critique_due(protocol)
    if not ask:
        raise UsageError("No critique is due. debate_wait says what is.", session_id=log.id)
    form, reply = reading.read("opponent", critique)
    if isinstance(reply, Critique) and reply.change_is_ready is None:
        reply = reply._replace(change_is_ready=reply.verdict == "AGREE")
    with session.workspace(log, caller.settings) as space:
        answer = answers.checked(Answered(ask.turn, form, reply), Checker(space, log.sections))
        with caller.store.transaction():
            _refuse_if_overtaken(session, log)
            answers.record(session, answer)
            caller.wake(session)


def _refuse_if_overtaken(session: Session, seen: Log) -> None:
    if _hosts_answer_count(session.log()) != _hosts_answer_count(seen):
        raise UsageError("Another response to this round came first. Call debate_wait.")


def _hosts_answer_count(log: Log) -> int:
    return len([answer for answer in log.all(Answered) if not answer.provider])
