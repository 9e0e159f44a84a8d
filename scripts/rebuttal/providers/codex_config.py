"""The overrides that make Codex read-only and deaf to the user's own extensions."""

from __future__ import annotations

import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from rebuttal.errors import Json, RebuttalError
from rebuttal.paths import read_cache, stamp, state_folder, write_private
from rebuttal.privacy.credentials import CREDENTIAL_FILES, CREDENTIAL_FOLDERS
from rebuttal.providers import process
from rebuttal.providers.base import SEAT_VARIABLE, Request
from rebuttal.text import dig

_FEATURES_OFF = (
    *("plugins", "apps", "hooks", "unbounded_connection_retries", "memories"),
    *("view_image", "image_generation"),  # these run outside the sandbox
    "shell_snapshot",  # it would copy the environment's secrets to disk
)
_VISIBLE_VARIABLES = ("PATH", "HOME", "USER", "SHELL", "TMPDIR", "LANG", "LC_*", SEAT_VARIABLE)
_SERVER_LIST_SECONDS = 3600  # managed settings can change with no file that we know of


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()


def overrides(executable: str, request: Request) -> list[str]:
    words = dict.fromkeys(re.findall(r"\$([\w:-]{1,64})", request.prompt, re.ASCII))
    # One argument holds only so many; those that are spelt like a skill go first.
    mentioned = sorted(words, key=lambda word: not re.fullmatch(r"[a-z:-]+", word))[:1000]
    values: Json = {
        "approval_policy": "never",
        "notify": [],
        **{f"features.{name}": False for name in _FEATURES_OFF},
        **({} if request.reads_files else {"features.shell_tool": False}),
        "agents.enabled": False,
        "project_doc_max_bytes": 0,  # the code under review does not instruct its reviewer
        "skills.include_instructions": False,
        "skills.bundled.enabled": False,
        # "$name" in a prompt would pull in the user's skill of that name.
        "skills.config": [{"name": name, "enabled": False} for name in mentioned],
        "mcp_servers": {name: {"enabled": False} for name in _servers(executable, request.folder)},
        "model_providers": {
            name: {"request_max_retries": 0, "stream_max_retries": 0}
            for name in _custom_providers()
        },
        "shell_environment_policy.include_only": _VISIBLE_VARIABLES,  # a secret can have any name
        f"shell_environment_policy.set.{SEAT_VARIABLE}": "1",
        "allow_login_shell": False,  # a profile would export the secrets again
        # In place of `-s read-only`, which would override the denials.
        "default_permissions": "rebuttal",
        "permissions.rebuttal.filesystem": _filesystem(executable, request),
        "web_search": "live" if request.web else "disabled",
        "developer_instructions": request.persona,
        **({"model_reasoning_effort": request.reasoning} if request.reasoning else {}),
    }
    return [word for key, value in values.items() for word in ("-c", f"{key}={toml(value)}")]


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{toml(key)}={toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _filesystem(executable: str, request: Request) -> Json:
    # The sandbox starts Codex's own binary, and helper links in a folder that can be let back in.
    binary, helpers = Path(executable).resolve(), home().resolve() / "tmp"
    denied = [path for path in request.hidden if not binary.is_relative_to(path)]
    # It cannot mask a path inside a masked folder, and each mask costs about 5 ms.
    hidden = [path for path in denied if not any(above in denied for above in path.parents)]
    patterns = (*CREDENTIAL_FILES, *(f"{folder}/**" for folder in CREDENTIAL_FOLDERS))
    return {
        ":root": "read",
        **{_spelt(path): "deny" for path in hidden},
        **({str(helpers): "read"} if helpers.parent in hidden else {}),
        ":workspace_roots": {f"**/{pattern}": "deny" for pattern in patterns},
    }


def _spelt(path: Path) -> str:
    """Codex takes a path with such characters for a glob, and a glob denies only files."""
    text = re.sub(r"[\[\]*]", "?", str(path))
    return f"{text}/**" if "?" in text and path.is_dir() else text


def _servers(executable: str, folder: Path) -> list[str]:
    """Each MCP server must be switched off by name. Asking takes 0.1 s, so the answer is kept."""
    files = [
        *home().glob("*.toml"),
        *Path("/etc/codex").glob("*.toml"),
        *(parent / ".codex/config.toml" for parent in (folder, *folder.parents)),
        Path(executable),
    ]
    key = " ".join(f"{path}@{mark}" for path in files if (mark := stamp(path)))
    cache_file = state_folder() / "codex-servers.json"
    oldest = time.time() - _SERVER_LIST_SECONDS
    cache = {k: v for k, v in read_cache(cache_file).items() if dig(v, float, "at") > oldest}
    if key not in cache:
        command = [executable, "mcp", "list", "--json", "-c", "features.plugins=false"]
        try:
            names = [server["name"] for server in json.loads(process.output(command, folder, 30))]
        except (ValueError, TypeError, KeyError) as error:
            raise RebuttalError(
                "provider",
                "Codex could not list its MCP servers, so they cannot be switched off. "
                f"Run `codex mcp list` to see why; {home() / 'config.toml'} may be broken.",
            ) from error
        cache[key] = {"at": time.time(), "names": names}
        write_private(cache_file, json.dumps(cache))
    return list(cache[key]["names"])


def _custom_providers() -> list[str]:
    """Retries can be capped only for these; naming a built-in provider is fatal."""
    header = re.compile(r"""\s*\[\s*model_providers\.["']?([\w-]+)["']?\s*\]""")
    built_in = ("openai", "ollama", "lmstudio", "amazon-bedrock")
    with (
        suppress(OSError),
        (home() / "config.toml").open(encoding="utf-8", errors="replace") as file,
    ):
        return [match[1] for match in map(header.match, file) if match and match[1] not in built_in]
    return []
