"""Works out a script's result from its runs.

Each run is kept with the tree that it ran on, so that a later pass cannot hide an earlier failure.
"""

from __future__ import annotations

from rebuttal.model.findings import DEFECT_SHOWN, PastRun, Proof, ProofStatus, Run

_FLAKY = "Its script both passed and failed on the same files, so a pass shows nothing."


def judge(
    change: Run, base: Run | None, tree: str, earlier: Proof | None, doubt: str = ""
) -> Proof:
    """The result of a script that has just run on the change, and perhaps on its base.

    `earlier` is the same script's last result. `doubt` says why it may have run other code.
    """
    past_runs = earlier.runs if earlier else ()
    this_run = PastRun(tree, *change)
    has_failed = change.exit == DEFECT_SHOWN or bool(earlier and earlier.has_failed)
    proof = Proof(
        "broken",
        change,
        base,
        has_failed=has_failed,
        tree=tree,
        other_runs=tuple(run for run in past_runs if run != this_run),
    )
    if change.exit == DEFECT_SHOWN:
        return _after_a_failure(proof, doubt)
    if change.exit == 0:
        return _after_a_pass(proof, this_run, past_runs, doubt)
    return proof


def _after_a_failure(proof: Proof, doubt: str) -> Proof:
    if doubt:  # The base may have loaded the change's code, so its run tells us nothing.
        return proof._replace(status="reproduced", base=None, reason=doubt)
    return proof._replace(status=_failure_status(proof.base))


def _after_a_pass(
    proof: Proof, this_run: PastRun, past_runs: tuple[PastRun, ...], doubt: str
) -> Proof:
    """A pass counts only if the script is not flaky, and if it ran the right code."""
    if failure := failure_on(proof.tree, past_runs):
        all_runs = dict.fromkeys((*past_runs, this_run))
        return proof._replace(
            status=_failure_status(proof.base),
            change=Run(failure.exit, failure.output),
            other_runs=tuple(run for run in all_runs if run != failure),
            reason=_FLAKY,
        )
    if _was_flaky(past_runs):
        return proof._replace(reason=_FLAKY)
    if doubt:
        return proof._replace(status="not_run", reason=doubt)
    return proof._replace(status="fixed" if proof.has_failed else "not_reproduced")


def not_run(earlier: Proof | None, reason: str) -> Proof:
    if not earlier:
        return Proof("not_run", reason=reason)
    return Proof("not_run", reason=reason, has_failed=earlier.has_failed, other_runs=earlier.runs)


def with_tree(proof: Proof | None, tree: str) -> Proof | None:
    """Fill in the tree of a failure that is known to be on `tree`. Format 2 stored no trees."""
    if proof and proof.shows_defect and not proof.tree:
        return proof._replace(tree=tree)
    return proof


def _failure_status(base: Run | None) -> ProofStatus:
    return "pre_existing" if base and base.exit == DEFECT_SHOWN else "reproduced"


def _was_flaky(runs: tuple[PastRun, ...]) -> bool:
    """Whether the script has both passed and failed on one tree."""
    return any(run.exit == 0 and failure_on(run.tree, runs) for run in runs)


def failure_on(tree: str, runs: tuple[PastRun, ...]) -> PastRun | None:
    if not tree:
        return None
    return next((run for run in runs if run.tree == tree and run.exit == DEFECT_SHOWN), None)
