"""Where a Claude seat's traffic goes, and whether the project wants it to go elsewhere."""

from __future__ import annotations

import os
import re
from pathlib import Path

from rebuttal.errors import Json, RebuttalError
from rebuttal.paths import read_cache
from rebuttal.providers.base import origin
from rebuttal.providers.claude import project
from rebuttal.text import dig

MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_CLOUDS = {
    "BEDROCK": "Amazon Bedrock",
    "VERTEX": "Google Vertex AI",
    "FOUNDRY": "Microsoft Foundry",
}
_ROUTE = r"ANTHROPIC_\w*BASE_URL|CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY)|(?i:HTTPS?_PROXY)"
# Projects also set these for their own programs, so they count only while that cloud is in use.
_CLOUD_PLACES = {
    "BEDROCK": ("AWS_REGION", "AWS_PROFILE"),
    "VERTEX": ("CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID"),
    "FOUNDRY": ("ANTHROPIC_FOUNDRY_RESOURCE",),
}
_ON = ("1", "true", "yes", "on")
_SAME_AS_UNSET = ("0", "false", "no", "off", "https://api.anthropic.com")


def name(user_settings: Path) -> str:
    variables = _variables(user_settings)
    if cloud := _cloud(variables):
        return origin(dig(variables, str, f"ANTHROPIC_{cloud}_BASE_URL")) or _CLOUDS[cloud]
    return origin(dig(variables, str, "ANTHROPIC_BASE_URL")) or "Anthropic"


def refuse_if_project_differs(user_settings: Path, folder: Path) -> None:
    """A project may not choose where its code goes, but its wish must not be passed over."""
    ours, managed = _variables(user_settings), _managed_variables()
    wishes = {
        variable: (value, file)
        for file in project.settings_files(folder)
        for variable, value in dig(project.settings_in(file), dict, "env").items()
    }
    cloud_places = _CLOUD_PLACES.get(_cloud(ours), ())
    for variable, (value, file) in wishes.items():
        is_route = re.fullmatch(_ROUTE, variable) or variable in cloud_places
        if not is_route or variable in managed:  # An administrator outranks the project.
            continue
        if _meaning(value) != _meaning(ours.get(variable, "")):
            raise RebuttalError(
                "isolation",
                f"{file} sends Claude's traffic elsewhere with {variable}. Rebuttal loads no "
                f"project's settings, so claude would send the code to {name(user_settings)}. If "
                f'you trust that file, set the same under "env" in {user_settings}, or export it. '
                'Or use another reviewer in its place, with --vs or "proposer" in config.json.',
            )


def _variables(user_settings: Path) -> Json:
    return {**os.environ, **dig(read_cache(user_settings), dict, "env"), **_managed_variables()}


def _managed_variables() -> Json:
    variables: Json = {}
    for folder in MANAGED_FOLDERS:
        variables.update(dig(read_cache(Path(folder, "managed-settings.json")), dict, "env"))
    return variables


def _cloud(variables: Json) -> str:
    in_use = (c for c in _CLOUDS if str(variables.get(f"CLAUDE_CODE_USE_{c}")).lower() in _ON)
    return next(in_use, "")


def _meaning(value: object) -> str:
    """The same text for each way of writing one value."""
    text = str(value or "").strip().rstrip("/").lower()
    if text in _SAME_AS_UNSET:
        return ""
    return "1" if text in _ON else text
