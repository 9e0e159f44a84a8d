"""What each seat is told: only what is new to it, and never a vendor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Union

from rebuttal.debate.state import Debate, is_readable_verdict
from rebuttal.model.events import Answered, Material
from rebuttal.model.findings import JUDGE, OPPONENT, PROPOSER, Evidence, Finding
from rebuttal.model.replies import Critique, Opening, Proposal
from rebuttal.model.turns import Seat, Turn
from rebuttal.model.values import every
from rebuttal.session.moves import Ask, Passage, data, material, question

Told = Union[Material, Answered]
_NO_FINDINGS = "I have reviewed it, and found no fault."
_ONLY_FINDINGS = "I have reviewed it. My findings are among the objections to rule on."
_REVIEW_KEYS = ("objections", "findings", "change_is_ready")


def ask(debate: Debate, seat: Seat) -> Ask:
    if seat.role == PROPOSER:
        usual = _proposer(debate, seat)
    else:
        usual = _opening(debate, seat) if debate.step == "views" else _critique(debate, seat)
    usual = usual._replace(demands=_REVIEW_KEYS if debate.start.is_review else ())
    latest = debate.latest.get(seat)
    if not latest or not latest.must_restate:
        return usual
    own = [f for f in debate.before(seat) if f.stands and seat.speaker in f.raised_by]
    return usual._replace(
        tasks=("restate",),
        news=data("already_in_the_ledger", [_entry(finding, seat) for finding in own]),
        recap=usual.recap + usual.news + data("your_reply", latest.reply),
    )


def _task(debate: Debate, name: str, seat: Seat) -> tuple[str, ...]:
    """The task. Whoever first sees the change in a review is also told what a review is."""
    is_first_look = seat not in debate.has_read
    return ("review", name) if debate.start.is_review and is_first_look else (name,)


def _first_look(debate: Debate, seat: Seat) -> list[Passage]:
    recalled = [finding for finding in debate.ledger_at_step if finding.round == 0]
    earlier = [_entry(f, seat) for f in recalled if f.stands and f.part == seat.part]
    news = question(debate.log) + _transcript(debate, seat, debate.materials[:1])
    return news + data("standing_from_the_last_review", earlier) + _dismissed(recalled)


def _opening(debate: Debate, seat: Seat) -> Ask:
    tasks = _task(debate, "review_opening" if debate.start.is_review else "opening", seat)
    return Ask(Turn(seat, "opening", 0), "opponent", tasks, _first_look(debate, seat), [])


def _critique(debate: Debate, seat: Seat) -> Ask:
    history = _history(debate)
    own = [e for e in history if isinstance(e, Answered) and e.turn.seat == seat]
    if own and isinstance(own[-1].reply, Critique):
        task = "next_round" if is_readable_verdict(own[-1]) else "clarify"
        earlier, recent = _split(history, own[-1])
    else:
        # It has seen the first material and its opening, even if the proposal was stored sooner.
        task, earlier = "first_round", [history[0], *own]
        recent = [event for event in history[1:] if event not in own]
    known = [
        e.reply.proposal
        for e in earlier
        if isinstance(e, Answered) and isinstance(e.reply, Proposal)
    ]
    mine = debate.before(seat)
    # Not the whole ledger: those who read at the same time do not see each other.
    others = [f for f in debate.ledger_at_step if f.stands and f.id not in {m.id for m in mine}]
    visible = {finding.id for finding in debate.ledger_at_step}
    to_rule_on = [_entry(f, seat) for f in mine if f.stands and (f.id in visible or own)]
    news = _misquoted(debate, seat) + _transcript(debate, seat, recent, known)
    news += data("objections_to_rule_on", to_rule_on)
    news += data("findings_before_other_reviewers", [_mention(finding) for finding in others])
    news += _dismissed(debate.ledger)
    recap = question(debate.log) + _transcript(debate, seat, earlier)
    tasks = _task(debate, task, seat) + ("rulings",) * bool(to_rule_on)
    return Ask(Turn(seat, "opponent", debate.rounds + 1), "opponent", tasks, news, recap)


def _proposer(debate: Debate, seat: Seat) -> Ask:
    turn = Turn(seat, "proposer", debate.rounds + 1)
    if debate.step == "views":
        task = "review_proposal" if debate.start.is_review else "propose"
        return Ask(turn, "proposer", _task(debate, task, seat), _first_look(debate, seat), [])
    history = _history(debate)
    own = [e for e in history if isinstance(e, Answered) and e.turn.seat == seat]
    earlier, recent = _split(history, own[-1]) if own else (history[:1], history[1:])
    if len(own) < 2:  # the openings were kept from it until its proposal was in
        openings = [e for e in earlier if isinstance(e, Answered) and isinstance(e.reply, Opening)]
        earlier, recent = (
            [event for event in earlier if event not in openings],
            [*openings, *recent],
        )
    standing = [_entry(finding, seat) for finding in debate.before(seat) if finding.stands]
    news = _misquoted(debate, seat) + _transcript(debate, seat, recent)
    news += data("objections_to_answer", standing)
    recap = question(debate.log) + _transcript(debate, seat, earlier)
    return Ask(turn, "proposer", ("respond",), news, recap)


def judge(debate: Debate) -> Ask:
    seat = Seat(JUDGE)
    cited = {item.path for finding in debate.ledger for item in finding.evidence}
    is_split = len(debate.material.parts) > 1  # then all of it would not fit
    shown = [s for s in debate.log.sections if not is_split or not s.part or s.name in cited]
    entries = [{**_entry(f, seat), "reason": f.reason, "answer": f.answer} for f in debate.ledger]
    news = question(debate.log) + material(shown) + data("proposal", debate.proposal)
    news += data("opponents_summary", debate.opponents_view) + data("ledger", entries)
    return Ask(
        Turn(seat, "judge", debate.rounds), "judge", ("judge_ledger",), news, [], is_fresh=True
    )


def _history(debate: Debate) -> list[Told]:
    return [
        event
        for event in debate.log.events
        if isinstance(event, Material) or (isinstance(event, Answered) and not event.must_restate)
    ]


def _split(history: list[Told], last: Answered) -> tuple[list[Told], list[Told]]:
    cut = next(index for index, event in enumerate(history) if event is last) + 1
    return history[:cut], history[cut:]


def _transcript(
    debate: Debate, seat: Seat, events: Sequence[Told], known_proposals: Sequence[str] = ()
) -> list[Passage]:
    """As much of these events as is this seat's business."""
    cited = {item.path for finding in debate.before(seat) for item in finding.evidence}
    proposal = next(filter(None, reversed(known_proposals)), "")
    passages: list[Passage] = []
    for event in events:
        if isinstance(event, Material):
            passages += material(
                section
                for section in event.sections
                if section.part in (0, seat.part)
                or (section.kind == "change" and section.name in cited)
            )
            continue
        reply, speaker = event.reply, event.turn.seat
        is_nearby = speaker.part == seat.part or (speaker.role == PROPOSER and not event.provider)
        if not is_nearby or (speaker.role == seat.role == OPPONENT and speaker != seat):
            continue
        if isinstance(reply, Proposal):
            passages += data("proposal", reply.proposal != proposal and reply.proposal)
            if not reply.proposal and event.turn.round == 1:
                passages += data("proposal", _ONLY_FINDINGS if reply.findings else _NO_FINDINGS)
            passages += data("proposers_answers", reply.answers)
            passages += data(
                "proposers_findings",
                not debate.start.is_review and event.provider and reply.findings,
            )
            proposal = reply.proposal or proposal
        elif isinstance(reply, Opening):
            in_ledger = debate.start.is_review
            passages += data(
                "opponents_opening", reply._replace(objections=()) if in_ledger else reply
            )
        elif isinstance(reply, Critique):
            passages += data("opponents_critique", reply)
    return passages


