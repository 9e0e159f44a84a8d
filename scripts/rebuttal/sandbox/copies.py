"""A copy of one version that works as the project does, yet never leads back into it."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rebuttal.privacy.credentials import is_credential
from rebuttal.privacy.hiding import within
from rebuttal.sandbox.dependencies import is_venv

# The levels of a dependency folder at which installers write the project's path, or link to it.
_LEVELS = re.compile(r"\.?bin|lib(64)?|(python|pypy)\d[\d.]*t?|site-packages|@.*")
_CACHES = ("__pycache__", ".cache", ".vite", ".vite-temp")  # they may hold the change, compiled
_TEXT_BYTES = 500_000


class Version(NamedTuple):
    folder: Path  # the project itself, or an export of another version
    names: Sequence[str]  # relative; links, folders and deleted files among them


class Blueprint:
    """Worked out once for a version, and built once for each script.

    Its paths are those of the project. `moved` says where each one goes.
    """

    def __init__(
        self,
        version: Version,
        project: Path,
        denied: Collection[Path],
        dependencies: Sequence[Path],
    ) -> None:
        self._project, self._denied = project, denied
        self._places = _places(project, dependencies)
        self._files: dict[Path, Path] = {}  # copied from there as they are
        self._texts: list[Path] = []  # copied with the project's path replaced
        self._links: dict[Path, Path] = {}  # links that follow the project into the copy
        self.shared: dict[Path, Path] = {}  # too large to copy, so linked to; with its dependency
        self._add_sources(version, list(filter(is_venv, dependencies)))
        own = {*self._files, *self._links}
        self._folders = {project, *(path.parent for path in own)}
        for path in dependencies:
            if path in own or path in self._folders:
                continue  # this version tracks it
            if path.is_dir():
                self._add_dependency(path, path)
            elif path.parent in self._folders:
                self._files[path] = path

    def _add_sources(self, version: Version, venvs: Collection[Path]) -> None:
        top, left_out = version.folder.resolve(), {*self._denied, *venvs}

        @cache
        def is_open(folder: str) -> bool:
            """Not if it is reached through a link, as when one has replaced a tracked folder."""
            is_real = os.path.realpath(top / folder) == str(top / folder)
            is_left_out = within(top / folder, left_out) or within(self._project / folder, left_out)
            return is_real and within(top / folder, [top]) and not is_left_out

        for name in _expanded(top, version.names):
            source, path = top / name, self._project / name
            if not is_open(os.path.dirname(name)) or source in left_out or path in left_out:
                continue
            if source.is_symlink():
                self._add_link(path, os.readlink(source))
            elif source.is_file():
                self._files[path] = source

    def _add_dependency(self, folder: Path, dependency: Path) -> None:
        self._folders.add(folder)
        real = folder.resolve()
        for path in folder.iterdir():
            if path.name in _CACHES or real / path.name in self._denied:
                continue
            if path.is_symlink():
                self._add_link(path, os.readlink(path))
            elif path.is_dir() and _LEVELS.fullmatch(path.name):
                self._add_dependency(path, dependency)
            elif _is_small_text(path):
                self._texts.append(path)
            else:
                self.shared[path] = dependency

    def _add_link(self, path: Path, text: str) -> None:
        target = Path(os.path.normpath(path.parent / text))
        if not within(target, self._places):  # it may come back by another name
            real = Path(os.path.realpath(target))
            if is_credential(str(real)):
                return
            target = real if within(real, self._places) else target
        self._links[path] = target

    def moved(self, path: Path, run: Path) -> str:
        for place, name in self._places.items():
            if path.is_relative_to(place):
                return str(run / name / path.relative_to(place))
        return str(path)

    def build(self, run: Path, readable: Mapping[Path, Path]) -> None:
        """`readable` says where a script can read each shared dependency."""
        for folder in self._folders:
            os.makedirs(self.moved(folder, run), exist_ok=True)
        for path, source in self._files.items():
            with suppress(FileNotFoundError, PermissionError):
                shutil.copy(source, self.moved(path, run))
        old = re.compile(b"(%s)(?![\\w.-])" % b"|".join(re.escape(bytes(p)) for p in self._places))
        new = {bytes(place): bytes(run / name) for place, name in self._places.items()}
        for path in self._texts:
            copy = Path(self.moved(path, run))
            copy.write_bytes(old.sub(lambda match: new[match[0]], path.read_bytes()))
            shutil.copymode(path, copy)
        # Links come last, so that nothing is written through one.
        links = {path: self.moved(target, run) for path, target in self._links.items()}
        for path, dependency in self.shared.items():
            links[path] = str(readable[dependency] / path.relative_to(dependency))
        for path, target in links.items():
            with suppress(FileExistsError):
                os.symlink(target, self.moved(path, run))


def _places(project: Path, dependencies: Sequence[Path]) -> dict[Path, str]:
    """The folders that have a counterpart in a run's folder, and its name there."""
    places = {path: "venv" for path in dependencies if not path.is_relative_to(project)}
    linked = (path for path in dependencies if path.is_symlink())
    places.update({path.resolve(): f"work/{path.relative_to(project)}" for path in linked})
    return {project: "work", **places}


def _expanded(top: Path, names: Sequence[str]) -> Iterator[str]:
    """A folder, such as a submodule, stands for its files."""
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
