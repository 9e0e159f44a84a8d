"""From what a model wrote to a reply in the shape that its seat requires. No word is dropped."""

from __future__ import annotations

import json
import re
from itertools import islice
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
_NAMES_FOR_FINDINGS = ("objections", "findings", "issues", "problems")
_SYNONYMS = {"critical": "blocker", "high": "major", "low": "minor", "nit": "minor"}
_BLANKS: tuple[object, ...] = (None, "", [], {})  # `false` is not among them: it says something.
# Nothing, or an introduction that says nothing, such as "Here is my review:".
_MERE_INTRODUCTION = re.compile(
    r"""(?:
        (?:here(?:'s|[ ]is)[ ])?(?:my|the)[ ](?:(?:final|structured|json)[ ])?
        (?:review|answer|reply|response|assessment|verdict|opening|json)[:.]
    )?""",
    re.VERBOSE | re.IGNORECASE,
)
_SPEAKS_OF_AN_EXHIBIT = re.compile(r"(?i)agree|revise|example|prints|returns|schema")
# Just before a brace that opens a line or a fenced block.
_OBJECT_START = re.compile(r"(?m)(?:\A|^|```(?:json)?[ \t]*)(?=\{)")
_MOST_OBJECTS = 20
_OPENING_FENCE = re.compile(r"(?i)```(?:json5?)?\Z")


class ParsedReply(NamedTuple):
    form: Form
    reply: Reply


class _Embedded(NamedTuple):
    start: int
    end: int
    value: Json


def read(shape: Shape, text: str, *, is_strict: bool = False) -> ParsedReply:
    """If it `is_strict`, as a review is, only the schema can carry a verdict and prose cannot."""
    text = text.strip().removeprefix("\ufeff")
    if shape == "text":
        return ParsedReply("prose" if text else "empty", Text(text))
    rules = schema.load(shape)
    strays: list[str] = []  # what the JSON says that the schema has no place for
    value, around = _embedded_object(text, strays)
    if not value or not _has_a_known_key(value, rules):
        return _prose(shape, text, is_strict)

    content = _fitted(value, rules, strays)
    form: Form = "mixed" if strays else "structured"
    if not _MERE_INTRODUCTION.fullmatch(around):
        # Words around a dissent cannot make it pass. Words around an agreement may take it back.
        if is_strict and (_agrees(content) or shape == "judge"):
            form = "mixed"
        elif _agrees(content) and _may_be_an_exhibit(around):
            return _prose(shape, text, is_strict)
        strays.append(around)
    prose_key = _PROSE_KEYS[shape]
    content[prose_key] = "\n\n".join(filter(None, [content[prose_key], *strays]))
    return ParsedReply(form, _without_unsafe_verdict(from_json(SHAPES[shape], content), form))


def _has_a_known_key(value: Json, rules: Json) -> bool:
    known = {*rules["properties"], *_NAMES_FOR_FINDINGS}
    return any(key.lower() in known for key in value)


def _agrees(content: Json) -> bool:
    """A shape that has neither key counts as agreeing."""
    return content.get("verdict", "AGREE") == "AGREE" and bool(content.get("change_is_ready", True))


def _without_unsafe_verdict(reply: Reply, form: Form) -> Reply:
    if isinstance(reply, Critique) and form == "mixed" and reply.verdict == "AGREE":
        return reply._replace(verdict="UNKNOWN")
    if isinstance(reply, Judgement) and not reply.conclusion.strip():
        return reply._replace(verdict="unresolved")  # A decision has to say something.
    return reply


def _prose(shape: Shape, text: str, is_strict: bool) -> ParsedReply:
    content = _fitted({}, schema.load(shape), [])
    content[_PROSE_KEYS[shape]] = text
    reply = from_json(SHAPES[shape], content)
    # An empty reply counts as dissent, even where prose can carry no verdict.
    if isinstance(reply, Critique) and (not is_strict or not text):
        reply = reply._replace(verdict=cast("Verdict", verdicts.parse(text).verdict))
    return ParsedReply("prose" if text else "empty", reply)


def _may_be_an_exhibit(around: str) -> bool:
    """Whether the words around an object suggest that it is only shown, and is not the reply."""
    return len(around) > 200 or bool(_SPEAKS_OF_AN_EXHIBIT.search(around))


def _embedded_object(text: str, strays: list[str]) -> tuple[Json | None, str]:
    """The longest object that starts a line, and the words around it."""

    def keep_last_of_each_key(pairs: list[tuple[str, Any]]) -> Json:
        kept = dict(pairs)
        for key, item in pairs:
            if item not in (*_BLANKS, kept[key]):
                strays.append(_said(key, item))
        return kept

    decoder = json.JSONDecoder(strict=False, object_pairs_hook=keep_last_of_each_key)
    found: list[_Embedded] = []
    for match in islice(_OBJECT_START.finditer(text), _MOST_OBJECTS):
        start = match.end()
        if found and start < found[-1].end:
            continue  # It lies inside the last one.
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            continue
        found.append(_Embedded(start, end, value))
    if not found:
        return None, text
    longest = max(found, key=lambda embedded: embedded.end - embedded.start)
    before = _OPENING_FENCE.sub("", text[: longest.start].rstrip())
    after = text[longest.end :].lstrip().removeprefix("```")
    return longest.value, f"{before}\n{after}".strip()


def _said(key: str, value: Any) -> str:
    return f"{key}: {_as_text(value)}"


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _fitted(value: Any, rules: Json, strays: list[str]) -> Any:
    """`value` made to fit. What the schema has no place for goes to `strays`."""
    kind = schema.types(rules)[0]
    if "enum" in rules:
        return _fitted_choice(value, rules["enum"])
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
    return _as_text(value)


def _fitted_choice(value: Any, choices: list[Any]) -> Any:
    word = str(value).strip().lower()
    word = _SYNONYMS.get(word, word)
    for choice in choices:
        if str(choice).lower() == word:
            return choice
    return next((choice for choice in _CAUTIOUS if choice in choices), "UNKNOWN")


def _fitted_object(value: Any, rules: Json, strays: list[str]) -> Json:
    fields = rules["properties"]
    given = _by_field(value, fields, strays)
    if "claim" in fields:
        given.setdefault("claim", value)  # A finding without a claim must still keep its words.
    present = (key for key in fields if key in rules["required"] or given.get(key) is not None)
    return {key: _fitted(given.get(key), fields[key], strays) for key in present}


def _by_field(value: Any, fields: Json, strays: list[str]) -> Json:
    """What was written, under the schema's own names. The rest goes to `strays`."""
    main_field = _first_among(("claim", "quote", "reason"), fields)
    # A bare value in an object's place is taken for that object's main field.
    written = value if isinstance(value, dict) else {main_field: value}
    given: Json = {}
    for key, item in written.items():
        name = key.lower()
        if name in _NAMES_FOR_FINDINGS:
            name = _first_among(_NAMES_FOR_FINDINGS, fields)
        if name in fields and given.get(name) in _BLANKS:
            given[name] = item
        elif item not in _BLANKS:
            strays.append(_said(key, item))
    return given


def _first_among(names: tuple[str, ...], fields: Json) -> str:
    return next((name for name in names if name in fields), "")
