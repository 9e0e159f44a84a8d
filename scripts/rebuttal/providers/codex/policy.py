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
from rebuttal.providers.codex import config
from rebuttal.providers.codex.config import ISOLATION, PREFERENCES, PROFILE, PROMPT_FILES
from rebuttal.text import dig, one_line, some

_REQUIREMENTS = "requirements.toml"
# A 429 with retry-after and a 503 for capacity need retries. More would only delay a lasting fault.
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
        """The settings that are the same for every turn."""
        own_provider, definition = config.endpoint(reviewer)
        providers = {}
        if self.custom_provider:  # Codex exits if a built-in provider is changed.
            retries = _OWN_ENDPOINT_RETRIES if own_provider else _RETRIES
            providers[self.custom_provider] = {**definition, **retries}
        values = {
            **ISOLATION,
            **PREFERENCES,
            **{key: PROMPT_FILES[key] for key in self.prompt_files},
            **config.distrust(folder),
            "mcp_servers": {name: {"enabled": False} for name in self.servers},
            "model_providers": providers,
        }
        if own_provider:
            values["model_provider"] = own_provider
        return values


def inspect(executable: str, reviewer: Reviewer, folder: Path, seconds: float = 30) -> Inspection:
    def ask() -> Json:
        return _inspect(executable, reviewer, folder, seconds)._asdict()

    own_provider, definition = config.endpoint(reviewer)
    address = origin(definition.get("base_url", ""))
    question = f"inspection {own_provider} {address} {reviewer.key_variable}"
    try:
        return Inspection(**config.remembered(question, _sources(executable, folder), ask))
    except RebuttalError as error:
        return Inspection(obstacle=error.message)


def _sources(executable: str, folder: Path) -> Iterator[Path]:
    """The files whose change could alter an inspection's result."""
    home, managed = config.home(), Path("/Library/Managed Preferences")
    yield from (Path(executable), Path(__file__), Path(config.__file__), home / "auth.json")
    for place in (home, Path("/etc/codex")):
        if not os.access(place, os.R_OK) or not place.is_dir():
            continue
        for name in os.listdir(place):
            if name.endswith(".toml") or name.startswith("cloud-"):
                yield place / name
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
    own_provider, _ = config.endpoint(reviewer)
    providers = dig(configured, dict, "model_providers")
    if own_provider not in ("", PROFILE, *providers):
        return Inspection(
            f'has no custom provider "{one_line(own_provider, 60)}" in {config.home()}/config.toml '
            f"(it has: {some(providers) or 'none'}). Define it there, or give a base_url"
        )
    found = _describe(configured, reviewer)
    values = found.overrides(reviewer, folder)
    thread = {"thread/start": {"cwd": str(folder), "ephemeral": True}}
    effective, rules, started = results(values, {**read, "configRequirements/read": None, **thread})
    causes = [
        *_outranked(effective, reviewer),
        *_required(dig(rules, dict, "requirements"), own_provider),
    ]
    if not causes:
        causes = list(_unexplained(started, own_provider))
    if not causes:
        return found
    return found._replace(
        obstacle=f"cannot be isolated here: {some(dict.fromkeys(causes), 4)}. Ask your "
        f'administrator to lift that, and to allow a read-only permission profile "{PROFILE}"'
    )


def _cannot_start(complaint: str) -> str:
    return f"cannot use its configuration ({one_line(complaint, 400)}). Mend that file"


def _describe(configured: Json, reviewer: Reviewer) -> Inspection:
    own_provider, definition = config.endpoint(reviewer)
    name = own_provider or dig(configured, str, "model_provider") or "openai"
    provider = {**dig(configured, dict, "model_providers", name), **definition}
    is_custom = bool(dig(provider, str, "name")) and name != "amazon-bedrock"
    histories = (dig(configured, str, key) for key in ("sqlite_home", "log_dir"))
    return Inspection(
        servers=tuple(dig(configured, dict, "mcp_servers")),
        prompt_files=tuple(key for key in PROMPT_FILES if configured.get(key)),
        histories=tuple(folder for folder in histories if folder),
        custom_provider=name if is_custom else "",
        key_variable=dig(provider, str, "env_key"),
        destination=_destination(name, provider, configured, reviewer),
    )


