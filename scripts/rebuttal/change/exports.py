"""The folder in which reviewers work when the version under review is not the working tree."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rebuttal.errors import UsageError
from rebuttal.privacy.temporary import copies_folder, make_inside
from rebuttal.store import locks


def temporary(name: str) -> Path:
    """Outside the state folder, which the models cannot read, and where no script can look."""
    return copies_folder() / f"rebuttal-{name}"


class SharedExport:
    """A folder that a session's processes share, so that each version is written once."""

    def __init__(self, folder: Path, records: Path) -> None:
        self.folder = folder
        self._version, self._use = records / "export-version", records / "export-in-use"

    @contextmanager
    def holding(self, version: str, fill: Callable[[Path], None]) -> Iterator[Path]:
        use = locks.acquire(self._use, shared=True)
        try:
            with locks.holding(self._version):
                is_ours = self.folder.exists() and self.folder.lstat().st_uid == os.getuid()
                if not is_ours or self._version.read_text() != version:
                    self._version.write_text("")
                    self.remove()
                    self._make()
                    fill(self.folder)
                    self._version.write_text(version)
            yield self.folder
        finally:
            os.close(use)

    def _make(self) -> None:
        try:
            make_inside(self.folder.name)
        except FileExistsError as error:
            raise UsageError(f"{self.folder} is in the way. Remove it, or set TMPDIR.") from error

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        with suppress(OSError):  # another review is using it
            copies_folder().rmdir()

    def remove_if_idle(self) -> None:
        with locks.if_free(self._use) as is_idle:
            if is_idle:
                self.remove()
