"""Which files differ between a target's two versions, whatever git was told to overlook."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from rebuttal.change import git
from rebuttal.errors import UsageError
from rebuttal.model.material import INDEX, WORKTREE, Target

_OUR_PLANS = "/.rebuttal/plans/"


class Changes(NamedTuple):
    patches: dict[str, git.Patch]
    untracked: list[str]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.patches, *self.untracked]))


def between(root: Path, target: Target) -> Changes:
    if target.tip == WORKTREE:
        return _in_worktree(root, target.base)
    if target.tip == INDEX and git.names(root, "ls-files", "--unmerged"):
        raise UsageError("The index has conflicts. Resolve them, or review the worktree.")
    sides = ("--cached", target.base) if target.tip == INDEX else (target.base, target.tip)
    return Changes({patch.path: patch for patch in git.patches(root, *sides)}, [])


def _in_worktree(root: Path, base: str) -> Changes:
    tagged = git.names(root, "ls-files", "-v", "--cached", "--others", "--exclude-standard")
    untracked = [e[2:] for e in tagged if e[0] == "?" and _OUR_PLANS not in f"/{e[2:]}"]
    # Marked assume-unchanged or skip-worktree. What a sparse checkout lacks is not deleted.
    overlooked = [
        entry[2:]
        for entry in tagged
        if entry[0] == "h" or (entry[0] in "Ss" and os.path.lexists(root / entry[2:]))
    ]
    patches = git.patches(root, base)
    deleted = {p.path for p in patches if "\ndeleted file mode" in p.text[: len(p.path) * 4 + 60]}
    new_names = [name for name in untracked if not name.endswith("/")] if deleted else []
    if overlooked or new_names:
        patches = _with_entries(root, base, [*overlooked, *new_names])
        # Git now sees a plain `mv` as a rename. What is simply new stays untracked.
        patched = {p.path for p in patches if p.old_path != p.path} | deleted
        untracked = [name for name in untracked if name not in patched]
        simply_new = set(untracked)
        patches = [patch for patch in patches if patch.path not in simply_new]
    return Changes({patch.path: patch for patch in patches}, untracked)


def _with_entries(root: Path, base: str, names: list[str]) -> list[git.Patch]:
    """The patches under a copy of the index in which git must look at these files afresh."""
    empty = git.git(root, "hash-object", os.devnull).strip()
    entries = "".join(f"100644 {empty}\t{name}\0" for name in names)
    with tempfile.TemporaryDirectory(prefix="rebuttal-") as place:
        copy = {"GIT_INDEX_FILE": os.path.join(place, "index")}
        index = root / git.git(root, "rev-parse", "--git-path", "index").removesuffix("\n")
        if index.exists():
            shutil.copy2(index, copy["GIT_INDEX_FILE"])
        plainly = ("-c", "core.splitIndex=false", "-c", "core.ignoreStat=false")
        update = (*plainly, "-c", f"core.hooksPath={place}", "update-index", "-z", "--index-info")
        git.run("git", root, *update, variables=copy, stdin=os.fsencode(entries))
        return git.patches(root, base, **copy)
