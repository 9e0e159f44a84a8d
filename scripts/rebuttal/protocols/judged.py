"""Advocate, critic and judge. The seats share nothing but a short log."""

from __future__ import annotations

import re

from rebuttal.errors import Json
from rebuttal.protocols.moves import Ask, Finish, Move, data, material, question
from rebuttal.store.events import Log
from rebuttal.text import clip

SEATS = ("advocate", "critic", "judge")
SIDE_WORDS, JUDGE_WORDS = 200, 100  # an entry stays under these
CUT_MARK = "…[cut]"
_CHARS_A_WORD = 15  # holds the limit for text without spaces
_QUOTES, _QUOTE_CHARS = 8, 400


def next_move(log: Log) -> Move:
    entries = log.debate_log
    rounds_done, turn = divmod(len(entries), len(SEATS))
    if entries and entries[-1].get("verdict") == "resolved":
        return Finish("resolved")
    if rounds_done >= log.start["rounds"]:
        return Finish("unresolved")
    seat, is_last = SEATS[turn], rounds_done + 1 == log.start["rounds"]
    briefing = question(log) + data("position", log.start["position"]) + material(log.sections)
    if seat == "judge":
        task = "judge_last_round" if is_last else "judge_round"
        news = briefing + data("debate_log", entries)
        return Ask(seat, seat, task, seat, rounds_done + 1, news, [], is_fresh=True)
    # A side's own last entry is news to it too: it shows the checks, and what was cut.
    seen = max(len(entries) - len(SEATS), 0)
    task = seat if seat == "critic" or entries else "advocate_opening"
    recap = briefing + data("debate_log", entries[:seen])
    return Ask(seat, seat, task, seat, rounds_done + 1, data("debate_log", entries[seen:]), recap)


def score(_: Log, answer: Json) -> Json:
    role, reply = answer["seat"], answer["reply"]
    entry: Json = {"role": role}
    if role == "judge":
        key = "conclusion" if reply["verdict"] == "resolved" else "focus"
        kept, is_cut = within([reply[key]], JUDGE_WORDS)
        entry.update({"verdict": reply["verdict"], key: "".join(kept)})
        if key == "conclusion":
            entry["prevailing_side"] = reply["prevailing_side"]
    else:
        key = "claims" if role == "advocate" else "objections"
        # A critic may find nothing; anyone else who lists nothing is heard through their prose.
        is_content = role == "critic" and answer["form"] == "structured"
        points = reply[key] or ([] if is_content else [reply["argument"]])
        entry[key], is_cut = within(points, SIDE_WORDS)
        entry["evidence"] = [
            {**item, "path": clip(item["path"], 200), "quote": clip(item["quote"], _QUOTE_CHARS)}
            for item in reply["evidence"][:_QUOTES]
        ]
        is_cut = is_cut or entry["evidence"] != reply["evidence"]
    return {"entry": {**entry, "cut": True} if is_cut else entry}


def within(points: list[str], limit: int) -> tuple[list[str], bool]:
    """The points, cut to fewer than `limit` words in all, and whether anything was cut."""
    words_left, chars_left = limit - 1, limit * _CHARS_A_WORD
    kept: list[str] = []
    for point in filter(None, map(str.strip, points)):
        head = "".join(re.findall(r"\S+\s*", point[:chars_left])[:words_left]).rstrip()
        if head != point:
            kept += [head] if head else []
            return [*kept[:-1], kept[-1] + CUT_MARK], True
        kept.append(point)
        words_left -= len(point.split())
        chars_left -= len(point)
    return kept, False
