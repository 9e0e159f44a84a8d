"""Git trees, kept in a store of our own that borrows the repository's objects.

Git reads from both and writes only to ours, so nothing in the user's repository changes.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rebuttal.change import git
from rebuttal.paths import private_folder

_SUBMODULE_MODE = "160000"
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\n")
_LFS_POINTER_BYTES = 200
# Whatever the user has set, our copy of the index is one plain file that takes no change on trust.
_PLAIN_INDEX = (
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.checkStat=default",
    "core.trustctime=true",
    "core.safecrlf=false",
)


class Entry(NamedTuple):
    mode: str
    id: str

    @property
    def is_submodule(self) -> bool:
        return self.mode == _SUBMODULE_MODE


class Index:
    """A throwaway index, on which git commands can run without touching the user's."""

    def __init__(self, trees: Trees, folder: Path) -> None:
        self._trees, self._folder = trees, folder
        self.file = folder / "index"

    def git(self, *arguments: str, names: Collection[str] = (), keeps_lfs: bool = False) -> bytes:
        """`names` go to stdin. Git LFS stores what its filter reads, for good if it `keeps_lfs`."""
        lfs = (self._trees.store if keeps_lfs else self._folder) / "lfs"
        settings = (*_PLAIN_INDEX, f"core.hooksPath={self._folder}", f"lfs.storage={lfs}")
        return git.run(
            "git",
            self._trees.root,
            *(word for setting in settings for word in ("-c", setting)),
            *arguments,
            variables={**self._trees.variables, "GIT_INDEX_FILE": str(self.file)},
            stdin=os.fsencode("".join(f"{name}\0" for name in names)),
        )

    def names(self, command: str, *arguments: str) -> list[str]:
        return os.fsdecode(self.git(command, "-z", *arguments)).split("\0")[:-1]


class Trees:
    def __init__(self, root: Path, store: Path, borrowed: Sequence[Path] = ()) -> None:
        """`borrowed` are other stores, whose trees can then be read too."""
        self.root, self.store, self._borrowed = root, store, tuple(borrowed)
        self._entries: dict[str, dict[str, Entry]] = {}

    def borrowing(self, store: Path) -> Trees:
        return Trees(self.root, self.store, (*self._borrowed, store))

    @cached_property
    def _repositorys_objects(self) -> Path:
        return git.own_path(self.root, "objects")

    @cached_property
    def variables(self) -> dict[str, str]:
        others = [self._repositorys_objects, *(store / "objects" for store in self._borrowed)]
        # Git reads a quoted path as C does, so it may hold the colon that parts the entries.
        escaped = [re.sub(r'["\\]', r"\\\g<0>", str(path)) for path in others if path.is_dir()]
        return {
            "GIT_OBJECT_DIRECTORY": str(private_folder(self.store / "objects")),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(f'"{path}"' for path in escaped),
        }

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A private folder for as long as the block lasts."""
        with tempfile.TemporaryDirectory(dir=private_folder(self.store)) as folder:
            yield Path(folder).resolve()

    @contextmanager
    def index(self) -> Iterator[Index]:
        with self.scratch() as folder:
            yield Index(self, folder)

    def _names(self, command: str, *arguments: str) -> list[str]:
        return git.git(self.root, command, "-z", *arguments, **self.variables).split("\0")[:-1]

    def entries(self, tree: str) -> dict[str, Entry]:
        """Every file, link and submodule of a tree or commit, by its path."""
        if tree not in self._entries:
            listed = (line.partition("\t") for line in self._names("ls-tree", "-r", tree))
            self._entries[tree] = {
                name: Entry(details[:6], details.split()[2]) for details, _, name in listed
            }
        return self._entries[tree]

    def differing(self, old: str, new: str) -> list[str]:
        if old == new:
            return []
        return self._names("diff-tree", "-r", "--name-only", "--ignore-submodules=none", old, new)

    def patches(self, old: str, new: str, only: Sequence[str] = ()) -> list[git.Patch]:
        return git.patches(self.root, old, new, only=only, variables=self.variables)

    def read(self, tree: str, name: str, most_bytes: int) -> bytes | None:
        """A file as a checkout writes it. None if there is none, and empty if it is too large."""
        entry = self.entries(tree).get(name)
        if entry and not entry.is_submodule:
            with self.index() as index:
                if int(index.git("cat-file", "-s", entry.id)) > most_bytes:
                    return b""
                return index.git("cat-file", "--filters", f"--path={name}", entry.id)
        for folder, submodule, commit in self.submodules(tree):
            if name.startswith(f"{folder}/"):
                return submodule.read(commit, name.removeprefix(f"{folder}/"), most_bytes)
        return None

    def submodules(self, tree: str) -> Iterator[tuple[str, Trees, str]]:
        """The path, the trees and the commit of each submodule whose commit this machine has."""
        for name, entry in self.entries(tree).items():
            if entry.is_submodule and self.has_submodule(name, entry.id):
                yield name, Trees(self.root / name, self.store), entry.id

    def has_submodule(self, name: str, commit: str) -> bool:
        return (self.root / name / ".git").exists() and bool(git.commit(self.root / name, commit))

    def files(self, tree: str) -> list[str]:
        """The names of its files and links, those in submodules included."""
        names = [name for name, entry in self.entries(tree).items() if not entry.is_submodule]
        for folder, submodule, commit in self.submodules(tree):
            names += [f"{folder}/{name}" for name in submodule.files(commit)]
        return names

    def write(self, tree: str, names: Collection[str], folder: Path) -> None:
        """Writes these of its files into `folder`. `git archive` would obey export-ignore."""
        entries = self.entries(tree)
        own = [name for name in names if name in entries]
        if own:
            with self.index() as index:
                index.git("read-tree", tree)
                index.git("checkout-index", "-z", "--stdin", f"--prefix={folder}/", names=own)
            self._fill_in_lfs_files(folder, own)
        if len(own) < len(names):
            for path, submodule, commit in self.submodules(tree):
                inside = [n.removeprefix(f"{path}/") for n in names if n.startswith(f"{path}/")]
                submodule.write(commit, inside, folder / path)

    def _fill_in_lfs_files(self, folder: Path, names: Collection[str]) -> None:
        """Replaces pointers with the content that this machine has. Nothing is downloaded."""
        places = (self._repositorys_objects.parent, self.store, *self._borrowed)
        stores = [place / "lfs/objects" for place in places if (place / "lfs/objects").is_dir()]
        if not stores:
            return
        for path in (folder / name for name in names):
            if path.is_symlink() or not path.is_file() or path.stat().st_size > _LFS_POINTER_BYTES:
                continue
            if pointer := _LFS_POINTER.match(path.read_bytes()):
                oid = pointer[1].decode()
                copies = (store / oid[:2] / oid[2:4] / oid for store in stores)
                if content := next(filter(Path.is_file, copies), None):
                    shutil.copyfile(content, path)
