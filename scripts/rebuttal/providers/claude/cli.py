"""Claude Code in print mode."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rebuttal.errors import Json
from rebuttal.model.settings import Reviewer
from rebuttal.providers import process
from rebuttal.providers.allowance import readings
from rebuttal.providers.allowance.readings import Reading, Window, moment, remaining
from rebuttal.providers.base import Answer, Failure, Invocation, Provider, Request, classify
from rebuttal.providers.claude import endpoint, rules
from rebuttal.text import dig, json_lines, one_line

_READ_TOOLS = ("Read", "Grep", "Glob")
_WEB_TOOLS = ("WebSearch", "WebFetch")
_PRIVATE_PARTS = (
    *(".credentials.json", ".claude.json", "settings.json", "backups", "debug", "history.jsonl"),
    *("projects", "sessions", "session-env", "shell-snapshots", "file-history", "paste-cache"),
)
_ERROR_KINDS = {
    "authentication_failed": "login",
    "billing_error": "usage_limit",
    "rate_limit": "usage_limit",
    "model_not_found": "model",
    "server_error": "network",
}
_ERROR_TEXTS = {
    "lost_conversation": r"No conversation found",
    "too_long": r"prompt is too long",
    "network": r"connect|network|socket|timed? ?out|overloaded|stream|API Error: 5",
}


class Claude(Provider):
    name = "claude"
    vendor = "anthropic"
    oldest_version = "2.1.248"
    install_command = "npm install -g @anthropic-ai/claude-code"
    login_command = "claude auth login"
    efforts = ("low", "medium", "high", "xhigh", "max")
    model_pattern = r"claude|opus|sonnet|haiku|fable"
    key_variable = "ANTHROPIC_API_KEY"
    login_variables = (
        *("ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
        *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
    )

    def _home(self) -> Path:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()

    def login_files(self) -> list[Path]:
        return [self._home() / ".credentials.json", self._home() / "settings.json"]

    def configuration(self) -> Path:
        return self._home() / "settings.json"

    def private_paths(self) -> list[Path]:
        # The parts are named too, for when the project lies in this folder.
        home = self._home()
        parts = (home / name for name in _PRIVATE_PARTS)
        usual = (Path.home() / name for name in (".claude", ".claude.json", ".claude.json.backup"))
        return [home, *parts, *usual]

    def destination(self, reviewer: Reviewer) -> str:
        return endpoint.name(self.configuration())

    def refuse_if_misdirected(self, project: Path) -> None:
        endpoint.refuse_if_project_differs(self.configuration(), project)

    def _isolated(self) -> list[str]:
        """The start of every command line."""
        # --restricted keeps reads inside the folder whatever the user's allow rules say, but
        # drops their settings; --settings brings back their model, deny rules and key helper.
        arguments = [self.executable() or self.name, "-p", "--safe-mode", "--restricted"]
        if self.configuration().is_file():
            arguments += ["--settings", str(self.configuration())]
        # Claude refuses this flag where an administrator manages the MCP servers. The two modes
        # above keep those servers off anyway.
        if not _has_managed_servers():
            arguments.append("--strict-mcp-config")
        arguments += ["--disable-slash-commands", "--permission-mode", "dontAsk"]
        arguments += ["--input-format", "stream-json", "--output-format", "stream-json"]
        return [*arguments, "--verbose"]

    def invocation(self, request: Request) -> Invocation:
        read_tools = _READ_TOOLS if request.reads_files else ()
        web_tools = _WEB_TOOLS if request.web else ()
        options = {  # None of these outlasts a turn, so a resumed one repeats them all.
            "--tools": ",".join(read_tools + web_tools),
            "--allowedTools": ",".join(web_tools) or None,
            "--system-prompt": request.persona,
            "--json-schema": None if request.schema is None else json.dumps(request.schema),
            "--model": request.model,
            "--effort": request.reasoning,
            "--resume": request.conversation,
        }
        arguments = self._isolated()
        for flag, value in options.items():
            if value is not None:
                arguments += [flag, value]
        arguments += ["--disallowedTools", *rules.denied(request)]
        variables = {
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
        }
        if request.reasoning:
            variables["CLAUDE_CODE_EFFORT_LEVEL"] = request.reasoning
        # client_composed keeps a leading "/" and "@file" as text.
        message = {"role": "user", "content": request.prompt}
        line = json.dumps({"type": "user", "message": message, "client_composed": True})
        return Invocation(arguments, line + "\n", variables)

    def read(self, stdout: str, stderr: str) -> Answer:
        events = list(json_lines(stdout))
        latest = {str(event.get("type")): event for event in events}
        result, last_message = latest.get("result", {}), latest.get("assistant", {})
        init = next((event for event in events if event.get("subtype") == "init"), {})
        model, warnings = _model_used(init, last_message)
        windows = tuple(_turn_windows(dig(latest, dict, "rate_limit_event", "rate_limit_info")))
        could_read, read_fault = _reads(events)
        answer = Answer(
            conversation=dig(init, str, "session_id") or None,
            model=model or None,
            tokens=_tokens(dig(result, dict, "usage")),
            could_read=could_read,
            read_fault=read_fault,
            windows=windows,
            warnings=warnings,
        )
        if result.get("subtype") == "error_max_structured_output_retries":
            return answer._replace(text=_last_attempt(events))
        if result.get("is_error") is False:
            return answer._replace(text=_reply(result, events))
        return answer._replace(failure=_failure(result, last_message, windows, stderr))

    def allowance(self, folder: Path, seconds: float) -> Reading:
        requests: dict[str, Json] = {
            "account": {"subtype": "initialize"},
            "usage": {"subtype": "get_usage", "skip_behaviors": True},
        }
        messages = [
            {"type": "control_request", "request_id": name, "request": request}
            for name, request in requests.items()
        ]
        answers = process.exchange(
            [*self._isolated(), "--no-session-persistence"],
            folder,
            seconds,
            messages,
            answered_id=lambda message: dig(message, str, "response", "request_id"),
            wanted=set(requests),
        ).answers
        account = dig(answers, dict, "account", "response", "response", "account")
        return self.reading(account, dig(answers, dict, "usage", "response", "response"))

    def reading(self, account: Json, usage: Json) -> Reading:
        now = time.time()
        if usage.get("rate_limits_available") is not False:
            return _subscription_reading(usage, now)
        token, key = dig(account, str, "tokenSource"), dig(account, str, "apiKeySource")
        if key:
            outranks = token == "claude.ai" and key == self.key_variable
            warning = self.key_outranks() if outranks else ""
            return Reading(readings.UNMETERED, now, paid_by=f"API key ({key})", warning=warning)
        service = dig(account, str, "apiProvider")
        if service not in ("", "firstParty"):
            return Reading(readings.UNMETERED, now, paid_by=service)
        if token == "none":
            return self.logged_out(now)
        return Reading(readings.UNMETERED, now, paid_by=f"token ({token})" if token else "token")


def _has_managed_servers() -> bool:
    return any(os.path.exists(f"{place}/managed-mcp.json") for place in endpoint.MANAGED_FOLDERS)


def _model_used(init: Json, last_message: Json) -> tuple[str, tuple[str, ...]]:
    """The model that answered, and a warning if another was asked for."""
    asked, used = dig(init, str, "model"), dig(last_message, str, "message", "model")
    if used in ("", "<synthetic>"):  # The CLI wrote that message itself.
        return asked, ()
    without_suffix = asked.partition("[")[0]  # A suffix such as [1m] only sets the context's size.
    if without_suffix in used or used in asked:
        return used, ()
    return used, (f"claude answered with {used}, not {asked}.",)


def _tokens(usage: Json) -> tuple[int, int, int]:
    cached = dig(usage, int, "cache_read_input_tokens")
    fresh = dig(usage, int, "input_tokens") + dig(usage, int, "cache_creation_input_tokens")
    return fresh + cached, cached, dig(usage, int, "output_tokens")


def _last_attempt(events: list[Json]) -> str:
    """The last reply that the CLI refused for not fitting the schema."""
    attempts = [block.get("input") for block in _blocks(events, "tool_use") if _is_reply(block)]
    return json.dumps(attempts[-1]) if attempts else ""


def _failure(
    result: Json, last_message: Json, windows: tuple[Window, ...], stderr: str
) -> Failure | None:
    errors = " ".join(map(str, dig(result, list, "errors")))
    failure = classify(dig(result, str, "result") or errors or stderr[-2000:], _ERROR_TEXTS)
    kind = _ERROR_KINDS.get(dig(last_message, str, "error"))
    if not kind:
        return failure if failure.message else None
    message = failure.message or kind
    resets = [window.resets_at for window in windows if window.locked and window.resets_at]
    if resets:
        message += f" It resets {readings.clock(max(resets))}."
    return Failure(kind, message)


def _blocks(events: list[Json], kind: str) -> list[Json]:
    blocks = (block for event in events for block in dig(event, list, "message", "content"))
    return [block for block in blocks if dig(block, str, "type") == kind]


def _is_reply(tool_use: Json) -> bool:
    return tool_use.get("name") == "StructuredOutput"


def _reads(events: list[Json]) -> tuple[bool | None, str]:
    """Whether any read worked, and if none did, why. A search that finds nothing is no error."""
    reads = [b.get("id") for b in _blocks(events, "tool_use") if b.get("name") in _READ_TOOLS]
    results = [b for b in _blocks(events, "tool_result") if b.get("tool_use_id") in reads]
    if not results:
        return None, ""
    if not all(result.get("is_error") for result in results):
        return True, ""
    complaint = dig(results[0], str, "content").replace("<tool_use_error>", "")
    return False, one_line(complaint.replace("</tool_use_error>", "")) or "its reads were refused"


def _reply(result: Json, events: list[Json]) -> str:
    if "structured_output" in result:
        return json.dumps(result["structured_output"])
    # `result` holds only the last message, which after a nudge to use the schema says little.
    texts: list[str] = []
    for event in events:
        if any(not _is_reply(block) for block in _blocks([event], "tool_use")):
            texts.clear()
        elif event.get("type") == "assistant":
            texts += [dig(block, str, "text") for block in _blocks([event], "text")]
    return "\n\n".join(dict.fromkeys(texts)) or dig(result, str, "result")


def _subscription_reading(usage: Json, now: float) -> Reading:
    plan = one_line(f"{dig(usage, str, 'subscription_type')} subscription") if usage else ""
    limits = dig(usage, dict, "rate_limits")
    windows = tuple(_polled_windows(limits))
    if readings.is_spent(windows) and _has_credits(dig(limits, dict, "extra_usage")):
        return Reading(readings.UNMETERED, now, paid_by=f"extra usage, beyond the {plan}")
    if windows:
        return Reading(readings.METERED, now, windows, paid_by=plan)
    has_a_limit = any(entry for name, entry in limits.items() if name != "extra_usage")
    if limits and not has_a_limit:
        return Reading(readings.UNMETERED, now, paid_by=plan)
    return Reading(readings.UNKNOWN, now, paid_by=plan, note="the CLI reported no usage")


def _has_credits(extra_usage: Json) -> bool:
    return extra_usage.get("is_enabled") is True and remaining(extra_usage.get("utilization")) != 0


def _polled_windows(rate_limits: Json) -> Iterator[Window]:
    entries: dict[str, Any] = {k: v for k, v in rate_limits.items() if k != "extra_usage"}
    for index, entry in enumerate(dig(rate_limits, list, "model_scoped")):
        entries[f"model:{dig(entry, str, 'display_name') or index}"] = entry
    for name, entry in entries.items():
        left = remaining(dig(entry, dict).get("utilization"))
        if left is not None:
            is_locked = bool(entry.get("locked_reason"))
            yield Window(one_line(name, 60), left, moment(entry.get("resets_at")), is_locked)


def _turn_windows(info: Json) -> Iterator[Window]:
    rejected = dig(info, str, "rateLimitType") if info.get("status") == "rejected" else ""
    for name, entry in dig(info, dict, "unifiedWindows").items():
        fraction = readings.number(dig(entry, dict).get("utilization"))
        if fraction is not None and name != rejected:
            yield Window(name, remaining(fraction * 100) or 0, moment(entry.get("resetsAt")))
    if rejected:
        yield Window(rejected, 0, moment(info.get("resetsAt")), locked=True)
