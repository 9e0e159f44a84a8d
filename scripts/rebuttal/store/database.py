"""The SQLite file that holds every session."""

from __future__ import annotations

import functools
import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rebuttal.errors import Json, RebuttalError, UsageError
from rebuttal.model.events import Event
from rebuttal.model.log import Log
from rebuttal.paths import open_private, state_folder
from rebuttal.store import locks, mapping
from rebuttal.text import one_line, some

_PARSED_EVENTS = 256  # kept in memory by each connection

# A database's `user_version` counts the migrations it has had. Add to the end; never edit one.
MIGRATIONS = [
    [
        """CREATE TABLE sessions (
            id TEXT PRIMARY KEY, kind TEXT NOT NULL, project BLOB NOT NULL, created REAL NOT NULL,
            subject BLOB NOT NULL  -- finds a session again: a plan's folder, a brief's digest
        )""",
        "CREATE INDEX sessions_by_time ON sessions (created)",
        "CREATE INDEX sessions_by_project ON sessions (project, created)",
        "CREATE INDEX sessions_by_subject ON sessions (subject, created)",
        """CREATE TABLE events (
            number INTEGER PRIMARY KEY, session TEXT NOT NULL, type TEXT NOT NULL,
            at REAL NOT NULL, data TEXT NOT NULL
        )""",
        "CREATE INDEX events_by_session ON events (session, number)",
        # The reviewed files as last shown. Not history: only the next round's changes need it.
        "CREATE TABLE snapshots (session TEXT PRIMARY KEY, data TEXT NOT NULL)",
    ],
    # Format 2 has the same tables. Its events hold what a release that knows only 1 would misread.
    [],
    # So has format 3. Its events name frozen trees, and `compared` and `checks_ran` are new.
    [],
]


def _parse_event(name: str, data: str) -> Event:
    return mapping.event_from(name, json.loads(data))


