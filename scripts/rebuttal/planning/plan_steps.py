"""What the lead is told at each stage of planning: whom to spawn, and with what words."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from rebuttal.errors import Json
from rebuttal.model.events import Checked
from rebuttal.model.log import Log
from rebuttal.model.plans import Problem, Stage
from rebuttal.planning import approval, rules, seats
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
    "debater": "Run the debater in `agents`, relaying any questions it returns, and passing on "
    f"word for word any planner's answer that reaches only you, {_THEN_CHECK}",
    "synthesizer": f"Give the synthesizer its prompt from `agents`, {_THEN_CHECK}",
    "validator": f"Spawn a fresh validator with its prompt from `agents`, {_THEN_CHECK}",
    "revise": f"The plan failed: give each of `agents` its prompt, in order, {_THEN_CHECK}",
    "brief": f"The plan passed: have the brief written by the agent in `agents`, {_THEN_CHECK}",
    "approval": "Stop every planning agent, show the user the plan with `agreements` and "
    "`blind_spots`, and ask whether they approve, edit or abort; call plan_check after an edit, "
    "or with approved true after their approval, which may come with an edit.",
    "stuck": "Three attempts failed: stop every planning agent, show the user the plan with "
    "`problems`, `agreements` and `blind_spots`, and ask whether they edit it, approve it as it "
    "is, or abort.",
    "user_edit": "The user's edit voided the pass: show them `problems`, let them mend or undo the "
    "edit, dictate a change, approve anyway or abort, and call plan_check after any change.",
}
_START_BOTH_VENDORS = (
    "Start any planner in `agents`, call plan_ask for the second planner until it is no longer "
    "thinking, and when both have finished call plan_check."
)
_IDLE_IS_NOT_DONE = "An idle agent has not finished: wait until it says that its file is complete."
_BASIS = (TASK, ARCHITECTURE)  # Every agent after the architect reads these.


class _Job(NamedTuple):
    agent: str
    reads: tuple[str, ...]
    writes: str
    problems: tuple[Problem, ...] = ()


def instructions(log: Log, files: dict[str, Document], state: Checked, has_agents: bool) -> Json:
    if state.stage == "questions":
        return {"questions": open_questions(files[ARCHITECTURE].text), "next": _NEXT["questions"]}
    if rules.is_for_the_user(state):
        return {**approval.common_ground(files[RESOLUTION].text), "next": _NEXT[state.stage]}

    second_plan = rules.second_plan(log, files)
    other_vendor = None if second_plan == AGGRESSIVE else log.vs[0]
    jobs = _jobs(state, files, second_plan)
    awaits_other_vendor = state.stage == "planners" and other_vendor and second_plan not in files
    steps = [_START_BOTH_VENDORS if awaits_other_vendor else _NEXT[state.stage]]
    if not jobs:
        return {"next": steps[0]}
    if other_vendor and any(job.agent == "debater" for job in jobs):
        steps.append(f"The second planner is {other_vendor}: only plan_ask reaches it.")
    return {
        "agents": [_agent(log, job, other_vendor, has_agents) for job in jobs],
        "next": " ".join([*steps, _IDLE_IS_NOT_DONE]),
    }


def _jobs(state: Checked, files: dict[str, Document], second_plan: str) -> list[_Job]:
    """Who works at this stage, in order."""
    master = (*_BASIS, RESOLUTION, MASTER_PLAN)
    if state.stage == "planners":
        return [job for job in _planners(second_plan) if job.writes not in files]
    if state.stage == "validator":
        return [_Job("validator", master, VALIDATION, state.problems)]
    if state.stage == "brief":
        return [_Job("synthesizer", master, BRIEF)]
    if state.stage == "revise" and state.validation:
        return [_Job("synthesizer", (*master, VALIDATION), MASTER_PLAN, state.problems)]
    return _authors(state, second_plan)


def _planners(second_plan: str) -> list[_Job]:
    """Another vendor's planner is not among them, since the lead does not spawn it."""
    planners = [_Job("planner-conservative", _BASIS, CONSERVATIVE)]
    if second_plan == AGGRESSIVE:
        planners.append(_Job("planner-aggressive", _BASIS, AGGRESSIVE))
    return planners


def _authors(state: Checked, second_plan: str) -> list[_Job]:
    """The author whose stage it is, and each one whose file has problems."""
    both_plans = (*_BASIS, CONSERVATIVE, second_plan)
    authors = [
        _Job("architect", (TASK,), ARCHITECTURE),
        _Job("debater", both_plans, RESOLUTION),
        _Job("synthesizer", (*both_plans, RESOLUTION), MASTER_PLAN),
    ]
    jobs = []
    for job in authors:
        own = tuple(problem for problem in state.problems if rules.author_of(problem) == job.agent)
        if own or job.agent == state.stage:
            jobs.append(job._replace(problems=own))
    return jobs


def _agent(log: Log, job: _Job, other_vendor: str | None, has_agents: bool) -> Json:
    folder = Path(log.start.plan.folder)
    prompt = (
        f"The project is {log.start.place.root}. In {folder}, read {', '.join(job.reads)}. "
        f"Write {folder / job.writes}, and no other file."
    )
    if job.problems:
        listed = "\n".join(f"- {problem.id}: {problem.reason}" for problem in job.problems)
        prompt += f" The last version has these problems; mend them:\n{listed}"
    prompt += f"\n\n{seats.roster(other_vendor)}"
    agent = {"name": job.agent, "writes": job.writes, "prompt": prompt}
    if not has_agents:
        agent["persona"] = prompts.persona(job.agent)
    return agent
