"""A copy of one version that works as the project does, yet never leads back into it."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rebuttal.privacy.credentials import is_credential
from rebuttal.privacy.hiding import within
from rebuttal.sandbox.dependencies import is_venv
from rebuttal.sandbox.pristine import remove

# The levels of a dependency folder at which installers write the project's path, or link to it.
_INSTALLER_FOLDERS = re.compile(r"\.?bin|lib(64)?|(python|pypy)\d[\d.]*t?|site-packages|@.*")
_CACHES = ("__pycache__", ".cache", ".vite", ".vite-temp")  # They may hold the change, compiled.
_TEXT_BYTES = 500_000


class Version(NamedTuple):
    """The files of one version of the project. Names are relative to its top."""

    names: Sequence[str] = ()  # the files that `write` writes
    # Writes them into an empty folder. Any thread may call it, and more than once.
    write: Callable[[Path], None] | None = None
    # Files or folders that are copied from the live project, over the above.
    borrowed: Sequence[str] = ()


class Project(NamedTuple):
    """What the copies of every version take from the live project."""

    top: Path
    checkouts: Sequence[Path]  # the repository's other worktrees
    denied: Collection[Path]
    dependencies: Sequence[Path]
    relinked: Mapping[Path, Path]  # packages among the dependencies, each with its source


def file_names(version: Version, project: Path) -> list[str]:
    return [*version.names, *_borrowed_files(project, version.borrowed)]


class Blueprint:
    """Worked out once for a version, and built once for each copy.

    Its paths are those of the project. `moved` says where each one goes.
    """

    def __init__(self, version: Version, project: Project) -> None:
        self._write, self._project, self._denied = version.write, project.top, project.denied
        self._relinked = project.relinked
        self._left_out = {*project.denied, *filter(is_venv, project.dependencies)}
        self._places = _places(project)
        self._folders: set[Path] = set()
        self._files: list[Path] = []  # copied as they are
        self._texts: list[Path] = []  # copied with the project's path replaced
        self._links: dict[Path, str] = {}  # each with its text
        self.shared: dict[Path, Path] = {}  # too large to copy, so linked to; with its dependency
        borrowed = list(_borrowed_files(project.top, version.borrowed))
        self._add_borrowed(borrowed)
        self._add_dependencies(project.dependencies, {*version.names, *borrowed})

    def _add_borrowed(self, names: Sequence[str]) -> None:
        for path in (self._project / name for name in names):
            if within(path, self._left_out):
                continue
            self._folders.add(path.parent)
            if path.is_symlink():
                self._links[path] = os.readlink(path)
            elif path.is_file():
                self._files.append(path)

    def _add_dependencies(self, dependencies: Sequence[Path], names: Collection[str]) -> None:
        folders = self._folders_above(names)
        for path in dependencies:
            is_tracked = path in folders or os.path.relpath(path, self._project) in names
            if is_tracked and path not in self._left_out:
                continue
            if path.is_dir():
                self._add_dependency(path, path)
            elif path.parent in folders:
                self._folders.add(path.parent)
                self._files.append(path)

    def _folders_above(self, names: Collection[str]) -> set[Path]:
        folders = {self._project}
        for name in set(map(os.path.dirname, names)):
            folder = self._project / name
            folders.update([folder, *folder.parents])
        return folders

    def _add_dependency(self, folder: Path, dependency: Path) -> None:
        self._folders.add(folder)
        real = folder.resolve()
        for path in folder.iterdir():
            if path in self._relinked:
                self._links[path] = str(self._relinked[path])
            elif path.name in _CACHES or real / path.name in self._denied:
                continue
            elif path.is_symlink():
                self._links[path] = os.readlink(path)
            elif path.is_dir() and self._may_lead_to_project(path):
                self._add_dependency(path, dependency)
            elif _is_small_text(path):
                self._texts.append(path)
            else:
                self.shared[path] = dependency

    def _may_lead_to_project(self, folder: Path) -> bool:
        if _INSTALLER_FOLDERS.fullmatch(folder.name):
            return True
        return any(folder in package.parents for package in self._relinked)

    def moved(self, path: Path, run: Path) -> str:
        for place, name in self._places.items():
            if path.is_relative_to(place):
                return str(run / name / path.relative_to(place))
        return str(path)

    def build(self, run: Path, readable: Mapping[Path, Path]) -> None:
        """Fill the folder `run`. `readable` says where a script can read each shared dependency."""
        for name in ("work", "home", "tmp"):
            (run / name).mkdir()
        if self._write:
            self._write(run / "work")
        # Links are taken out first and made last, so that nothing is written through one.
        written_links = self._strip(run / "work")
        for folder in self._folders:
            _make_folder(Path(self.moved(folder, run)))
        for path in (*self._files, *self._links):
            remove(self.moved(path, run))
        for path in self._files:
            with suppress(FileNotFoundError, PermissionError):
                shutil.copy(path, self.moved(path, run))
        self._copy_texts(run)
        for path, text in {**written_links, **self._links}.items():
            if target := self._target(path, text):
                self._link(path, self.moved(target, run), run)
        for path, dependency in self.shared.items():
            self._link(path, str(readable[dependency] / path.relative_to(dependency)), run)

    def _strip(self, work: Path) -> dict[Path, str]:
        """Remove what a copy must not hold, and every link. Returns the links with their text."""
        left_out = {str(path) for path in self._left_out}
        links: dict[Path, str] = {}
        pending = [(str(work), str(self._project))]
        while pending:
            folder, original_folder = pending.pop()
            for entry in list(os.scandir(folder)):
                original = f"{original_folder}/{entry.name}"
                if original in left_out:
                    remove(entry.path)
                elif entry.is_symlink():
                    links[Path(original)] = os.readlink(entry.path)
                    os.unlink(entry.path)
                elif entry.is_dir():
                    pending.append((entry.path, original))
        return links

    def _copy_texts(self, run: Path) -> None:
        """Copy the small text files, with each path into the project changed to the copy's."""
        new = {bytes(place): bytes(run / name) for place, name in self._places.items()}
        any_place = b"|".join(map(re.escape, new))
        old = re.compile(rb"(%s)(?![\w.-])" % any_place)  # /app must not match in /app-2.
        for path in self._texts:
            copy = Path(self.moved(path, run))
            copy.write_bytes(old.sub(lambda match: new[match[0]], path.read_bytes()))
            shutil.copymode(path, copy)

    def _target(self, link: Path, text: str) -> Path | None:
        """Where a link leads, unless that is a credential."""
        target = Path(os.path.normpath(link.parent / text))
        if within(target, self._places):
            return target
        real = Path(os.path.realpath(target))  # It may come back by another name.
        if is_credential(str(real)):
            return None
        return real if within(real, self._places) else target

    def _link(self, path: Path, target: str, run: Path) -> None:
        # Something borrowed may have taken the place of the link, or of its folder.
        with suppress(FileExistsError, FileNotFoundError, NotADirectoryError):
            os.symlink(target, self.moved(path, run))


