"""The defaults, overridden key by key by the user's config.json."""

from __future__ import annotations

import json
from typing import Any

from rebuttal import schema
from rebuttal.errors import Json, RebuttalError
from rebuttal.model.settings import Settings
from rebuttal.paths import config_file
from rebuttal.text import decode


def load() -> Settings:
    return Settings(**overrides())


def overrides() -> Json:
    try:
        source = decode(config_file().read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise _broken(f"It cannot be read ({error.strerror}). Fix that, or remove it.") from error
    try:
        values: Json = json.loads((source.strip() and source) or "{}", object_pairs_hook=_once_each)
    except json.JSONDecodeError as error:
        raise _broken(
            f"Line {error.lineno}, column {error.colno} is not valid JSON ({error.msg}). "
            "Use straight double quotes, and no comments or trailing commas."
        ) from error
    shape = schema.load("settings")
    if problems := list(schema.violations(values, shape)):
        raise _broken(" ".join(problems))
    whole = {key for key, rule in shape["properties"].items() if rule["type"] == "integer"}
    return {key: int(value) if key in whole else value for key, value in values.items()}


def _once_each(pairs: list[tuple[str, Any]]) -> Json:
    values: Json = {}
    for key, value in pairs:
        if repr(values.setdefault(key, value)) != repr(value):
            raise _broken(f'"{key}" is set twice, to different values. Keep one.')
    return values


def _broken(problem: str) -> RebuttalError:
    return RebuttalError("settings", f"{config_file()}: {problem}")
