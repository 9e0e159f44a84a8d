"""What the proposer's responses and the reviewers' rulings do to a finding."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rebuttal.model.findings import (
    JUDGE,
    PROPOSER,
    Finding,
    Ledger,
    Response,
    Ruling,
    Stance,
)
from rebuttal.protocols.consensus.ledger import (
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
from rebuttal.protocols.consensus.raising import join


def with_responses(ledger: Ledger, responses: Iterable[Response], sitting: Sitting) -> Ledger:
    for response in responses:
        if not (finding := named(ledger, response.id, sitting)):
            continue
        answer = response._replace(id="", reproduction=None, same_as=None)
        finding = mended(finding._replace(answer=answer), PROPOSER, response.reproduction)
        if response.action == "withdraw" and PROPOSER in finding.raised_by and finding.stands:
            finding = settled(with_stance(finding, PROPOSER, "withdrawn"), sitting)
        ledger = join(put(ledger, finding), finding.id, response.same_as, sitting)
    return ledger


def with_rulings(ledger: Ledger, rulings: Sequence[Ruling], sitting: Sitting) -> Ledger:
    speaker = sitting.seat.speaker
    pairs = [(ruling, named(ledger, ruling.id, sitting)) for ruling in rulings]
    upheld = {finding.id for ruling, finding in pairs if finding and ruling.ruling == "maintained"}
    for ruling in rulings:
        finding = named(ledger, ruling.id, sitting)
        if not finding or finding.status == "dismissed" or not may_rule(finding, sitting):
            continue
        finding = mended(finding, speaker, ruling.reproduction)._replace(
            reason=ruling.reason, evidence=merged(finding.evidence, ruling.evidence)
        )
        # Of two rulings on one id, the stricter holds.
        stance = "maintained" if finding.id in upheld else _allowed(finding, ruling.ruling, sitting)
        ledger = put(ledger, settled(with_stance(finding, speaker, stance), sitting))
    for ruling in rulings:
        if finding := named(ledger, ruling.id, sitting):
            ledger = join(ledger, finding.id, ruling.same_as, sitting)
    return ledger


def may_rule(finding: Finding, sitting: Sitting) -> bool:
    seat = sitting.seat
    is_ruler = seat.speaker in rulers(finding, sitting.reviewers) | set(finding.raised_by)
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
    is_rebutted = finding.answer and not finding.is_conceded
    if sitting.version and finding.version == sitting.version and not is_rebutted:
        return "no reviewed file has changed"
    return ""


def with_agreement(ledger: Ledger, ruled: Iterable[str], sitting: Sitting) -> Ledger:
    """AGREE accepts the proposer's findings that it does not rule on."""
    unruled = sitting.known - {f.id for number in ruled if (f := find(ledger, number))}
    return tuple(
        settled(with_stance(f, sitting.seat.speaker, "accepted"), sitting)
        if f.id in unruled
        and f.status == "open"
        and f.raised_by == (PROPOSER,)
        and may_rule(f, sitting)
        else f
        for f in ledger
    )
