"""Starts a session's worker as a process of its own."""

from __future__ import annotations

import sys

from rebuttal import processes
from rebuttal.paths import PACKAGE

PROGRAM = PACKAGE / "__main__.py"


def start_worker(session_id: str, lock: int) -> None:
    """The worker inherits the descriptor `lock`, and so holds that lock for as long as it lives."""
    worker = [sys.executable, "-S", "-Xutf8", str(PROGRAM), "_work", session_id]
    processes.detach(worker, inherits=lock)
