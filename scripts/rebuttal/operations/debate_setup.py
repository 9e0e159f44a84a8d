"""From a caller's arguments to a stored debate whose first turn is under way."""

from __future__ import annotations

import os
import re
from pathlib import Path

from rebuttal import limits, providers
from rebuttal.errors import Json, RebuttalError, UsageError
from rebuttal.material import gathering, targets
from rebuttal.material.workspace import Workspace
from rebuttal.operations.caller import Caller, place, project_folder, text_argument, vs_argument
from rebuttal.runner import answers
from rebuttal.runner.session import Session, draft, workspace
from rebuttal.store.events import LEAD_SEATS, Log
from rebuttal.text import one_line, suggestion

_MERGE_TOPIC = "Is this change ready to merge?"
_MERGE_PROPOSAL = "The change is ready to merge as it stands."


def create(caller: Caller, arguments: Json) -> Session:
    """Check everything that can be checked, store the debate, and start its first turn."""
    warnings: list[str] = []
    is_judged, is_quick = arguments.get("judge", False), arguments.get("quick", False)
    if is_judged and is_quick:
        # As a merge gate it would pass whatever the judge decided, since any decision exits 0.
        raise UsageError("A quick debate has no judge. For a short judged one, ask for one round.")
    is_gate = is_quick and bool(arguments.get("diff"))
    topic = text_argument(arguments, "topic", warnings, required=not is_gate) or _MERGE_TOPIC
    proposal = text_argument(arguments, "proposal", warnings) or (
        _MERGE_PROPOSAL if is_gate else ""
    )
    position = text_argument(arguments, "position", warnings)
    if position and not is_judged:
        raise UsageError("A position is for a judged debate. Ask for the judge, or use a proposal.")
    usual = caller.settings.judged_rounds if is_judged else caller.settings.rounds
    rounds = arguments.get("rounds") or usual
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
    session = Session(caller.store, log.id)
    with workspace(log, caller.settings) as space:
        log.start["files"] = [_project_file(space, name) for name in arguments.get("files", ())]
        gathered = session.new_material(log, space, caller.settings, attachments(log, arguments))
        _refuse_if_nothing_to_review(log, gathered)
    texts = [topic, proposal, position, log.start["context"]]
    texts += [section["text"] for section in gathered.event["sections"]]
    limits.refuse_long("first prompt", "".join(texts), limits.PROMPT_CHARS)
    _fill_seats(caller, log, needs_proposer=not (proposal and is_quick))

    with caller.store.transaction():
        caller.store.create(log)
        session.add_material(gathered)
        if proposal and not is_judged:
            reply = {"proposal": proposal, "answers": []}
            turn = own_turn(log, "proposer")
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
    vs = vs_argument(arguments)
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


def attachments(log: Log, arguments: Json) -> list[Path]:
    base = Path(log.start["cwd"] or "")
    return [base / os.path.expanduser(path) for path in arguments.get("attachments", ())]


def _refuse_if_nothing_to_review(log: Log, gathered: gathering.Material) -> None:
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


def own_turn(log: Log, seat: str) -> Json:
    """A turn that the caller plays itself."""
    return {"seat": seat, "shape": seat, "round": len(log.answers("opponent")) + 1}
