"""The part of JSON Schema that our replies, tool arguments and settings use."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from rebuttal.errors import Json
from rebuttal.paths import PACKAGE
from rebuttal.text import one_line, suggestion

_TYPE_NAMES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    type(None): "null",
}


@cache
def load(name: str) -> Json:
    """schemas/NAME.json, with each `$ref` to another file written out: the CLIs need it whole."""

    def resolve(node: Json) -> Json:
        return load(node["$ref"].removesuffix(".json")) if "$ref" in node else node

    source = (PACKAGE / "schemas" / f"{name}.json").read_bytes()
    schema: Json = json.loads(source, object_hook=resolve)
    return schema


def strict(schema: Json) -> Json:
    """With every key required, as OpenAI's API demands. The optional ones take null."""
    if "items" in schema:
        return {**schema, "items": strict(schema["items"])}
    if "properties" not in schema:
        return schema
    properties = {key: strict(rule) for key, rule in schema["properties"].items()}
    return {**schema, "properties": properties, "required": list(properties)}


def unquoted(value: Any, schema: Json) -> Any:
    """`value`, with JSON that came as text read where the schema takes no text."""
    if isinstance(value, str) and "string" not in types(schema):
        with suppress(ValueError, RecursionError):
            value = json.loads({"True": "true", "False": "false"}.get(value, value))
    if isinstance(value, list) and "items" in schema:
        return [unquoted(item, schema["items"]) for item in value]
    if isinstance(value, dict):
        rules = schema.get("properties", {})
        known = {key: unquoted(item, rules[key]) for key, item in value.items() if key in rules}
        return {**value, **known}
    return value


def types(schema: Json) -> list[str]:
    declared = schema["type"]
    return [declared] if isinstance(declared, str) else list(declared)


def _is(value: Any, kind: str) -> bool:
    """In JSON Schema, 1.0 is an integer, and every integer is a number."""
    actual = _TYPE_NAMES[type(value)]
    if actual == "number" and value.is_integer():
        actual = "integer"
    return actual == kind or (actual == "integer" and kind == "number")


def violations(value: Any, schema: Json, where: str = "") -> Iterator[str]:
    """Each way in which `value` breaks `schema`, as a sentence."""
    name = _named(where)
    if not any(_is(value, kind) for kind in types(schema)):
        yield f"{name} must be of type {' or '.join(types(schema))}, not {_shown(value)}."
    elif "enum" in schema and value not in schema["enum"]:
        yield f"{name} must be one of {json.dumps(schema['enum'])}, not {_shown(value)}."
    elif isinstance(value, dict):
        yield from _object_violations(value, schema, where)
    elif isinstance(value, list):
        yield from _array_violations(value, schema, where)
    elif _is(value, "number"):
        yield from _number_violations(value, schema, where)


def _object_violations(value: Json, schema: Json, where: str) -> Iterator[str]:
    prefix = f"{where}." if where else ""
    known = schema.get("properties", {})
    for key, item in value.items():
        rule = known.get(key) or schema.get("additionalProperties")
        if rule:
            yield from violations(item, rule, prefix + one_line(key, 60))
        elif rule is False:
            yield f'"{prefix}{one_line(key, 60)}" is not a known key. {suggestion(key[:60], known)}'
    for key in schema.get("required", ()):
        if key not in value:
            yield f'"{prefix}{key}" is required.'


def _array_violations(items: list[object], schema: Json, where: str) -> Iterator[str]:
    if "maxItems" in schema and len(items) > schema["maxItems"]:
        yield f"{_named(where)} has {len(items):,} items and the limit is {schema['maxItems']:,}."
    for index, item in enumerate(items):
        yield from violations(item, schema["items"], f"{where}[{index}]")


def _number_violations(value: float, schema: Json, where: str) -> Iterator[str]:
    if not value >= schema.get("minimum", value):  # Unlike `<`, this refuses NaN.
        yield f"{_named(where)} must be at least {schema.get('minimum', 0)}, not {value}."
    elif "maximum" in schema and value > schema["maximum"]:
        yield f"{_named(where)} must be at most {schema['maximum']}, not {value}."


def _named(where: str) -> str:
    return f'"{where}"' if where else "The value"


def _shown(value: Any) -> str:
    return one_line(json.dumps(value), 60)
