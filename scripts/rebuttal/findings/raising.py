"""How a finding enters the ledger, and how duplicates are merged."""

from __future__ import annotations

from collections.abc import Iterable

from rebuttal.findings.ledger import (
    AnswerContext,
    find,
    find_if_shown,
    last_number,
    merged,
    part_of,
    put,
    reopened,
    settled,
    with_script,
    with_stance,
    worst_first,
)
from rebuttal.model.findings import (
    OPPONENT,
    PROPOSER,
    Evidence,
    Finding,
    Ledger,
    Objection,
    Stance,
    Status,
)
from rebuttal.text import squeeze

_MOST_OPEN_FIRST: tuple[Status, ...] = ("open", "accepted", "dismissed", "resolved", "withdrawn")


def with_objections(ledger: Ledger, raised: Iterable[Objection], context: AnswerContext) -> Ledger:
    """Add each new objection under the next id. One that repeats a finding is merged into it."""
    number = max(context.last_number, last_number(ledger))
    earlier_ids = {finding.id for finding in ledger}
    for objection in raised:
        new = _new_finding(f"O{number + 1}", objection, context)
        duplicate = next((f for f in ledger if _is_duplicate(f, new, f.id in earlier_ids)), None)
        known = duplicate or _cited(ledger, objection.same_as, context)
        if known:
            ledger = put(ledger, _raised_again(known, new, context))
            ledger = join(ledger, known.id, objection.same_as, context)
        else:
            ledger = (*ledger, new)
            number += 1
    return ledger


def _new_finding(finding_id: str, objection: Objection, context: AnswerContext) -> Finding:
    speaker, part = context.seat.speaker, context.seat.part
    if speaker == PROPOSER:  # The host reads every part, so the quoted files decide.
        part = part_of(objection.evidence, context.parts, otherwise=part)
    has_script = bool(objection.reproduction and objection.reproduction.strip())
    return Finding(
        finding_id,
        objection.severity,
        objection.claim,
        objection.failure,
        objection.fix,
        objection.evidence,
        round=context.round,
        raised_by=(speaker,),
        reproduction=objection.reproduction if has_script else None,
        scripted_by=speaker if has_script else "",
        part=part,
        version=context.version,
        may_be_promised=context.has_promises,
    )


def _cited(ledger: Ledger, typed: str | None, context: AnswerContext) -> Finding | None:
    """The finding that `same_as` names, if anything may be joined to it."""
    finding, seat = find_if_shown(ledger, typed, context), context.seat
    if not finding or not _may_be_joined(finding):
        return None
    # A reviewer has no say on another part's finding.
    return finding if seat.role != OPPONENT or finding.part == seat.part else None


def _may_be_joined(finding: Finding) -> bool:
    """A dismissal covers only what the user read, and a check speaks only for its own finding."""
    return finding.status != "dismissed" and not finding.regressed


def _is_duplicate(known: Finding, new: Finding, is_from_earlier_turn: bool) -> bool:
    """Whether both make the same claim about the same place. A looser match needs `same_as`."""
    if known.regressed or _words(known.claim) != _words(new.claim):
        return False
    if not new.evidence:  # With no place to compare, a speaker can only repeat itself.
        is_own = new.raised_by[0] in known.raised_by and new.part == known.part
        return is_own and is_from_earlier_turn
    if not known.evidence:
        return False
    if not is_from_earlier_turn:
        return set(map(_spot, known.evidence)) == set(map(_spot, new.evidence))
    old_quote, new_quote = known.evidence[0], new.evidence[0]
    if _spot(old_quote) == _spot(new_quote):
        return True
    may_have_moved = known.version != new.version or not new.version
    return may_have_moved and old_quote.identity == new_quote.identity


def _spot(item: Evidence) -> tuple[str, int | str]:
    return (item.path, item.line) if item.line else item.identity


def _words(claim: str) -> str:
    return squeeze(claim).lower().rstrip(".")


