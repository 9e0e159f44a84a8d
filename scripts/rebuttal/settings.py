"""defaults.json, overridden key by key by the user's config.json, and that by the team's."""

from __future__ import annotations

import json
import re
from typing import Any

from rebuttal import schema
from rebuttal.errors import Json, RebuttalError
from rebuttal.model.settings import Reviewer, Settings
from rebuttal.paths import config_file
from rebuttal.privacy.masking import mask
from rebuttal.text import decode, some

TEAM_FILE = ".rebuttal/config.json"
# Nothing here grants access or picks a provider, so a repository can be trusted with it.
_TEAM_KEYS = (
    "exclude",
    "hidden_paths",
    "guidelines",
    "rounds",
    "review_parts",
    "checks",
    "check_timeout_seconds",
)


def load() -> Settings:
    return Settings(**overrides())


def overrides() -> Json:
    origin = str(config_file())
    try:
        source = config_file().read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        problem = f"It cannot be read ({error.strerror}). Fix that, or remove it."
        raise broken(problem) from error
    values = _parsed(source, origin)
    _refuse_keys(values)
    return _checked(values, origin)


def team(source: bytes, version: str) -> Json:
    """The keys that the team's file sets, as it stands in this version."""
    origin = f"{TEAM_FILE} in {version}"
    values = _parsed(source, origin)
    if refused := [
        f'"{key}"' for key in values if key in Settings._fields and key not in _TEAM_KEYS
    ]:
        raise broken(
            f"A project may not set {some(refused)}. Move that to your own {config_file()}, and "
            f"commit the removal. A project may set: {', '.join(_TEAM_KEYS)}.",
            origin,
        )
    return _checked(values, origin)


def hidden_paths_in(source: bytes, origin: str) -> tuple[tuple[str, ...], bool]:
    """A team file's `hidden_paths`, and whether it has other keys, which are not checked."""
    values = _parsed(source, origin)
    listed = _checked({"hidden_paths": values.pop("hidden_paths", [])}, origin)
    return listed["hidden_paths"], bool(values)


def broken(problem: str, origin: str = "") -> RebuttalError:
    return RebuttalError("settings", f"{origin or config_file()}: {problem}")


def _parsed(source: bytes, origin: str) -> Json:
    def once_each(pairs: list[tuple[str, Any]]) -> Json:
        values: Json = {}
        for key, value in pairs:
            if repr(values.setdefault(key, value)) != repr(value):
                raise broken(f'"{key}" is set twice, to different values. Keep one.', origin)
        return values

    text = decode(source)
    try:
        values = json.loads(text if text.strip() else "{}", object_pairs_hook=once_each)
    except json.JSONDecodeError as error:
        raise broken(
            f"Line {error.lineno}, column {error.colno} is not valid JSON ({error.msg}). "
            "Use straight double quotes, and no comments or trailing commas.",
            origin,
        ) from error
    if not isinstance(values, dict):
        raise broken('The value must be of type object, such as {"rounds": 3}.', origin)
    return values


def _checked(values: Json, origin: str) -> Json:
    shape = schema.load("settings")
    if problems := list(schema.violations(values, shape)):
        raise broken(" ".join(problems), origin)
    typed = dict(values)
    for key, value in values.items():
        if key == "reviewers":
            typed[key] = tuple(
                Reviewer(name.lower(), **{"cli": name.lower(), **entry})
                for name, entry in value.items()
            )
        elif isinstance(value, list):
            typed[key] = tuple(value)
        elif shape["properties"][key]["type"] == "integer":
            typed[key] = int(value)
    return typed


def _refuse_keys(values: Json) -> None:
    """Before any other check, whose message might repeat the value."""
    reviewers = values.get("reviewers")
    for name, entry in reviewers.items() if isinstance(reviewers, dict) else ():
        for key, value in entry.items() if isinstance(entry, dict) else [("", entry)]:
            if _is_pasted_key(key, str(value)):
                raise broken(
                    f'"reviewers.{name}.{key}" seems to hold a key, and Rebuttal stores none. '
                    "Remove it, export the key in your shell, and give that variable's name, "
                    'such as OTHER_API_KEY, as "key_variable".'
                )


def _is_pasted_key(key: str, value: str) -> bool:
    if key == "key_variable":  # a name is words; a key has a long run with digits in it
        is_name = re.fullmatch(r"[A-Za-z_]\w*", value, re.ASCII)
        return not is_name or bool(re.search(r"(?=[A-Za-z]*\d)[A-Za-z\d]{16}", value))
    if key == "base_url" and re.search(r"(?i)//[^/]*@|[?&][\w-]*(?:key|token|sig|code)=", value):
        return True
    is_unknown = key not in Reviewer._fields
    is_named_so = is_unknown and re.search(r"(?i)(?:key|token|secret|password)$", key)
    return bool(is_named_so) or mask(value) != value
