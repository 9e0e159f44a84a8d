"""Who said what, round by round."""

from __future__ import annotations

from rebuttal.debate.endings import bullets
from rebuttal.findings import ledger
from rebuttal.model.events import Answered, Material, Said
from rebuttal.model.findings import JUDGE, Ledger, Objection, Response, Ruling
from rebuttal.model.log import Log
from rebuttal.model.replies import Advocacy, Criticism, Critique, Judgement, Opening, Proposal
from rebuttal.render.outline import Block, Chapter, Speech
from rebuttal.session import protocols


def of(log: Log, *, is_sealed: bool) -> list[Chapter]:
    start = log.start
    chapters: dict[str, list[Speech]] = {"The question": [], "Blind opening": []}
    asked = [
        Block("Topic", start.topic * (len(start.topic) > 200)),
        Block("Context", start.context),
        Block("Position", start.position),
    ]
    if any(block.text for block in asked) and start.kind != "advocate":
        chapters["The question"].append(Speech("judge", "Asked", [b for b in asked if b.text]))
    exchanges = 1
    for event in log.events:
        if isinstance(event, Said):
            speech = Speech("for", "Host", [Block("", event.text)])
            chapters.setdefault(f"Round {exchanges}", []).append(speech)
        elif isinstance(event, Answered) and isinstance(event.reply, Opening):
            chapters["Blind opening"] += [] if is_sealed else [_speech(log, event)]
        elif isinstance(event, Answered):
            is_handover = start.kind == "debate" and event.turn.seat.role == JUDGE
            title = "Before the judge" if is_handover else f"Round {event.turn.round}"
            chapters.setdefault(title, []).append(_speech(log, event))
            exchanges += 1
    return [Chapter(title, speeches) for title, speeches in chapters.items() if speeches]


def _speech(log: Log, answer: Answered) -> Speech:
    seat, reply, material = answer.turn.seat, answer.reply, log.last(Material)
    names = [seat.role.title(), seat.member]
    if material and len(material.parts) > 1 and answer.provider and seat.role != JUDGE:
        names.append(f"part {seat.part}")
    names += ["before seeing the proposal"] * isinstance(reply, Opening)
    verdict = reply.verdict if isinstance(reply, (Critique, Judgement)) else ""
    return Speech(
        protocols.rules(log.start.kind).sides[seat.role],
        ", ".join(filter(None, names)),
        [block for block in _blocks(answer) if block.text or block.evidence],
        verdict + " (empty reply)" * (answer.form == "empty"),
    )


def _blocks(answer: Answered) -> list[Block]:
    reply, findings = answer.reply, answer.ledger or ()
    if isinstance(reply, Opening):
        raised = [_objection(objection, findings) for objection in reply.objections]
        return [Block("", reply.view, reply.evidence), *raised]
    if isinstance(reply, Proposal):
        responses = [_on(response, response.action, findings) for response in reply.answers]
        raised = [_objection(objection, findings) for objection in reply.findings or ()]
        return [Block("Proposal", reply.proposal), *responses, *raised]
    if isinstance(reply, Critique):
        rulings = [_on(ruling, ruling.ruling, findings) for ruling in reply.rulings]
        raised = [_objection(objection, findings) for objection in reply.objections]
        return [
            Block("", reply.summary),
            Block("Agrees that", bullets(reply.agreed)),
            *rulings,
            *raised,
        ]
    if isinstance(reply, Advocacy):
        return [Block("", reply.argument, reply.evidence), Block("Claims", bullets(reply.claims))]
    if isinstance(reply, Criticism):
        return [
            Block("", reply.argument, reply.evidence),
            Block("Objections", bullets(reply.objections)),
        ]
    if isinstance(reply, Judgement):
        rulings = [_on(ruling, ruling.ruling, findings) for ruling in reply.rulings]
        decision = [Block("Conclusion", reply.conclusion), Block("Focus", reply.focus)]
        return [Block("", reply.reasoning), *rulings, *decision]
    return [Block("", reply.text)]


def _on(said: Response | Ruling, word: str, findings: Ledger) -> Block:
    number = ledger.identifier(said.id) if ledger.find(findings, said.id) else "An objection"
    return Block(f"{number}: {word}", said.reason or "No reason given.", said.evidence)


def _objection(objection: Objection, findings: Ledger) -> Block:
    worded_so = [f for f in findings if objection.claim in (f.claim, *f.other_claims)]
    there = [f for f in worded_so if set(objection.evidence) <= set(f.evidence)]
    number = next((finding.id for finding in there + worded_so), "An objection")
    lines = (("", objection.claim), ("Failure: ", objection.failure), ("Fix: ", objection.fix))
    text = "\n".join(label + words for label, words in lines if words)
    return Block(f"{number} ({objection.severity})", text, objection.evidence)
