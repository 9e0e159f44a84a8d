"""MCP over stdio. Each tool call has a thread, so a wait blocks nothing else."""

from __future__ import annotations

import json
import signal
import sys
import threading
from contextlib import suppress
from typing import IO, TYPE_CHECKING

from rebuttal import schema
from rebuttal.errors import Json
from rebuttal.mcp import jsonrpc
from rebuttal.mcp.jsonrpc import Fault, Message
from rebuttal.paths import PACKAGE, version
from rebuttal.text import dig, one_line, to_json
from rebuttal.tools.definitions import definitions

if TYPE_CHECKING:
    from rebuttal.mcp.calls import Calls

PROTOCOLS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")


def serve(_: object = None) -> int:
    # Claude Code ends us with SIGINT and Codex with SIGTERM. Either way, exports are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    Server(sys.stdout.buffer).serve(sys.stdin.buffer)
    return 0


class Server:
    def __init__(self, output: IO[bytes]) -> None:
        self._output = output
        self._writing = threading.Lock()
        self._client = ""
        self._tools: Calls | None = None
        self._threads: list[threading.Thread] = []
        self._calls: dict[object, threading.Event] = {}

    def serve(self, stream: IO[bytes]) -> None:
        try:
            self._read(stream)
        finally:  # The client has left. Waits end now; turns go on in their workers.
            for stop in list(self._calls.values()):
                stop.set()
            for thread in self._threads:
                thread.join()
            if self._tools:
                self._tools.close()

    def _read(self, stream: IO[bytes]) -> None:
        for message in jsonrpc.read(stream):
            if isinstance(message, Fault):
                self._send(message.response())
            elif message.id is None:
                self._notice(message)
            elif message.method == "tools/call":
                stop = self._calls[message.id] = threading.Event()
                call = threading.Thread(target=self._call, args=(message, stop), daemon=True)
                call.start()
                self._threads = [*filter(threading.Thread.is_alive, self._threads), call]
            else:
                self._send(self._answer(message))

    def _send(self, message: Json) -> None:
        with self._writing, suppress(BrokenPipeError):
            self._output.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self._output.flush()

    def _notice(self, message: Message) -> None:
        request = message.params.get("requestId")
        if message.method != "notifications/cancelled" or not isinstance(request, (str, int)):
            return
        if stop := self._calls.pop(request, None):
            stop.set()

    def _answer(self, message: Message) -> Json:
        if message.method == "initialize":
            self._client = dig(message.params, str, "clientInfo", "name")
            wanted = message.params.get("protocolVersion")
            result: Json = {
                "protocolVersion": wanted if wanted in PROTOCOLS else PROTOCOLS[0],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "devils-advocate", "version": version()},
                # Codex shows its model only the first line, so the triggers are all there.
                "instructions": (PACKAGE / "prompts/server.md").read_text(encoding="utf-8"),
            }
        elif message.method == "tools/list":
            result = {"tools": definitions()}
        elif message.method == "ping":
            result = {}
        else:  # Both hosts open with server/discover, and stall unless it is refused.
            problem = f"Unknown method: {one_line(message.method, 60)}"
            return Fault(message.id, jsonrpc.METHOD_NOT_FOUND, problem).response()
        return {"id": message.id, "result": result}

    def _call(self, message: Message, stop: threading.Event) -> None:
        name = dig(message.params, str, "name")
        if name in schema.load("tools"):
            result = self._result(name, message.params, stop)
            content = [{"type": "text", "text": to_json(result)}]
            response = {
                "id": message.id,
                "result": {"content": content, "isError": "error" in result},
            }
        else:
            problem = f"Unknown tool: {one_line(name, 60)}"
            response = Fault(message.id, jsonrpc.INVALID_PARAMS, problem).response()
        was_cancelled = self._calls.pop(message.id, None) is None
        if not was_cancelled:
            self._send(response)

    def _result(self, name: str, params: Json, stop: threading.Event) -> Json:
        # Codex gives a server about a second to list its tools, so the rest loads on first use.
        from rebuttal.mcp.calls import Calls

        with self._writing:
            if self._tools is None:
                self._tools = Calls(self._send)
        return self._tools.answer(self._client, name, params, stop)
