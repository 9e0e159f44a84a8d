"""The rules of each kind of session, as pure functions of its log.

A session's kind names the module here that holds its `RULES`.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module

from rebuttal.model.log import Log
from rebuttal.session.moves import Move, Rules, Wait

_MODULES = {
    "debate": "debate.rules",
    "judged": "debate.judged",
    "question": "debate.question",
    "advocate": "advocate.discussion",
    "plan": "planning.rules",
}


@cache
def rules(kind: str) -> Rules:
    found: Rules = import_module(f"rebuttal.{_MODULES[kind]}").RULES
    return found


def next_move(log: Log) -> Move:
    return Wait("nothing") if log.halt else rules(log.start.kind).next_move(log)
