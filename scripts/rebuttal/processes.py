"""Starts every process that Rebuttal runs. The functions differ in how long it may live."""

from __future__ import annotations

import os
import select
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

# Where a child's stream can go, besides an open file descriptor.
PIPE, DEVNULL, STDOUT = subprocess.PIPE, subprocess.DEVNULL, subprocess.STDOUT
GRACE_SECONDS = 2  # between the signal that asks a child to stop and SIGKILL

# Both scripts read a pipe from us, which closes however we die.
#
# This one leaves a guard in its process group, and then becomes the command. Its arguments are the
# signal that stops the group, the file for stdin, a reprieve's file and seconds, and the command.
# After its signal the guard waits for less than GRACE_SECONDS, so whoever finds us dead and waits
# that long knows that a group without a reprieve has ended.
_GUARD = """
exec 3<&0
(
  trap '' TERM
  read -r _ <&3
  left=$4
  while [ -e "$3" ] && [ "$left" -gt 0 ] && kill -0 $$; do sleep 1; left=$((left - 1)); done
  kill -s "$1" 0; sleep 1; kill -s KILL 0
) >/dev/null 2>&1 &
exec <"$2" 3<&-
shift 4
exec "$@"
"""
# This one removes a folder. If we died, it first gives our children a moment to die too. It changes
# the mode of folders only, because a file may be a hard link to one of the user's. A second
# argument names a folder to remove afterwards, if it is empty.
_SWEEPER = """
trap '' HUP INT TERM
read -r _ || sleep 1
for _ in 1 2 3 4 5; do
  rm -rf "$1" && break
  find "$1" -type d ! -perm -700 -exec chmod u+rwx {} ';'
done
[ -z "$2" ] || rmdir "$2"
"""


class TimedOut(Exception):
    """A command was killed because it had not finished in time."""


class Finished(NamedTuple):
    exit: int
    stdout: bytes
    stderr: bytes


class Reprieve(NamedTuple):
    """If we are killed, a command may go on while `file` exists, for so long at most."""

    file: Path
    seconds: float


class Child:
    """A running process. To read from it or write to it, start it with PIPE for that stream."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process

    def wait(self, seconds: float) -> bool:
        """Whether it has exited, after waiting at most this long."""
        try:
            self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return False
        return True

    def read(self, seconds: float) -> bytes | None:
        """The next piece of its output: empty at the end, and None if nothing came in time."""
        assert self._process.stdout
        is_ready = select.select([self._process.stdout], [], [], seconds)[0]
        if not is_ready:
            return None
        return os.read(self._process.stdout.fileno(), 65536)

    def write(self, data: bytes) -> None:
        """A child that has already left is no error here, since its output says why it left."""
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(data)

    def close_stdin(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def signal_group(self, number: signal.Signals) -> None:
        """Signal it together with all that it started."""
        with suppress(ProcessLookupError, PermissionError):  # macOS says EPERM of a dead group.
            os.killpg(self._process.pid, number)


def run(
    arguments: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    *,
    stdin: bytes = b"",
    seconds: float | None = None,
) -> Finished:
    """Run a tool such as git to its end. Raises FileNotFoundError or TimedOut.

    It stays in our process group, so it keeps the user's terminal and Ctrl-C reaches it.
    """
    try:
        done = subprocess.run(
            arguments,
            cwd=folder,
            env=variables,
            input=stdin,
            capture_output=True,
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise TimedOut from error
    return Finished(done.returncode, done.stdout, done.stderr)


@contextmanager
def running(
    arguments: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    *,
    stdin: int,
    stdout: int,
    stderr: int,
) -> Iterator[Child]:
    """Start a command in a process group of its own, which is killed when the block ends."""
    with subprocess.Popen(
        arguments,
        cwd=folder,
        env=variables,
        bufsize=0,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
    ) as process:
        child = Child(process)
        try:
            yield child
        finally:
            child.signal_group(signal.SIGKILL)


@contextmanager
def guarded(
    arguments: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    *,
    stdin: Path,
    stdout: int,
    stderr: int,
    stop_with: signal.Signals,
    reprieve: Reprieve | None = None,
) -> Iterator[Child]:
    """As `running`, but the group also ends if we are killed.

    Either way it gets `stop_with` first, and SIGKILL after a moment's grace.
    """
    signal_name = stop_with.name.removeprefix("SIG")
    spared = [str(reprieve.file), str(int(reprieve.seconds))] if reprieve else ["", "0"]
    command = [
        "/bin/sh",
        "-c",
        _GUARD,
        "rebuttal-guard",
        signal_name,
        str(stdin),
        *spared,
        *arguments,
    ]
    with running(command, folder, variables, stdin=PIPE, stdout=stdout, stderr=stderr) as child:
        try:
            yield child
        finally:
            child.signal_group(stop_with)
            child.wait(GRACE_SECONDS)


def detach(arguments: Sequence[str], *, inherits: int) -> None:
    """Start a command that outlives us. Of our file descriptors it has only `inherits`."""
    # The shell exits at once, so the command is no child that a host could kill together with us.
    subprocess.run(
        ["/bin/sh", "-c", '"$@" &', "sh", *arguments],
        stdin=DEVNULL,
        stdout=DEVNULL,
        stderr=DEVNULL,
        pass_fds=[inherits],
        start_new_session=True,
        check=True,
    )


@contextmanager
def removing(folder: Path, *, and_empty_parent: bool = False) -> Iterator[None]:
    """Remove a folder when the block ends, or when we are killed."""
    parent = str(folder.parent) if and_empty_parent else ""
    with subprocess.Popen(
        ["/bin/sh", "-c", _SWEEPER, "rebuttal-sweeper", folder, parent],
        cwd="/",
        env={"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])},
        stdin=PIPE,
        stdout=DEVNULL,
        stderr=DEVNULL,
        start_new_session=True,
    ) as sweeper:
        try:
            yield
        finally:
            sweeper.communicate(b"\n")