class Store:
    """One connection. Threads take turns at it, a transaction at a time."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or state_folder()
        self.path = self.folder / "rebuttal.db"
        self._in_use = threading.RLock()
        # A log is read again at every step, and an event never changes once it is stored.
        self._parse_event = functools.lru_cache(_PARSED_EVENTS)(_parse_event)
        # SQLite does not queue processes that switch a new file to WAL together.
        with locks.holding(self.folder / "setup.lock"), self._explained():
            if not self.path.exists():  # Closing a descriptor would drop other threads' locks.
                os.close(open_private(self.path))
            self._connection = sqlite3.connect(
                self.path, timeout=30, isolation_level=None, check_same_thread=False
            )
            try:
                self._migrate()
            except RebuttalError:
                self._connection.close()
                raise

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def _migrate(self) -> None:
        version = self._run("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise RebuttalError(
                "storage",
                f"{self.path} is from a newer release of Rebuttal (format {version}; this one "
                f"reads up to {len(MIGRATIONS)}). Update Rebuttal. Nothing was changed.",
            )
        if version == 0:
            if self._run("SELECT 1 FROM sqlite_master"):
                raise self._damaged("it holds another program's tables")
            self._run("PRAGMA journal_mode = WAL")
        self._run("PRAGMA synchronous = NORMAL")
        for number, statements in enumerate(MIGRATIONS[version:], version + 1):
            with self.transaction():
                for statement in (*statements, f"PRAGMA user_version = {number}"):
                    self._run(statement)

    def _damaged(self, cause: object) -> RebuttalError:
        return RebuttalError(
            "storage",
            f"The database {self.path} is damaged ({cause}) and was left as it is. "
            "Restore it from a backup, or move it aside to start a new history.",
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            fix = "Check that the disk has space and the file is writable, then try again."
            raise RebuttalError("storage", f"Cannot use {self.path}: {error}. {fix}") from error
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            raise self._damaged(error) from error

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._in_use, self._explained():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and one writer at a time. An inner one joins the outer."""
        with self._in_use:
            if self._connection.in_transaction:
                yield
                return
            self._run("BEGIN IMMEDIATE")
            try:
                yield
                self._run("COMMIT")
            finally:
                self._connection.rollback()

    def create(self, log: Log, subject: str = "") -> None:
        project = os.fsencode(log.start.place.project)
        with self.transaction():
            row = (log.id, log.start.kind, project, log.created, os.fsencode(subject))
            self._run("INSERT INTO sessions VALUES (?, ?, ?, ?, ?)", *row)
            for event in log.events:
                self.append(log.id, event)

    def append(self, session_id: str, event: Event) -> None:
        statement = "INSERT INTO events (session, type, at, data) VALUES (?, ?, ?, ?)"
        data = json.dumps(mapping.as_json(event))
        self._run(statement, session_id, mapping.name_of(type(event)), time.time(), data)

    def _event_rows(self, session_id: str, skip: int = 0) -> list[tuple[str, float, str]]:
        query = (
            "SELECT type, at, data FROM events WHERE session = ? ORDER BY number LIMIT -1 OFFSET ?"
        )
        return self._run(query, session_id, skip)

    def records(self, session_id: str) -> list[Json]:
        """The events as they were stored, whichever release stored them."""
        rows = self._event_rows(session_id)
        with self._explained():
            return [{"type": name, "at": at, "data": json.loads(data)} for name, at, data in rows]

    def events(self, session_id: str, skip: int = 0) -> list[Event]:
        rows = self._event_rows(session_id, skip)
        try:
            with self._explained():
                return [self._parse_event(name, data) for name, _, data in rows]
        except (KeyError, TypeError, AttributeError) as error:
            raise self._damaged(f"an event of session {session_id[:8]}: {error!r}") from error

    def log(self, session_id: str) -> Log:
        rows = self._run("SELECT created FROM sessions WHERE id = ?", session_id)
        if not rows:
            raise UsageError(f"The session {session_id[:8]} has been pruned.")
        return Log(session_id, self.events(session_id), rows[0][0])

    def has(self, kind: type[Event], session_id: str, skip: int) -> bool:
        """Whether such an event follows the first `skip`. It reads no event's data."""
        query = "SELECT type FROM events WHERE session = ? ORDER BY number LIMIT -1 OFFSET ?"
        return (mapping.name_of(kind),) in self._run(query, session_id, skip)

    def count(self, session_id: str) -> int:
        return int(self._run("SELECT count(*) FROM events WHERE session = ?", session_id)[0][0])

    def snapshot(self, session_id: str) -> Json:
        rows = self._run("SELECT data FROM snapshots WHERE session = ?", session_id)
        with self._explained():
            return dict(json.loads(rows[0][0])) if rows else {}

    def keep_snapshot(self, session_id: str, snapshot: Json) -> None:
        self._run("REPLACE INTO snapshots VALUES (?, ?)", session_id, json.dumps(snapshot))

    def resolve(self, prefix: str) -> str:
        """The one id that starts with `prefix`."""
        wanted = ascii(one_line(prefix, 60).lower())[1:-1]  # SQLite refuses invalid Unicode.
        # "~" sorts after every character of an id, and a range can use the index.
        query = "SELECT id FROM sessions WHERE id >= ? AND id < ? LIMIT 6"
        matches = [row[0] for row in self._run(query, wanted, wanted + "~")] if wanted else []
        if not matches:
            raise UsageError(f'No session has the id "{wanted}". `rebuttal list` shows the ids.')
        if len(matches) > 1:
            raise UsageError(f'"{wanted}" fits several sessions: {some(matches, 5)}. Give more.')
        return str(matches[0])

    def newest(
        self,
        limit: int = -1,
        *,
        project: Path | None = None,
        subject: str | None = None,
        kinds: tuple[str, ...] = (),
    ) -> list[str]:
        conditions = []
        values: list[object] = []
        if kinds:
            conditions.append(f"kind IN ({', '.join('?' * len(kinds))})")
            values += kinds
        for column, value in (("project", project), ("subject", subject)):
            if value is not None:
                conditions.append(f"{column} = ?")
                values.append(os.fsencode(value))
        where = f"WHERE {' AND '.join(conditions)}" if conditions else ""
        query = f"SELECT id FROM sessions {where} ORDER BY created DESC LIMIT ?"
        return [row[0] for row in self._run(query, *values, limit)]

    def newest_of_each_subject(self, kind: str, among: int) -> dict[str, str]:
        """Ids by subject, newest first. Only the `among` newest sessions with one are looked at."""
        query = (
            "SELECT subject, id FROM sessions WHERE kind = ? AND length(subject) "
            "ORDER BY created DESC LIMIT ?"
        )
        ids: dict[str, str] = {}
        for subject, session_id in self._run(query, kind, among):
            ids.setdefault(os.fsdecode(subject), session_id)
        return ids

    def untouched_since(self, moment: float) -> set[str]:
        query = "SELECT session FROM events GROUP BY session HAVING max(at) < ?"
        return {row[0] for row in self._run(query, moment)}

    def delete(self, session_id: str) -> None:
        self._run("PRAGMA secure_delete = ON")
        with self.transaction():
            self._run("DELETE FROM events WHERE session = ?", session_id)
            self._run("DELETE FROM snapshots WHERE session = ?", session_id)
            self._run("DELETE FROM sessions WHERE id = ?", session_id)

    def shrink(self) -> None:
        """Give the room of deleted sessions back to the disk."""
        self._run("VACUUM")
        self._run("PRAGMA wal_checkpoint(TRUNCATE)")
