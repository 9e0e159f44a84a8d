"""From a `diff` argument to the two versions that it compares."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rebuttal.change import git, parents
from rebuttal.change.parents import Branches
from rebuttal.errors import UsageError
from rebuttal.model.material import INDEX, WORKTREE, Target
from rebuttal.text import dig, json_object, one_line, plural

LEAVES_OUT = "This leaves out"  # how the remark on a target that lacks commits begins
NO_PARENT = (
    "There is no default branch, main or master to compare this branch with, so its commits are "
    "left out. Name a base, or HEAD~1..HEAD for the last commit."
)
NO_TRUNK = (
    "This clone lacks the remote's default branch. To get it, run `git remote set-branches origin "
    "'*'; git fetch origin; git remote set-head origin --auto`."
)
_CHOICES = "Use worktree, staged, a branch or commit, A..B, A...B or pr:N."


class Chosen(NamedTuple):
    """A target, and what the user is told of it."""

    name: str
    target: Target
    is_default: bool = False
    remarks: tuple[str, ...] = ()


def repository(folder: Path) -> Path:
    try:
        root = Path(git.git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")).resolve()
    except UsageError as error:
        if not shutil.which("git"):
            raise
        raise UsageError(
            f"{folder} is not a git repository that can be read, so it has no diff. "
            f"Go to your project, or run `git init`; a debate can take files. ({error.message})"
        ) from error
    if folder != root and _is_ignored(folder):
        raise UsageError(
            f"The git repository at {root} ignores {folder}, so it has no change there. If this "
            "folder is the project, as a jujutsu workspace is, it needs a git repository of its "
            f"own. If not, run the review in {root}."
        )
    return root


def _is_ignored(folder: Path) -> bool:
    # check-ignore refuses the literal pathspecs that we ask for everywhere else.
    matched = git.run(
        "git",
        folder,
        "check-ignore",
        ".",
        variables={"GIT_LITERAL_PATHSPECS": "0"},
        fine=(0, 1, 128),
    )
    return bool(matched) and not git.names(folder, "ls-files")


def choose(root: Path, typed: str) -> Chosen:
    name = typed.strip()
    if not name:
        whole = all_that_would_be_merged(root, asks_github=True)
        if left_out := _left_to_a_rebase(root):
            return whole._replace(remarks=(*whole.remarks, f"{LEAVES_OUT} {left_out}."))
        return whole
    target = resolve(root, name)
    return Chosen(name, target, remarks=tuple(_remarks(root, name, target)))


def all_that_would_be_merged(root: Path, *, asks_github: bool = False) -> Chosen:
    """The branch's own commits and the uncommitted work."""
    branches, branch = Branches(root), git.current_branch(root)
    has_commits = git.commit(root, "HEAD")
    parent = branches.parent(branch, asks_github=asks_github) if has_commits else None
    if parent:
        return Chosen(parent.name, Target(parent.base, WORKTREE), is_default=True)
    worktree = Chosen("worktree", resolve(root, "worktree"), is_default=True)
    if not has_commits or branch in branches.trunk_names():
        return worktree
    remark = NO_TRUNK if branches.lack_the_trunk_of(branch) else NO_PARENT
    return worktree._replace(remarks=(remark,))


def _remarks(root: Path, name: str, target: Target) -> Iterator[str]:
    """Where a target that the user named is not what would be merged."""
    if branch(root, name, target) == checked_out(root):
        with suppress(UsageError):  # A shallow clone cannot tell, and the target is still valid.
            if left_out := commits_left_out(root, name, target):
                yield f"{LEAVES_OUT} {left_out}."
    if _sides(name)[1] == ".." and not git.is_ancestor(root, target.base, target.tip):
        left, _, right = (one_line(side, 80) for side in _sides(name))
        yield (
            f"{left} has moved on, and what it gained shows here as undone by {right}. "
            f"{left}...{right} has only the work of {right}."
        )


