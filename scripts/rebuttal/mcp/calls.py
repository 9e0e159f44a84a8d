"""One host's tool calls, with their progress."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable

from rebuttal.errors import Json
from rebuttal.providers import surroundings
from rebuttal.providers.codex import registration
from rebuttal.session.caller import Caller, Connection
from rebuttal.text import dig
from rebuttal.tools import table
from rebuttal.tools.protocols import protocol_for


class Calls:
    def __init__(self, send: Callable[[Json], None]) -> None:
        self._send = send
        self._connection = Connection()

    def answer(self, client: str, name: str, params: Json, stop: threading.Event) -> Json:
        meta, steps = dig(params, dict, "_meta"), itertools.count(1)

        def progress(news: str) -> None:
            if "progressToken" in meta:
                update = {
                    "progressToken": meta["progressToken"],
                    "progress": next(steps),
                    "message": news,
                }
                self._send({"method": "notifications/progress", "params": update})

        if client.startswith("codex"):
            registration.remember_codex_is_the_client()
        with Caller(
            protocol_for,
            surroundings.host(client),
            has_agents=client == "claude-code",
            host_model=dig(meta, str, "x-codex-turn-metadata", "model"),
            connection=self._connection,
            progress=progress,
            heartbeat=progress,  # it keeps the host's idle timer from running out
            stop=stop,
        ) as caller:
            arguments = params.get("arguments")
            return table.call(caller, name, {} if arguments is None else arguments)

    def close(self) -> None:
        self._connection.close()
