"""What an answer does to the debate. The result is stored with it."""

from __future__ import annotations

from dataclasses import replace

from rebuttal.debate import ending
from rebuttal.debate.state import Debate, could_read_nothing
from rebuttal.findings import ledger, raising, rulings
from rebuttal.findings.ledger import AnswerContext
from rebuttal.model.events import Answered
from rebuttal.model.findings import JUDGE, Ledger, Ruling
from rebuttal.model.replies import Critique, Judgement, Proposal
from rebuttal.text import one_line, some


def score(debate: Debate, answer: Answered) -> Answered | None:
    """The answer with the ledger and the outcome that follow from it, or None if it is empty."""
    reply, context = answer.reply, context_of(debate, answer)
    if isinstance(reply, Judgement):
        return judgement(debate, answer, reply, context)
    if isinstance(reply, Proposal):
        if says_nothing(debate, answer, reply):
            return None
        # A CLI's findings go to the opponent as they are. Only the host's enter the ledger.
        counted = reply._replace(findings=None) if answer.provider else reply
        answer = proposal(debate, answer, counted, context)
    elif isinstance(reply, Critique):
        must_restate = answer.form == "mixed" and may_restate(debate, answer)
        answer = critique(debate, replace(answer, must_restate=must_restate), reply, context)
    afterwards = Debate(debate.log.plus(answer))
    if afterwards.unproved:  # The debate cannot end before the scripts have run.
        return replace(answer, outcome=None)
    return replace(answer, outcome=ending.outcome(afterwards))


def context_of(debate: Debate, answer: Answered) -> AnswerContext:
    seat = answer.turn.seat
    own = (finding for finding in debate.ledger if seat.speaker in finding.raised_by)
    shown = debate.ledger if seat.role == JUDGE else (*debate.ledger_at_step, *own)
    return AnswerContext(
        seat,
        round=max(answer.turn.round, 1),
        opponents=debate.speakers,
        known=ledger.all_ids(shown),
        parts=debate.material.parts,
    )


def may_restate(debate: Debate, answer: Answered) -> bool:
    """A CLI is asked to restate an answer once, and the host never."""
    earlier = debate.latest.get(answer.turn.seat)
    return bool(answer.provider) and not (earlier and earlier.must_restate)


def says_nothing(debate: Debate, answer: Answered, reply: Proposal) -> bool:
    """Whether the reply is empty. Only after the first does an empty proposal mean "unchanged"."""
    return answer.form == "empty" or (debate.is_sealed and reply == Proposal())


def proposal(debate: Debate, answer: Answered, reply: Proposal, context: AnswerContext) -> Answered:
    after = ledger.with_lapses(debate.ledger, debate.material.lapsed)
    after = rulings.with_responses(after, reply.answers, context)
    after = raising.with_objections(after, reply.findings or (), context)
    answered = {ledger.identifier(response.id) for response in reply.answers}
    owed = ledger.owed_answers(debate.before(context.seat)) if debate.step == "response" else []
    skipped = [number for number in owed if number not in answered]
    warnings = [f"The proposer did not answer {number}." for number in skipped]
    return replace(answer, ledger=after, warnings=(*answer.warnings, *warnings))


def judgement(
    debate: Debate, answer: Answered, reply: Judgement, context: AnswerContext
) -> Answered:
    after = rulings.with_rulings(debate.ledger, reply.rulings, context)
    ruled = {ledger.identifier(ruling.id) for ruling in reply.rulings}
    skipped = [f.id for f in after if f.status == "open" and f.id not in ruled]
    warnings = [f"The judge did not rule on {number}." for number in skipped]
    warnings += _refusals(reply.rulings, context, after)
    return replace(answer, ledger=after, warnings=(*answer.warnings, *warnings))


def critique(debate: Debate, answer: Answered, reply: Critique, context: AnswerContext) -> Answered:
    after, warnings = debate.ledger, []
    # A reply that must be restated can add to the ledger, but close nothing.
    if answer.form == "structured" and not answer.must_restate:
        after = rulings.with_rulings(after, reply.rulings, context)
        if reply.verdict == "AGREE":
            ruled = (ruling.id for ruling in reply.rulings)
            after = rulings.with_agreement(after, debate.ledger_at_step, ruled, context)
        warnings = _refusals(reply.rulings, context, after)
    after = raising.with_objections(after, reply.objections, context)
    warnings += _doubts(debate, answer, reply, context)
    return replace(answer, ledger=after, warnings=(*answer.warnings, *warnings))


def _refusals(given: tuple[Ruling, ...], context: AnswerContext, after: Ledger) -> list[str]:
    """A warning for each ruling of "resolved" that the rules did not allow."""
    warnings = []
    for ruling in given:
        finding = ledger.find(after, ruling.id)
        if ruling.ruling != "resolved" or not finding or not finding.stands:
            continue
        if reason := rulings.why_unresolved(finding, context):
            warnings.append(f"{finding.id} was ruled resolved, but {reason}, so it stands.")
    return warnings


def _doubts(debate: Debate, answer: Answered, reply: Critique, context: AnswerContext) -> list[str]:
    """A warning for each reason not to take this critique at face value."""
    number, doubts = answer.turn.round, []
    if answer.must_restate:
        doubts.append(f"A reply in round {number} did not fit the schema, and was asked for again.")
    elif answer.form == "empty":
        doubts.append(f"The reply in round {number} was empty. It counts as DISAGREE.")
    elif answer.form == "prose":
        doubts.append(f"The reply in round {number} was prose, so its objections are not tracked.")
    unknown = [r.id for r in reply.rulings if ledger.identifier(r.id) not in context.known]
    if unknown:
        doubts.append(f"Round {number} ruled on what was never raised: {one_line(some(unknown))}.")
    own_answers = [each for each in (*debate.answers, answer) if each.turn.seat == context.seat]
    if reply.verdict == "AGREE" and could_read_nothing(own_answers):
        doubts.append("The opponent agreed, but all its reads failed: the code was not inspected.")
    return doubts
