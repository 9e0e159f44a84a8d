"""Who is calling, and the steps that every operation shares."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from rebuttal import limits, providers, settings
from rebuttal.errors import Json, UsageError
from rebuttal.model.settings import Settings
from rebuttal.paths import project_of
from rebuttal.privacy import masking
from rebuttal.runner import control, routing, worker
from rebuttal.runner.session import Session
from rebuttal.store.database import Store
from rebuttal.store.events import Event, Log
from rebuttal.text import one_line

FAMILIES = {"debate": ("debate", "judged"), "advocate": ("advocate",), "plan": ("plan",)}


class Caller:
    """One call. Use it in a `with`, on one thread."""

    def __init__(
        self,
        host: str,
        *,
        is_model: bool = True,
        has_agents: bool = False,
        host_model: str | None = None,
        latest: dict[str, str] | None = None,
        progress: Callable[[Event | None], None] = lambda _: None,
        stop: threading.Event | None = None,
    ) -> None:
        self.host = host
        self.is_model = is_model  # if not, a CLI must take the host's seat
        self.has_agents = has_agents  # if not, results carry the personas
        self.host_model = host_model
        self.latest = {} if latest is None else latest  # the connection's sessions, by family
        self.progress = progress
        self.stop = stop or threading.Event()
        self._began = time.monotonic()

    def __enter__(self) -> Caller:
        return self

    def __exit__(self, *details: object) -> None:
        if "store" in vars(self):
            self.store.__exit__(*details)

    @cached_property
    def store(self) -> Store:
        return Store()

    @cached_property
    def settings(self) -> Settings:
        return settings.load()

    def find(self, session_id: str) -> Session:
        return Session(self.store, self.store.resolve(session_id))

    def open(self, family: str, arguments: Json) -> tuple[Session, Log]:
        """The session that the arguments name, or this connection's latest of the family."""
        wanted = arguments.get("session_id") or self.latest.get(family)
        if not wanted:
            raise UsageError(self._no_session(family))
        session = self.find(wanted)
        log = control.observe(session)
        if log.kind not in FAMILIES[family]:
            raise UsageError(f"{session.id} is a session of kind {log.kind}, not {family}.")
        self.latest[family] = session.id
        return session, log

    def _no_session(self, family: str) -> str:
        recent = self.store.newest(50, kinds=FAMILIES[family])
        logs = (Session(self.store, session_id).log() for session_id in recent)
        unfinished = [
            f"{log.id} ({log.start['project'] or 'no project'}: {one_line(log.start['topic'], 60)})"
            for log in logs
            if control.phase(log) not in ("done", "cancelled")
        ]
        listing = (
            f"Unfinished: {'; '.join(unfinished[:10])}" if unfinished else "None is unfinished"
        )
        return (
            f"This connection has no {family} session yet; pass session_id or start one. {listing}."
        )

    def seat(self, log: Log, seat: str) -> Json:
        """Route a seat before anything is stored, so that a refusal leaves nothing behind."""
        routed = routing.route(log, seat, self.store.folder, self.settings)
        log.events.append(Event("routed", time.time(), routed))
        return routed

    def wake(self, session: Session) -> None:
        worker.wake(session, self.settings)

    def wait(self, session: Session, arguments: Json, default_seconds: float) -> Log:
        """`wait_seconds` covers the whole call, so that the host's own timeout is never reached."""
        seconds = min(arguments.get("wait_seconds", default_seconds), limits.WAIT_SECONDS)
        seconds -= time.monotonic() - self._began
        return control.wait(session, seconds, self.progress, self.stop)


def project_folder(cwd: str) -> Path:
    path = Path(os.path.expanduser(cwd))
    # A plugin's server may run in the plugin's folder, where a relative path means the wrong thing.
    if not path.is_absolute():
        raise UsageError(f'"cwd" must be an absolute path, not "{one_line(cwd)}".')
    if not os.path.isdir(path):
        raise UsageError(f'"cwd" must be a folder that exists, not "{one_line(cwd)}".')
    return path.resolve()


def place(folder: Path) -> Json:
    """Where a session runs, for its `started` event."""
    return {"cwd": str(folder), "root": str(folder), "project": str(project_of(folder))}


def vs_argument(arguments: Json) -> str | None:
    return providers.named(arguments["vs"]) if arguments.get("vs") else None


def text_argument(arguments: Json, key: str, warnings: list[str], *, required: bool = False) -> str:
    """Free text from the caller: within its limit, and masked."""
    text: str = arguments.get(key, "")
    limits.refuse_long(key, text)
    if not text.strip():
        if required:
            raise UsageError(f"The {key} is empty. Say what the other model should look at.")
        return ""
    masked = masking.mask(text)
    if masked != text:
        warnings.append(f"Secrets were masked in the {key}.")
    return masked
