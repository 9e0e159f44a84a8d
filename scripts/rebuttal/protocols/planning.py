"""Two-planner planning: from the files in a plan's folder to what the lead does next."""

from __future__ import annotations

from typing import NamedTuple

from rebuttal import plans
from rebuttal.errors import Json
from rebuttal.plans import ARCHITECTURE, MASTER_PLAN, RESOLUTION, Problem, reading
from rebuttal.store.events import Log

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


class Review(NamedTuple):
    """Where planning stands. Stored as a `checked` event once there is a master plan."""

    stage: str
    attempt: int = 0
    passed: bool = False
    problems: tuple[Problem, ...] = ()
    plan: str = ""  # digest
    validation: str = ""  # the stamps of the files that were written for this plan
    brief: str = ""


def second_plan(log: Log, files: dict[str, Document]) -> str:
    """The other vendor's plan, unless the host's own planner has stood in for it."""
    theirs = f"{log.option('vs') or 'aggressive'}_plan.md"
    return AGGRESSIVE if AGGRESSIVE in files and theirs not in files else theirs


def review(log: Log, files: dict[str, Document], problems: list[Problem]) -> Review:
    """`files` are those with any content; `problems` are from the mechanical checks."""
    if ARCHITECTURE not in files:
        return Review("architect")
    if MASTER_PLAN not in files and not reading.requirements(files[ARCHITECTURE].text):
        return Review("architect", problems=(plans.NO_REQUIREMENTS,))
    if RESOLUTION not in files:
        is_planned = CONSERVATIVE in files and second_plan(log, files) in files
        return Review("debater" if is_planned else "planners")
    if MASTER_PLAN not in files:
        return Review("synthesizer")

    plan, history = files[MASTER_PLAN], log.all("checked")
    # Once the user has been shown a plan, every later change is theirs.
    shown = next((check for check in history if check["passed"] or check["stage"] == "stuck"), None)
    attempt = shown["attempt"] if shown else len({plan.digest, *(c["plan"] for c in history)})
    is_users_edit = bool(shown and shown["plan"] != plan.digest)
    state = Review("", attempt, plan=plan.digest)

    if not problems and log.option("validate") is not False:
        report = _written_for(plan, files.get(VALIDATION), history, "validation")
        if not report:
            return state._replace(stage="validator")
        state = state._replace(validation=report.stamp)
        verdict = reading.verdict(report.text)
        if not verdict:
            unclear = Problem(VALIDATION, "needs one line, `Verdict: PASS` or `Verdict: FAIL`")
            return state._replace(stage="validator", problems=(unclear,))
        if verdict == "FAIL":
            problems = [Problem(VALIDATION, reading.failures(report.text))]
    if problems:
        stage = "stuck" if attempt >= ATTEMPTS else "revise"
        is_users = is_users_edit or (shown and shown["passed"])
        return state._replace(stage="user_edit" if is_users else stage, problems=tuple(problems))
    brief = brief_for(log, files)
    stage = "approval" if brief else "brief"
    return state._replace(stage=stage, passed=True, brief=brief.stamp if brief else "")


def brief_for(log: Log, files: dict[str, Document]) -> Document | None:
    """The brief, if it was written for the master plan as that now stands."""
    if MASTER_PLAN not in files:
        return None
    return _written_for(files[MASTER_PLAN], files.get(BRIEF), log.all("checked"), "brief")


def _written_for(
    plan: Document, file: Document | None, history: list[Json], key: str
) -> Document | None:
    """The file, unless it speaks of an earlier version of the plan."""
    if not file:
        return None
    if earlier := next((check for check in history if check[key] == file.stamp), None):
        return file if earlier["plan"] == plan.digest else None
    return file if file.written >= plan.written else None
