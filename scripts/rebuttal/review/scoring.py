"""What an answer does to a review. It is stricter than a debate: only the schema counts."""

from __future__ import annotations

from dataclasses import replace

from rebuttal.change.omissions import EXCLUDED
from rebuttal.debate import scoring
from rebuttal.findings import ledger, raising, rulings
from rebuttal.findings.ledger import AnswerContext
from rebuttal.model.events import Answered
from rebuttal.model.findings import Finding
from rebuttal.model.replies import Critique, Judgement, Opening, Proposal
from rebuttal.review import ending
from rebuttal.review.state import Review


def score(review: Review, answer: Answered) -> Answered | None:
    reply, context = answer.reply, _context(review, answer)
    if isinstance(reply, Judgement):
        return _judgement(review, answer, reply, context)
    must_restate = _is_unfit(answer) and scoring.may_restate(review, answer)
    answer = replace(answer, must_restate=must_restate)
    if isinstance(reply, Proposal):
        if scoring.says_nothing(review, answer, reply):
            return None
        answer = scoring.proposal(review, answer, reply, context)
    elif isinstance(reply, Opening):
        raised = raising.with_objections(review.ledger, reply.objections, context)
        answer = _with_grounds(replace(answer, ledger=raised), reply, context)
    elif isinstance(reply, Critique):
        answer = _with_grounds(scoring.critique(review, answer, reply, context), reply, context)

    then = Review(review.log.plus(answer))
    if then.rounds and ending.needs_no_rulings(then):
        answer = replace(answer, ledger=ledger.with_concessions(then.ledger))
    return replace(answer, outcome=None if then.unproved else ending.outcome(then))


def _context(review: Review, answer: Answered) -> AnswerContext:
    material = review.materials[0] if isinstance(answer.reply, Opening) else review.material
    excluded = (item for item in material.coverage.skipped if item.reason == EXCLUDED)
    return scoring.context_of(review, answer)._replace(
        version=material.version,
        parts=material.parts,
        sent=frozenset(section.name for section in review.log.sections),
        has_promises=review.start.intent.promises_something,
        last_number=review.last_number,
        unshown=frozenset(item.path for item in (*excluded, *material.coverage.unread)),
    )


def _is_unfit(answer: Answered) -> bool:
    """Whether it leaves the schema, or agrees without saying if the change is ready."""
    reply = answer.reply
    if answer.form == "structured" and isinstance(reply, Critique):
        return reply.verdict in ("AGREE", "UNKNOWN") and reply.change_is_ready is None
    return answer.form in ("prose", "mixed")


def _judgement(
    review: Review, answer: Answered, reply: Judgement, context: AnswerContext
) -> Answered:
    if answer.form == "structured":
        return scoring.judgement(review, answer, reply, context)
    unfit = "The judge's reply did not fit the schema, so it closes nothing."
    undecided = reply._replace(verdict="unresolved")
    return replace(answer, reply=undecided, warnings=(*answer.warnings, unfit))


def _with_grounds(answer: Answered, reply: Opening | Critique, context: AnswerContext) -> Answered:
    """Records which serious findings a reviewer's answer rests on.

    If the user dismisses them all, that reviewer's "not ready" stops counting.
    """
    brought_up = {ledger.identifier(objection.same_as or "") for objection in reply.objections}
    brought_up |= {objection.claim for objection in reply.objections}
    if isinstance(reply, Critique):
        brought_up |= {ledger.identifier(ruling.id) for ruling in reply.rulings}

    def is_behind_it(finding: Finding) -> bool:
        if finding.status == "dismissed":
            return finding.id in brought_up or finding.claim in brought_up
        is_held = _holds(context.seat.speaker, finding)
        return finding.stands and is_held and rulings.may_rule(finding, context)

    serious = (finding for finding in answer.ledger or () if finding.is_serious)
    return replace(answer, grounds=tuple(f.id for f in serious if is_behind_it(f)))


def _holds(speaker: str, finding: Finding) -> bool:
    """A reviewer stands by its own finding until it rules otherwise."""
    if stance := finding.stance_of(speaker):
        return stance in ("accepted", "maintained")
    return speaker in finding.raised_by
