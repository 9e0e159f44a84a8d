"""Small helpers for text that comes from people, files and models."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rebuttal.errors import Json

# Terminal escapes, and the marks that make text read in another order than it is stored.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(data: bytes) -> str:
    """Text as editors and shells save it: UTF-8 or UTF-16, with or without a byte-order mark."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return data.decode("utf-8-sig", "replace")


def printable(text: str) -> str:
    """Spell out control characters, so that they show instead of acting."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def squeeze(text: str) -> str:
    return "".join(text.split())


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def one_line(text: str, length: int = 200) -> str:
    return clip(" ".join(text.split()), length)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: Iterable[str], most: int = 20) -> str:
    listed = list(names)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def suggestion(word: str, known: Iterable[str]) -> str:
    import difflib  # Only mistakes pay for it.

    choices = list(known)
    close = difflib.get_close_matches(word.lower(), choices, n=1)
    return f'Did you mean "{close[0]}"?' if close else f"Use one of: {', '.join(choices)}."


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def to_json(value: Any, indent: int | None = None) -> str:
    """JSON that is short for a model to read and safe for a terminal to show."""
    text = json.dumps(value, ensure_ascii=False, indent=indent).encode(errors="replace").decode()
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def json_object(text: str) -> Json | None:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def json_lines(text: str) -> Iterator[Json]:
    """The objects in a stream. CLIs mix in banners, and a killed one leaves half a line."""
    return filter(None, map(json_object, text.split("\n")))


def dig(value: Any, kind: type, *keys: str) -> Any:
    """`value[key][key]…` if that is a `kind`, else an empty one: foreign JSON may hold anything."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, kind) else kind()
