"""A branch's real parent: where its own work begins."""

from __future__ import annotations

import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rebuttal.change import git
from rebuttal.errors import UsageError
from rebuttal.text import dig, json_object

_TRUNK_NAMES = ("main", "master", "trunk", "develop")  # the likeliest default first
_USUAL_REMOTES = ("upstream", "origin")
_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/"
_GH_SECONDS = 5
_MOST_COMMITS = 5_000  # searched for a branch's own


class Parent(NamedTuple):
    name: str  # as the user would type it
    base: str  # the fork point


class Branches:
    """The repository's branches, and what they say about each other."""

    def __init__(self, root: Path) -> None:
        self.root = root
        fields = "--format=%(refname) %(symref) %(upstream)"
        listed = git.git(root, "for-each-ref", fields, _LOCAL, _REMOTE).splitlines()
        rows = [line.split(" ") for line in listed]
        self._refs = [ref for ref, symref, _ in rows if not symref]
        self._remote_heads = [symref for _, symref, _ in rows if symref.startswith(_REMOTE)]
        self._upstreams = {ref: upstream for ref, _, upstream in rows if upstream}

    def _sources(self) -> list[str]:
        """The remotes that work comes from and is merged to. A deployment's remote is none."""
        present = list(dict.fromkeys(_remote_of(r) for r in self._refs if r.startswith(_REMOTE)))
        tracked = [self._upstreams.get(_LOCAL + name, "") for name in _TRUNK_NAMES]
        trusted = [
            *_USUAL_REMOTES,
            *(_remote_of(ref) for ref in tracked if ref.startswith(_REMOTE)),
        ]
        sources = [remote for remote in dict.fromkeys(trusted) if remote in present]
        has_local_trunk = any(_LOCAL + name in self._refs for name in _TRUNK_NAMES)
        return sources if sources or has_local_trunk else present

    def remote_copies(self, name: str) -> list[str]:
        refs = [f"{_REMOTE}{remote}/{name}" for remote in self._sources()]
        return [ref for ref in refs if ref in self._refs]

    def on_any_remote(self, name: str) -> list[str]:
        return [ref for ref in self._refs if ref.startswith(_REMOTE) and _name_of(ref) == name]

    def copies(self, name: str) -> list[str]:
        """The branches that go by this name, here and on the remotes that count."""
        exact = [ref for ref in (_LOCAL + name, _REMOTE + name) if ref in self._refs]
        return exact + self.remote_copies(name)

    def trunk_names(self) -> list[str]:
        """The default branch first."""
        sources = self._sources()
        named = [r for remote in sources for r in self._remote_heads if _remote_of(r) == remote]
        names = dict.fromkeys([*map(_name_of, named), *_TRUNK_NAMES])
        return [name for name in names if self.copies(name)]

    def lack_the_trunk_of(self, branch: str) -> bool:
        """Whether they come from a remote but include no trunk, as in a clone of one branch."""
        if self.trunk_names() or not any(ref.startswith(_REMOTE) for ref in self._refs):
            return False
        # The branch on which the repository began is its trunk, whatever it is called.
        return not any("(initial)" in deed for _, deed in self._reflog(_LOCAL + branch)[:1])

    def parent(self, branch: str, tip: str = "HEAD", *, asks_github: bool = False) -> Parent | None:
        """None for a trunk that has no remote, and for a branch whose origin nothing tells."""
        trunks = self.trunk_names()
        if branch in trunks and (self.remote_copies(branch) or branch == trunks[0]):
            # Without a remote that counts, any other still tells which commits are unpushed.
            return self._nearest(self.remote_copies(branch) or self.on_any_remote(branch), tip)
        named = self._named_parent(branch, asks_github) if branch else None
        if named and (found := self._fork_from_named(branch, named, tip)):
            return found
        return self._fork_from_a_trunk(branch, tip) or self._created_from(branch, tip)

    def _fork_from_named(self, branch: str, name: str, tip: str) -> Parent | None:
        cut_from = [ref for ref in self._trunk_cut_from(branch) if _name_of(ref) == name]
        return self._nearest(self._as_a_base(name) + cut_from, tip)

    def _fork_from_a_trunk(self, branch: str, tip: str) -> Parent | None:
        names = [name for name in self.trunk_names() if name != branch]
        refs = [ref for name in names for ref in self._as_a_base(name)]
        default, others = refs[:1], refs[1:]
        # Work is often pushed to a fork's main or merged into develop, to try it out.
        untouched = [ref for ref in others if not self.holds_work_of(branch, ref)]
        return self._nearest(default + untouched + self._trunk_cut_from(branch), tip)

    def _trunk_cut_from(self, branch: str) -> list[str]:
        """The remote trunk that the branch began on, if any. A fork's source may have any name."""
        entries = self._reflog(_LOCAL + branch) if branch else []
        source = entries[0][1].removeprefix("branch: Created from ") if entries else ""
        ref = _REMOTE + source.removeprefix(_REMOTE)
        is_trunk = ref in self._refs and _name_of(ref) in _TRUNK_NAMES
        return [ref] if is_trunk and not self.holds_work_of(branch, ref) else []

    def _as_a_base(self, name: str) -> list[str]:
        """A local trunk's unpushed commits would be merged with the branch, so they are no base."""
        remotes = self.remote_copies(name)
        return remotes if remotes and name in self.trunk_names() else self.copies(name)

    def _named_parent(self, branch: str, asks_github: bool) -> str | None:
        if configured := git.attempt(self.root, "config", f"branch.{branch}.gh-merge-base"):
            return configured
        if asks_github and (merged_into := _base_of_pull_request(self.root)):
            return merged_into
        upstream = self._upstreams.get(_LOCAL + branch, "")
        if upstream not in self._refs or _name_of(upstream) == branch:
            return None
        is_parent = upstream.startswith(_LOCAL) or not self._is_pushed_to(branch, upstream)
        return _name_of(upstream) if is_parent else None

    def _is_pushed_to(self, branch: str, upstream: str) -> bool:
        """An upstream under another name may be the branch's own copy."""
        name = _name_of(upstream)
        is_another_branchs = _LOCAL + name in self._refs or name in self.trunk_names()
        was_pushed = any("by push" in deed for _, deed in self._reflog(upstream))
        if was_pushed and not is_another_branchs:
            return True
        return self._was_once_called(branch, name) or self.holds_work_of(branch, upstream)

    def _was_once_called(self, branch: str, name: str) -> bool:
        """A trunk that is renamed to keep its commits apart still has the trunk for a parent."""
        deeds = [deed for _, deed in self._reflog(_LOCAL + branch)]
        was_renamed = any(deed.startswith(f"Branch: renamed {_LOCAL}{name} to ") for deed in deeds)
        return was_renamed and name not in self.trunk_names()

    def holds_work_of(self, branch: str, revisions: str) -> bool:
        """Whether this ref or range has a commit that was made on the branch."""
        own: set[str] = set()
        for commit, deed in self._reflog(_LOCAL + branch if branch else "HEAD"):
            # A rebase counts only once the branch has had something of its own to carry.
            if deed.startswith(("commit", "cherry-pick")) or (own and "rebase" in deed):
                own.add(commit)
        if not own:
            return False
        listed = git.attempt(self.root, "rev-list", f"--max-count={_MOST_COMMITS}", revisions, "--")
        return not own.isdisjoint((listed or "").split())

    def _reflog(self, ref: str) -> list[tuple[str, str]]:
        """Each commit that the ref has named and how it came to, oldest first."""
        plainly = ("--no-show-signature", "--format=%H %gs")
        printed = git.attempt(self.root, "log", "--walk-reflogs", *plainly, ref, "--") or ""
        entries = (line.partition(" ") for line in reversed(printed.splitlines()))
        return [(commit, deed) for commit, _, deed in entries]

    def _nearest(self, refs: list[str], tip: str) -> Parent | None:
        heads = with_merge_in_progress(self.root, tip)
        forks = [(ref, git.attempt(self.root, "merge-base", ref, *heads)) for ref in refs]
        parents = [Parent(ref.split("/", 2)[2], base) for ref, base in forks if base]
        if refs and not parents and is_shallow(self.root):
            raise UsageError(
                f"This clone is too shallow to tell where the work forks from {_name_of(refs[0])}. "
                "Run `git fetch --unshallow`, or name a target."
            )
        if len(parents) < 2:
            return parents[0] if parents else None
        return min(parents, key=lambda parent: commits_between(self.root, parent.base, *heads))

    def _created_from(self, branch: str, tip: str) -> Parent | None:
        entries = self._reflog(_LOCAL + branch) if branch else []
        if not entries or not entries[0][1].startswith("branch: Created"):
            return None
        commit, deed = entries[0]
        source = _REMOTE + deed.removeprefix("branch: Created from ").removeprefix(_REMOTE)
        if source in self.on_any_remote(branch):
            return None  # It was checked out from its own copy, which has its earlier commits.
        return Parent(commit[:12], commit) if git.is_ancestor(self.root, commit, tip) else None


