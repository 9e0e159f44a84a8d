"""What lies in the project's folder and will not be merged.

Reviewers read the live folder, where a file that git ignores looks like any other.
"""

from __future__ import annotations

import itertools
import os
from pathlib import Path

from rebuttal.change import git
from rebuttal.model.material import Section
from rebuttal.privacy.denials import Denials
from rebuttal.text import clip

_CHARS = 1_000
_FEW = 5  # a folder with more files is named in their place
_LEAD = "Git ignores these, so they will not be merged, though you can read them: "


def section(root: Path, denials: Denials) -> Section | None:
    listing = ("--others", "--ignored", "--exclude-standard", "--directory")
    names = [n for n in git.names(root, "ls-files", *listing) if "__pycache__" not in n]
    names = [name for name in names if os.path.lexists(root / name)]
    # What was written last is the most likely to belong to the change.
    names.sort(key=lambda name: os.lstat(root / name).st_mtime, reverse=True)
    spelt_out = (file for name in names[:100] for file in _files_if_few(root, name))
    shown = [name for name in dict.fromkeys(spelt_out) if not denials.withholds(name.rstrip("/"))]
    return Section("ignored", "", clip(_LEAD + ", ".join(shown), _CHARS)) if shown else None


def _files_if_few(root: Path, name: str) -> list[str]:
    if not name.endswith("/"):
        return [name]
    inside = (Path(folder, file) for folder, _, files in os.walk(root / name) for file in files)
    first = [str(path.relative_to(root)) for path in itertools.islice(inside, _FEW + 1)]
    return first if len(first) <= _FEW else [name]
