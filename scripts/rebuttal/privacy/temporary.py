"""One temporary folder for the copies of all the user's reviews.

A sandbox is told what to hide when it starts. Hiding this folder also hides what a review that
starts later puts there.
"""

from __future__ import annotations

import os
import stat
import tempfile
from pathlib import Path


def copies_folder() -> Path:
    return Path(tempfile.gettempdir()).resolve() / f"rebuttal-copies-{os.getuid()}"


def make_inside(name: str) -> Path:
    """Make a folder in `copies_folder()`. Whoever leaves that empty should remove it."""
    parent = copies_folder()
    while True:
        parent.mkdir(mode=0o700, exist_ok=True)
        try:
            (parent / name).mkdir(mode=0o700)
        except FileNotFoundError:  # Another review has just removed the empty parent.
            continue
        break
    status = parent.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid():
        raise PermissionError(f"{parent} is not your own folder")
    return parent / name
