"""Two-planner planning: the lead spawns the agents, and these tools keep the score."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from rebuttal.advocate import conversation as advocate
from rebuttal.advocate import discussion
from rebuttal.errors import Json, UsageError
from rebuttal.model.events import Answered, Approved, Checked, Configured, Finished, Said
from rebuttal.model.log import Log, warnings_in
from rebuttal.model.replies import Text
from rebuttal.model.start import PlanOptions, Seating
from rebuttal.model.values import with_every
from rebuttal.planning import approval, plan_folder, plan_steps, rules, seats
from rebuttal.planning.plans import ARCHITECTURE, MASTER_PLAN, reading
from rebuttal.planning.rules import BRIEF, TASK, Document
from rebuttal.privacy import masking
from rebuttal.session import arguments as given
from rebuttal.session import results
from rebuttal.session.caller import Caller
from rebuttal.session.session import Session, draft
from rebuttal.text import some

WAIT_SECONDS = 50


def start(caller: Caller, arguments: Json) -> Json:
    project = given.project_folder(arguments["cwd"])
    if bool(arguments.get("task", "").strip()) == bool(arguments.get("folder")):
        raise UsageError('Give either "task", for a new plan, or "folder", to go on with one.')
    choices = Configured(given.vs(arguments.get("vs"), caller.settings), arguments.get("validate"))
    store = caller.store  # a broken store should fail before a folder is made
    if arguments.get("folder"):
        folder = _existing(project, arguments["folder"])
        known = store.newest(1, subject=str(folder))
    else:
        folder = plan_folder.create(project, given.text("task", arguments["task"], []))
        known = []
    files = plan_folder.read(folder)
    snapshot = plan_folder.snapshot(project, folder)
    with store.transaction():
        if known:
            session = caller.session(known[0])
            session.append(choices)
        else:
            task = masking.mask(files[TASK].text.strip()) if TASK in files else folder.name
            session = _new_session(caller, task, project, folder, choices)
        if not session.log().last(Approved):
            store.keep_snapshot(session.id, snapshot)
    return check(caller, {"session_id": session.id})


def _new_session(
    caller: Caller, task: str, project: Path, folder: Path, choices: Configured
) -> Session:
    started = replace(
        caller.started("plan", task),
        place=given.place_of(project),
        seating=Seating(choices.vs),
        plan=PlanOptions(str(folder), choices.validate),
    )
    log = draft(started)
    caller.store.create(log, str(folder))
    return caller.session(log.id)


def _existing(project: Path, name: str) -> Path:
    by_name = project / plan_folder.PLANS / name
    folder = (by_name if os.path.isdir(by_name) else project / name).resolve()
    if not folder.is_relative_to(project) or folder == project:
        raise UsageError(f"{name} is not a folder inside the project {project}.")
    return folder


def check(caller: Caller, arguments: Json) -> Json:
    session, protocol = caller.open("plan", arguments.get("session_id"))
    log = protocol.log
    folder, project = Path(log.start.plan.folder), Path(log.start.place.root or "")
    _save_other_vendors_plan(log)
    files = plan_folder.read(folder)
    if _move_brief(log, files):
        files = plan_folder.read(folder)
    snapshot = plan_folder.snapshot(project, folder)
    changed = plan_folder.changed(caller.store.snapshot(log.id), snapshot)
    result: Json = {"session_id": log.id, "folder": str(folder)}

    plan = files.get(MASTER_PLAN)
    approved = rules.approval_of(log, plan.digest) if plan else None
    if plan and approved:
        if log.last(Checked) != approved:  # An edit has been undone.
            session.append(approved)
        return {**result, **approval.afterwards(approved, plan.text, project, changed)}

    state = _record_state(session, files, project)
    if changed and not log.last(Approved):
        result["warnings"] = [f"Files outside the plan changed before approval: {some(changed)}."]
    if arguments.get("approved"):
        done = changed if log.last(Approved) else []  # Only work since an earlier approval counts.
        _approve(session, state, snapshot)
        return {**result, **approval.afterwards(state, files[MASTER_PLAN].text, project, done)}
    return {
        **result,
        "phase": "done" if state.stage == "stuck" else "your_turn",
        "stage": state.stage,
        "passed": state.passed,
        "attempt": state.attempt,
        "problems": [problem._asdict() for problem in state.problems],
        **plan_steps.instructions(log, files, state, caller.has_agents),
    }


def _record_state(session: Session, files: dict[str, Document], project: Path) -> Checked:
    problems = plan_folder.problems(files, project)
    with session.store.transaction():
        log = session.log()
        state = rules.check(log, files, problems)
        state = replace(state, problems=with_every(str, masking.mask, state.problems))
        if state.plan and state != log.last(Checked):
            session.append(state)
    return state


def _approve(session: Session, state: Checked, snapshot: dict[str, str]) -> None:
    if not rules.may_approve(session.log(), state):
        raise UsageError(f"This plan is not ready for approval: its stage is {state.stage}.")
    with session.store.transaction():
        # The work counts from the first approval, even if the plan is edited along the way.
        if not session.log().last(Approved):
            session.store.keep_snapshot(session.id, snapshot)
        session.append(Approved(state.plan))
        session.append(Finished())


def _move_brief(log: Log, files: dict[str, Document]) -> bool:
    """Set aside a brief that an edit has voided, or bring it back after an undo. True if moved."""
    brief = Path(log.start.plan.folder) / BRIEF
    plans_by_stamp = {check.brief: check.plan for check in log.all(Checked) if check.brief}
    if MASTER_PLAN not in files or not plans_by_stamp:
        return False
    if BRIEF in files:
        if rules.brief_for(log, files):
            return False
        brief.replace(brief.with_suffix(f".void-{files[BRIEF].digest[:6]}.md"))
        return True
    for name, file in files.items():
        if plans_by_stamp.get(file.stamp) == files[MASTER_PLAN].digest:
            brief.with_name(name).replace(brief)
            return True
    return False


def ask(caller: Caller, arguments: Json) -> Json:
    session, protocol = caller.open("plan", arguments.get("session_id"))
    log = protocol.log
    if not log.vs:
        raise UsageError("No other vendor plans here. Call plan_start with this folder and vs.")
    warnings: list[str] = []
    messages = [given.text("message", arguments.get("message", ""), warnings)]
    if not log.all(Said):
        messages.insert(0, _brief(log))
    text = "\n\n".join(message for message in messages if message)
    if text:
        advocate.say(caller, session, protocol, rules.PLANNER, Said(text, warnings=tuple(warnings)))
    protocol = caller.wait(session, arguments.get("wait_seconds", WAIT_SECONDS))
    log = protocol.log
    result = {**results.head(protocol), "folder": log.start.plan.folder}
    if result["phase"] == "thinking":
        return {**result, "next": f"Call plan_ask without a message, {results.WAIT_LONGEST}."}
    _save_other_vendors_plan(log)
    result.update(usage=results.usage(log), warnings=warnings_in(log.since(Said)))
    return {**result, **_reply(log)}


def _reply(log: Log) -> Json:
    if discussion.unanswered(log):
        return {
            "next": "Tell the user that the second planner gave no answer and why; as they choose, "
            "call plan_ask with a message to try again, or have planner-aggressive write "
            f"{rules.AGGRESSIVE}."
        }
    answers = log.all(Answered)
    if len(answers) == 1:  # The plan stays in its file, where the lead need not read it.
        return {
            "reply": f"The plan is in {answers[0].reviewer_name}_plan.md.",
            "next": "When both planners have finished, call plan_check.",
        }
    return {
        "reply": log.replies(Text)[-1].text,
        "next": "Pass the reply to the debater word for word.",
    }


def _brief(log: Log) -> str:
    files = plan_folder.read(Path(log.start.plan.folder))
    if ARCHITECTURE not in files or not reading.requirements(files[ARCHITECTURE].text):
        raise UsageError(f"Planners start once {ARCHITECTURE} is complete. Call plan_check.")
    brief = f"# Task\n\n{log.start.topic}\n\n# {ARCHITECTURE}\n\n{files[ARCHITECTURE].text}"
    brief += f"\n\n# Seats\n\n{seats.FOR_THE_OTHER_VENDOR}"
    own = files.get(f"{log.vs[0]}_plan.md")
    if own and MASTER_PLAN not in files:
        brief += f"\n\n# Your plan so far\n\n{own.text}"
    return masking.mask(brief)


def _save_other_vendors_plan(log: Log) -> None:
    """The other vendor's planner cannot write, so we write its plan for it."""
    if answers := log.all(Answered):
        path = Path(log.start.plan.folder) / f"{answers[0].reviewer_name}_plan.md"
        if path.parent.is_dir() and not os.path.lexists(path):
            path.write_text(log.replies(Text)[0].text + "\n", encoding="utf-8", errors="replace")
