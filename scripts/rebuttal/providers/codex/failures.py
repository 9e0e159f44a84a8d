"""What an error that Codex prints means, in its server's own words where Codex passes them on."""

from __future__ import annotations

from rebuttal.providers.base import Failure, classify
from rebuttal.text import dig, json_object

CONTEXT_FIX = (
    "Give the model a larger context (Ollama: OLLAMA_CONTEXT_LENGTH, llama.cpp: --ctx-size), or "
    'lower this reviewer\'s "context_budget_chars" in config.json and start afresh.'
)
_TOOLS_FIX = "Codex needs a model that can call tools. Choose one, or turn that on in its server."
_SERVER_FIX = "Read the server's log if it is yours, or check the provider's status."
_RATE_FIX = 'Wait and resume, or lower "turns_at_once" in config.json.'
_RATE_PAUSES = (2, 10, 50)  # Together they outlast a limit that counts by the minute.
_NO_RESPONSES_API = "The endpoint does not serve the Responses API, the only one that Codex speaks"

# The first that matches holds. Some are finer than a `Failure`'s kinds, and `explain` maps those.
_CAUSES = {
    "lost_conversation": r"no rollout found",
    "provider": r"Missing environment variable|Model provider .* not found|loading config",
    "context": r"context[ _](?:window|size|length)",
    "login": r"\b401\b|unauthorized|not logged in|(?:log|sign) ?in again|refresh token",
    "rate_limit": r"exceeded retry limit, last status: 429",
    "usage_limit": r"usage limit|quota exceeded|\b429\b|rate.limit|out of credits",
    "too_long": r"maximum length",
    "no_tools": r"supports? tool|tool (?:use|call)\w* (?:is |are )?not supp|tool.choice|--jinja",
    "model": r"model_not_found|\bmodel\b.*not (?:found|supported|exist)|(?:unknown|invalid) model",
    "endpoint": r"status:? (?:404|405|501)\b",
    "server_error": r"high demand",
    "network": r"at capacity|connect|idle timeout|network|timed out|status:? 5\d\d",
}


def explain(error: str) -> Failure:
    # An error's code can tell its cause, so that is looked for in the whole text.
    cause = classify(error, _CAUSES).kind
    reason = classify(_servers_reason(error), {}).message
    if cause == "context":
        return Failure("too_long", reason, CONTEXT_FIX)
    if cause == "no_tools":
        return Failure("model", reason, _TOOLS_FIX)
    if cause == "endpoint":
        return Failure("provider", f"{_NO_RESPONSES_API}; check its base_url ({reason})")
    # For the next two causes, Codex keeps the status and drops what the server said.
    if cause == "rate_limit":
        message = "its server answered 429 Too Many Requests"
        return Failure("usage_limit", message, _RATE_FIX, _RATE_PAUSES)
    if cause == "server_error":
        message = "its server answered 500 Internal Server Error, and Codex drops the reason"
        return Failure("network", message, _SERVER_FIX)
    return Failure(cause, reason)


def _servers_reason(error: str) -> str:
    """Codex prints the body of a 400 as it came. Servers put their reason under various keys."""
    body = json_object(error)
    for keys in (("error", "message"), ("error",), ("message",), ("detail",)):
        if reason := dig(body, str, *keys):
            return str(reason)
    return error
