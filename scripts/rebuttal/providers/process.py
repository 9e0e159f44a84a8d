"""Running the CLIs so that none can block on us, outlive us or run past its deadline."""

from __future__ import annotations

import json
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rebuttal import limits, processes
from rebuttal.errors import Json
from rebuttal.paths import open_private, write_private
from rebuttal.providers.base import Invocation, environment
from rebuttal.store import locks
from rebuttal.text import after_banner, json_object

STDOUT, STDERR = "stdout", "stderr"
REPRIEVE = "reprieve"  # while a turn folder has this file, its CLI outlives a worker that dies


class Exchange(NamedTuple):
    answers: dict[str, Json]
    complaint: str  # the error with which a CLI left before it had answered


def run_turn(
    invocation: Invocation,
    folder: Path,
    turn_folder: Path,
    seconds: float,
    is_cancelled: Callable[[], bool],
) -> str:
    """Run a CLI with its output in `turn_folder`. Returns exited, timeout, too_long or cancelled.

    The CLI inherits a lock on its stdout file, which tells recovery when the file is final.
    """
    write_private(turn_folder / "stdin", invocation.stdin)
    with (
        locks.holding(turn_folder / STDOUT) as stdout,
        open(open_private(turn_folder / STDERR), "wb") as stderr,
        processes.guarded(
            invocation.arguments,
            folder,
            environment(**invocation.variables),
            stdin=turn_folder / "stdin",
            stdout=stdout,
            stderr=stderr.fileno(),
            stop_with=signal.SIGTERM,  # The CLI may be saving a refreshed login.
            reprieve=processes.Reprieve(turn_folder / REPRIEVE, seconds),
        ) as cli,
    ):
        deadline = time.monotonic() + seconds
        while True:
            has_exited = cli.wait(0.1)
            size = os.fstat(stdout).st_size + os.fstat(stderr.fileno()).st_size
            if size > limits.STREAM_BYTES:
                return "too_long"
            if has_exited:
                return "exited"
            if time.monotonic() > deadline:
                return "timeout"
            if is_cancelled():
                return "cancelled"


def is_reprieved(turn_folder: Path) -> bool:
    """Whether a CLI is still at work there, and is allowed to outlive its worker."""
    return (turn_folder / REPRIEVE).exists() and locks.is_held(turn_folder / STDOUT)


def saved_output(turn_folder: Path) -> tuple[str, str]:
    """What a turn's CLI printed on stdout and stderr, once it has stopped."""
    locks.await_release(turn_folder / STDOUT, processes.GRACE_SECONDS)

    def text(name: str) -> str:
        with suppress(FileNotFoundError), (turn_folder / name).open("rb") as file:
            return file.read(limits.STREAM_BYTES).decode("utf-8", "replace")
        return ""

    return text(STDOUT), text(STDERR)


def output(arguments: list[str], folder: Path, seconds: float) -> str:
    """What a short command prints in the time allowed, whatever its exit status."""
    with (
        suppress(OSError),
        processes.running(
            arguments,
            folder,
            environment(),
            stdin=processes.DEVNULL,
            stdout=processes.PIPE,
            stderr=processes.DEVNULL,
        ) as cli,
    ):
        return b"".join(_chunks(cli, seconds)).decode("utf-8", "replace")
    return ""


def exchange(
    arguments: list[str],
    folder: Path,
    seconds: float,
    messages: list[Json],
    answered_id: Callable[[Json], object],
    wanted: set[str],
) -> Exchange:
    """Send JSON lines, and collect the answers with the wanted ids that come in time."""
    answers: dict[str, Json] = {}
    remarks: list[str] = []
    with (
        suppress(OSError),
        processes.running(
            arguments,
            folder,
            environment(),
            stdin=processes.PIPE,
            stdout=processes.PIPE,
            stderr=processes.STDOUT,
        ) as cli,
    ):
        cli.write("".join(json.dumps(message) + "\n" for message in messages).encode())
        for line in _lines(cli, seconds):
            if message := json_object(after_banner(line)):  # A banner need not end its line.
                answers[str(answered_id(message))] = message
            else:
                remarks.append(line)
            if wanted <= answers.keys():
                break
        # A CLI may be saving a refreshed login; let it leave by itself.
        cli.close_stdin()
        for _ in _chunks(cli, 1):
            pass
    if wanted <= answers.keys():
        return Exchange(answers, "")
    _, _, complaint = "\n".join(remarks).partition("Error: ")
    return Exchange(answers, complaint)


def _lines(cli: processes.Child, seconds: float) -> Iterator[str]:
    pending = b""
    for chunk in _chunks(cli, seconds):
        *lines, pending = (pending + chunk).split(b"\n")
        for line in lines:
            yield line.decode(errors="replace")


def _chunks(cli: processes.Child, seconds: float) -> Iterator[bytes]:
    """Its output, until that ends, grows too long or the time is up."""
    deadline, size = time.monotonic() + seconds, 0
    while size < limits.STREAM_BYTES:
        left = deadline - time.monotonic()
        if left <= 0:
            return
        chunk = cli.read(left)
        if not chunk:
            return
        size += len(chunk)
        yield chunk
