"""What a copy needs that git does not track.

Only what is known to be someone else's code is offered. Anything else that git ignores may have
been built from the change, or be private.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from rebuttal.paths import outermost
from rebuttal.privacy.credentials import is_credential
from rebuttal.sandbox import checkouts, toolchains

_DEPENDENCY_FOLDER = re.compile(
    r"""(.*/)?[._]*(
        node_modules | bower_components
        | (.*[-_.]|py)?(deps|dependencies|packages)_*   # also __pypackages__ and build-deps
        | vendor(ed|/bundle)? | (third|3rd)[-_]?party | externals?
        | [^/]*\.egg-info
    )""",
    re.VERBOSE,
)
_VERSION_OR_LOCK_FILE = re.compile(
    r"_*version_*\.py|\.(python|node|ruby)-version|\.tool-versions|\.nvmrc|(Cargo|uv)\.lock"
)
_PUBLIC_CERTIFICATES = re.compile(r"(ca-?certs?|roots|.*bundle)\.pem")


def is_venv(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")


def find(project: Path, tracked: Collection[str]) -> list[Path]:
    """Folders and small generated files in the project, and those outside that it uses."""
    found = _in_project(project, tracked)
    active = _active_venv()
    if active and not _has_link_to(active, found):
        found.add(active)
    found.update(_node_modules_above(project))
    usable = {path for path in found if os.path.exists(path) and not _leads_back(path, project)}
    return outermost(usable)


def _in_project(project: Path, tracked: Collection[str]) -> set[Path]:
    """A venv or node_modules at the top counts even if git does not ignore it."""
    found = {path for path in project.iterdir() if is_venv(path)}
    tracks_node_modules = any(name.startswith("node_modules/") for name in tracked)
    if not tracks_node_modules:
        found.add(project / "node_modules")
    found.update(project / name for name in checkouts.ignored(project) if _is_wanted(project, name))
    return found


def _node_modules_above(project: Path) -> list[Path]:
    """Node looks upwards, so a worktree inside the main checkout runs on that one's packages."""
    if not (project / ".git").is_file() or (project / "node_modules").exists():
        return []
    around = [folder for folder in checkouts.others(project) if project.is_relative_to(folder)]
    return [folder / "node_modules" for folder in around[:1]]


def _has_link_to(target: Path, paths: Collection[Path]) -> bool:
    return target in {path.resolve() for path in paths if path.is_symlink()}


def _active_venv() -> Path | None:
    return next((entry.parent for entry in toolchains.search_path() if is_venv(entry.parent)), None)


def _is_wanted(project: Path, name: str) -> bool:
    path = project / name
    if not os.path.isdir(path):
        return bool(_VERSION_OR_LOCK_FILE.fullmatch(path.name))
    if _DEPENDENCY_FOLDER.fullmatch(name):
        return True
    return is_venv(path) or any(path.glob("*.dist-info"))


def _leads_back(path: Path, project: Path) -> bool:
    """Whether it holds the project, or is a link into it."""
    real = path.resolve()
    return project.is_relative_to(real) or (real != path and real.is_relative_to(project))


def credentials(dependency: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(dependency):
        for name in (*files, *(f"{name}/" for name in folders)):
            if is_credential(name) and not _PUBLIC_CERTIFICATES.fullmatch(name):
                yield Path(folder, name)


def mirror(source: Path, target: Path, denied: Collection[Path]) -> None:
    """The same folder elsewhere, by hard links where the file system allows."""

    def link(old: str, new: str) -> None:
        try:
            os.link(old, new)
        except OSError:
            shutil.copy2(old, new)

    names = {str(path) for path in denied}

    def left_out(folder: str, children: list[str]) -> list[str]:
        return [child for child in children if os.path.join(folder, child) in names]

    with suppress(shutil.Error):  # It comes at the end, for files that the user cannot read either.
        shutil.copytree(source, target, symlinks=True, ignore=left_out, copy_function=link)
