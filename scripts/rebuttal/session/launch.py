"""Starts a session's worker as a process of its own."""

from __future__ import annotations

import subprocess
import sys

from rebuttal.paths import PACKAGE

PROGRAM = PACKAGE / "__main__.py"


def start_worker(session_id: str, lock: int) -> None:
    """The worker inherits the descriptor `lock`, and so holds that lock for as long as it lives."""
    worker = [sys.executable, "-S", "-Xutf8", str(PROGRAM), "_work", session_id]
    # The shell exits at once, so the worker is no child that a host could kill together with us.
    subprocess.run(
        ["/bin/sh", "-c", '"$@" &', "sh", *worker],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[lock],
        start_new_session=True,
        check=True,
    )
