"""The Codex CLI: `exec` for turns, a short-lived app server for the allowance."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from rebuttal.allowance import readings
from rebuttal.allowance.readings import Reading, Window, moment, remaining
from rebuttal.errors import Json
from rebuttal.paths import write_private
from rebuttal.providers import codex_config, process
from rebuttal.providers.base import Answer, Invocation, Provider, Request, classify
from rebuttal.text import dig, json_lines, one_line

_ERROR_TEXTS = {
    "lost_conversation": r"no rollout found",
    "login": r"\b401\b|unauthorized|not logged in|(?:log|sign) ?in again|refresh token",
    "usage_limit": r"usage limit|quota exceeded|\b429\b|rate.limit|out of credits",
    "too_long": r"context window|maximum length",
    "model": r"model_not_found|\bmodel\b.*not (?:found|supported|exist)|(?:unknown|invalid) model",
    "network": r"high demand|disconnected|connect|idle timeout|network|timed out|status:? 5\d\d",
}


class Codex(Provider):
    name = "codex"
    oldest_version = "0.177.3"
    install_command = "npm install -g @openai/codex"
    login_command = "codex login"
    efforts = ("none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent")
    model_pattern = r"gpt|codex|^o\d"
    key_variable = "CODEX_API_KEY"
    login_variables = ()
    counts_cumulatively = True

    def executable(self) -> str | None:
        """npm installs a Node launcher. Starting the binary behind it saves 45 ms a turn."""
        launcher = super().executable()
        package = Path(launcher or "").resolve().parent.parent
        if launcher and package.parts[-2:] == ("@openai", "codex"):
            places = (package / "node_modules/@openai", package.parent)
            binaries = [
                path for place in places for path in place.glob("codex-*/vendor/*/bin/codex")
            ]
            if len(binaries) == 1 and os.access(binaries[0], os.X_OK):
                return str(binaries[0])
        return launcher

    def login_files(self) -> list[Path]:
        return [codex_config.home() / "auth.json", codex_config.home() / "config.toml"]

    def private_paths(self) -> list[Path]:
        # The parts are named too, for when the project or the binary lies in this folder.
        home = codex_config.home()
        parts = (".credentials.json", ".env", "sessions", "shell_snapshots", "history.jsonl")
        return [home, *self.login_files(), *(home / name for name in parts)]

    def invocation(self, request: Request) -> Invocation:
        executable = self.executable() or self.name
        # None of this outlasts a turn, so a resumed one repeats it all.
        arguments = [executable, "exec", "--json", "--ignore-rules", "--skip-git-repo-check"]
        arguments += ["-C", str(request.folder), *codex_config.overrides(executable, request)]
        if request.model:
            arguments += ["-m", request.model]
        if request.schema:
            write_private(request.spool / "schema.json", json.dumps(request.schema))
            arguments += ["--output-schema", str(request.spool / "schema.json")]
        if request.conversation:
            arguments += ["resume", request.conversation]
        return Invocation([*arguments, "-"], request.prompt, {})

    def read(self, stdout: str, stderr: str) -> Answer:
        events = list(json_lines(stdout))
        latest = {str(event.get("type")): event for event in events}
        thread = dig(latest, str, "thread.started", "thread_id")
        if not re.fullmatch(r"[0-9a-f-]{36}", thread):
            thread = ""  # resuming anything else would silently start a new thread
        if "turn.completed" not in latest:
            message = dig(latest, str, "turn.failed", "error", "message")
            message = one_line(
                message or dig(latest, str, "error", "message") or stderr[-600:], 600
            )
            failure = classify(message, _ERROR_TEXTS) if message else None
            return Answer(failure=failure, conversation=thread or None)

        items = [dig(e, dict, "item") for e in events if e.get("type") == "item.completed"]
        texts = [dig(item, str, "text") for item in items if item.get("type") == "agent_message"]
        exits = [item.get("exit_code") for item in items if item.get("type") == "command_execution"]
        model, tried_to_read = _from_rollout(thread)
        usage = dig(latest, dict, "turn.completed", "usage")
        return Answer(
            text=texts[-1] if texts else "",
            conversation=thread or None,
            model=model,
            tokens=(
                dig(usage, int, "input_tokens"),
                dig(usage, int, "cached_input_tokens"),
                dig(usage, int, "output_tokens"),
            ),
            could_read=0 in exits if exits or tried_to_read else None,
        )

    def call(self, folder: Path, seconds: float, requests: dict[str, Any]) -> dict[str, Json]:
        """The app server's answers to these methods, by method."""
        hello = {"clientInfo": {"name": "rebuttal", "version": "1"}}
        messages: list[Json] = [
            {"id": "hello", "method": "initialize", "params": hello},
            {"method": "initialized"},
            *({"id": name, "method": name, "params": params} for name, params in requests.items()),
        ]
        command = [self.executable() or self.name, "app-server", "-c", "features.plugins=false"]
        return process.exchange(
            command, folder, seconds, messages, lambda m: m.get("id"), {*requests}
        )

    def allowance(self, folder: Path, seconds: float) -> Reading:
        answers = self.call(folder, seconds, {"account/read": {}, "account/rateLimits/read": None})
        return self.reading(
            dig(answers, dict, "account/read", "result"), answers.get("account/rateLimits/read", {})
        )

    def reading(self, login: Json, usage: Json) -> Reading:
        now, account = time.time(), dig(login, dict, "account")
        if login.get("requiresOpenaiAuth") is False:
            return Reading(readings.UNMETERED, now, paid_by="custom provider")
        if os.environ.get(self.key_variable):  # `exec` uses it, and the app server does not
            warning = self.key_outranks() if account.get("type") == "chatgpt" else ""
            paid_by = f"API key ({self.key_variable})"
            return Reading(readings.UNMETERED, now, paid_by=paid_by, warning=warning)
        if login and not account:
            return self.logged_out(now)
        if account and account.get("type") != "chatgpt":
            return Reading(readings.UNMETERED, now, paid_by="API key")
        plan = one_line(f"{dig(account, str, 'planType')} subscription") if account else ""
        if windows := tuple(_windows(dig(usage, dict, "result"))):
            return Reading(readings.METERED, now, windows, paid_by=plan)
        note = one_line(dig(usage, str, "error", "message"), 120) or "the CLI reported no usage"
        return Reading(readings.UNKNOWN, now, paid_by=plan, note=note)


