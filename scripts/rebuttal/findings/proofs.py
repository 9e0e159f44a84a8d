"""What a script's runs amount to. A run belongs to a script and a tree, and is never replaced."""

from __future__ import annotations

from rebuttal.model.findings import DEFECT_SHOWN, PastRun, Proof, ProofStatus, Run

_UNSTEADY = "Its script both passed and failed on the same files, so a pass shows nothing."


def judge(
    change: Run, base: Run | None, tree: str, earlier: Proof | None, doubt: str = ""
) -> Proof:
    """`earlier` is the same script's last proof. `doubt` says why it may have run other code."""
    before = earlier.runs if earlier else ()
    run = PastRun(tree, *change)
    has_failed = change.exit == DEFECT_SHOWN or bool(earlier and earlier.has_failed)
    proof = Proof(
        "broken",
        change,
        base,
        has_failed=has_failed,
        tree=tree,
        other_runs=tuple(other for other in before if other != run),
    )
    if change.exit == DEFECT_SHOWN:
        if doubt:  # the base may have loaded the change's code, so its run blames nobody
            return proof._replace(status="reproduced", base=None, reason=doubt)
        return proof._replace(status=_blame(base))
    if change.exit != 0:
        return proof
    if failure := _failure_on(tree, before):
        others = tuple(other for other in dict.fromkeys((*before, run)) if other != failure)
        shown = Run(failure.exit, failure.output)
        return proof._replace(
            status=_blame(base), change=shown, other_runs=others, reason=_UNSTEADY
        )
    if any(other.exit == 0 and _failure_on(other.tree, before) for other in before):
        return proof._replace(reason=_UNSTEADY)
    if doubt:
        return proof._replace(status="not_run", reason=doubt)
    return proof._replace(status="fixed" if has_failed else "not_reproduced")


def not_run(earlier: Proof | None, reason: str) -> Proof:
    if not earlier:
        return Proof("not_run", reason=reason)
    return Proof("not_run", reason=reason, has_failed=earlier.has_failed, other_runs=earlier.runs)


def with_tree(proof: Proof | None, tree: str) -> Proof | None:
    """Format 2 named no trees. Use this where a failure is known to have been on `tree`."""
    return proof._replace(tree=tree) if proof and proof.shows_defect and not proof.tree else proof


def _blame(base: Run | None) -> ProofStatus:
    return "pre_existing" if base and base.exit == DEFECT_SHOWN else "reproduced"


def _failure_on(tree: str, runs: tuple[PastRun, ...]) -> PastRun | None:
    return next(
        (run for run in runs if tree and run.tree == tree and run.exit == DEFECT_SHOWN), None
    )
