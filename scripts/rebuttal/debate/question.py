"""What invoke_other.sh asks: the caller's prompt, with nothing around it."""

from __future__ import annotations

from rebuttal.model.events import Answered
from rebuttal.model.findings import OPPONENT
from rebuttal.model.log import Log
from rebuttal.model.turns import Seat, Turn
from rebuttal.session.moves import Ask, AskAll, Finish, Move, Passage, Rules


def next_move(log: Log) -> Move:
    if log.last(Answered):
        return Finish(None)
    turn = Turn(Seat(OPPONENT), "text", 1)
    return AskAll([Ask(turn, "opponent", (), [Passage("", log.start.topic)], [])])


RULES = Rules("QUESTION", {OPPONENT: "against"}, next_move, grade=lambda _: "pass")
