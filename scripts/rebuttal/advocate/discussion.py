"""One answer to each message: the devil's advocate, and the seats that work like it."""

from __future__ import annotations

from rebuttal.model.events import Answered, Event, Said
from rebuttal.model.log import Log
from rebuttal.model.replies import Text
from rebuttal.model.turns import Seat, Turn
from rebuttal.session.moves import Ask, AskAll, Move, Passage, Wait

PARTNER = Seat("partner")


def next_move(log: Log) -> Move:
    return answer_messages(log, PARTNER, "sparring-partner", "discuss")


def unanswered(log: Log) -> list[str]:
    return [event.text for event in log.since(Answered) if isinstance(event, Said)]


def answer_messages(
    log: Log, seat: Seat, persona: str, task: str, hides: tuple[str, ...] = ()
) -> Move:
    """Ask `seat` about what was said since its last answer. A failed turn's message counts."""
    news = [Passage("message", text) for text in dict.fromkeys(unanswered(log))]
    if not news:
        return Wait("message")
    answered = log.events[: len(log.events) - len(log.since(Answered))]
    recap = [passage for event in answered for passage in _spoken(event)]
    turn = Turn(seat, "text", len(log.all(Answered)) + 1)
    return AskAll([Ask(turn, persona, (task,), news, recap, hides=hides)])


def _spoken(event: Event) -> list[Passage]:
    if isinstance(event, Said):
        return [Passage("earlier_message", event.text)]
    if isinstance(event, Answered) and isinstance(event.reply, Text):
        return [Passage("your_earlier_reply", event.reply.text)]
    return []
