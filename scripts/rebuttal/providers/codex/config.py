"""The settings that isolate Codex from the user's extensions, and how to ask Codex about itself."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from rebuttal.errors import Json
from rebuttal.model.settings import Reviewer
from rebuttal.paths import PACKAGE, stamp, state_folder
from rebuttal.privacy.codex_flags import flags
from rebuttal.providers import process
from rebuttal.providers.base import SEAT_VARIABLE
from rebuttal.providers.cache import CacheFile, Entry

PROFILE = "rebuttal"  # the name of our permission profile, and of a reviewer's own endpoint
_FEATURES_OFF = (
    *("plugins", "apps", "hooks", "memories"),
    *("view_image", "image_generation"),  # these run outside the sandbox
    "shell_snapshot",  # it would copy the environment's secrets to disk
)
_VISIBLE_VARIABLES = (
    *("PATH", "HOME", "USER", "SHELL", "LANG", "LC_*", "SHLVL", SEAT_VARIABLE),
    *("TMPDIR", "TMPPREFIX", "BASH_ENV", "ZDOTDIR", "RIPGREP_CONFIG_PATH"),  # see sandbox.py
)
# Where an administrator allows our profile by name, every call has to define it.
ANY_CALL: Json = {
    "default_permissions": PROFILE,  # `-s read-only` would override the denials
    f"permissions.{PROFILE}.filesystem": {":root": "read"},
    "features.plugins": False,
}
ISOLATION: Json = {
    **ANY_CALL,
    f"permissions.{PROFILE}.network.enabled": False,
    "approvals_reviewer": "user",  # `exec` has no user, so whatever needs approval is refused.
    "notify": [],
    **{f"features.{name}": False for name in _FEATURES_OFF},
    "features.shell_tool": False,
    "web_search": "disabled",
    "agents.enabled": False,
    "project_doc_max_bytes": 0,  # the code under review does not instruct its reviewer
    "skills.include_instructions": False,
    "shell_environment_policy.include_only": [*_VISIBLE_VARIABLES],  # a secret can have any name
    f"shell_environment_policy.set.{SEAT_VARIABLE}": "1",
    "allow_login_shell": False,  # a profile would export the secrets again
    # So would .bashrc, which bash reads in the sandbox unless it believes that it is nested.
    "shell_environment_policy.set.SHLVL": "2",
}
# A policy may outrank these without harm.
PREFERENCES: Json = {
    "approval_policy": "never",
    "features.unbounded_connection_retries": False,
    "skills.bundled.enabled": False,
    # A seat needs neither tool, and LM Studio and vLLM refuse their type, `namespace`.
    "features.goals": False,
    "tools.experimental_request_user_input.enabled": False,
}
# These put any file into the prompt, even a denied one. They can be replaced, but not unset.
PROMPT_FILES = {
    "model_instructions_file": str(PACKAGE / "providers/codex/instructions.md"),
    "experimental_compact_prompt_file": str(PACKAGE / "providers/codex/compaction.md"),
}
_LOCAL_PORTS = {"ollama": 11434, "lmstudio": 1234}
_REMEMBERED_SECONDS = 600  # A workspace's policy can change with no file that we know of.


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()


def distrust(folder: Path) -> Json:
    """Leaves out the project's .codex/config.toml: a change may not configure its own review."""
    places = (folder, *folder.parents)
    return {"projects": {str(place): {"trust_level": "untrusted"} for place in places}}


def own_url(reviewer: Reviewer) -> str | None:
    """Codex's two local providers cannot be told to give up soon, so we define them anew."""
    if port := _LOCAL_PORTS.get(reviewer.provider or ""):
        usual = f"http://localhost:{os.environ.get('CODEX_OSS_PORT') or port}/v1"
        return reviewer.base_url or os.environ.get("CODEX_OSS_BASE_URL") or usual
    return reviewer.base_url


def endpoint(reviewer: Reviewer) -> tuple[str, Json]:
    """The id of the reviewer's own provider, if any, and what we define of it."""
    definition: Json = {}
    if reviewer.key_variable:
        definition["env_key"] = reviewer.key_variable  # Codex reads the key by itself.
    definition["requires_openai_auth"] = False
    if url := own_url(reviewer):
        return PROFILE, {**definition, "name": PROFILE, "base_url": url, "wire_api": "responses"}
    if reviewer.provider:
        return reviewer.provider, definition
    return "", {}


def call(
    executable: str, values: Json, folder: Path, seconds: float, requests: dict[str, Any]
) -> process.Exchange:
    """The answers of a short-lived app server to these methods, by method."""
    hello = {
        "clientInfo": {"name": "rebuttal", "version": "1"},
        "capabilities": {"experimentalApi": True},  # Without it, some requirements are left out.
    }
    messages: list[Json] = [
        {"id": "hello", "method": "initialize", "params": hello},
        {"method": "initialized"},
        *({"id": name, "method": name, "params": params} for name, params in requests.items()),
    ]
    command = [executable, "app-server", *flags({**ANY_CALL, **distrust(folder), **values})]
    return process.exchange(
        command,
        folder,
        seconds,
        messages,
        answered_id=lambda message: message.get("id"),
        wanted=set(requests),
    )


def remembered(question: str, files: Iterable[Path], ask: Callable[[], Json]) -> Json:
    """Codex's answer to a question, cached until one of the files that it depends on changes."""

    def is_fresh(entry: Entry) -> bool:
        return time.time() - entry.at < _REMEMBERED_SECONDS

    stamps = sorted({f"{path}@{mark}" for path in files if (mark := stamp(path))})
    key = " ".join([question, *stamps])
    cache = CacheFile(state_folder() / "codex.json")
    return cache.answers([key], is_fresh, lambda _: {key: ask()})[key]
