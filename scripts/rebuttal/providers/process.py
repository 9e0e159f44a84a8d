"""Starting CLIs so that none can block on us, outlive us or run past its deadline."""

from __future__ import annotations

import json
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import NamedTuple

from rebuttal import limits
from rebuttal.errors import Json
from rebuttal.paths import open_private, write_private
from rebuttal.providers.base import Invocation, environment
from rebuttal.signals import signal_group
from rebuttal.store import locks
from rebuttal.text import json_object

STDOUT, STDERR = "stdout", "stderr"
_GRACE_SECONDS = 2
# Becomes the CLI, after leaving a guard in its process group. The guard reads a pipe from us;
# however we die, the pipe closes and the guard ends the group.
_GUARDED = """
exec 3<&0
(trap '' TERM; read -r _ <&3; kill -TERM 0; sleep 1; kill -KILL 0) >/dev/null 2>&1 &
input=$1; shift
exec "$@" <"$input" 3<&-
"""


class Exchange(NamedTuple):
    answers: dict[str, Json]
    complaint: str  # the error with which a CLI left before it had answered


def run_turn(
    invocation: Invocation,
    folder: Path,
    spool: Path,
    seconds: float,
    is_cancelled: Callable[[], bool],
) -> str:
    """Run a CLI with its output in `spool`. Returns exited, timeout, too_long or cancelled.

    The CLI inherits a lock on its stdout file, which tells recovery when the file is final.
    """
    write_private(spool / "stdin", invocation.stdin)
    with (
        locks.holding(spool / STDOUT) as stdout,
        open(open_private(spool / STDERR), "wb") as stderr,
    ):
        process = subprocess.Popen(
            [
                "/bin/sh",
                "-c",
                _GUARDED,
                "rebuttal-guard",
                str(spool / "stdin"),
                *invocation.arguments,
            ],
            cwd=folder,
            env=environment(**invocation.variables),
            stdin=PIPE,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        # `wait` with a timeout polls, which would add up to 50 ms to every turn.
        waiter = threading.Thread(target=process.wait, daemon=True)
        waiter.start()
        deadline = time.monotonic() + seconds
        with process:
            try:
                while True:
                    waiter.join(0.1)
                    size = os.fstat(stdout).st_size + os.fstat(stderr.fileno()).st_size
                    if size > limits.STREAM_BYTES:
                        return "too_long"
                    if not waiter.is_alive():
                        return "exited"
                    if time.monotonic() > deadline:
                        return "timeout"
                    if is_cancelled():
                        return "cancelled"
            finally:
                signal_group(process.pid, signal.SIGTERM)
                waiter.join(_GRACE_SECONDS)
                signal_group(process.pid, signal.SIGKILL)


def spooled(spool: Path) -> tuple[str, str]:
    """What a turn's CLI printed on stdout and stderr, once it has stopped."""
    locks.await_release(spool / STDOUT, _GRACE_SECONDS)

    def text(name: str) -> str:
        with suppress(FileNotFoundError), (spool / name).open("rb") as file:
            return file.read(limits.STREAM_BYTES).decode("utf-8", "replace")
        return ""

    return text(STDOUT), text(STDERR)


@contextmanager
def _helper(
    arguments: list[str], folder: Path, stdin: int, stderr: int
) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(
        arguments,
        cwd=folder,
        env=environment(),
        bufsize=0,
        stdin=stdin,
        stdout=PIPE,
        stderr=stderr,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            signal_group(process.pid, signal.SIGKILL)


def _chunks(process: subprocess.Popen[bytes], seconds: float) -> Iterator[bytes]:
    deadline, size = time.monotonic() + seconds, 0
    while process.stdout and size < limits.STREAM_BYTES:
        left = deadline - time.monotonic()
        if left <= 0 or not select.select([process.stdout], [], [], left)[0]:
            return
        if not (chunk := process.stdout.read(65536)):
            return
        size += len(chunk)
        yield chunk


def output(arguments: list[str], folder: Path, seconds: float) -> str:
    """What a short command prints in the time allowed, whatever its exit status."""
    with suppress(OSError), _helper(arguments, folder, DEVNULL, DEVNULL) as process:
        return b"".join(_chunks(process, seconds)).decode("utf-8", "replace")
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
    with suppress(OSError), _helper(arguments, folder, PIPE, subprocess.STDOUT) as process:
        if process.stdin:
            with suppress(BrokenPipeError):
                process.stdin.write("".join(json.dumps(m) + "\n" for m in messages).encode())
        pending = b""
        for chunk in _chunks(process, seconds):
            *lines, pending = (pending + chunk).split(b"\n")
            for line in (line.decode(errors="replace") for line in lines):
                # A wrapper's banner need not end its line.
                if message := json_object(line[max(line.find('{"'), 0) :]):
                    answers[str(answered_id(message))] = message
                else:
                    remarks.append(line)
            if wanted <= answers.keys():
                break
        # A CLI may be saving a refreshed login; let it leave by itself.
        if process.stdin:
            process.stdin.close()
        for _ in _chunks(process, 1):
            pass
    errors = "\n".join(remarks).partition("Error: ")[2]
    return Exchange(answers, "" if wanted <= answers.keys() else errors)