def commits_left_out(root: Path, name: str, target: Target) -> str:
    """Which commits, as the user is told it. Empty if the target spans the whole branch."""
    if left_out := _left_to_a_rebase(root):
        return left_out
    whole = all_that_would_be_merged(root)
    if target.base in (whole.target.base, git.empty_tree(root)):
        return ""
    count = parents.commits_between(root, whole.target.base, target.base)
    if not count or _spans_the_work_since(root, _sides(name)[0], target):
        return ""
    commits = f"{plural(count, 'commit')} that {whole.name} lacks"
    return f"{commits}. With no target, a review takes those too"


def _left_to_a_rebase(root: Path) -> str:
    count = parents.commits_yet_to_rebase(root)
    return f"{plural(count, 'commit')} that the rebase has yet to apply" if count else ""


def _spans_the_work_since(root: Path, parent: str, target: Target) -> bool:
    """Another branch that the user or GitHub named as the base is taken at their word."""
    branches, own = Branches(root), git.current_branch(root)
    own_copies = {f"refs/heads/{own}", *branches.on_any_remote(own)}
    refs = [ref for ref in branches.copies(parent) if ref not in own_copies]
    fork = git.attempt(root, "merge-base", "HEAD", *refs) if refs else None
    return bool(fork and git.is_ancestor(root, target.base, fork))


def is_pull_request(name: str) -> bool:
    return name.lower().startswith("pr:")


def pull_number(name: str) -> str:
    return name[3:].strip().lstrip("#")


def resolve(root: Path, name: str) -> Target:
    if name in ("worktree", "staged"):
        head = git.commit(root, "HEAD")
        base = head or git.empty_tree(root)
        return Target(base, WORKTREE if name == "worktree" else INDEX)
    if is_pull_request(name):
        return _pull_request(root, pull_number(name))
    left, dots, right = _sides(name)
    starts, end = _starts(root, left), _commit(root, right)
    if not dots:
        heads = parents.with_merge_in_progress(root, "HEAD")
        return Target(_fork_point(root, starts, heads), WORKTREE)
    base = starts[0] if dots == ".." else _merge_base(root, end, *starts)
    # The branch, not HEAD: switching branches must not look like a fix.
    branch = git.attempt(root, "rev-parse", "--symbolic-full-name", right) or ""
    return Target(base, end, branch if branch.startswith("refs/heads/") else "")


def tip_now(root: Path, target: Target) -> str:
    """A range takes in its branch's new commits."""
    return (target.follows and git.commit(root, target.follows)) or target.tip


def latest(root: Path, name: str, target: Target) -> Target:
    """The target now: with its branch's new commits, and a new base after a rebase or merge."""
    tip = tip_now(root, target)
    head = None
    if target.follows and tip != target.tip:
        head = tip
    elif not target.follows and target.is_uncommitted:
        head = git.commit(root, "HEAD")
    if not head or head == target.base:
        return target._replace(tip=tip)
    return target._replace(base=_base_now(root, name, target, head), tip=tip)


def _base_now(root: Path, name: str, target: Target, head: str) -> str:
    """The base moves forward only over other people's commits, which a rebase or merge brought."""
    branches = Branches(root)
    is_uncommitted_only = name in ("worktree", "staged")
    trunks = branches.trunk_names()[:1] if is_uncommitted_only else [_sides(name)[0]]
    own = target.follows.removeprefix("refs/heads/") or git.current_branch(root)
    copies = [ref for trunk in trunks for ref in branches.copies(trunk)]
    upstream = [ref for ref in copies if ref != f"refs/heads/{own}"]
    fork = git.attempt(root, "merge-base", head, *upstream) if upstream else None
    if not fork or git.is_ancestor(root, fork, target.base):
        return target.base
    # The user's own commits stay in the change, even once they are pushed to the trunk.
    if branches.holds_work_of(own, f"{target.base}..{fork}"):
        return target.base
    return fork


