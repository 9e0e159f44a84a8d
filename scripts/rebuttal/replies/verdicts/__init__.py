"""Finds the verdict in prose.

A verdict is a keyword in a place where verdicts stand: after a label, or opening a line. Of all
such statements, those of the highest rank decide. Doubt resolves to anything but AGREE, because
a missed agreement costs a round and a false one ships a bug.
"""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

from rebuttal.errors import Json
from rebuttal.replies.verdicts import doubts, words
from rebuttal.replies.verdicts.statements import BARE, OVERALL, POINT, has_other_label, statements
from rebuttal.replies.verdicts.voice import own_lines
from rebuttal.replies.verdicts.words import AGREE, DISAGREE, REVISE, UNKNOWN
from rebuttal.text import json_object, one_line

__all__ = ["AGREE", "DISAGREE", "REVISE", "UNKNOWN", "Verdict", "parse"]
_CONFLICT = "The reply states conflicting verdicts."


class Verdict(NamedTuple):
    verdict: str
    explanation: str


def parse(text: str) -> Verdict:
    text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("\ufeff", "").strip()
    if not text:
        return Verdict(DISAGREE, "The reply was empty.")
    # JSON may stand alone, in a fence, or after one short line that hands it over.
    bare = re.sub(r"\A(?:(?i:here|my)\b.{0,40}:\s*)?(?:```\w*\s*\n)?|\n```\Z", "", text)
    if (value := json_object(bare)) is not None:
        is_repeated = len(set(re.findall(r'(?<!\\)"verdict"\s*:\s*"(\w+)', bare))) > 1
        return Verdict(UNKNOWN, _CONFLICT) if is_repeated else _from_json(value)
    found = _decide(own_lines(text))
    if found.verdict == AGREE and text.count("{") > text.count("}") and '"verdict"' in text:
        return Verdict(UNKNOWN, "The reply is JSON that was cut short.")
    if found.verdict == AGREE and words.SERIOUS_OBJECTION.search(text):
        return Verdict(REVISE, "The reply agrees, yet lists a serious objection.")
    return found


def _decide(lines: list[str]) -> Verdict:
    if not (stated := list(statements(lines))):
        return Verdict(UNKNOWN, "The reply states no verdict.")
    top = max(statement.rank for statement in stated)
    deciding = [statement for statement in stated if statement.rank == top]
    last = deciding[-1]
    if all(statement.verdict != AGREE for statement in deciding):
        return Verdict(last.verdict, last.explanation)
    # A label outranks the items of a list. Only "overall" outranks an earlier whole verdict.
    rivals = stated[stated.index(last) :] if top == OVERALL else stated
    wholes = [s for s in rivals if s.rank > POINT and not s.is_item]
    if any(s.verdict != AGREE for s in (stated if top <= BARE else deciding + wholes)):
        return Verdict(UNKNOWN, _CONFLICT)
    # Where AGREE labels single points, any other label may be dissent, whatever its words.
    agreed = [s for s in stated if s.verdict == AGREE]
    by_points = len(agreed) > 1 and any(s.rank <= BARE for s in agreed)
    lacks_a_whole = top == BARE and (last.is_item or len(set(agreed)) > 1)  # else it is a repeat
    if top == POINT or (by_points and (lacks_a_whole or any(map(has_other_label, lines)))):
        return Verdict(UNKNOWN, "The reply agrees on single points, and not clearly on the whole.")
    return Verdict(AGREE, last.explanation)


def _from_json(value: Json, depth: int = 0) -> Verdict:
    fields = {key.lower().replace("_", " "): item for key, item in value.items()}
    stated = [
        f"{key}: {item}"
        for key, item in fields.items()
        if isinstance(item, str) and re.search(r"verdict|decision", key)
    ]
    inner = [item for item in value.values() if isinstance(item, dict)]
    if not stated and len(inner) == len(value) == 1 and depth < 3:
        return _from_json(inner[0], depth + 1)
    verdict, explanation = _decide(own_lines("\n\n".join(stated)))
    reasons = (fields.get(key) for key in ("explanation", "reason", "summary"))
    explanation = one_line(str(next(filter(None, reasons), explanation)), 500)
    has_demands = any(v for key, v in fields.items() if re.match("block|condition|required", key))
    is_doubtful = (
        has_demands
        or words.SERIOUS_OBJECTION.search(str(value))
        or any(doubts.casts_doubt(item) for item in fields.values() if isinstance(item, str))
    )
    return Verdict(REVISE if verdict == AGREE and is_doubtful else verdict, explanation)
