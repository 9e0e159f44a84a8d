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

from rebuttal import schema
from rebuttal.errors import Json, RebuttalError
from rebuttal.model.settings import Reviewer
from rebuttal.paths import PACKAGE, private_folder, state_folder, write_private
from rebuttal.privacy import codex_flags
from rebuttal.providers import process
from rebuttal.providers.allowance import readings
from rebuttal.providers.allowance.readings import Reading, Window, moment, remaining
from rebuttal.providers.base import Answer, Invocation, Provider, Request, origin
from rebuttal.providers.codex import config, output, policy, sandbox, transcript, truncation
from rebuttal.text import after_banner, dig, json_object, one_line

_PRIVATE_PARTS = (
    *("auth.json", ".credentials.json", "config.toml", ".env", "history.jsonl", "log", "memories"),
    *("sessions", "archived_sessions", "session_index.jsonl", "shell_snapshots"),
)
_SKILL_MENTION = re.compile(r"\$([\w:-]{1,64})", re.ASCII)
_USUAL_SKILL_NAME = re.compile(r"[a-z:-]+")
_MOST_SKILLS = 1000  # They all go into one argument, whose length is limited.


class Codex(Provider):
    name = "codex"
    vendor = "openai"
    oldest_version = "0.149.1"
    install_command = "npm install -g @openai/codex"
    login_command = "codex login"
    efforts = ("none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent")
    model_pattern = r"gpt|codex|^o\d"
    key_variable = "CODEX_API_KEY"
    login_variables = ()
    counts_cumulatively = True

    def executable(self) -> str | None:
        """The binary itself, where npm has put a Node launcher in front of it.

        The sandbox must leave that file readable, and what we remember of Codex lasts until that
        file changes.
        """
        launcher = super().executable()
        if not launcher:
            return None
        package = Path(launcher).resolve().parent.parent
        if package.parts[-2:] != ("@openai", "codex"):
            return launcher
        places = (package / "node_modules/@openai", package.parent)
        binaries = [path for place in places for path in place.glob("codex-*/vendor/*/bin/codex")]
        if len(binaries) == 1 and os.access(binaries[0], os.X_OK):
            return str(binaries[0])
        return launcher

    def login_files(self) -> list[Path]:
        return [config.home() / "auth.json", self.configuration()]

    def configuration(self) -> Path:
        return config.home() / "config.toml"

    def private_paths(self) -> list[Path]:
        # The parts are named too, for when the project or the binary lies in this folder.
        home = config.home()
        databases = Path(os.environ.get("CODEX_SQLITE_HOME") or home).glob("*.sqlite*")
        return [home, Path.home() / ".codex", *(home / name for name in _PRIVATE_PARTS), *databases]

    def _program(self) -> str:
        return self.executable() or self.name

    def obstacle(self, folder: Path, reviewer: Reviewer, seconds: float = 30) -> str:
        return policy.inspect(self._program(), reviewer, folder, seconds).obstacle

    def key_variable_of(self, reviewer: Reviewer, folder: Path) -> str:
        return policy.inspect(self._program(), reviewer, folder).key_variable

    def destination(self, reviewer: Reviewer) -> str:
        if url := config.own_url(reviewer):
            return origin(url)
        found = policy.inspect(self._program(), reviewer, private_folder(state_folder()))
        return found.destination or reviewer.provider or "Codex's provider"

    def invocation(self, request: Request) -> Invocation:
        program, reviewer = self._program(), request.reviewer
        found = policy.inspect(program, reviewer, request.folder)
        if found.obstacle:
            raise RebuttalError("isolation", f"{self.name} {found.obstacle}.")
        values = {
            **found.overrides(reviewer, request.folder),
            **sandbox.overrides(program, request, found.histories),
            **_turn_overrides(request, found),
        }
        if reviewer.has_own_endpoint and not self._knows(request.model):
            # Codex's prompt for a model that it does not know would take 4,000 tokens of context.
            values["model_instructions_file"] = config.PROMPT_FILES["model_instructions_file"]
        # None of this outlasts a turn, so a resumed one repeats it all.
        arguments = [program, "exec", "--json", "--ignore-rules", "--skip-git-repo-check"]
        arguments += ["-C", str(request.folder), *codex_flags.flags(values)]
        if request.model:
            arguments += ["-m", request.model]
        if request.schema:
            write_private(
                request.turn_folder / "schema.json", json.dumps(schema.strict(request.schema))
            )
            arguments += ["--output-schema", str(request.turn_folder / "schema.json")]
        if request.conversation:
            arguments += ["resume", request.conversation]
        variables = {}
        if reviewer.has_own_endpoint and found.key_variable != self.key_variable:
            variables[self.key_variable] = ""  # OpenAI's key must not reach another endpoint.
        return Invocation([*arguments, "-"], _prompt(request), variables)

    def read(self, stdout: str, stderr: str) -> Answer:
        answer = output.read(stdout, stderr)
        if answer.text is not None and answer.conversation and not self._knows(answer.model):
            cut = truncation.failure(transcript.records(answer.conversation))
            if cut:
                return Answer(failure=cut, conversation=answer.conversation)
        if not answer.model or answer.effort:
            return answer
        default = self._default_efforts().get(answer.model)
        return answer._replace(effort=default, is_default_effort=bool(default))

    def _knows(self, model: str | None) -> bool:
        """Whether it is in Codex's catalogue of OpenAI's hosted models."""
        return model in self._default_efforts()

    def _default_efforts(self) -> Json:
        def ask() -> Json:
            command = [self._program(), "debug", "models", "--bundled"]
            printed = process.output(command, Path("/"), 10)
            models = dig(json_object(after_banner(printed)), list, "models")
            return {dig(m, str, "slug"): dig(m, str, "default_reasoning_level") for m in models}

        with suppress(OSError):  # a turn's answer is worth more than this detail
            return config.remembered("efforts", [Path(self._program())], ask)
        return {}

    def call(self, folder: Path, seconds: float, requests: dict[str, Any]) -> process.Exchange:
        return config.call(self._program(), {}, folder, seconds, requests)

    def allowance(self, folder: Path, seconds: float) -> Reading:
        requests: Json = {"account/read": {}, "account/rateLimits/read": None}
        answers, complaint = self.call(folder, seconds, requests)
        if not answers and not complaint:
            return Reading(readings.UNKNOWN, time.time(), note=readings.SILENCE)
        return self.reading(
            dig(answers, dict, "account/read", "result"), answers.get("account/rateLimits/read", {})
        )

    def reading(self, login: Json, usage: Json) -> Reading:
        now, account = time.time(), dig(login, dict, "account")
        if login.get("requiresOpenaiAuth") is False:
            return Reading(readings.UNMETERED, now, paid_by="custom provider")
        if os.environ.get(self.key_variable):  # `exec` uses this key; the app server does not.
            warning = self.key_outranks() if account.get("type") == "chatgpt" else ""
            paid_by = f"API key ({self.key_variable})"
            return Reading(readings.UNMETERED, now, paid_by=paid_by, warning=warning)
        if login and not account:
            return self.logged_out(now)
        if account and account.get("type") != "chatgpt":
            return Reading(readings.UNMETERED, now, paid_by="API key")
        return _subscription_reading(account, usage, now)


