"""Starting, answering, resuming and closing a debate."""

from __future__ import annotations

import os
import re
from pathlib import Path

from rebuttal import limits, protocols, providers
from rebuttal.errors import Json, RebuttalError, UsageError
from rebuttal.operations import results
from rebuttal.operations.caller import Caller, place, project_folder, text_argument
from rebuttal.protocols import ledger
from rebuttal.protocols.moves import Wait
from rebuttal.review import material, replies, targets
from rebuttal.review.workspace import Workspace
from rebuttal.runner import answers, control
from rebuttal.runner.session import Session, draft, workspace
from rebuttal.store.events import LEAD_SEATS, Log
from rebuttal.text import one_line, suggestion, to_json

WAIT_SECONDS = 50
_MERGE_TOPIC = "Is this change ready to merge?"
_MERGE_PROPOSAL = "The change is ready to merge as it stands."


def start(caller: Caller, arguments: Json) -> Json:
    session = create(caller, arguments)
    log = session.log()
    if log.start["host_seat"] == "host" and not log.proposal:
        return results.debate(log)  # the host writes while the opponent does
    return results.debate(caller.wait(session, arguments, WAIT_SECONDS))


def create(caller: Caller, arguments: Json) -> Session:
    """Check everything that can be checked, store the debate, and start its first turn."""
    warnings: list[str] = []
    is_judged, is_quick = arguments.get("judge", False), arguments.get("quick", False)
    is_gate = is_quick and bool(arguments.get("diff"))
    topic = text_argument(arguments, "topic", warnings, required=not is_gate) or _MERGE_TOPIC
    proposal = text_argument(arguments, "proposal", warnings) or (
        _MERGE_PROPOSAL if is_gate else ""
    )
    position = text_argument(arguments, "position", warnings)
    if position and not is_judged:
        raise UsageError("A position is for a judged debate. Ask for the judge, or use a proposal.")
    rounds = arguments.get("rounds") or caller.settings["judged_rounds" if is_judged else "rounds"]
    log = draft(
        {
            "kind": "judged" if is_judged else "debate",
            "topic": topic,
            "context": text_argument(arguments, "context", warnings),
            "position": (position or proposal) if is_judged else "",
            "host": caller.host,
            "host_model": caller.host_model or one_line(arguments.get("host_model", ""), 80),
            "host_seat": "host" if caller.is_model and not is_judged else "cli",
            "quick": is_quick,
            "rounds": 1 if is_quick else int(rounds),
            # With the proposal in hand an opening would cost a turn's wait, so it is opt-in there.
            "blind": not is_quick and not is_judged and arguments.get("blind", not proposal),
            "self_critique": None,
            "timeout": arguments.get("timeout"),
            "warnings": warnings,
            **opponent_options(arguments),
            **_subject(arguments),
        }
    )
    with workspace(log, caller.settings) as space:
        log.start["files"] = [_project_file(space, name) for name in arguments.get("files", ())]
        gathered = _gather(caller, log, space, arguments, before={})
        _refuse_if_nothing_to_review(log, gathered)
    _fill_seats(caller, log, needs_proposer=not (proposal and is_quick))

    session = Session(caller.store, log.id)
    with caller.store.transaction():
        caller.store.create(log)
        session.add_material(gathered)
        if proposal and not is_judged:
            reply = {"proposal": proposal, "answers": []}
            turn = _own_turn(log, "proposer")
            answers.record(session, {**turn, "form": "structured", "reply": reply, "warnings": []})
        caller.wake(session)
    caller.latest["debate"] = session.id
    return session


def opponent_options(arguments: Json) -> Json:
    model = arguments.get("model", "").strip()
    if model and not re.fullmatch(r"\w[^\s\0]{0,200}", model):
        raise UsageError(
            f'"{one_line(model, 60)}" is not a model\'s name. Check it, or leave it out.'
        )
    vs = providers.named(arguments["vs"]) if arguments.get("vs") else None
    reasoning = arguments.get("reasoning", "").strip().lower()
    eligible = [p for name, p in providers.PROVIDERS.items() if vs in (name, None)]
    levels = dict.fromkeys(level for provider in eligible for level in provider.efforts)
    if reasoning and reasoning not in levels:
        wrong = one_line(reasoning, 60)
        raise UsageError(f'"{wrong}" is no reasoning level here. {suggestion(wrong, levels)}')
    return {"vs": vs, "model": model or None, "reasoning": reasoning or None}


