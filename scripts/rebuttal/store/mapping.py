"""Between the model and JSON. The model may rename its fields; stored keys are released."""

from __future__ import annotations

import dataclasses
import re
from typing import Any, TypeVar, Union, cast, get_args, get_origin

from rebuttal.errors import Json
from rebuttal.model.events import Answered, Closed, Event, Failed, Resumed
from rebuttal.model.findings import Evidence, Finding, Response
from rebuttal.model.material import Target
from rebuttal.model.plans import Problem
from rebuttal.model.replies import SHAPES, Critique, LogEntry, Opening, Proposal
from rebuttal.model.start import Host, Place, PlanOptions, Scope, ScriptPolicy, Seating, Terms
from rebuttal.model.turns import Seat, Turn

Value = TypeVar("Value")

_AS_LISTS = (Target, Problem)
# The keys of these records stand among those of the event that holds them.
_INLINED = (Seat, Turn, Host, Place, Seating, Terms, Scope, ScriptPolicy, PlanOptions)
_KEYS = {
    (Seat, "role"): "seat",
    (Turn, "id"): "turn",
    (Host, "name"): "host",
    (Host, "is_present"): "has_host",
    (Host, "model"): "host_model",
    (Host, "seat"): "host_seat",
}
# These are left out while they have their default.
_OPTIONAL: dict[type, tuple[str, ...]] = {
    Evidence: ("removed",),
    Finding: ("answer",),
    Response: ("id", "reproduction", "same_as"),
    Proposal: ("findings", "checks"),
    Opening: ("checks",),
    Critique: ("checks",),
    LogEntry: LogEntry._fields[1:],
    Answered: ("provider", "usage", "ledger", "entry"),
    Failed: ("turn", "provider", "conversation", "allowance_selection"),
    Resumed: ("judge", "host_seat"),
    Closed: ("conclusion", "root_cause"),
}


def name_of(kind: type[Event]) -> str:
    """TurnFailed is stored as turn_failed."""
    return re.sub(r"(?<=.)(?=[A-Z])", "_", kind.__name__).lower()


_EVENTS: dict[str, type[Event]] = {name_of(kind): kind for kind in get_args(Event)}


def event_from(name: str, data: Json) -> Event:
    return from_json(_EVENTS[name], data)


def as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    is_record = dataclasses.is_dataclass(value) or hasattr(value, "_fields")
    if is_record and not isinstance(value, _AS_LISTS):
        return _record_as_json(value)
    if isinstance(value, (tuple, list)):
        return [as_json(item) for item in value]
    return value


def _record_as_json(record: Any) -> Json:
    kind = type(record)
    data: Json = {}
    for field in getattr(kind, "__annotations__", ()):
        item = getattr(record, field)
        is_left_out = field in _OPTIONAL.get(kind, ()) and item == _default(kind, field)
        if isinstance(item, _INLINED):
            data.update(as_json(item))
        elif not is_left_out:
            data[_KEYS.get((kind, field), field)] = as_json(item)
    if isinstance(record, LogEntry) and record.verdict == "resolved":
        data.setdefault("prevailing_side", None)  # null means that neither side did
    return data


def _default(kind: Any, field: str) -> object:
    return getattr(kind, field) if dataclasses.is_dataclass(kind) else kind._field_defaults[field]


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
    return _read_record(kind, data)


def _read_record(kind: Any, data: Json) -> Any:
    fields = {}
    for field, annotation in getattr(kind, "__annotations__", {}).items():
        key = _KEYS.get((kind, field), field)
        # An optional turn is inlined too, and its "shape" shows that it is there.
        is_inlined = annotation in _INLINED or (field == "turn" and "shape" in data)
        if kind is Answered and field == "reply":
            fields[field] = _read(SHAPES[data["shape"]], data[key])
        elif is_inlined:
            fields[field] = _read(annotation, data)
        elif key in data:
            fields[field] = _read(annotation, data[key])
    return kind(**fields)
