"""What the runner needs from a CLI."""

from __future__ import annotations

import os
import re
import shutil
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

from rebuttal.errors import Json
from rebuttal.model.settings import Reviewer
from rebuttal.paths import stamp
from rebuttal.providers.allowance.readings import LOGGED_OUT, Reading, Window
from rebuttal.text import one_line

SEAT_VARIABLE = "REBUTTAL_SEAT"  # set for every CLI that we start, so that it cannot start us
# They tie a process to the host's session, and one of them lets it message the host.
_HOST_VARIABLES = (
    *("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_MESSAGING_"),
    *("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "CLAUDE_PLUGIN_", "CLAUDE_PROJECT_DIR", "AI_AGENT"),
    *("CODEX_THREAD_ID", "CODEX_SESSION_ID"),
)
NO_ANSWER = "did not say whether it can be isolated. Check that it starts, with `rebuttal doctor`"
_URL = re.compile(
    r"""
    ^(?P<scheme>\w+://)?
    (?:[^/?#]*@)?       # a user and password
    (?P<host>[^/?#]*)   # with its port
    .*
    """,
    re.VERBOSE | re.DOTALL,
)


class Request(NamedTuple):
    persona: str
    prompt: str
    schema: Json | None
    folder: Path
    reads_files: bool
    hidden: list[Path]
    web: bool
    model: str | None
    reasoning: str | None
    conversation: str | None
    turn_folder: Path  # for files that the CLI needs
    scratch: Path  # the one folder in which the seat's commands may write; it may not exist yet
    reviewer: Reviewer
    project: Path | None = None  # whose rules hold, also where `folder` is an export of it


class Invocation(NamedTuple):
    arguments: list[str]  # the executable first
    stdin: str
    variables: dict[str, str]


class Failure(NamedTuple):
    # login, model, usage_limit, network, timeout, lost_conversation, too_long, empty, isolation
    # or provider
    kind: str
    message: str
    fix: str = ""  # where the usual advice for its kind would not help
    pauses: tuple[float, ...] = ()  # the seconds to wait before each retry, where waiting can help


class Answer(NamedTuple):
    """What a CLI's output amounts to. With neither text nor failure, the stream just stopped."""

    text: str | None = None
    failure: Failure | None = None
    conversation: str | None = None
    model: str | None = None
    tokens: tuple[int, int, int] = (0, 0, 0)  # input, of which cached, output
    could_read: bool | None = None  # whether any of its reads worked; None if it tried none
    windows: tuple[Window, ...] = ()
    warnings: tuple[str, ...] = ()
    read_fault: str = ""  # why none of its reads worked
    effort: str | None = None  # the one that was used, where the CLI tells
    is_default_effort: bool = False  # nobody chose it


class Provider(ABC):
    name: str
    vendor: str  # of the models that match `model_pattern`
    oldest_version: str
    install_command: str
    login_command: str
    efforts: tuple[str, ...]
    model_pattern: str
    key_variable: str  # an API key here outranks the subscription
    login_variables: tuple[str, ...]  # others that decide which login is used
    counts_cumulatively = False  # whether `tokens` covers the whole conversation

    @abstractmethod
    def invocation(self, request: Request) -> Invocation:
        """How to run one isolated, read-only turn. Raises if isolation cannot be had."""

    def obstacle(self, folder: Path, reviewer: Reviewer, seconds: float = 30) -> str:
        """Why it cannot be isolated, with the fix, as a phrase to follow its name. Else empty."""
        return ""

    def refuse_if_misdirected(self, project: Path) -> None:
        """Raises if the project's own settings want this CLI's traffic to go somewhere else."""
        return

    def key_variable_of(self, reviewer: Reviewer, folder: Path) -> str:
        """The variable that the reviewer's own endpoint needs, if any."""
        return ""

    @abstractmethod
    def destination(self, reviewer: Reviewer) -> str:
        """A short name of where the reviewer's turns go."""

    @abstractmethod
    def read(self, stdout: str, stderr: str) -> Answer:
        """Make sense of a turn's output, which may be cut short or be nonsense."""

    @abstractmethod
    def allowance(self, folder: Path, seconds: float) -> Reading:
        """Ask the CLI about its login and allowance, with no model turn."""

    @abstractmethod
    def login_files(self) -> list[Path]:
        """Files that change with the login. Their times tell one login from the next."""

    @abstractmethod
    def configuration(self) -> Path:
        """The file that picks its model when nothing else does."""

    @abstractmethod
    def private_paths(self) -> list[Path]:
        """Where the CLI keeps logins and transcripts, which no seat may read."""

    def executable(self) -> str | None:
        found = shutil.which(self.name)
        return os.path.abspath(found) if found else None

    def login_mark(self) -> str:
        """Differs between logins as far as can be told without reading one."""
        variables = [name for name in (self.key_variable, *self.login_variables) if os.getenv(name)]
        return " ".join([*variables, *(f"{path}@{stamp(path)}" for path in self.login_files())])

    def logged_out(self, now: float) -> Reading:
        return Reading(LOGGED_OUT, now, note=f"is logged out (run `{self.login_command}`)")

    def key_outranks(self) -> str:
        return (
            f"{self.key_variable} outranks your {self.name} subscription, so the API key pays. "
            "Unset it to use the subscription."
        )


def environment(**variables: str) -> dict[str, str]:
    kept = {key: value for key, value in os.environ.items() if not key.startswith(_HOST_VARIABLES)}
    return {**kept, SEAT_VARIABLE: "1", **variables}


def origin(url: str) -> str:
    """A URL's scheme, host and port, without the parts that can hold a credential."""
    return _URL.sub(r"\g<scheme>\g<host>", url.strip())


def classify(message: str, patterns: dict[str, str]) -> Failure:
    """A failure of the first kind whose pattern is found in the message."""
    shown = one_line(_without_keys(message), 600)
    for kind, pattern in patterns.items():
        if re.search(pattern, message, re.IGNORECASE):
            return Failure(kind, shown)
    return Failure("provider", shown)


def _without_keys(message: str) -> str:
    """A server may quote the key that it refused, and a key's variable can have any name."""
    for name, value in os.environ.items():
        is_place = value.startswith("/") or "://" in value or name.upper().endswith("_PROXY")
        if len(value.strip()) >= 8 and not is_place:
            message = message.replace(value.strip(), f"${name}")
    return message
