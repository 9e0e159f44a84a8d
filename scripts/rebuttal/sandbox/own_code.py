"""Finding the project's own code where an installer has put it.

A script that loaded it from there would run the same code on every version. Where the installer
says what it installed, the copy's code takes its place. A mere resemblance is reported as a doubt.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from urllib.parse import unquote, urlsplit

from rebuttal.privacy.hiding import within
from rebuttal.sandbox import toolchains
from rebuttal.sandbox.dependencies import is_venv
from rebuttal.text import dig, json_object

# Code under these folders is a sample or someone else's, whatever it is called.
_NOT_OURS = re.compile(
    r"(^|/)_*(tests?|testdata|spec|fixtures?|examples?|docs?|benchmarks?|node_modules"
    r"|vendor(ed)?|(third|3rd)[-_]?party|externals?)_*/"
)
_CODE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php", ".go", ".lua", ".sh")
_COMMON_FILES = ("__init__.py", "__main__.py", "conftest.py", "setup.py", "index.js")
_MANIFESTS = ("package.json", "composer.json", "go.mod")
_PACKAGE_NAME = re.compile(r"@?\w[\w.~-]*(/\w[\w.~-]*)*")
_FILES_COMPARED = 200


class OwnCode:
    """`checkouts` are the repository's other worktrees, and `names` the files of every version."""

    def __init__(
        self,
        project: Path,
        checkouts: Sequence[Path],
        names: Collection[str],
        dependencies: Sequence[Path],
    ) -> None:
        self._project, self._names = project, names
        self._checkouts = [project, *checkouts]
        self._dependencies = [path for path in dependencies if path.is_dir()]
        self._real_dependencies = {path.resolve() for path in self._dependencies}
        self.withheld: set[Path] = set()  # installed copies, which no script may read
        self.relinked: dict[Path, Path] = {}  # an installed package, and its source in the project
        self.import_roots: list[Path] = []  # in the project, for PYTHONPATH
        self._suspects: list[Path] = []

        ours = [name for name in names if not _NOT_OURS.search(name)]
        self._replace_named_packages(ours)
        libraries = list(self._libraries())
        # A tool's other packages are out of a script's reach, so they can raise no doubt.
        for library in dict.fromkeys([*libraries, *toolchains.tool_libraries()]):
            for record in library.glob("*.dist-info/direct_url.json"):
                libraries += self._replace_python_package(record.parent)
        self._find_lookalikes(ours, libraries)

    @property
    def doubt(self) -> str:
        if not self._suspects:
            return ""
        path = self._suspects[0]
        is_inside = path.is_relative_to(self._project)
        shown = path.relative_to(self._project) if is_inside else Path("…", *path.parts[-2:])
        return (
            f"{shown} looks like an installed copy of this project's code, which the script may "
            "have loaded instead; remove it, or install it as a link to this checkout."
        )

    def _libraries(self) -> Iterator[Path]:
        """The folders from which a script can load a package by its name."""
        venvs = list(filter(is_venv, self._dependencies))
        for venv in venvs:
            yield from venv.glob("lib/*/site-packages")
        yield from (path for path in self._dependencies if path not in venvs)
        entries = toolchains.search_path("PYTHONPATH")
        yield from (entry for entry in entries if not within(entry, self._checkouts))
        if not venvs or any(map(_sees_system_packages, venvs)):
            yield from toolchains.python_libraries()

    def _replace_named_packages(self, ours: Sequence[str]) -> None:
        """npm, Composer and Go install a package under the name that its manifest gives."""
        for manifest in (name for name in ours if os.path.basename(name) in _MANIFESTS):
            package = _declared_name(self._project / manifest)
            if not _PACKAGE_NAME.fullmatch(package):
                continue
            source = os.path.dirname(manifest)
            for dependency in self._dependencies:
                if self._is_installed_copy(dependency / package):
                    self._replace_with_source(dependency / package, source)

    def _replace_with_source(self, installed: Path, source: str) -> None:
        if any(os.path.join(source, file) not in self._names for file in _code_files(installed)):
            # It was built, or is another release, so the source cannot stand in for it.
            self._suspects.append(installed)
            return
        self.relinked[installed] = self._project / source
        if self._is_in_dependency(installed):
            self.withheld.add(installed.resolve())

    def _replace_python_package(self, metadata: Path) -> list[Path]:
        """Returns the folders that this package adds to Python's path, if it is not ours."""
        origin = json_object(_read(metadata / "direct_url.json"))
        url = dig(origin, str, "url")
        if not url.startswith("file:///"):
            return []
        source = Path(os.path.realpath(unquote(urlsplit(url).path)))
        root = source / "src" if os.path.isdir(source / "src") else source
        is_editable = dig(origin, bool, "dir_info", "editable")
        if not within(source, self._checkouts):
            return [root] if is_editable else []
        if not is_editable:
            self.withheld.update(_recorded_packages(metadata))
        # An editable install among the dependencies is rewritten to lead into the copy.
        is_rewritten = is_editable and self._is_in_dependency(metadata)
        if not is_rewritten and os.path.isdir(root):
            self.import_roots.append(root)
        return []

    def _find_lookalikes(self, ours: Sequence[str], libraries: Sequence[Path]) -> None:
        sources = _importable(ours)
        for library in libraries:
            for name in sorted(sources.keys() & _children(library)):
                installed = library / name
                if installed in self.relinked or not self._is_installed_copy(installed):
                    continue
                if any(self._resembles(installed, source) for source in sources[name]):
                    self._suspects.append(installed)

    def _resembles(self, installed: Path, source: str) -> bool:
        if not os.path.isdir(installed):
            return source in self._names
        files = _code_files(installed)
        common = [file for file in files if f"{source}/{file}" in self._names]
        if len(common) * 2 <= len(files):
            return False
        if any(file not in _COMMON_FILES for file in common):
            return True
        # Unrelated packages share such names, so here the content has to agree as well.
        return any(_same_text(installed / file, self._project / source / file) for file in common)

    def _is_installed_copy(self, path: Path) -> bool:
        """A link to the source does not count, because in a copy it leads to the copy's source."""
        real = Path(os.path.realpath(path))
        if not os.path.exists(real) or within(real, self.withheld):
            return False
        return self._is_in_dependency(real) or not within(real, self._checkouts)

    def _is_in_dependency(self, path: Path) -> bool:
        return within(path.resolve(), self._real_dependencies)


