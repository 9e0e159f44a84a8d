"""The ledger of both sides' findings. Silence closes none, and nothing deletes one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rebuttal.model.findings import (
    JUDGE,
    PROPOSER,
    WORST_FIRST,
    Evidence,
    Finding,
    Ledger,
    Proof,
    Stance,
)
from rebuttal.model.turns import Seat


class Sitting(NamedTuple):
    """The circumstances in which a seat speaks."""

    seat: Seat
    round: int
    version: str = ""  # of the files that it was shown; empty outside a review
    opponents: frozenset[str] = frozenset()
    known: frozenset[str] = frozenset()  # the ids that it was shown; any other is a guess
    parts: Sequence[Sequence[str]] = ()
    last_number: int = 0
    unshown: frozenset[str] = frozenset()  # source of the change that no reviewer was given
    sent: frozenset[str] | None = None  # the files that were; None outside a review
    has_promises: bool = False  # whether the change comes with a task or a plan


def identifier(text: str) -> str:
    """O1, however it was typed."""
    number = re.fullmatch(r"(?i)\W*(?:o(?:bjection)?)?\W*(\d{1,6})\W*", text)
    return f"O{int(number[1])}" if number else text


def find(ledger: Ledger, typed: str) -> Finding | None:
    number = identifier(typed)
    return next((f for f in ledger if number == f.id or number in f.joined), None)


def last_number(ledger: Ledger) -> int:
    return max((int(number[1:]) for f in ledger for number in (f.id, *f.joined)), default=0)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: WORST_FIRST.index(finding.severity))


def blocking(ledger: Iterable[Finding]) -> list[Finding]:
    """What stands in the way of consensus."""
    return [finding for finding in ledger if finding.status == "open" and finding.is_serious]


def owed_answers(ledger: Iterable[Finding]) -> list[str]:
    return [finding.id for finding in blocking(ledger) if PROPOSER not in finding.raised_by]


def rulers(finding: Finding, reviewers: frozenset[str]) -> frozenset[str]:
    """The reviewers who raised it and still hold it. If there are none, it is before them all."""
    holders = (name for name in finding.raised_by if finding.stance_of(name) != "withdrawn")
    return reviewers.intersection(holders) or reviewers


def part_of(evidence: Iterable[Evidence], parts: Sequence[Sequence[str]], otherwise: int) -> int:
    holding = (n for item in evidence for n, names in enumerate(parts, 1) if item.path in names)
    return next(holding, otherwise)


def named(ledger: Ledger, typed: str | None, sitting: Sitting) -> Finding | None:
    return find(ledger, typed) if typed and identifier(typed) in sitting.known else None


def settled(finding: Finding, sitting: Sitting) -> Finding:
    """The status that the speakers' stances add up to. There is no vote."""
    if sitting.seat.role == JUDGE:
        stances = {finding.stance_of(JUDGE)}
    elif all(finding.stance_of(name) == "withdrawn" for name in finding.raised_by):
        stances = {"withdrawn"}
    else:
        voices = rulers(finding, sitting.opponents)
        stances = {finding.stance_of(name) for name in voices}
        if voices.isdisjoint(finding.raised_by):  # then only those count who have spoken
            stances.discard(None)
        stances = {"disputed" if stance == "withdrawn" else stance for stance in stances}
    if stances == {"withdrawn"} or stances == {"resolved"}:
        return finding._replace(status="withdrawn" if "withdrawn" in stances else "resolved")
    is_agreed = stances and stances <= {"accepted", "resolved"} and finding.is_conceded
    return finding._replace(status="accepted" if is_agreed else "open")


def with_concessions(ledger: Ledger) -> Ledger:
    """Where the proposer grants what is open, nobody is left to disagree."""
    return tuple(
        f._replace(status="accepted") if f.status == "open" and f.is_conceded else f for f in ledger
    )


def with_proofs(ledger: Ledger, proved: Iterable[Finding]) -> Ledger:
    """A run closes nothing. But nothing stays resolved while its script shows the defect."""
    for run in proved:
        finding = find(ledger, run.id)
        if finding and finding.reproduction == run.reproduction:
            if finding.status == "resolved" and (
                doubt := _doubt_of_a_fix(finding.proof, run.proof)
            ):
                finding = reopened(finding, doubt)
            ledger = put(ledger, finding._replace(proof=run.proof))
    return ledger


def _doubt_of_a_fix(earlier: Proof | None, now: Proof | None) -> str:
    if not now or now.status in ("fixed", "not_reproduced"):
        return ""
    if now.shows_defect:
        return "Its script shows the defect."
    if not earlier:
        return "Its new script has not run to a pass."
    return "Its script no longer runs to a pass." if now.has_failed else ""


def with_dismissal(ledger: Ledger, finding: Finding, reason: str, code: Iterable[str]) -> Ledger:
    dismissed = finding._replace(status="dismissed", reason=reason, dismissed_code=tuple(code))
    return put(ledger, dismissed)


def with_lapses(ledger: Ledger, lapsed: Iterable[str]) -> Ledger:
    why = "Its dismissal lapsed, because the quoted code has changed."
    ids = set(lapsed)
    return tuple(reopened(f, why) if f.id in ids and f.status == "dismissed" else f for f in ledger)


def reopened(finding: Finding, reason: str) -> Finding:
    if finding.status == "dismissed":
        finding = finding._replace(lapsed_dismissal=finding.reason)
    return finding._replace(status="open", reason=reason, stances=(), dismissed_code=())


def mended(finding: Finding, speaker: str, script: str | None) -> Finding:
    """Only its author may replace a script that works."""
    if not script or not script.strip() or script == finding.reproduction:
        return finding
    is_useless = finding.proof and finding.proof.status in ("broken", "not_reproduced")
    if speaker in finding.raised_by and (is_useless or finding.scripted_by in ("", speaker)):
        return finding._replace(reproduction=script, proof=None, scripted_by=speaker)
    return finding


def with_stance(finding: Finding, speaker: str, stance: Stance) -> Finding:
    return finding._replace(stances=tuple({**dict(finding.stances), speaker: stance}.items()))


def put(ledger: Ledger, finding: Finding) -> Ledger:
    return tuple(finding if other.id == finding.id else other for other in ledger)


def merged(old: Iterable[Evidence], new: Iterable[Evidence]) -> tuple[Evidence, ...]:
    return tuple({item.identity: item for item in (*old, *new)}.values())


def standing(ledger: Iterable[Finding]) -> list[Finding]:
    """Worst first."""
    return worst_first(finding for finding in ledger if finding.stands)
