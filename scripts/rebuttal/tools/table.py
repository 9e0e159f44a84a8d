"""The tools by name: their definitions, and one way to call them."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rebuttal import schema
from rebuttal.errors import Json, UsageError, explain
from rebuttal.paths import state_folder
from rebuttal.text import one_line, suggestion

if TYPE_CHECKING:
    from rebuttal.session.caller import Caller

_MODULES = {"advocate": "advocate.conversation", "plan": "planning.lead"}
_PATH_ARGUMENTS = ("cwd", "folder", "diff", "files", "attachments", "paths", "exclude")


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
    problems += [f'"{k}" holds a NUL.' for k in _PATH_ARGUMENTS if "\\x00" in ascii(given.get(k))]
    if problems:
        raise UsageError(" ".join(problems))
    return given


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def call(caller: Caller, name: str, arguments: Any) -> Json:
    """The tool's result, within its size limit. A failure is a result with an `error`."""
    from rebuttal.providers import surroundings
    from rebuttal.session import results

    try:
        surroundings.refuse_if_confined()
        given = checked(name, arguments)
        # debate_start is `start` in debate.py. Importing late keeps the server's start quick.
        module, _, function = name.partition("_")
        operation = getattr(
            import_module(f"rebuttal.{_MODULES.get(module, f'tools.{module}')}"), function or module
        )
        return results.bounded(operation(caller, given), state_folder())
    except Exception as error:  # noqa: BLE001 - whatever it was, the caller must be told
        failure = explain(error)
        failure.message = one_line(failure.message, 5_000)
        is_mistake = isinstance(failure, UsageError)
        step = (
            "Correct the call as the error says." if is_mistake else "Tell the user of the error."
        )
        return {**({} if is_mistake else {"phase": "failed"}), **failure.as_result(), "next": step}
