"""The rules of each kind of session, as pure functions of its log.

A session's kind names the module here that holds its `RULES`.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module

from rebuttal.model.log import Log
from rebuttal.protocols.moves import Move, Rules, Wait

# These kinds are stored under older names than their modules have.
_MODULES = {"debate": "consensus", "advocate": "discussion", "plan": "planning"}


@cache
def rules(kind: str) -> Rules:
    found: Rules = import_module(f"{__name__}.{_MODULES.get(kind, kind)}").RULES
    return found


def next_move(log: Log) -> Move:
    return Wait("nothing") if log.halt else rules(log.start.kind).next_move(log)
