"""The host's move: a proposal, its findings and answers, or a critique of its own."""

from __future__ import annotations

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
from rebuttal.model.findings import PROPOSER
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
    is_viewing = isinstance(protocol, DebateProtocol) and protocol.state.awaits_hosts_view
    # The first proposal is welcome during the opening, and is kept even if that has failed.
    is_hosts_turn = protocol.phase == "your_turn" or (is_viewing and protocol.phase != "cancelled")
    if not is_hosts_turn or not isinstance(protocol, DebateProtocol):
        raise _out_of_turn(protocol)
    if move.critique is not None and not protocol.log.start.seating.self_critique:
        raise UsageError(
            "A critique is only for self-critique. Another model is the opponent here."
        )
    if is_viewing or not _critique_due(protocol):
        _propose(caller, session, protocol.state, move)
    elif move.critique is None:
        raise UsageError("This debate waits for your critique. debate_wait repeats what to send.")
    elif move.proposal.findings or move.proposal.answers:
        raise UsageError("Send only your critique now, and the findings and answers after it.")
    if move.critique is not None:
        _criticise(caller, session, move.critique)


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
    move = move._replace(
        answers=tuple(a._replace(id=ledger.identifier(a.id)) for a in move.answers)
    )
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
    shown, ids = debate.shown_ledger, [answer.id for answer in move.answers]
    answered = [finding.id for number in ids if (finding := ledger.find(shown, number))]
    joins = [a.same_as for a in move.answers] + [f.same_as for f in move.findings or ()]
    named = [
        *ids,
        *filter(None, joins),
    ]
    own = [number for f in shown if PROPOSER in f.raised_by for number in (f.id, *f.joined)]
    owed = [] if debate.is_sealed else ledger.owed_answers(shown)
    faults = {
        "Accept or rebut each open blocker and major objection; unanswered": [
            n for n in owed if n not in answered
        ],
        "There is no such objection": [
            number for number in named if not ledger.find(shown, number)
        ],
        "Answer each objection once": sorted({n for n in ids if ids.count(n) > 1}),
        "Give a reason for each answer": [a.id for a in move.answers if not a.reason.strip()],
        "You can withdraw only your own findings, so rebut": [
            answer.id
            for answer in move.answers
            if answer.action == "withdraw" and answer.id not in own
        ],
    }
    if found := [f"{fault}: {', '.join(numbers)}." for fault, numbers in faults.items() if numbers]:
        raise UsageError(" ".join([*found, "Nothing was sent."]), session_id=debate.log.id)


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
    now, then = ([a for a in log.all(Answered) if not a.provider] for log in (session.log(), seen))
    if len(now) != len(then):
        raise UsageError("Another response to this round came first. Call debate_wait.")
