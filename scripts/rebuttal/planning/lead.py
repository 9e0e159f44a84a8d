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
from rebuttal.planning import plan_folder, plan_steps
from rebuttal.planning import rules as planning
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
        folder, known = plan_folder.create(project, given.text("task", arguments["task"], [])), []
    files = plan_folder.read(folder)
    census = plan_folder.census(project, folder)
    with store.transaction():
        if known:
            session = caller.session(known[0])
            session.append(choices)
        else:
            task = masking.mask(files[TASK].text.strip()) if TASK in files else folder.name
            started = replace(
                caller.started("plan", task),
                place=given.place_of(project),
                seating=Seating(choices.vs),
                plan=PlanOptions(str(folder), choices.validate),
            )
            log = draft(started)
            store.create(log, str(folder))
            session = caller.session(log.id)
        if not session.log().last(Approved):
            store.keep_snapshot(session.id, census)
    return check(caller, {"session_id": session.id})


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
    _deliver(log)
    files = plan_folder.read(folder)
    if _mind_the_brief(log, files):
        files = plan_folder.read(folder)
    census = plan_folder.census(project, folder)
    changed = plan_folder.changed(caller.store.snapshot(log.id), census)
    result: Json = {"session_id": log.id, "folder": str(folder)}
    if approved := MASTER_PLAN in files and planning.approval_of(log, files[MASTER_PLAN].digest):
        if log.last(Checked) != approved:  # an edit has been undone
            session.append(approved)
        return {**result, **_after_approval(log, approved, files, changed)}

    review = _review(session, files, project)
    if changed and not log.last(Approved):
        result["warnings"] = [f"Files outside the plan changed before approval: {some(changed)}."]
    if arguments.get("approved"):
        if review.stage not in ("approval", "stuck", "user_edit"):
            raise UsageError(f"This plan is not ready for approval: its stage is {review.stage}.")
        with caller.store.transaction():
            caller.store.keep_snapshot(log.id, census)
            session.append(Approved(review.plan))
            session.append(Finished())
        return {**result, **_after_approval(log, review, files, [])}
    return {
        **result,
        "phase": "done" if review.stage == "stuck" else "your_turn",
        "stage": review.stage,
        "passed": review.passed,
        "attempt": review.attempt,
        "problems": [problem._asdict() for problem in review.problems],
        **plan_steps.instructions(log, files, review, caller.has_agents),
    }


def _review(session: Session, files: dict[str, Document], project: Path) -> Checked:
    problems = plan_folder.problems(files, project)
    with session.store.transaction():
        log = session.log()
        review = planning.check(log, files, problems)
        review = replace(review, problems=with_every(str, masking.mask, review.problems))
        if review.plan and review != log.last(Checked):
            session.append(review)
    return review


def _mind_the_brief(log: Log, files: dict[str, Document]) -> bool:
    """Set aside a brief that an edit has voided, or bring it back after an undo. True if moved."""
    brief = Path(log.start.plan.folder) / BRIEF
    briefed = {check.brief: check.plan for check in log.all(Checked) if check.brief}
    if MASTER_PLAN not in files or not briefed:
        return False
    if BRIEF in files:
        if planning.brief_for(log, files):
            return False
        brief.replace(brief.with_suffix(f".void-{files[BRIEF].digest[:6]}.md"))
        return True
    for name, file in files.items():
        if briefed.get(file.stamp) == files[MASTER_PLAN].digest:
            brief.with_name(name).replace(brief)
            return True
    return False


def _after_approval(
    log: Log, review: Checked, files: dict[str, Document], changed: list[str]
) -> Json:
    steps = reading.steps(files[MASTER_PLAN].text)
    source = BRIEF if review.passed else f"{MASTER_PLAN}, which did not pass (see `problems`)"
    named = [
        os.path.relpath(Path(log.start.place.root or "", p), log.start.place.root)
        for s in steps
        for p in s.files
    ]
    return {
        "phase": "done",
        "stage": "approved",
        "passed": review.passed,
        "attempt": review.attempt,
        "problems": [problem._asdict() for problem in review.problems],
        "verify": [{"id": step.id, "verify": step.verify} for step in steps],
        "unplanned_files": [n for n in changed if not any(_is_in(n, path) for path in named)],
        "untouched_files": [
            path for path in dict.fromkeys(named) if not any(_is_in(n, path) for n in changed)
        ],
        "next": f"Implement from {source}; when that is done, call plan_check for "
        "`unplanned_files` and `untouched_files`, run each `verify` and the project's checks, and "
        "offer a review of the change against the plan (review_start, with `folder` as plan).",
    }


def _is_in(name: str, path: str) -> bool:
    """A step may name a file or a folder."""
    return f"{name}/".startswith(f"{path}/")


def ask(caller: Caller, arguments: Json) -> Json:
    session, protocol = caller.open("plan", arguments.get("session_id"))
    log = protocol.log
    if not log.vs:
        raise UsageError("No other vendor plans here. Call plan_start with this folder and vs.")
    warnings: list[str] = []
    messages = [given.text("message", arguments.get("message", ""), warnings)]
    if not log.all(Said):
        messages.insert(0, _brief(log))
    if text := "\n\n".join(filter(None, messages)):
        advocate.say(
            caller, session, protocol, planning.PLANNER, Said(text, warnings=tuple(warnings))
        )
    protocol = caller.wait(session, arguments.get("wait_seconds", WAIT_SECONDS))
    log = protocol.log
    result = {**results.head(protocol), "folder": log.start.plan.folder}
    if result["phase"] == "thinking":
        return {**result, "next": f"Call plan_ask without a message, {results.WAIT_LONGEST}."}
    _deliver(log)
    result.update(usage=results.usage(log), warnings=warnings_in(log.since(Said)))
    if discussion.unanswered(log):
        step = (
            "Tell the user that the second planner gave no answer and why; as they choose, call "
            "plan_ask with a message to try again, or have planner-aggressive write "
            f"{planning.AGGRESSIVE}."
        )
        return {**result, "next": step}
    if len(log.all(Answered)) == 1:  # the plan stays in its file, where the lead need not read it
        reply = f"The plan is in {log.all(Answered)[0].sitter}_plan.md."
        return {
            **result,
            "reply": reply,
            "next": "When both planners have finished, call plan_check.",
        }
    reply = log.replies(Text)[-1].text
    return {**result, "reply": reply, "next": "Pass the reply to the debater word for word."}


def _brief(log: Log) -> str:
    files = plan_folder.read(Path(log.start.plan.folder))
    if ARCHITECTURE not in files or not reading.requirements(files[ARCHITECTURE].text):
        raise UsageError(f"Planners start once {ARCHITECTURE} is complete. Call plan_check.")
    brief = f"# Task\n\n{log.start.topic}\n\n# {ARCHITECTURE}\n\n{files[ARCHITECTURE].text}"
    if MASTER_PLAN not in files and (own := files.get(f"{log.vs[0]}_plan.md")):
        brief += f"\n\n# Your plan so far\n\n{own.text}"
    return masking.mask(brief)


def _deliver(log: Log) -> None:
    """The other vendor's planner cannot write, so we write its plan for it."""
    if answers := log.all(Answered):
        path = Path(log.start.plan.folder) / f"{answers[0].sitter}_plan.md"
        if path.parent.is_dir() and not os.path.lexists(path):
            path.write_text(log.replies(Text)[0].text + "\n", encoding="utf-8", errors="replace")
