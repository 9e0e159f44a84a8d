"""Runs checks on the change and on its base, and says what the runs amount to."""

from __future__ import annotations

from collections.abc import Callable

from rebuttal import sandbox
from rebuttal.change.workspace import Workspace
from rebuttal.model.checks import CheckResult, CheckStatus
from rebuttal.model.findings import Check
from rebuttal.session.proofs import BASE, CHANGE, as_stored, runner_for

_NO_COMMAND = "its Verify line is no command"
_FAILED_ONCE = "it failed once, and passed when run alone"


def run(
    checks: list[Check],
    space: Workspace,
    seconds: float,
    is_cancelled: Callable[[], bool],
    refusal: str = "",
) -> list[CheckResult]:
    """One result for each check. A `refusal` is a reason to run none of them."""
    runnable = [] if refusal else [check for check in checks if check.script.strip()]
    results: dict[Check, CheckResult] = {}
    try:
        if runnable:
            with runner_for(space, is_cancelled) as runner:
                results = _Batch(runner, seconds, space).run(runnable)
    except sandbox.Unavailable as error:
        refusal = str(error)
    for check in checks:
        if check not in results:
            results[check] = CheckResult(
                check, "not_run", space.tree, reason=refusal or _NO_COMMAND
            )
    return [results[check] for check in checks]


class _Batch:
    def __init__(self, runner: sandbox.Runner, seconds: float, space: Workspace) -> None:
        self._runner, self._seconds = runner, seconds
        self._tree, self._has_base = space.tree, space.has_base

    def run(self, checks: list[Check]) -> dict[Check, CheckResult]:
        # A project's own check usually passes on both, so its base is run only if it fails.
        wanted = [(check, CHANGE) for check in checks]
        if self._has_base:
            wanted += [(check, BASE) for check in checks if check.source != "project"]
        jobs = [sandbox.Job(check.script, version, self._seconds) for check, version in wanted]
        runs = dict(zip(wanted, self._runner.run(jobs)))
        return {
            check: self._settle(check, runs[check, CHANGE], runs.get((check, BASE)))
            for check in checks
        }

    def _settle(
        self, check: Check, change: sandbox.Execution, base: sandbox.Execution | None
    ) -> CheckResult:
        """Tests fail by chance on a busy machine, so a failure counts only if it repeats alone."""
        reason = ""
        if change.exit != 0:
            change = self._alone(check, CHANGE)
            reason = _FAILED_ONCE if change.exit == 0 else ""
        # The base's run now decides between a regression and an old failure, so it must be sure.
        if change.exit != 0 and self._has_base and (not base or _has_failed(base)):
            base = self._alone(check, BASE)
        status = _status(change, base)
        kept_base = as_stored(base) if base else None
        return CheckResult(
            check, status, self._tree, as_stored(change), kept_base, change.doubt or reason
        )

    def _alone(self, check: Check, version: int) -> sandbox.Execution:
        return self._runner.run([sandbox.Job(check.script, version, self._seconds)])[0]


def _status(change: sandbox.Execution, base: sandbox.Execution | None) -> CheckStatus:
    if change.exit != 0:
        return "regressed" if base and base.exit == 0 else "failing"
    if change.doubt:  # it may have passed on other code than the change's
        return "not_run"
    return "proved" if base and _has_failed(base) else "holds"


def _has_failed(run: sandbox.Execution) -> bool:
    """A run that was stopped has no exit status, and has neither passed nor failed."""
    return run.exit not in (0, None)
