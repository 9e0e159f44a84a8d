"""Starts a worker's process. Started early, it loads while its caller prepares the turn."""

from __future__ import annotations

import fcntl
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from rebuttal.paths import PACKAGE, open_private, state_folder
from rebuttal.signals import signal_group

PROGRAM = PACKAGE / "__main__.py"  # to run a folder, Python first loads more of itself
_GO = b"go"


class Standby:
    """A worker that waits to be told to go. It has a lock file, under a spare name so far."""

    def __init__(self, session_id: str) -> None:
        self._spare = state_folder() / "running" / f".standby-{os.urandom(8).hex()}"
        self._lock = os.fdopen(open_private(self._spare))
        theirs, ours = os.pipe()
        self._pipe = os.fdopen(ours, "wb", buffering=0)
        command = [sys.executable, "-S", "-Xutf8", str(PROGRAM), "_work", session_id]
        # The shell exits at once, so the worker is no child that a host could kill with us.
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", '"$@" &', "sh", *command, str(theirs), str(self._spare)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[theirs, self._lock.fileno()],
            start_new_session=True,
        )
        os.close(theirs)

    def go(self, lock: Path) -> None:
        """From now on the worker holds `lock`, for as long as it lives."""
        with self._pipe, self._lock, suppress(BrokenPipeError):  # the free lock tells of its death
            fcntl.flock(self._lock, fcntl.LOCK_EX)
            self._spare.replace(lock)
            self._pipe.write(_GO)
        self._shell.wait()

    def dismiss(self) -> None:
        """Unless it has been told to go."""
        if self._shell.returncode is None:
            with self._pipe, self._lock:
                signal_group(self._shell.pid, signal.SIGKILL)
            self._shell.wait()
            self._spare.unlink(missing_ok=True)


def is_told_to_go(pipe: str, spare: str) -> bool:
    """The worker's side. If its caller died first, there is only the spare file to remove."""
    with open(int(pipe), "rb") as file:
        word = file.read()
    Path(spare).unlink(missing_ok=True)
    return word == _GO
