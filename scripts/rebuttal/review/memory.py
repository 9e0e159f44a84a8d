"""What a branch's next review takes over from its last one, and the user's dismissals."""

from __future__ import annotations

import json

from rebuttal.debate.state import Debate
from rebuttal.errors import Json, UsageError
from rebuttal.findings import ledger
from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Dismissed, Material, Recalled, Routed, Started
from rebuttal.model.findings import OPPONENT, Finding
from rebuttal.model.log import Log
from rebuttal.model.replies import Proposal
from rebuttal.model.settings import Settings
from rebuttal.paths import stamp
from rebuttal.providers import PROVIDERS
from rebuttal.review import readiness
from rebuttal.session import answers, control
from rebuttal.session import arguments as given
from rebuttal.session.caller import Caller
from rebuttal.session.session import Session
from rebuttal.store.mapping import as_json
from rebuttal.text import digest, one_line, some


def key(start: Started) -> str:
    """Finds a branch's reviews in the store's index."""
    return f"review\n{start.root}\n{start.branch}"


def last_review(caller: Caller, start: Started) -> Debate | None:
    found = caller.store.newest(1, subject=key(start))
    return Debate(control.observe(caller.session(found[0]))) if found else None


def fingerprint(log: Log, material: Material, move: Proposal, settings: Settings) -> str:
    """Of everything that bears on a review, but for the changed files themselves."""
    options = log.start._replace(host_model="", cwd=None, target=None, warnings=())
    seats = [(r.seat, r.reviewer, r.model, r.reasoning) for r in log.all(Routed)]
    configurations = [stamp(provider.configuration()) for provider in PROVIDERS.values()]
    attached = [section for section in material.sections if section.kind == "attachment"]
    return digest(json.dumps(as_json([options, settings, seats, configurations, attached, move])))


def can_stand_in(last: Debate, start: Started, material: Material) -> bool:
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


def recall(last: Debate, new: Debate, checker: Checker) -> Recalled:
    """What stands or was dismissed, with its quotations looked up anew."""
    # A reviewer goes by its name on a panel, and as the opponent when it sits alone.
    then, now = (
        {r.reviewer: r.seat.speaker for r in debate.log.all(Routed) if r.seat.role == OPPONENT}
        for debate in (last, new)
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


def dismiss(caller: Caller, session: Session, log: Log, arguments: Json) -> None:
    if not (reason := given.text(arguments, "reason", [])):
        raise UsageError("A dismissal needs a reason, which later reviewers are told.")
    findings = Debate(log).shown_ledger if log.start.kind == "debate" else ()
    finding = ledger.find(findings, arguments["id"])
    if not finding or finding.status in ("resolved", "withdrawn"):
        standing = some(f.id for f in findings if f.stands) or "none"
        wrong = one_line(arguments["id"], 60)
        raise UsageError(f'No finding "{wrong}" stands in this session. These do: {standing}.')
    with session.workspace(log, caller.settings, latest=True) as space:
        checker = Checker(space, ())
        newest = last_review(caller, log.start) if log.start.fingerprint else None
        # The user may be looking at an older review of the branch than the one that counts.
        for session_id in dict.fromkeys([log.id, newest.log.id if newest else log.id]):
            _record(caller, caller.session(session_id), finding, reason, checker)


def _record(caller: Caller, session: Session, seen: Finding, reason: str, checker: Checker) -> None:
    with caller.store.transaction():
        findings = Debate(session.log()).ledger
        finding = ledger.find(findings, seen.id)
        if finding and seen.claim in (finding.claim, *finding.other_claims):
            code = answers.quoted_code(finding, checker)
            after = ledger.with_dismissal(findings, finding, reason, code)
            session.append(Dismissed(after, finding.id, reason))
            caller.wake(session)
