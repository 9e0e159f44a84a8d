"""Reads what a Codex turn printed, and what only its transcript tells."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from rebuttal.errors import Json
from rebuttal.providers.base import Answer, Failure
from rebuttal.providers.codex import config, failures, transcript
from rebuttal.text import dig, json_lines, one_line

_THREAD_ID = re.compile(r"[0-9a-f-]{36}")
_SEARCH_COMMAND = re.compile(r"\b(?:rg|[ef]?grep)\b")
_NAMES_THE_SANDBOX = re.compile(r"bwrap|bubblewrap|sandbox", re.IGNORECASE)
_CRASHED = re.compile(r"panicked", re.IGNORECASE)
_FILE_ERROR = re.compile(r"\S+: .*(?:No such|denied|not permitted|not found|Is a directory)")


class _Command(NamedTuple):
    line: str
    status: object
    output: str


def read(stdout: str, stderr: str) -> Answer:
    events = list(json_lines(stdout))
    latest = {str(event.get("type")): event for event in events}
    items = [dig(event, dict, "item") for event in events if event.get("type") == "item.completed"]
    thread = _thread_id(latest)
    if failure := _lost_profile(items):
        return Answer(failure=failure)
    if "turn.completed" not in latest:
        return Answer(failure=_failure(latest, stderr), conversation=thread or None)

    settings, *recorded = transcript.last_turn(thread) or [{}]
    could_read, read_fault = _reads(items, recorded)
    usage = dig(latest, dict, "turn.completed", "usage")
    return Answer(
        text=_final_message(items),
        conversation=thread or None,
        model=dig(settings, str, "model") or None,
        tokens=(
            dig(usage, int, "input_tokens"),
            dig(usage, int, "cached_input_tokens"),
            dig(usage, int, "output_tokens"),
        ),
        could_read=could_read,
        read_fault=read_fault,
        effort=dig(settings, str, "effort") or None,
    )


def _thread_id(latest: Json) -> str:
    """Empty unless it has the form of an id. Resuming anything else silently starts a thread."""
    thread: str = dig(latest, str, "thread.started", "thread_id")
    return thread if _THREAD_ID.fullmatch(thread) else ""


def _final_message(items: list[Json]) -> str:
    """A turn can end on a remark made along the way, which is no answer."""
    messages = [item for item in items if item.get("type") == "agent_message"]
    if not messages or messages[-1].get("phase") == "commentary":
        return ""
    return str(dig(messages[-1], str, "text"))


def _lost_profile(items: list[Json]) -> Failure | None:
    """A policy can arrive between the check and the turn."""
    for item in items:
        message = dig(item, str, "message")
        if item.get("type") == "error" and f"falling back from `{config.PROFILE}`" in message:
            return Failure("isolation", f"a policy dropped its isolation: {one_line(message, 400)}")
    return None


def _failure(latest: Json, stderr: str) -> Failure | None:
    message = dig(latest, str, "turn.failed", "error", "message")
    message = message or dig(latest, str, "error", "message") or stderr[-2000:]
    if not message.strip():
        return None
    return failures.explain(message)


def _reads(items: list[Json], recorded: list[Json]) -> tuple[bool | None, str]:
    """Whether any command read something, and if none did, why. None if no command was tried."""
    commands = [*_streamed(items), *_refused(recorded)]
    if not commands and not _tried_a_command(recorded):
        return None, ""
    if any(map(_showed_something, commands)):
        return True, ""
    failed = [command for command in commands if not _found_nothing(command)]
    complaint = next((command.output for command in failed if command.output.strip()), "")
    has_empty_search = len(failed) < len(commands)
    # A broken sandbox can look like a search that found nothing. But then the other commands
    # fail without a word too.
    others_failed_silently = bool(failed) and not complaint
    if has_empty_search and not others_failed_silently:
        return True, ""
    return False, _read_fault(complaint)


def _read_fault(complaint: str) -> str:
    if not complaint:
        return "its sandbox ran no command"
    if _NAMES_THE_SANDBOX.search(complaint):
        return one_line(f"its sandbox failed: {complaint}")
    return one_line(complaint)


def _tried_a_command(recorded: list[Json]) -> bool:
    calls = (item for item in recorded if dig(item, str, "type").endswith("_call"))
    return any("exec_command" in json.dumps(call) for call in calls)


def _streamed(items: list[Json]) -> Iterator[_Command]:
    for item in items:
        if item.get("type") == "command_execution":
            line, output = dig(item, str, "command"), dig(item, str, "aggregated_output")
            yield _Command(line, item.get("exit_code"), output)


def _refused(recorded: list[Json]) -> Iterator[_Command]:
    """The stream leaves out a command that the sandbox seems to have hindered."""
    for item in recorded:
        texts = [dig(part, str, "text") for part in dig(item, list, "output")]
        for result in json_lines("\n".join(texts)):  # of a command that was run from JavaScript
            if "exit_code" in result and (output := dig(result, str, "output")):
                yield _Command("", result["exit_code"], output)
        head, _, output = dig(item, str, "output").partition("\nOutput:\n")
        if output and (status := re.search(r"exited with code (\d+)", head)):
            yield _Command("", int(status[1]), output)


def _found_nothing(command: _Command) -> bool:
    if not _SEARCH_COMMAND.search(command.line):
        return False
    return command.status == 1 and not command.output.strip()


def _showed_something(command: _Command) -> bool:
    """A command can fail, over one file of several or over a test, and still have read."""
    if command.status == 0:
        return True
    lines = command.output.strip().splitlines()
    if len(lines) < 2:
        return False
    if _NAMES_THE_SANDBOX.search(lines[0]) or _CRASHED.search(lines[0]):
        return False
    return not all(map(_FILE_ERROR.match, lines))