def _raised_again(known: Finding, new: Finding, context: AnswerContext) -> Finding:
    """The known finding, updated by its duplicate and reopened if it was closed."""
    speaker = context.seat.speaker
    finding = _combined(known, new)
    if speaker in known.raised_by:
        finding = finding._replace(failure=new.failure or known.failure, fix=new.fix or known.fix)
        if _words(known.claim) == _words(new.claim):
            # The speaker repeats its own claim, so the new script corrects the old one.
            finding = finding._replace(other_scripts=known.other_scripts)
            finding = with_script(finding, speaker, new.reproduction)
    if known.status == "dismissed" and finding.severity == known.severity:
        return finding  # Only a higher severity overrides the user's dismissal.
    if speaker == PROPOSER:  # It holds the finding now, whatever it answered before.
        finding = finding._replace(answer=None)
    if known.status == "withdrawn":
        finding = finding._replace(raised_by=new.raised_by)
    if not known.stands:
        finding = reopened(finding, "Raised again.")
        return finding._replace(answer=None, round=new.round, version=new.version)
    if not finding.is_shared:
        return settled(with_stance(finding, speaker, "maintained"), context)
    # Both sides raised it, so they agree on it, whichever of them happened to answer first.
    for name in finding.raised_by:
        if name == speaker or not finding.stance_of(name):
            finding = with_stance(finding, name, "accepted")
    return settled(finding, context)


def join(ledger: Ledger, own: str, typed: str | None, context: AnswerContext) -> Ledger:
    """Merge the finding `own` with the one that `typed` names, under the older id."""
    first, second = find(ledger, own), _cited(ledger, typed, context)
    if not first or not second or first.id == second.id or not _may_be_joined(first):
        return ledger
    older, newer = sorted((first, second), key=ledger.index)
    finding = _combined(older, newer)._replace(
        status=min(older.status, newer.status, key=_MOST_OPEN_FIRST.index),
        joined=(*older.joined, newer.id, *newer.joined),
        # A ruling that closed one duplicate must not close the merged finding.
        stances=_acceptances(newer) + _acceptances(older),
        answer=older.answer or newer.answer,
        version=newer.version,
    )
    if finding.stands and finding.is_shared:  # Both sides raised it, so they agree on it.
        answer = finding.answer if finding.is_conceded else None
        finding = finding._replace(status="accepted", answer=answer)
    remaining = tuple(other for other in ledger if other.id != newer.id)
    return put(remaining, finding)


def _acceptances(finding: Finding) -> tuple[tuple[str, Stance], ...]:
    if not finding.stands:
        return ()
    return tuple((speaker, stance) for speaker, stance in finding.stances if stance == "accepted")


def _combined(kept: Finding, other: Finding) -> Finding:
    """One finding with the higher severity, the better script, and all that either one said."""
    worst = worst_first([kept, other])[0]
    best_scripted = max(kept, other, key=_script_rank)
    speakers = {*kept.raised_by, *other.raised_by}

    all_claims = (kept.claim, *kept.other_claims, other.claim, *other.other_claims)
    other_claims = {_words(claim): claim for claim in all_claims}
    del other_claims[_words(worst.claim)]

    all_scripts = (kept.reproduction, *kept.other_scripts, other.reproduction, *other.other_scripts)
    scripts = dict.fromkeys(filter(None, all_scripts))
    return kept._replace(
        severity=worst.severity,
        claim=worst.claim,
        failure=worst.failure or kept.failure or other.failure,
        fix=worst.fix or kept.fix or other.fix,
        evidence=merged(kept.evidence, other.evidence),
        raised_by=tuple(sorted(speakers, key=_proposer_first)),
        other_claims=tuple(other_claims.values()),
        reproduction=best_scripted.reproduction,
        other_scripts=tuple(script for script in scripts if script != best_scripted.reproduction),
        proof=best_scripted.proof,
        scripted_by=best_scripted.scripted_by,
    )


def _script_rank(finding: Finding) -> tuple[bool, bool]:
    """A script that shows the defect ranks highest, and any script ranks above none."""
    shows_defect = bool(finding.proof and finding.proof.shows_defect)
    return shows_defect, bool(finding.reproduction)


def _proposer_first(speaker: str) -> tuple[bool, str]:
    return speaker != PROPOSER, speaker
