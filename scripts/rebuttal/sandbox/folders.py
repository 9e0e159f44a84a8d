"""The folders that scripts run in. None outlasts us, even if we are killed."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rebuttal import processes
from rebuttal.privacy import temporary


@contextmanager
def throwaway(parent: Path | None = None) -> Iterator[Path]:
    """A new private folder, by default in the temporary folder."""
    folder = Path(parent or tempfile.gettempdir()).resolve() / f"rebuttal-run-{_random_name()}"
    with processes.removing(folder):
        folder.mkdir(mode=0o700)
        yield folder


@contextmanager
def for_all_runs() -> Iterator[Path]:
    """A new folder that is hidden from the scripts of every review."""
    name = _random_name()
    with processes.removing(temporary.copies_folder() / name, and_empty_parent=True):
        yield temporary.make_inside(name)


@contextmanager
def for_one_copy(runs: Path) -> Iterator[Path]:
    """A new folder with a random name, inside one that cannot be listed.

    On macOS, Codex can hide only the copies that exist when a script starts. This keeps the
    script from finding a later one.
    """
    cover = runs / _random_name()
    folder = cover / _random_name()
    with processes.removing(cover):
        cover.mkdir(mode=0o300)
        folder.mkdir(mode=0o700)
        yield folder


def _random_name() -> str:
    return os.urandom(6).hex()
