"""Where this process runs: under which host, inside a seat, or inside Codex's sandbox."""

from __future__ import annotations

import os
import socket

from rebuttal.errors import RebuttalError
from rebuttal.providers.base import SEAT_VARIABLE

SANDBOX_ADVICE = (
    "This command runs inside Codex's sandbox, which blocks the network. Use the tools of the "
    "devils-advocate MCP server, which runs outside the sandbox (`rebuttal install codex` adds it)."
)


def host(client_name: str = "") -> str | None:
    """The CLI whose model is calling, if anything says so."""
    for vendor in ("claude", "codex"):
        if client_name.lower().startswith(vendor):
            return vendor
    # CLAUDECODE is checked last, because a Codex that was started from Claude Code inherits it.
    if os.environ.get("CODEX_THREAD_ID"):
        return "codex"
    return "claude" if os.environ.get("CLAUDECODE") else None


def may_be_sandboxed() -> bool:
    """Codex sets this even for a command that it has let out of the sandbox."""
    return bool(os.environ.get("CODEX_SANDBOX_NETWORK_DISABLED"))


def refuse_if_confined() -> None:
    if os.environ.get(SEAT_VARIABLE):
        raise RebuttalError(
            "recursion",
            "Rebuttal was called by a model that Rebuttal started. Answer the question yourself.",
        )
    if may_be_sandboxed():
        try:
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", 0))
        except OSError as error:
            raise RebuttalError("sandbox", SANDBOX_ADVICE) from error
