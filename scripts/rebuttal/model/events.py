"""Everything that can happen in a session. Defaults stand in for keys that format 1 lacks."""

from typing import Literal, NamedTuple, Optional, Union

from rebuttal.model.findings import Ledger
from rebuttal.model.material import Coverage, Section, Target
from rebuttal.model.plans import Problem, Stage
from rebuttal.model.replies import Form, LogEntry, Reply
from rebuttal.model.turns import Independence, Seat, Selection, Turn, Usage

Outcome = Literal[
    "consensus", "no_consensus", "stalemate", "single_round", "resolved", "unresolved"
]
HostSeat = Literal["host", "cli"]  # who plays the proposer


class Started(NamedTuple):
    kind: str  # names the protocol
    topic: str
    host: str
    has_host: bool = True  # if not, `host` only says whom to prefer for its seat
    host_model: str = ""
    host_seat: HostSeat = "host"
    context: str = ""
    position: str = ""
    quick: bool = False
    blind: bool = False
    rounds: int = 1
    self_critique: Optional[Selection] = None  # why nobody else could be seated
    timeout: Optional[float] = None
    vs: Optional[str] = None  # reviewers' names, with commas between
    model: Optional[str] = None
    reasoning: Optional[str] = None
    cwd: Optional[str] = None
    root: Optional[str] = None
    project: str = ""
    hidden_paths: tuple[str, ...] = ()  # the team's
    diff: Optional[str] = None
    target: Optional[Target] = None
    branch: str = ""
    files: tuple[str, ...] = ()
    is_review: bool = False
    paths: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    most_parts: int = 1
    no_runs: str = ""  # why reproductions are not run, if the call chose so
    must_run: bool = False  # the user's own flag, which outranks their settings
    fingerprint: str = ""  # of all that a stored review must share to stand in for a new one
    folder: str = ""  # of a plan
    validate: Optional[bool] = None
    warnings: tuple[str, ...] = ()


class Configured(NamedTuple):
    vs: Optional[str] = None
    validate: Optional[bool] = None


class Material(NamedTuple):
    """What is new to the models: at the start, everything."""

    sections: tuple[Section, ...] = ()
    changed: tuple[str, ...] = ()
    target: Optional[Target] = None
    version: str = ""  # changes when a reviewed file does, or when other files are chosen
    whole_version: str = ""  # changes when any file of the change does, chosen or not
    parts: tuple[tuple[str, ...], ...] = ((),)  # the changed files that each has been shown
    coverage: Coverage = Coverage()
    lapsed: tuple[str, ...] = ()  # dismissed findings whose quoted code has changed
    warnings: tuple[str, ...] = ()


class Said(NamedTuple):
    text: str
    vs: Optional[str] = None
    host: str = ""
    warnings: tuple[str, ...] = ()


class Routed(NamedTuple):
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


class Asked(NamedTuple):
    turn: Turn
    provider: str
    conversation: Optional[str] = None
    chars: int = 0


class Answered(NamedTuple):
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

    @property
    def sitter(self) -> Optional[str]:
        return self.reviewer or self.provider


class Retrying(NamedTuple):
    turn: Turn
    provider: str
    warnings: tuple[str, ...]


class Forgotten(NamedTuple):
    """The CLI no longer has the seat's conversation."""

    turn: Turn
    provider: str
    warnings: tuple[str, ...]


class Abandoned(NamedTuple):
    turn: Turn
    provider: str
    conversation: Optional[str] = None


class Error(NamedTuple):
    kind: str
    message: str


class TurnFailed(NamedTuple):
    """One seat is out until the session is resumed. The others go on."""

    turn: Turn
    error: Error
    provider: Optional[str] = None
    conversation: Optional[str] = None
    allowance_selection: Optional[Selection] = None


class Recalled(NamedTuple):
    """What a review takes over from the branch's last one."""

    ledger: Ledger
    session_id: str
    last_number: int  # ids of findings that were left behind are not given out again


class Proved(NamedTuple):
    ledger: Ledger
    ids: tuple[str, ...]
    by_verify: bool = False


class Dismissed(NamedTuple):
    ledger: Ledger
    id: str
    reason: str


class Checked(NamedTuple):
    """Where planning stands. It is stored once there is a master plan."""

    stage: Stage
    attempt: int = 0
    passed: bool = False
    problems: tuple[Problem, ...] = ()
    plan: str = ""  # digest
    validation: str = ""  # the stamps of the files that were written for this plan
    brief: str = ""
    basis: str = ""  # the stamps of the plan's other files, if they are what it fails on


class Approved(NamedTuple):
    plan: str


class Finished(NamedTuple):
    outcome: Optional[Outcome] = None


class Failed(NamedTuple):
    error: Error
    turn: Optional[Turn] = None
    provider: Optional[str] = None
    conversation: Optional[str] = None
    allowance_selection: Optional[Selection] = None


class Cancelled(NamedTuple):
    def __bool__(self) -> bool:
        """A tuple with no fields would be false, and `if log.halt` would miss it."""
        return True


class Resumed(NamedTuple):
    judge: bool = False
    host_seat: Optional[HostSeat] = None


class Closed(NamedTuple):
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
    Dismissed,
    Checked,
    Approved,
    Finished,
    Failed,
    Cancelled,
    Resumed,
    Closed,
]
