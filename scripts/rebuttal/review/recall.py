"""What a review takes over from the one before it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rebuttal.change import whereabouts
from rebuttal.change.freezing import FrozenChange
from rebuttal.change.workspace import Workspace
from rebuttal.errors import UsageError
from rebuttal.findings import ledger, proofs
from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Recalled, Routed
from rebuttal.model.findings import OPPONENT, Evidence, Finding, Parked
from rebuttal.model.values import every, with_every
from rebuttal.review import freshness
from rebuttal.review.memory import History
from rebuttal.review.state import Review
from rebuttal.review.strays import Stray
from rebuttal.session import answers
from rebuttal.session.session import Session

_MARKS = 50  # of the lines by which a parked finding knows its work again
_CLOSED_CLAIMS = 50  # that a branch remembers


def recall(
    known: History, session: Session, last: Review, new: Review, space: Workspace
) -> Recalled:
    """What stands or was dismissed in `last`, whose `session` this is, as it is in the new tree."""
    change = space.change
    assert change
    checker = Checker(space, new.log.sections)
    edited = freshness.differing(session, last.log, change) or []

    returned = come_back(last, change)
    parked = [entry for entry in last.parked if entry.finding not in returned]
    leaving = _without_renamed(_leaving(known, last, change, checker), session, last, change)
    gone = [entry.finding for entry in leaving]
    staying = [finding for finding in last.remembered if finding not in gone]

    undone, holding = _undone_and_holding(_fixes(last, change), checker)
    reopened = list(map(_in_doubt, undone))
    retried = _worth_another_run(holding, edited, change)

    findings = _following_renames([*returned, *staying, *reopened, *retried], session, last, change)
    carried = tuple(_carried(finding, last, new, checker, edited) for finding in findings)
    return Recalled(
        ledger=ledger.with_lapses(carried, answers.lapsed(carried, checker)),
        session_id=last.log.id,
        last_number=max(last.last_number, ledger.last_number(last.ledger)),
        parked=(*parked, *leaving),
        fixed=tuple(holding),
        closed_claims=_closed_claims(last),
    )


def with_strays(
    recalled: Recalled | None, strays: Sequence[Stray], new: Review, space: Workspace
) -> Recalled | None:
    """Other branches number their findings for themselves, so each of these gets a new id."""
    if not strays:
        return recalled
    recalled = recalled or Recalled(ledger=(), session_id="", last_number=0)
    checker = Checker(space, new.log.sections)
    adopted = []
    for number, (finding, source) in enumerate(strays, recalled.last_number + 1):
        carried = _carried(finding, source, new, checker, edited=[])
        adopted.append(carried._replace(id=f"O{number}", joined=()))
    return replace(
        recalled,
        ledger=(*recalled.ledger, *adopted),
        last_number=recalled.last_number + len(adopted),
    )


def _fixes(last: Review, change: FrozenChange) -> list[Finding]:
    """The serious findings that were resolved in this change. A new base starts a new list."""
    if not last.log.target or last.log.target.base != change.base:
        return []
    resolved = [finding for finding in last.ledger if finding.status == "resolved"]
    earlier = [f for f in last.fixed_earlier if not ledger.find(last.ledger, f.id)]
    return [*earlier, *(finding for finding in resolved if finding.is_serious)]


def _undone_and_holding(
    fixes: list[Finding], checker: Checker
) -> tuple[list[Finding], list[Finding]]:
    undone = [fix for fix in fixes if _may_be_undone(fix, checker)]
    return undone, [fix for fix in fixes if fix not in undone]


def _may_be_undone(finding: Finding, checker: Checker) -> bool:
    """Whether these are the files on which its script failed, or its quoted code is back."""
    if finding.proof and proofs.failure_on(checker.tree, finding.proof.runs):
        return True
    quotation = finding.location
    if not quotation:
        return False
    was_gone, now = not quotation.is_found, checker.check(quotation)
    return was_gone and now.is_found and not now.removed


def _in_doubt(finding: Finding) -> Finding:
    """A working script runs again, and reopens its finding if it fails. Else a reviewer decides."""
    if finding.is_fixed and not finding.regressed:
        return finding
    return ledger.reopened(finding, "Its fix seems to have been undone.")


def _worth_another_run(
    fixes: list[Finding], edited: list[str], change: FrozenChange
) -> list[Finding]:
    """An edit can bring a bug back in other words, which only its script would recognise."""
    edited_in_place = change.trees.entries(change.tree).keys() & edited

    def is_worth_it(fix: Finding) -> bool:
        has_script = bool(fix.proof and fix.proof.has_failed) and not fix.regressed
        return has_script and any(quotation.path in edited_in_place for quotation in fix.evidence)

    return list(filter(is_worth_it, fixes))


def _closed_claims(last: Review) -> tuple[str, ...]:
    closed = [f.claim for f in last.ledger if f.is_serious and f not in last.remembered]
    return tuple(dict.fromkeys([*last.closed_earlier, *closed]))[-_CLOSED_CLAIMS:]


def _without_renamed(
    leaving: list[Parked], session: Session, last: Review, change: FrozenChange
) -> list[Parked]:
    """If a file that a finding quotes has a new name, its lines only seem to have left."""
    followed = _following_renames([entry.finding for entry in leaving], session, last, change)
    return [entry for entry, now in zip(leaving, followed) if now == entry.finding]


def _following_renames(
    findings: list[Finding], session: Session, last: Review, change: FrozenChange
) -> list[Finding]:
    """The findings, with each quotation in the file that has its code now."""
    quoted = {quotation.path for quotation in every(Evidence, findings)}
    if not last.log.snapshot or quoted <= change.trees.entries(change.tree).keys():
        return findings
    try:
        patches = change.trees.borrowing(session.trees).patches(last.log.snapshot.tree, change.tree)
    except UsageError:  # Git has dropped part of the earlier tree.
        return findings
    new_names = {patch.old_path: patch.path for patch in patches}

    def renamed(quotation: Evidence) -> Evidence:
        return quotation._replace(path=new_names.get(quotation.path, quotation.path))

    return [with_every(Evidence, renamed, finding) for finding in findings]


def come_back(review: Review, change: FrozenChange) -> list[Finding]:
    """The review's parked findings whose work is in this change again."""
    here = whereabouts.lines_done_in(change)
    return [entry.finding for entry in review.parked if not here.isdisjoint(entry.lines)]


