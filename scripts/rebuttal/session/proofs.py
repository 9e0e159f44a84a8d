"""Runs findings' scripts before and after the change, and says what the runs amount to."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from rebuttal import limits, sandbox
from rebuttal.change import exports, git
from rebuttal.change.workspace import refuse_if_gone
from rebuttal.errors import UsageError
from rebuttal.model.events import Started
from rebuttal.model.findings import DEFECT_SHOWN, Finding, Proof, ProofStatus, Run
from rebuttal.model.material import WORKTREE, Target
from rebuttal.model.settings import Settings
from rebuttal.privacy import masking
from rebuttal.providers import PROVIDERS
from rebuttal.session.session import denials
from rebuttal.text import clip_middle

Runner = Callable[[list[str]], list[list[sandbox.Run]]]


def judge(change: Run, base: Run | None, earlier: Proof | None) -> Proof:
    """`earlier` is the last proof by the same script."""
    has_failed = bool(earlier and earlier.has_failed) or change.exit == DEFECT_SHOWN
    status: ProofStatus = "broken"
    if change.exit == DEFECT_SHOWN:
        status = "pre_existing" if base and base.exit == DEFECT_SHOWN else "reproduced"
    elif change.exit == 0:
        status = "fixed" if has_failed else "not_reproduced"
    return Proof(status, change, base, has_failed=has_failed)


def prove(findings: list[Finding], run: Runner, refusal: str = "") -> list[Finding]:
    """The findings with their new proofs. With a `refusal`, nothing is run."""
    scripts = list(dict.fromkeys(finding.reproduction or "" for finding in findings))
    runs: dict[str, list[sandbox.Run]] = {}
    try:
        runs = {} if refusal else dict(zip(scripts, run(scripts)))
    except sandbox.Unavailable as error:
        refusal = str(error)

    def proof(finding: Finding) -> Proof:
        if refusal:
            has_failed = bool(finding.proof and finding.proof.has_failed)
            return Proof("not_run", reason=refusal, has_failed=has_failed)
        change, *base = map(_kept, runs[finding.reproduction or ""])
        return judge(change, base[0] if base else None, finding.proof)

    return [finding._replace(proof=proof(finding)) for finding in findings]


def _kept(run: sandbox.Run) -> Run:
    return Run(run.exit, clip_middle(masking.mask(run.output), limits.SCRIPT_OUTPUT_CHARS))


def in_project(
    start: Started, target: Target | None, settings: Settings, is_cancelled: Callable[[], bool]
) -> Runner:
    """Runs each script on the change and, if there is a base, on that."""

    def run(scripts: list[str]) -> list[list[sandbox.Run]]:
        if not start.place.root:
            raise sandbox.Unavailable("there is no project to run them in; pass cwd")
        root, denied = Path(start.place.root), denials(start, settings)
        refuse_if_gone(root)
        with sandbox.throwaway() as place:
            versions = []
            for side, version in enumerate((target.tip, target.base) if target else (WORKTREE,)):
                folder = root if version == WORKTREE else place / str(side)
                if folder != root:
                    exports.write(root, version, folder)
                names = [name for name in _files(folder, root) if not denied.withholds(name)]
                if folder == root:
                    versions.append(sandbox.Version(borrowed=names))
                else:
                    versions.append(sandbox.Version(names, partial(_copy, folder, names)))
            seconds = settings.reproduction_timeout_seconds
            sides = range(len(versions))
            with sandbox.runner(
                versions,
                project=root,
                denied=[*denied.paths(root), place],
                codex=PROVIDERS["codex"].executable(),
                is_cancelled=is_cancelled,
            ) as runner:
                jobs = [sandbox.Job(script, side, seconds) for script in scripts for side in sides]
                runs = iter(runner.run(jobs))
            return [[next(runs) for _ in sides] for _ in scripts]

    return run


def _copy(source: Path, names: list[str], folder: Path) -> None:
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / name, folder / name, follow_symlinks=False)


def _files(folder: Path, root: Path) -> list[str]:
    if folder == root:
        with suppress(UsageError):  # outside a repository, nothing says what is ignored
            listed = git.names(root, "ls-files", "--cached", "--others", "--exclude-standard")
            return list(dict.fromkeys(listed))
    return [
        os.path.relpath(path, folder)
        for above, folders, files in os.walk(folder)
        for name in (*files, *folders)
        if os.path.islink(path := os.path.join(above, name)) or not os.path.isdir(path)
    ]
