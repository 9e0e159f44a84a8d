"""The doctor's look at the hosts: skills are useless without the server that they call."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from rebuttal.errors import Json
from rebuttal.paths import PACKAGE, project_of
from rebuttal.providers import PROVIDERS, process
from rebuttal.providers.codex import config as codex_config
from rebuttal.providers.codex import registration
from rebuttal.providers.codex.registration import INSTALL_COMMAND, SERVER
from rebuttal.text import dig, some
from rebuttal.tools import copied_skills


def problems() -> Iterator[str]:
    """Each with its fix."""
    if PROVIDERS["codex"].executable():
        yield from _codex_problems()
    if claude := PROVIDERS["claude"].executable():
        yield from _claude_problems(claude)


def _codex_problems() -> Iterator[str]:
    project = project_of(Path.cwd())
    fix = f"Run `{INSTALL_COMMAND}`, then restart Codex."
    server = registration.find(project)
    if not server:
        in_project = [project / ".agents/skills", project / ".codex/skills"]
        folders = dict.fromkeys([*copied_skills.codex_folders(), *in_project])
        if used := [str(folder) for folder in folders if copied_skills.has_any(folder)]:
            yield f"Codex has our skills in {some(used)}, but no {SERVER} server. {fix}"
        return
    if server.get("enabled") is False:
        config = codex_config.home() / "config.toml"
        yield f"Codex's {SERVER} server is turned off. Remove its `enabled = false` from {config}."
    if gone := _missing_program(server):
        yield f"Codex starts its {SERVER} server from {gone}, which is gone. {fix}"
    if withheld := _withheld_keys(server):
        yield (
            f"Codex does not pass {some(withheld)} to its {SERVER} server, whose entry lacks our "
            f"env_vars. {registration.ADD_VARIABLES}."
        )


def _missing_program(server: Json) -> str | None:
    words = [dig(server, str, "transport", "command"), *dig(server, list, "transport", "args")]
    paths = [word for word in map(str, words) if os.path.isabs(word)]
    return next((path for path in paths if not os.path.exists(path)), None)


def _withheld_keys(server: Json) -> list[str]:
    """The names of the keys that are set in this shell, and that the server would not get."""
    keys = [provider.key_variable for provider in PROVIDERS.values()]
    return [key for key in keys if os.environ.get(key) and not registration.passes(server, key)]


def _claude_problems(claude: str) -> Iterator[str]:
    folder = copied_skills.claude_folder()
    if not copied_skills.has_any(folder):
        return
    if "rebuttal@" in process.output([claude, "plugin", "list"], Path("/"), 20):
        return
    if f"{SERVER}:" in process.output([claude, "mcp", "get", SERVER], Path("/"), 20):
        return
    server = shlex.join(["python3", str(PACKAGE), "serve"])
    yield (
        f"Claude Code has our skills in {folder}, but no {SERVER} server. "
        f"Run `claude mcp add --scope user {SERVER} -- {server}`, then restart Claude Code."
    )
