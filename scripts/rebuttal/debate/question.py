"""A single question to another model, for `rebuttal ask` and invoke_other.sh.

The caller's prompt is sent with nothing around it, and there is one reply.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from rebuttal.errors import Json
from rebuttal.model.events import Answered
from rebuttal.model.findings import OPPONENT
from rebuttal.model.log import Log
from rebuttal.model.replies import Text
from rebuttal.model.start import Seating
from rebuttal.model.turns import Seat, Turn
from rebuttal.paths import write_private
from rebuttal.render.outline import Report
from rebuttal.session import arguments as given
from rebuttal.session import results
from rebuttal.session.caller import Caller
from rebuttal.session.moves import Ask, AskAll, Finish, Move, Passage
from rebuttal.session.protocol import Protocol
from rebuttal.session.report import end_of_conversation, plain_report
from rebuttal.session.session import Session, draft


class QuestionProtocol(Protocol):
    sides = MappingProxyType({OPPONENT: "against"})

    def _next_move(self) -> Move:
        if self.log.last(Answered):
            return Finish(None)
        turn = Turn(Seat(OPPONENT), "text", 1)
        return AskAll([Ask(turn, "opponent", (), [Passage("", self.log.start.topic)], [])])

    def result(self) -> Json:
        return results.head(self)

    def report(self) -> Report:
        return plain_report(self, "QUESTION", end_of_conversation(self.log))


def start(caller: Caller, prompt: str, cwd: str, seating: Seating) -> Session:
    warnings: list[str] = []
    started = replace(
        caller.started("question", given.text("prompt", prompt, warnings, required=True)),
        place=given.place_of(given.project_folder(cwd)),
        seating=given.seating(seating, caller.settings),
        warnings=tuple(warnings),
    )
    log = draft(started)
    log = log.plus(caller.route(QuestionProtocol(log), Seat(OPPONENT)))
    session = caller.session(log.id)
    with caller.store.transaction():
        caller.store.create(log)
        caller.wake(session)
    return session


def reply_file(session: Session, log: Log) -> Path:
    path = session.folder / "reply.txt"
    write_private(path, log.replies(Text)[-1].text + "\n")
    return path
