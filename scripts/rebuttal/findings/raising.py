"""How a finding enters the ledger, and how two accounts of one fault become one."""

from __future__ import annotations

from collections.abc import Iterable

from rebuttal.findings.ledger import (
    Sitting,
    find,
    last_number,
    mended,
    merged,
    named,
    part_of,
    put,
    reopened,
    settled,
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

_LIVELIEST_FIRST: tuple[Status, ...] = ("open", "accepted", "dismissed", "resolved", "withdrawn")


def with_objections(ledger: Ledger, raised: Iterable[Objection], sitting: Sitting) -> Ledger:
    """Number what is new. What is raised again is the old finding, reopened."""
    speaker, part = sitting.seat.speaker, sitting.seat.part
    number = max(sitting.last_number, last_number(ledger))
    earlier = {finding.id for finding in ledger}
    for objection in raised:
        script = objection.reproduction if (objection.reproduction or "").strip() else None
        new = Finding(
            f"O{number + 1}",
            objection.severity,
            objection.claim,
            objection.failure,
            objection.fix,
            objection.evidence,
            round=sitting.round,
            raised_by=(speaker,),
            reproduction=script,
            scripted_by=speaker if script else "",
            part=part_of(objection.evidence, sitting.parts, part) if speaker == PROPOSER else part,
            version=sitting.version,
            may_be_promised=sitting.has_promises,
        )
        twin = next((f for f in ledger if _is_again(f, new, f.id in earlier)), None)
        if known := twin or _cited(ledger, objection.same_as, sitting):
            ledger = put(ledger, _raised_again(known, new, sitting))
            ledger = join(ledger, known.id, objection.same_as, sitting)
        else:
            ledger, number = (*ledger, new), number + 1
    return ledger


def _cited(ledger: Ledger, typed: str | None, sitting: Sitting) -> Finding | None:
    """The finding that `same_as` names, if anything may be joined to it."""
    finding, seat = named(ledger, typed, sitting), sitting.seat
    if not finding or not _may_be_joined(finding):
        return None
    # A reviewer has no say on another part's finding.
    return finding if seat.role != OPPONENT or finding.part == seat.part else None


def _may_be_joined(finding: Finding) -> bool:
    """The user dismissed only what they read, and a check that passes closes only its own."""
    return finding.status != "dismissed" and not finding.regressed


def _is_again(known: Finding, new: Finding, is_from_earlier_turn: bool) -> bool:
    """The same words about the same place. Anything less takes `same_as`."""
    if known.regressed or _words(known.claim) != _words(new.claim):
        return False
    if not new.evidence or not known.evidence:
        is_own = new.raised_by[0] in known.raised_by and new.part == known.part
        return is_own and is_from_earlier_turn and not new.evidence
    if not is_from_earlier_turn:
        return set(map(_spot, known.evidence)) == set(map(_spot, new.evidence))
    has_moved = known.version != new.version or not new.version
    old, now = known.evidence[0], new.evidence[0]
    return _spot(old) == _spot(now) or (has_moved and old.identity == now.identity)


def _spot(item: Evidence) -> tuple[str, int | str]:
    return (item.path, item.line) if item.line else item.identity


def _words(claim: str) -> str:
    return squeeze(claim).lower().rstrip(".")


def _raised_again(known: Finding, new: Finding, sitting: Sitting) -> Finding:
    speaker = sitting.seat.speaker
    finding = _combined(known, new)
    if speaker in known.raised_by:
        finding = finding._replace(failure=new.failure or known.failure, fix=new.fix or known.fix)
        if _words(known.claim) == _words(new.claim):  # its script is no second account, but a mend
            finding = finding._replace(other_scripts=known.other_scripts)
            finding = mended(finding, speaker, new.reproduction)
    if known.status == "dismissed" and finding.severity == known.severity:
        return finding
    if speaker == PROPOSER:  # whatever it answered before, it holds the finding now
        finding = finding._replace(answer=None)
    if known.status == "withdrawn":
        finding = finding._replace(raised_by=new.raised_by)
    if not known.stands:
        finding = reopened(finding, "Raised again.")
        return finding._replace(answer=None, round=new.round, version=new.version)
    stance: Stance = "accepted" if finding.is_shared else "maintained"
    return settled(with_stance(finding, speaker, stance), sitting)


def join(ledger: Ledger, own: str, typed: str | None, sitting: Sitting) -> Ledger:
    """Make one finding of two, under the older id."""
    first, second = find(ledger, own), _cited(ledger, typed, sitting)
    if not first or not second or first.id == second.id or not _may_be_joined(first):
        return ledger
    kept, gone = sorted((first, second), key=ledger.index)
    finding = _combined(kept, gone)._replace(
        status=min(kept.status, gone.status, key=_LIVELIEST_FIRST.index),
        joined=(*kept.joined, gone.id, *gone.joined),
        # Whatever closed one account was not said of the other.
        stances=tuple(s for f in (gone, kept) if f.stands for s in f.stances if s[1] == "accepted"),
        answer=kept.answer or gone.answer,
        version=gone.version,
    )
    if finding.stands and finding.is_shared:  # both hold it, whatever was said of either account
        answer = finding.answer if finding.is_conceded else None
        finding = finding._replace(status="accepted", answer=answer)
    return put(tuple(other for other in ledger if other.id != gone.id), finding)


def _combined(kept: Finding, other: Finding) -> Finding:
    """It has the higher severity, both names, and all that either account said."""
    worst = worst_first([kept, other])[0]
    claims = {_words(c): c for f in (kept, other) for c in (f.claim, *f.other_claims)}
    scripted = max(
        kept, other, key=lambda f: (bool(f.proof and f.proof.shows_defect), bool(f.reproduction))
    )
    scripts = dict.fromkeys(s for f in (kept, other) for s in (f.reproduction, *f.other_scripts))
    return kept._replace(
        severity=worst.severity,
        claim=worst.claim,
        failure=worst.failure or kept.failure or other.failure,
        fix=worst.fix or kept.fix or other.fix,
        evidence=merged(kept.evidence, other.evidence),
        raised_by=tuple(
            sorted({*kept.raised_by, *other.raised_by}, key=lambda n: (n != PROPOSER, n))
        ),
        other_claims=tuple(c for words, c in claims.items() if words != _words(worst.claim)),
        reproduction=scripted.reproduction,
        other_scripts=tuple(s for s in scripts if s and s != scripted.reproduction),
        proof=scripted.proof,
        scripted_by=scripted.scripted_by,
    )
