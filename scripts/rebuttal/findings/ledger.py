"""The ledger of both sides' findings.

A finding is never deleted, and it is never closed just because nobody mentions it.
"""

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


class AnswerContext(NamedTuple):
    """The context of one answer: who gives it, in which round, and what they were shown."""

    seat: Seat
    round: int
    version: str = ""  # of the files that it was shown; empty outside a review
    opponents: frozenset[str] = frozenset()
    known: frozenset[str] = frozenset()  # the ids that it was shown; any other is a guess
    parts: Sequence[Sequence[str]] = ()
    last_number: int = 0
    unshown: frozenset[str] = frozenset()  # source of the change that no reviewer was given
    sent: frozenset[str] | None = None  # the files that were sent; None outside a review
    has_promises: bool = False  # whether the change comes with a task or a plan


def identifier(text: str) -> str:
    """A finding's id in its usual form, such as O1 for "o1", "#1" or "objection 1"."""
    number = re.fullmatch(r"(?i)\W*(?:o(?:bjection)?)?\W*(\d{1,6})\W*", text)
    return f"O{int(number[1])}" if number else text


def find(ledger: Ledger, typed: str) -> Finding | None:
    number = identifier(typed)
    return next((f for f in ledger if number == f.id or number in f.joined), None)


def last_number(ledger: Ledger) -> int:
    return max((int(finding_id[1:]) for finding_id in all_ids(ledger)), default=0)


def all_ids(findings: Iterable[Finding]) -> frozenset[str]:
    """The findings' own ids, and those of the duplicates that were merged into them."""
    ids: set[str] = set()
    for finding in findings:
        ids.update((finding.id, *finding.joined))
    return frozenset(ids)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: WORST_FIRST.index(finding.severity))


def blocking(ledger: Iterable[Finding]) -> list[Finding]:
    """The open blockers and major findings, which stand in the way of consensus."""
    return [finding for finding in ledger if finding.status == "open" and finding.is_serious]


def owed_answers(ledger: Iterable[Finding]) -> list[str]:
    """The ids of the findings that the proposer must accept or rebut."""
    return [finding.id for finding in blocking(ledger) if PROPOSER not in finding.raised_by]


def who_may_rule(finding: Finding, reviewers: frozenset[str]) -> frozenset[str]:
    """Who may rule on a finding: the reviewers who raised it and still hold it, or else all."""
    holders = (name for name in finding.raised_by if finding.stance_of(name) != "withdrawn")
    return reviewers.intersection(holders) or reviewers


def part_of(evidence: Iterable[Evidence], parts: Sequence[Sequence[str]], otherwise: int) -> int:
    """The number of the part of a split change that holds the first quoted file."""
    for item in evidence:
        for number, paths in enumerate(parts, start=1):
            if item.path in paths:
                return number
    return otherwise


def find_if_shown(ledger: Ledger, typed: str | None, context: AnswerContext) -> Finding | None:
    """The finding with this id, provided that the speaker was shown it."""
    return find(ledger, typed) if typed and identifier(typed) in context.known else None


def settled(finding: Finding, context: AnswerContext) -> Finding:
    """The finding with the status that its stances add up to. It closes only if they all agree."""
    stances = _deciding_stances(finding, context)
    if stances == {"withdrawn"}:
        return finding._replace(status="withdrawn")
    if stances == {"resolved"}:
        return finding._replace(status="resolved")
    if stances and stances <= {"accepted", "resolved"} and finding.is_conceded:
        return finding._replace(status="accepted")
    return finding._replace(status="open")


def _deciding_stances(finding: Finding, context: AnswerContext) -> set[Stance | None]:
    """The stances of those who decide the finding. None stands for one who has not spoken."""
    if context.seat.role == JUDGE:
        return {finding.stance_of(JUDGE)}
    if all(finding.stance_of(name) == "withdrawn" for name in finding.raised_by):
        return {"withdrawn"}
    deciders = who_may_rule(finding, context.opponents)
    stances = {finding.stance_of(name) for name in deciders}
    if deciders.isdisjoint(finding.raised_by):
        stances.discard(None)  # None of them raised it, so only those who have spoken count.
    # Someone who raised it still holds it, so another's withdrawal is only a disagreement.
    return {"disputed" if stance == "withdrawn" else stance for stance in stances}


def with_concessions(ledger: Ledger) -> Ledger:
    """Accept each open finding that the proposer concedes, since nobody is left to disagree."""
    for finding in ledger:
        if finding.status == "open" and finding.is_conceded:
            ledger = put(ledger, finding._replace(status="accepted"))
    return ledger


def with_proofs(ledger: Ledger, proved: Iterable[Finding]) -> Ledger:
    """Store the scripts' new results. A result never closes a finding, but it can reopen one."""
    for tested in proved:
        finding = find(ledger, tested.id)
        if not finding or finding.reproduction != tested.reproduction:
            continue  # The script was replaced while it ran.
        doubt = _doubt_of_a_fix(finding.proof, tested.proof)
        if finding.status == "resolved" and doubt:
            finding = reopened(finding, doubt)
        ledger = put(ledger, finding._replace(proof=tested.proof))
    return ledger


def _doubt_of_a_fix(earlier: Proof | None, now: Proof | None) -> str:
    """Why a resolved finding must be reopened after this run, or "" if it need not be."""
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
    """Reopen the dismissed findings with these ids."""
    reason = "Its dismissal lapsed, because the quoted code has changed."
    lapsed_ids = set(lapsed)
    for finding in ledger:
        if finding.id in lapsed_ids and finding.status == "dismissed":
            ledger = put(ledger, reopened(finding, reason))
    return ledger


def reopened(finding: Finding, reason: str) -> Finding:
    if finding.status == "dismissed":
        finding = finding._replace(lapsed_dismissal=finding.reason)
    return finding._replace(status="open", reason=reason, stances=(), dismissed_code=())


def with_script(finding: Finding, speaker: str, script: str | None) -> Finding:
    """The finding with the speaker's new script, if the speaker may replace the old one.

    Anyone who raised the finding may replace a useless script. One that works may be replaced only
    by its author.
    """
    if not script or not script.strip() or script == finding.reproduction:
        return finding
    is_useless = finding.proof and finding.proof.status in ("broken", "not_reproduced")
    may_replace = is_useless or finding.scripted_by in ("", speaker)
    if speaker in finding.raised_by and may_replace:
        return finding._replace(reproduction=script, proof=None, scripted_by=speaker)
    return finding


def with_stance(finding: Finding, speaker: str, stance: Stance) -> Finding:
    stances = dict(finding.stances)
    stances[speaker] = stance
    return finding._replace(stances=tuple(stances.items()))


def put(ledger: Ledger, finding: Finding) -> Ledger:
    return tuple(finding if other.id == finding.id else other for other in ledger)


def merged(old: Iterable[Evidence], new: Iterable[Evidence]) -> tuple[Evidence, ...]:
    return tuple({item.identity: item for item in (*old, *new)}.values())


def standing(ledger: Iterable[Finding]) -> list[Finding]:
    """The findings that are open or accepted, worst first."""
    return worst_first(finding for finding in ledger if finding.stands)
