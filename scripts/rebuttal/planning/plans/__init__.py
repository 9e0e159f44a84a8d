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
from rebuttal.planning.plans.reading import Step, requirements, steps
from rebuttal.text import one_line

ARCHITECTURE, RESOLUTION, MASTER_PLAN = "architecture.md", "debate_resolution.md", "master-plan.md"
_FILES_FORM = "list only paths, and mark new ones like `Files: a.py, b.py (new)`"


NO_REQUIREMENTS = Problem(ARCHITECTURE, "numbers no requirement; start a line with R1, R2, …")


def check(architecture: str, resolution: str, plan: str, project: Path) -> list[Problem]:
    required, plan_steps = requirements(architecture), steps(plan)
    problems = [] if required else [NO_REQUIREMENTS]
    if not plan_steps:
        problems.append(Problem(MASTER_PLAN, "has no step; head each one like `### S1 Title`"))
    covered, dropped = {r for step in plan_steps for r in step.covers}, reading.dropped(plan)
    for name in required:
        if name not in covered and not dropped.get(name):
            state = "is dropped without a reason" if name in dropped else "is covered by no step"
            problems.append(
                Problem(name, f"{state}; cover it, or write `Dropped: {name} (reason)`")
            )
    problems += [Problem(name, "has no `Resolution:`") for name in reading.unresolved(resolution)]
    problems += _step_problems(plan_steps, set(required), project.resolve())
    problems += _circles(plan_steps)
    for title in ("Assumptions", "Rollback"):
        if not reading.has_section(plan, title):
            problems.append(Problem(title, f"the {title} section is missing or empty"))
    return problems


def _step_problems(plan_steps: list[Step], required: set[str], project: Path) -> Iterator[Problem]:
    names = [step.id for step in plan_steps]
    new_files = {path for step in plan_steps for path, is_new in step.files.items() if is_new}
    for position, step in enumerate(plan_steps):
        reasons = ["is the id of two steps"] if step.id in names[:position] else []
        if not step.covers:
            reasons.append("covers no requirement; add `Covers: R1`")
        reasons += [
            f"covers {r}, which {ARCHITECTURE} lacks" for r in step.covers if r not in required
        ]
        reasons += [f"comes after {s}, which does not exist" for s in step.after if s not in names]
        for path in step.files:
            real = Path(os.path.realpath(project / path.replace("\0", "")))
            if not real.is_relative_to(project) or re.match(r"~|[A-Za-z]:/", path):
                reasons.append(f"names {one_line(path)}, which lies outside the project")
            elif path not in new_files and not os.path.exists(real):
                reasons.append(f"names {one_line(path)}, which does not exist; {_FILES_FORM}")
        if is_blank(step.verify):
            reasons.append("has no way to verify it; add `Verify: COMMAND`")
        yield from (Problem(step.id, reason) for reason in reasons)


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
