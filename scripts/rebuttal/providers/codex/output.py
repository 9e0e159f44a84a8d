"""Reads what a Codex turn printed, and what only its transcript tells."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from rebuttal.errors import Json
from rebuttal.providers.base import Answer, Failure, classify
from rebuttal.providers.codex import config
from rebuttal.text import dig, json_lines, one_line

_ERROR_TEXTS = {
    "lost_conversation": r"no rollout found",
    "provider": r"Missing environment variable|Model provider .* not found|loading config",
    "login": r"\b401\b|unauthorized|not logged in|(?:log|sign) ?in again|refresh token",
    "usage_limit": r"usage limit|quota exceeded|\b429\b|rate.limit|out of credits",
    "too_long": r"context window|maximum length",
    "model": r"model_not_found|\bmodel\b.*not (?:found|supported|exist)|(?:unknown|invalid) model",
    "endpoint": r"status:? (?:404|405|501)\b",
    "network": r"high demand|at capacity|connect|idle timeout|network|timed out|status:? 5\d\d",
}
_NO_RESPONSES_API = "The endpoint does not serve the Responses API, the only one that Codex speaks"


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
    context, *transcript = _last_turn(thread) or [{}]
    could_read, read_fault = _reads(items, transcript)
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
    failure = classify(message, _ERROR_TEXTS)
    if failure.kind == "endpoint":
        return Failure("provider", f"{_NO_RESPONSES_API}; check its base_url ({failure.message})")
    return failure


def _last_turn(thread: str) -> list[Json]:
    """From Codex's transcript, its settings first. A thread's id holds the time of its folder."""
    with suppress(ValueError, OSError, OverflowError):
        started = int(thread.replace("-", "")[:12], 16) / 1000
        days = {time.strftime("%Y/%m/%d", time.localtime(started + h * 3600)) for h in (0, -24, 24)}
        for day in days:
            for path in (config.home() / "sessions" / day).glob(f"rollout-*-{thread}.jsonl"):
                transcript = path.read_text(encoding="utf-8", errors="replace")
                start = transcript.rfind("\n", 0, transcript.rindex('"type":"turn_context"'))
                return [dig(line, dict, "payload") for line in json_lines(transcript[start + 1 :])]
    return []


def _reads(items: list[Json], transcript: list[Json]) -> tuple[bool | None, str]:
    """Whether any command read something, and if none did, why."""
    commands = [
        _Command(dig(i, str, "command"), i.get("exit_code"), dig(i, str, "aggregated_output"))
        for i in items
        if i.get("type") == "command_execution"
    ]
    commands += _refused(transcript)
    calls = (item for item in transcript if dig(item, str, "type").endswith("_call"))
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


def _refused(transcript: list[Json]) -> Iterator[_Command]:
    """The stream leaves out a command that the sandbox seems to have hindered."""
    for item in transcript:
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
