"""Who said what, round by round."""

from __future__ import annotations

from rebuttal.findings import ledger
from rebuttal.model.events import Answered, Material, Said
from rebuttal.model.findings import JUDGE, Ledger, Objection, Response, Ruling
from rebuttal.model.log import Log
from rebuttal.model.replies import Advocacy, Criticism, Critique, Judgement, Opening, Proposal
from rebuttal.render.finding import account
from rebuttal.render.outline import Block, Chapter, Speech, bullets
from rebuttal.session.protocol import Protocol
from rebuttal.text import one_line

_TOPIC_CHARS = 200  # a longer topic is cut in the report's title


class Transcript:
    """The chapters of a report. A subclass can change how an answer is titled and labelled."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.log = protocol.log

    def chapters(self) -> list[Chapter]:
        speeches: dict[str, list[Speech]] = {"The question": self._question(), "Blind opening": []}
        exchanges = 1
        for event in self.log.events:
            if isinstance(event, Said):
                message = Speech("for", "Host", [Block("", event.text)])
                speeches.setdefault(f"Round {exchanges}", []).append(message)
            elif isinstance(event, Answered) and self.shows(event):
                speeches.setdefault(self.title(event), []).append(self._speech(event))
                exchanges += 1
        return [Chapter(title, said) for title, said in speeches.items() if said]

    def shows(self, answer: Answered) -> bool:
        return not (self.protocol.is_sealed and isinstance(answer.reply, Opening))

    def shows_topic(self) -> bool:
        """Whether the topic is too long for the report's title, and stands nowhere else in it."""
        topic = self.log.start.topic
        is_first_message = any(said.text == topic for said in self.log.all(Said))
        return len(topic) > _TOPIC_CHARS and not is_first_message

    def title(self, answer: Answered) -> str:
        if isinstance(answer.reply, Opening):
            return "Blind opening"
        is_appeal = answer.turn.seat.role == JUDGE and not answer.entry
        return "Before the judge" if is_appeal else f"Round {answer.turn.round}"

    def speaker(self, answer: Answered) -> list[str]:
        names = [answer.turn.seat.role.title(), speaker_of(self.log, answer), self.part(answer)]
        if isinstance(answer.reply, Opening):
            names.append("before seeing the proposal")
        return names

    def badge(self, answer: Answered) -> str:
        return answer.reply.verdict if isinstance(answer.reply, (Critique, Judgement)) else ""

    def blocks(self, answer: Answered) -> list[Block]:
        return _blocks(answer)

    def part(self, answer: Answered) -> str:
        """Which part of a split change the speaker had."""
        material, seat = self.log.last(Material), answer.turn.seat
        is_split = material and len(material.parts) > 1
        reads_one_part = answer.provider and seat.role != JUDGE
        return f"part {seat.part}" if is_split and reads_one_part else ""

    def _speech(self, answer: Answered) -> Speech:
        badge = self.badge(answer)
        if answer.form == "empty":
            badge += " (empty reply)"
        return Speech(
            side=self.protocol.sides[answer.turn.seat.role],
            speaker=", ".join(filter(None, self.speaker(answer))),
            blocks=[block for block in self.blocks(answer) if block.text or block.evidence],
            badge=badge,
        )

    def _question(self) -> list[Speech]:
        start = self.log.start
        asked = [Block("Context", start.terms.context), Block("Position", start.terms.position)]
        if self.shows_topic():
            asked.insert(0, Block("Topic", start.topic))
        blocks = [block for block in asked if block.text]
        return [Speech("judge", "Asked", blocks)] if blocks else []


def speaker_of(log: Log, answer: Answered) -> str:
    """Who gave this answer, with their model."""
    if answer.reviewer_name:
        return one_line(f"{answer.reviewer_name} ({answer.model or 'its default model'})")
    host = log.start.host
    if host.seat == "cli":
        return "you"
    model = host.model or "the host"
    return f"{host.name} ({model})" if host.is_present else model


def _blocks(answer: Answered) -> list[Block]:
    reply, findings = answer.reply, answer.ledger or ()
    if isinstance(reply, Opening):
        return [Block("", reply.view, reply.evidence), *_objections(reply.objections, findings)]
    if isinstance(reply, Proposal):
        responses = [_remark(response, response.action, findings) for response in reply.answers]
        raised = _objections(reply.findings or (), findings)
        return [Block("Proposal", reply.proposal), *responses, *raised]
    if isinstance(reply, Critique):
        return [
            Block("", reply.summary),
            Block("Agrees that", bullets(reply.agreed)),
            *_rulings(reply.rulings, findings),
            *_objections(reply.objections, findings),
        ]
    if isinstance(reply, Advocacy):
        return [Block("", reply.argument, reply.evidence), Block("Claims", bullets(reply.claims))]
    if isinstance(reply, Criticism):
        return [
            Block("", reply.argument, reply.evidence),
            Block("Objections", bullets(reply.objections)),
        ]
    if isinstance(reply, Judgement):
        return [
            Block("", reply.reasoning),
            *_rulings(reply.rulings, findings),
            Block("Conclusion", reply.conclusion),
            Block("Focus", reply.focus),
        ]
    return [Block("", reply.text)]


def _rulings(rulings: tuple[Ruling, ...], findings: Ledger) -> list[Block]:
    return [_remark(ruling, ruling.ruling, findings) for ruling in rulings]


def _objections(objections: tuple[Objection, ...], findings: Ledger) -> list[Block]:
    return [_objection(objection, findings) for objection in objections]


def _remark(said: Response | Ruling, word: str, findings: Ledger) -> Block:
    number = ledger.identifier(said.id) if ledger.find(findings, said.id) else "An objection"
    return Block(f"{number}: {word}", said.reason or "No reason given.", said.evidence)


def _objection(objection: Objection, findings: Ledger) -> Block:
    # An objection has no id of its own, so it is shown under that of the finding that it became.
    same_claim = [f for f in findings if objection.claim in (f.claim, *f.other_claims)]
    same_place = [f for f in same_claim if set(objection.evidence) <= set(f.evidence)]
    matches = same_place or same_claim
    number = matches[0].id if matches else "An objection"
    text = "\n".join(block.lead + block.text for block in account(objection))
    return Block(f"{number} ({objection.severity})", text, objection.evidence)
