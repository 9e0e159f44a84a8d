"""Checks an answer and stores it. Every answer comes through here, a CLI's or the host's."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Answered
from rebuttal.model.findings import Check, Evidence, Finding, Objection, Response, Ruling
from rebuttal.model.replies import Reply
from rebuttal.model.values import every, with_every
from rebuttal.privacy import masking
from rebuttal.session.session import Session
from rebuttal.text import one_line, some


def checked(answer: Answered, checker: Checker) -> Answered:
    """The answer with its quotations checked and its secrets masked."""
    reply = _masked(with_every(Evidence, checker.check, answer.reply))
    failed = [
        f"{one_line(item.place, 120)} ({item.check})"
        for item in every(Evidence, reply)
        if not item.is_found
    ]
    warnings = answer.warnings
    # A warning about a blind opening would give it away before the host has written its own view.
    if failed and answer.turn.shape != "opening":
        speaker = answer.turn.seat.member or f"the {answer.turn.seat.role}"
        warnings += (f"Quotations by {speaker} failed their check: {some(failed, 10)}.",)
    return replace(answer, reply=reply, warnings=warnings, tree=checker.tree)


def _masked(reply: Reply) -> Reply:
    """The reply without its secrets.

    Scripts are masked less strictly: one that logs in with "[masked]" would fail, and so seem to
    prove its finding.
    """
    scripts = {objection.reproduction for objection in every(Objection, reply)}
    scripts |= {response.reproduction for response in every(Response, reply)}
    scripts |= {ruling.reproduction for ruling in every(Ruling, reply)}
    scripts |= {check.script for check in every(Check, reply)}
    return with_every(str, lambda text: masking.mask(text, spare_words=text in scripts), reply)


def record(session: Session, answer: Answered) -> bool:
    """Store the answer. Returns False if the protocol takes it for no answer at all."""
    with session.store.transaction():
        scored = session.protocol().score(answer)
        if scored:
            session.append(scored)
    return bool(scored)


def quoted_code(finding: Finding, checker: Checker) -> tuple[str, ...]:
    """Hashes of the lines that a finding quotes. A dismissal holds while they stay the same."""
    return tuple(map(checker.mark, finding.evidence))


def lapsed(ledger: Iterable[Finding], checker: Checker) -> tuple[str, ...]:
    """The ids of the dismissed findings whose quoted code has changed."""
    ids = []
    for finding in ledger:
        if finding.status != "dismissed":
            continue
        # Quotations that were added after the dismissal do not count.
        code_now = quoted_code(finding, checker)[: len(finding.dismissed_code)]
        if code_now != finding.dismissed_code:
            ids.append(finding.id)
    return tuple(ids)
