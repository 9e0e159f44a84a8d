"""Settings for Codex's command line. A reviewer's sandbox and a script's are both set up so."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from rebuttal.privacy import hiding


def read_only_filesystem(hidden: Iterable[Path]) -> dict[str, str]:
    """The `filesystem` table of a permission profile that can read all but `hidden`."""
    return {":root": "read", **{denial(path): "deny" for path in hidden}}


def denial(path: Path) -> str:
    """A glob denies only files, so one that stands for a folder must match all that is in it."""
    if hiding.is_glob(path) and path.is_dir():
        return f"{hiding.pattern(path)}/**"
    return hiding.pattern(path)


def flags(settings: Mapping[str, object]) -> list[str]:
    arguments = []
    for key, value in settings.items():
        arguments += ["-c", f"{key}={_toml(value)}"]
    return arguments


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(_toml, value)) + "]"
    # JSON's strings are TOML's, except that TOML forbids a bare DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
