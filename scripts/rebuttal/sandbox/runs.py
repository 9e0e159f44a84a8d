"""Every script on every version, several at once."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from threading import Event

from rebuttal.privacy import hiding
from rebuttal.sandbox import canary, dependencies, toolchains
from rebuttal.sandbox.copies import Blueprint, Version
from rebuttal.sandbox.process import Run, execute, throwaway
from rebuttal.sandbox.sandboxes import Site

_AT_ONCE = 4
_SOCKET_FOLDER_BYTES = 60  # a socket's whole path holds about 100


def serving(codex: str | None) -> str:
    """The name of the sandbox that scripts would run in."""
    with _site(None) as site:
        return canary.first_sound(codex, site._replace(hidden=[site.runs]), Event()).name


def run_all(
    scripts: Sequence[str],
    versions: Sequence[Version],
    *,
    project: Path,
    denied: Sequence[Path],
    codex: str | None,
    seconds: float,
    is_cancelled: Callable[[], bool],
) -> list[list[Run]]:
    """For each script, its run on each version. Only the caller's thread asks `is_cancelled`."""
    cancelled = Event()
    with ThreadPoolExecutor(1) as pool:
        arguments = (scripts, versions, project.resolve(), denied, codex, seconds, cancelled)
        work = pool.submit(_run_all, *arguments)
        try:
            while not is_cancelled() and not wait([work], 0.1).done:
                pass
        finally:
            cancelled.set()
    if isinstance(work.exception(), canary.Unavailable) and is_cancelled():
        return [[Run(None, "[Cancelled.]") for _ in versions] for _ in scripts]
    return work.result()


def _run_all(
    scripts: Sequence[str],
    versions: Sequence[Version],
    project: Path,
    denied: Sequence[Path],
    codex: str | None,
    seconds: float,
    cancelled: Event,
) -> list[list[Run]]:
    folders = {project, *(version.folder.resolve() for version in versions)}
    # What hides a whole version still holds for a script, but must not empty its copy.
    private = {path for path in denied if not any(f.is_relative_to(path) for f in folders)}
    found = dependencies.find(project, [name for version in versions for name in version.names])
    found = [path for path in found if not hiding.within(path.resolve(), private)]
    private.update(p for path in found for p in dependencies.withheld(path.resolve(), project))
    with _site(project) as site, ThreadPoolExecutor(_AT_ONCE) as pool:
        blueprints = [Blueprint(version, project, private, found) for version in versions]
        needed = {site.runs.parent, site.own, Path(sys.base_prefix).resolve()}
        needed.update([Path(codex).resolve()] if codex else [])
        closed = {path for path in (*denied, *private, *folders, site.runs) if os.path.exists(path)}
        shared = {path for blueprint in blueprints for path in blueprint.shared.values()}
        readable = _readable(shared, closed, private, site)
        hidden = hiding.around(closed, {*needed, *readable.values()})
        spared = {*needed, *readable.values(), Path.home().resolve(), *toolchains.search_path()}
        site = site._replace(hidden=hiding.folded(hidden, spared))
        sandbox = canary.first_sound(codex, site, cancelled)
        venvs = [p for p in found if p.parent == project and dependencies.is_venv(p)]
        programs = [*(venv / "bin" for venv in venvs), project / "node_modules/.bin"]

        def run(script: str, blueprint: Blueprint) -> Run:
            if cancelled.is_set():
                return Run(None, "[Cancelled.]")
            with throwaway(site.runs) as folder:
                for name in ("home", "tmp"):
                    (folder / name).mkdir()
                blueprint.build(folder, readable)
                moved = partial(blueprint.moved, run=folder)
                variables = toolchains.for_script(folder, programs, moved)
                command = sandbox.command(site, folder)
                return execute(command, folder, script, variables, seconds, cancelled)

        rows = [[pool.submit(run, script, each) for each in blueprints] for script in scripts]
        return [[future.result() for future in row] for row in rows]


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
        try:
            own = root = stack.enter_context(throwaway())
            if len(os.fsencode(root)) > _SOCKET_FOLDER_BYTES:
                own = stack.enter_context(throwaway(Path("/tmp")))
            for folder in (root / "runs", own / "t"):
                folder.mkdir()
            yield Site(root / "runs", own, [], toolchains.for_sandbox(project, own / "t"))
        except OSError as error:
            fix = "Check that the temporary folder has space, and that the project can be read."
            raise canary.Unavailable(f"The copies could not be made: {error}. {fix}") from error
