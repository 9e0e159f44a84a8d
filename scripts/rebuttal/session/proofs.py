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
RunAll = Callable[[list[str]], list[list[sandbox.Execution]]]


def prove(findings: list[Finding], run_all: RunAll, tree: str, refusal: str = "") -> list[Finding]:
    """The findings with their scripts' new results. A `refusal` is a reason to run none."""
    if refusal:
        return _not_run(findings, refusal)
    scripts: list[str] = []
    for finding in findings:
        scripts += _scripts_of(finding)
    scripts = list(dict.fromkeys(scripts))
    try:
        runs = dict(zip(scripts, run_all(scripts)))
    except sandbox.Unavailable as error:
        return _not_run(findings, str(error))
    return [finding._replace(proof=_proof(finding, runs, tree)) for finding in findings]


def _not_run(findings: list[Finding], reason: str) -> list[Finding]:
    return [finding._replace(proof=proofs.not_run(finding.proof, reason)) for finding in findings]


def _scripts_of(finding: Finding) -> list[str]:
    return [finding.reproduction or "", *finding.other_scripts]


def _proof(finding: Finding, runs: dict[str, list[sandbox.Execution]], tree: str) -> Proof:
    """The result of the first of the finding's scripts that shows a defect, or else of its own.

    Merged duplicates may be two faults after all, so any of their scripts can show one.
    """
    by_script = [runs[script] for script in _scripts_of(finding)]
    failing = [pair for pair in by_script if pair[CHANGE].exit == DEFECT_SHOWN]
    deciding = failing[0] if failing else by_script[0]
    change = deciding[CHANGE]
    base = as_stored(deciding[BASE]) if len(deciding) > BASE else None
    return proofs.judge(as_stored(change), base, tree, finding.proof, change.doubt)


def as_stored(run: sandbox.Execution) -> Run:
    """The run as it is stored, with its output masked and shortened."""
    return Run(run.exit, clip_middle(masking.mask(run.output), limits.SCRIPT_OUTPUT_CHARS))


def in_project(
    space: Workspace, deadlines: Mapping[str, float], is_cancelled: Callable[[], bool]
) -> RunAll:
    """A function that runs scripts in the sandbox. `deadlines` has each script's seconds."""

    def run_all(scripts: list[str]) -> list[list[sandbox.Execution]]:
        versions = [CHANGE, BASE] if space.has_base else [CHANGE]
        jobs = []
        for script in scripts:
            jobs += [sandbox.Job(script, version, deadlines[script]) for version in versions]
        with runner_for(space, is_cancelled) as runner:
            runs = iter(runner.run(jobs))
        return [[next(runs) for _ in versions] for _ in scripts]

    return run_all


def deadlines_of(
    findings: list[Finding], policy: ScriptPolicy, settings: Settings
) -> dict[str, float]:
    """The seconds that each of the findings' scripts may take."""
    deadlines = {}
    for finding in findings:
        seconds = settings.reproduction_timeout_seconds
        if finding.regressed:  # Its script runs the check up to twice.
            seconds = 2 * policy.check_seconds
        for script in _scripts_of(finding):
            deadlines[script] = seconds
    return deadlines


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
    names = []
    for parent, folders, files in os.walk(root):
        for name in (*files, *folders):
            path = os.path.join(parent, name)
            if os.path.islink(path) or not os.path.isdir(path):
                names.append(os.path.relpath(path, root))
    return names