def _windows(result: Json) -> Iterator[Window]:
    main = dig(result, dict, "rateLimits")
    main_id = dig(main, str, "limitId") or "codex"
    by_id = {**dig(result, dict, "rateLimitsByLimitId"), **({main_id: main} if main else {})}
    for limit_id, limit in by_id.items():
        prefix = "" if limit_id == main_id else f"{one_line(limit_id, 40)}."
        windows = [
            Window(prefix + name, left, moment(limit[name].get("resetsAt")))
            for name in ("primary", "secondary")
            if (left := remaining(dig(limit, dict, name).get("usedPercent"))) is not None
        ]
        is_locked = dig(limit, str, "rateLimitReachedType") or dig(
            limit, bool, "spendControlReached"
        )
        if is_locked or (not prefix and result.get("ordinaryUsageAllowed") is False):
            # Codex locks the account, not a window; the emptiest is the one to wait for.
            windows.sort(key=lambda window: window.remaining_percent)
            emptiest = windows[0] if windows else Window(prefix + "account", 0)
            windows[:1] = [emptiest._replace(locked=True)]
        yield from windows


def _from_rollout(thread: str) -> tuple[str | None, bool]:
    """The last turn's model, and whether it ran a command.

    The stream names no model and leaves out some commands that the sandbox refused, but Codex's
    own transcript has both. A thread's id starts with its time, which names the folder.
    """
    with suppress(ValueError, OSError, OverflowError):
        started = int(thread.replace("-", "")[:12], 16) / 1000
        days = {time.strftime("%Y/%m/%d", time.localtime(started + h * 3600)) for h in (0, -24, 24)}
        for day in days:
            for path in (codex_config.home() / "sessions" / day).glob(f"rollout-*-{thread}.jsonl"):
                transcript = path.read_text(encoding="utf-8", errors="replace")
                start = transcript.rfind("\n", 0, transcript.rindex('"type":"turn_context"'))
                turn = [dig(line, dict, "payload") for line in json_lines(transcript[start + 1 :])]
                calls = (item for item in turn if dig(item, str, "type").endswith("_call"))
                model = dig(turn[0], str, "model") if turn else ""
                return model or None, any("exec_command" in json.dumps(call) for call in calls)
    return None, False
