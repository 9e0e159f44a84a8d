"""From a target to a git tree that holds its tip as it is now, and never changes."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from rebuttal import limits
from rebuttal.change import git, omissions
from rebuttal.change.trees import Index, Trees
from rebuttal.errors import RebuttalError, UsageError
from rebuttal.model.material import INDEX, Omission, Snapshot, Target
from rebuttal.privacy.denials import Denials

_OUR_PLANS = "/.rebuttal/plans/"

# The letters of `git ls-files -v`. Lower case means that the file is also assumed unchanged.
_UNTRACKED = "?"
_CONFLICTED = "Mm"
_SKIP_WORKTREE = "Ss"
_ASSUME_UNCHANGED = "hs"


class FrozenChange:
    """The two trees that a review compares."""

    def __init__(self, trees: Trees, target: Target, snapshot: Snapshot, audit: str = "") -> None:
        """An `audit` confines it to one path."""
        self.audit = audit
        self.trees, self.target, self.snapshot = trees, target, snapshot
        self.base, self.tree = target.base, snapshot.tree
        self.unfrozen = dict(snapshot.unfrozen)  # the reason for each, by its path
        # An audit has no earlier version, so the rules that hold for it are the committed ones.
        self.rules_from = (snapshot.head or self.base) if audit else self.base

    @cached_property
    def patches(self) -> dict[str, git.Patch]:
        only = [self.audit] if self.audit else []
        return {patch.path: patch for patch in self.trees.patches(self.base, self.tree, only)}

    @cached_property
    def names(self) -> list[str]:
        """Every file of the change."""
        unfrozen = (name for name in self.unfrozen if is_within(name, self.audit))
        return list(dict.fromkeys([*self.patches, *unfrozen]))


def is_within(name: str, folder: str) -> bool:
    return folder in ("", ".") or f"{name}/".startswith(f"{folder}/")


def freeze(
    trees: Trees, target: Target, denials: Denials, outputs: Collection[str] = ()
) -> FrozenChange:
    """`outputs` are untracked files that are no part of the change."""
    if not target.is_uncommitted:
        tree = git.git(trees.root, "rev-parse", f"{target.tip}^{{tree}}").strip()
        return FrozenChange(trees, target, Snapshot(tree, head=target.tip))
    if target.tip == INDEX and git.names(trees.root, "ls-files", "--unmerged"):
        raise UsageError("The index has conflicts. Resolve them, or review the worktree.")
    head = git.commit(trees.root, "HEAD") or ""
    with explaining_failure(trees), trees.index() as index:
        _copy_users_index(trees.root, index)
        unfrozen = [] if target.tip == INDEX else _add_work(trees.root, index, denials, outputs)
        tree = index.git("write-tree", "--missing-ok").decode().strip()
    return FrozenChange(trees, target, Snapshot(tree, head, tuple(unfrozen)))


@contextmanager
def explaining_failure(trees: Trees) -> Iterator[None]:
    """For a block that writes in the store, where a failure is no fault of the user's call."""
    try:
        yield
    except (OSError, UsageError) as error:
        raise RebuttalError(
            "storage",
            f"The change could not be frozen in {trees.store}: {str(error).rstrip('.')}. Check "
            "that the disk has space, then try again. Earlier reviews are kept.",
        ) from error


def _copy_users_index(root: Path, index: Index) -> None:
    users = git.own_path(root, "index")
    if users.exists():
        shutil.copy2(users, index.file)  # git compares each file's time with that of the index


