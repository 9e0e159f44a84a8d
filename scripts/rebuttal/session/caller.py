"""Who is calling, and the steps that every operation shares."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from functools import cached_property

from rebuttal import limits, settings
from rebuttal.errors import Json, UsageError
from rebuttal.model.events import Routed, Started
from rebuttal.model.log import Log
from rebuttal.model.settings import Settings
from rebuttal.model.turns import Seat
from rebuttal.providers import PROVIDERS
from rebuttal.session import control, routing, worker
from rebuttal.session.session import Session
from rebuttal.store import locks
from rebuttal.store.database import Store
from rebuttal.text import one_line

FAMILIES = {"debate": ("debate", "judged"), "advocate": ("advocate",), "plan": ("plan",)}


class Connection:
    """What lasts from one of a host's calls to the next."""

    def __init__(self) -> None:
        self.latest: dict[str, str] = {}  # a session's id, by family
        self._interests: dict[str, int] = {}

    def keep(self, session: Session) -> None:
        """Keep the session's export for the next round, for as long as this host is there."""
        if session.id not in self._interests and session.export.folder.exists():
            self._interests[session.id] = locks.acquire(session.interest, shared=True)

    def close(self) -> None:
        if not self._interests:
            return
        with Store() as store:
            for session_id, descriptor in self._interests.items():
                os.close(descriptor)
                _let_go(Session(store, session_id))


def _let_go(session: Session) -> None:
    if not session.is_running():  # a worker tidies up by itself
        session.tidy(is_over=False)


class Caller:
    """One call. Use it in a `with`, on one thread."""

    def __init__(
        self,
        host: str | None,
        *,
        is_model: bool = True,
        has_agents: bool = False,
        host_model: str | None = None,
        connection: Connection | None = None,
        progress: Callable[[str | None], None] = lambda _: None,
        stop: threading.Event | None = None,
    ) -> None:
        self.host = host
        self.is_model = is_model  # if not, a CLI must take the host's seat
        self.has_agents = has_agents  # if not, results carry the personas
        self.host_model = host_model
        self.latest = connection.latest if connection else {}
        self.progress = progress
        self.stop = stop or threading.Event()
        self._connection = connection
        self._touched: list[Session] = []
        self._began = time.monotonic()

    def __enter__(self) -> Caller:
        return self

    def __exit__(self, *details: object) -> None:
        for session in self._touched:
            _let_go(session)
        if "store" in vars(self):
            self.store.__exit__(*details)

    @cached_property
    def store(self) -> Store:
        return Store()

    @cached_property
    def settings(self) -> Settings:
        return settings.load()

    def started(self, kind: str, topic: str) -> Started:
        return Started(kind, topic, self.host or next(iter(PROVIDERS)), has_host=bool(self.host))

    def session(self, session_id: str) -> Session:
        self._touched.append(Session(self.store, session_id))
        return self._touched[-1]

    def find(self, prefix: str) -> Session:
        return self.session(self.store.resolve(prefix))

    def open(self, family: str, arguments: Json) -> tuple[Session, Log]:
        """The session that the arguments name, or this connection's latest of the family."""
        wanted = arguments.get("session_id") or self.latest.get(family)
        if not wanted:
            raise UsageError(self._no_session(family))
        session = self.find(wanted)
        log = control.observe(session)
        if log.start.kind not in FAMILIES[family]:
            raise UsageError(f"{session.id} is a session of kind {log.start.kind}, not {family}.")
        self.latest[family] = session.id
        return session, log

    def _no_session(self, family: str) -> str:
        logs = map(self.store.log, self.store.newest(50, kinds=FAMILIES[family]))
        unfinished = [
            f"{log.id} ({log.start.project or 'no project'}: {one_line(log.start.topic, 60)})"
            for log in logs
            if control.phase(log) not in ("done", "cancelled")
        ]
        listing = (
            f"Unfinished: {'; '.join(unfinished[:10])}" if unfinished else "None is unfinished"
        )
        return (
            f"This connection has no {family} session yet; pass session_id or start one. {listing}."
        )

    def route(self, log: Log, seat: Seat) -> Routed:
        """Do this before anything is stored, so that a refusal leaves nothing behind."""
        return routing.route(log, seat, self.store.folder, self.settings)

    def wake(self, session: Session) -> None:
        if self._connection:
            self._connection.keep(session)
        worker.wake(session, self.settings)

    def wait(self, session: Session, arguments: Json, default_seconds: float) -> Log:
        """`wait_seconds` covers the whole call, so that the host's own timeout is never reached."""
        seconds = min(arguments.get("wait_seconds", default_seconds), limits.WAIT_SECONDS)
        seconds -= time.monotonic() - self._began
        return control.wait(session, seconds, self.progress, self.stop)
