"""One prompt and one reply, for scripts."""

from __future__ import annotations

from pathlib import Path

from rebuttal.errors import Json
from rebuttal.model.findings import OPPONENT
from rebuttal.model.log import Log
from rebuttal.model.replies import Text
from rebuttal.model.turns import Seat
from rebuttal.paths import write_private
from rebuttal.session import arguments as given
from rebuttal.session.caller import Caller
from rebuttal.session.session import Session, draft


def create(caller: Caller, arguments: Json) -> Session:
    warnings: list[str] = []
    start = caller.started("question", given.text(arguments, "prompt", warnings, required=True))
    start = given.placed(
        start._replace(warnings=tuple(warnings)), given.project_folder(arguments["cwd"])
    )
    log = draft(given.with_opponent(start, arguments, caller.settings))
    log = log.plus(caller.route(log, Seat(OPPONENT)))
    session = caller.session(log.id)
    with caller.store.transaction():
        caller.store.create(log)
        caller.wake(session)
    return session


def reply_file(session: Session, log: Log) -> Path:
    path = session.folder / "reply.txt"
    write_private(path, log.replies(Text)[-1].text + "\n")
    return path
