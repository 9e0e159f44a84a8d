"""Where things live: the user's state and settings, and the files that ship with Rebuttal."""

from __future__ import annotations

import json
import os
import shlex
import shutil
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parent
# A wheel carries agents/, skills/ and plugin.json inside the package; a checkout, at its root.
BUNDLE = PACKAGE if (PACKAGE / "plugin.json").exists() else PACKAGE.parent.parent


def _folder(xdg_variable: str, under_home: str) -> Path:
    if chosen := os.environ.get("REBUTTAL_HOME"):
        return Path(chosen).expanduser().absolute()
    xdg = os.environ.get(xdg_variable, "")
    if os.path.isabs(xdg):
        return Path(xdg) / "rebuttal"
    return Path.home() / under_home / "rebuttal"


def state_folder() -> Path:
    return _folder("XDG_STATE_HOME", ".local/state")


def config_file() -> Path:
    return _folder("XDG_CONFIG_HOME", ".config") / "config.json"


def project_of(folder: Path) -> Path:
    """The repository that holds `folder`, or the folder itself outside one."""
    return next((path for path in (folder, *folder.parents) if (path / ".git").exists()), folder)


def outermost(paths: set[Path]) -> list[Path]:
    """Those that lie inside none of the others, in order."""
    return sorted(path for path in paths if paths.isdisjoint(path.parents))


def private_folder(path: Path) -> Path:
    if not path.parent.is_dir():
        private_folder(path.parent)
    path.mkdir(mode=0o700, exist_ok=True)
    return path


def open_private(path: Path, flags: int = os.O_RDWR) -> int:
    private_folder(path.parent)
    return os.open(path, flags | os.O_CREAT, 0o600)


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, so that a reader never sees half of it."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(open_private(draft), "w", encoding="utf-8", errors="replace", newline="") as file:
            file.write(text)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_cache(path: Path) -> dict[str, Any]:
    """A cache file's content. One that is missing or damaged is simply empty."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def stamp(path: Path) -> str:
    """Changes whenever the file does, without opening it. Empty if there is no such file."""
    try:
        status = path.stat() if path.exists() else path.lstat()  # It may be a broken link.
    except OSError:
        return ""
    return f"{status.st_mtime_ns}:{status.st_size}"


def command() -> str:
    """How the user starts Rebuttal. A plugin puts nothing on PATH."""
    return "rebuttal" if shutil.which("rebuttal") else shlex.join(["python3", str(PACKAGE)])


def version() -> str:
    return str(json.loads((BUNDLE / "plugin.json").read_bytes())["version"])
