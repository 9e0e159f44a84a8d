"""Two-planner planning: from the files in a plan's folder to what the lead does next."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from rebuttal.advocate import discussion
from rebuttal.model.events import Answered, Approved, Checked, Configured
from rebuttal.model.log import Log
from rebuttal.model.plans import Problem, Stage
from rebuttal.model.turns import Seat
from rebuttal.planning import plans
from rebuttal.planning.plans import ARCHITECTURE, MASTER_PLAN, RESOLUTION, reading
from rebuttal.planning.plans.questions import open_questions
from rebuttal.session.moves import Grade, Move

PLANNER = Seat("planner")
TASK, CONSERVATIVE, AGGRESSIVE = "task.md", "conservative_plan.md", "aggressive_plan.md"
VALIDATION, BRIEF = "plan_validation.md", "architecture-handoff.md"
ATTEMPTS = 3


class Document(NamedTuple):
    text: str
    digest: str
    written: int  # nanoseconds

    @property
    def stamp(self) -> str:
        return f"{self.digest}:{self.written}"


def next_move(log: Log) -> Move:
    """Only the other vendor's planner is ours to run; the lead spawns the rest."""
    if log.last(Answered):
        return discussion.answer_messages(log, PLANNER, "planner-aggressive", "answer_debater")
    hides = (log.start.plan.folder,)  # it holds the other planner's plan
    return discussion.answer_messages(log, PLANNER, "planner-aggressive", "plan", hides)


def second_plan(log: Log, files: dict[str, Document]) -> str:
    """The other vendor's plan, unless the host's own planner has stood in for it."""
    theirs = f"{log.vs[0]}_plan.md" if log.vs else AGGRESSIVE
    return AGGRESSIVE if AGGRESSIVE in files and theirs not in files else theirs


def check(log: Log, files: dict[str, Document], problems: list[Problem]) -> Checked:
    """`files` are those with any content; `problems` are from the mechanical checks."""
    if early := _before_the_plan(log, files):
        return early
    plan, history = files[MASTER_PLAN], log.all(Checked)
    # A failure that the debater or the architect must mend leaves the master plan as it was.
    is_theirs = any(problem.id == ARCHITECTURE or problem.id[0] == "D" for problem in problems)
    basis = " ".join(files[name].stamp for name in (ARCHITECTURE, RESOLUTION)) * is_theirs
    # Once the user has been shown a plan, every later change is theirs.
    shown = next((check for check in history if check.passed or check.stage == "stuck"), None)
    tried = {(check.plan, check.basis) for check in history}
    is_new = (plan.digest, basis) not in tried and (basis or plan.digest not in dict(tried))
    attempt = shown.attempt if shown else max([0, *(c.attempt for c in history)]) + bool(is_new)
    state = Checked("validator", attempt, plan=plan.digest, basis=basis)

    if not problems and _is_validated(log):
        stamps = {check.validation: check.plan for check in reversed(history)}
        report = _written_for(plan, files.get(VALIDATION), stamps)
        if not report:
            return state
        state = replace(state, validation=report.stamp)
        verdict = reading.verdict(report.text)
        if not verdict:
            unclear = Problem(VALIDATION, "needs one line, `Verdict: PASS` or `Verdict: FAIL`")
            return replace(state, problems=(unclear,))
        if verdict == "FAIL":
            problems = [Problem(VALIDATION, reading.failures(report.text))]
    if problems:
        stage: Stage = "stuck" if attempt >= ATTEMPTS else "revise"
        is_users = shown and (shown.passed or shown.plan != plan.digest)
        return replace(state, stage="user_edit" if is_users else stage, problems=tuple(problems))
    if brief := brief_for(log, files):
        return replace(state, stage="approval", passed=True, brief=brief.stamp)
    return replace(state, stage="brief", passed=True)


def _before_the_plan(log: Log, files: dict[str, Document]) -> Checked | None:
    if ARCHITECTURE not in files:
        return Checked("architect")
    if MASTER_PLAN not in files and not reading.requirements(files[ARCHITECTURE].text):
        return Checked("architect", problems=(plans.NO_REQUIREMENTS,))
    if RESOLUTION not in files:
        written = {CONSERVATIVE, second_plan(log, files)} & files.keys()
        if not written and open_questions(files[ARCHITECTURE].text):
            return Checked("questions")
        return Checked("debater" if len(written) == 2 else "planners")
    return None if MASTER_PLAN in files else Checked("synthesizer")


def _is_validated(log: Log) -> bool:
    choices = [log.start.plan.validate, *(event.validate for event in log.all(Configured))]
    return next((choice for choice in reversed(choices) if choice is not None), True)


def brief_for(log: Log, files: dict[str, Document]) -> Document | None:
    """The brief, if it was written for the master plan as that now stands."""
    if MASTER_PLAN not in files:
        return None
    stamps = {check.brief: check.plan for check in reversed(log.all(Checked))}
    return _written_for(files[MASTER_PLAN], files.get(BRIEF), stamps)


def _written_for(plan: Document, file: Document | None, stamps: dict[str, str]) -> Document | None:
    """The file, unless it speaks of another version of the plan. `stamps` lead to those."""
    if not file:
        return None
    is_current = (
        stamps[file.stamp] == plan.digest if file.stamp in stamps else file.written >= plan.written
    )
    return file if is_current else None


def approval_of(log: Log, plan: str) -> Checked | None:
    """The check at which the user approved the plan with this digest, if they did."""
    latest = approved = None
    for event in log.events:
        if isinstance(event, Checked):
            latest = event
        elif isinstance(event, Approved):
            approved = latest if event.plan == plan else None
    return approved


def grade(log: Log) -> Grade:
    latest = log.last(Checked)
    return "pass" if latest and latest.passed else "fail"
