"""What is under review, and how much of it was shown."""

from typing import Literal, NamedTuple

WORKTREE, INDEX = ":worktree", ":index"  # no ref starts with a colon
SectionKind = Literal[
    "diff",
    "change",
    "file",
    "new_file",
    "attachment",
    "guidelines",
    "commits",
    "left_out",
    "note",
    "ignored",
]


class Target(NamedTuple):
    """Where the two versions come from. Committing during a debate does not move `base`."""

    base: str
    tip: str  # WORKTREE, INDEX or a commit
    follows: str = ""  # the branch whose new commits join a range

    @property
    def is_uncommitted(self) -> bool:
        return self.tip in (WORKTREE, INDEX)


class Section(NamedTuple):
    kind: SectionKind
    name: str
    text: str
    part: int = 0  # 0 goes to every part


class Omission(NamedTuple):
    path: str
    reason: str


class Snapshot(NamedTuple):
    """A target's tip at one moment."""

    tree: str  # a git tree, so the same content has the same id
    head: str = ""  # the commit that it was made on top of
    unfrozen: tuple[Omission, ...] = ()  # uncommitted files that the tree lacks, and why


class Coverage(NamedTuple):
    files: int = 0
    reviewed: int = 0
    skipped: tuple[Omission, ...] = ()  # left out by design
    unread: tuple[Omission, ...] = ()  # source that no reviewer was shown
