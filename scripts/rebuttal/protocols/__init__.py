"""The rules of each kind of session, as pure functions of its log."""

from __future__ import annotations

from rebuttal.errors import Json
from rebuttal.protocols import consensus, discussion, judged
from rebuttal.protocols.moves import Move, Rules, Wait
from rebuttal.store.events import Log

RULES: dict[str, Rules] = {
    "debate": Rules(consensus.next_move, consensus.score, retries=1),
    "judged": Rules(judged.next_move, judged.score, retries=1),
    "advocate": Rules(discussion.next_move, discussion.score, retries=0),
    "question": Rules(discussion.single_question, discussion.score, retries=1),
    "plan": Rules(discussion.second_planner, discussion.score, retries=1),
}


def next_move(log: Log) -> Move:
    return Wait("nothing") if log.halt else RULES[log.kind].next_move(log)


def score(log: Log, answer: Json) -> Json:
    """What the protocol makes of an answer. It is stored with it, so history never changes."""
    return RULES[log.kind].score(log, answer)
