"""One stored session, with its files and its locks."""

from __future__ import annotations

import os
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rebuttal import processes
from rebuttal.change import exports, gathering, targets
from rebuttal.change.freezing import FrozenChange, freeze, own_outputs
from rebuttal.change.gathering import Gathered
from rebuttal.change.trees import Trees
from rebuttal.change.workspace import Workspace, refuse_if_gone
from rebuttal.model.events import Event, Started
from rebuttal.model.log import Log
from rebuttal.model.material import Target
from rebuttal.model.settings import Settings
from rebuttal.model.start import ScriptPolicy
from rebuttal.model.turns import Seat, Turn
from rebuttal.privacy.denials import Denials
from rebuttal.providers import PROVIDERS
from rebuttal.providers.reviewers import with_smallest_budget
from rebuttal.session.protocol import Protocol, ProtocolFor
from rebuttal.store import locks, mapping
from rebuttal.store.database import Store


class Session:
    def __init__(self, store: Store, session_id: str, protocol_for: ProtocolFor) -> None:
        self.store = store
        self.id = session_id
        self._protocol_for = protocol_for
        self.folder = store.folder / "sessions" / session_id
        self.trees = self.folder / "trees"  # the store of its frozen versions
        self.draft_lock = self.folder / "draft"  # held until the session is in the database
        self.lock = store.folder / "running" / session_id
        # A server holds this lock to keep the export, while its host may want another round.
        self.export_lock = self.folder / "wanted"
        # Every turn runs in the same folder, since a resumed conversation remembers where it ran.
        self.export = exports.SharedExport(exports.temporary(session_id), self.folder)

    def log(self) -> Log:
        return self.store.log(self.id)

    def protocol(self) -> Protocol:
        """Where the session stands now."""
        log = self.log()
        return self._protocol_for(log.start)(log)

    def append(self, event: Event) -> None:
        self.store.append(self.id, event)

    def is_running(self) -> bool:
        return locks.is_held(self.lock)

    def turn_folder(self, turn: Turn) -> Path:
        """The folder that holds a running turn's input and output."""
        return self.folder / (f"turn-{turn.id}" if turn.id else "turn")

    def turn_folders(self) -> list[Path]:
        return list(self.folder.glob("turn*"))

    def scratch(self, seat: Seat) -> Path:
        """The one folder in which this seat's commands may write."""
        return self.folder / "scratch" / f"{seat.speaker}-{seat.part}"

    def workspace(self, log: Log, settings: Settings, *, latest: bool = False) -> Workspace:
        """The files as the models last saw them. With `latest`, a new snapshot that is kept."""
        hidden, root = denials(log.start, settings), root_of(log)
        target = latest_target(log) if latest else log.target
        if not root or not target:
            return Workspace(log.start, None, hidden, self.export)
        trees = Trees(root, self.trees)
        if log.snapshot and not latest:
            change = FrozenChange(trees, target, log.snapshot)
        else:
            change = freeze(trees, target, hidden, log.start.scope.outputs)
        return Workspace(log.start, change, hidden, self.export)

    @contextmanager
    def temporary_workspace(
        self, log: Log, settings: Settings, target: Target | None
    ) -> Iterator[Workspace]:
        """A snapshot of `target` as it is now, which is deleted when the block ends."""
        hidden, root = denials(log.start, settings), root_of(log)
        if not root or not target:
            yield Workspace(log.start, None, hidden, self.export)
            return
        store = self.store.folder / "passing" / str(uuid.uuid4())
        with processes.removing(store):
            outputs = (*log.start.scope.outputs, *own_outputs(root))
            change = freeze(Trees(root, store, [self.trees]), target, hidden, outputs)
            yield Workspace(log.start, change, hidden, self.export)

    def new_material(
        self, log: Log, space: Workspace, settings: Settings, attachments: Sequence[Path] = ()
    ) -> Gathered:
        """What the models have not been shown yet; before the first round, everything."""
        before = mapping.from_json(gathering.Shown, self.store.snapshot(self.id))
        fitting = with_smallest_budget(settings, log)
        return gathering.gather(space, log, before, fitting, attachments)

    def keep(self, shown: gathering.Shown) -> None:
        """Remember what the models have been shown, so that they are next sent only what is new."""
        self.store.keep_snapshot(self.id, mapping.as_json(shown))

    def tidy(self, *, is_over: bool) -> None:
        """Remove what no turn will need. Call it when no worker but the caller is running."""
        if self.export.folder.exists():
            with locks.if_free(self.export_lock) as is_unwanted:
                if is_over or is_unwanted:
                    self.export.remove_if_idle()
        if is_over:
            remove(self.folder / "scratch")


def draft(start: Started) -> Log:
    """The log of a session that is not stored yet."""
    return Log(str(uuid.uuid4()), [start], time.time())


def root_of(log: Log) -> Path | None:
    """The folder that the session's models may read. Raises if it no longer exists."""
    root = Path(log.start.place.root) if log.start.place.root else None
    refuse_if_gone(root)
    return root


def latest_target(log: Log) -> Target | None:
    root, target = root_of(log), log.target
    return targets.latest(root, log.start.scope.diff or "", target) if root and target else None


def denials(start: Started, settings: Settings) -> Denials:
    logins = [path for provider in PROVIDERS.values() for path in provider.private_paths()]
    hidden = (*settings.hidden_paths, *start.place.hidden_paths)
    return Denials(Path(start.place.root) if start.place.root else None, hidden, logins)


def why_no_runs(policy: ScriptPolicy, settings: Settings) -> str:
    """Why this session's scripts may not run. Only the user's own flag outranks their settings."""
    if settings.run_reproductions or policy.must_run:
        return policy.no_runs
    return '"run_reproductions" is false in config.json; --run overrides that'


def remove(folder: Path) -> None:
    """Delete a folder, even if a model's command made some of it read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, subfolders, _ in os.walk(folder):
        for name in subfolders:
            path = os.path.join(parent, name)
            if not os.path.islink(path):
                os.chmod(path, 0o700)
    shutil.rmtree(folder, ignore_errors=True)
