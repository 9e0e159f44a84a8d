"""Small helpers for text that comes from people, files and models."""

from __future__ import annotations

import codecs
import difflib
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from rebuttal.errors import Json

# Terminal escapes, and the marks that make text read in another order than it is stored.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def decode(data: bytes) -> str:
    """Text as editors and shells save it: UTF-8, UTF-16 or UTF-32, or else Windows-1252."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32", "replace")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return legible(data.decode("utf-8-sig", "surrogateescape"))


def legible(text: str) -> str:
    """Valid Unicode. Bytes that were not UTF-8 are read as Windows-1252, and so stay distinct."""
    if text.isascii():
        return text

    def letter(match: re.Match[str]) -> str:
        byte = bytes([ord(match[0]) - 0xDC00])
        return byte.decode("cp1252", "ignore") or byte.decode("latin-1")

    return _STRAY_BYTE.sub(letter, text).encode(errors="replace").decode()


def printable(text: str) -> str:
    """Spell out control characters, so that they show instead of acting."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], legible(text).replace("\r\n", "\n"))


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="surrogatepass")).hexdigest()


def squeeze(text: str) -> str:
    return "".join(text.split())


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def clip_at_a_word(text: str, length: int) -> str:
    """A word is cut only if it takes up half the room, as a path may."""
    if len(text) <= length:
        return text
    whole_words = text[:length].rpartition(" ")[0].rstrip()
    return f"{whole_words}…" if 2 * len(whole_words) >= length else clip(text, length)


def clip_middle(text: str, length: int) -> str:
    """The middle goes, because conclusions come last."""
    if len(text) <= length:
        return text
    return f"{text[: length // 2]} […cut…] {text[-length // 2 :]}"


def one_line(text: str, length: int = 200) -> str:
    """Spaces within a line are kept: they may be the very fault that a finding shows."""
    lines = (line.strip() for line in text.replace("\t", " ").splitlines())
    return clip_at_a_word(" ".join(filter(None, lines)), length)


def last_line(output: str, length: int = 200) -> str:
    """The last line of a program's output, which usually says how it ended."""
    line = output.strip().rpartition("\n")[2]
    # After an uncaught error, Node ends with its own version, which tells nothing.
    error = re.search(r"(?m)^\w*Error\b.*", output) if line.startswith("Node.js v") else None
    return one_line(error[0] if error else line, length)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: Iterable[str], most: int = 20) -> str:
    listed = list(names)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def suggestion(word: str, known: Iterable[str]) -> str:
    choices = list(known)
    close = difflib.get_close_matches(word.lower(), choices, n=1)
    return f'Did you mean "{close[0]}"?' if close else f"Use one of: {', '.join(choices)}."


def to_json(value: Any, indent: int | None = None) -> str:
    """JSON that is short for a model to read and safe for a terminal to show."""
    text = legible(json.dumps(value, ensure_ascii=False, indent=indent))
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def json_object(text: str) -> Json | None:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def after_banner(printed: str) -> str:
    """A program's JSON object, without any banner that a wrapper printed before it."""
    start = re.search(r'\{\s*"', printed)
    return printed[start.start() :] if start else printed


def json_lines(text: str) -> Iterator[Json]:
    """The objects in a stream. CLIs mix in banners, and a killed one leaves half a line."""
    return filter(None, map(json_object, text.split("\n")))


def dig(value: Any, kind: type, *keys: str) -> Any:
    """`value[key][key]…` if that is a `kind`, else an empty one: foreign JSON may hold anything."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, kind) else kind()
