"""The few variables that a script gets: where the user's tools are, and nothing secret."""

from __future__ import annotations

import glob
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

# Tools look for these under HOME, which is empty for a script.
_HOMES = {
    "PYENV_ROOT": ".pyenv",
    "PYTHONUSERBASE": ".local",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python",
    "NVM_DIR": ".nvm",
    "VOLTA_HOME": ".volta",
    "RUSTUP_HOME": ".rustup",
    "CARGO_HOME": ".cargo",
    "GOPATH": "go",
    "RBENV_ROOT": ".rbenv",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
}
_CHOICES = ("PYENV_VERSION", "RUSTUP_TOOLCHAIN", "GOROOT", "GOMODCACHE", "JAVA_HOME")
# Use what is installed, instead of retrying a download until the deadline.
_OFFLINE = {
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "UV_OFFLINE": "1",
    "UV_NO_SYNC": "1",
    "PIP_NO_INDEX": "1",
    "npm_config_offline": "true",
}


def search_path(variable: str = "PATH") -> list[Path]:
    default = os.defpath if variable == "PATH" else ""
    entries = os.environ.get(variable, default).split(os.pathsep)
    return [Path(os.path.realpath(entry)) for entry in entries if os.path.isabs(entry)]


def python_libraries() -> list[Path]:
    """Where the `python3` on PATH finds packages when no virtual environment is active."""
    python = shutil.which("python3", path=_joined(search_path()))
    if not python:
        return []
    prefix = Path(python).resolve().parent.parent
    prefixes = [prefix, prefix / "local", Path(_tools().get("PYTHONUSERBASE", prefix))]
    if Path(python).parent.name == "shims":  # pyenv chooses among these when it is called.
        prefixes += prefix.glob("versions/*")
    patterns = (f"{glob.escape(str(place))}/lib/python3*/*-packages" for place in prefixes)
    return sorted({Path(found) for pattern in patterns for found in glob.glob(pattern)})


def tool_libraries() -> list[Path]:
    """The packages of programs that pipx or `uv tool` has linked into a folder of the user's."""
    own_folders = [entry for entry in search_path() if entry.is_relative_to(Path.home().resolve())]
    programs = (
        path for folder in own_folders for path in glob.glob(f"{glob.escape(str(folder))}/*")
    )
    venvs = {
        Path(os.path.realpath(path)).parent.parent for path in programs if os.path.islink(path)
    }
    return sorted(library for venv in venvs for library in venv.glob("lib/*/site-packages"))


def for_sandbox(project: Path | None, temporary: Path) -> dict[str, str]:
    """The sandbox itself runs unconfined, so the project supplies none of its programs."""
    path = search_path()
    if project:
        path = [entry for entry in path if not entry.is_relative_to(project)]
    return {**_tools(), "PATH": _joined(path), "HOME": str(Path.home()), "TMPDIR": str(temporary)}


def for_script(
    folder: Path, programs: Iterable[Path], imports: Iterable[Path], moved: Callable[[Path], str]
) -> dict[str, str]:
    """`programs` go to the front of PATH, and `imports` to the front of PYTHONPATH.

    `moved` leads from the project into the copy.
    """
    variables = {
        **_tools(),
        **_OFFLINE,
        "PATH": _joined(map(moved, [*programs, *search_path()])),
        "PYTHONPATH": _joined(
            [*map(moved, imports), *_relative_imports(), *map(moved, search_path("PYTHONPATH"))]
        ),
        # A dependency is loaded from where it really is, and could not find a workspace from there.
        "NODE_PATH": str(folder / "work/node_modules"),
        # Codex puts an empty .git above the copy, on which Go's version stamping fails.
        "GOFLAGS": "-buildvcs=false",
        "HOME": str(folder / "home"),
        "TMPDIR": str(folder / "tmp"),
        "TMPPREFIX": str(folder / "tmp/zsh"),
    }
    return {name: value for name, value in variables.items() if value}


def _relative_imports() -> list[str]:
    """Entries such as `src` count from where the script runs, and so lead into the copy."""
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return [entry for entry in entries if entry and not os.path.isabs(entry)]


def _tools() -> dict[str, str]:
    usual = {name: Path.home() / place for name, place in _HOMES.items()}
    return {
        "LANG": os.environ.get("LANG") or "C.UTF-8",
        **{name: str(place) for name, place in usual.items() if os.path.isdir(place)},
        **{name: os.environ[name] for name in (*_HOMES, *_CHOICES) if name in os.environ},
    }


def _joined(entries: Iterable[Path | str]) -> str:
    return os.pathsep.join(dict.fromkeys(map(str, entries)))
