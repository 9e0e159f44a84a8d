"""Notices that a server gave its model only a part of the conversation.

Ollama does so without a word. It drops the oldest messages, and then cuts the last one to the size
of its context. The only trace is the number of input tokens that it reports.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from rebuttal.errors import Json
from rebuttal.providers.base import Failure
from rebuttal.providers.codex.failures import CONTEXT_FIX
from rebuttal.text import dig

_LETTER, _SIGN = r"[A-Za-z\x80-\U0010ffff]", r"[!-/:-@\[-`{-~]"
# Tokenizers first split a text into such pieces, and then make one token or more of each.
_PIECE = re.compile(rf"{_SIGN}?{_LETTER}+|[0-9]{{1,3}}|{_SIGN}+")
_MARGIN = 0.9  # for a tokenizer that joins a few pieces after all
_CONTEXT_STEP = 4096  # Context sizes are multiples of this.
_TOOL_OUTPUT_CHARS = 8000  # Codex may record more of a command's output than it sends.


class _Request(NamedTuple):
    least_tokens: int  # of what Codex sent
    reported_tokens: int


def failure(records: list[Json]) -> Failure | None:
    """The failure of a transcript's last turn, if one of its requests was cut."""
    # OpenAI refuses a prompt that is too long.
    if not records or dig(records[0], str, "payload", "model_provider") == "openai":
        return None
    requests = _last_turns_requests(records)
    for request in requests:
        if request.reported_tokens < request.least_tokens * _MARGIN:
            return _cut(f"{request.reported_tokens:,} of at least {request.least_tokens:,} tokens")
    # The estimate is too rough to show a small cut, but that leaves the context exactly full.
    if requests and requests[0].reported_tokens % _CONTEXT_STEP == 0:
        return _cut(f"{requests[0].reported_tokens:,} tokens, which fill its context")
    return None


def _cut(amount: str) -> Failure:
    return Failure("too_long", f"its server cut the prompt: the model got {amount}", CONTEXT_FIX)


def _last_turns_requests(records: list[Json]) -> list[_Request]:
    requests: list[_Request] = []
    sent = 0
    unsent = 0  # A command's output is recorded before the usage of the request that asked for it.
    total_usage: Json = {}
    for record in records:
        payload = dig(record, dict, "payload")
        if record.get("type") == "turn_context":
            requests = []
        elif record.get("type") == "compacted":
            sent = unsent = 0
        elif record.get("type") == "response_item":
            sent += _least_tokens(_message_to_the_model(payload))
            unsent += _least_tokens(dig(payload, str, "output")[:_TOOL_OUTPUT_CHARS])
        elif payload.get("type") == "token_count":
            latest_total = dig(payload, dict, "info", "total_token_usage")
            if not latest_total or latest_total == total_usage:
                continue  # Codex repeats the last count when only the rate limits are new.
            total_usage = latest_total
            if reported := _input_tokens(dig(payload, dict, "info", "last_token_usage")):
                requests.append(_Request(sent, reported))
            sent, unsent = sent + unsent, 0
    return requests


def _message_to_the_model(item: Json) -> str:
    if item.get("role") not in ("developer", "user"):
        return ""
    return "\n".join(dig(part, str, "text") for part in dig(item, list, "content"))


def _least_tokens(text: str) -> int:
    return len(_PIECE.findall(text))


def _input_tokens(usage: Json) -> int:
    """Zero if the server gives no count."""
    tokens: int = dig(usage, int, "input_tokens")
    cached: int = dig(usage, int, "cached_input_tokens")
    if cached > tokens:  # Some gateways count the cached tokens apart.
        return tokens + cached
    return tokens
