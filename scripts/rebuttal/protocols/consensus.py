"""A proposer and an opponent, round by round, until they agree or stop moving."""

from __future__ import annotations

from rebuttal.errors import Json
from rebuttal.protocols import briefings, ledger
from rebuttal.protocols.moves import Finish, Move, Wait
from rebuttal.replies.evidence import quotations
from rebuttal.replies.reading import is_unreadable
from rebuttal.store.events import Event, Log, is_conceded
from rebuttal.text import one_line, some


def next_move(log: Log) -> Move:
    critiques, proposals = log.answers("opponent"), log.answers("proposer")
    if log.last("resumed", judge=True):
        rulings = log.answers("judge")
        if len(rulings) < sum(bool(resumed.get("judge")) for resumed in log.all("resumed")):
            return briefings.judge(log)
        return Finish(rulings[-1]["reply"]["verdict"])
    if critiques and critiques[-1]["outcome"]:
        return Finish(critiques[-1]["outcome"])
    if log.start["blind"] and not log.answers("opening"):
        return briefings.opening(log)
    if len(proposals) == len(critiques):
        if log.option("host_seat") == "cli":
            return briefings.proposer(log)
        return Wait("answers" if critiques else "proposal")
    ask = briefings.opponent(log)
    return Wait("critique", ask) if log.start["self_critique"] else ask


def score(log: Log, answer: Json) -> Json:
    reply, shape = answer["reply"], answer["shape"]
    if shape == "opening":
        return {}
    if shape == "proposer":
        answered = {ledger.identifier(item["id"]) for item in reply["answers"]}
        skipped = [number for number in ledger.blocking(log.ledger) if number not in answered]
        return {
            "ledger": ledger.with_answers(log.ledger, reply["answers"]),
            "warnings": [f"The proposer did not answer {number}." for number in skipped],
        }
    after = ledger.with_rulings(log.ledger, reply["rulings"])
    if shape == "judge":
        ruled = {ledger.identifier(ruling["id"]) for ruling in reply["rulings"]}
        skipped = [o["id"] for o in after if o["status"] == "open" and o["id"] not in ruled]
        return {"ledger": after, "warnings": [f"The judge did not rule on {n}." for n in skipped]}
    after = ledger.with_objections(after, reply["objections"], answer["round"])
    return {
        "ledger": after,
        "outcome": _outcome(log, answer, after),
        "warnings": _doubts(log, answer, after),
    }


def _outcome(log: Log, critique: Json, after: list[Json]) -> str | None:
    if log.start["quick"]:
        return "single_round"
    if critique["reply"]["verdict"] == "AGREE" and not ledger.blocking(after):
        return "consensus"
    if _changes_nothing(log, critique, after):
        return "stalemate"
    return "no_consensus" if critique["round"] >= log.start["rounds"] else None


def _changes_nothing(log: Log, critique: Json, after: list[Json]) -> bool:
    critiques = log.answers("opponent")
    if not critiques or is_unreadable(critique) or is_unreadable(critiques[-1]):
        return False
    earlier, this_round = briefings.split(log, "opponent")
    before = Log(log.id, earlier)
    known = {ledger.quote_key(q) for a in before.all("answered") for q in quotations(a["reply"])}
    replies = [critique["reply"], *(e.data["reply"] for e in this_round if e.type == "answered")]
    return (
        [o["status"] for o in after] == [o["status"] for o in before.ledger]
        and all(ledger.quote_key(item) in known for item in quotations(replies))
        and log.proposal.split() == before.proposal.split()
        and not _files_changed(this_round, before)
    )


def _files_changed(events: list[Event], before: Log) -> bool:
    updates = [event.data for event in events if event.type == "material"]
    attached = [s for update in updates for s in update["sections"] if s["kind"] == "attachment"]
    return any(u["changed"] for u in updates) or any(s not in before.sections for s in attached)


def _doubts(log: Log, critique: Json, after: list[Json]) -> list[str]:
    number, doubts = critique["round"], []
    if critique["form"] == "empty":
        doubts.append(f"The reply in round {number} was empty. It counts as DISAGREE.")
    elif critique["form"] == "prose":
        doubts.append(f"The reply in round {number} was prose, so its objections are not tracked.")
    known = {objection["id"] for objection in log.ledger}
    if strays := [
        r["id"] for r in critique["reply"]["rulings"] if ledger.identifier(r["id"]) not in known
    ]:
        doubts.append(f"Round {number} ruled on what was never raised: {one_line(some(strays))}.")
    turns = [turn for turn in (*log.all("answered"), critique) if turn["seat"] == "opponent"]
    reads = {turn.get("could_read") for turn in turns} - {None}
    if critique["reply"]["verdict"] == "AGREE" and reads == {False}:
        doubts.append("The opponent agreed, but all its reads failed: the code was not inspected.")
    if log.start["target"] and not any(update["changed"] for update in log.all("material")[1:]):
        doubts += [
            f"{o['id']} was ruled resolved, but no reviewed file has changed."
            for o in after
            if o["status"] == "resolved" and is_conceded(o)
        ]
    return doubts
