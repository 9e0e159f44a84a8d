"""One prompt and one reply, for scripts."""

from __future__ import annotations

from pathlib import Path

from rebuttal.errors import Json
from rebuttal.operations import debate_setup
from rebuttal.operations.caller import Caller, place, project_folder, text_argument
from rebuttal.paths import write_private
from rebuttal.runner.session import Session, draft
from rebuttal.store.events import Log


def create(caller: Caller, prompt: str, cwd: str, choices: Json) -> Session:
    warnings: list[str] = []
    topic = text_argument({"prompt": prompt}, "prompt", warnings, required=True)
    start = {"kind": "question", "topic": topic, "host": caller.host, "warnings": warnings}
    log = draft({**start, **place(project_folder(cwd)), **debate_setup.opponent_options(choices)})
    caller.seat(log, "opponent")
    session = Session(caller.store, log.id)
    with caller.store.transaction():
        caller.store.create(log)
        caller.wake(session)
    return session


def reply_file(session: Session, log: Log) -> Path:
    path = session.folder / "reply.txt"
    write_private(path, log.last("answered")["reply"]["text"] + "\n")
    return path
