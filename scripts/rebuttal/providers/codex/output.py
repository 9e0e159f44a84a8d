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


class _Command(NamedTuple):
    line: str
    status: object
    output: str


def read(stdout: str, stderr: str) -> Answer:
    events = list(json_lines(stdout))
    latest = {str(event.get("type")): event for event in events}
    items = [dig(e, dict, "item") for e in events if e.get("type") == "item.completed"]
    thread = dig(latest, str, "thread.started", "thread_id")
    if not re.fullmatch(r"[0-9a-f-]{36}", thread):
        thread = ""  # resuming anything else would silently start a new thread
    if failure := _lost_profile(items):
        return Answer(failure=failure)
    if "turn.completed" not in latest:
        return Answer(failure=_failure(latest, stderr), conversation=thread or None)

    messages = [item for item in items if item.get("type") == "agent_message"]
    # A turn can end on a remark made along the way, which is no answer.
    last = messages[-1] if messages and messages[-1].get("phase") != "commentary" else {}
    context, *recorded = transcript.last_turn(thread) or [{}]
    could_read, read_fault = _reads(items, recorded)
    usage = dig(latest, dict, "turn.completed", "usage")
    return Answer(
        text=dig(last, str, "text"),
        conversation=thread or None,
        model=dig(context, str, "model") or None,
        tokens=(
            dig(usage, int, "input_tokens"),
            dig(usage, int, "cached_input_tokens"),
            dig(usage, int, "output_tokens"),
        ),
        could_read=could_read,
        read_fault=read_fault,
        effort=dig(context, str, "effort") or None,
    )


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
    """Whether any command read something, and if none did, why."""
    commands = [
        _Command(dig(i, str, "command"), i.get("exit_code"), dig(i, str, "aggregated_output"))
        for i in items
        if i.get("type") == "command_execution"
    ]
    commands += _refused(recorded)
    calls = (item for item in recorded if dig(item, str, "type").endswith("_call"))
    if not commands and not any("exec_command" in json.dumps(call) for call in calls):
        return None, ""
    if any(map(_showed_something, commands)):
        return True, ""
    failed = [command for command in commands if not _found_nothing(command)]
    complaint = next((c.output for c in failed if c.output.strip()), "")
    # A broken sandbox can fail as quietly as a search, but then so does every other command.
    if len(failed) < len(commands) and (complaint or not failed):
        return True, ""
    if not complaint:
        return False, "its sandbox ran no command"
    is_sandbox = re.search(r"bwrap|bubblewrap|sandbox", complaint, re.IGNORECASE)
    return False, one_line(f"{'its sandbox failed: ' if is_sandbox else ''}{complaint}")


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
    is_search = re.search(r"\b(?:rg|[ef]?grep)\b", command.line)
    return bool(is_search) and command.status == 1 and not command.output.strip()


def _showed_something(command: _Command) -> bool:
    """A command can fail, over one file of several or over a test, and still have read."""
    if command.status == 0:
        return True
    lines = command.output.strip().splitlines()
    if not lines or re.search(r"bwrap|bubblewrap|sandbox|panicked", lines[0], re.IGNORECASE):
        return False
    complaint = re.compile(r"\S+: .*(?:No such|denied|not permitted|not found|Is a directory)")
    return len(lines) > 1 and not all(map(complaint.match, lines))
