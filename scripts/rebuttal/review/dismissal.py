"""The user's decision to set a finding aside."""

from __future__ import annotations

from rebuttal.debate.protocol import DebateProtocol
from rebuttal.errors import UsageError
from rebuttal.findings import ledger
from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Dismissed
from rebuttal.model.findings import Finding
from rebuttal.review import memory
from rebuttal.session import answers
from rebuttal.session import arguments as given
from rebuttal.session.caller import Caller
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import Session
from rebuttal.text import one_line, some


def dismiss(caller: Caller, session: Session, protocol: Protocol, number: str, reason: str) -> None:
    reason = given.text("reason", reason, [])
    if not reason:
        raise UsageError("A dismissal needs a reason, which later reviewers are told.")
    finding, log = _find(protocol, number), protocol.log
    # The user judged the code that was reviewed, so the dismissal lapses if that has changed since.
    with session.workspace(log, caller.settings) as space:
        checker = Checker(space, ())
        _record(caller, session, finding, reason, checker)
        # They may be looking at an older review of the branch than the one that counts.
        if space.root and log.start.fingerprint:
            newest = memory.last_review(caller, space.root, log.start.scope.branch)
            if newest and newest.log.id != log.id:
                _record(caller, caller.session(newest.log.id), finding, reason, checker)


def _find(protocol: Protocol, number: str) -> Finding:
    findings = protocol.state.shown_ledger if isinstance(protocol, DebateProtocol) else ()
    finding = ledger.find(findings, number)
    if not finding or finding.status in ("resolved", "withdrawn"):
        standing = some(f.id for f in findings if f.stands) or "none"
        wrong = one_line(number, 60)
        raise UsageError(f'No finding "{wrong}" stands in this session. These do: {standing}.')
    return finding


def _record(caller: Caller, session: Session, seen: Finding, reason: str, checker: Checker) -> None:
    with caller.store.transaction():
        protocol = session.protocol()
        assert isinstance(protocol, DebateProtocol)
        findings = protocol.state.ledger
        finding = ledger.find(findings, seen.id)
        if finding and seen.claim in (finding.claim, *finding.other_claims):
            code = answers.quoted_code(finding, checker)
            after = ledger.with_dismissal(findings, finding, reason, code)
            session.append(Dismissed(after, finding.id, reason, checker.tree))
            caller.wake(session)
