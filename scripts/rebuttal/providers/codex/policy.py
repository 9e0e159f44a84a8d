"""Asks Codex, with no model turn, whether the settings that isolate a seat would take effect.

An administrator's policy outranks them, in some cases without a word.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from rebuttal.errors import Json, RebuttalError
from rebuttal.model.settings import Reviewer
from rebuttal.providers.base import NO_ANSWER, origin
from rebuttal.providers.codex import config, memo
from rebuttal.providers.codex.config import ISOLATION, PREFERENCES, PROFILE, PROMPT_FILES
from rebuttal.text import dig, one_line, some

_REQUIREMENTS = "requirements.toml"
# A 429 with retry-after and a 503 for capacity need some. More would only delay a lasting fault.
_RETRIES = {"request_max_retries": 2, "stream_max_retries": 2}
# The two kinds multiply, and a small server that is failing is not helped by nine requests.
_OWN_ENDPOINT_RETRIES = {"request_max_retries": 0, "stream_max_retries": 2}


class Inspection(NamedTuple):
    """What a turn needs to know of Codex's configuration. It holds no secret."""

    obstacle: str = ""
    servers: tuple[str, ...] = ()  # each MCP server must be switched off by name
    prompt_files: tuple[str, ...] = ()  # the settings in use that put a file into the prompt
    histories: tuple[str, ...] = ()  # folders outside Codex's home
    custom_provider: str = ""  # the id of the one in use
    key_variable: str = ""
    destination: str = ""

    def overrides(self, reviewer: Reviewer, folder: Path) -> Json:
        """All that does not depend on the turn."""
        own, definition = config.endpoint(reviewer)
        retries = _OWN_ENDPOINT_RETRIES if own else _RETRIES
        # Only a custom provider can be changed; naming a built-in one is fatal.
        changed = {self.custom_provider: {**definition, **retries}} if self.custom_provider else {}
        return {
            **ISOLATION,
            **PREFERENCES,
            **{key: PROMPT_FILES[key] for key in self.prompt_files},
            **config.distrust(folder),
            "mcp_servers": {name: {"enabled": False} for name in self.servers},
            "model_providers": changed,
            **({"model_provider": own} if own else {}),
        }


def inspect(executable: str, reviewer: Reviewer, folder: Path, seconds: float = 30) -> Inspection:
    def ask() -> Json:
        return _inspect(executable, reviewer, folder, seconds)._asdict()

    own, definition = config.endpoint(reviewer)
    question = f"inspection {own} {origin(definition.get('base_url', ''))} {reviewer.key_variable}"
    try:
        return Inspection(**memo.remembered(question, _sources(executable, folder), ask))
    except RebuttalError as error:
        return Inspection(obstacle=error.message)


def _sources(executable: str, folder: Path) -> Iterator[Path]:
    home, managed = config.home(), Path("/Library/Managed Preferences")
    yield from (Path(executable), Path(__file__), Path(config.__file__), home / "auth.json")
    for place in (home, Path("/etc/codex")):
        names = os.listdir(place) if os.access(place, os.R_OK) and place.is_dir() else ()
        yield from (place / n for n in names if n.endswith(".toml") or n.startswith("cloud-"))
    for place in (managed, managed / os.environ.get("USER", "")):
        yield place / "com.openai.codex.plist"
    yield from (place / ".codex/config.toml" for place in (folder, *folder.parents))


def _inspect(executable: str, reviewer: Reviewer, folder: Path, seconds: float) -> Inspection:
    def results(values: Json, requests: dict[str, Any]) -> list[Json]:
        answers, complaint = config.call(executable, values, folder, seconds, requests)
        for method in requests:
            if not dig(answers, dict, method, "result"):
                cause = dig(answers, str, method, "error", "message") or complaint
                raise RebuttalError("isolation", _cannot_start(cause) if cause else NO_ANSWER)
        return [answers[method]["result"] for method in requests]

    read = {"config/read": {"cwd": str(folder)}}
    configured = dig(results({}, read)[0], dict, "config")
    own = config.endpoint(reviewer)[0]
    if own not in ("", PROFILE, *(providers := dig(configured, dict, "model_providers"))):
        return Inspection(
            f'has no custom provider "{one_line(own, 60)}" in {config.home()}/config.toml '
            f"(it has: {some(providers) or 'none'}). Define it there, or give a base_url"
        )
    found = _describe(configured, reviewer)
    values = found.overrides(reviewer, folder)
    thread = {"thread/start": {"cwd": str(folder), "ephemeral": True}}
    effective, rules, started = results(values, {**read, "configRequirements/read": None, **thread})
    causes = [
        *_outranked(effective, reviewer),
        *_required(dig(rules, dict, "requirements"), own),
    ] or [*_unexplained(started, own)]
    if not causes:
        return found
    return found._replace(
        obstacle=f"cannot be isolated here: {some(dict.fromkeys(causes), 4)}. Ask your "
        f'administrator to lift that, and to allow a read-only permission profile "{PROFILE}"'
    )


