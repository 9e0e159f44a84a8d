"""Between the model and JSON. The model may rename its fields; stored keys are released."""

from __future__ import annotations

import re
from functools import cache
from typing import Any, TypeVar, Union, cast, get_args, get_origin

from rebuttal.errors import Json
from rebuttal.model.events import Answered, Closed, Event, Failed, Resumed
from rebuttal.model.findings import Evidence, Finding, Response
from rebuttal.model.material import Target
from rebuttal.model.plans import Problem
from rebuttal.model.replies import SHAPES, LogEntry, Proposal
from rebuttal.model.turns import Seat, Turn

Value = TypeVar("Value")

_AS_LISTS = (Target, Problem)
_INLINED = (Seat, Turn)  # their keys stand among those of the event that holds them
_KEYS = {(Seat, "role"): "seat", (Turn, "id"): "turn"}
# These are left out while they have their default.
_OPTIONAL: dict[type, tuple[str, ...]] = {
    Evidence: ("removed",),
    Finding: ("answer",),
    Response: ("id", "reproduction", "same_as"),
    Proposal: ("findings",),
    LogEntry: LogEntry._fields[1:],
    Answered: ("provider", "usage", "ledger", "entry"),
    Failed: Failed._fields[1:],
    Resumed: Resumed._fields,
    Closed: Closed._fields,
}


def name_of(kind: type[Event]) -> str:
    """TurnFailed is stored as turn_failed."""
    return re.sub(r"(?<=.)(?=[A-Z])", "_", kind.__name__).lower()


@cache
def _events() -> dict[str, type[Event]]:
    return {name_of(kind): kind for kind in get_args(Event)}


def event_from(name: str, data: Json) -> Event:
    return from_json(_events()[name], data)


def as_json(value: Any) -> Any:
    kind: Any = type(value)
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if not isinstance(value, (tuple, list)):
        return value
    if not hasattr(kind, "_fields") or kind in _AS_LISTS:
        return [as_json(item) for item in value]
    data: Json = {}
    for field, item in zip(kind._fields, value):
        if isinstance(item, _INLINED):
            data.update(as_json(item))
        elif field not in _OPTIONAL.get(kind, ()) or item != kind._field_defaults[field]:
            data[_KEYS.get((kind, field), field)] = as_json(item)
    if isinstance(value, LogEntry) and value.verdict == "resolved":
        data.setdefault("prevailing_side", None)  # null means that neither side did
    return data


def from_json(kind: type[Value], data: Any) -> Value:
    """Keys that `kind` does not know are passed over. Raises TypeError if one is missing."""
    return cast("Value", _read(kind, data))


def _read(kind: Any, data: Any) -> Any:
    if not isinstance(data, (dict, list)):
        return data
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Union:
        return _read(arguments[0], data)
    if origin is tuple:
        return tuple(_read(arguments[0], item) for item in data)
    if origin is dict:
        return {key: _read(arguments[1], item) for key, item in dict(data).items()}
    if isinstance(data, list):
        return kind(*data)
    fields = {}
    for field, annotation in kind.__annotations__.items():
        key = _KEYS.get((kind, field), field)
        if kind is Answered and field == "reply":
            fields[field] = _read(SHAPES[data["shape"]], data[key])
        elif annotation in _INLINED or (field == "turn" and "shape" in data):
            fields[field] = _read(annotation, data)
        elif key in data:
            fields[field] = _read(annotation, data[key])
    return kind(**fields)
