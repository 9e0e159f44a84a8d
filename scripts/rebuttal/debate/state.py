"""A debate's log, folded into where it stands.

It goes in steps. In each, some seats owe an answer, and they give it side by side:

    views      the proposer's, and each reviewer's blind opening
    critique   the reviewers whom the last step concerns
    response   the proposer; then a critique again
"""

from __future__ import annotations

from typing import Literal, NamedTuple

from rebuttal.findings import ledger
from rebuttal.model.events import Answered, Dismissed, Event, Material, Proved, Recalled, Resumed
from rebuttal.model.findings import JUDGE, OPPONENT, PROPOSER, Evidence, Finding, Ledger
from rebuttal.model.log import Log
from rebuttal.model.replies import Critique, Judgement, Opening, Proposal, Verdict
from rebuttal.model.turns import Seat
from rebuttal.model.values import every

Step = Literal["views", "critique", "response"]
_FURTHEST_FROM_AGREEMENT: tuple[Verdict, ...] = ("DISAGREE", "REVISE", "UNKNOWN", "AGREE")


class Position(NamedTuple):
    """All that a round can move. One that moves none of it is a stalemate."""

    statuses: list[str]
    proposal: list[str]
    quotations: set[tuple[str, str]]
    file_changes: int
    attachments: set[str]


