"""Who is calling, and the steps that every operation shares."""

from __future__ import annotations

import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from rebuttal import limits, settings
from rebuttal.errors import UsageError
from rebuttal.model.events import Routed, Started
from rebuttal.model.log import Log
from rebuttal.model.material import WORKTREE
from rebuttal.model.settings import Settings
from rebuttal.model.start import Host
from rebuttal.model.turns import Seat
from rebuttal.providers import PROVIDERS
from rebuttal.session import control, routing, worker
from rebuttal.session.protocol import Protocol, ProtocolFor
from rebuttal.session.session import Session, remove
from rebuttal.store import locks
from rebuttal.store.database import Store
from rebuttal.text import one_line

# The kinds of session that each group of tools works on.
FAMILIES = {"debate": ("debate", "judged"), "advocate": ("advocate",), "plan": ("plan",)}


class Connection:
    """What lasts from one of a host's calls to the next."""

    def __init__(self) -> None:
        self.latest: dict[str, str] = {}  # a session's id, by family
        self._kept: dict[str, tuple[Session, int]] = {}  # by id: the session, and its lock

    def keep(self, session: Session) -> None:
        """Keep the session's export for the next round, for as long as this host is there."""
        if session.id in self._kept:
            return
        target = session.log().target  # A change's export is only written for its first turn.
        if session.export.folder.exists() or (target and target.tip != WORKTREE):
            self._kept[session.id] = session, locks.acquire(session.export_lock, shared=True)

    def close(self) -> None:
        for session, descriptor in self._kept.values():
            os.close(descriptor)
            _let_go(session)


def _let_go(session: Session) -> None:
    if not session.is_running():  # a worker tidies up by itself
        session.tidy(is_over=False)


class Caller:
    """One call of a tool or a command. Use it in a `with` block, and on one thread only."""

    def __init__(
        self,
        protocol_for: ProtocolFor,
        host: str | None,
        *,
        is_model: bool = True,
        has_agents: bool = False,
        host_model: str | None = None,
        connection: Connection | None = None,
        progress: Callable[[str], None] = lambda _: None,
        heartbeat: Callable[[str], None] = lambda _: None,
        stop: threading.Event | None = None,
    ) -> None:
        self._protocol_for = protocol_for
        self.host = host
        self.is_model = is_model  # if not, a CLI must take the host's seat
        self.has_agents = has_agents  # if not, results carry the personas
        self.host_model = host_model
        self.latest = connection.latest if connection else {}
        self.progress = progress
        self.stop = stop or threading.Event()
        self._listener = control.Listener(progress, heartbeat, self.stop)
        self._connection = connection
        self._touched: list[Session] = []
        self._began = time.monotonic()

    def __enter__(self) -> Caller:
        return self

    def __exit__(self, *details: object) -> None:
        for session in self._touched:
            _let_go(session)
        if "store" in vars(self):  # The store is opened only when it is first used.
            self.store.__exit__(*details)

    @cached_property
    def store(self) -> Store:
        return Store()

    @cached_property
    def settings(self) -> Settings:
        return settings.load()

    def started(self, kind: str, topic: str) -> Started:
        """The first event of a new session, with this caller as its host."""
        name = self.host or next(iter(PROVIDERS))
        return Started(kind, topic, Host(name, is_present=bool(self.host)))

    def session(self, session_id: str) -> Session:
        self._touched.append(Session(self.store, session_id, self._protocol_for))
        return self._touched[-1]

    @contextmanager
    def drafting(self, log: Log) -> Iterator[Session]:
        """The session for a log that is not stored yet. If it never is, it leaves no files."""
        session = self.session(log.id)
        try:
            with locks.holding(session.draft_lock):
                yield session
        finally:
            if not self.store.count(log.id):
                session.export.remove()
                remove(session.folder)

    def find(self, prefix: str) -> Session:
        return self.session(self.store.resolve(prefix))

    def open(self, family: str, session_id: str | None) -> tuple[Session, Protocol]:
        """The session with this id, or else this connection's latest of the family."""
        wanted = session_id or self.latest.get(family)
        if not wanted:
            raise UsageError(self._no_session(family))
        session = self.find(wanted)
        protocol = control.observe(session)
        kind = protocol.log.start.kind
        if kind not in FAMILIES[family]:
            raise UsageError(f"{session.id} is a session of kind {kind}, not {family}.")
        self.latest[family] = session.id
        return session, protocol

    def _no_session(self, family: str) -> str:
        """The message for a call that names no session. It lists those that could be meant."""
        unfinished = []
        for session_id in self.store.newest(50, kinds=FAMILIES[family]):
            protocol = self.session(session_id).protocol()
            if protocol.phase not in ("done", "cancelled"):
                start = protocol.log.start
                project = start.place.project or "no project"
                unfinished.append(f"{session_id} ({project}: {one_line(start.topic, 60)})")
        problem = f"This connection has no {family} session yet; pass session_id or start one."
        if not unfinished:
            return f"{problem} None is unfinished."
        return f"{problem} Unfinished: {'; '.join(unfinished[:10])}."

    def route(self, protocol: Protocol, seat: Seat) -> Routed:
        """Choose a reviewer. Call this before storing anything, so a refusal leaves no trace."""
        return routing.route(protocol, seat, self.store.folder, self.settings)

    def wake(self, session: Session) -> None:
        if self._connection:
            self._connection.keep(session)
        worker.wake(session, self.settings)

    def wait(
        self, session: Session, seconds: float, until: control.Condition | None = None
    ) -> Protocol:
        """`seconds` covers the whole call, so that the host's own timeout is never reached."""
        left = min(seconds, limits.WAIT_SECONDS) - (time.monotonic() - self._began)
        return control.wait(session, left, self._listener, until)

    def wait_to_the_end(self, session: Session) -> Protocol:
        """Wait until the session stops or needs its host, however long that takes."""
        return control.wait(session, math.inf, self._listener)
