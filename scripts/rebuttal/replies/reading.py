"""From what a model wrote to a reply in the shape that its seat requires."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from rebuttal import schema
from rebuttal.errors import Json
from rebuttal.text import json_object

FREE_TEXT = "text"  # the shape of a seat that has no schema
# Where each shape keeps its prose.
_PROSE_KEYS = {
    "opponent": "summary",
    "opening": "view",
    "proposer": "proposal",
    "advocate": "argument",
    "critic": "argument",
    "judge": "reasoning",
}
# What an unreadable choice becomes: always the one that is furthest from agreement.
_CAUTIOUS = ("UNKNOWN", "major", "maintained", "rebut", "unresolved", None)
_OTHER_NAMES = dict.fromkeys(("issues", "findings", "problems"), "objections")
_SYNONYMS = {"critical": "blocker", "high": "major", "low": "minor", "nit": "minor"}


class Reply(NamedTuple):
    form: str  # structured, prose or empty
    content: Json


def read(shape: str, text: str) -> Reply:
    text = text.strip()
    if shape == FREE_TEXT:
        return Reply("prose" if text else "empty", {"text": text})
    reply = _shaped(shape, text)
    if shape == "judge" and not reply.content["conclusion"].strip():
        reply.content["verdict"] = "unresolved"  # a decision has to say something
    return reply


def is_unreadable(answer: Json) -> bool:
    """Whether a stored answer that had to give a verdict gave none."""
    if answer["shape"] == "judge":
        return bool(answer["form"] != "structured")
    return bool(answer["form"] == "empty" or answer["reply"]["verdict"] == "UNKNOWN")


def _shaped(shape: str, text: str) -> Reply:
    rules = schema.load(shape)
    value = _embedded_object(text)
    if value is not None and not any(schema.violations(value, rules)):
        return Reply("structured", value)
    if value and any(key.lower() in rules["properties"] for key in value):
        # Reading a near miss as prose would lose its objections.
        renamed = {_OTHER_NAMES.get(key.lower(), key): item for key, item in value.items() if item}
        content = _repair(renamed, rules)
        if shape == "opponent" and content["verdict"] == "AGREE":
            content["verdict"] = _verdict(json.dumps(value))
        return Reply("structured", content)
    content = {**_repair({}, rules), _PROSE_KEYS[shape]: text}
    if shape == "opponent":
        content["verdict"] = _verdict(text)
    return Reply("prose" if text else "empty", content)


def _verdict(text: str) -> str:
    from rebuttal.replies import verdicts  # Its patterns are slow to compile, and rarely needed.

    return verdicts.parse(text).verdict


def _embedded_object(text: str) -> Json | None:
    """The reply as JSON: bare, or one fenced block with no verdict of its own around it."""
    if (whole := json_object(text)) is not None:
        return whole
    pieces = re.split(r"(?mi)^```(?:json)?[ \t\r]*$", text)
    if len(pieces) != 3:
        return None
    around = (pieces[0] + pieces[2]).strip()
    if len(around) > 200 or re.search(r"(?i)agree|revise|example|prints|returns|schema", around):
        return None
    return json_object(pieces[1])


def _repair(value: Any, rules: Json) -> Any:
    kind = schema.types(rules)[0]
    if "enum" in rules:
        word = str(value).strip().lower()
        matches = (o for o in rules["enum"] if str(o).lower() == _SYNONYMS.get(word, word))
        return next(matches, next((c for c in _CAUTIOUS if c in rules["enum"]), "UNKNOWN"))
    if kind == "object":
        fields = rules["properties"]
        given = (
            {key.lower(): item for key, item in value.items()} if isinstance(value, dict) else {}
        )
        main = next(key for key in ("claim", "quote", *fields) if key in fields)
        if main in ("claim", "quote") and main not in given:
            given[main] = value  # keep the words, whatever their form
        return {key: _repair(given.get(key), field) for key, field in fields.items()}
    if kind == "array":
        items = value if isinstance(value, list) else [value]
        return [_repair(item, rules["items"]) for item in items if item]
    if kind == "integer":
        number = re.match(r"\s*(\d{1,9})", str(value))
        return int(number[1]) if number else None
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)
