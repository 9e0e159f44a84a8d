"""The few variables that a script gets: where the user's tools are, and nothing secret."""

from __future__ import annotations

import os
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
    entries = os.environ.get(variable, os.defpath if variable == "PATH" else "").split(os.pathsep)
    return [Path(os.path.realpath(entry)) for entry in entries if os.path.isabs(entry)]


def for_sandbox(project: Path | None, temporary: Path) -> dict[str, str]:
    """The sandbox itself runs unconfined, so the project supplies none of its programs."""
    path = (entry for entry in search_path() if not (project and entry.is_relative_to(project)))
    return {**_tools(), "PATH": _joined(path), "HOME": str(Path.home()), "TMPDIR": str(temporary)}


def for_script(folder: Path, first: Iterable[Path], moved: Callable[[Path], str]) -> dict[str, str]:
    """`first` go to the front of PATH. `moved` leads from the project into the copy."""
    variables = {
        **_tools(),
        **_OFFLINE,
        "PATH": _joined(map(moved, [*first, *search_path()])),
        "PYTHONPATH": _joined(map(moved, search_path("PYTHONPATH"))),
        # A dependency is loaded from where it really is, and could not find a workspace from there.
        "NODE_PATH": str(folder / "work/node_modules"),
        "HOME": str(folder / "home"),
        "TMPDIR": str(folder / "tmp"),
        "TMPPREFIX": str(folder / "tmp/zsh"),
    }
    return {name: value for name, value in variables.items() if value}


def _tools() -> dict[str, str]:
    usual = {name: Path.home() / place for name, place in _HOMES.items()}
    return {
        "LANG": os.environ.get("LANG") or "C.UTF-8",
        **{name: str(place) for name, place in usual.items() if os.path.isdir(place)},
        **{name: os.environ[name] for name in (*_HOMES, *_CHOICES) if name in os.environ},
    }


def _joined(entries: Iterable[Path | str]) -> str:
    return os.pathsep.join(dict.fromkeys(map(str, entries)))
