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
from rebuttal.replies.verdicts.statements import (
    BARE,
    OVERALL,
    POINT,
    Statement,
    has_other_label,
    statements,
)
from rebuttal.replies.verdicts.voice import own_lines
from rebuttal.replies.verdicts.words import AGREE, DISAGREE, REVISE, UNKNOWN
from rebuttal.text import json_object, one_line

__all__ = ["AGREE", "DISAGREE", "REVISE", "UNKNOWN", "Verdict", "parse"]
_CONFLICT = "The reply states conflicting verdicts."
# What may stand around a reply that is all JSON.
_JSON_WRAPPING = re.compile(
    r"""
    \A(?:(?i:here|my)\b.{0,40}:\s*)?    # one short line, such as "Here is my review:"
    (?:```\w*\s*\n)?                    # an opening fence
    | \n```\Z                           # a closing fence
    """,
    re.VERBOSE,
)
_VERDICT_IN_JSON = re.compile(r'(?<!\\)"verdict"\s*:\s*"(\w+)')
_VERDICT_KEY = re.compile("verdict|decision")
_DEMAND_KEY = re.compile("block|condition|required")
_MOST_WRAPPERS = 3  # objects such as {"review": {…}} around the one that holds the verdict


class Verdict(NamedTuple):
    verdict: str
    explanation: str


def parse(text: str) -> Verdict:
    text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("\ufeff", "").strip()
    if not text:
        return Verdict(DISAGREE, "The reply was empty.")
    unwrapped = _JSON_WRAPPING.sub("", text)
    value = json_object(unwrapped)
    if value is not None:
        if len(set(_VERDICT_IN_JSON.findall(unwrapped))) > 1:
            return Verdict(UNKNOWN, _CONFLICT)
        return _from_json(value)

    found = _decide(own_lines(text))
    if found.verdict != AGREE:
        return found
    if text.count("{") > text.count("}") and '"verdict"' in text:
        return Verdict(UNKNOWN, "The reply is JSON that was cut short.")
    if words.SERIOUS_OBJECTION.occur_in(text):
        return Verdict(REVISE, "The reply agrees, yet lists a serious objection.")
    return found


def _decide(lines: list[str]) -> Verdict:
    stated = list(statements(lines))
    if not stated:
        return Verdict(UNKNOWN, "The reply states no verdict.")
    top_rank = max(statement.rank for statement in stated)
    deciding = [statement for statement in stated if statement.rank == top_rank]
    last = deciding[-1]
    if all(statement.verdict != AGREE for statement in deciding):
        return Verdict(last.verdict, last.explanation)
    if any(statement.verdict != AGREE for statement in _that_must_agree(stated, deciding)):
        return Verdict(UNKNOWN, _CONFLICT)
    if _agrees_only_on_points(stated, last, lines):
        return Verdict(UNKNOWN, "The reply agrees on single points, and not clearly on the whole.")
    return Verdict(AGREE, last.explanation)


def _that_must_agree(stated: list[Statement], deciding: list[Statement]) -> list[Statement]:
    """The statements that would contradict a deciding AGREE.

    A label outranks the items of a list. Only "overall" outranks an earlier verdict on the whole.
    """
    last = deciding[-1]
    if last.rank <= BARE:
        return stated
    rivals = stated[stated.index(last) :] if last.rank == OVERALL else stated
    return deciding + [rival for rival in rivals if rival.rank > POINT and not rival.is_item]


def _agrees_only_on_points(stated: list[Statement], last: Statement, lines: list[str]) -> bool:
    """`last` is the last statement of the highest rank."""
    if last.rank == POINT:
        return True
    agreed = [statement for statement in stated if statement.verdict == AGREE]
    goes_point_by_point = len(agreed) > 1 and any(statement.rank <= BARE for statement in agreed)
    if not goes_point_by_point:
        return False
    is_one_verdict_repeated = not last.is_item and len(set(agreed)) == 1
    if last.rank == BARE and not is_one_verdict_repeated:
        return True
    # Where AGREE labels single points, any other label may be dissent, whatever its words.
    return any(map(has_other_label, lines))


def _from_json(value: Json, depth: int = 0) -> Verdict:
    fields = {key.lower().replace("_", " "): item for key, item in value.items()}
    stated = [f"{key}: {text}" for key, text in _texts(fields).items() if _VERDICT_KEY.search(key)]
    may_be_a_wrapper = not stated and len(value) == 1 and depth < _MOST_WRAPPERS
    if may_be_a_wrapper:
        (inner,) = value.values()
        if isinstance(inner, dict):
            return _from_json(inner, depth + 1)

    verdict, explanation = _decide(own_lines("\n\n".join(stated)))
    if verdict == AGREE and _belies_agreement(value, fields):
        verdict = REVISE
    reason = fields.get("explanation") or fields.get("reason") or fields.get("summary")
    return Verdict(verdict, one_line(str(reason or explanation), 500))


def _texts(fields: Json) -> dict[str, str]:
    return {key: item for key, item in fields.items() if isinstance(item, str)}


def _belies_agreement(value: Json, fields: Json) -> bool:
    """Whether the object makes a demand, lists a serious objection or voices a doubt."""
    if any(item for key, item in fields.items() if _DEMAND_KEY.match(key)):
        return True
    if words.SERIOUS_OBJECTION.occur_in(str(value)):
        return True
    return any(map(doubts.casts_doubt, _texts(fields).values()))
