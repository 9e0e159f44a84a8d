"""What the runner needs from a CLI."""

from __future__ import annotations

import os
import re
import shutil
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

from rebuttal.allowance.readings import LOGGED_OUT, Reading, Window
from rebuttal.errors import Json
from rebuttal.model.settings import Reviewer
from rebuttal.paths import stamp

SEAT_VARIABLE = "REBUTTAL_SEAT"  # set for every CLI that we start, so that it cannot start us
# They tie a process to the host's session, and one of them lets it message the host.
_HOST_VARIABLES = (
    *("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_MESSAGING_"),
    *("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "CLAUDE_PLUGIN_", "CLAUDE_PROJECT_DIR", "AI_AGENT"),
    *("CODEX_THREAD_ID", "CODEX_SESSION_ID"),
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
    spool: Path  # for files that the CLI needs
    scratch: Path  # the one folder in which the seat's commands may write; it may not exist yet
    reviewer: Reviewer


class Invocation(NamedTuple):
    arguments: list[str]
    stdin: str
    variables: dict[str, str]


class Failure(NamedTuple):
    # login, model, usage_limit, network, timeout, lost_conversation, too_long, empty or provider
    kind: str
    message: str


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


class Provider(ABC):
    name: str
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
        """How to run one isolated, read-only turn."""

    @abstractmethod
    def read(self, stdout: str, stderr: str) -> Answer:
        """Make sense of a turn's output, which may be cut short or be nonsense."""

    @abstractmethod
    def allowance(self, folder: Path, seconds: float) -> Reading:
        """Ask the CLI about its login and allowance, with no model turn."""

    @abstractmethod
    def login_files(self) -> list[Path]:
        """Files that change with the login. We look at their times and never open them."""

    @abstractmethod
    def private_paths(self) -> list[Path]:
        """Where the CLI keeps logins and transcripts, which no seat may read."""

    def executable(self) -> str | None:
        found = shutil.which(self.name)
        return found and os.path.abspath(found)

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


def classify(message: str, patterns: dict[str, str]) -> Failure:
    kinds = (
        kind for kind, pattern in patterns.items() if re.search(pattern, message, re.IGNORECASE)
    )
    return Failure(next(kinds, "provider"), message)