def _cannot_start(complaint: str) -> str:
    return f"cannot use its configuration ({one_line(complaint, 400)}). Mend that file"


def _describe(configured: Json, reviewer: Reviewer) -> Inspection:
    own, definition = config.endpoint(reviewer)
    name = own or dig(configured, str, "model_provider") or "openai"
    custom = {**dig(configured, dict, "model_providers", name), **definition}
    url = dig(custom, str, "base_url") or config.own_url(reviewer._replace(provider=name))
    is_openai = name == "openai" or custom.get("requires_openai_auth")
    url = url or (dig(configured, str, "openai_base_url") if is_openai else "")
    histories = (dig(configured, str, key) for key in ("sqlite_home", "log_dir"))
    return Inspection(
        servers=tuple(dig(configured, dict, "mcp_servers")),
        prompt_files=tuple(key for key in PROMPT_FILES if configured.get(key)),
        histories=tuple(folder for folder in histories if folder),
        custom_provider=name if dig(custom, str, "name") and name != "amazon-bedrock" else "",
        key_variable=dig(custom, str, "env_key"),
        destination=origin(url) if url else "OpenAI" if is_openai else name,
    )


def _outranked(effective: Json, reviewer: Reviewer) -> Iterator[str]:
    """Configuration files that change our settings, or add to our profile."""
    configured, origins = dig(effective, dict, "config"), dig(effective, dict, "origins")
    own, definition = config.endpoint(reviewer)
    filesystem = ("permissions", PROFILE, "filesystem")
    servers = dig(configured, dict, "mcp_servers")
    wanted: dict[tuple[str, ...], object] = {
        **{tuple(key.split(".")): value for key, value in ISOLATION.items()},
        **{("mcp_servers", name, "enabled"): False for name in servers},
        **{("model_providers", own, key): value for key, value in definition.items()},
        **{(key,): file for key, file in PROMPT_FILES.items() if configured.get(key)},
        **({("model_provider",): own} if own else {}),
        **{
            (*filesystem, path): "read" if path == ":root" else "deny"
            for path, access in dig(configured, dict, *filesystem).items()
            if access not in (None, "none") and path != "glob_scan_max_depth"
        },
    }
    del wanted[filesystem]
    changed = [
        ".".join(key)
        for key, value in wanted.items()
        if dig(configured, dict, *key[:-1]).get(key[-1]) != value
    ]
    for key in changed:
        layers = (dig(origins, dict, k, "name") for k in origins if f"{k}.".startswith(f"{key}."))
        layer: Json = next(layers, {})
        source = dig(layer, str, "file") or "its managed configuration"
        yield f"{source} sets {key}"


def _required(requirements: Json, own: str) -> Iterator[str]:
    profiles = requirements.get("allowedPermissionProfiles")
    if profiles is not None and not dig(profiles, bool, PROFILE):
        yield f'allowed_permission_profiles in {_REQUIREMENTS} lacks "{PROFILE}"'
    for name, is_on in dig(requirements, dict, "featureRequirements").items():
        # The administrator's own hooks may run, as they do in Claude.
        is_harmless = name == "hooks" and requirements.get("allowManagedHooksOnly")
        if is_on and f"features.{name}" in ISOLATION and not is_harmless:
            yield f"{_REQUIREMENTS} turns on features.{name}"
    if requirements.get("allowLoginShell"):
        yield f"{_REQUIREMENTS} turns on allow_login_shell"
    if "user" not in (dig(requirements, list, "allowedApprovalsReviewers") or ["user"]):
        yield f'allowed_approvals_reviewers in {_REQUIREMENTS} lacks "user"'
    is_replaced = own in dig(requirements, dict, "modelProviders")
    if own and (is_replaced or requirements.get("modelProvider") not in (None, own)):
        yield f"{_REQUIREMENTS} sets the model provider"


def _unexplained(thread: Json, own: str) -> Iterator[str]:
    """What a thread really gets has the last word, whichever policy is behind it."""
    sandbox = dig(thread, dict, "sandbox")
    if dig(thread, str, "activePermissionProfile", "id") != PROFILE:
        yield "a policy replaces our permission profile"
    if sandbox.get("type") != "readOnly" or sandbox.get("networkAccess"):
        yield f"a policy, or permissions.{PROFILE} in a config.toml, widens the sandbox"
    if thread.get("approvalPolicy") != "never" and thread.get("approvalsReviewer") != "user":
        yield "a policy lets a model approve commands outside the sandbox"
    if own and thread.get("modelProvider") != own:
        yield "a policy replaces the model provider"
