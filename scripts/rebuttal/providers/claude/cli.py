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
        parts = (self._home() / name for name in _PRIVATE_PARTS)
        usual = (Path.home() / name for name in (".claude", ".claude.json", ".claude.json.backup"))
        return [self._home(), *parts, *usual]

    def destination(self, reviewer: Reviewer) -> str:
        return endpoint.name(self.configuration())

    def refuse_if_misdirected(self, project: Path) -> None:
        endpoint.refuse_if_project_differs(self.configuration(), project)

    def _isolated(self) -> list[str]:
        # --restricted keeps reads inside the folder whatever the user's allow rules say, but
        # drops their settings; --settings brings back their model, deny rules and key helper.
        settings = self._home() / "settings.json"
        # With this file the flag is fatal, and the two modes keep its servers off anyway.
        managed_files = (f"{place}/managed-mcp.json" for place in endpoint.MANAGED_FOLDERS)
        is_managed = any(map(os.path.exists, managed_files))
        return [
            *(self.executable() or self.name, "-p", "--safe-mode", "--restricted"),
            *(("--settings", str(settings)) if settings.is_file() else ()),
            *(() if is_managed else ("--strict-mcp-config",)),
            *("--disable-slash-commands", "--permission-mode", "dontAsk"),
            *("--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
        ]

    def invocation(self, request: Request) -> Invocation:
        web_tools = _WEB_TOOLS if request.web else ()
        options = {  # none of these outlasts a turn, so a resumed one repeats them all
            "--tools": ",".join((*(_READ_TOOLS if request.reads_files else ()), *web_tools)),
            "--allowedTools": ",".join(web_tools) or None,
            "--system-prompt": request.persona,
            "--json-schema": request.schema and json.dumps(request.schema),
            "--model": request.model,
            "--effort": request.reasoning,
            "--resume": request.conversation,
        }
        arguments = [
            *self._isolated(),
            *(word for pair in options.items() if pair[1] is not None for word in map(str, pair)),
            *("--disallowedTools", *rules.denied(request)),
        ]
        variables = {
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
            **({"CLAUDE_CODE_EFFORT_LEVEL": request.reasoning} if request.reasoning else {}),
        }
        # client_composed keeps a leading "/" and "@file" as text.
        message = {"role": "user", "content": request.prompt}
        line = json.dumps({"type": "user", "message": message, "client_composed": True})
        return Invocation(arguments, line + "\n", variables)

    def read(self, stdout: str, stderr: str) -> Answer:
        events = list(json_lines(stdout))
        latest = {str(event.get("type")): event for event in events}
        result, last_message = latest.get("result", {}), latest.get("assistant", {})
        init = next((event for event in events if event.get("subtype") == "init"), {})
        asked, model = dig(init, str, "model"), dig(last_message, str, "message", "model")
        model = asked if model in ("", "<synthetic>") else model
        windows = tuple(_turn_windows(dig(latest, dict, "rate_limit_event", "rate_limit_info")))
        cached = dig(result, int, "usage", "cache_read_input_tokens")
        fresh = sum(
            dig(result, int, "usage", k) for k in ("input_tokens", "cache_creation_input_tokens")
        )
        could_read, read_fault = _reads(events)
        answer = Answer(
            conversation=dig(init, str, "session_id") or None,
            model=model or None,
            tokens=(fresh + cached, cached, dig(result, int, "usage", "output_tokens")),
            could_read=could_read,
            read_fault=read_fault,
            windows=windows,
        )
        if asked.split("[")[0] not in model and model not in asked:
            answer = answer._replace(warnings=(f"claude answered with {model}, not {asked}.",))
        if result.get("subtype") == "error_max_structured_output_retries":
            attempts = [b.get("input") for b in _blocks(events, "tool_use") if _is_reply(b)]
            return answer._replace(text=json.dumps(attempts[-1]) if attempts else "")
        if result.get("is_error") is False:
            return answer._replace(text=_reply(result, events))
        errors = " ".join(map(str, dig(result, list, "errors")))
        failure = classify(dig(result, str, "result") or errors or stderr[-2000:], _ERROR_TEXTS)
        if kind := _ERROR_KINDS.get(dig(last_message, str, "error")):
            resets = [w.resets_at for w in windows if w.locked and w.resets_at]
            reset = f" It resets {readings.clock(max(resets))}." if resets else ""
            return answer._replace(failure=Failure(kind, (failure.message or kind) + reset))
        return answer._replace(failure=failure) if failure.message else answer

    def allowance(self, folder: Path, seconds: float) -> Reading:
        requests: dict[str, Json] = {
            "account": {"subtype": "initialize"},
            "usage": {"subtype": "get_usage", "skip_behaviors": True},
        }
        answers = process.exchange(
            [*self._isolated(), "--no-session-persistence"],
            folder,
            seconds,
            [
                {"type": "control_request", "request_id": k, "request": v}
                for k, v in requests.items()
            ],
            lambda message: dig(message, str, "response", "request_id"),
            set(requests),
        ).answers
        account = dig(answers, dict, "account", "response", "response", "account")
        return self.reading(account, dig(answers, dict, "usage", "response", "response"))

    def reading(self, account: Json, usage: Json) -> Reading:
        now = time.time()
        token, key = dig(account, str, "tokenSource"), dig(account, str, "apiKeySource")
        service = dig(account, str, "apiProvider")
        if usage.get("rate_limits_available") is not False:
            plan = one_line(f"{dig(usage, str, 'subscription_type')} subscription") if usage else ""
            limits = dig(usage, dict, "rate_limits")
            windows = tuple(_polled_windows(limits))
            if readings.is_spent(windows) and _has_credits(dig(limits, dict, "extra_usage")):
                return Reading(readings.UNMETERED, now, paid_by=f"extra usage, beyond the {plan}")
            if windows:
                return Reading(readings.METERED, now, windows, paid_by=plan)
            if limits and not any(limits[name] for name in limits if name != "extra_usage"):
                return Reading(readings.UNMETERED, now, paid_by=plan)  # a plan without windows
            return Reading(readings.UNKNOWN, now, paid_by=plan, note="the CLI reported no usage")
        if key:
            outranks = token == "claude.ai" and key == self.key_variable
            warning = self.key_outranks() if outranks else ""
            return Reading(readings.UNMETERED, now, paid_by=f"API key ({key})", warning=warning)
        if service not in ("", "firstParty"):
            return Reading(readings.UNMETERED, now, paid_by=service)
        if token == "none":
            return self.logged_out(now)
        return Reading(readings.UNMETERED, now, paid_by=f"token ({token})" if token else "token")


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


def _has_credits(extra_usage: Json) -> bool:
    return extra_usage.get("is_enabled") is True and remaining(extra_usage.get("utilization")) != 0


def _polled_windows(rate_limits: Json) -> Iterator[Window]:
    entries: dict[str, Any] = {k: v for k, v in rate_limits.items() if k != "extra_usage"}
    for index, entry in enumerate(dig(rate_limits, list, "model_scoped")):
        entries[f"model:{dig(entry, str, 'display_name') or index}"] = entry
    for name, entry in entries.items():
        if isinstance(entry, dict) and (left := remaining(entry.get("utilization"))) is not None:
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
