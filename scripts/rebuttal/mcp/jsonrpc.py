"""JSON-RPC 2.0, one message a line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from rebuttal import limits
from rebuttal.errors import Json

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602

_ID_FIELD = re.compile(rb'[{,]\s*"id"\s*:\s*(\d{1,18}|"[\w-]{1,80}")\s*[,}]')
_EDGE_BYTES = 200  # A message's id stands this near to its start or its end.


class Message(NamedTuple):
    id: str | int | None  # None for a notification
    method: str
    params: Json


class Fault(NamedTuple):
    id: str | int | None
    code: int
    message: str

    def response(self) -> Json:
        return {
            "jsonrpc": "2.0",
            "id": self.id,
            "error": {"code": self.code, "message": self.message},
        }


def read(stream: IO[bytes]) -> Iterator[Message | Fault]:
    while line := stream.readline(limits.REQUEST_BYTES + 1):
        if len(line) > limits.REQUEST_BYTES:
            problem = f"The message is over the limit of {limits.REQUEST_BYTES:,} bytes."
            yield Fault(_skip_long_message(stream, line), INVALID_REQUEST, problem)
        elif line.strip() and (message := parse(line)):
            yield message


def _skip_long_message(stream: IO[bytes], chunk: bytes) -> str | int | None:
    """Reads to the end of the line that `chunk` starts, and returns the message's id.

    Without that id in the response, the client would wait for ever.
    """
    identifier = _id_in(chunk[:_EDGE_BYTES])
    while chunk and not chunk.endswith(b"\n"):
        previous_end = chunk[-_EDGE_BYTES:]
        chunk = stream.readline(limits.REQUEST_BYTES)
        if identifier is None:
            identifier = _id_in(previous_end + chunk[-_EDGE_BYTES:])
    return identifier


def _id_in(edge: bytes) -> str | int | None:
    match = _ID_FIELD.search(edge)
    return json.loads(match[1]) if match else None


def parse(line: bytes) -> Message | Fault | None:
    """None for what needs no reaction: a response, or a broken notification."""
    try:
        value: Any = json.loads(line)
    except (ValueError, RecursionError):
        return Fault(None, PARSE_ERROR, "The line is not JSON.")
    if not isinstance(value, dict):
        return Fault(None, INVALID_REQUEST, "Send one JSON object a line; batches are not taken.")
    identifier, method, params = value.get("id"), value.get("method"), value.get("params")
    is_response = "method" not in value and ("result" in value or "error" in value)
    if is_response:
        return None
    is_valid_id = isinstance(identifier, (str, int)) and not isinstance(identifier, bool)
    if "id" in value and not is_valid_id:
        return Fault(None, INVALID_REQUEST, "An id must be a string or an integer.")
    if not isinstance(method, str):
        return Fault(identifier, INVALID_REQUEST, "A request needs a method.")
    if params is not None and not isinstance(params, dict):
        fault = Fault(identifier, INVALID_PARAMS, "The params must be an object.")
        return None if identifier is None else fault
    return Message(identifier, method, params or {})
