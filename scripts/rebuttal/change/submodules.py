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
    texts = [_told(name, folder, patch, sides, denials) for patch in git.patches(folder, *sides)]
    return None if None in texts else "".join(filter(None, texts))


def _told(
    submodule: str, folder: Path, patch: git.Patch, sides: list[str], denials: Denials
) -> str | None:
    """What reviewers get of one file. None for a submodule within, and for text that is huge."""
    if is_moved_by(patch):
        return None
    path, (old, new) = f"{submodule}/{patch.path}", sides
    if denials.withholds(path) or denials.withholds(f"{submodule}/{patch.old_path}"):
        return f"{path} has changed, and is withheld.\n"
    if not legibility.needs_rewriting(patch):
        return f"{path}:\n{masking.mask(patch.text, path)}"

    binary = f"{path} has changed, and is binary.\n"
    data = git.blob_start(folder, new, patch.path, limits.FROZEN_FILE_BYTES + 1)
    if legibility.is_binary(data):
        return binary
    if len(data) > limits.FROZEN_FILE_BYTES:
        return None
    text = legibility.rewritten(patch, folder, old, legibility.text_of(patch.path, data))
    return f"{path}:\n{masking.mask(text, path)}" if text else binary


def absent(change: FrozenChange) -> list[str]:
    """Those whose files an export lacks, because this machine does not have their commit."""
    return [
        name
        for name, entry in change.trees.entries(change.tree).items()
        if entry.is_submodule and not change.trees.has_submodule(name, entry.id)
    ]
