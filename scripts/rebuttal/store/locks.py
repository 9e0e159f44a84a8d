"""File locks. The system drops one when its holder dies, so a held lock is a sign of life."""

from __future__ import annotations

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rebuttal.paths import open_private


def acquire(path: Path, *, shared: bool = False) -> int:
    """Wait for the lock. It lasts while any process has the returned descriptor open."""
    descriptor = open_private(path)
    fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
    return descriptor


@contextmanager
def holding(path: Path) -> Iterator[int]:
    descriptor = acquire(path)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def if_free(path: Path) -> Iterator[bool]:
    """Hold the lock if nobody else does, in any way, and say whether that was so."""
    descriptor = open_private(path)
    try:
        yield _try(descriptor, fcntl.LOCK_EX)
    finally:
        os.close(descriptor)


def is_held(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return not _try(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _try(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def await_release(path: Path, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while is_held(path) and time.monotonic() < deadline:
        time.sleep(0.01)
