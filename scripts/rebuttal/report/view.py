"""Builds the report of a session from its log."""

from __future__ import annotations

import time

from rebuttal.errors import Json
from rebuttal.report import endings
from rebuttal.report.model import Chapter, Finding, Part, Report, Speech
from rebuttal.store.events import Log, is_conceded, warnings_in
from rebuttal.text import one_line, plural

_BANNERS = {
    "debate": "CONSENSUS DEBATE",
    "judged": "JUDGED DEBATE",
    "advocate": "DEVIL'S ADVOCATE",
    "plan": "PLAN",
    "question": "QUESTION",
}
_SIDES = {"proposer": "for", "advocate": "for", "judge": "judge"}
_STATES = {"resolved": "fixed", "accepted": "agreed but not fixed", "withdrawn": "withdrawn"}


def of(log: Log) -> Report:
    headline, tone, ending = endings.of(log)
    scored = [a for a in log.all("answered") if "ledger" in a and a["seat"] != "proposer"]
    seconds = sum(answer.get("seconds", 0) for answer in log.all("answered"))
    usage, turns = log.usage, plural(log.usage["turns"], "turn")
    return Report(
        banner=_BANNERS[log.kind],
        topic=one_line(log.start["topic"]),
        facts=_facts(log),
        headline=headline,
        tone=tone,
        ending=ending,
        findings=[_finding(objection, scored) for objection in log.ledger],
        columns=["Judge" if a["seat"] == "judge" else f"Round {a['round']}" for a in scored],
        chapters=_chapters(log),
        warnings=warnings_in(log.events),
        cost=f"Tokens: {usage['input_tokens']:,} in ({usage['cached_input_tokens']:,} cached), "
        f"{usage['output_tokens']:,} out. Time: {seconds:,.0f} s in {turns}.",
    )


def _facts(log: Log) -> list[Part]:
    sitters: dict[str, list[str]] = {}
    for answer in log.all("answered"):
        sitters.setdefault(answer["seat"], []).append(_sitter(log, answer))
    for routed in log.all("routed"):
        sitters.setdefault(routed["seat"], [routed["provider"]])
    order = sorted(sitters, key=lambda seat: ("for", None, "judge").index(_SIDES.get(seat)))
    facts = [Part(seat.title(), ", then ".join(dict.fromkeys(sitters[seat]))) for seat in order]
    is_alone = log.start.get("self_critique")
    started = time.strftime("%Y-%m-%d %H:%M", time.localtime(log.events[0].at))
    details = {
        "Independence": "self (self-critique)" if is_alone else log.routing.get("independence"),
        "Reasoning": log.routing.get("reasoning"),
        "Diff": log.start.get("diff"),
        "Folder": log.start.get("folder"),
        "Session": f"{log.id[:8]}, {started}",
    }
    return facts + [Part(label, one_line(text)) for label, text in details.items() if text]


def _sitter(log: Log, answer: Json) -> str:
    if provider := answer.get("provider"):
        return one_line(f"{provider} ({answer['model'] or 'its default model'})")
    if log.start["host_seat"] == "cli":
        return "you"
    return f"{log.start['host']} ({log.start['host_model'] or 'the host'})"


def _finding(objection: Json, scored: list[Json]) -> Finding:
    by_round, before = [], None
    for answer in scored:
        now = next((o for o in answer["ledger"] if o["id"] == objection["id"]), None)
        state = _state(now).replace("agreed but not fixed", "conceded") if now else ""
        by_round.append("raised" if now and not before else state.replace("disputed", "open"))
        before = now
    said = objection["claim"], objection["fix"], objection["evidence"]
    state = _state(objection)
    state += " (no answer yet)" if state == "disputed" and "answer" not in objection else ""
    return Finding(objection["id"], objection["severity"], state, *said, by_round)


def _state(objection: Json) -> str:
    still_open = _STATES["accepted"] if is_conceded(objection) else "disputed"
    return _STATES.get(objection["status"], still_open)


def _chapters(log: Log) -> list[Chapter]:
    chapters: dict[str, list[Speech]] = {}
    asked = [Part("Topic", log.start["topic"])] if len(log.start["topic"]) > 200 else []
    asked += [
        Part(key.title(), log.start[key]) for key in ("context", "position") if log.start.get(key)
    ]
    if asked and log.kind != "advocate":
        chapters["The question"] = [Speech("judge", "Asked", asked)]
    if log.proposal:  # until then the opening is sealed, here as in every result
        for opening in log.answers("opening"):
            view = Part("", opening["reply"]["view"], opening["reply"]["evidence"])
            chapters["Blind opening"] = [
                Speech("against", "Opponent, before seeing the proposal", [view])
            ]
    exchanges = 1
    for event in log.events:
        if event.type == "said":
            speech = Speech("for", "Host", [Part("", event.data["text"])])
            chapters.setdefault(f"Round {exchanges}", []).append(speech)
        elif event.type == "answered" and event.data["shape"] != "opening":
            is_handover = log.kind == "debate" and event.data["seat"] == "judge"
            title = "Before the judge" if is_handover else f"Round {event.data['round']}"
            chapters.setdefault(title, []).append(_speech(event.data))
            exchanges += 1
    return [Chapter(title, speeches) for title, speeches in chapters.items()]


def _speech(answer: Json) -> Speech:
    seat, reply = answer["seat"], answer["reply"]
    prose = "".join(reply.get(key, "") for key in ("summary", "argument", "reasoning", "text"))
    parts = [
        Part("Proposal", reply.get("proposal", "")),
        Part("", prose, reply.get("evidence", ())),
        Part("Claims", endings.bullets(reply.get("claims", ()))),
        Part("Agrees that", endings.bullets(reply.get("agreed", ()))),
    ]
    known = {objection["id"] for objection in answer.get("ledger", ())}
    for item in (*reply.get("answers", ()), *reply.get("rulings", ())):
        number = item["id"].upper() if item["id"].upper() in known else "An objection"
        label = f"{number}: {item.get('action') or item['ruling']}"
        parts.append(Part(label, item["reason"] or "No reason given.", item["evidence"]))
    if seat == "critic":
        parts.append(Part("Objections", endings.bullets(reply["objections"])))
    elif seat == "judge":
        parts += [Part("Conclusion", reply["conclusion"]), Part("Focus", reply["focus"])]
    elif answer["shape"] == "opponent":
        parts += [_objection(o) for o in answer["ledger"] if o["round"] == answer["round"]]
    badge = reply.get("verdict", "") + (" (empty reply)" if answer["form"] == "empty" else "")
    spoken = [part for part in parts if part.text or part.evidence]
    return Speech(_SIDES.get(seat, "against"), seat.title(), spoken, badge)


def _objection(objection: Json) -> Part:
    lines = (("", "claim"), ("Failure: ", "failure"), ("Fix: ", "fix"))
    text = "\n".join(prefix + objection[key] for prefix, key in lines if objection[key])
    return Part(f"{objection['id']} ({objection['severity']})", text, objection["evidence"])