def _subject(arguments: Json) -> Json:
    """Where the debate takes place, and which versions it compares."""
    diff = arguments.get("diff", "").strip()
    if not arguments.get("cwd"):
        if diff or arguments.get("files"):
            raise UsageError('A diff or files need "cwd", the absolute path of the project.')
        return {"cwd": None, "root": None, "project": "", "diff": None, "target": None}
    cwd = project_folder(arguments["cwd"])
    root = targets.repository(cwd) if diff else cwd  # a diff's paths count from the top
    target = targets.resolve(root, diff) if diff else None
    return {**place(cwd), "root": str(root), "diff": diff or None, "target": target}


def _project_file(space: Workspace, name: str) -> str:
    found = space.locate(os.path.join(space.cwd or "", name))
    if found is None:
        raise UsageError(f"{one_line(name)} lies outside the project. Pass it as an attachment.")
    if not os.path.isfile(space.folder / found):
        raise UsageError(f"{one_line(name)} is not a file in the version under review.")
    return found


def _gather(
    caller: Caller, log: Log, space: Workspace, arguments: Json, before: Json
) -> material.Material:
    base = Path(log.start["cwd"] or "")
    attachments = [base / os.path.expanduser(path) for path in arguments.get("attachments", ())]
    budget = caller.settings["context_budget_chars"]
    return material.gather(space, log.start["files"], attachments, before, budget)


def _refuse_if_nothing_to_review(log: Log, gathered: material.Material) -> None:
    diff = log.start["diff"]
    if diff and not gathered.has_diff:
        raise UsageError(
            f'The diff "{diff}" is empty, so there is nothing to review. Name another: worktree, '
            "staged, a base such as main, or HEAD~1..HEAD for the last commit."
        )
    if diff and all(section["kind"] == "left_out" for section in gathered.event["sections"]):
        raise UsageError(
            f"Nothing in this diff can be sent. {' '.join(gathered.event['warnings'])}"
        )


def _fill_seats(caller: Caller, log: Log, needs_proposer: bool) -> None:
    try:
        if log.kind == "judged":
            caller.seat(log, "advocate")
        elif needs_proposer and not caller.is_model:
            caller.seat(log, "proposer")
        caller.seat(log, LEAD_SEATS[log.kind])
    except RebuttalError as error:
        if error.kind != "unavailable" or log.start["host_seat"] != "host" or log.start["vs"]:
            raise
        selection = error.details["allowance_selection"]
        log.start.update(self_critique=selection, blind=False)
        log.start["warnings"].append(
            f"This is self-critique, not a second opinion: {selection['reason']}."
        )


def _own_turn(log: Log, seat: str) -> Json:
    """A turn that the caller plays itself."""
    return {"seat": seat, "shape": seat, "round": len(log.answers("opponent")) + 1}


def respond(caller: Caller, arguments: Json) -> Json:
    session, log = caller.open("debate", arguments)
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
    return results.debate(caller.wait(session, arguments, WAIT_SECONDS))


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
        gathered = _gather(caller, log, space, arguments, caller.store.snapshot(session.id))
        reply = replies.Reply("structured", {"proposal": proposal, "answers": given})
        turn = {**_own_turn(log, "proposer"), "warnings": warnings}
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
        answer = answers.checked(_own_turn(log, "opponent"), reply, space, log.sections)
    with caller.store.transaction():
        _refuse_if_overtaken(session, log, "opponent")
        answers.record(session, answer)
        caller.wake(session)


def _refuse_if_overtaken(session: Session, seen: Log, shape: str) -> None:
    if len(session.log().answers(shape)) != len(seen.answers(shape)):
        raise UsageError("Another response to this round came first. Call debate_wait.")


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
    change: Json = {"host_seat": "cli"} if take_over and log.kind == "debate" else {}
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
