"""Everything that can happen in a session.

Events are stored under their field names, so those must not change. A field's default is what a
session from an older release gets, if it was stored without that field.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Optional, Union

from rebuttal.model.checks import CheckResult
from rebuttal.model.findings import Ledger, Parked
from rebuttal.model.material import Coverage, Section, Snapshot, Target
from rebuttal.model.plans import Problem, Stage
from rebuttal.model.replies import Form, LogEntry, Reply
from rebuttal.model.start import (
    Host,
    HostSeat,
    Intent,
    Place,
    PlanOptions,
    Scope,
    ScriptPolicy,
    Seating,
    Terms,
)
from rebuttal.model.turns import Independence, Seat, Selection, Turn, Usage

Outcome = Literal[
    "consensus", "no_consensus", "stalemate", "single_round", "resolved", "unresolved"
]


@dataclass(frozen=True)
class Started:
    kind: str
    topic: str
    host: Host
    place: Place = field(default_factory=Place)
    seating: Seating = field(default_factory=Seating)
    terms: Terms = field(default_factory=Terms)
    scope: Scope = field(default_factory=Scope)
    scripts: ScriptPolicy = field(default_factory=ScriptPolicy)
    plan: PlanOptions = field(default_factory=PlanOptions)
    intent: Intent = field(default_factory=Intent)
    is_review: bool = False  # a review is stored as a kind of debate
    fingerprint: str = ""  # a stored review with the same one can be reused for a new request
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Configured:
    """The user changed an option after the session had started."""

    vs: Optional[str] = None
    validate: Optional[bool] = None


@dataclass(frozen=True)
class Material:
    """The diffs and files that are new to the models. At the start, that is all of them."""

    sections: tuple[Section, ...] = ()
    changed: tuple[str, ...] = ()
    target: Optional[Target] = None
    version: str = ""  # changes when a reviewed file does, or when other files are chosen
    snapshot: Optional[Snapshot] = None  # formats 1 and 2 have none
    parts: tuple[tuple[str, ...], ...] = ((),)  # the changed files in each part of a split change
    coverage: Coverage = field(default_factory=Coverage)
    lapsed: tuple[str, ...] = ()  # dismissed findings whose quoted code has changed
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Said:
    """The host sent a free-text message."""

    text: str
    vs: Optional[str] = None
    host: str = ""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Routed:
    """A reviewer was chosen for a seat's next turn."""

    seat: Seat
    provider: str
    selection: Selection
    independence: Independence = "unknown"
    model: Optional[str] = None
    reasoning: Optional[str] = None
    vendor: Optional[str] = None  # if the settings name it
    has_own_endpoint: bool = False
    warnings: tuple[str, ...] = ()

    @property
    def reviewer(self) -> str:
        return self.selection.selected_provider or self.provider


@dataclass(frozen=True)
class Asked:
    """A turn was sent to a CLI."""

    turn: Turn
    provider: str
    conversation: Optional[str] = None
    chars: int = 0


@dataclass(frozen=True)
class Answered:
    """A CLI or the host finished a turn."""

    turn: Turn
    form: Form
    reply: Reply
    warnings: tuple[str, ...] = ()
    # From the CLI that spoke. The host's own turns have no provider.
    provider: Optional[str] = None
    reviewer: Optional[str] = None  # if it is not the provider itself
    model: Optional[str] = None
    effort: Optional[str] = None
    is_default_effort: bool = False
    conversation: Optional[str] = None
    could_read: Optional[bool] = None
    read_fault: str = ""
    seconds: float = 0
    tokens: tuple[int, ...] = (0, 0, 0)
    usage: Optional[Usage] = None
    # What the protocol made of it. This is stored, so that no later release rewrites history.
    ledger: Optional[Ledger] = None
    entry: Optional[LogEntry] = None
    outcome: Optional[Outcome] = None
    must_restate: bool = False
    grounds: tuple[str, ...] = ()  # the serious findings that it upheld
    tree: str = ""  # the version against which its quotations were checked

    @property
    def reviewer_name(self) -> Optional[str]:
        """The name of the reviewer that answered, or None if the host did."""
        return self.reviewer or self.provider


@dataclass(frozen=True)
class Retrying:
    turn: Turn
    provider: str
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Forgotten:
    """The CLI no longer has the seat's conversation."""

    turn: Turn
    provider: str
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Abandoned:
    """A turn was cancelled before its CLI had answered."""

    turn: Turn
    provider: str
    conversation: Optional[str] = None


class Error(NamedTuple):
    kind: str
    message: str


@dataclass(frozen=True)
class TurnFailed:
    """A seat's turn failed. It gets no other until the session is resumed, but the rest go on."""

    turn: Turn
    error: Error
    provider: Optional[str] = None
    conversation: Optional[str] = None
    allowance_selection: Optional[Selection] = None


@dataclass(frozen=True)
class Recalled:
    """What a review takes over from the branch's last one."""

    ledger: Ledger
    session_id: str  # empty if there is none, and the findings come from other branches
    last_number: int  # ids of findings that were left behind are not given out again
    parked: tuple[Parked, ...] = ()
    fixed: Ledger = ()  # resolved in earlier reviews, and kept in case a fix is undone
    closed_claims: tuple[str, ...] = ()  # so that no other branch's review brings them back


@dataclass(frozen=True)
class Proved:
    """The scripts of the findings with these ids were run."""

    ledger: Ledger
    ids: tuple[str, ...]
    by_verify: bool = False


@dataclass(frozen=True)
class ChecksRan:
    results: tuple[CheckResult, ...]
    ledger: Ledger  # with the findings that they raised or closed


@dataclass(frozen=True)
class Dismissed:
    ledger: Ledger
    id: str
    reason: str
    tree: str = ""  # the version in which the user saw the finding


@dataclass(frozen=True)
class Compared:
    """How the user's files differ from the reviewed tree, at the moment an answer is given."""

    changed: tuple[str, ...] = ()
    problem: str = ""  # why they could not be compared


@dataclass(frozen=True)
class Checked:
    """Where planning stands. It is stored once there is a master plan."""

    stage: Stage
    attempt: int = 0
    passed: bool = False
    problems: tuple[Problem, ...] = ()
    plan: str = ""  # digest
    validation: str = ""  # the stamps of the files that were written for this plan
    brief: str = ""
    basis: str = ""  # the stamps of the plan's other files, if they are what it fails on


@dataclass(frozen=True)
class Approved:
    plan: str


@dataclass(frozen=True)
class Finished:
    outcome: Optional[Outcome] = None


@dataclass(frozen=True)
class Failed:
    error: Error
    turn: Optional[Turn] = None
    provider: Optional[str] = None
    conversation: Optional[str] = None
    allowance_selection: Optional[Selection] = None


@dataclass(frozen=True)
class Cancelled:
    """The user stopped the session."""


@dataclass(frozen=True)
class Resumed:
    judge: bool = False
    host_seat: Optional[HostSeat] = None


@dataclass(frozen=True)
class Closed:
    """The host ended the session, with its closing notes."""

    conclusion: str = ""
    root_cause: str = ""


Halt = Union[Finished, Failed, Cancelled]
Event = Union[
    Started,
    Configured,
    Material,
    Said,
    Routed,
    Asked,
    Answered,
    Retrying,
    Forgotten,
    Abandoned,
    TurnFailed,
    Recalled,
    Proved,
    ChecksRan,
    Dismissed,
    Compared,
    Checked,
    Approved,
    Finished,
    Failed,
    Cancelled,
    Resumed,
    Closed,
]
