"""Builds the prompt of each turn.

A seat is told only what is new to it, and never which vendor's model is on the other side.
"""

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

Told = Union[Material, Answered]  # the events that a seat can be told about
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
        if latest and latest.must_restate:
            return self._restatement(usual, latest)
        return usual

    def _restatement(self, usual: Ask, misfit: Answered) -> Ask:
        """Asks again for a reply that did not fit the schema."""
        seat = usual.turn.seat
        own = [f for f in self.debate.before(seat) if f.stands and seat.speaker in f.raised_by]
        return usual._replace(
            tasks=("restate",),
            news=data("already_in_the_ledger", [self.entry(finding, seat) for finding in own]),
            recap=usual.recap + usual.news + data("your_reply", misfit.reply),
        )

    def judge(self) -> Ask:
        debate, seat = self.debate, Seat(JUDGE)
        shown = debate.log.sections
        if len(debate.material.parts) > 1:  # A change that had to be split does not fit whole.
            cited = _quoted_paths(debate.ledger)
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
        """The findings of a CLI proposer. Unlike the host's, they are not in the ledger."""
        return data("proposers_findings", reply.findings) if answer.provider else []

    def opening(self, reply: Opening) -> list[Passage]:
        return data("opponents_opening", reply)

    def entry(self, finding: Finding, seat: Seat) -> dict[str, object]:
        """A finding as this seat should see it. What it wrote itself is not repeated to it."""
        roles = {PROPOSER: "the proposer", seat.speaker: "you"}
        article = "another" if seat.role == OPPONENT else "the"
        other = f"{article} {self.opponents_title}"
        entry: dict[str, object] = {
            "id": finding.id,
            "severity": finding.severity,
            "status": finding.status,
            "claim": finding.claim,
            "raised_by": [roles.get(name, other) for name in finding.raised_by],
        }
        knows_the_details = finding.raised_by == (seat.speaker,) and not finding.is_carried_over
        if not knows_the_details:
            entry.update(failure=finding.failure, fix=finding.fix, evidence=finding.evidence)
            entry.update(reproduction=finding.reproduction)
        if proof := finding.proof:
            # A promised feature that is missing fails on the base too, but is no old fault.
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
        own = _answers_of(seat, history)
        if own and isinstance(own[-1].reply, Critique):
            task = "next_round" if is_readable_verdict(own[-1]) else "clarify"
            earlier, recent = _split_after(history, own[-1])
        else:
            # It has seen the first material and its opening, even if the proposal came sooner.
            task = "first_round"
            earlier = [history[0], *own]
            recent = [event for event in history[1:] if event not in own]

        to_rule_on = self._to_rule_on(seat, has_answered=bool(own))
        news = self._misquoted(seat) + self._transcript(seat, recent, _last_proposal(earlier))
        news += data("objections_to_rule_on", [self.entry(finding, seat) for finding in to_rule_on])
        news += self._others_findings(seat)
        news += dismissed(debate.ledger)
        recap = self.question() + self._transcript(seat, earlier)
        ask = self._ask(Turn(seat, "opponent", debate.rounds + 1), task, news, recap)
        return ask._replace(tasks=(*ask.tasks, "rulings")) if to_rule_on else ask

    def _to_rule_on(self, seat: Seat, *, has_answered: bool) -> list[Finding]:
        standing = [finding for finding in self.debate.before(seat) if finding.stands]
        if has_answered:
            return standing
        # On its first turn it must not see what those who read at the same time have raised.
        visible_ids = {finding.id for finding in self.debate.ledger_at_step}
        return [finding for finding in standing if finding.id in visible_ids]

    def _others_findings(self, seat: Seat) -> list[Passage]:
        """A mention of each finding that others rule on, so that it is not raised again."""
        own_ids = {finding.id for finding in self.debate.before(seat)}
        others = [f for f in self.debate.ledger_at_step if f.stands and f.id not in own_ids]
        return data(f"findings_before_other_{self.opponents_title}s", list(map(mention, others)))

    def _proposer(self, seat: Seat) -> Ask:
        debate, history = self.debate, self._history()
        turn = Turn(seat, "proposer", debate.rounds + 1)
        if debate.step == "views":
            return self._ask(turn, "propose", self.first_look(seat), [])
        own = _answers_of(seat, history)
        earlier, recent = _split_after(history, own[-1] if own else history[0])
        if len(own) < 2:  # The openings were kept from it until its proposal was in.
            openings = [event for event in earlier if _is_opening(event)]
            earlier = [event for event in earlier if not _is_opening(event)]
            recent = [*openings, *recent]
        standing = [self.entry(finding, seat) for finding in debate.before(seat) if finding.stands]
        news = self._misquoted(seat) + self._transcript(seat, recent)
        news += data("objections_to_answer", standing)
        recap = self.question() + self._transcript(seat, earlier)
        return self._ask(turn, "respond", news, recap)

    def _history(self) -> list[Told]:
        """The material and the answers so far, without the answers that had to be restated."""
        told = [
            event for event in self.debate.log.events if isinstance(event, (Material, Answered))
        ]
        return [event for event in told if isinstance(event, Material) or not event.must_restate]

    def _transcript(self, seat: Seat, events: Sequence[Told], proposal: str = "") -> list[Passage]:
        """What this seat may know of these events. It has `proposal`, so that is not repeated."""
        passages: list[Passage] = []
        for event in events:
            if isinstance(event, Material):
                passages += self._material(seat, event)
            elif _may_hear(seat, event):
                passages += self._speech(event, proposal)
                proposal = _last_proposal([event]) or proposal
        return passages

    def _material(self, seat: Seat, shown: Material) -> list[Passage]:
        """The seat's own part, and any change to a file that its findings quote."""
        cited = _quoted_paths(self.debate.before(seat))
        sections = []
        for section in shown.sections:
            is_cited_change = section.kind == "change" and section.name in cited
            if section.part in (0, seat.part) or is_cited_change:
                sections.append(section)
        return material(sections)

    def _speech(self, answer: Answered, known_proposal: str) -> list[Passage]:
        reply = answer.reply
        if isinstance(reply, Opening):
            return self.opening(reply)
        if isinstance(reply, Critique):
            return data("opponents_critique", reply)
        if not isinstance(reply, Proposal):
            return []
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
    entries = [{**mention(f), "reason": f.reason} for f in findings if f.status == "dismissed"]
    return data("dismissed_by_the_developer", entries)


def _quoted_paths(findings: Sequence[Finding]) -> set[str]:
    paths: set[str] = set()
    for finding in findings:
        paths.update(item.path for item in finding.evidence)
    return paths


def _answers_of(seat: Seat, history: list[Told]) -> list[Answered]:
    return [event for event in history if isinstance(event, Answered) and event.turn.seat == seat]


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


def _split_after(history: list[Told], last: Told) -> tuple[list[Told], list[Told]]:
    cut = next(index for index, event in enumerate(history) if event is last) + 1
    return history[:cut], history[cut:]
