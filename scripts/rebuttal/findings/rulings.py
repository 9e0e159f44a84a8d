"""What the proposer's responses and the reviewers' rulings do to a finding."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rebuttal.findings.ledger import (
    Sitting,
    find,
    mended,
    merged,
    named,
    put,
    rulers,
    settled,
    with_stance,
)
from rebuttal.findings.raising import join
from rebuttal.model.findings import (
    JUDGE,
    PROPOSER,
    Finding,
    Ledger,
    Response,
    Ruling,
    Stance,
)

_STRICTEST_FIRST: tuple[Stance, ...] = (
    "maintained",
    "accepted",
    "disputed",
    "resolved",
    "withdrawn",
)


def with_responses(ledger: Ledger, responses: Iterable[Response], sitting: Sitting) -> Ledger:
    for response in responses:
        if not (finding := named(ledger, response.id, sitting)):
            continue
        answer = response._replace(id="", reproduction=None, same_as=None)
        finding = mended(finding._replace(answer=answer), PROPOSER, response.reproduction)
        if response.action == "withdraw" and PROPOSER in finding.raised_by and finding.stands:
            finding = settled(with_stance(finding, PROPOSER, "withdrawn"), sitting)
        elif finding.is_shared and finding.status == "accepted" and not finding.is_conceded:
            # The proposer has gone back on a finding that both sides held.
            finding = finding._replace(status="open")
        ledger = join(put(ledger, finding), finding.id, response.same_as, sitting)
    return ledger


def with_rulings(ledger: Ledger, rulings: Sequence[Ruling], sitting: Sitting) -> Ledger:
    speaker = sitting.seat.speaker
    strictest = _strictest_stances(ledger, rulings, sitting)
    for ruling in rulings:
        finding = named(ledger, ruling.id, sitting)
        if not finding or finding.status == "dismissed" or not may_rule(finding, sitting):
            continue
        finding = mended(finding, speaker, ruling.reproduction)
        evidence = merged(finding.evidence, ruling.evidence)
        finding = finding._replace(reason=ruling.reason, evidence=evidence)
        stance = _allowed(finding, strictest[finding.id], sitting)
        ledger = put(ledger, settled(with_stance(finding, speaker, stance), sitting))
    # Duplicates are merged last, so that each ruling applies to the finding that it was made on.
    for ruling in rulings:
        if finding := named(ledger, ruling.id, sitting):
            ledger = join(ledger, finding.id, ruling.same_as, sitting)
    return ledger


def _strictest_stances(
    ledger: Ledger, rulings: Sequence[Ruling], sitting: Sitting
) -> dict[str, Stance]:
    """The stance for each finding's id. If a reply rules on one twice, the stricter one holds."""
    strictest: dict[str, Stance] = {}
    for ruling in rulings:
        if finding := named(ledger, ruling.id, sitting):
            so_far = strictest.get(finding.id, ruling.ruling)
            strictest[finding.id] = min(so_far, ruling.ruling, key=_STRICTEST_FIRST.index)
    return strictest


def may_rule(finding: Finding, sitting: Sitting) -> bool:
    if finding.regressed:  # A failing check outweighs any model's word.
        return False
    seat = sitting.seat
    if seat.role == JUDGE:
        return True
    entitled = {*rulers(finding, sitting.opponents), *finding.raised_by}
    return seat.speaker in entitled and finding.part == seat.part


def _allowed(finding: Finding, stance: Stance, sitting: Sitting) -> Stance:
    """The stance that is recorded for a ruling, which may claim more than its speaker can."""
    is_own = sitting.seat.speaker in finding.raised_by
    if stance == "withdrawn" and not is_own and sitting.seat.role != JUDGE:
        return "disputed"
    if stance == "disputed" and is_own:
        return "maintained"
    if stance == "resolved" and why_unresolved(finding, sitting):
        stance = "accepted"
    return "maintained" if stance == "accepted" and not finding.is_conceded else stance


def why_unresolved(finding: Finding, sitting: Sitting) -> str:
    """Why the fault cannot be gone, whatever a model says, or "" if it may be."""
    if finding.proof and finding.proof.shows_defect:
        return "its script still shows the defect"
    if finding.proof and finding.proof.has_failed and finding.proof.status != "fixed":
        return "its script showed the defect, and has not run to a pass since"
    if finding.location and finding.location.path in sitting.unshown:
        return "its file was left out of this review"
    is_rebutted = finding.answer and not finding.is_conceded
    if is_rebutted:  # An argument can settle a disputed finding, with no change to the code.
        return ""
    if sitting.version and finding.version == sitting.version:
        return "no reviewed file has changed"
    if _is_outside_this_change(finding, sitting):
        return "its file was neither changed nor sent"
    return ""


def _is_outside_this_change(finding: Finding, sitting: Sitting) -> bool:
    """Whether it comes from an earlier review, and nothing in this one could show it fixed."""
    if sitting.sent is None or not finding.is_carried_over:
        return False
    is_proved_fixed = finding.proof and finding.proof.status == "fixed"
    if finding.was_edited or is_proved_fixed:
        return False
    place = finding.location
    return bool(place and place.is_found and place.path not in sitting.sent)


def with_agreement(ledger: Ledger, shown: Ledger, ruled: Iterable[str], sitting: Sitting) -> Ledger:
    """A verdict of AGREE accepts each of the proposer's open findings that it does not rule on."""
    ruled_on = [find(ledger, typed) for typed in ruled]
    unruled_ids = sitting.known - {finding.id for finding in ruled_on if finding}
    # Another reviewer may have resolved one a moment ago. Who answers first must not matter.
    open_ids = {finding.id for finding in (*shown, *ledger) if finding.status == "open"}
    for finding in ledger:
        is_passed_over = finding.id in unruled_ids and finding.id in open_ids
        if not is_passed_over or finding.status == "dismissed":
            continue
        if finding.raised_by == (PROPOSER,) and may_rule(finding, sitting):
            accepted = with_stance(finding, sitting.seat.speaker, "accepted")
            ledger = put(ledger, settled(accepted, sitting))
    return ledger
