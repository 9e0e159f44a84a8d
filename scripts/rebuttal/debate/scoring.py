"""What an answer does to the debate. The result is stored with it."""

from __future__ import annotations

from rebuttal.change.omissions import EXCLUDED
from rebuttal.debate import ending
from rebuttal.debate.state import Debate, could_read_nothing
from rebuttal.findings import ledger, raising, rulings
from rebuttal.findings.ledger import Sitting
from rebuttal.model.events import Answered
from rebuttal.model.findings import JUDGE, Finding, Ledger, Ruling
from rebuttal.model.log import Log
from rebuttal.model.replies import Critique, Judgement, Opening, Proposal
from rebuttal.text import one_line, some


def score(log: Log, answer: Answered) -> Answered | None:
    debate, reply = Debate(log), answer.reply
    sitting = _sitting(debate, answer)
    answer = answer._replace(must_restate=_must_restate(debate, answer))
    if isinstance(reply, Proposal):
        if answer.form == "empty" or (
            debate.is_sealed and not any(reply) and reply.findings is None
        ):
            return None
        answer = _proposal(debate, answer, reply, sitting)
    elif isinstance(reply, Judgement):
        return _judgement(debate, answer, reply, sitting)
    elif isinstance(reply, (Opening, Critique)):
        answer = _review(debate, answer, reply, sitting)

    then = Debate(log.plus(answer))
    if then.rounds and ending.needs_no_critique(then):
        answer = answer._replace(ledger=ledger.with_concessions(then.ledger))
    return answer._replace(outcome=None if then.unproved else ending.outcome(then))


def _sitting(debate: Debate, answer: Answered) -> Sitting:
    seat = answer.turn.seat
    material = debate.materials[0] if isinstance(answer.reply, Opening) else debate.material
    own = (finding for finding in debate.ledger if seat.speaker in finding.raised_by)
    shown = debate.ledger if seat.role == JUDGE else (*debate.ledger_at_step, *own)
    excluded = (item for item in material.coverage.skipped if item.reason == EXCLUDED)
    return Sitting(
        seat,
        max(answer.turn.round, 1),
        material.version if debate.start.is_review else "",
        debate.speakers,
        frozenset(number for finding in shown for number in (finding.id, *finding.joined)),
        material.parts,
        debate.last_number,
        frozenset(item.path for item in (*excluded, *material.coverage.unread)),
    )


def _must_restate(debate: Debate, answer: Answered) -> bool:
    earlier, reply = debate.latest.get(answer.turn.seat), answer.reply
    if not answer.provider or answer.turn.seat.role == JUDGE or (earlier and earlier.must_restate):
        return False
    if not debate.start.is_review:
        return answer.form == "mixed" and isinstance(reply, Critique)
    is_silent_on_it = isinstance(reply, Critique) and reply.change_is_ready is None
    agrees = isinstance(reply, Critique) and reply.verdict in ("AGREE", "UNKNOWN")
    return answer.form in ("prose", "mixed") or (
        answer.form == "structured" and agrees and is_silent_on_it
    )


def _proposal(debate: Debate, answer: Answered, reply: Proposal, sitting: Sitting) -> Answered:
    after = ledger.with_lapses(debate.ledger, debate.material.lapsed)
    after = rulings.with_responses(after, reply.answers, sitting)
    if debate.start.is_review or not answer.provider:
        after = raising.with_objections(after, reply.findings or (), sitting)
    answered = {ledger.identifier(response.id) for response in reply.answers}
    owed = ledger.owed_answers(debate.before(sitting.seat)) if debate.step == "response" else []
    warnings = [
        f"The proposer did not answer {number}." for number in owed if number not in answered
    ]
    return answer._replace(ledger=after, warnings=(*answer.warnings, *warnings))


