"""What a branch's next review takes over from its last one."""

from __future__ import annotations

import json
from dataclasses import replace

from rebuttal.findings import ledger
from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Recalled, Routed, Started
from rebuttal.model.findings import OPPONENT, Finding
from rebuttal.model.replies import Proposal
from rebuttal.model.settings import Settings
from rebuttal.paths import stamp
from rebuttal.providers import PROVIDERS
from rebuttal.review import readiness
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.review.state import Review
from rebuttal.session import answers, control
from rebuttal.session.caller import Caller
from rebuttal.store.mapping import as_json
from rebuttal.text import digest


def key(start: Started) -> str:
    """Finds a branch's reviews in the store's index."""
    return f"review\n{start.place.root}\n{start.scope.branch}"


def last_review(caller: Caller, start: Started) -> Review | None:
    found = caller.store.newest(1, subject=key(start))
    return Review(control.observe(caller.session(found[0])).log) if found else None


def with_fingerprint(review: ReviewProtocol, move: Proposal, settings: Settings) -> ReviewProtocol:
    """Marks everything that bears on a review, but for the changed files themselves."""
    log, start = review.log, review.log.start
    options = replace(
        start,
        host=start.host._replace(model=""),
        place=start.place._replace(cwd=None),
        scope=start.scope._replace(target=None),
        warnings=(),
    )
    seats = [(r.seat, r.reviewer, r.model, r.reasoning) for r in log.all(Routed)]
    configurations = [stamp(provider.configuration()) for provider in PROVIDERS.values()]
    attached = [section for section in log.sections if section.kind == "attachment"]
    mark = digest(json.dumps(as_json([options, settings, seats, configurations, attached, move])))
    return ReviewProtocol(log.starting(replace(start, fingerprint=mark)))


def can_stand_in(last: Review, new: Review) -> bool:
    start, material = new.start, new.material
    then = last.material
    is_same = (then.target, then.version, then.coverage) == (
        material.target,
        material.version,
        material.coverage,
    )
    # `verify` saw a fix that has since been undone.
    has_stale_proof = any(f.stands and f.proof and f.proof.status == "fixed" for f in last.ledger)
    is_whole = bool(last.log.outcome) and not readiness.gaps(last)
    return (
        is_same and is_whole and last.start.fingerprint == start.fingerprint and not has_stale_proof
    )


def recall(last: Review, new: Review, checker: Checker) -> Recalled:
    """What stands or was dismissed, with its quotations looked up anew."""
    # A reviewer goes by its name on a panel, and as the opponent when it sits alone.
    then, now = (
        {r.reviewer: r.seat.speaker for r in review.log.all(Routed) if r.seat.role == OPPONENT}
        for review in (last, new)
    )
    names = {speaker: now[reviewer] for reviewer, speaker in then.items() if reviewer in now}
    # Choosing other files is no edit, and so can resolve nothing.
    is_unedited = last.material.whole_version == new.material.whole_version
    versions = {last.material.version: new.material.version} if is_unedited else {}

    def carried(finding: Finding) -> Finding:
        evidence = tuple(map(checker.check, finding.evidence))
        return finding._replace(
            round=0,
            version=versions.get(finding.version, finding.version),
            scripted_by=names.get(finding.scripted_by, finding.scripted_by),
            evidence=evidence,
            raised_by=tuple(dict.fromkeys(names.get(name, name) for name in finding.raised_by)),
            part=ledger.part_of(evidence, new.material.parts, 1),
            answer=finding.answer if finding.is_conceded else None,
            stances=tuple(
                (names.get(n, n), said) for n, said in finding.stances if said != "resolved"
            ),
        )

    kept = [f for f in last.shown_ledger if f.stands or f.status == "dismissed"]
    lapsed = answers.lapsed(kept, checker)
    number = max(last.last_number, ledger.last_number(last.ledger))
    return Recalled(ledger.with_lapses(tuple(map(carried, kept)), lapsed), last.log.id, number)
