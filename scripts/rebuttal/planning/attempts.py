"""Counts a plan's attempts. Only a version that was really judged uses one up.

The lead may call plan_check between two edits of one revision, so a new version alone costs
nothing, and neither does one that is plainly half revised.
"""

from __future__ import annotations

from rebuttal.model.events import Checked

LIMIT = 3


def number(history: list[Checked], plan: str, basis: str) -> int:
    """The attempt that this version of the plan belongs to."""
    judged = _judged(history)
    used = max((check.attempt for check in judged), default=0)
    same_plan = [check for check in judged if check.plan == plan]
    if basis:  # The debater or the architect must mend it, so their new file is the new attempt.
        same_plan = [check for check in same_plan if check.basis == basis]
    return used if same_plan else used + 1


def is_the_last(history: list[Checked], failure: Checked) -> bool:
    """Whether this failure uses up the last attempt."""
    return _judged([*history, failure])[-1].attempt >= LIMIT


def _judged(history: list[Checked]) -> list[Checked]:
    """The failures that used up an attempt."""
    failures = [check for check in history if check.stage in ("revise", "stuck")]
    judged = failures[:1]
    for earlier, later in zip(failures, failures[1:]):
        if not _is_repeat(earlier, later) and not _is_half_revised(earlier, later):
            judged.append(later)
    return judged


def _is_repeat(earlier: Checked, later: Checked) -> bool:
    is_same_version = (earlier.plan, earlier.basis) == (later.plan, later.basis)
    return is_same_version and earlier.validation == later.validation


def _is_half_revised(earlier: Checked, later: Checked) -> bool:
    """Neither case can recur for ever, so planning still ends."""
    if later.validation:
        return False
    if earlier.validation:  # The plan's form was sound until this revision began.
        return True
    return set(later.problems) < set(earlier.problems)
