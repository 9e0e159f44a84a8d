"""Running scripts on versions of a project, several at once."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from threading import Event
from typing import NamedTuple, TypeVar

from rebuttal.privacy import hiding
from rebuttal.sandbox import canary, dependencies, toolchains
from rebuttal.sandbox.copies import Blueprint, Version, file_names
from rebuttal.sandbox.pool import Pool
from rebuttal.sandbox.process import Run, execute, throwaway
from rebuttal.sandbox.sandboxes import Sandbox, Site

_AT_ONCE = 4
_SOCKET_FOLDER_BYTES = 60  # a socket's whole path holds about 100
_Result = TypeVar("_Result")


class Job(NamedTuple):
    script: str
    version: int  # an index into the runner's versions
    seconds: float


def serving(codex: str | None) -> str:
    """The name of the sandbox that scripts would run in."""
    with _site(None) as site, _os_errors_explained():
        return canary.first_sound(codex, site._replace(hidden=[site.runs]), Event()).name


@contextmanager
def runner(
    versions: Sequence[Version],
    *,
    project: Path,
    denied: Sequence[Path],
    codex: str | None,
    is_cancelled: Callable[[], bool],
) -> Iterator[Runner]:
    """Raises Unavailable. Only the caller's thread asks `is_cancelled`."""
    project = project.resolve()
    with _site(project) as site:
        with _os_errors_explained():
            made = Runner(versions, project, denied, codex, site, is_cancelled)
        try:
            yield made
        finally:
            made.close()


class Runner:
    """A sandbox that has passed its check, and the copies that scripts have needed so far."""

    def __init__(
        self,
        versions: Sequence[Version],
        project: Path,
        denied: Sequence[Path],
        codex: str | None,
        site: Site,
        is_cancelled: Callable[[], bool],
    ) -> None:
        self._is_cancelled, self._cancelled = is_cancelled, Event()
        # What hides the whole project still holds for a script, but must not empty its copy.
        private = {path for path in denied if not project.is_relative_to(path)}
        names = [name for version in versions for name in file_names(version, project)]
        found = dependencies.find(project, names)
        found = [path for path in found if not hiding.within(path.resolve(), private)]
        private.update(p for path in found for p in dependencies.withheld(path.resolve(), project))
        self._blueprints = [Blueprint(version, project, private, found) for version in versions]
        needed = {site.runs.parent, site.own, Path(sys.base_prefix).resolve()}
        needed.update([Path(codex).resolve()] if codex else [])
        closed = {path for path in (*denied, *private, project, site.runs) if os.path.exists(path)}
        shared = {path for blueprint in self._blueprints for path in blueprint.shared.values()}
        readable = _readable(shared, closed, private, site)
        hidden = hiding.around(closed, {*needed, *readable.values()})
        spared = {*needed, *readable.values(), Path.home().resolve(), *toolchains.search_path()}
        self._site = site._replace(hidden=hiding.folded(hidden, spared))
        venvs = [p for p in found if p.parent == project and dependencies.is_venv(p)]
        self._programs = [*(venv / "bin" for venv in venvs), project / "node_modules/.bin"]
        builders = (partial(blueprint.build, readable=readable) for blueprint in self._blueprints)
        self._pools = [Pool(site.runs, build) for build in builders]
        (self._sandbox,) = self._side_by_side([partial(self._checked_sandbox, codex)])

    def run(self, jobs: Sequence[Job]) -> list[Run]:
        """Each job's run, in a pristine copy. Raises Unavailable if a copy cannot be made."""
        with _os_errors_explained():
            return self._side_by_side([partial(self._run, job) for job in jobs])

    def close(self) -> None:
        with ThreadPoolExecutor(_AT_ONCE) as threads:
            list(threads.map(Pool.close, self._pools))

    def _checked_sandbox(self, codex: str | None) -> Sandbox | None:
        """None if the check was cancelled."""
        try:
            return canary.first_sound(codex, self._site, self._cancelled)
        except canary.Unavailable:
            if self._cancelled.is_set():
                return None
            raise

    def _run(self, job: Job) -> Run:
        if self._cancelled.is_set() or not self._sandbox:
            return Run(None, "[Cancelled.]")
        with self._pools[job.version].pristine_copy() as folder:
            moved = partial(self._blueprints[job.version].moved, run=folder)
            variables = toolchains.for_script(folder, self._programs, moved)
            command = self._sandbox.command(self._site, folder)
            return execute(command, folder, job.script, variables, job.seconds, self._cancelled)

    def _side_by_side(self, tasks: Sequence[Callable[[], _Result]]) -> list[_Result]:
        """Other threads do the tasks, while this one watches for a cancellation."""
        with ThreadPoolExecutor(_AT_ONCE) as threads:
            futures = [threads.submit(task) for task in tasks]
            try:
                self._wait(futures)
            except BaseException:  # Ctrl-C must not wait for the scripts' deadlines.
                self._cancelled.set()
                raise
        return [future.result() for future in futures]

    def _wait(self, futures: Sequence[Future[_Result]]) -> None:
        while not self._is_cancelled():
            if not wait(futures, 0.1).not_done:
                return
        self._cancelled.set()


def _readable(
    shared: Collection[Path], closed: Collection[Path], private: Collection[Path], site: Site
) -> dict[Path, Path]:
    """Where scripts read each dependency: in place, unless too much around it would need hiding."""
    places = {path: path.resolve() for path in shared}
    if len(hiding.around(closed, places.values())) - len(hiding.around(closed, [])) > hiding.MANY:
        for number, path in enumerate(shared):
            places[path] = site.runs.parent / str(number) / path.name
            dependencies.mirror(path.resolve(), places[path], private)
    return places


@contextmanager
def _site(project: Path | None) -> Iterator[Site]:
    with ExitStack() as stack:
        with _os_errors_explained():
            own = root = stack.enter_context(throwaway())
            if len(os.fsencode(root)) > _SOCKET_FOLDER_BYTES:
                own = stack.enter_context(throwaway(Path("/tmp")))
            for folder in (root / "runs", own / "t"):
                folder.mkdir()
        yield Site(root / "runs", own, [], toolchains.for_sandbox(project, own / "t"))


@contextmanager
def _os_errors_explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fix = "Check that the temporary folder has space, and that the project can be read."
        raise canary.Unavailable(f"The copies could not be made: {error}. {fix}") from error
