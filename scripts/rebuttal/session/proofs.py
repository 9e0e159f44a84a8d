"""Runs findings' scripts before and after the change."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from rebuttal import limits, sandbox
from rebuttal.change import git, omissions
from rebuttal.change.freezing import FrozenChange
from rebuttal.change.workspace import Workspace
from rebuttal.errors import UsageError
from rebuttal.findings import proofs
from rebuttal.model.findings import DEFECT_SHOWN, Finding, Proof, Run
from rebuttal.model.settings import Settings
from rebuttal.model.start import ScriptPolicy
from rebuttal.privacy import masking
from rebuttal.providers import PROVIDERS
from rebuttal.text import clip_middle

CHANGE, BASE = 0, 1  # the versions, in the order in which the sandbox gets them

# For each script, its run on the change, and then that on the base if there is one.
RunAll = Callable[[list[str]], list[list[sandbox.Run]]]


def prove(findings: list[Finding], run_all: RunAll, tree: str, refusal: str = "") -> list[Finding]:
    """The findings with their new proofs. With a `refusal`, nothing is run."""
    if refusal:
        return [f._replace(proof=proofs.not_run(f.proof, refusal)) for f in findings]
    scripts = list(dict.fromkeys(script for f in findings for script in _scripts_of(f)))
    try:
        runs = dict(zip(scripts, run_all(scripts)))
    except sandbox.Unavailable as error:
        return prove(findings, run_all, tree, refusal=str(error))
    return [finding._replace(proof=_proof(finding, runs, tree)) for finding in findings]


def _scripts_of(finding: Finding) -> list[str]:
    return [finding.reproduction or "", *finding.other_scripts]


def _proof(finding: Finding, runs: dict[str, list[sandbox.Run]], tree: str) -> Proof:
    """Two accounts that were joined may be two faults after all, so either script can show one."""
    own, *others = (runs[script] for script in _scripts_of(finding))
    failing = (both for both in (own, *others) if both[CHANGE].exit == DEFECT_SHOWN)
    change, *base = next(failing, own)
    return proofs.judge(
        kept(change), kept(base[0]) if base else None, tree, finding.proof, change.doubt
    )


def kept(run: sandbox.Run) -> Run:
    return Run(run.exit, clip_middle(masking.mask(run.output), limits.SCRIPT_OUTPUT_CHARS))


def in_project(
    space: Workspace, deadlines: Mapping[str, float], is_cancelled: Callable[[], bool]
) -> RunAll:
    """`deadlines` has the seconds that each script may take."""

    def run_all(scripts: list[str]) -> list[list[sandbox.Run]]:
        versions = [CHANGE, BASE] if space.has_base else [CHANGE]
        jobs = [sandbox.Job(s, version, deadlines[s]) for s in scripts for version in versions]
        with runner_for(space, is_cancelled) as runner:
            runs = iter(runner.run(jobs))
        return [[next(runs) for _ in versions] for _ in scripts]

    return run_all


def deadlines_of(
    findings: list[Finding], policy: ScriptPolicy, settings: Settings
) -> dict[str, float]:
    """The script of a regression runs its check up to twice."""
    usual = settings.reproduction_timeout_seconds
    return {
        script: 2 * policy.check_seconds if finding.regressed else usual
        for finding in findings
        for script in _scripts_of(finding)
    }


@contextmanager
def runner_for(space: Workspace, is_cancelled: Callable[[], bool]) -> Iterator[sandbox.Runner]:
    """Raises `sandbox.Unavailable` if no script can be run."""
    if not space.root:
        raise sandbox.Unavailable("there is no project to run them in; pass cwd")
    if space.change:
        versions = _frozen_versions(space, space.change)
    else:
        names = [name for name in _files(space.root) if not space.denials.withholds(name)]
        versions = [sandbox.Version(borrowed=names)]
    with sandbox.runner(
        versions,
        project=space.root,
        denied=space.denials.paths(space.root),
        codex=PROVIDERS["codex"].executable(),
        is_cancelled=is_cancelled,
    ) as runner:
        yield runner


def _frozen_versions(space: Workspace, change: FrozenChange) -> list[sandbox.Version]:
    def version(tree: str) -> sandbox.Version:
        names = space.readable_files(tree)
        return sandbox.Version(names, partial(change.trees.write, tree, names))

    unfrozen = [name for name, reason in change.unfrozen.items() if reason != omissions.WITHHELD]
    return [version(change.tree)._replace(borrowed=unfrozen), version(change.base)]


def _files(root: Path) -> list[str]:
    with suppress(UsageError):  # outside a repository, nothing says what is ignored
        listed = git.names(root, "ls-files", "--cached", "--others", "--exclude-standard")
        return list(dict.fromkeys(listed))
    return [
        os.path.relpath(path, root)
        for above, folders, files in os.walk(root)
        for path in (os.path.join(above, name) for name in (*files, *folders))
        if os.path.islink(path) or not os.path.isdir(path)
    ]
