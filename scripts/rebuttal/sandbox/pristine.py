"""Bringing a folder back to how it was before a hostile script ran in it."""

from __future__ import annotations

import hashlib
import mmap
import os
import shutil
import stat
import sys
import tempfile
import time
from pathlib import Path

_CLOCK_TICK_SECONDS = 0.02


class Snapshot:
    """What a folder holds now. No method follows a link."""

    def __init__(self, folder: Path) -> None:
        self._top = str(folder)
        self._must_read_files = not _ctime_shows_every_write(folder.parent)
        self._fingerprints: dict[str, tuple[object, ...]] = {}
        self._children: dict[str, set[str]] = {}
        self._record(self._top)

    def restore(self) -> bool:
        """Remove what was added. Returns False if anything else has changed."""
        try:
            return self._restore(self._top)
        except (OSError, RecursionError):  # A script can lock its files, or nest them endlessly.
            return False

    def _record(self, path: str) -> None:
        status = os.lstat(path)
        self._fingerprints[path] = self._fingerprint(path, status)
        if stat.S_ISDIR(status.st_mode):
            self._children[path] = set(os.listdir(path))
            for name in self._children[path]:
                self._record(f"{path}/{name}")

    def _restore(self, path: str) -> bool:
        if self._fingerprint(path, os.lstat(path)) != self._fingerprints[path]:
            return False
        if path not in self._children:
            return True
        for added in set(os.listdir(path)) - self._children[path]:
            remove(f"{path}/{added}")
        return all(self._restore(f"{path}/{name}") for name in self._children[path])

    def _fingerprint(self, path: str, status: os.stat_result) -> tuple[object, ...]:
        identity = (status.st_ino, status.st_mode, status.st_uid, status.st_gid)
        if stat.S_ISDIR(status.st_mode):
            # A folder's times move whenever a file is added, so they say nothing.
            return (*identity, _extended_attributes(path))
        stamps = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if self._must_read_files and stat.S_ISREG(status.st_mode):
            return (*identity, *stamps, _digest(path))
        return (*identity, *stamps)


def remove(path: str | Path) -> None:
    """Remove a file, a link or a whole folder, if there is one."""
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


def _ctime_shows_every_write(folder: Path) -> bool:
    """Some file systems count whole seconds, and tmpfs overlooks a write through mmap."""
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        file.write(b"a")
        before = os.fstat(file.fileno()).st_ctime_ns
        time.sleep(_CLOCK_TICK_SECONDS)
        with mmap.mmap(file.fileno(), 1) as memory:
            memory[0] += 1
        after = os.fstat(file.fileno()).st_ctime_ns
    counts_whole_seconds = after % 1_000_000_000 == 0
    return after != before and not counts_whole_seconds


def _extended_attributes(folder: str) -> dict[str, bytes]:
    """A default ACL is one, and would set the mode of the next script's files."""
    if sys.platform != "linux":
        return {}
    try:
        return {name: os.getxattr(folder, name) for name in os.listxattr(folder)}
    except OSError:  # The file system has none.
        return {}


def _digest(path: str) -> bytes:
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(65536):
            digest.update(chunk)
    return digest.digest()
