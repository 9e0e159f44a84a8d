"""What a session is started with. The store writes these records as one flat object."""

from typing import Literal, NamedTuple, Optional

from rebuttal.model.findings import Check
from rebuttal.model.material import Target
from rebuttal.model.turns import Selection

HostSeat = Literal["host", "cli"]  # who plays the proposer


class Host(NamedTuple):
    """The CLI whose model is calling."""

    name: str
    is_present: bool = True  # if not, `name` only says whom to prefer for its seat
    model: str = ""
    seat: HostSeat = "host"
    wants_terse_results: bool = False


class Place(NamedTuple):
    """Where the session's files are. All is empty for a session without file access."""

    cwd: Optional[str] = None
    root: Optional[str] = None  # what the models may read, and what paths count from
    project: str = ""  # what the session is listed under
    hidden_paths: tuple[str, ...] = ()  # the team's


class Seating(NamedTuple):
    """Who is to argue against the host, and how."""

    vs: Optional[str] = None  # reviewers' names, with commas between
    model: Optional[str] = None
    reasoning: Optional[str] = None
    timeout: Optional[float] = None
    self_critique: Optional[Selection] = None  # set if no other model was available, and says why


class Terms(NamedTuple):
    """How the sides argue."""

    context: str = ""
    position: str = ""
    quick: bool = False
    blind: bool = False
    rounds: int = 1


class Scope(NamedTuple):
    """Which change and which files the models are shown."""

    diff: Optional[str] = None  # the target, as the user names it
    target: Optional[Target] = None
    branch: str = ""
    files: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    most_parts: int = 1
    is_default: bool = False  # the user named no target, so it is all that would be merged
    outputs: tuple[str, ...] = ()  # untracked files into which our own output is redirected
    remarks: tuple[str, ...] = ()  # what the user should know about this choice of versions
    newly_hidden: tuple[str, ...] = ()  # the team's hidden_paths that this very change adds
    audit: str = ""  # the path that is reviewed as it stands, from the project's top
    obstacle: str = ""  # if set, why none of the change may be sent to a model


class ScriptPolicy(NamedTuple):
    """Whether scripts may run, which, and where."""

    no_runs: str = ""  # why they are not run, if the call chose so
    must_run: bool = False  # the user's own flag, which outranks their settings
    checks: tuple[Check, ...] = ()  # those that are known before anyone is asked
    check_seconds: float = 600
    surroundings: str = ""  # what a probe found in the sandbox


class Intent(NamedTuple):
    """What a change is meant to do."""

    task: str = ""
    plan: str = ""
    focus: str = ""
    pull_request: str = ""  # its title and text

    @property
    def promises_something(self) -> bool:
        return bool(self.task or self.plan or self.pull_request)


class PlanOptions(NamedTuple):
    folder: str = ""
    validate: Optional[bool] = None
