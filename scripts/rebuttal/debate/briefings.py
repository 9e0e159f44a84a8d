"""What each seat is told: only what is new to it, and never a vendor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Union

from rebuttal.debate.state import Debate, is_readable_verdict
from rebuttal.model.events import Answered, Material
from rebuttal.model.findings import JUDGE, OPPONENT, PROPOSER, Evidence, Finding
from rebuttal.model.replies import Critique, Opening, Proposal
from rebuttal.model.turns import Seat, Turn
from rebuttal.model.values import every
from rebuttal.session.moves import Ask, Passage, data, material, question

Told = Union[Material, Answered]
_NO_FINDINGS = "I have read it, and found no fault."
_ONLY_FINDINGS = "I have read it. My findings are among the objections to rule on."


class Briefings:
    """Writes each seat's next question. The public methods are those that a protocol may vary."""

    opponents_title: ClassVar[str] = "opponent"
    demands: ClassVar[tuple[str, ...]] = ()  # keys of a reply that its schema leaves optional

    def __init__(self, debate: Debate) -> None:
        self.debate = debate

    def ask(self, seat: Seat) -> Ask:
        if seat.role == PROPOSER:
            usual = self._proposer(seat)
        elif self.debate.step == "views":
            usual = self._ask(Turn(seat, "opening", 0), "opening", self.first_look(seat), [])
        else:
            usual = self._critique(seat)
        latest = self.debate.latest.get(seat)
        if not latest or not latest.must_restate:
            return usual
        own = [f for f in self.debate.before(seat) if f.stands and seat.speaker in f.raised_by]
        return usual._replace(
            tasks=("restate",),
            news=data("already_in_the_ledger", [self.entry(finding, seat) for finding in own]),
            recap=usual.recap + usual.news + data("your_reply", latest.reply),
        )

    def judge(self) -> Ask:
        debate, seat = self.debate, Seat(JUDGE)
        shown = debate.log.sections
        if len(debate.material.parts) > 1:  # all of it would not fit
            cited = {item.path for finding in debate.ledger for item in finding.evidence}
            shown = [section for section in shown if not section.part or section.name in cited]
        entries = [
            {**self.entry(finding, seat), "reason": finding.reason, "answer": finding.answer}
            for finding in debate.ledger
        ]
        news = self.question() + material(shown) + data("proposal", debate.proposal)
        news += data("opponents_summary", debate.opponents_view) + data("ledger", entries)
        turn = Turn(seat, "judge", debate.rounds)
        return Ask(turn, "judge", ("judge_ledger",), news, [], is_fresh=True)

    def persona(self, seat: Seat) -> str:
        return seat.role

    def tasks(self, seat: Seat, task: str) -> tuple[str, ...]:
        return (task,)

    def offers_checks(self, seat: Seat) -> bool:
        return False

    def first_look(self, seat: Seat) -> list[Passage]:
        return self.question() + self._transcript(seat, self.debate.materials[:1])

    def question(self) -> list[Passage]:
        return question(self.debate.log)

    def proposers_findings(self, answer: Answered, reply: Proposal) -> list[Passage]:
        """Those that are not in the ledger, as the host's are."""
        return data("proposers_findings", reply.findings) if answer.provider else []

    def opening(self, reply: Opening) -> list[Passage]:
        return data("opponents_opening", reply)

    def entry(self, finding: Finding, seat: Seat) -> dict[str, object]:
        """A finding as this seat should see it. What it wrote itself is not repeated to it."""
        roles = {PROPOSER: "the proposer", seat.speaker: "you"}
        other = f"{'another' if seat.role == OPPONENT else 'the'} {self.opponents_title}"
        entry: dict[str, object] = {
            "id": finding.id,
            "severity": finding.severity,
            "status": finding.status,
            "claim": finding.claim,
            "raised_by": [roles.get(name, other) for name in finding.raised_by],
        }
        if finding.raised_by != (seat.speaker,) or finding.is_carried_over:
            entry.update(failure=finding.failure, fix=finding.fix, evidence=finding.evidence)
            entry.update(reproduction=finding.reproduction)
        if proof := finding.proof:
            is_neutral = finding.may_be_promised and proof.status == "pre_existing"
            status = "fails_before_and_after" if is_neutral else proof.status
            entry.update(proof={"status": status, "change": proof.change, "base": proof.base})
        if finding.other_claims:
            entry.update(other_claims=finding.other_claims)
        if finding.lapsed_dismissal:
            entry.update(the_developer_had_dismissed_it_because=finding.lapsed_dismissal)
        return entry

    def _ask(self, turn: Turn, task: str, news: list[Passage], recap: list[Passage]) -> Ask:
        persona, tasks = self.persona(turn.seat), self.tasks(turn.seat, task)
        return Ask(
            turn,
            persona,
            tasks,
            news,
            recap,
            demands=self.demands,
            offers_checks=self.offers_checks(turn.seat),
        )

    def _critique(self, seat: Seat) -> Ask:
        debate, history = self.debate, self._history()
        own = [e for e in history if isinstance(e, Answered) and e.turn.seat == seat]
        if own and isinstance(own[-1].reply, Critique):
            task = "next_round" if is_readable_verdict(own[-1]) else "clarify"
            earlier, recent = _split(history, own[-1])
        else:
            # It has seen the first material and its opening, even if the proposal came sooner.
            task, earlier = "first_round", [history[0], *own]
            recent = [event for event in history[1:] if event not in own]

        # Those who read at the same time do not see each other, so this is not the whole ledger.
        visible = {finding.id for finding in debate.ledger_at_step}
        mine = {finding.id: finding for finding in debate.before(seat)}
        to_rule_on = [f for f in mine.values() if f.stands and (f.id in visible or own)]
        others = [f for f in debate.ledger_at_step if f.stands and f.id not in mine]

        news = self._misquoted(seat) + self._transcript(seat, recent, _last_proposal(earlier))
        news += data("objections_to_rule_on", [self.entry(f, seat) for f in to_rule_on])
        news += data(f"findings_before_other_{self.opponents_title}s", list(map(mention, others)))
        news += dismissed(debate.ledger)
        recap = self.question() + self._transcript(seat, earlier)
        ask = self._ask(Turn(seat, "opponent", debate.rounds + 1), task, news, recap)
        return ask._replace(tasks=(*ask.tasks, "rulings")) if to_rule_on else ask

    def _proposer(self, seat: Seat) -> Ask:
        debate, history = self.debate, self._history()
        turn = Turn(seat, "proposer", debate.rounds + 1)
        if debate.step == "views":
            return self._ask(turn, "propose", self.first_look(seat), [])
        own = [e for e in history if isinstance(e, Answered) and e.turn.seat == seat]
        earlier, recent = _split(history, own[-1]) if own else (history[:1], history[1:])
        if len(own) < 2:  # the openings were kept from it until its proposal was in
            openings = [event for event in earlier if _is_opening(event)]
            earlier = [event for event in earlier if not _is_opening(event)]
            recent = [*openings, *recent]
        standing = [self.entry(finding, seat) for finding in debate.before(seat) if finding.stands]
        news = self._misquoted(seat) + self._transcript(seat, recent)
        news += data("objections_to_answer", standing)
        recap = self.question() + self._transcript(seat, earlier)
        return self._ask(turn, "respond", news, recap)

    def _history(self) -> list[Told]:
        return [
            event
            for event in self.debate.log.events
            if isinstance(event, Material)
            or (isinstance(event, Answered) and not event.must_restate)
        ]

    def _transcript(self, seat: Seat, events: Sequence[Told], proposal: str = "") -> list[Passage]:
        """As much of these events as is this seat's business. It already knows `proposal`."""
        passages: list[Passage] = []
        for event in events:
            if isinstance(event, Material):
                passages += self._material(seat, event)
            elif _may_hear(seat, event):
                passages += self._speech(event, proposal)
                proposal = _last_proposal([event]) or proposal
        return passages

    def _material(self, seat: Seat, shown: Material) -> list[Passage]:
        """Its own part, and changes to the files that its findings quote."""
        cited = {item.path for finding in self.debate.before(seat) for item in finding.evidence}
        return material(
            section
            for section in shown.sections
            if section.part in (0, seat.part)
            or (section.kind == "change" and section.name in cited)
        )

    def _speech(self, answer: Answered, known_proposal: str) -> list[Passage]:
        reply = answer.reply
        if isinstance(reply, Opening):
            return self.opening(reply)
        if not isinstance(reply, Proposal):
            return data("opponents_critique", reply) if isinstance(reply, Critique) else []
        text = "" if reply.proposal == known_proposal else reply.proposal
        if not reply.proposal and answer.turn.round == 1:
            text = _ONLY_FINDINGS if reply.findings else _NO_FINDINGS
        passages = data("proposal", text) + data("proposers_answers", reply.answers)
        return passages + self.proposers_findings(answer, reply)

    def _misquoted(self, seat: Seat) -> list[Passage]:
        latest = self.debate.latest.get(seat)
        quoted = every(Evidence, latest.reply if latest else ())
        return data("your_failed_quotations", [item for item in quoted if item.check != "verified"])


