"""Running scripts on versions of a project, several at once."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from threading import Event
from typing import NamedTuple, TypeVar

from rebuttal.sandbox import canary, folders, toolchains
from rebuttal.sandbox.copies import Version
from rebuttal.sandbox.layout import Layout
from rebuttal.sandbox.pool import Pool
from rebuttal.sandbox.process import Execution, execute
from rebuttal.sandbox.sandboxes import Sandbox, Site

_AT_ONCE = 4
_SOCKET_FOLDER_BYTES = 60  # A socket's whole path can have only about 100 bytes.
_REFUSALS = ("read-only file system", "operation not permitted")  # on Linux, and on macOS
_TMP_DOUBT = "The script tried to write in /tmp, which is read-only; have it write in $TMPDIR."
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
    search_dependencies: bool = True,
) -> Iterator[Runner]:
    """Raises Unavailable. Only the caller's thread asks `is_cancelled`."""
    project = project.resolve()
    with _site(project) as site:
        with _os_errors_explained():
            layout = Layout(
                versions, project, denied, codex, site, search_dependencies=search_dependencies
            )
            made = Runner(layout, len(versions), codex, is_cancelled)
        try:
            yield made
        finally:
            made.close()


class Runner:
    """A sandbox that has passed its check, and the copies that scripts have needed so far."""

    def __init__(
        self, layout: Layout, versions: int, codex: str | None, is_cancelled: Callable[[], bool]
    ) -> None:
        self._layout, self._site = layout, layout.site
        self.dependencies = layout.dependencies
        self._is_cancelled, self._cancelled = is_cancelled, Event()
        builders = (partial(layout.build, version) for version in range(versions))
        self._pools = [Pool(self._site.runs, build) for build in builders]
        (self._sandbox,) = self._side_by_side([partial(self._checked_sandbox, codex)])

    def run(self, jobs: Sequence[Job]) -> list[Execution]:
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

    def _run(self, job: Job) -> Execution:
        if self._cancelled.is_set() or not self._sandbox:
            return Execution(None, "[Cancelled.]")
        with self._pools[job.version].pristine_copy() as folder:
            variables = self._layout.variables(job.version, folder)
            command = self._sandbox.command(self._site, folder)
            run = execute(command, folder, job.script, variables, job.seconds, self._cancelled)
        if "/tmp/" in job.script and any(map(_is_refusal_in_tmp, run.output.splitlines())):
            return run._replace(doubt=_TMP_DOUBT)
        return run._replace(doubt=self._layout.doubt)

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


def _is_refusal_in_tmp(line: str) -> bool:
    return "/tmp/" in line and any(refusal in line.lower() for refusal in _REFUSALS)


@contextmanager
def _site(project: Path | None) -> Iterator[Site]:
    with ExitStack() as stack:
        with _os_errors_explained():
            runs = stack.enter_context(folders.for_all_runs())
            root = own = stack.enter_context(folders.throwaway())
            if len(os.fsencode(own)) > _SOCKET_FOLDER_BYTES:
                own = stack.enter_context(folders.throwaway(Path("/tmp")))
            for folder in (root / "mirrors", own / "t"):
                folder.mkdir()
        yield Site(runs, own, root / "mirrors", [], toolchains.for_sandbox(project, own / "t"))


@contextmanager
def _os_errors_explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fix = "Check that the temporary folder has space, and that the project can be read."
        raise canary.Unavailable(f"The copies could not be made: {error}. {fix}") from error
