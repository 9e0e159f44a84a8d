"""What the user sees before approving a plan, and what the lead is told afterwards."""

from __future__ import annotations

import os
from pathlib import Path

from rebuttal.errors import Json
from rebuttal.model.events import Checked
from rebuttal.planning.plans import MASTER_PLAN, outline, step_list
from rebuttal.planning.rules import BRIEF

_AGREEMENTS = r"(?:points of |areas of )?agreements?"
_BLIND_SPOTS = r"blind[- ]?spots?(?: \w+)?"
_ANY_SECTION = rf"{_AGREEMENTS}|{_BLIND_SPOTS}|(?:points of )?disagreements?"
_THEN_VERIFY = (
    "run each `verify` and the project's checks, and offer a review of the change against the "
    "plan (review_start, with `folder` as plan)."
)


def common_ground(resolution: str) -> Json:
    """What the planners agreed on and what they missed, in the debater's words."""
    lines = outline.lines(resolution)
    return {
        "agreements": _section(lines, _AGREEMENTS),
        "blind_spots": _section(lines, _BLIND_SPOTS),
    }


def _section(lines: list[outline.Line], title: str) -> str:
    for index, line in enumerate(lines):
        if label := outline.labelled(line, title):
            return "\n".join([label.value, *_text_under(line, lines[index + 1 :])]).strip()
    return ""


def _text_under(title: outline.Line, below: list[outline.Line]) -> list[str]:
    text = []
    for line in below:
        is_next_label = not line.is_item and outline.labelled(line, _ANY_SECTION)
        if outline.ends_section(title, line) or is_next_label:
            break
        text.append(line.raw)
    return text


def afterwards(state: Checked, plan: str, project: Path, changed: list[str]) -> Json:
    """`changed` are the files that have changed since the approval."""
    steps = step_list.steps(plan)
    planned = _planned_paths(steps, project)
    unplanned = [file for file in changed if not any(_is_in(file, path) for path in planned)]
    untouched = [path for path in planned if not any(_is_in(file, path) for file in changed)]
    return {
        "phase": "done",
        "stage": "approved",
        "passed": state.passed,
        "attempt": state.attempt,
        "problems": [problem._asdict() for problem in state.problems],
        "verify": [{"id": step.id, "verify": step.verify} for step in steps],
        "unplanned_files": unplanned,
        "untouched_files": untouched,
        "next": _next_step(state, has_begun=bool(changed)),
    }


def _planned_paths(steps: list[step_list.Step], project: Path) -> list[str]:
    """Each path that a step names, once, and spelt as the changed files are."""
    named = (os.path.relpath(project / path, project) for step in steps for path in step.files)
    return list(dict.fromkeys(named))


def _is_in(file: str, path: str) -> bool:
    """A step may name a file or a folder."""
    return f"{file}/".startswith(f"{path}/")


def _next_step(state: Checked, *, has_begun: bool) -> str:
    if has_begun:
        return (
            "Finish any step that is left, tell the user of `unplanned_files` and "
            f"`untouched_files`, {_THEN_VERIFY}"
        )
    return (
        f"Implement from {_source(state)}; when that is done, call plan_check for "
        f"`unplanned_files` and `untouched_files`, {_THEN_VERIFY}"
    )


def _source(state: Checked) -> str:
    if state.stage == "approval":
        return BRIEF
    if state.stage in ("validator", "brief"):
        return f"{MASTER_PLAN}, since the user's edit has outdated the brief"
    return f"{MASTER_PLAN}, which did not pass (see `problems`)"