def _entry(finding: Finding, seat: Seat) -> dict[str, object]:
    """A finding as this seat should see it. What it wrote itself is not repeated to it."""
    roles = {PROPOSER: "the proposer", seat.speaker: "you"}
    other = "another reviewer" if seat.role == OPPONENT else "a reviewer"
    entry: dict[str, object] = {
        "id": finding.id,
        "severity": finding.severity,
        "status": finding.status,
        "claim": finding.claim,
        "raised_by": [roles.get(name, other) for name in finding.raised_by],
    }
    if finding.raised_by != (seat.speaker,) or finding.round == 0:
        entry.update(failure=finding.failure, fix=finding.fix, evidence=finding.evidence)
        entry.update(reproduction=finding.reproduction)
    if proof := finding.proof:
        entry.update(proof={"status": proof.status, "change": proof.change, "base": proof.base})
    return entry


def _mention(finding: Finding) -> dict[str, str]:
    place = finding.location.place if finding.location else ""
    return {"id": finding.id, "claim": finding.claim, "place": place}


def _dismissed(findings: Sequence[Finding]) -> list[Passage]:
    told = [{**_mention(f), "reason": f.reason} for f in findings if f.status == "dismissed"]
    return data("dismissed_by_the_developer", told)


def _misquoted(debate: Debate, seat: Seat) -> list[Passage]:
    latest = debate.latest.get(seat)
    quoted = every(Evidence, latest.reply if latest else ())
    return data("your_failed_quotations", [item for item in quoted if item.check != "verified"])
