"""`rebuttal demo`: a whole review of a sample change, with scripted replies in both seats."""

from __future__ import annotations

import difflib
import json
from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

from rebuttal import sandbox
from rebuttal.cli import output
from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Answered, Finished, Material, Proved, Started
from rebuttal.model.findings import OPPONENT
from rebuttal.model.material import Coverage, Section
from rebuttal.model.settings import Settings
from rebuttal.model.start import Host, Place, Scope, Terms
from rebuttal.paths import PACKAGE
from rebuttal.providers import PROVIDERS
from rebuttal.replies import reading
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.session import answers, proofs
from rebuttal.session.moves import Ask, AskAll, Finish, Prove
from rebuttal.session.session import denials, draft

_NOTICE = "Demo: the models' replies are scripted. All else is real."
_SAMPLE = "checkout.py"


class _Sample:
    """One file, before and after a change. With no repository, the demo needs no git."""

    tree = ""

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

    def run(self, scripts: list[str]) -> list[list[sandbox.Execution]]:
        texts = (self.after, self.before)
        versions = [sandbox.Version([_SAMPLE], partial(_write_sample, text)) for text in texts]
        seconds = Settings().reproduction_timeout_seconds
        with sandbox.throwaway() as project:
            start = replace(_START, place=Place(root=str(project)))
            with sandbox.runner(
                versions,
                project=project,
                denied=denials(start, Settings()).paths(project),
                codex=PROVIDERS["codex"].executable(),
                is_cancelled=lambda: False,
            ) as runner:
                return [
                    runner.run([sandbox.Job(script, side, seconds) for side in (0, 1)])
                    for script in scripts
                ]


def _write_sample(text: str, folder: Path) -> None:
    (folder / _SAMPLE).write_text(text, "utf-8")


_START = Started(
    "debate",
    "Is this change ready to merge?",
    Host("", seat="cli"),
    terms=Terms(blind=True, rounds=Settings().rounds),
    scope=Scope(diff="worktree", branch="retry-payments"),
    is_review=True,
)


def run(options: Namespace) -> int:
    review = _play(_Sample())
    report = review.report()
    if options.format is None:
        output.say(_NOTICE, rest="", look="bold")
        print()
        output.print_summary(review.conclusion.summary)
        return output.EXIT_OK
    if options.format == "text":
        output.say(_NOTICE, rest="", look="bold")
        print()
    else:
        print(f"<!-- {_NOTICE} -->" if options.format == "html" else f"{_NOTICE}\n")
        report = report._replace(banner=f"{report.banner} (demo with scripted replies)")
    output.print_report(report, options.format)
    return output.EXIT_OK


def _play(sample: _Sample) -> ReviewProtocol:
    """The real protocol, with the script speaking for the models."""
    script = json.loads((PACKAGE / "demo/script.json").read_bytes())
    sides = (sample.before.splitlines(keepends=True), sample.after.splitlines(keepends=True))
    shown = (Section("diff", _SAMPLE, "".join(difflib.unified_diff(*sides)), 1),)
    material = Material(shown, version="1", parts=((_SAMPLE,),), coverage=Coverage(1, 1))
    review = ReviewProtocol(draft(_START).plus(material))

    def answer(ask: Ask) -> Answered:
        form, reply = reading.read(ask.turn.shape, json.dumps(script[ask.turn.shape].pop(0)))
        name = "codex" if ask.turn.seat.role == OPPONENT else "claude"
        said = Answered(ask.turn, form, reply, provider=name, model="scripted", effort="high")
        return review.score(answers.checked(said, Checker(sample, shown))) or said

    while not review.log.halt:
        move = review.next_move
        if isinstance(move, AskAll):
            review = review.plus(answer(move.asks[-1]))
        elif isinstance(move, Prove):
            proved = proofs.prove(move.findings, sample.run, sample.tree)
            review = review.plus(Proved(review.weigh_proofs(proved), tuple(f.id for f in proved)))
        else:
            review = review.plus(Finished(move.outcome if isinstance(move, Finish) else None))
    return review
