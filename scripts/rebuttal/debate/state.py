"""A debate's log, folded into where it stands.

It goes in steps. In each, some seats owe an answer, and they give it side by side:

    views      the proposer's, and each opponent's blind opening
    critique   the opponents whom the last step concerns
    response   the proposer; then a critique again
"""

from __future__ import annotations

from itertools import product
from typing import Literal, NamedTuple

from rebuttal.findings import ledger
from rebuttal.model.events import Answered, Dismissed, Event, Material, Proved, Resumed
from rebuttal.model.findings import JUDGE, OPPONENT, PROPOSER, Evidence, Finding, Ledger
from rebuttal.model.log import Log
from rebuttal.model.material import Section
from rebuttal.model.replies import Critique, Judgement, Opening, Proposal, Verdict
from rebuttal.model.turns import Seat
from rebuttal.model.values import every

Step = Literal["views", "critique", "response"]
_FURTHEST_FROM_AGREEMENT: tuple[Verdict, ...] = ("DISAGREE", "REVISE", "UNKNOWN", "AGREE")


class Position(NamedTuple):
    """All that a round can change. A round that changes none of it is a stalemate."""

    statuses: list[str]
    proposal: list[str]
    quotations: set[tuple[str, str]]
    file_changes: int
    attachments: set[str]


