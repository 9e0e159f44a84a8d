"""The checks on a plan that need no model."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from rebuttal.model.plans import Problem
from rebuttal.planning.plans import reading
from rebuttal.planning.plans.outline import is_blank
from rebuttal.planning.plans.reading import requirements
from rebuttal.planning.plans.step_list import Step, steps
from rebuttal.text import one_line

ARCHITECTURE, RESOLUTION, MASTER_PLAN = "architecture.md", "debate_resolution.md", "master-plan.md"
_FILES_FORM = "list only paths, and mark new ones like `Files: a.py, b.py (new)`"
_HOME_OR_DRIVE = re.compile(r"~|[A-Za-z]:/")

NO_REQUIREMENTS = Problem(ARCHITECTURE, "numbers no requirement; start a line with R1, R2, …")


def check(architecture: str, resolution: str, plan: str, project: Path) -> list[Problem]:
    required, plan_steps = requirements(architecture), steps(plan)
    problems = [] if required else [NO_REQUIREMENTS]
    if not plan_steps:
        problems.append(Problem(MASTER_PLAN, "has no step; head each one like `### S1 Title`"))
    problems += _uncovered(required, plan_steps, reading.dropped(plan))
    problems += [Problem(name, "has no `Resolution:`") for name in reading.unresolved(resolution)]
    problems += _step_problems(plan_steps, set(required), project.resolve())
    problems += _circles(plan_steps)
    for title in ("Assumptions", "Rollback"):
        if not reading.has_section(plan, title):
            problems.append(Problem(title, f"the {title} section is missing or empty"))
    return problems


def _uncovered(
    required: list[str], plan_steps: list[Step], dropped: dict[str, bool]
) -> Iterator[Problem]:
    covered = {name for step in plan_steps for name in step.covers}
    for name in required:
        is_dropped_with_reason = dropped.get(name)
        if name in covered or is_dropped_with_reason:
            continue
        state = "is dropped without a reason" if name in dropped else "is covered by no step"
        yield Problem(name, f"{state}; cover it, or write `Dropped: {name} (reason)`")


def _step_problems(plan_steps: list[Step], required: set[str], project: Path) -> Iterator[Problem]:
    ids = [step.id for step in plan_steps]
    new_files = {path for step in plan_steps for path, is_new in step.files.items() if is_new}
    for position, step in enumerate(plan_steps):
        if step.id in ids[:position]:
            yield Problem(step.id, "is the id of two steps")
        yield from _reference_problems(step, required, ids)
        yield from _file_problems(step, new_files, project)
        if is_blank(step.verify):
            yield Problem(step.id, "has no way to verify it; add `Verify: COMMAND`")


def _reference_problems(step: Step, required: set[str], step_ids: list[str]) -> Iterator[Problem]:
    if not step.covers:
        yield Problem(step.id, "covers no requirement; add `Covers: R1`")
    for name in step.covers:
        if name not in required:
            yield Problem(step.id, f"covers {name}, which {ARCHITECTURE} lacks")
    for name in step.after:
        if name not in step_ids:
            yield Problem(step.id, f"comes after {name}, which does not exist")


def _file_problems(step: Step, new_files: set[str], project: Path) -> Iterator[Problem]:
    for path in step.files:
        real = Path(os.path.realpath(project / path.replace("\0", "")))
        if not real.is_relative_to(project) or _HOME_OR_DRIVE.match(path):
            yield Problem(step.id, f"names {one_line(path)}, which lies outside the project")
        elif path not in new_files and not os.path.exists(real):
            yield Problem(step.id, f"names {one_line(path)}, which does not exist; {_FILES_FORM}")


def _circles(plan_steps: list[Step]) -> Iterator[Problem]:
    graph = {step.id: step.after for step in plan_steps}
    while True:
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            for name in circle[:-1]:
                yield Problem(name, f"is in a circle of dependencies: {' → '.join(circle)}")
                del graph[name]
        else:
            return