def _importable(names: Sequence[str]) -> dict[str, set[str]]:
    """The files and folders that could be installed, by the name that they would have then."""
    code = [name for name in names if name.endswith(_CODE_SUFFIXES)]
    sources: dict[str, set[str]] = defaultdict(set)
    for name in code:
        folder, file = os.path.split(name)
        if folder in ("", "src") and file not in _COMMON_FILES:
            sources[file].add(name)
    for folder in set(map(os.path.dirname, code)):
        parts = folder.split("/")
        for depth, part in enumerate(parts[:4], start=1):
            sources[part].add("/".join(parts[:depth]))
    return sources


def _declared_name(manifest: Path) -> str:
    text = _read(manifest)
    if manifest.name != "go.mod":
        return str(dig(json_object(text), str, "name"))
    module = re.search(r"^module\s+(\S+)", text, re.MULTILINE)
    return module[1] if module else ""


def _recorded_packages(metadata: Path) -> set[Path]:
    lines = _read(metadata / "RECORD").splitlines()
    tops = {re.split("[/,]", line)[0] for line in lines}
    names = tops - {"", ".", "..", "__pycache__", metadata.name}
    return {metadata.parent.resolve() / name for name in names}


def _code_files(package: Path) -> list[str]:
    """Enough of them to tell one package from another."""

    def walk() -> Iterator[str]:
        for folder, folders, files in os.walk(package):
            folders[:] = sorted(set(folders) - {"node_modules"})
            for file in files:
                if file.endswith(_CODE_SUFFIXES):
                    yield os.path.relpath(os.path.join(folder, file), package)

    return list(islice(walk(), _FILES_COMPARED))


def _sees_system_packages(venv: Path) -> bool:
    return "include-system-site-packages = true" in _read(venv / "pyvenv.cfg")


def _same_text(one: Path, other: Path) -> bool:
    text = _read(one)
    return bool(text.strip()) and text == _read(other)


def _children(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _read(file: Path) -> str:
    """Empty for anything but a readable file: a link in the project may lead to a pipe."""
    try:
        return file.read_text("utf-8", errors="replace") if file.is_file() else ""
    except OSError:
        return ""
