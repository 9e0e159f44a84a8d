"""From a `diff` argument to the two versions that it compares."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path

from rebuttal.change import git
from rebuttal.errors import UsageError
from rebuttal.model.material import INDEX, WORKTREE, Target
from rebuttal.text import dig, json_object, one_line

_CHOICES = "Use worktree, staged, a branch or commit, A..B, A...B or pr:N."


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


def is_pull_request(name: str) -> bool:
    return name.lower().startswith("pr:")


def _pull_number(name: str) -> str:
    return name[3:].strip().lstrip("#")


def resolve(root: Path, name: str) -> Target:
    if name in ("worktree", "staged"):
        head = git.commit(root, "HEAD")
        base = head or git.git(root, "hash-object", "-t", "tree", os.devnull).strip()
        return Target(base, WORKTREE if name == "worktree" else INDEX)
    if is_pull_request(name):
        return _pull_request(root, _pull_number(name))
    left, dots, right = _sides(name)
    starts, end = _starts(root, left), _commit(root, right)
    base = starts[0] if dots == ".." else _merge_base(root, end, *starts)
    if not dots:
        return Target(base, WORKTREE)
    # The branch, not HEAD: switching branches must not look like a fix.
    branch = git.attempt(root, "rev-parse", "--symbolic-full-name", right) or ""
    return Target(base, end, branch if branch.startswith("refs/heads/") else "")


def latest(root: Path, name: str, target: Target) -> Target:
    """The target now: with its branch's new commits, and a new base after a rebase or merge."""
    tip = (target.follows and git.commit(root, target.follows)) or target.tip
    head = tip if target.follows else git.commit(root, "HEAD") if target.is_uncommitted else None
    if not head or head == target.base or (target.follows and tip == target.tip):
        return target._replace(tip=tip)
    trunk = default_branch(root) if name in ("worktree", "staged") else _sides(name)[0]
    copies = _copies(root, trunk) if trunk else []
    own_branch = target.follows or git.attempt(root, "symbolic-ref", "--quiet", "HEAD")
    upstream = [ref for ref in copies if ref != own_branch]
    fork = upstream and git.attempt(root, "merge-base", head, *upstream)
    gained = set(git.git(root, "rev-list", f"{target.base}..{fork}").split()) if fork else set()
    # The user's own commits stay in the change, even once they are pushed to the trunk.
    made_here = ("rev-list", "--walk-reflogs", "--grep-reflog=^commit", own_branch or "HEAD", "--")
    if fork and gained and gained.isdisjoint((git.attempt(root, *made_here) or "").split()):
        return target._replace(base=fork, tip=tip)
    return target._replace(tip=tip)


def default_branch(root: Path) -> str | None:
    """The remote's, else a local main or master."""
    patterns = [f"refs/remotes/*/{name}" for name in ("HEAD", "main", "master")]
    patterns += ["refs/heads/main", "refs/heads/master"]
    listed = git.git(root, "for-each-ref", "--format=%(refname) %(symref)", *patterns).splitlines()

    def rank(refs: list[str]) -> tuple[bool, ...]:
        is_origins = refs[0].startswith("refs/remotes/origin/")
        return not is_origins, refs[0].startswith("refs/heads/"), not refs[0].endswith("/HEAD")

    best = min((line.split() for line in listed), key=rank, default=None)
    return best[-1].split("/", 2)[2] if best else None


def branch(root: Path, name: str, target: Target) -> str:
    """Whose work this is: a branch, a pull request, or failing both a commit."""
    if is_pull_request(name):
        return f"pr:{_pull_number(name)}"
    if target.follows:
        return target.follows.removeprefix("refs/heads/")
    if not target.is_uncommitted and target.tip != git.commit(root, "HEAD"):
        return target.tip[:12]
    current = git.attempt(root, "symbolic-ref", "--quiet", "HEAD")
    return current.removeprefix("refs/heads/") if current else (git.commit(root, "HEAD") or "")[:12]


def _sides(name: str) -> tuple[str, str, str]:
    left, dots, right = name.partition("..." if "..." in name else "..")
    return left or "HEAD", dots, right or "HEAD"


def _copies(root: Path, name: str) -> list[str]:
    """The branches that go by this name, here and on each remote."""
    if not re.fullmatch(r"\w[^*?\[~^:@]*", name) or name == "HEAD":
        return []
    places = (f"refs/heads/{name}", f"refs/remotes/{name}", f"refs/remotes/*/{name}")
    listed = git.git(root, "for-each-ref", "--format=%(refname)", *places).split()
    return [ref for ref in listed if ref.endswith(f"/{name}")]


def _starts(root: Path, name: str) -> list[str]:
    """What `name` may stand for. A local main that is behind must not make others' work ours."""
    remotes = [ref for ref in _copies(root, name) if ref.startswith("refs/remotes/")]
    is_only_remote = remotes and not git.commit(root, name)
    return [_commit(root, remotes[0] if is_only_remote else name), *remotes]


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
    if re.fullmatch(r"[0-9a-f]{4,}", ref) and git.attempt(
        root, "rev-parse", f"--disambiguate={ref}"
    ):
        return f"{shown} is the start of several ids. Give more of it."
    if stem == ref or not git.commit(root, stem):
        return f"Git knows no ref {shown} here; it may need fetching. {_CHOICES}"
    if not re.fullmatch(r"(?:[~^]\d*)+", ref.removeprefix(stem)):
        return f"{shown} names no single commit, though {one_line(stem)} does. {_CHOICES}"
    if _is_shallow(root):
        return f"{shown} lies beyond this shallow clone. Run `git fetch --unshallow`."
    return f"{shown} does not exist: {one_line(stem)} has no such ancestor. {_CHOICES}"


def _is_shallow(root: Path) -> bool:
    return git.attempt(root, "rev-parse", "--is-shallow-repository") == "true"


def _merge_base(root: Path, tip: str, *starts: str) -> str:
    if base := git.attempt(root, "merge-base", tip, *starts):
        return base
    fix = (
        "This clone is shallow: run `git fetch --unshallow`." if _is_shallow(root) else "Use A..B."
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
