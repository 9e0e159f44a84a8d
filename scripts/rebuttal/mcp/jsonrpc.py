"""JSON-RPC 2.0, one message a line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from rebuttal import limits
from rebuttal.errors import Json

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32600, -32601, -32602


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
            identifier = _id_in(line[:200])
            while line and not line.endswith(b"\n"):
                tail, line = line[-200:], stream.readline(limits.REQUEST_BYTES)
                identifier = _id_in(tail + line[-200:]) if identifier is None else identifier
            problem = f"The message is over the limit of {limits.REQUEST_BYTES:,} bytes."
            yield Fault(identifier, INVALID_REQUEST, problem)
        elif line.strip() and (message := parse(line)):
            yield message


def _id_in(edge: bytes) -> str | int | None:
    """The id of a message too long to parse. Without one, the client would wait for ever."""

    match = re.search(rb'[{,]\s*"id"\s*:\s*(\d{1,18}|"[\w-]{1,80}")\s*[,}]', edge)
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
    if "method" not in value and ("result" in value or "error" in value):
        return None
    if "id" in value and (isinstance(identifier, bool) or not isinstance(identifier, (str, int))):
        return Fault(None, INVALID_REQUEST, "An id must be a string or an integer.")
    if not isinstance(method, str):
        return Fault(identifier, INVALID_REQUEST, "A request needs a method.")
    if params is not None and not isinstance(params, dict):
        fault = Fault(identifier, INVALID_PARAMS, "The params must be an object.")
        return None if identifier is None else fault
    return Message(identifier, method, params or {})
