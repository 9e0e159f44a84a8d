"""`rebuttal demo`: a whole review of a sample change, with scripted replies in both seats."""

from __future__ import annotations

import json
from argparse import Namespace
from pathlib import Path

from rebuttal import sandbox
from rebuttal.cli import output
from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Answered, Finished, Material, Proved, Started
from rebuttal.model.log import Log
from rebuttal.model.material import Coverage, Section
from rebuttal.model.settings import Settings
from rebuttal.paths import PACKAGE
from rebuttal.providers import PROVIDERS
from rebuttal.replies import reading
from rebuttal.session import answers, proofs, protocols
from rebuttal.session.moves import Ask, AskAll, Finish, Prove
from rebuttal.session.session import denials, draft
from rebuttal.tools import view

_NOTICE = "Demo: the models' replies are scripted. The protocol, checks, runs and report are real."
_SAMPLE = "checkout.py"


class _Sample:
    """One file, before and after a change. With no repository, the demo needs no git."""

    def __init__(self) -> None:
        demo = PACKAGE / "demo"
        self.after, self.before = (
            (demo / f"{side}.py.txt").read_text("utf-8") for side in ("after", "before")
        )

    def cited(self, path: str) -> str | None:
        return path if path == _SAMPLE else None

    def text(self, name: str) -> str:
        return self.after

    def base_text(self, name: str) -> str:
        return self.before

    def run(self, scripts: list[str]) -> list[list[sandbox.Run]]:
        with sandbox.throwaway() as place:
            versions = [sandbox.Version(place / side, [_SAMPLE]) for side in ("after", "before")]
            for version, text in zip(versions, (self.after, self.before)):
                version.folder.mkdir()
                Path(version.folder, _SAMPLE).write_text(text, "utf-8")
            project = versions[0].folder
            return sandbox.run_all(
                scripts,
                versions,
                project=project,
                denied=denials(_START._replace(root=str(project)), Settings()).paths(project),
                codex=PROVIDERS["codex"].executable(),
                seconds=Settings().reproduction_timeout_seconds,
                is_cancelled=lambda: False,
            )


_START = Started(
    "debate",
    "Is this change ready to merge?",
    "",
    host_seat="cli",
    blind=True,
    rounds=Settings().rounds,
    diff="worktree",
    branch="retry-payments",
    is_review=True,
)


def run(options: Namespace) -> int:
    report = view.of(_play(_Sample()), None)
    if options.format == "text":
        output.say(_NOTICE, rest="", look="bold")
        print()
    else:
        print(f"<!-- {_NOTICE} -->" if options.format == "html" else f"{_NOTICE}\n")
        report = report._replace(banner=f"{report.banner} (demo with scripted replies)")
    output.print_report(report, options.format)
    return output.EXIT_OK


def _play(sample: _Sample) -> Log:
    """The real protocol, with the script speaking for the models."""
    script = json.loads((PACKAGE / "demo/script.json").read_bytes())
    rules, shown = protocols.rules(_START.kind), (Section("file", _SAMPLE, sample.after, 1),)
    log = draft(_START).plus(
        Material(shown, version="1", parts=((_SAMPLE,),), coverage=Coverage(1, 1))
    )

    def answer(ask: Ask) -> Answered:
        form, reply = reading.read(ask.turn.shape, json.dumps(script[ask.turn.shape].pop(0)))
        said = Answered(ask.turn, form, reply, provider="scripted", model="no model")
        return rules.score(log, answers.checked(said, Checker(sample, shown))) or said

    while not log.halt:
        move = protocols.next_move(log)
        if isinstance(move, AskAll):
            log = log.plus(answer(move.asks[-1]))
        elif isinstance(move, Prove):
            proved = proofs.prove(move.findings, sample.run)
            log = log.plus(Proved(rules.weigh_proofs(log, proved), tuple(f.id for f in proved)))
        else:
            log = log.plus(Finished(move.outcome if isinstance(move, Finish) else None))
    return log
