"""From a `diff` argument to the two versions that it compares."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from rebuttal.errors import UsageError
from rebuttal.material import git
from rebuttal.text import dig, json_object, one_line

WORKTREE, INDEX = ":worktree", ":index"  # no ref starts with a colon
_CHOICES = "Use worktree, staged, a branch or commit, A..B, A...B or pr:N."


class Target(NamedTuple):
    """`base` is fixed at the start, so committing during a debate does not empty the diff."""

    base: str
    tip: str  # WORKTREE, INDEX or a commit
    follows: str = ""  # the branch whose new commits join a range

    def latest(self, root: Path) -> Target:
        moved = git.commit(root, self.follows) if self.follows else None
        return self._replace(tip=moved or self.tip)

    def patches(self, root: Path) -> list[git.Patch]:
        if self.tip == INDEX and git.names(root, "ls-files", "--unmerged"):
            raise UsageError("The index has conflicts. Resolve them, or review the worktree.")
        sides = {WORKTREE: [self.base], INDEX: ["--cached", self.base]}
        return git.patches(root, *sides.get(self.tip, [self.base, self.tip]))

    def untracked(self, root: Path) -> list[str]:
        if self.tip != WORKTREE:
            return []
        return git.names(root, "ls-files", "--others", "--exclude-standard")

    def export(self, root: Path, folder: Path) -> None:
        """Write the tip's files into `folder`. `git archive` would obey export-ignore."""
        checkout = ("checkout-index", "--all", f"--prefix={folder}/")
        if self.tip == INDEX:
            # The flag fills in a sparse checkout. Git before 2.36 lacks it, and has no need.
            if git.attempt(root, *checkout, "--ignore-skip-worktree-bits") is None:
                git.git(root, *checkout)
            return
        index = folder / ".rebuttal-index"
        git.git(root, "read-tree", self.tip, GIT_INDEX_FILE=str(index))
        git.git(root, *checkout, GIT_INDEX_FILE=str(index))
        index.unlink()


def repository(folder: Path) -> Path:
    try:
        return Path(git.git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")).resolve()
    except UsageError as error:
        if not shutil.which("git"):
            raise
        raise UsageError(
            f"{folder} is not a git repository that can be read, so it has no diff. "
            f"Name the files to review instead. ({error.message})"
        ) from error


def resolve(root: Path, name: str) -> Target:
    if name in ("worktree", "staged"):
        head = git.commit(root, "HEAD")
        base = head or git.git(root, "hash-object", "-t", "tree", os.devnull).strip()
        return Target(base, WORKTREE if name == "worktree" else INDEX)
    if name.lower().startswith("pr:"):
        return _pull_request(root, name[3:].strip().lstrip("#"))
    left, dots, right = name.partition("..." if "..." in name else "..")
    start, end = _commit(root, left or "HEAD"), _commit(root, right or "HEAD")
    base = start if dots == ".." else _merge_base(root, start, end)
    if not dots:
        return Target(base, WORKTREE)
    # The branch, not HEAD: switching branches must not look like a fix.
    branch = git.attempt(root, "rev-parse", "--symbolic-full-name", right or "HEAD") or ""
    return Target(base, end, branch if branch.startswith("refs/heads/") else "")


def _commit(root: Path, ref: str) -> str:
    if ref.startswith("-"):
        raise UsageError(f'"{one_line(ref)}" starts with "-", so it is no ref. {_CHOICES}')
    if found := git.commit(root, ref):
        return found
    if not git.commit(root, "HEAD"):
        raise UsageError("This repository has no commits yet. Use worktree or staged.")
    raise UsageError(f'Git knows no ref "{one_line(ref)}" here; it may need fetching. {_CHOICES}')


def _merge_base(root: Path, first: str, second: str) -> str:
    if base := git.attempt(root, "merge-base", first, second):
        return base
    raise UsageError(
        f"{first[:12]} and {second[:12]} have no common ancestor. "
        "In a shallow clone, run `git fetch --unshallow`; otherwise use A..B."
    )


def _pull_request(root: Path, number: str) -> Target:
    if not re.fullmatch(r"[0-9]+", number):
        raise UsageError('A pull request is named by its number, as in "pr:123".')
    answer = git.run("gh", root, "pr", "view", number, "--json", "baseRefOid,headRefOid,url")
    details = json_object(os.fsdecode(answer))
    base, head, url = (dig(details, str, key) for key in ("baseRefOid", "headRefOid", "url"))
    if not all(re.fullmatch(r"[0-9a-f]{40,64}", oid) for oid in (base, head)):
        raise UsageError(f"`gh pr view {number}` named no commits. Update gh.")
    for oid, source in ((head, f"refs/pull/{number}/head"), (base, base)):
        if not git.commit(root, oid):
            # Objects only: no branch, tag or FETCH_HEAD of the user's changes.
            quietly = ("--no-tags", "--no-write-fetch-head", "--refmap=", "--no-recurse-submodules")
            git.git(root, "fetch", *quietly, "--", _remote(root, url), source)
    return Target(_merge_base(root, _commit(root, base), _commit(root, head)), head)


def _remote(root: Path, pull_url: str) -> str:
    """The remote that has the pull request: in a fork, that is not origin."""
    owner_and_name = re.escape("/".join(pull_url.split("/")[3:5]))
    pattern = rf"(?im)^(\S+)\t\S*[:/]{owner_and_name}(?:\.git)?/? "
    match = re.search(pattern, git.git(root, "remote", "-v"))
    return match[1] if match else "origin"
