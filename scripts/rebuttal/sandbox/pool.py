"""The copies of one version. Each is made when a script needs it, and used again if it can be."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import Empty, Queue
from threading import Lock
from typing import NamedTuple

from rebuttal.sandbox import folders
from rebuttal.sandbox.pristine import Snapshot


class _Copy(NamedTuple):
    folder: Path
    snapshot: Snapshot
    remove: Callable[[], None]


class Pool:
    """`build` fills an empty folder. The copies lie in `parent`."""

    def __init__(self, parent: Path, build: Callable[[Path], None]) -> None:
        self._parent, self._build = parent, build
        self._idle: Queue[_Copy] = Queue()
        self._first_copy = Lock()
        self._seconds_to_make: float | None = None

    @contextmanager
    def pristine_copy(self) -> Iterator[Path]:
        # Only on Linux do all of a script's processes end with it. Elsewhere one that it detached
        # could go on writing in the copy.
        if sys.platform != "linux":
            with self._new_folder() as folder:
                yield folder
            return
        copy = self._take()
        try:
            yield copy.folder
        finally:
            self._idle.put(copy)

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().remove()

    def _take(self) -> _Copy:
        with self._first_copy:
            if self._seconds_to_make is None:
                began = time.monotonic()
                first = self._make()
                self._seconds_to_make = time.monotonic() - began
                return first
        # Waiting as long as a new copy would take gives a small project one for each script at
        # once, and a large project a second one only when its scripts are slow.
        try:
            used = self._idle.get(timeout=self._seconds_to_make)
        except Empty:
            return self._make()
        if used.snapshot.restore():
            return used
        used.remove()
        return self._make()

    def _make(self) -> _Copy:
        with ExitStack() as stack:
            folder = stack.enter_context(self._new_folder())
            snapshot = Snapshot(folder)
            return _Copy(folder, snapshot, stack.pop_all().close)

    @contextmanager
    def _new_folder(self) -> Iterator[Path]:
        with folders.for_one_copy(self._parent) as folder:
            self._build(folder)
            yield folder
