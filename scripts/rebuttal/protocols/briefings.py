"""What each seat of a consensus debate is told: only what is new to it, and never a vendor."""

from __future__ import annotations

from rebuttal.errors import Json
from rebuttal.protocols.ledger import LIVE
from rebuttal.protocols.moves import Ask, Section, data, material, question
from rebuttal.replies.evidence import quotations
from rebuttal.replies.reading import is_unreadable
from rebuttal.store.events import Event, Log


def opening(log: Log) -> Ask:
    news = question(log) + material(log.all("material")[0]["sections"])
    return Ask("opponent", "opponent", "opening", "opening", 0, news, [])


def opponent(log: Log) -> Ask:
    critiques = log.answers("opponent")
    earlier, recent = split(log, "opponent")
    if critiques:
        task = "clarify" if is_unreadable(critiques[-1]) else "next_round"
    else:
        # It has seen the first material and its opening, even if the proposal was stored sooner.
        task = "first_round"
        first_material = next(event for event in recent if event.type == "material")
        earlier += [first_material, *_openings(recent)]
        recent = [event for event in recent if event not in earlier]
    news = _misquoted(log, "opponent") + _transcript(recent, Log(log.id, earlier).proposal)
    news += data("objections_to_rule_on", _live(log))
    recap = question(log) + _transcript(earlier)
    return Ask("opponent", "opponent", task, "opponent", len(critiques) + 1, news, recap)


def proposer(log: Log) -> Ask:
    number = len(log.answers("opponent")) + 1
    if number == 1:
        news = question(log) + material(log.sections)
        return Ask("proposer", "proposer", "propose", "proposer", 1, news, [])
    earlier, recent = split(log, "proposer")
    if number == 2:  # the opening was kept from it until its proposal was in
        recent = _openings(earlier) + recent
        earlier = [event for event in earlier if event not in recent]
    news = _misquoted(log, "proposer") + _transcript(recent)
    news += data("objections_to_answer", _live(log))
    recap = question(log) + _transcript(earlier)
    return Ask("proposer", "proposer", "respond", "proposer", number, news, recap)


def judge(log: Log) -> Ask:
    critiques = log.answers("opponent")
    news = question(log) + material(log.sections) + data("proposal", log.proposal)
    news += data("opponents_summary", critiques[-1]["reply"]["summary"]) + data(
        "ledger", log.ledger
    )
    return Ask("judge", "judge", "judge_ledger", "judge", len(critiques), news, [], is_fresh=True)


def split(log: Log, shape: str) -> tuple[list[Event], list[Event]]:
    """The events up to the last answer of this shape, and those after it."""
    marks = [index for index, event in enumerate(log.events) if _is(event, shape)]
    cut = marks[-1] + 1 if marks else 1
    return log.events[:cut], log.events[cut:]


def _is(event: Event, shape: str) -> bool:
    return event.type == "answered" and event.data["shape"] == shape


def _openings(events: list[Event]) -> list[Event]:
    return [event for event in events if _is(event, "opening")]


def _live(log: Log) -> list[Json]:
    keys = ("id", "severity", "status", "claim")
    return [{key: o[key] for key in keys} for o in log.ledger if o["status"] in LIVE]


def _misquoted(log: Log, seat: str) -> list[Section]:
    own = quotations(log.last("answered", seat=seat).get("reply"))
    return data("your_failed_quotations", [item for item in own if item["check"] != "verified"])


def _transcript(events: list[Event], proposal: str = "") -> list[Section]:
    sections: list[Section] = []
    for event in events:
        reply = event.data.get("reply", {})
        if event.type == "material":
            sections += material(event.data["sections"])
        elif _is(event, "proposer"):
            sections += data("proposal", reply["proposal"] != proposal and reply["proposal"])
            sections += data("proposers_answers", reply["answers"])
            proposal = reply["proposal"] or proposal
        elif _is(event, "opening"):
            sections += data("opponents_opening", reply)
        elif _is(event, "opponent"):
            raised = [o for o in event.data["ledger"] if o["round"] == event.data["round"]]
            sections += data("opponents_critique", {**reply, "objections": raised})
    return sections
