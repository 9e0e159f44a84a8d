"""`rebuttal demo`: a whole debate on a sample project, with scripted replies in both seats."""

from __future__ import annotations

import json
import tempfile
import time
from argparse import Namespace
from pathlib import Path

from rebuttal import protocols
from rebuttal.cli import output
from rebuttal.errors import Json
from rebuttal.model.settings import Settings
from rebuttal.operations import debate_setup
from rebuttal.operations.caller import Caller
from rebuttal.paths import PACKAGE
from rebuttal.protocols.moves import Ask
from rebuttal.replies import reading as replies
from rebuttal.report import view
from rebuttal.runner import answers, worker
from rebuttal.runner.session import Session, workspace
from rebuttal.store.database import Store
from rebuttal.store.events import Event, Log

_NOTICE = (
    "Demo: the models' replies are scripted. The protocol, checks and report are the real ones."
)


class _Director(Caller):
    """Seats nobody and starts no worker: `run` speaks for the models."""

    def seat(self, log: Log, seat: str) -> Json:
        routed = {"seat": seat, "provider": "scripted", "independence": None}
        log.events.append(Event("routed", time.time(), routed))
        return routed

    def wake(self, session: Session) -> None:
        pass


def run(options: Namespace) -> int:
    script = json.loads((PACKAGE / "demo/script.json").read_bytes())
    with tempfile.TemporaryDirectory() as folder, _Director("claude", is_model=False) as director:
        project = Path(folder, "shop")
        project.mkdir()
        sample = project / "checkout.py"
        sample.write_bytes((PACKAGE / "demo/checkout.py.txt").read_bytes())
        director.store, director.settings = Store(Path(folder, "state")), Settings()
        arguments = {"topic": script["topic"], "cwd": str(project), "files": [sample.name]}
        session = debate_setup.create(director, arguments)
        for turn in script["turns"]:
            if edit := turn.get("edit"):
                sample.write_text(sample.read_text("utf-8").replace(*edit), "utf-8")
            _play(session, turn["reply"], director.settings)
        worker.pending(session)
        report = view.of(session.log())
    if options.format == "text":
        output.say(_NOTICE, rest="", look="bold")
    else:
        print(f"<!-- {_NOTICE} -->" if options.format == "html" else f"{_NOTICE}\n")
        report = report._replace(banner=f"{report.banner} (demo with scripted replies)")
    output.print_report(report, options.format)
    return output.EXIT_OK


def _play(session: Session, content: Json, rules: Settings) -> None:
    log = session.log()
    ask = protocols.next_move(log)
    if not isinstance(ask, Ask):
        raise TypeError(f"The demo's script goes on after {ask}")
    turn = {"seat": ask.seat, "shape": ask.shape, "round": ask.round}
    reply = replies.read(ask.shape, json.dumps(content))
    with workspace(log, rules) as space:
        if ask.seat == "proposer":
            session.add_material(session.new_material(log, space, rules))
        turn.update(provider="scripted", model="no model")
        answers.record(session, answers.checked(turn, reply, space, log.sections))
