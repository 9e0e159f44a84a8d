"""File locks. The system drops one when its holder dies, so a held lock is a sign of life."""

from __future__ import annotations

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rebuttal.paths import open_private


def acquire(path: Path) -> int:
    """Wait for the lock. It lasts while any process has the returned descriptor open."""
    descriptor = open_private(path)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    return descriptor


@contextmanager
def holding(path: Path) -> Iterator[int]:
    descriptor = acquire(path)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def is_held(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def await_release(path: Path, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while is_held(path) and time.monotonic() < deadline:
        time.sleep(0.01)