def _leaving(known: History, last: Review, change: FrozenChange, checker: Checker) -> list[Parked]:
    """The findings whose work has gone into a stash or to another branch."""
    if not last.remembered:
        return []
    reviewed = whereabouts.shown_in(last.log.sections)
    lines = whereabouts.lines_of(reviewed)
    found = whereabouts.search(change, reviewed, last.start.scope.branch)
    has_all_left = lines.isdisjoint(whereabouts.lines_done_in(change))
    if not has_all_left:
        return _leaving_with_their_files(last.remembered, found, checker)
    places = [work.place for work in found]
    if continuation := known.continuation(last):
        places.append(whereabouts.branch_as_place(continuation.start.scope.branch))
    if not places:
        return []
    return [_parked(finding, places[0], lines) for finding in last.remembered]


def _leaving_with_their_files(
    findings: list[Finding], found: list[whereabouts.Elsewhere], checker: Checker
) -> list[Parked]:
    """Where only part of the work has left, a finding goes with the code that it quotes."""
    by_file = {work.path: work for work in found}
    leaving = []
    for finding in findings:
        quotation = finding.location
        if quotation and quotation.path in by_file:
            now, work = checker.check(quotation), by_file[quotation.path]
            if (now.is_found, now.removed) != (quotation.is_found, quotation.removed):
                leaving.append(_parked(finding, work.place, work.lines))
    return leaving


def _parked(finding: Finding, place: str, lines: set[str]) -> Parked:
    return Parked(finding, place, tuple(sorted(lines)[:_MARKS]))


def _carried(
    finding: Finding, last: Review, new: Review, checker: Checker, edited: list[str]
) -> Finding:
    """The finding with its quotations looked up anew, and its reviewers under their new names."""
    names = _renamings(last, new)
    evidence = tuple(map(checker.check, finding.evidence))
    version, proof = finding.version, finding.proof
    # Choosing other files is no edit, and so can resolve nothing.
    is_same_tree = last.log.snapshot and last.log.snapshot.tree == checker.tree
    if is_same_tree and version == last.material.version:
        version = new.material.version
    if not last.log.snapshot and last.material.version == new.material.version:
        proof = proofs.with_tree(proof, checker.tree)
    return finding._replace(
        round=0,
        version=version,
        proof=proof,
        was_edited=finding.was_edited or any(item.path in edited for item in evidence),
        scripted_by=names.get(finding.scripted_by, finding.scripted_by),
        evidence=evidence,
        raised_by=tuple(dict.fromkeys(names.get(name, name) for name in finding.raised_by)),
        part=ledger.part_of(evidence, new.material.parts, 1),
        answer=finding.answer if finding.is_conceded else None,
        stances=tuple((names.get(n, n), said) for n, said in finding.stances if said != "resolved"),
    )


def _renamings(last: Review, new: Review) -> dict[str, str]:
    """A reviewer goes by its name on a panel, and as the opponent when it sits alone."""
    then, now = _speakers(last), _speakers(new)
    return {speaker: now[reviewer] for reviewer, speaker in then.items() if reviewer in now}


def _speakers(review: Review) -> dict[str, str]:
    """The name under which each ruling reviewer speaks in the ledger."""
    routings = [routed for routed in review.log.all(Routed) if routed.seat.role == OPPONENT]
    return {routed.reviewer: routed.seat.speaker for routed in routings}
