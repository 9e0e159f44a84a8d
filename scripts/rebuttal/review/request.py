"""What a caller asks of a review. Each front door parses its input into this once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rebuttal.debate.request import Request
from rebuttal.model.findings import Check


class Plan(NamedTuple):
    text: str = ""
    checks: Sequence[Check] = ()  # from its `Verify:` lines
    files: Sequence[Path] = ()  # that it was read from


class Purpose(NamedTuple):
    """What the change is for. None keeps what the last review was told, and empty clears it."""

    task: str | None = None
    plan: Plan | None = None
    focus: str | None = None


@dataclass(frozen=True)
class ReviewRequest(Request):
    purpose: Purpose = field(default_factory=Purpose)
    checks: Sequence[str] = ()  # commands that the user wants to pass
    audit: str | None = None  # a file or folder to review as it stands, in place of a change
    background: bool = False  # nobody stays to argue, so a CLI takes the host's seat
    is_terse: bool = False  # whether results leave out what the host has been told already
    fresh: bool = False  # whether to start over, without the branch's last review
    remembers: bool = True  # `debate --diff` neither recalls a review nor is recalled by one