def _prompt(request: Request) -> str:
    """llama.cpp ignores the API's schema, and Ollama keeps its descriptions from the model."""
    if not request.schema or not request.reviewer.has_own_endpoint:
        return request.prompt
    task = (PACKAGE / "providers/codex/reply_schema.md").read_text(encoding="utf-8")
    return f"{request.prompt}\n\n{task}{json.dumps(schema.strict(request.schema))}"


def _turn_overrides(request: Request, found: policy.Inspection) -> Json:
    mentioned = _mentioned_skills(request.prompt)
    values: Json = {
        # "$name" in a prompt would pull in the user's skill of that name.
        "skills.config": [{"name": name, "enabled": False} for name in mentioned],
        "features.shell_tool": request.reads_files,
        "web_search": "live" if request.web else "disabled",
        "developer_instructions": request.persona,
    }
    if request.reasoning:
        values["model_reasoning_effort"] = request.reasoning
    if found.key_variable.upper().startswith("LC_"):  # Commands may see the locale's variables.
        values["shell_environment_policy.exclude"] = [found.key_variable]
    return values


def _mentioned_skills(prompt: str) -> list[str]:
    """Each `$name` in the prompt. If there are too many, those spelt like a skill are kept."""
    names = list(dict.fromkeys(_SKILL_MENTION.findall(prompt)))
    names.sort(key=lambda name: not _USUAL_SKILL_NAME.fullmatch(name))
    return names[:_MOST_SKILLS]