def _destination(name: str, provider: Json, configured: Json, reviewer: Reviewer) -> str:
    url = dig(provider, str, "base_url") or config.own_url(reviewer._replace(provider=name))
    if url:
        return origin(url)
    if name != "openai" and not provider.get("requires_openai_auth"):
        return name
    openai_url = dig(configured, str, "openai_base_url")
    return origin(openai_url) if openai_url else "OpenAI"


def _outranked(effective: Json, reviewer: Reviewer) -> Iterator[str]:
    """Configuration files that change our settings, or add to our profile."""
    configured, origins = dig(effective, dict, "config"), dig(effective, dict, "origins")
    for path, wanted in _wanted(configured, reviewer).items():
        *tables, name = path
        if dig(configured, dict, *tables).get(name) != wanted:
            key = ".".join(path)
            yield f"{_file_that_sets(key, origins) or 'its managed configuration'} sets {key}"


def _wanted(configured: Json, reviewer: Reviewer) -> dict[tuple[str, ...], object]:
    """The value that each setting must have, by its path in the configuration."""
    own_provider, definition = config.endpoint(reviewer)
    wanted = {tuple(key.split(".")): value for key, value in ISOLATION.items()}
    for server in dig(configured, dict, "mcp_servers"):
        wanted["mcp_servers", server, "enabled"] = False
    for key, value in definition.items():
        wanted["model_providers", own_provider, key] = value
    for key, file in PROMPT_FILES.items():
        if configured.get(key):
            wanted[(key,)] = file
    if own_provider:
        wanted[("model_provider",)] = own_provider

    # Others may add denials to our profile, so this table is compared entry by entry.
    filesystem = ("permissions", PROFILE, "filesystem")
    del wanted[filesystem]
    for path, access in dig(configured, dict, *filesystem).items():
        if access not in (None, "none") and path != "glob_scan_max_depth":
            wanted[(*filesystem, path)] = "read" if path == ":root" else "deny"
    return wanted


def _file_that_sets(key: str, origins: Json) -> str:
    for setting in origins:
        if setting == key or setting.startswith(f"{key}."):
            return str(dig(origins, str, setting, "name", "file"))
    return ""


def _required(requirements: Json, own_provider: str) -> Iterator[str]:
    """The administrator's requirements that rule out our settings."""
    profiles = requirements.get("allowedPermissionProfiles")
    if profiles is not None and not dig(profiles, bool, PROFILE):
        yield f'allowed_permission_profiles in {_REQUIREMENTS} lacks "{PROFILE}"'
    for name in _forced_features(requirements):
        yield f"{_REQUIREMENTS} turns on features.{name}"
    if requirements.get("allowLoginShell"):
        yield f"{_REQUIREMENTS} turns on allow_login_shell"
    approvers = dig(requirements, list, "allowedApprovalsReviewers")
    if approvers and "user" not in approvers:
        yield f'allowed_approvals_reviewers in {_REQUIREMENTS} lacks "user"'
    if own_provider and _overrules_provider(requirements, own_provider):
        yield f"{_REQUIREMENTS} sets the model provider"


def _forced_features(requirements: Json) -> Iterator[str]:
    """The features that isolation turns off, and the administrator turns on."""
    for name, is_on in dig(requirements, dict, "featureRequirements").items():
        if name == "hooks" and requirements.get("allowManagedHooksOnly"):
            continue  # The administrator's own hooks may run, as they do in Claude.
        if is_on and f"features.{name}" in ISOLATION:
            yield name


def _overrules_provider(requirements: Json, own_provider: str) -> bool:
    is_redefined = own_provider in dig(requirements, dict, "modelProviders")
    demands_another = requirements.get("modelProvider") not in (None, own_provider)
    return is_redefined or demands_another


def _unexplained(thread: Json, own_provider: str) -> Iterator[str]:
    """Checks the settings that a thread really got, in case a policy that we missed set them."""
    sandbox = dig(thread, dict, "sandbox")
    if dig(thread, str, "activePermissionProfile", "id") != PROFILE:
        yield "a policy replaces our permission profile"
    if sandbox.get("type") != "readOnly" or sandbox.get("networkAccess"):
        yield f"a policy, or permissions.{PROFILE} in a config.toml, widens the sandbox"
    if thread.get("approvalPolicy") != "never" and thread.get("approvalsReviewer") != "user":
        yield "a policy lets a model approve commands outside the sandbox"
    if own_provider and thread.get("modelProvider") != own_provider:
        yield "a policy replaces the model provider"
