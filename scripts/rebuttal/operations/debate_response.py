"""The host's move: a proposal, its answers, or a critique of its own."""

from __future__ import annotations

from rebuttal import limits, protocols
from rebuttal.errors import Json, UsageError
from rebuttal.operations.caller import Caller, text_argument
from rebuttal.operations.debate_setup import attachments, own_turn
from rebuttal.protocols import ledger
from rebuttal.protocols.moves import Wait
from rebuttal.replies import reading as replies
from rebuttal.runner import answers, control
from rebuttal.runner.session import Session, workspace
from rebuttal.store.events import Log
from rebuttal.text import to_json


def play(caller: Caller, session: Session, log: Log, arguments: Json) -> None:
    needs = _awaited(log)
    critique = arguments.get("critique")
    if critique is not None and not log.start["self_critique"]:
        raise UsageError(
            "A critique is only for self-critique. Another model is the opponent here."
        )
    if needs == "critique" and critique is None:
        raise UsageError("This debate waits for your critique. debate_wait repeats what to send.")
    if needs != "critique":
        _propose(caller, session, log, arguments)
    if critique is not None:
        _criticise(caller, session, critique if isinstance(critique, str) else to_json(critique))


def _awaited(log: Log) -> str:
    """What the host owes. Raises if it is not the host's turn."""
    phase, move = control.phase(log), protocols.next_move(log)
    # The first proposal is welcome during the opening, and is kept even if that has failed.
    if log.option("host_seat") == "host" and not log.proposal and phase != "cancelled":
        return "proposal"
    if isinstance(move, Wait) and not log.halt:
        return move.needs
    steps = {"thinking": "debate_wait", "done": "debate_close"}
    raise UsageError(
        f"This debate is {phase} and takes no response. Call {steps.get(phase, 'debate_resume')}.",
        session_id=log.id,
    )


def _propose(caller: Caller, session: Session, log: Log, arguments: Json) -> None:
    warnings: list[str] = []
    proposal = text_argument(arguments, "proposal", warnings, required=not log.proposal)
    given = [
        {"evidence": [], **answer, "id": ledger.identifier(answer["id"])}
        for answer in arguments.get("answers", ())
    ]
    limits.refuse_long("list of answers", to_json(given))
    _refuse_bad_answers(log, given)
    with workspace(log, caller.settings) as space:
        gathered = session.new_material(log, space, caller.settings, attachments(log, arguments))
        reply = replies.Reply("structured", {"proposal": proposal, "answers": given})
        turn = {**own_turn(log, "proposer"), "warnings": warnings}
        answer = answers.checked(turn, reply, space, log.sections + gathered.event["sections"])
    with caller.store.transaction():
        _refuse_if_overtaken(session, log, "proposer")
        session.add_material(gathered)
        answers.record(session, answer)
        caller.wake(session)


def _refuse_bad_answers(log: Log, given: list[Json]) -> None:
    ids, known = [answer["id"] for answer in given], {o["id"] for o in log.ledger}
    faults = {
        "Accept or rebut each open blocker and major objection; unanswered": [
            number for number in ledger.blocking(log.ledger) if number not in ids
        ],
        "There is no such objection": [number for number in ids if number not in known],
        "Answer each objection once": sorted({n for n in ids if ids.count(n) > 1}),
        "Give a reason for each answer": [a["id"] for a in given if not a["reason"].strip()],
    }
    if found := [f"{fault}: {', '.join(numbers)}." for fault, numbers in faults.items() if numbers]:
        raise UsageError(" ".join([*found, "Nothing was sent."]), session_id=log.id)


def _criticise(caller: Caller, session: Session, critique: str) -> None:
    limits.refuse_long("critique", critique)
    log = session.log()
    with workspace(log, caller.settings) as space:
        reply = replies.read("opponent", critique)
        answer = answers.checked(own_turn(log, "opponent"), reply, space, log.sections)
    with caller.store.transaction():
        _refuse_if_overtaken(session, log, "opponent")
        answers.record(session, answer)
        caller.wake(session)


def _refuse_if_overtaken(session: Session, seen: Log, shape: str) -> None:
    if len(session.log().answers(shape)) != len(seen.answers(shape)):
        raise UsageError("Another response to this round came first. Call debate_wait.")