def _subscription_reading(account: Json, usage: Json, now: float) -> Reading:
    plan = one_line(f"{dig(account, str, 'planType')} subscription") if account else ""
    result = dig(usage, dict, "result")
    windows = tuple(_windows(result))
    if readings.is_spent(windows) and _has_credits(result):
        return Reading(readings.UNMETERED, now, paid_by=f"credits, beyond the {plan}")
    if windows:
        return Reading(readings.METERED, now, windows, paid_by=plan)
    if _has_no_windows(result):
        return Reading(readings.UNMETERED, now, paid_by=plan)
    note = one_line(dig(usage, str, "error", "message"), 120) or "the CLI reported no usage"
    return Reading(readings.UNKNOWN, now, paid_by=plan, note=note)


def _has_credits(result: Json) -> bool:
    """Credits pay once a window is used up, unless the workspace has capped them."""
    limits = dig(result, dict, "rateLimits")
    reached = dig(limits, str, "rateLimitReachedType")
    if limits.get("spendControlReached") or reached.startswith("workspace"):
        return False
    credit = dig(limits, dict, "credits")
    return True in (credit.get("hasCredits"), credit.get("unlimited"))


def _has_no_windows(result: Json) -> bool:
    """As on an Enterprise plan. A window that cannot be read is another matter."""
    limits = dig(result, dict, "rateLimits")
    return bool(limits) and limits.get("primary") is None and limits.get("secondary") is None


def _windows(result: Json) -> Iterator[Window]:
    main = dig(result, dict, "rateLimits")
    main_id = dig(main, str, "limitId") or "codex"
    limits = dict(dig(result, dict, "rateLimitsByLimitId"))
    if main:
        limits[main_id] = main
    for limit_id, limit in limits.items():
        is_main = limit_id == main_id
        prefix = "" if is_main else f"{one_line(limit_id, 40)}."
        windows = _windows_of_limit(limit, prefix)
        is_forbidden = is_main and result.get("ordinaryUsageAllowed") is False
        if is_forbidden or _is_reached(limit):
            windows = _with_emptiest_locked(windows or [Window(prefix + "account", 0)])
        yield from windows


def _windows_of_limit(limit: Any, prefix: str) -> list[Window]:
    windows = []
    for name in ("primary", "secondary"):
        entry = dig(limit, dict, name)
        left = remaining(entry.get("usedPercent"))
        if left is not None:
            windows.append(Window(prefix + name, left, moment(entry.get("resetsAt"))))
    return windows


def _is_reached(limit: Any) -> bool:
    return bool(dig(limit, str, "rateLimitReachedType") or dig(limit, bool, "spendControlReached"))


def _with_emptiest_locked(windows: list[Window]) -> list[Window]:
    """Codex locks the account, not a window. The emptiest window is the one to wait for."""
    emptiest, *others = sorted(windows, key=lambda window: window.remaining_percent)
    return [emptiest._replace(locked=True), *others]
