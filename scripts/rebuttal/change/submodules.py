"""What a change to a submodule changes within it. Git's own patch has only two ids."""

from __future__ import annotations

import re
from pathlib import Path

from rebuttal import limits
from rebuttal.change import git, legibility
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
        elif (text := _legible(folder, patch, sides[0], new)) is None:
            return None
        elif text:
            texts.append(f"{path}:\n{masking.mask(text, path)}")
        else:
            texts.append(f"{path} has changed, and is binary.\n")
    return "".join(texts)


def _legible(folder: Path, patch: git.Patch, old: str, new: str) -> str | None:
    """The patch as text. It is empty for a binary file, and None if the text is too large."""
    if not legibility.needs_rewriting(patch):
        return patch.text
    data = git.blob_start(folder, new, patch.path, limits.FROZEN_FILE_BYTES + 1)
    if legibility.is_binary(data):
        return ""
    text = legibility.text_of(patch.path, data)
    if len(data) > limits.FROZEN_FILE_BYTES or len(text) > limits.FILE_BYTES:
        return None
    return legibility.rewritten(patch, folder, old, text) or ""


def absent(change: FrozenChange) -> list[str]:
    """Those whose files an export lacks, because this machine does not have their commit."""
    return [
        name
        for name, entry in change.trees.entries(change.tree).items()
        if entry.is_submodule and not change.trees.has_submodule(name, entry.id)
    ]