def mention(finding: Finding) -> dict[str, str]:
    place = finding.location.place if finding.location else ""
    return {"id": finding.id, "claim": finding.claim, "place": place}


def dismissed(findings: Sequence[Finding]) -> list[Passage]:
    told = [{**mention(f), "reason": f.reason} for f in findings if f.status == "dismissed"]
    return data("dismissed_by_the_developer", told)


def _may_hear(seat: Seat, answer: Answered) -> bool:
    """A seat hears its own part and the host. Opponents hear of each other only by the ledger."""
    speaker = answer.turn.seat
    if speaker.role == seat.role == OPPONENT:
        return speaker == seat
    is_the_host = speaker.role == PROPOSER and not answer.provider
    return speaker.part == seat.part or is_the_host


def _is_opening(event: Told) -> bool:
    return isinstance(event, Answered) and isinstance(event.reply, Opening)


def _last_proposal(events: Sequence[Told]) -> str:
    replies = [event.reply for event in events if isinstance(event, Answered)]
    texts = [reply.proposal for reply in replies if isinstance(reply, Proposal) and reply.proposal]
    return texts[-1] if texts else ""


def _split(history: list[Told], last: Answered) -> tuple[list[Told], list[Told]]:
    cut = next(index for index, event in enumerate(history) if event is last) + 1
    return history[:cut], history[cut:]
