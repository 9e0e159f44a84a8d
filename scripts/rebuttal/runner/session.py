"""One stored session, with its files and its lock."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from rebuttal.errors import Json
from rebuttal.material import gathering
from rebuttal.material.workspace import Workspace, scratch_folder
from rebuttal.model.settings import Settings
from rebuttal.privacy.denials import Denials
from rebuttal.providers import PROVIDERS
from rebuttal.store import locks
from rebuttal.store.database import Store
from rebuttal.store.events import Event, Log


class Session:
    def __init__(self, store: Store, session_id: str) -> None:
        self.store = store
        self.id = session_id
        self.folder = store.folder / "sessions" / session_id
        self.spool = self.folder / "turn"
        self.lock = store.folder / "running" / session_id
        # The same for every turn, because a resumed conversation remembers where it ran.
        self.scratch = scratch_folder(session_id)

    def log(self) -> Log:
        return Log(self.id, self.store.events(self.id))

    def append(self, event_type: str, data: Json | None = None) -> None:
        self.store.append(self.id, event_type, data or {})

    def is_running(self) -> bool:
        return locks.is_held(self.lock)

    def new_material(
        self, log: Log, space: Workspace, settings: Settings, attachments: Sequence[Path] = ()
    ) -> gathering.Material:
        """What the models have not been shown yet; before the first round, everything."""
        before, budget = self.store.snapshot(self.id), settings.context_budget_chars
        return gathering.gather(space, log.start["files"], list(attachments), before, budget)

    def add_material(self, gathered: gathering.Material) -> None:
        self.append("material", gathered.event)
        self.store.keep_snapshot(self.id, gathered.snapshot)

    def clear_turn(self) -> None:
        for folder in (self.spool, self.scratch):
            shutil.rmtree(folder, ignore_errors=True)


def draft(start: Json) -> Log:
    """The log of a session that is not stored yet, under a new random UUID."""
    digits = os.urandom(16).hex()  # the uuid module takes longer to import than this to run
    parts = (digits[:8], digits[8:12], f"4{digits[13:16]}", f"a{digits[17:20]}", digits[20:])
    return Log("-".join(parts), [Event("started", time.time(), start)])


def workspace(log: Log, settings: Settings, scratch: Path | None = None) -> Workspace:
    root = Path(log.start["root"]) if log.start.get("root") else None
    logins = [path for provider in PROVIDERS.values() for path in provider.private_paths()]
    return Workspace(log, Denials(root, settings.hidden_paths, logins), scratch)