def _make_folder(folder: Path) -> None:
    """Make it even where the version has a file in the way."""
    if folder.is_dir():
        return
    _make_folder(folder.parent)
    remove(folder)
    folder.mkdir()


def _places(project: Project) -> dict[Path, str]:
    """The folders that have a counterpart in a run's folder, and its name there."""
    # A virtualenv that several worktrees share names only the one that it was installed from.
    places = dict.fromkeys([project.top, *project.checkouts], "work")
    for path in project.dependencies:
        if not path.is_relative_to(project.top):
            # Only an active venv and the main checkout's node_modules are offered from outside.
            places[path] = "venv" if is_venv(path) else "work/node_modules"
        elif path.is_symlink():
            places[path.resolve()] = f"work/{path.relative_to(project.top)}"
    # One may lie inside another, and the first that matches a path decides.
    deepest_first = sorted(places, key=lambda place: len(place.parts), reverse=True)
    return {place: places[place] for place in deepest_first}


def _borrowed_files(project: Path, names: Sequence[str]) -> Iterator[str]:
    for name in map(os.path.normpath, names):
        path = project / name
        # A name that passes through a link, or through "..", may lead anywhere.
        is_inside = within(path, [project]) and path.parent.resolve() == path.parent
        if is_inside and path.name != ".." and not is_credential(name):
            yield from _expanded(project, [name])


def _expanded(top: Path, names: Sequence[str]) -> Iterator[str]:
    """A folder stands for its files."""
    for name in map(os.path.normpath, names):
        path = os.path.join(top, name)
        if os.path.islink(path) or not os.path.isdir(path):
            yield name
        else:
            inside = (f"{name}/{child}" for child in os.listdir(path) if child != ".git")
            yield from _expanded(top, [child for child in inside if not is_credential(child)])


def _is_small_text(path: Path) -> bool:
    is_small = path.is_file() and path.stat().st_size < _TEXT_BYTES
    return is_small and os.access(path, os.R_OK) and b"\0" not in path.read_bytes()
