"""What the lead is told at each stage of planning: whom to spawn, and with what words."""

from __future__ import annotations

from pathlib import Path

from rebuttal.errors import Json
from rebuttal.model.events import Checked
from rebuttal.model.log import Log
from rebuttal.model.plans import Stage
from rebuttal.planning import rules as planning
from rebuttal.planning.plans import ARCHITECTURE, MASTER_PLAN, RESOLUTION
from rebuttal.planning.plans.questions import open_questions
from rebuttal.planning.rules import AGGRESSIVE, BRIEF, CONSERVATIVE, TASK, VALIDATION, Document
from rebuttal.session import prompts

_THEN_CHECK = "then call plan_check."
_NEXT: dict[Stage, str] = {
    "architect": f"Give the architect its prompt from `agents` and wait for it, {_THEN_CHECK}",
    "questions": "Ask the user `questions`, write each reply as an `Answer:` line under its "
    f"question in {ARCHITECTURE}, {_THEN_CHECK}",
    "planners": f"Start the planners in `agents` side by side and wait for all, {_THEN_CHECK}",
    "debater": f"Run the debater in `agents`, relaying any questions it returns, {_THEN_CHECK}",
    "synthesizer": f"Give the synthesizer its prompt from `agents`, {_THEN_CHECK}",
    "validator": f"Spawn a fresh validator with its prompt from `agents`, {_THEN_CHECK}",
    "revise": f"The plan failed: give each of `agents` its prompt, in order, {_THEN_CHECK}",
    "brief": f"The plan passed: have the brief written by the agent in `agents`, {_THEN_CHECK}",
    "approval": "Stop every planning agent, show the user the plan, and ask whether they approve, "
    "edit or abort; call plan_check after an edit, or with approved true after their approval.",
    "stuck": "Three attempts failed: stop every planning agent, show the user the plan with "
    "`problems`, and ask whether they edit it, approve it as it is, or abort.",
    "user_edit": "The user's edit voided the pass: show them `problems`, let them mend or undo the "
    "edit, dictate a change, approve anyway or abort, and call plan_check after any change.",
}


def instructions(log: Log, files: dict[str, Document], review: Checked, has_agents: bool) -> Json:
    folder, second = Path(log.start.plan.folder), planning.second_plan(log, files)
    agents = []
    for name, reads, writes, problems in _assignments(review, files, second):
        prompt = (
            f"The project is {log.start.place.root}. In {folder}, read {', '.join(reads)}. "
            f"Write {folder / writes}, and no other file."
        )
        if problems:
            prompt += " The last version has these problems; mend them:\n" + "\n".join(problems)
        persona = {} if has_agents else {"persona": prompts.persona(name)}
        agents.append({"name": name, "writes": writes, "prompt": prompt, **persona})
    step = _NEXT[review.stage]
    if review.stage == "questions":
        return {"questions": open_questions(files[ARCHITECTURE].text), "next": step}
    if review.stage == "planners" and second not in (AGGRESSIVE, *files):
        step = (
            "Start any planner in `agents`, call plan_ask for the second planner until it is no "
            "longer thinking, and when both have finished call plan_check."
        )
    return {**({"agents": agents} if agents else {}), "next": step}


def _assignments(
    review: Checked, files: dict[str, Document], second: str
) -> list[tuple[str, tuple[str, ...], str, list[str]]]:
    """Each is an agent, the files it reads, the file it writes, and what it must mend."""
    basis = (TASK, ARCHITECTURE)
    debated = (*basis, CONSERVATIVE, second)
    owners = {"D": "debater", ARCHITECTURE: "architect"}
    faults: dict[str, list[str]] = {}
    for problem in review.problems:
        owner = owners.get(problem.id) or owners.get(problem.id[0], "synthesizer")
        faults.setdefault(owner, []).append(f"- {problem.id}: {problem.reason}")
    jobs = {
        "architect": ((TASK,), ARCHITECTURE),
        "planner-conservative": (basis, CONSERVATIVE),
        "planner-aggressive": (basis, AGGRESSIVE),
        "debater": (debated, RESOLUTION),
        "synthesizer": ((*debated, RESOLUTION), MASTER_PLAN),
        "validator": ((*basis, RESOLUTION, MASTER_PLAN), VALIDATION),
    }
    if review.stage == "brief":
        return [("synthesizer", (*basis, RESOLUTION, MASTER_PLAN), BRIEF, [])]
    if review.stage == "planners":
        missing = {CONSERVATIVE, second} - files.keys()
        return [(name, *job, []) for name, job in jobs.items() if job[1] in missing]
    if review.stage == "revise":
        if review.validation:
            jobs["synthesizer"] = ((*basis, RESOLUTION, MASTER_PLAN, VALIDATION), MASTER_PLAN)
        return [(name, *job, faults[name]) for name, job in jobs.items() if name in faults]
    mend = [fault for listed in faults.values() for fault in listed]
    return [(review.stage, *jobs[review.stage], mend)] if review.stage in jobs else []