class Debate:
    """The state that results from replaying a log's events in order."""

    def __init__(self, log: Log) -> None:
        self.log, self.start = log, log.start
        self.host_seat = log.start.host.seat
        self.members = log.vs if len(log.vs) > 1 else [""]  # a lone opponent's seat has no name
        self.materials: list[Material] = []
        self.ledger: Ledger = ()
        self.answers: list[Answered] = []
        self.latest: dict[Seat, Answered] = {}
        self.has_read: dict[Seat, int] = {}  # how many of `materials` each has answered to
        self.rounds = 0  # finished critiques
        self.step: Step = "views"
        self.pending_seats: list[Seat] = []  # the seats that have yet to answer in this step
        self.said: list[Answered] = []  # the answers of this step
        self.last_said: list[Answered] = []  # the answers of the step before
        self.ledger_at_step: Ledger = ()  # the ledger as it was when this step began
        self.is_stalemate = False
        self.judges_asked = 0
        self._position: Position | None = None
        self._stale: set[str] = set()  # the ids of the findings whose scripts must run again
        for event in log.events:
            self._take(event)

    def _take(self, event: Event) -> None:
        if isinstance(event, Material):
            self._take_material(event)
        elif isinstance(event, Proved):
            self._take_proofs(event)
        elif isinstance(event, Dismissed):
            self._take_dismissal(event)
        elif isinstance(event, Resumed):
            self.host_seat = event.host_seat or self.host_seat
            if event.judge:
                self.judges_asked += 1
        elif isinstance(event, Answered):
            self._take_answer(event)

    def _take_material(self, material: Material) -> None:
        self.materials.append(material)
        self._stale = {finding.id for finding in self.ledger if self._is_stale(finding, material)}
        if len(self.materials) == 1:
            first_readers = self.opponents if self.start.terms.blind else []
            self._begin("views", self.proposers + first_readers)

    def _take_proofs(self, event: Proved) -> None:
        self.ledger = event.ledger
        self._stale -= set(event.ids)
        proved = [finding for finding in event.ledger if finding.id in event.ids]
        self.ledger_at_step = ledger.with_proofs(self.ledger_at_step, proved)

    def _take_dismissal(self, event: Dismissed) -> None:
        self.ledger = event.ledger
        if shown := ledger.find(self.ledger_at_step, event.id):
            self.ledger_at_step = ledger.with_dismissal(
                self.ledger_at_step, shown, event.reason, ()
            )

    def _is_stale(self, finding: Finding, material: Material) -> bool:
        """Whether its script has yet to run on this version."""
        if material.snapshot:
            return not finding.proof or finding.proof.tree != material.snapshot.tree
        # Without a diff, nothing tells whether the files have changed.
        return finding.id in self._stale or bool(material.changed) or not self.start.scope.target

    def _take_answer(self, answer: Answered) -> None:
        seat = answer.turn.seat
        if answer.ledger is not None:
            self.ledger = answer.ledger
        self.answers.append(answer)
        self.latest[seat] = answer
        if answer.must_restate or seat.role == JUDGE:
            return
        self.has_read[seat] = 1 if isinstance(answer.reply, Opening) else len(self.materials)
        self.said.append(answer)
        self.pending_seats = [other for other in self.pending_seats if not _is_for(answer, other)]
        if not self.pending_seats:
            self._end_step()

    def _end_step(self) -> None:
        if self.step == "critique":
            self._end_round()
        else:
            self._begin("critique", self._next_critics())

    def _next_critics(self) -> list[Seat]:
        concerned = [seat for seat in self.opponents if self._concerns(seat)]
        return [seat for seat in concerned or self.opponents if self.can_speak(seat)]

    def _begin(self, step: Step, owing: list[Seat]) -> None:
        self.step, self.pending_seats, self.ledger_at_step = step, owing, self.ledger
        self.last_said, self.said = self.said, []

    def _end_round(self) -> None:
        self.rounds += 1
        position = self._current_position()
        # A round whose verdict could not be read says nothing about a stalemate.
        is_readable = all(map(is_readable_verdict, self.said))
        self.is_stalemate = is_readable and position == self._position
        self._position = position if is_readable else None
        self._begin("response", self._next_responders())

    def _current_position(self) -> Position:
        replies = [answer.reply for answer in self.answers]
        sections = every(Section, [material.sections for material in self.materials])
        return Position(
            statuses=[finding.status for finding in self.ledger],
            proposal=self.proposal.split(),
            quotations={item.identity for item in every(Evidence, replies)},
            file_changes=len([material for material in self.materials if material.changed]),
            attachments={section.text for section in sections if section.kind == "attachment"},
        )

    def _next_responders(self) -> list[Seat]:
        """The proposers of the parts that are still in dispute, or else the first one."""
        parts = {finding.part for finding in self.ledger if finding.status == "open"}
        if not parts:
            parts = {seat.part for seat in self.opponents if not self.agrees(seat)}
        return [seat for seat in self.proposers if seat.part in parts] or self.proposers[:1]

    def _concerns(self, seat: Seat) -> bool:
        """Whether this opponent has anything to read or to rule on."""
        if not self.agrees(seat) or self.has_news_for(seat):
            return True
        has_changed = self.materials[self.has_read[seat] - 1].version != self.material.version
        mine = self.before(seat)
        return bool(ledger.blocking(mine) or (has_changed and ledger.standing(mine)))

    @property
    def material(self) -> Material:
        return self.materials[-1] if self.materials else Material()

    @property
    def opponents(self) -> list[Seat]:
        parts = range(1, len(self.material.parts) + 1)
        return [Seat(OPPONENT, member, part) for part, member in product(parts, self.members)]

    @property
    def proposers(self) -> list[Seat]:
        parts = len(self.material.parts) if self.host_seat == "cli" else 1
        return [Seat(PROPOSER, part=part) for part in range(1, parts + 1)]

    @property
    def speakers(self) -> frozenset[str]:
        return frozenset(seat.speaker for seat in self.opponents)

    @property
    def proposals(self) -> list[Proposal]:
        return [answer.reply for answer in self.answers if isinstance(answer.reply, Proposal)]

    @property
    def proposal(self) -> str:
        """The latest proposal of each part. An answer without one keeps the one before."""
        by_part = {
            answer.turn.seat.part: answer.reply.proposal
            for answer in self.answers
            if isinstance(answer.reply, Proposal) and answer.reply.proposal
        }
        return "\n\n".join(dict.fromkeys(by_part[part] for part in sorted(by_part)))

    @property
    def is_sealed(self) -> bool:
        """Until the proposer has spoken, nobody may learn what the opponents think."""
        return not self.proposals

    @property
    def shown_ledger(self) -> Ledger:
        return self.ledger_at_step if self.is_sealed else self.ledger

    @property
    def awaits_hosts_view(self) -> bool:
        return self.is_sealed and self.host_seat == "host" and not self.log.outcome

    @property
    def standing(self) -> list[Finding]:
        """The findings that are open or accepted, worst first. None are shown while sealed."""
        return [] if self.is_sealed else ledger.standing(self.ledger)

    @property
    def judgements(self) -> list[Judgement]:
        return [answer.reply for answer in self.answers if isinstance(answer.reply, Judgement)]

    @property
    def awaits_judge(self) -> bool:
        return len(self.judgements) < self.judges_asked

    @property
    def unproved(self) -> list[Finding]:
        """The findings whose scripts have not run on the files as they are."""
        return [finding for finding in self.ledger if self._needs_a_run(finding)]

    def _needs_a_run(self, finding: Finding) -> bool:
        if not finding.reproduction or finding.regressed:  # A regression's check is run instead.
            return False
        if not finding.stands and finding.status != "resolved":  # A fix can come undone.
            return False
        return not finding.proof or finding.id in self._stale

    @property
    def verdict(self) -> Verdict | None:
        has_one = self.rounds or self.log.outcome == "consensus"
        return self.verdict_of(self.opponents) if has_one else None

    def latest_of(self, seats: list[Seat]) -> list[Answered]:
        """The latest answer of each of these seats that has given one."""
        return [self.latest[seat] for seat in seats if seat in self.latest]

    def verdict_of(self, seats: list[Seat]) -> Verdict | None:
        """The harshest of these seats' latest verdicts."""
        verdicts = {self.verdict_in(answer) for answer in self.latest_of(seats)}
        return next((verdict for verdict in _FURTHEST_FROM_AGREEMENT if verdict in verdicts), None)

    def verdict_in(self, answer: Answered) -> Verdict | None:
        return answer.reply.verdict if isinstance(answer.reply, Critique) else None

    @property
    def opponents_view(self) -> str:
        replies = [answer.reply for answer in self.latest_of(self.opponents)]
        return "\n\n".join(reply.summary for reply in replies if isinstance(reply, Critique))

    def agrees(self, seat: Seat) -> bool:
        return self.verdict_of([seat]) == "AGREE"

    def can_speak(self, seat: Seat) -> bool:
        """Whether this opponent may be given another turn."""
        return True

    def has_news_for(self, seat: Seat) -> bool:
        """Whether files of its part have changed since it answered."""
        unread = self.materials[self.has_read.get(seat, 0) :]
        sections = every(Section, [material.sections for material in unread])
        return any(section.part == seat.part and section.kind != "note" for section in sections)

    def before(self, seat: Seat) -> list[Finding]:
        """The findings that this seat answers or rules on."""
        arguable = [finding for finding in self.ledger if not finding.regressed]
        if seat.role == PROPOSER and self.host_seat == "host":
            return arguable
        in_its_part = [finding for finding in arguable if finding.part == seat.part]
        if seat.role == PROPOSER:
            return in_its_part
        return [f for f in in_its_part if seat.speaker in ledger.who_may_rule(f, self.speakers)]


def _is_for(answer: Answered, seat: Seat) -> bool:
    """Whether this is the answer that the seat owes. The host answers for every part at once."""
    is_hosts_proposal = answer.turn.seat.role == PROPOSER and not answer.provider
    if is_hosts_proposal:
        return seat.role == PROPOSER
    return seat == answer.turn.seat


def is_readable_verdict(answer: Answered) -> bool:
    if isinstance(answer.reply, Critique):
        return answer.form != "empty" and answer.reply.verdict != "UNKNOWN"
    return answer.form in ("structured", "mixed")


def could_read_nothing(turns: list[Answered]) -> bool:
    """Whether a seat tried to read files, and never once could."""
    attempts = [turn.could_read for turn in turns if turn.could_read is not None]
    return bool(attempts) and not any(attempts)
