"""One answer to each message: the devil's advocate, and the seats that work like it."""

from __future__ import annotations

from rebuttal.errors import Json
from rebuttal.protocols.moves import Ask, Finish, Move, Section, Wait
from rebuttal.replies.reading import FREE_TEXT
from rebuttal.store.events import Event, Log


def next_move(log: Log) -> Move:
    return _answer_messages(log, "partner", "sparring-partner", "discuss")


def second_planner(log: Log) -> Move:
    """In planning, only the other vendor's planner is ours to run; the lead spawns the rest."""
    task = "answer_debater" if log.all("answered") else "plan"
    return _answer_messages(log, "planner", "planner-aggressive", task)


def single_question(log: Log) -> Move:
    """What invoke_other.sh asks: the caller's prompt, with nothing around it."""
    if log.all("answered"):
        return Finish(None)
    return Ask("opponent", "opponent", "", FREE_TEXT, 1, [Section("", log.start["topic"])], [])


def score(_: Log, __: Json) -> Json:
    return {}


def unanswered(log: Log) -> list[str]:
    return [event.data["text"] for event in log.since("answered") if event.type == "said"]


def _answer_messages(log: Log, seat: str, persona: str, task: str) -> Move:
    """Ask `seat` about what was said since its last answer. A failed turn's message counts."""
    news = [Section("message", text) for text in dict.fromkeys(unanswered(log))]
    if not news:
        return Wait("message")
    answered = log.events[: len(log.events) - len(log.since("answered"))]
    recap = [section for event in answered for section in _spoken(event)]
    return Ask(seat, persona, task, FREE_TEXT, len(log.all("answered")) + 1, news, recap)


def _spoken(event: Event) -> list[Section]:
    if event.type == "said":
        return [Section("earlier_message", event.data["text"])]
    if event.type == "answered":
        return [Section("your_earlier_reply", event.data["reply"]["text"])]
    return []