def _add_work(
    root: Path, index: Index, denials: Denials, outputs: Collection[str]
) -> list[Omission]:
    """Does what `git add -A` would, and returns the files that it left out."""
    tags = _tagged_files(index)
    _stop_overlooking(root, index, tags)
    index.git("update-index", "-q", "--unmerged", "--refresh")
    edited = set(index.names("diff-files", "--name-only", "--ignore-submodules=none"))
    untracked = _tagged_as(_UNTRACKED, tags)
    new = {name for name in untracked if _OUR_PLANS not in f"/{name}" and name not in outputs}

    deleted = {name for name in edited if _is_gone(root, name)}
    present = sorted({*edited, *new} - deleted)
    reasons = {name: _why_not_frozen(root, name, denials, is_new=name in new) for name in present}
    reasons.update(_past_the_limit(root, [name for name in present if not reasons[name]]))
    frozen = [name for name in present if reasons[name] in ("", omissions.DIRTY_SUBMODULE)]
    # A file that is left out keeps its entry, which must not be one of a conflict's three.
    conflicted = set(_tagged_as(_CONFLICTED, tags)) - set(frozen)

    if removed := deleted | conflicted:
        index.git("update-index", "--force-remove", "-z", "--stdin", names=removed)
    if frozen:
        adding = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        index.git(*adding, names=frozen, keeps_lfs=True)
    return [Omission(name, reason) for name, reason in reasons.items() if reason]


def _tagged_files(index: Index) -> dict[str, str]:
    """Every file that git does not ignore, with the letter that `git ls-files -v` gives it."""
    entries = index.names("ls-files", "-v", "--cached", "--others", "--exclude-standard")
    return {entry[2:]: entry[0] for entry in entries}


def _tagged_as(letters: str, tags: dict[str, str]) -> list[str]:
    return [name for name, tag in tags.items() if tag in letters]


def _stop_overlooking(root: Path, index: Index, tags: dict[str, str]) -> None:
    """Git never looks at files with these marks. What a sparse checkout lacks keeps its mark."""
    skipped = _tagged_as(_SKIP_WORKTREE, tags)
    marked = {
        "--no-assume-unchanged": _tagged_as(_ASSUME_UNCHANGED, tags),
        "--no-skip-worktree": [name for name in skipped if os.path.lexists(root / name)],
    }
    for flag, names in marked.items():
        if names:
            index.git("update-index", flag, "-z", "--stdin", names=names)


def _is_gone(root: Path, name: str) -> bool:
    path = root / name
    if os.path.realpath(path.parent) != str(path.parent):  # a link has replaced its folder
        return True
    return not (os.path.islink(path) or os.path.isfile(path) or os.path.lexists(path / ".git"))


def _why_not_frozen(root: Path, name: str, denials: Denials, *, is_new: bool) -> str:
    path = root / name
    if denials.withholds(name):
        return omissions.WITHHELD
    if path.is_symlink():
        return omissions.LINK if is_new else ""
    if path.is_dir() and is_new:
        return omissions.NESTED
    if path.is_dir():
        has_work = git.attempt(path, "status", "--porcelain", "--ignore-submodules=none")
        return omissions.DIRTY_SUBMODULE if has_work else ""
    if not os.access(path, os.R_OK):
        return omissions.UNREADABLE if path.exists() else ""
    return omissions.TOO_LARGE if size(path) > limits.FROZEN_FILE_BYTES else ""


def _past_the_limit(root: Path, names: list[str]) -> dict[str, str]:
    sizes = {name: size(root / name) for name in names}
    total, left_out = 0, {}
    for name in sorted(names, key=sizes.__getitem__):
        total += sizes[name]
        if total > limits.FROZEN_BYTES:
            left_out[name] = omissions.NOT_FROZEN
    return left_out


def size(path: Path) -> int:
    return os.lstat(path).st_size if os.path.lexists(path) else 0


def own_outputs(root: Path) -> tuple[str, ...]:
    """The untracked files that this process's stdout or stderr is redirected into."""
    streams = [os.fstat(descriptor) for descriptor in (1, 2)]
    files = [stream for stream in streams if stat.S_ISREG(stream.st_mode)]
    if not files:
        return ()
    untracked = git.names(root, "ls-files", "--others", "--exclude-standard")
    return tuple(
        name
        for name in untracked
        if os.path.isfile(root / name)
        and any(os.path.samestat(os.lstat(root / name), file) for file in files)
    )
