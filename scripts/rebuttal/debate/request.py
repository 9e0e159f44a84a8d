"""What a caller asks for, as they typed it. Both the tools and the commands build this."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rebuttal.model.replies import Proposal
from rebuttal.model.start import Seating
from rebuttal.session.subject import ChangeChoice


class Brief(NamedTuple):
    """What the caller puts before the models."""

    topic: str = ""
    context: str = ""
    move: Proposal = Proposal()  # the host's own view, if it comes with the start
    files: Sequence[str] = ()
    attachments: Sequence[str] = ()
    host_model: str = ""


class Pace(NamedTuple):
    """How many turns to spend. None leaves a choice to the settings."""

    quick: bool = False
    blind: bool | None = None
    rounds: int | None = None


@dataclass(frozen=True)
class Request:
    cwd: str | None
    change: ChangeChoice
    brief: Brief
    seating: Seating
    pace: Pace
    run: bool | None  # whether findings' scripts run; None leaves it to the settings


@dataclass(frozen=True)
class DebateRequest(Request):
    judge: bool = False
    position: str = ""
