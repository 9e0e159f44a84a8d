"""Runs the standing findings' scripts on the code as it is now, with no model turn."""

from __future__ import annotations

from typing import NamedTuple

from rebuttal.debate.state import Debate
from rebuttal.errors import Json, UsageError
from rebuttal.findings import ledger
from rebuttal.model.events import Proved
from rebuttal.model.findings import Finding
from rebuttal.model.log import Log
from rebuttal.model.material import INDEX, WORKTREE
from rebuttal.render import markdown
from rebuttal.render.outline import BAD, GOOD, NEUTRAL, Block, Point, Summary, Tone, proof_of
from rebuttal.review import readiness
from rebuttal.session import control, proofs
from rebuttal.session.caller import Caller
from rebuttal.session.moves import Grade
from rebuttal.session.session import Session, latest_target, why_no_runs
from rebuttal.text import one_line, some
from rebuttal.tools import debate_results


class Verification(NamedTuple):
    findings: list[Finding]  # all that stand, with what was proved just now
    version: str

    @property
    def failing(self) -> list[str]:
        return [f.id for f in self.findings if f.is_serious and f.proof and f.proof.shows_defect]

    @property
    def unverified(self) -> list[str]:
        """The serious findings that no run speaks for."""
        serious = (finding for finding in self.findings if finding.is_serious)
        silent = (f for f in serious if not f.proof or f.proof.status != "fixed")
        return [finding.id for finding in silent if finding.id not in self.failing]

    @property
    def grade(self) -> Grade:
        return "fail" if self.failing else "no_answer" if self.unverified else "pass"


def verify(caller: Caller, session: Session, log: Log, run: bool | None) -> Verification:
    """`run` overrides the session's own choice."""
    if log.start.kind != "debate" or (debate := Debate(log)).is_sealed:
        raise UsageError(f"{log.id[:8]} has no findings to verify. Name a review: `rebuttal list`.")
    start, target = log.start, latest_target(log)
    if run is not None:
        start = start._replace(no_runs="" if run else "they were turned off for this call")
        start = start._replace(must_run=start.must_run or (run and not caller.is_model))
    standing = readiness.standing(debate)
    proved: list[Finding] = []
    if scripted := [finding for finding in standing if finding.reproduction]:
        runner = proofs.in_project(start, target, caller.settings, caller.stop.is_set)
        proved = proofs.prove(scripted, runner, why_no_runs(start, caller.settings))
    # A run that did not happen takes nothing from those that did.
    if (ran := [f for f in proved if f.proof and f.proof.change]) and not caller.stop.is_set():
        with caller.store.transaction():
            after = ledger.with_proofs(Debate(session.log()).ledger, ran)
            session.append(Proved(after, tuple(finding.id for finding in ran), by_verify=True))
            caller.wake(session)
    tip = target.tip if target else WORKTREE
    version = {WORKTREE: "the working tree", INDEX: "what is staged"}.get(tip, f"commit {tip[:10]}")
    return Verification(list(ledger.with_proofs(tuple(standing), proved)), version)


def result(log: Log, checked: Verification) -> Json:
    step = (
        "Show the user the summary, and offer to turn each script that now passes into a test; "
        "only a review closes a finding."
    )
    return {
        "session_id": log.id,
        "phase": control.phase(log),
        "passed": checked.grade == "pass",
        "failing": checked.failing,
        "unverified": checked.unverified,
        "summary": markdown.summary(summary(checked)),
        "objections": list(map(debate_results.objection, checked.findings)),
        "next": step,
    }


def summary(checked: Verification) -> Summary:
    tone: Tone = GOOD
    headline = "Fixed: every serious finding's script now passes."
    if checked.failing:
        headline, tone = f"Not fixed: the defect still shows for {some(checked.failing)}.", BAD
    elif checked.unverified:
        headline, tone = f"Cannot tell: no run speaks for {some(checked.unverified)}.", NEUTRAL
    elif not any(finding.is_serious for finding in checked.findings):
        headline = "No serious finding stands, so there is nothing to verify."
    proofs_now = (finding.proof for finding in checked.findings if finding.proof)
    notes = [
        f"Scripts were not run: {why}" for why in dict.fromkeys(p.reason for p in proofs_now) if why
    ]
    notes.append("Only a review says whether the change is ready: run `rebuttal review` again.")
    return Summary(
        headline,
        tone,
        f"Checked: {checked.version}.",
        list(map(_point, checked.findings)),
        [],
        notes,
    )


def _point(finding: Finding) -> Point:
    run = finding.proof and finding.proof.change
    output = one_line(run.output[-250:], 250) if run and run.exit != 0 else ""
    lines = [Block("", one_line(finding.claim, 300)), *[Block("Output", output)] * bool(output)]
    place = one_line(finding.location.place, 120) if finding.location else ""
    return Point(
        f"{finding.id} {finding.severity}", place, [proof_of(finding) or "no script"], lines, ""
    )
