"""From what a model wrote to a reply in the shape that its seat requires. No word is dropped."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple, cast

from rebuttal import schema
from rebuttal.errors import Json
from rebuttal.model.replies import SHAPES, Critique, Form, Judgement, Reply, Shape, Text, Verdict
from rebuttal.replies import verdicts
from rebuttal.store.mapping import from_json

# Where each shape keeps its prose.
_PROSE_KEYS: dict[Shape, str] = {
    "opponent": "summary",
    "opening": "view",
    "proposer": "proposal",
    "advocate": "argument",
    "critic": "argument",
    "judge": "reasoning",
}
# What an unreadable choice becomes: always the one that is furthest from agreement.
_CAUTIOUS = ("UNKNOWN", "major", "maintained", "rebut", "unresolved", None)
_NAMES_FOR_FAULTS = ("objections", "findings", "issues", "problems")
_SYNONYMS = {"critical": "blocker", "high": "major", "low": "minor", "nit": "minor"}
_HANDING_OVER = r"""(?ix)(?:(?:here(?:'s|[ ]is)[ ])?(?:my|the)[ ](?:(?:final|structured|json)[ ])?
    (?:review|answer|reply|response|assessment|verdict|opening|json)[:.])?"""
_BLANKS: tuple[object, ...] = (None, "", [], {})  # a `false` says something


class Reading(NamedTuple):
    form: Form
    reply: Reply


def read(shape: Shape, text: str, *, is_strict: bool = False) -> Reading:
    """If it `is_strict`, as a review is, only the schema can carry a verdict and prose cannot."""
    text = text.strip().removeprefix("\ufeff")
    if shape == "text":
        return Reading("prose" if text else "empty", Text(text))
    rules, prose_key = schema.load(shape), _PROSE_KEYS[shape]
    strays: list[str] = []
    value, around = _embedded_object(text, strays)
    if not value or not {key.lower() for key in value} & {*rules["properties"], *_NAMES_FOR_FAULTS}:
        return _prose(shape, text, is_strict)

    content = _fitted(value, rules, strays)
    agrees = content.get("verdict", "AGREE") == "AGREE" and content.get("change_is_ready", True)
    is_framed = not re.fullmatch(_HANDING_OVER, around)
    if is_framed and not is_strict and agrees and _may_be_an_exhibit(around):
        return _prose(shape, text, is_strict)
    # Words around a dissent cannot make it pass. Words around an agreement may take it back.
    may_pass = is_strict and (agrees or shape == "judge")
    form: Form = "mixed" if strays or (is_framed and may_pass) else "structured"
    beside = [*strays, *[around] * is_framed]
    content[prose_key] = "\n\n".join(filter(None, [content[prose_key], *beside]))
    reply = from_json(SHAPES[shape], content)
    if isinstance(reply, Critique) and form == "mixed" and reply.verdict == "AGREE":
        reply = reply._replace(verdict="UNKNOWN")
    if isinstance(reply, Judgement) and not reply.conclusion.strip():
        reply = reply._replace(verdict="unresolved")  # a decision has to say something
    return Reading(form, reply)


def _prose(shape: Shape, text: str, is_strict: bool) -> Reading:
    content = {**_fitted({}, schema.load(shape), []), _PROSE_KEYS[shape]: text}
    reply = from_json(SHAPES[shape], content)
    if isinstance(reply, Critique) and not (is_strict and text):
        reply = reply._replace(verdict=cast("Verdict", verdicts.parse(text).verdict))
    return Reading("prose" if text else "empty", reply)


def _may_be_an_exhibit(around: str) -> bool:
    pattern = r"(?i)agree|revise|example|prints|returns|schema"
    return len(around) > 200 or bool(re.search(pattern, around))


def _embedded_object(text: str, strays: list[str]) -> tuple[Json | None, str]:
    """The object that starts a line and holds most of the text's JSON, and the words around it."""

    def last_of_each(pairs: list[tuple[str, Any]]) -> Json:
        kept = dict(pairs)
        strays.extend(_said(key, item) for key, item in pairs if item not in (*_BLANKS, kept[key]))
        return kept

    decoder = json.JSONDecoder(strict=False, object_pairs_hook=last_of_each)
    found: list[tuple[int, int, Json]] = []
    for start in list(re.finditer(r"(?m)(?:\A|^|```(?:json)?[ \t]*)(?=\{)", text))[:20]:
        if not found or start.end() >= found[-1][1]:
            try:
                value, end = decoder.raw_decode(text, start.end())
            except (ValueError, RecursionError):
                continue
            found.append((start.end(), end, value))
    if not found:
        return None, text
    begin, end, value = max(found, key=lambda span: span[1] - span[0])
    before = re.sub(r"(?i)```(?:json5?)?\Z", "", text[:begin].rstrip())
    return value, f"{before}\n{text[end:].lstrip().removeprefix('```')}".strip()


def _said(key: str, value: Any) -> str:
    return f"{key}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"


def _fitted(value: Any, rules: Json, strays: list[str]) -> Any:
    """`value` made to fit. What the schema has no place for goes to `strays`."""
    kind = schema.types(rules)[0]
    if "enum" in rules:
        word = str(value).strip().lower()
        matches = (o for o in rules["enum"] if str(o).lower() == _SYNONYMS.get(word, word))
        return next(matches, next((c for c in _CAUTIOUS if c in rules["enum"]), "UNKNOWN"))
    if kind == "object":
        return _fitted_object(value, rules, strays)
    if kind == "array":
        items = value if isinstance(value, list) else [value]
        return [_fitted(item, rules["items"], strays) for item in items if item]
    if kind == "boolean":
        return str(value).strip().lower() == "true"
    if kind == "integer":
        number = re.match(r"\s*(\d{1,9})", str(value))
        return int(number[1]) if number else None
    if value is None:
        return None if "null" in schema.types(rules) else ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _fitted_object(value: Any, rules: Json, strays: list[str]) -> Json:
    fields = rules["properties"]
    faults = next((name for name in _NAMES_FOR_FAULTS if name in fields), "")
    main = next((key for key in ("claim", "quote", "reason") if key in fields), "")
    given: Json = {}
    for key, item in value.items() if isinstance(value, dict) else [(main, value)]:
        name = faults if faults and key.lower() in _NAMES_FOR_FAULTS else key.lower()
        if name in fields and given.get(name) in _BLANKS:
            given[name] = item
        elif item not in _BLANKS:
            strays.append(_said(key, item))
    if main == "claim" and main not in given:
        given[main] = value  # keep the words, whatever their form
    present = (key for key in fields if key in rules["required"] or given.get(key) is not None)
    return {key: _fitted(given.get(key), fields[key], strays) for key in present}
