"""Runs the standing findings' scripts on the code as it is now, with no model turn."""

from __future__ import annotations

from typing import NamedTuple

from rebuttal.debate.protocol import DebateProtocol
from rebuttal.errors import Json, UsageError
from rebuttal.findings import ledger
from rebuttal.findings.published import objection
from rebuttal.model.events import Proved
from rebuttal.model.findings import Finding
from rebuttal.model.material import INDEX, WORKTREE
from rebuttal.model.start import ScriptPolicy
from rebuttal.render import finding as layout
from rebuttal.render import markdown
from rebuttal.render.outline import BAD, GOOD, NEUTRAL, Block, Point, Summary, Tone
from rebuttal.session import proofs
from rebuttal.session.caller import Caller
from rebuttal.session.moves import Grade
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import Session, latest_target, why_no_runs
from rebuttal.text import one_line, some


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


def verify(caller: Caller, session: Session, protocol: Protocol, run: bool | None) -> Verification:
    """`run` overrides the session's own choice."""
    log = protocol.log
    if not isinstance(protocol, DebateProtocol) or protocol.is_sealed:
        raise UsageError(f"{log.id[:8]} has no findings to verify. Name a review: `rebuttal list`.")
    start, target, policy = log.start, latest_target(log), log.start.scripts
    if run is not None:
        policy = ScriptPolicy(
            no_runs="" if run else "they were turned off for this call",
            must_run=policy.must_run or (run and not caller.is_model),
        )
    standing = protocol.state.standing
    proved: list[Finding] = []
    if scripted := [finding for finding in standing if finding.reproduction]:
        runner = proofs.in_project(start, target, caller.settings, caller.stop.is_set)
        proved = proofs.prove(scripted, runner, why_no_runs(policy, caller.settings))
    # A run that did not happen takes nothing from those that did.
    if (ran := [f for f in proved if f.proof and f.proof.change]) and not caller.stop.is_set():
        with caller.store.transaction():
            after = session.protocol().weigh_proofs(ran)
            session.append(Proved(after, tuple(finding.id for finding in ran), by_verify=True))
            caller.wake(session)
    tip = target.tip if target else WORKTREE
    version = {WORKTREE: "the working tree", INDEX: "what is staged"}.get(tip, f"commit {tip[:10]}")
    return Verification(list(ledger.with_proofs(tuple(standing), proved)), version)


def result(protocol: Protocol, checked: Verification) -> Json:
    step = (
        "Show the user the summary, and offer to turn each script that now passes into a test; "
        "only a review closes a finding."
    )
    return {
        "session_id": protocol.log.id,
        "phase": protocol.phase,
        "passed": checked.grade == "pass",
        "failing": checked.failing,
        "unverified": checked.unverified,
        "summary": markdown.summary(summary(checked)),
        "objections": list(map(objection, checked.findings)),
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
    """The claim, and what its script printed if that did not pass."""
    point = layout.point(finding, [] if finding.proof else ["no script"])
    lines = point.lines[:1]
    run = finding.proof.change if finding.proof else None
    if run and run.exit != 0 and run.output.strip():
        lines.append(Block("Output", one_line(run.output[-250:], 250)))
    return point._replace(lines=lines)
