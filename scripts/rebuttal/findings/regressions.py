"""The findings that checks raise and close. No model has a say in them."""

from __future__ import annotations

import re
import shlex

from rebuttal.findings import ledger as ledgers
from rebuttal.findings import proofs
from rebuttal.model.checks import CheckResult
from rebuttal.model.findings import CHECKS, DEFECT_SHOWN, Finding, Ledger, Proof, Run
from rebuttal.text import last_line, one_line


def with_results(ledger: Ledger, results: list[CheckResult], last_number: int) -> Ledger:
    """Raise a finding for each new regression, and update those that checks raised before.

    `last_number` is the highest number that the branch's earlier reviews gave to a finding.
    """
    for result in results:
        known = next((f for f in ledger if _is_about(f, result)), None)
        if known:
            ledger = ledgers.put(ledger, _updated(known, result))
        elif result.status == "regressed":
            number = max(last_number, ledgers.last_number(ledger)) + 1
            ledger = (*ledger, _raised(f"O{number}", result))
    return ledger


def _is_about(finding: Finding, result: CheckResult) -> bool:
    return bool(finding.regressed and finding.regressed.script == result.check.script)


def _raised(number: str, result: CheckResult) -> Finding:
    # A finding's script shows a defect by exiting 20. It runs the check twice, since a failure
    # counts only if it repeats.
    command = f"/bin/sh -c {shlex.quote(result.check.script)}"
    return Finding(
        id=number,
        severity="blocker",
        claim=f"This check passed before the change, and fails now: {one_line(result.check.claim)}",
        failure=_last_words(result),
        fix="Mend the code, or the test if the new behaviour is meant.",
        status="accepted",  # nothing is left to argue about
        raised_by=(CHECKS,),
        reproduction=f"check() {{ {command}; }}\ncheck || check || exit {DEFECT_SHOWN}",
        proof=_proof(result, None),
        scripted_by=CHECKS,
        regressed=result.check,
    )


def _updated(finding: Finding, result: CheckResult) -> Finding:
    proof = _proof(result, finding.proof)
    if finding.status == "dismissed" and not _fails_anew(finding, result):
        return finding
    if proof.status == "fixed":
        return finding._replace(status="resolved", reason="Its check passes.", proof=proof)
    if not finding.stands:
        finding = ledgers.reopened(finding, "Its check does not pass.")
    failure = _last_words(result) if proof.shows_defect else finding.failure
    return finding._replace(status="accepted", failure=failure, proof=proof)


def _proof(result: CheckResult, earlier: Proof | None) -> Proof:
    if result.status == "not_run" or not result.change:
        return proofs.not_run(earlier, result.reason)
    base = _as_a_script_exits(result.base) if result.base else None
    return proofs.judge(_as_a_script_exits(result.change), base, result.tree, earlier)


def _as_a_script_exits(run: Run) -> Run:
    """A check fails with any status but 0, while a finding's script fails only with 20."""
    return run if run.exit == 0 else run._replace(exit=DEFECT_SHOWN)


def _last_words(result: CheckResult) -> str:
    return last_line(result.change.output if result.change else "") or "It printed nothing."


def _fails_anew(dismissed: Finding, result: CheckResult) -> bool:
    """Whether the check prints a failure that the user had not seen when they dismissed it."""
    seen = dismissed.proof.change if dismissed.proof else None
    if result.passes or not result.change or not seen:
        return False
    return not _gist(result.change.output) <= _gist(seen.output)


def _gist(output: str) -> set[str]:
    """The output's lines, without what varies by run: times, counts, addresses, progress bars."""
    steady = re.sub(r"\b(?:0x)?[0-9a-f]*\d[0-9a-f]*\b|\d+(?=\.|m?s\b)|[^\w\n]", "", output)
    return set(steady.split("\n"))
