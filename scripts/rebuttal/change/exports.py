"""Another version than the working tree, written out as a folder."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rebuttal.change import git
from rebuttal.errors import UsageError
from rebuttal.model.material import INDEX
from rebuttal.store import locks

_SUBMODULE_MODE = "160000"


def write(root: Path, version: str, folder: Path) -> None:
    """Write a commit's files, or the index's, into `folder`. `git archive` obeys export-ignore."""
    folder.mkdir(parents=True, exist_ok=True)
    checkout = ("checkout-index", "--all", f"--prefix={folder}/")
    if version == INDEX:
        # The flag fills in a sparse checkout. Git before 2.36 lacks it, and has no need.
        if git.attempt(root, *checkout, "--ignore-skip-worktree-bits") is None:
            git.git(root, *checkout)
    else:
        index = folder / ".rebuttal-index"
        git.git(
            root, "-c", "core.splitIndex=false", "read-tree", version, GIT_INDEX_FILE=str(index)
        )
        git.git(root, *checkout, GIT_INDEX_FILE=str(index))
        index.unlink()
    for name, commit in _submodules(root, version, folder):
        if _is_at_hand(root / name, commit):
            write(root / name, commit, folder / name)


def absent_submodules(root: Path, version: str, folder: Path) -> list[str]:
    """Those whose files the export lacks, because this machine does not have their commit."""
    listed = _submodules(root, version, folder)
    return [name for name, commit in listed if not _is_at_hand(root / name, commit)]


def _submodules(root: Path, version: str, folder: Path) -> Iterator[tuple[str, str]]:
    if not (folder / ".gitmodules").exists():
        return
    is_index = version == INDEX
    listing = ("ls-files", "--stage") if is_index else ("ls-tree", "-r", version)
    for entry in git.names(root, *listing):
        details, _, name = entry.partition("\t")
        if details.startswith(_SUBMODULE_MODE):
            yield name, details.split()[1 if is_index else 2]


def _is_at_hand(submodule: Path, commit: str) -> bool:
    return (submodule / ".git").exists() and bool(git.commit(submodule, commit))


def temporary(name: str) -> Path:
    """Outside the state folder, which the models cannot read."""
    chosen = os.environ.get("TMPDIR", "")
    return Path(chosen if os.path.isdir(chosen) else "/tmp").resolve() / f"rebuttal-{name}"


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
            self.folder.mkdir(mode=0o700)
        except FileExistsError as error:
            raise UsageError(f"{self.folder} is in the way. Remove it, or set TMPDIR.") from error

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def remove_if_idle(self) -> None:
        with locks.if_free(self._use) as is_idle:
            if is_idle:
                self.remove()
