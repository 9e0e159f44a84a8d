"""What the proposer's responses and the reviewers' rulings do to a finding."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rebuttal.findings.ledger import (
    AnswerContext,
    find,
    find_if_shown,
    merged,
    put,
    settled,
    who_may_rule,
    with_script,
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


def with_responses(ledger: Ledger, responses: Iterable[Response], context: AnswerContext) -> Ledger:
    for response in responses:
        if not (finding := find_if_shown(ledger, response.id, context)):
            continue
        answer = response._replace(id="", reproduction=None, same_as=None)
        finding = with_script(finding._replace(answer=answer), PROPOSER, response.reproduction)
        if response.action == "withdraw" and PROPOSER in finding.raised_by and finding.stands:
            finding = settled(with_stance(finding, PROPOSER, "withdrawn"), context)
        elif finding.is_shared and finding.status == "accepted" and not finding.is_conceded:
            # The proposer has gone back on a finding that both sides held.
            finding = finding._replace(status="open")
        ledger = join(put(ledger, finding), finding.id, response.same_as, context)
    return ledger


def with_rulings(ledger: Ledger, rulings: Sequence[Ruling], context: AnswerContext) -> Ledger:
    speaker = context.seat.speaker
    strictest = _strictest_stances(ledger, rulings, context)
    for ruling in rulings:
        finding = find_if_shown(ledger, ruling.id, context)
        if not finding or finding.status == "dismissed" or not may_rule(finding, context):
            continue
        finding = with_script(finding, speaker, ruling.reproduction)
        evidence = merged(finding.evidence, ruling.evidence)
        finding = finding._replace(reason=ruling.reason, evidence=evidence)
        stance = _allowed(finding, strictest[finding.id], context)
        ledger = put(ledger, settled(with_stance(finding, speaker, stance), context))
    # Duplicates are merged last, so that each ruling applies to the finding that it was made on.
    for ruling in rulings:
        if finding := find_if_shown(ledger, ruling.id, context):
            ledger = join(ledger, finding.id, ruling.same_as, context)
    return ledger


def _strictest_stances(
    ledger: Ledger, rulings: Sequence[Ruling], context: AnswerContext
) -> dict[str, Stance]:
    """The stance for each finding's id. If a reply rules on one twice, the stricter one holds."""
    strictest: dict[str, Stance] = {}
    for ruling in rulings:
        if finding := find_if_shown(ledger, ruling.id, context):
            so_far = strictest.get(finding.id, ruling.ruling)
            strictest[finding.id] = min(so_far, ruling.ruling, key=_STRICTEST_FIRST.index)
    return strictest


def may_rule(finding: Finding, context: AnswerContext) -> bool:
    if finding.regressed:  # A failing check outweighs any model's word.
        return False
    seat = context.seat
    if seat.role == JUDGE:
        return True
    entitled = {*who_may_rule(finding, context.opponents), *finding.raised_by}
    return seat.speaker in entitled and finding.part == seat.part


def _allowed(finding: Finding, stance: Stance, context: AnswerContext) -> Stance:
    """The stance that is recorded for a ruling, which may claim more than its speaker can."""
    is_own = context.seat.speaker in finding.raised_by
    if stance == "withdrawn" and not is_own and context.seat.role != JUDGE:
        return "disputed"
    if stance == "disputed" and is_own:
        return "maintained"
    if stance == "resolved" and why_unresolved(finding, context):
        stance = "accepted"
    if stance == "accepted" and not finding.is_conceded:
        return "maintained"
    return stance


def why_unresolved(finding: Finding, context: AnswerContext) -> str:
    """Why the fault cannot be gone, whatever a model says, or "" if it may be."""
    if finding.proof and finding.proof.shows_defect:
        return "its script still shows the defect"
    if finding.proof and finding.proof.has_failed and not finding.is_fixed:
        return "its script showed the defect, and has not run to a pass since"
    if finding.location and finding.location.path in context.unshown:
        return "its file was left out of this review"
    is_rebutted = finding.answer and not finding.is_conceded
    if is_rebutted:  # An argument can settle a disputed finding, with no change to the code.
        return ""
    if context.version and finding.version == context.version:
        return "no reviewed file has changed"
    if _is_outside_this_change(finding, context):
        return "its file was neither changed nor sent"
    return ""


def _is_outside_this_change(finding: Finding, context: AnswerContext) -> bool:
    """Whether it comes from an earlier review, and nothing in this one could show it fixed."""
    if context.sent is None or not finding.is_carried_over:
        return False
    if finding.was_edited or finding.is_fixed:
        return False
    place = finding.location
    return bool(place and place.is_found and place.path not in context.sent)


def with_agreement(
    ledger: Ledger, shown: Ledger, ruled: Iterable[str], context: AnswerContext
) -> Ledger:
    """A verdict of AGREE accepts each of the proposer's open findings that it does not rule on."""
    passed_over = context.known - _ids_of(ledger, ruled)
    # Another reviewer may have resolved one a moment ago. Who answers first must not matter.
    passed_over &= {finding.id for finding in (*shown, *ledger) if finding.status == "open"}
    for finding in ledger:
        if finding.id not in passed_over or finding.status == "dismissed":
            continue
        if finding.raised_by == (PROPOSER,) and may_rule(finding, context):
            accepted = with_stance(finding, context.seat.speaker, "accepted")
            ledger = put(ledger, settled(accepted, context))
    return ledger


def _ids_of(ledger: Ledger, typed_ids: Iterable[str]) -> set[str]:
    """The ids of the findings that a model means, however it spelt them."""
    findings = [find(ledger, typed) for typed in typed_ids]
    return {finding.id for finding in findings if finding}
