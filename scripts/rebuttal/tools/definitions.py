"""The tools' definitions, and the check of a call against them."""

from __future__ import annotations

from typing import Any

from rebuttal import schema
from rebuttal.errors import Json, UsageError
from rebuttal.text import one_line, suggestion

_PATH_ARGUMENTS = (
    "cwd",
    "folder",
    "diff",
    "target",
    "plan",
    "audit",
    "files",
    "attachments",
    "paths",
    "exclude",
)


def definitions() -> list[Json]:
    return [{"name": name, **tool} for name, tool in schema.load("tools").items()]


def checked(name: str, arguments: Any) -> Json:
    """The arguments, if they fit the tool. A null counts as left out, and JSON may come as text."""
    tools = schema.load("tools")
    if name not in tools:
        raise UsageError(f'There is no tool "{one_line(name, 60)}". {suggestion(name[:60], tools)}')
    arguments = schema.unquoted(arguments, {"type": "object"})
    if not isinstance(arguments, dict):
        raise UsageError("The arguments must be one JSON object.")
    shape = tools[name]["inputSchema"]
    given: Json = _without_nulls(schema.unquoted(arguments, shape))
    problems = list(schema.violations(given, shape))[:10]
    problems += [f'"{key}" holds a NUL.' for key in _PATH_ARGUMENTS if _has_nul(given.get(key))]
    if problems:
        raise UsageError(" ".join(problems))
    return given


def _has_nul(value: object) -> bool:
    """`ascii` spells out a NUL at any depth, so this works for a path or for a list of them."""
    return "\\x00" in ascii(value)


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    return value