class Debate:
    def __init__(self, log: Log) -> None:
        self.log, self.start = log, log.start
        self.host_seat = log.start.host_seat
        self.members = log.vs if len(log.vs) > 1 else [""]
        self.materials: list[Material] = []
        self.ledger: Ledger = ()
        self.last_number = 0  # of the findings of the branch's earlier reviews
        self.answers: list[Answered] = []
        self.latest: dict[Seat, Answered] = {}
        self.has_read: dict[Seat, int] = {}  # how many of `materials` each has answered to
        self.rounds = 0  # finished critiques
        self.step: Step = "views"
        self.owing: list[Seat] = []
        self.said: list[Answered] = []  # in this step
        self.last_said: list[Answered] = []  # in the step before
        self.ledger_at_step: Ledger = ()
        self.is_stalemate = False
        self.judges_asked = 0
        self._position: Position | None = None
        self._stale: set[str] = set()
        for event in log.events:
            self._take(event)

    def _take(self, event: Event) -> None:
        if isinstance(event, Material):
            self.materials.append(event)
            # Without a diff, nothing tells whether the files have changed.
            if event.changed or not self.start.target:
                self._stale = {finding.id for finding in self.ledger}
            if len(self.materials) == 1:
                self._begin("views", self.proposers + self.reviewers * self.start.blind)
        elif isinstance(event, Recalled):
            self.ledger = self.ledger_at_step = event.ledger
            self.last_number, self._stale = event.last_number, {f.id for f in event.ledger}
        elif isinstance(event, Proved):
            self.ledger = event.ledger
            self._stale -= set(event.ids)
        elif isinstance(event, Dismissed):
            self.ledger = event.ledger
            if shown := ledger.find(self.ledger_at_step, event.id):
                self.ledger_at_step = ledger.with_dismissal(
                    self.ledger_at_step, shown, event.reason, ()
                )
        elif isinstance(event, Resumed):
            self.host_seat = event.host_seat or self.host_seat
            self.judges_asked += event.judge
        elif isinstance(event, Answered):
            self._hear(event)

    def _hear(self, answer: Answered) -> None:
        seat = answer.turn.seat
        self.ledger = self.ledger if answer.ledger is None else answer.ledger
        self.answers.append(answer)
        self.latest[seat] = answer
        if answer.must_restate or seat.role == JUDGE:
            return
        self.has_read[seat] = 1 if isinstance(answer.reply, Opening) else len(self.materials)
        self.said.append(answer)
        speaks_for_all = seat.role == PROPOSER and not answer.provider  # the host has no parts
        self.owing = [
            s for s in self.owing if s != seat and not (speaks_for_all and s.role == PROPOSER)
        ]
        if self.owing:
            return
        if self.step == "critique":
            self._end_round()
        else:
            concerned = [seat for seat in self.reviewers if self._concerns(seat)]
            able = [seat for seat in concerned or self.reviewers if not self.is_out(seat)]
            self._begin("critique", able)

    def _begin(self, step: Step, owing: list[Seat]) -> None:
        self.step, self.owing, self.ledger_at_step = step, owing, self.ledger
        self.last_said, self.said = self.said, []

    def _end_round(self) -> None:
        self.rounds += 1
        position = Position(
            [finding.status for finding in self.ledger],
            self.proposal.split(),
            {item.identity for answer in self.answers for item in every(Evidence, answer.reply)},
            sum(bool(material.changed) for material in self.materials),
            {s.text for m in self.materials for s in m.sections if s.kind == "attachment"},
        )
        is_readable = all(map(is_readable_verdict, self.said))
        self.is_stalemate = is_readable and position == self._position
        self._position = position if is_readable else None
        parts = {finding.part for finding in self.ledger if finding.status == "open"}
        parts = parts or {seat.part for seat in self.reviewers if not self.agrees(seat)}
        self._begin(
            "response", [s for s in self.proposers if s.part in parts] or self.proposers[:1]
        )

    def _concerns(self, seat: Seat) -> bool:
        """Whether this reviewer has anything to read or to rule on."""
        if not self.agrees(seat) or self.has_news_for(seat):
            return True
        if self.step == "views" and not self.has_sent_findings:
            return True  # whatever the proposer found is in its prose
        has_changed = self.materials[self.has_read[seat] - 1].version != self.material.version
        return any(
            (finding.status == "open" and (finding.is_serious or finding.round == 0))
            or (finding.stands and (has_changed or (finding.round == 0 and not self.rounds)))
            for finding in self.before(seat)
        )

    @property
    def material(self) -> Material:
        return self.materials[-1] if self.materials else Material()

    @property
    def reviewers(self) -> list[Seat]:
        parts = range(1, len(self.material.parts) + 1)
        return [Seat(OPPONENT, member, part) for part in parts for member in self.members]

    @property
    def proposers(self) -> list[Seat]:
        parts = len(self.material.parts) if self.host_seat == "cli" else 1
        return [Seat(PROPOSER, part=part) for part in range(1, parts + 1)]

    @property
    def speakers(self) -> frozenset[str]:
        return frozenset(seat.speaker for seat in self.reviewers)

    @property
    def proposals(self) -> list[Proposal]:
        return [answer.reply for answer in self.answers if isinstance(answer.reply, Proposal)]

    @property
    def proposal(self) -> str:
        """As it stands. An answer with an empty one keeps the one before."""
        by_part = {
            answer.turn.seat.part: answer.reply.proposal
            for answer in self.answers
            if isinstance(answer.reply, Proposal) and answer.reply.proposal
        }
        return "\n\n".join(dict.fromkeys(by_part[part] for part in sorted(by_part)))

    @property
    def is_sealed(self) -> bool:
        """Until the proposer has spoken, nobody may learn what the reviewers think."""
        return not self.proposals and not self.has_nothing_to_read

    @property
    def shown_ledger(self) -> Ledger:
        return self.ledger_at_step if self.is_sealed else self.ledger

    @property
    def awaits_hosts_view(self) -> bool:
        return self.is_sealed and self.host_seat == "host" and not self.log.outcome

    @property
    def has_nothing_to_read(self) -> bool:
        """Whether every file of the change was left out, so that no turn is worth taking."""
        kinds = {section.kind for section in self.materials[0].sections} if self.materials else {""}
        return self.start.is_review and kinds.isdisjoint(("diff", "new_file", "file"))

    @property
    def has_sent_findings(self) -> bool:
        return any(proposal.findings is not None for proposal in self.proposals)

    @property
    def judgements(self) -> list[Judgement]:
        return [answer.reply for answer in self.answers if isinstance(answer.reply, Judgement)]

    @property
    def awaits_judge(self) -> bool:
        return len(self.judgements) < self.judges_asked

    @property
    def unproved(self) -> list[Finding]:
        """The scripts that have not run on the files as they are. A fix can come undone."""
        return [
            finding
            for finding in self.ledger
            if finding.reproduction
            and (finding.stands or finding.status == "resolved")
            and (not finding.proof or finding.id in self._stale)
        ]

    @property
    def verdict(self) -> Verdict | None:
        has_one = self.rounds or self.log.outcome == "consensus"
        return self.verdict_of(self.reviewers) if has_one else None

    def verdict_of(self, seats: list[Seat]) -> Verdict | None:
        """The harshest of their latest. An opening that says "ready" is an AGREE."""
        verdicts: set[Verdict] = set()
        for seat in filter(self.latest.__contains__, seats):
            answer = self.latest[seat]
            if isinstance(answer.reply, Critique):
                verdicts.add(answer.reply.verdict)
            elif self.start.is_review:
                readable: Verdict = "AGREE" if self.agrees(seat) else "REVISE"
                verdicts.add(readable if answer.form == "structured" else "UNKNOWN")
        return next((verdict for verdict in _FURTHEST_FROM_AGREEMENT if verdict in verdicts), None)

    @property
    def opponents_view(self) -> str:
        replies = (self.latest[seat].reply for seat in self.reviewers if seat in self.latest)
        return "\n\n".join(reply.summary for reply in replies if isinstance(reply, Critique))

    def agrees(self, seat: Seat) -> bool:
        answer = self.latest.get(seat)
        if answer and isinstance(answer.reply, Opening):
            is_ready = answer.form == "structured" and bool(answer.reply.change_is_ready)
            return self.start.is_review and is_ready
        return bool(
            answer and isinstance(answer.reply, Critique) and answer.reply.verdict == "AGREE"
        )

    def is_out(self, seat: Seat) -> bool:
        """A reviewer that could not restate its answer is not worth another turn."""
        answer = self.latest.get(seat)
        is_unfit = answer and answer.form in ("prose", "mixed") and not answer.must_restate
        return bool(self.start.is_review and is_unfit and answer and answer.provider)

    def has_news_for(self, seat: Seat) -> bool:
        """Whether files of its part have changed since it answered."""
        unread = self.materials[self.has_read.get(seat, 0) :]
        return any(s.part == seat.part and s.kind != "note" for m in unread for s in m.sections)

    def before(self, seat: Seat) -> list[Finding]:
        """The findings that this seat answers or rules on."""
        if seat.role == PROPOSER:
            return [f for f in self.ledger if f.part == seat.part or self.host_seat == "host"]
        return [
            finding
            for finding in self.ledger
            if finding.part == seat.part and seat.speaker in ledger.rulers(finding, self.speakers)
        ]


def is_readable_verdict(answer: Answered) -> bool:
    if isinstance(answer.reply, Critique):
        return answer.form != "empty" and answer.reply.verdict != "UNKNOWN"
    return answer.form in ("structured", "mixed")


def could_read_nothing(turns: list[Answered]) -> bool:
    """Whether a seat tried to read files, and never once could."""
    return {turn.could_read for turn in turns} - {None} == {False}
