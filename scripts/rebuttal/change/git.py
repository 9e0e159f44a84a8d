"""Running git, and reading what it prints."""

from __future__ import annotations

import codecs
import os
import re
import tempfile
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from rebuttal import limits, processes
from rebuttal.errors import UsageError
from rebuttal.text import legible, one_line

_TIMEOUT_SECONDS = 100
# A git hook that runs us sets these for its own folder and index; we may work in another.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_PREFIX")
_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1"}
_LITERAL = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "1", "GIT_DIFF_OPTS": ""}
# Whatever the user's configuration says, the output has one form and no helper program runs.
_DIFF = (
    *("-c", "core.quotePath=false", "-c", f"core.bigFileThreshold={limits.FILE_BYTES}"),
    *("-c", "diff.suppressBlankEmpty=false", "-c", "diff.autoRefreshIndex=false"),
    *("-c", "core.fsmonitor=false", "-c", "core.checkStat=default", "-c", "core.trustctime=true"),
    *("diff", "--no-color", "--no-ext-diff", "--no-textconv"),
    *("--submodule=short", "--ignore-submodules=none", "--no-relative", f"-O{os.devnull}"),
    *("--find-renames", "--unified=3", "--diff-algorithm=myers"),
)


class Patch(NamedTuple):
    path: str
    old_path: str
    text: str

    @property
    def header(self) -> str:
        return self.text.partition("\n@@")[0]

    @property
    def adds_the_file(self) -> bool:
        return "\nnew file mode" in self.header


def run(
    program: str,
    folder: Path,
    *arguments: str,
    variables: Mapping[str, str] = {},
    stdin: bytes = b"",
    fine: Container[int] = (0,),
    seconds: float = _TIMEOUT_SECONDS,
) -> bytes:
    inherited = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    try:
        done = processes.run(
            [program, *arguments],
            folder,
            {**inherited, **_QUIET, **_LITERAL, **variables},
            stdin=stdin,
            seconds=seconds,
        )
    except FileNotFoundError as error:
        raise UsageError(
            f"This diff needs `{program}`, which is not on PATH. Install it."
        ) from error
    except processes.TimedOut as error:
        raise UsageError(f"`{program}` gave no answer in {seconds:g} s.") from error
    if done.exit < 0:
        raise UsageError(f"`{program}` was killed by signal {-done.exit}.")
    if done.exit not in fine:
        raise UsageError(f"`{program}` failed: {one_line(os.fsdecode(done.stderr), 400)}")
    return done.stdout


def git(folder: Path, *arguments: str, **variables: str) -> str:
    return run("git", folder, *arguments, variables=variables).decode("utf-8", "surrogateescape")


def attempt(folder: Path, *arguments: str) -> str | None:
    """The output, or None where git says no."""
    try:
        return git(folder, *arguments).removesuffix("\n")
    except UsageError:
        return None


def commit(folder: Path, ref: str) -> str | None:
    return attempt(folder, "rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")


def names(folder: Path, command: str, *arguments: str) -> list[str]:
    return git(folder, command, "-z", *arguments).split("\0")[:-1]


def is_ancestor(folder: Path, older: str, newer: str) -> bool:
    """A commit counts as its own ancestor."""
    return attempt(folder, "merge-base", "--is-ancestor", older, newer) is not None


def empty_tree(folder: Path) -> str:
    return git(folder, "hash-object", "-t", "tree", os.devnull).strip()


def own_path(root: Path, name: str) -> Path:
    """Where git keeps a file or folder of its own, which for a linked worktree is not in .git."""
    return root / git(root, "rev-parse", "--git-path", name).removesuffix("\n")


def current_branch(folder: Path) -> str:
    """Empty on a detached HEAD."""
    return (attempt(folder, "symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/")


def worktrees(folder: Path) -> list[Path]:
    """The top of each of the repository's working trees."""
    listed = git(folder, "worktree", "list", "--porcelain")
    return [Path(top).resolve() for top in re.findall(r"(?m)^worktree (.*)", listed)]


def patches(
    folder: Path, *revisions: str, only: Sequence[str] = (), variables: Mapping[str, str] = {}
) -> list[Patch]:
    """One patch for each changed file, or for each of `only`."""
    prefixes = ("--src-prefix=a/", "--dst-prefix=b/")
    printed = git(folder, *_DIFF, *prefixes, *revisions, "--", *only, **variables)
    found: dict[str, Patch] = {}
    for body in f"\n{printed}".split("\ndiff --git ")[1:]:
        header = body.split("\n@@", 1)[0]
        if rename := re.search(r"^rename from (.*)\nrename to (.*)$", header, re.MULTILINE):
            old_path, path = _unquote(rename[1]), _unquote(rename[2])
        else:
            both = header.split("\n", 1)[0]  # "a/PATH b/PATH", where PATH may hold anything
            old_path = path = _unquote(both[: len(both) // 2])[2:]
        earlier = found[path].text if path in found else ""  # a file that became a link has two
        text = legible("diff --git " + body.removesuffix("\n") + "\n")
        found[path] = Patch(path, old_path, earlier + text)
    return list(found.values())


def blob(folder: Path, commit: str, name: str) -> bytes:
    """A file as a commit has it. Empty if it has none."""
    return run("git", folder, "cat-file", "blob", f"{commit}:{name}", fine=(0, 128))


def blob_behind_links(folder: Path, commit: str, name: str) -> bytes:
    """As `blob`, but links are followed as long as they stay within the commit."""
    asked = os.fsencode(f"{commit}:{name}\n")
    printed = run("git", folder, "cat-file", "--batch", "--follow-symlinks", stdin=asked)
    header, _, content = printed.partition(b"\n")
    return content.removesuffix(b"\n") if re.fullmatch(rb"\w+ blob \d+", header) else b""


def blob_start(folder: Path, commit: str, name: str, size: int) -> bytes:
    """The first bytes of a file that may be too large to hold."""
    script = 'git cat-file blob "$1" | head -c "$2"'
    return run("/bin/sh", folder, "-c", script, "sh", f"{commit}:{name}", str(size))


def difference(name: str, old: str, new: str) -> str:
    """A patch between two texts. Git's takes linear time, where difflib's can take minutes."""
    with tempfile.TemporaryDirectory(prefix="rebuttal-") as place:
        for side, text in (("old", old), ("new", new)):
            Path(place, side).write_bytes(text.encode())
        sides = ("--text", "--no-index", "old", "new")
        patch = run("git", Path(place), *_DIFF, *sides, fine=(0, 1)).decode()
    hunks = patch.partition("\n@@")[2]
    return f"--- a/{name}\n+++ b/{name}\n@@{hunks}" if hunks else ""


def _unquote(name: str) -> str:
    if not name.startswith('"'):
        return name
    return os.fsdecode(codecs.decode(os.fsencode(name[1:-1]), "unicode_escape").encode("latin-1"))
