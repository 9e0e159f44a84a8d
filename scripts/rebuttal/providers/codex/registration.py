"""Rebuttal's own MCP server, as Codex has it registered."""

from __future__ import annotations

import os
import shlex
import shutil
from pathlib import Path

from rebuttal.errors import Json
from rebuttal.paths import PACKAGE
from rebuttal.providers import process
from rebuttal.providers.base import Provider
from rebuttal.text import after_banner, dig, json_object

SERVER = "devils-advocate"
# With its full path, because a plugin or a clone puts no `rebuttal` on PATH.
INSTALL_COMMAND = shlex.join(["python3", str(PACKAGE), "install", "codex"])
ADD_VARIABLES = f"Run `{INSTALL_COMMAND}` to add them, then restart Codex"
_SERVING_CODEX = "REBUTTAL_SERVING_CODEX"


def find(folder: Path) -> Json | None:
    """The server that Codex would start in this folder, from a plugin or from config.toml."""
    codex = shutil.which("codex")
    if not codex:
        return None
    printed = process.output([codex, "mcp", "get", SERVER, "--json"], folder, 20)
    return json_object(after_banner(printed))


def passes(server: Json, variable: str) -> bool:
    """Whether Codex gives the server this environment variable."""
    transport = dig(server, dict, "transport")
    return variable in dig(transport, list, "env_vars") or variable in dig(transport, dict, "env")


def remember_codex_is_the_client() -> None:
    """This goes into the environment, so that the server's workers know it too."""
    os.environ[_SERVING_CODEX] = "1"


def withheld_key(provider: Provider) -> str:
    """Advice, if a CLI may seem logged out only because Codex keeps its key from this server."""
    if _SERVING_CODEX not in os.environ:
        return ""
    server = find(Path("/"))
    if not server or passes(server, provider.key_variable):
        return ""
    return (
        f"Codex passes the {SERVER} server no {provider.key_variable}, because its entry in "
        f"config.toml lacks our env_vars. {ADD_VARIABLES}"
    )
