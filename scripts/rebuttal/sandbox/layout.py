"""What the copies of a project hold, and what is hidden from the scripts that run in them."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from rebuttal.privacy import hiding, temporary
from rebuttal.sandbox import checkouts, dependencies, toolchains
from rebuttal.sandbox.copies import Blueprint, Project, Version, file_names
from rebuttal.sandbox.own_code import OwnCode
from rebuttal.sandbox.sandboxes import Site


class Layout:
    """The plan for every copy of one call, and the paths that its sandbox must hide.

    Searching the dependencies for credentials takes long. Only our own script may skip it.
    """

    def __init__(
        self,
        versions: Sequence[Version],
        top: Path,
        denied: Sequence[Path],
        codex: str | None,
        site: Site,
        *,
        search_dependencies: bool = True,
    ) -> None:
        # A denied folder that holds the whole project stays hidden from scripts. It is left out
        # here, because nothing in `private` is copied.
        private = {path for path in denied if not top.is_relative_to(path)}
        names = {name for version in versions for name in file_names(version, top)}
        self.dependencies = _offered_dependencies(top, names, private)
        others = checkouts.others(top)
        self._own_code = OwnCode(top, others, names, self.dependencies)
        private.update(self._own_code.withheld)
        if search_dependencies:
            private.update(_credentials_in(self.dependencies))

        project = Project(top, others, private, self.dependencies, self._own_code.relinked)
        self._blueprints = [Blueprint(version, project) for version in versions]
        self._programs = _program_folders(top, self.dependencies)

        unreadable = (*denied, *private, top, *others, temporary.copies_folder())
        closed = {path for path in unreadable if os.path.exists(path)}
        self._readable = _readable(_shared_dependencies(self._blueprints), closed, private, site)
        self.site = site._replace(hidden=_hidden(closed, self._readable.values(), codex, site))

    @property
    def doubt(self) -> str:
        return self._own_code.doubt

    def build(self, version: int, folder: Path) -> None:
        self._blueprints[version].build(folder, self._readable)

    def variables(self, version: int, folder: Path) -> dict[str, str]:
        moved = partial(self._blueprints[version].moved, run=folder)
        return toolchains.for_script(folder, self._programs, self._own_code.import_roots, moved)


def _offered_dependencies(
    top: Path, tracked: Collection[str], private: Collection[Path]
) -> list[Path]:
    found = dependencies.find(top, tracked)
    return [path for path in found if not hiding.within(path.resolve(), private)]


def _credentials_in(installed: Sequence[Path]) -> Iterator[Path]:
    for dependency in installed:
        yield from dependencies.credentials(dependency.resolve())


def _shared_dependencies(blueprints: Sequence[Blueprint]) -> set[Path]:
    """The dependencies that the copies link to, and that scripts must therefore be able to read."""
    return {path for blueprint in blueprints for path in blueprint.shared.values()}


def _program_folders(top: Path, installed: Sequence[Path]) -> list[Path]:
    venvs = [path for path in installed if path.parent == top and dependencies.is_venv(path)]
    return [*(venv / "bin" for venv in venvs), top / "node_modules/.bin"]


def _readable(
    shared: Collection[Path], closed: Collection[Path], private: Collection[Path], site: Site
) -> dict[Path, Path]:
    """Where scripts read each dependency: in place, unless too much around it would need hiding."""
    places = {path: path.resolve() for path in shared}
    extra_paths = len(hiding.around(closed, places.values())) - len(hiding.around(closed, []))
    if extra_paths > hiding.MANY:
        for number, path in enumerate(shared):
            places[path] = site.mirrors / str(number) / path.name
            dependencies.mirror(path.resolve(), places[path], private)
    return places


def _hidden(
    closed: Collection[Path], readable: Collection[Path], codex: str | None, site: Site
) -> list[Path]:
    needed = {site.mirrors, site.own, Path(sys.base_prefix).resolve(), *readable}
    if codex:
        needed.add(Path(codex).resolve())
    spared = {*needed, Path.home().resolve(), *toolchains.search_path()}
    return hiding.folded(hiding.around(closed, needed), spared)
