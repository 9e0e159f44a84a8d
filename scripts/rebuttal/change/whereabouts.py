"""Tells work that was changed from work that only went somewhere else.

A script passes when its bug is fixed, and also when the buggy work is stashed or on another branch.
So work is recognised by the lines that it adds and removes, which commits and rebases keep.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from rebuttal.change import git
from rebuttal.change.freezing import FrozenChange
from rebuttal.change.trees import Trees
from rebuttal.errors import UsageError
from rebuttal.model.findings import Evidence
from rebuttal.model.material import Section
from rebuttal.text import digest, squeeze

Work = dict[str, set[str]]  # marks of the added and removed lines, by file

STASH = "a stash"
_MOST_PLACES = 20  # of stashes, and again of branches, newest first
_MOST_FILES = 300  # more would not fit on a command line


class Elsewhere(NamedTuple):
    """Reviewed work on one file that the user's files no longer have."""

    place: str
    path: str
    lines: set[str]


class QuotedWork(NamedTuple):
    """The marks of the changed lines that a finding quotes, and of the whole hunk around them."""

    quoted: set[str]
    hunk: set[str]

    def is_among(self, lines: set[str]) -> bool:
        """One line may be anybody's, so most of its hunk has to be there too."""
        return self.quoted <= lines and 2 * len(self.hunk & lines) > len(self.hunk)


def shown_in(sections: Iterable[Section]) -> Work:
    work: Work = {}
    for name, patch in _patches_in(sections):
        work.setdefault(name, set()).update(_marks(name, patch))
    return work


def quoted_in(sections: Iterable[Section], quotation: Evidence) -> Iterator[QuotedWork]:
    """Each hunk that was shown and has a line of the quotation."""
    wanted = quoted_lines(quotation)
    for name, patch in _patches_in(sections):
        if name != quotation.path:
            continue
        for hunk in re.split(r"(?m)^@@ .*", patch):
            lines = [line for line in hunk.split("\n") if any(w in squeeze(line) for w in wanted)]
            if lines:
                yield QuotedWork(_marks(name, "\n".join(lines)), _marks(name, hunk))


def quoted_lines(quotation: Evidence) -> list[str]:
    """Its lines that have a word, without their white space."""
    return [squeeze(line) for line in quotation.quote.split("\n") if re.search(r"\w", line)]


def _patches_in(sections: Iterable[Section]) -> Iterator[tuple[str, str]]:
    for section in sections:
        if section.kind in ("diff", "change"):
            yield section.name, section.text
        elif section.kind == "new_file":
            yield section.name, re.sub(r"(?m)^", "+", section.text)


def done_in(change: FrozenChange) -> Work:
    """A file that has been renamed counts under both its names."""
    return {
        name: _marks(name, patch.text)
        for patch in change.patches.values()
        for name in (patch.old_path, patch.path)
    }


def lines_of(work: Work) -> set[str]:
    return {line for lines in work.values() for line in lines}


def lines_shown_in(sections: Iterable[Section]) -> set[str]:
    return lines_of(shown_in(sections))


def lines_done_in(change: FrozenChange) -> set[str]:
    return lines_of(done_in(change))


def lines_between(root: Path, old: str, new: str) -> set[str]:
    patches = git.patches(root, old, new)
    return {line for patch in patches for line in _marks(patch.path, patch.text)}


def _marks(name: str, patch: str) -> set[str]:
    """A line such as a lone brace is in every change, and so tells nothing."""
    changed = re.findall(r"(?m)^(?![-+]{3} )[-+].*", patch)
    return {digest(name, squeeze(line))[:12] for line in changed if re.search(r"\w", line)}


def search(change: FrozenChange, reviewed: Work, branch: str) -> list[Elsewhere]:
    """The stashes and other branches that hold work which was reviewed on `branch`, and has left.

    A place may also hold a mere copy, of work that is still here and has since been fixed.
    """
    current = done_in(change)
    missing = [name for name, lines in reviewed.items() if lines - current.get(name, set())]
    if not missing or not change.snapshot.head:
        return []
    found = []
    for place, patch in _other_work(change.trees.root, change.snapshot.head, missing[:_MOST_FILES]):
        wanted, here = reviewed.get(patch.path, set()), current.get(patch.path, set())
        pieces = (_marks(patch.path, text) & wanted for text in _pieces(patch, place, branch))
        gone = {line for piece in pieces if piece.isdisjoint(here) for line in piece}
        if gone:
            found.append(Elsewhere(place, patch.path, gone))
    return found


def _pieces(patch: git.Patch, place: str, reviewed_branch: str) -> list[str]:
    """A piece of work counts as still here for as long as one of its lines is."""
    if place == branch_as_place(reviewed_branch):  # What the branch itself holds is never a copy.
        return patch.text.split("\n")
    if place == STASH:  # It may have taken only some of a file's edits.
        return re.split(r"\n[ @].*", patch.text)
    return [patch.text]


def branch_as_place(name: str) -> str:
    return f"the branch {name}"


def _other_work(root: Path, head: str, names: list[str]) -> Iterator[tuple[str, git.Patch]]:
    for place, revisions in _places(root, head):
        try:
            patches = git.patches(root, *revisions, only=names)
        except UsageError:  # a branch that shares no history with ours holds none of our work
            continue
        yield from ((place, patch) for patch in patches)


def _places(root: Path, head: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each place, with the revisions whose difference is the work that it holds."""
    yield from ((STASH, revisions) for revisions in _stashes(root))
    newest = ("--sort=-committerdate", f"--count={_MOST_PLACES}", "--format=%(refname)")
    for ref in git.git(root, "for-each-ref", f"--no-merged={head}", *newest, "refs/heads/").split():
        yield branch_as_place(ref.removeprefix("refs/heads/")), (f"{head}...{ref}",)


def _stashes(root: Path, since: float = 0) -> Iterator[tuple[str, str]]:
    """The pairs of revisions whose differences are the stashed work."""
    plainly = ("--no-show-signature", "--format=%ct %H %P", f"--max-count={_MOST_PLACES}")
    for line in (git.attempt(root, "stash", "list", *plainly) or "").splitlines():
        # A stash's parents are the commit it was made on, the index, and any untracked files.
        made_at, stash, made_on, index, *untracked = line.split()
        if int(made_at) < int(since):
            continue
        yield made_on, stash
        yield index, stash  # With --keep-index, only this much has left.
        if untracked:
            yield git.empty_tree(root), untracked[0]


def files_stashed_since(trees: Trees, moment: float) -> set[str]:
    return {name for pair in _stashes(trees.root, moment) for name in trees.differing(*pair)}
