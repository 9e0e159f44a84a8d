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
            finding = finding._replace(status="open")
        ledger = join(put(ledger, finding), finding.id, response.same_as, sitting)
    return ledger


def with_rulings(ledger: Ledger, rulings: Sequence[Ruling], sitting: Sitting) -> Ledger:
    speaker = sitting.seat.speaker
    said = [(found.id, r.ruling) for r in rulings if (found := named(ledger, r.id, sitting))]
    for ruling in rulings:
        finding = named(ledger, ruling.id, sitting)
        if not finding or finding.status == "dismissed" or not may_rule(finding, sitting):
            continue
        finding = mended(finding, speaker, ruling.reproduction)._replace(
            reason=ruling.reason, evidence=merged(finding.evidence, ruling.evidence)
        )
        # Of two rulings on one id, the stricter holds.
        strictest = min((s for id, s in said if id == finding.id), key=_STRICTEST_FIRST.index)
        stance = _allowed(finding, strictest, sitting)
        ledger = put(ledger, settled(with_stance(finding, speaker, stance), sitting))
    for ruling in rulings:
        if finding := named(ledger, ruling.id, sitting):
            ledger = join(ledger, finding.id, ruling.same_as, sitting)
    return ledger


def may_rule(finding: Finding, sitting: Sitting) -> bool:
    if finding.regressed:  # a run outweighs any model's word
        return False
    seat = sitting.seat
    is_ruler = seat.speaker in rulers(finding, sitting.opponents) | set(finding.raised_by)
    return seat.role == JUDGE or (is_ruler and finding.part == seat.part)


def _allowed(finding: Finding, stance: Stance, sitting: Sitting) -> Stance:
    """What a ruling can mean, given who makes it and what has happened."""
    is_own = sitting.seat.speaker in finding.raised_by
    if stance == "withdrawn" and not is_own and sitting.seat.role != JUDGE:
        return "disputed"
    if stance == "disputed" and is_own:
        return "maintained"
    if stance == "resolved" and why_unresolved(finding, sitting):
        stance = "accepted"
    return "maintained" if stance == "accepted" and not finding.is_conceded else stance


def why_unresolved(finding: Finding, sitting: Sitting) -> str:
    """Why the fault cannot be gone, whatever a model says."""
    if finding.proof and finding.proof.shows_defect:
        return "its script still shows the defect"
    if finding.proof and finding.proof.has_failed and finding.proof.status != "fixed":
        return "its script showed the defect, and has not run to a pass since"
    if finding.location and finding.location.path in sitting.unshown:
        return "its file was left out of this review"
    is_rebutted = finding.answer and not finding.is_conceded
    if is_rebutted:
        return ""
    if sitting.version and finding.version == sitting.version:
        return "no reviewed file has changed"
    if _lies_out_of_sight(finding, sitting):
        return "its file was neither changed nor sent"
    return ""


def _lies_out_of_sight(finding: Finding, sitting: Sitting) -> bool:
    """Whether it comes from an earlier change, and nothing in this one speaks of it."""
    place = finding.location
    is_proved_fixed = finding.proof and finding.proof.status == "fixed"
    if sitting.sent is None or not finding.is_carried_over or finding.was_edited or is_proved_fixed:
        return False
    return bool(place and place.is_found and place.path not in sitting.sent)


def with_agreement(ledger: Ledger, shown: Ledger, ruled: Iterable[str], sitting: Sitting) -> Ledger:
    """AGREE accepts the proposer's open findings that it does not rule on."""
    unruled = sitting.known - {f.id for number in ruled if (f := find(ledger, number))}
    # Another member may have resolved one a moment ago. Who answers first must not matter.
    open_ids = {finding.id for finding in (*shown, *ledger) if finding.status == "open"}
    return tuple(
        settled(with_stance(f, sitting.seat.speaker, "accepted"), sitting)
        if f.id in unruled & open_ids
        and f.status != "dismissed"
        and f.raised_by == (PROPOSER,)
        and may_rule(f, sitting)
        else f
        for f in ledger
    )
