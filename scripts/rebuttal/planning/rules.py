"""Two-planner planning: from the files in a plan's folder to what the lead does next."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from rebuttal.advocate import discussion
from rebuttal.model.events import Answered, Approved, Checked, Configured
from rebuttal.model.log import Log
from rebuttal.model.plans import Problem, Stage
from rebuttal.model.turns import Seat
from rebuttal.planning import attempts, plans
from rebuttal.planning.plans import ARCHITECTURE, MASTER_PLAN, RESOLUTION, reading
from rebuttal.planning.plans.questions import open_questions
from rebuttal.session.moves import Grade, Move

PLANNER = Seat("planner")
TASK, CONSERVATIVE, AGGRESSIVE = "task.md", "conservative_plan.md", "aggressive_plan.md"
VALIDATION, BRIEF = "plan_validation.md", "architecture-handoff.md"
_SHOWN_TO_THE_USER: tuple[Stage, ...] = ("approval", "stuck", "user_edit")


class Document(NamedTuple):
    text: str
    digest: str
    written: int  # nanoseconds

    @property
    def stamp(self) -> str:
        """It differs when the same words are written again."""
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


def author_of(problem: Problem) -> str:
    """The agent that has to mend it."""
    if problem.id == ARCHITECTURE:
        return "architect"
    return "debater" if problem.id.startswith("D") else "synthesizer"


def check(log: Log, files: dict[str, Document], problems: list[Problem]) -> Checked:
    """`files` are those with any content; `problems` are from the mechanical checks."""
    if early := _before_the_plan(log, files):
        return early
    history = log.all(Checked)
    plan, basis = files[MASTER_PLAN].digest, _basis(files, problems)
    final = _end_of_attempts(history)
    attempt = final.attempt if final else attempts.number(history, plan, basis)
    state = Checked("validator", attempt, plan=plan, basis=basis)
    if problems:
        return _failed(history, state, problems)
    if not _wants_validator(log):
        return _passed(log, files, state)

    report = _validation_for(log, files)
    if not report:
        return state
    state = replace(state, validation=report.stamp)
    verdict = reading.verdict(report.text)
    if not verdict:
        unclear = Problem(VALIDATION, "needs one line, `Verdict: PASS` or `Verdict: FAIL`")
        return replace(state, problems=(unclear,))
    if verdict == "FAIL":
        return _failed(history, state, [Problem(VALIDATION, reading.failures(report.text))])
    return _passed(log, files, state)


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


def _basis(files: dict[str, Document], problems: list[Problem]) -> str:
    """The stamps of the architect's and the debater's files, if the plan fails on those."""
    if all(author_of(problem) == "synthesizer" for problem in problems):
        return ""
    return f"{files[ARCHITECTURE].stamp} {files[RESOLUTION].stamp}"


def _end_of_attempts(history: list[Checked]) -> Checked | None:
    """The check at which the plan passed or got stuck. Every later change is the user's."""
    return next((check for check in history if check.passed or check.stage == "stuck"), None)


def _failed(history: list[Checked], state: Checked, problems: list[Problem]) -> Checked:
    failure = replace(state, stage="revise", problems=tuple(problems))
    final = _end_of_attempts(history)
    if final and (final.passed or final.plan != failure.plan):
        return replace(failure, stage="user_edit")
    if final or attempts.is_the_last(history, failure):
        return replace(failure, stage="stuck")
    return failure


def _passed(log: Log, files: dict[str, Document], state: Checked) -> Checked:
    if brief := brief_for(log, files):
        return replace(state, stage="approval", passed=True, brief=brief.stamp)
    return replace(state, stage="brief", passed=True)


def _wants_validator(log: Log) -> bool:
    """The user's latest choice holds."""
    choices = [log.start.plan.validate, *(event.validate for event in log.all(Configured))]
    return next((choice for choice in reversed(choices) if choice is not None), True)


def _validation_for(log: Log, files: dict[str, Document]) -> Document | None:
    """The validator's report, if it was written for the master plan as that now stands."""
    plans_by_stamp = {check.validation: check.plan for check in reversed(log.all(Checked))}
    return _if_current(files.get(VALIDATION), files[MASTER_PLAN], plans_by_stamp)


def brief_for(log: Log, files: dict[str, Document]) -> Document | None:
    """The brief, if it was written for the master plan as that now stands."""
    if MASTER_PLAN not in files:
        return None
    plans_by_stamp = {check.brief: check.plan for check in reversed(log.all(Checked))}
    return _if_current(files.get(BRIEF), files[MASTER_PLAN], plans_by_stamp)


def _if_current(
    file: Document | None, plan: Document, plans_by_stamp: dict[str, str]
) -> Document | None:
    """A file belongs to the plan that it was first seen with. A new one must be the younger."""
    if not file:
        return None
    if file.stamp in plans_by_stamp:
        return file if plans_by_stamp[file.stamp] == plan.digest else None
    return file if file.written >= plan.written else None


def is_for_the_user(state: Checked) -> bool:
    return state.stage in _SHOWN_TO_THE_USER


def may_approve(log: Log, state: Checked) -> bool:
    """A user who has seen the plan may edit it and approve at once, with no new validation."""
    if state.stage in ("validator", "brief"):
        return any(is_for_the_user(check) for check in log.all(Checked))
    return is_for_the_user(state)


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