def _judgement(debate: Debate, answer: Answered, reply: Judgement, sitting: Sitting) -> Answered:
    if debate.start.is_review and answer.form != "structured":
        unfit = "The judge's reply did not fit the schema, so it closes nothing."
        undecided = reply._replace(verdict="unresolved")
        return answer._replace(reply=undecided, warnings=(*answer.warnings, unfit))
    after = rulings.with_rulings(debate.ledger, reply.rulings, sitting)
    ruled = {ledger.identifier(ruling.id) for ruling in reply.rulings}
    skipped = [f.id for f in after if f.status == "open" and f.id not in ruled]
    warnings = [f"The judge did not rule on {number}." for number in skipped]
    warnings += _refusals(debate, reply.rulings, sitting, after)
    return answer._replace(ledger=after, warnings=(*answer.warnings, *warnings))


def _review(
    debate: Debate, answer: Answered, reply: Opening | Critique, sitting: Sitting
) -> Answered:
    if isinstance(reply, Opening) and not debate.start.is_review:
        return answer
    after, warnings = debate.ledger, []
    # A reply that must be restated can add to the ledger, but close nothing.
    if isinstance(reply, Critique) and answer.form == "structured" and not answer.must_restate:
        after = rulings.with_rulings(after, reply.rulings, sitting)
        if reply.verdict == "AGREE":
            ruled = (ruling.id for ruling in reply.rulings)
            after = rulings.with_agreement(after, debate.ledger_at_step, ruled, sitting)
        warnings = _refusals(debate, reply.rulings, sitting, after)
    after = raising.with_objections(after, reply.objections, sitting)
    if isinstance(reply, Critique):
        warnings += _doubts(debate, answer, reply, sitting)
    grounds = _grounds(after, reply, sitting)
    return answer._replace(ledger=after, grounds=grounds, warnings=(*answer.warnings, *warnings))


def _grounds(after: Ledger, reply: Opening | Critique, sitting: Sitting) -> tuple[str, ...]:
    """The serious findings behind this answer. A dismissed one counts if it is brought up again."""
    cited = [objection.same_as or "" for objection in reply.objections]
    cited += [ruling.id for ruling in reply.rulings] if isinstance(reply, Critique) else []
    brought_up = {
        *map(ledger.identifier, cited),
        *(objection.claim for objection in reply.objections),
    }

    def is_behind_it(finding: Finding) -> bool:
        if finding.status == "dismissed":
            return not brought_up.isdisjoint([finding.id, finding.claim])
        stance = finding.stance_of(speaker := sitting.seat.speaker)
        is_held = stance in ("accepted", "maintained") if stance else speaker in finding.raised_by
        return finding.stands and is_held and rulings.may_rule(finding, sitting)

    return tuple(finding.id for finding in after if finding.is_serious and is_behind_it(finding))


def _refusals(
    debate: Debate, given: tuple[Ruling, ...], sitting: Sitting, after: Ledger
) -> list[str]:
    ruled = [ledger.find(after, ruling.id) for ruling in given if ruling.ruling == "resolved"]
    return [
        f"{finding.id} was ruled resolved, but {why}, so it stands."
        for finding in ruled
        if finding and finding.stands and (why := rulings.why_unresolved(finding, sitting))
    ]


def _doubts(debate: Debate, answer: Answered, reply: Critique, sitting: Sitting) -> list[str]:
    number, doubts = answer.turn.round, []
    if answer.must_restate:
        doubts.append(f"A reply in round {number} did not fit the schema, and was asked for again.")
    elif answer.form == "empty":
        doubts.append(f"The reply in round {number} was empty. It counts as DISAGREE.")
    elif answer.form == "prose":
        doubts.append(f"The reply in round {number} was prose, so its objections are not tracked.")
    if strays := [r.id for r in reply.rulings if ledger.identifier(r.id) not in sitting.known]:
        doubts.append(f"Round {number} ruled on what was never raised: {one_line(some(strays))}.")
    turns = [turn for turn in (*debate.answers, answer) if turn.turn.seat == sitting.seat]
    if reply.verdict == "AGREE" and could_read_nothing(turns):
        doubts.append("The opponent agreed, but all its reads failed: the code was not inspected.")
    return doubts