def with_merge_in_progress(root: Path, tip: str) -> list[str]:
    """In the middle of a merge, the working tree descends from what is being merged too."""
    merging = git.commit(root, "MERGE_HEAD") if tip == "HEAD" else None
    return [tip, merging] if merging else [tip]


def commits_yet_to_rebase(root: Path) -> int:
    """How many commits a rebase that has stopped half way has still to apply."""
    todo = git.own_path(root, "rebase-merge/git-rebase-todo")
    if not todo.is_file():
        return 0
    return len(re.findall(rb"(?m)^[a-z]+ (?:-[cC] )?[0-9a-f]{4,}\b", todo.read_bytes()))


def commits_between(root: Path, base: str, *tips: str) -> int:
    return int(git.git(root, "rev-list", "--count", f"^{base}", *tips, "--"))


def is_shallow(root: Path) -> bool:
    return git.attempt(root, "rev-parse", "--is-shallow-repository") == "true"


def _base_of_pull_request(root: Path) -> str | None:
    """Offline, logged out or without a pull request, the other rules decide."""
    if not shutil.which("gh"):
        return None
    with suppress(UsageError):
        question = ("pr", "view", "--json", "baseRefName,state")
        details = json_object(
            git.run("gh", root, *question, seconds=_GH_SECONDS).decode(errors="replace")
        )
        if dig(details, str, "state") not in ("CLOSED", "MERGED"):
            return str(dig(details, str, "baseRefName"))
    return None


def _remote_of(ref: str) -> str:
    return ref.split("/")[2]


def _name_of(ref: str) -> str:
    """Without the remote's name."""
    return ref.removeprefix(_LOCAL) if ref.startswith(_LOCAL) else ref.split("/", 3)[-1]