def branch(root: Path, name: str, target: Target) -> str:
    """Whose work this is: a branch, a pull request, or failing both a commit."""
    if is_pull_request(name):
        return f"pr:{pull_number(name)}"
    if target.follows:
        return target.follows.removeprefix("refs/heads/")
    if not target.is_uncommitted and target.tip != git.commit(root, "HEAD"):
        return target.tip[:12]
    return checked_out(root)


def checked_out(root: Path) -> str:
    return git.current_branch(root) or (git.commit(root, "HEAD") or "")[:12]


def _sides(name: str) -> tuple[str, str, str]:
    left, dots, right = name.partition("..." if "..." in name else "..")
    return left or "HEAD", dots, right or "HEAD"


def _starts(root: Path, name: str) -> list[str]:
    """What `name` may stand for. A local main that is behind must not make others' work ours."""
    branches = Branches(root)
    remotes = branches.remote_copies(name)
    if not git.commit(root, name) and (elsewhere := remotes or branches.on_any_remote(name)):
        return [_commit(root, elsewhere[0]), *remotes]
    local, own = _commit(root, name), git.current_branch(root)
    return [local, *(r for r in remotes if not branches.holds_work_of(own, f"{local}..{r}"))]


def _fork_point(root: Path, starts: list[str], heads: list[str]) -> str:
    """The newest commit that one of `starts` shares with one of `heads`."""
    forks = [_merge_base(root, head, *starts) for head in heads]
    return forks[-1] if git.is_ancestor(root, forks[0], forks[-1]) else forks[0]


def _commit(root: Path, ref: str) -> str:
    if ref.startswith("-"):
        raise UsageError(f'"{one_line(ref)}" starts with "-", so it is no ref. {_CHOICES}')
    if found := git.commit(root, ref):
        return found
    raise UsageError(_why_no_commit(root, ref))


def _why_no_commit(root: Path, ref: str) -> str:
    shown, stem = f'"{one_line(ref)}"', re.split(r"[~^]|@\{", ref)[0] or "HEAD"
    if not git.commit(root, "HEAD"):
        return "This repository has no commits yet. Use worktree or staged."
    if kind := git.attempt(root, "cat-file", "-t", f"{ref}^{{}}" if ":" not in ref else ref):
        return f"{shown} is a {kind}, and only commits can be compared. {_CHOICES}"
    if os.path.lexists(root / ref) or os.path.lexists(ref):
        return f"{shown} is a path, not a version. To review only that, use --path. {_CHOICES}"
    looks_like_an_id = re.fullmatch(r"[0-9a-f]{4,}", ref)
    if looks_like_an_id and git.attempt(root, "rev-parse", f"--disambiguate={ref}"):
        return f"{shown} is the start of several ids. Give more of it."
    if stem == ref or not git.commit(root, stem):
        return f"Git knows no ref {shown} here; it may need fetching. {_CHOICES}"
    if not re.fullmatch(r"(?:[~^]\d*)+", ref.removeprefix(stem)):
        return f"{shown} names no single commit, though {one_line(stem)} does. {_CHOICES}"
    if parents.is_shallow(root):
        return f"{shown} lies beyond this shallow clone. Run `git fetch --unshallow`."
    return f"{shown} does not exist: {one_line(stem)} has no such ancestor. {_CHOICES}"


def _merge_base(root: Path, tip: str, *starts: str) -> str:
    if base := git.attempt(root, "merge-base", tip, *starts):
        return base
    fix = (
        "This clone is shallow: run `git fetch --unshallow`."
        if parents.is_shallow(root)
        else "Use A..B."
    )
    raise UsageError(f"{starts[0][:12]} and {tip[:12]} have no common ancestor. {fix}")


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
    return Target(_merge_base(root, _commit(root, head), _commit(root, base)), head)


def _remote(root: Path, pull_url: str) -> str:
    """The remote that has the pull request: in a fork, that is not origin."""
    owner_and_name = re.escape("/".join(pull_url.split("/")[3:5]))
    pattern = rf"(?im)^(\S+)\t\S*[:/]{owner_and_name}(?:\.git)?/? "
    match = re.search(pattern, git.git(root, "remote", "-v"))
    return match[1] if match else "origin"
