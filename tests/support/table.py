"""Plays the consensus protocol on a log in memory, with no store, process or file."""

import functools
import json

from rebuttal.findings import ledger
from rebuttal.model.events import Answered, Dismissed, Finished, Material, Proved, Resumed, Started
from rebuttal.model.findings import Evidence
from rebuttal.model.log import Log
from rebuttal.model.material import Coverage, Section, Target
from rebuttal.model.start import Host, Scope, Seating, Terms
from rebuttal.model.turns import Seat, Turn
from rebuttal.model.values import with_every
from rebuttal.replies import reading
from rebuttal.review import readiness
from rebuttal.sandbox import Execution
from rebuttal.session import prompts, proofs
from rebuttal.session.moves import AskAll, Finish, Prove, Wait
from rebuttal.tools.protocols import protocol_for


def started(is_review=True, host_seat="host", vs=None, self_critique=None, **options):
    target = options.pop("target", Target("b", ":worktree"))
    return Started(
        "debate",
        "T",
        Host("claude", seat=host_seat),
        seating=Seating(vs, self_critique=self_critique),
        terms=Terms(**{"rounds": 5, "blind": True, **options}),
        scope=Scope(target=target),
        is_review=is_review,
    )


@functools.lru_cache(maxsize=4)  # A test asks many questions of each state.
def _protocol_of(log):
    return protocol_for(log.start)(log)


class Table:
    """`parts` name each part's files. Scripts are "exit N", run on the change alone."""

    def __init__(self, parts=(("pages.py",),), unread=(), recalled=None, **options):
        self.parts, self.version, self.exits = parts, 0, {}
        count = sum(map(len, parts))
        self.coverage = Coverage(count + len(unread), count, unread=unread)
        self.log = Log("id", [started(**options)])
        self.show(*(name for names in parts for name in names))
        self.log = self.log.plus(recalled) if recalled else self.log
        self.turns = 0
        self._settle()

    def show(self, *changed):
        self.version += bool(changed)
        sections = tuple(
            Section("diff", name, f"{name} in version {self.version}", number)
            for number, names in enumerate(self.parts, 1)
            for name in names
            if name in changed
        )
        material = Material(
            sections, changed, None, str(self.version), parts=self.parts, coverage=self.coverage
        )
        self.log = self.log.plus(material)

    @property
    def protocol(self):
        return _protocol_of(self.log)

    @property
    def move(self):
        return self.protocol.next_move

    @property
    def asks(self):
        return self.move.asks if isinstance(self.move, AskAll) else []

    @property
    def due(self):
        """Who is asked now, as "speaker part", or what is waited for, or the outcome."""
        if isinstance(self.move, Wait):
            return self.log.outcome or self.move.needs
        return [f"{ask.turn.seat.speaker} {ask.turn.seat.part}" for ask in self.asks]

    @property
    def debate(self):
        return self.protocol.state

    @property
    def statuses(self):
        return [finding.status for finding in self.debate.ledger]

    @property
    def readiness(self):
        return readiness.readiness(self.debate)

    def prompt(self, index=0, is_new=False):
        return prompts.render(self.asks[index], is_new)

    def host(self, proposal="", *answers, findings=None, changed=()):
        assert not self.log.halt
        self.show(*changed)
        reply = {"proposal": proposal, "answers": answers, "findings": findings}
        turn = Turn(Seat("proposer"), "proposer", self.debate.rounds + 1)
        return self._record(turn, {"reply": reply}, None)

    def model(self, step, index=0, **details):
        """One of the seats that are due gives this scripted reply."""
        self.turns += 1
        return self._record(self.asks[index].turn, step, "codex", **details)

    def dismiss(self, number):
        findings = self.debate.ledger
        after = ledger.with_dismissal(findings, ledger.find(findings, number), "Fine.", ())
        self.log = self.log.plus(Dismissed(after, number, "Fine."))
        return self._settle()

    def to_judge(self):
        self.log = self.log.plus(Resumed(judge=True))
        return self

    def _record(self, turn, step, provider, **details):
        text = step["text"] if "text" in step else json.dumps(step["reply"])
        form, reply = reading.read(turn.shape, text, is_strict=self.log.start.is_review)
        reply = with_every(Evidence, lambda item: item._replace(check="verified"), reply)
        answer = Answered(turn, form, reply, provider=provider, **details)
        self.log = self.log.plus(self.protocol.score(answer))
        return self._settle()

    def _settle(self):
        while isinstance(move := self.move, Prove):
            proved = proofs.prove(move.findings, self._run, tree="")
            ids = tuple(finding.id for finding in proved)
            self.log = self.log.plus(Proved(self.protocol.weigh_proofs(proved), ids))
        if isinstance(move, Finish):
            self.log = self.log.plus(Finished(move.outcome))
        return self

    def _run(self, scripts):
        return [[Execution(self.exits.get(s, int(s.split()[1])), "OUTPUT")] for s in scripts]
