"""What a change to a submodule changes within it. Git's own patch has only two ids."""

from __future__ import annotations

import re

from rebuttal.change import git
from rebuttal.change.freezing import FrozenChange
from rebuttal.privacy import masking
from rebuttal.privacy.denials import Denials

_MOST_FILES = 2_000  # more would never fit into one part


def is_moved_by(patch: git.Patch) -> bool:
    """Whether the patch adds a submodule, or takes one to another commit."""
    return bool(re.search(r"(?m)^(new file mode|index \S+) 160000$", patch.text))


def inner_patch(change: FrozenChange, name: str, denials: Denials) -> str | None:
    """The masked patches of its files, or None if they cannot all be had."""
    folder = change.trees.root / name
    old = change.trees.entries(change.base).get(name)
    new = change.trees.entries(change.tree)[name].id
    commits = [old.id, new] if old and old.is_submodule else [new]
    if not all(change.trees.has_submodule(name, commit) for commit in commits):
        return None
    sides = commits if len(commits) == 2 else [git.empty_tree(folder), new]
    if len(git.names(folder, "diff-tree", "-r", "--name-only", *sides)) > _MOST_FILES:
        return None
    texts = []
    for patch in git.patches(folder, *sides):
        if is_moved_by(patch):
            return None
        path = f"{name}/{patch.path}"
        if denials.withholds(path) or denials.withholds(f"{name}/{patch.old_path}"):
            texts.append(f"{path} has changed, and is withheld.\n")
        else:
            texts.append(f"{path}:\n{masking.mask(patch.text, path)}")
    return "".join(texts)


def absent(change: FrozenChange) -> list[str]:
    """Those whose files an export lacks, because this machine does not have their commit."""
    return [
        name
        for name, entry in change.trees.entries(change.tree).items()
        if entry.is_submodule and not change.trees.has_submodule(name, entry.id)
    ]
