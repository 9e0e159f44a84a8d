"""What the summary says of findings that left the score, or came back into it.

Nothing serious does either in silence, because a reviewer can be wrong when it lets go too.
"""

from __future__ import annotations

from collections.abc import Iterator

from rebuttal.model.findings import PROPOSER, Finding
from rebuttal.render.finding import script_result
from rebuttal.review.state import Review
from rebuttal.text import one_line


def told(review: Review) -> Iterator[str]:
    if review.is_sealed:
        return
    for finding in review.ledger:
        if line := _departure(review, finding):
            yield line
    for finding, place, _ in review.parked:
        if finding.stands and finding.is_serious:
            where = one_line(place, 80)
            yield f"Not counted: {finding.id}, whose work is now in {where}. {_claims(finding)}"


def _departure(review: Review, finding: Finding) -> str:
    claims = _claims(finding)
    if finding.status == "resolved":
        return f"{_resolution(review, finding)}. {claims}"
    if finding.status == "dismissed":
        return f"Dismissed: {finding.id}. {claims} Your reason: {one_line(finding.reason, 200)}"
    if finding.status == "withdrawn" and (finding.is_serious or finding.is_carried_over):
        script = f" Its script: {script_result(finding)}." if finding.proof else ""
        return f"Withdrawn: {finding.id}. {claims} {_why_withdrawn(finding)}{script}"
    if finding.stands and finding.lapsed_dismissal:
        return (
            f"No longer dismissed: {finding.id}, because its code has changed or it was raised as "
            f"more serious. Your reason was: {one_line(finding.lapsed_dismissal, 200)}"
        )
    return ""


def _resolution(review: Review, finding: Finding) -> str:
    if finding.regressed:
        return f"Fixed: {finding.id}, and its check now passes"
    if finding.version == review.material.version:
        return f"Settled with no change: {finding.id}"
    if finding.is_fixed:
        return f"Fixed: {finding.id}, and its script now passes"
    if finding.proof:
        return f"Fixed: {finding.id}, on the reviewer's word (its script: {script_result(finding)})"
    return f"Fixed: {finding.id}"


def _why_withdrawn(finding: Finding) -> str:
    is_proposers_own = (
        finding.raised_by == (PROPOSER,) and finding.stance_of(PROPOSER) == "withdrawn"
    )
    reason = finding.answer.reason if finding.answer and is_proposers_own else finding.reason
    return f"The reason: {one_line(reason, 200)}" if reason.strip() else "No reason was given."


def _claims(finding: Finding) -> str:
    """The words of every account that was joined into it."""
    return " Also: ".join(one_line(claim, 120) for claim in (finding.claim, *finding.other_claims))
