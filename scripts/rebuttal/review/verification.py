"""Runs the standing findings' scripts on the code as it is now, with no model turn."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from rebuttal.change import git, targets, whereabouts
from rebuttal.change.freezing import FrozenChange
from rebuttal.change.workspace import Workspace
from rebuttal.debate.protocol import DebateProtocol
from rebuttal.errors import Json, RebuttalError, UsageError
from rebuttal.findings import ledger
from rebuttal.findings.proofs import with_tree
from rebuttal.findings.published import objection
from rebuttal.model.events import Proved
from rebuttal.model.findings import Finding
from rebuttal.model.log import Log
from rebuttal.model.material import INDEX, Target
from rebuttal.model.start import ScriptPolicy
from rebuttal.render import finding as layout
from rebuttal.render import markdown
from rebuttal.render.outline import BAD, GOOD, NEUTRAL, Point, Summary, Tone
from rebuttal.review import absences, freshness
from rebuttal.review.notes import broken_scripts, script_caveats
from rebuttal.review.recall import come_back
from rebuttal.review.state import Review
from rebuttal.session import proofs
from rebuttal.session.caller import Caller
from rebuttal.session.moves import Grade
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import Session, latest_target, root_of, why_no_runs
from rebuttal.text import some

_REPEATS = 5  # A script that passes half of the time survives these once in 32 tries.


class Verification(NamedTuple):
    findings: list[Finding]  # all that stand, with what was proved just now
    version: str
    tree: str = ""
    absence: str = ""  # why the reviewed change is not in that version

    @property
    def failing(self) -> list[str]:
        return [f.id for f in self.findings if f.is_serious and f.proof and f.proof.shows_defect]

    @property
    def unverified(self) -> list[str]:
        """The serious findings whose script is missing or broken, or was not run."""
        unfixed = (f for f in self.findings if f.is_serious and not f.is_fixed)
        return [finding.id for finding in unfixed if finding.id not in self.failing]

    @property
    def grade(self) -> Grade:
        if self.failing:
            return "fail"
        return "no_answer" if self.unverified else "pass"


def verify(caller: Caller, session: Session, protocol: Protocol, run: bool | None) -> Verification:
    """`run` overrides the session's own choice."""
    log = protocol.log
    if not isinstance(protocol, DebateProtocol) or protocol.is_sealed:
        raise UsageError(f"{log.id[:8]} has no findings to verify. Name a review.")
    if protocol.phase == "thinking" and not protocol.state.standing:
        raise RebuttalError("busy", f"Review {log.id[:8]} is still running. Verify once it ends.")
    target = _target_now(log)
    with session.temporary_workspace(log, caller.settings, target) as space:
        standing = _standing_here(protocol, space.change)
        absence = ""
        if space.change and standing:
            absence = absences.why(caller, session, log, space.change)
        refusal = absence or why_no_runs(_policy(caller, log, run), caller.settings)
        proved = _run_scripts(caller, session, log, space, standing, refusal)
    _record(caller, session, proved)
    findings = list(ledger.with_proofs(tuple(standing), proved))
    return Verification(findings, _name_of(target, space.root), space.tree, absence)


def _standing_here(protocol: DebateProtocol, change: FrozenChange | None) -> list[Finding]:
    """A finding whose work was stashed or moved away counts again once that work is back."""
    state = protocol.state
    if not change or not isinstance(state, Review):
        return state.standing
    return ledger.standing([*state.standing, *come_back(state, change)])


def _run_scripts(
    caller: Caller,
    session: Session,
    log: Log,
    space: Workspace,
    standing: list[Finding],
    refusal: str,
) -> list[Finding]:
    """The findings that have a script, each with its new result."""
    change = space.change
    scripted = [finding for finding in standing if finding.reproduction]
    if not scripted:
        return []
    if change and _is_as_format_two_reviewed_it(log, change):
        scripted = [f._replace(proof=with_tree(f.proof, space.tree)) for f in scripted]
    deadlines = proofs.deadlines_of(scripted, log.start.scripts, caller.settings)
    run_all = proofs.in_project(space, deadlines, caller.stop.is_set)
    proved = proofs.prove(scripted, run_all, space.tree, refusal)
    edited = freshness.differing(session, log, change) if change else None
    if not edited:
        return proved
    return [_confirmed(finding, edited, run_all, space.tree) for finding in proved]


def _record(caller: Caller, session: Session, proved: list[Finding]) -> None:
    """Only scripts that ran are stored, so that a refusal cannot erase an earlier result."""
    ran = [finding for finding in proved if finding.proof and finding.proof.change]
    if not ran or caller.stop.is_set():
        return
    with caller.store.transaction():
        after = session.protocol().weigh_proofs(ran)
        session.append(Proved(after, tuple(finding.id for finding in ran), by_verify=True))
        caller.wake(session)


def _confirmed(finding: Finding, edited: list[str], run_all: proofs.RunAll, tree: str) -> Finding:
    """A pass may be luck if no file that the finding quotes was edited, so it has to repeat."""
    if any(quotation.path in edited for quotation in finding.evidence):
        return finding
    for _ in range(_REPEATS):
        if not finding.is_fixed:
            break
        (finding,) = proofs.prove([finding], run_all, tree)
    return finding


def _target_now(log: Log) -> Target | None:
    root, name = root_of(log), log.start.scope.diff or ""
    if root and targets.is_pull_request(name):
        return targets.resolve(root, name)  # it may have had a new push
    return latest_target(log)


def _is_as_format_two_reviewed_it(log: Log, change: FrozenChange) -> bool:
    """Such a review named no tree, so only its lines can tell that nothing has changed."""
    reviewed, current = whereabouts.shown_in(log.sections), whereabouts.done_in(change)
    return not log.snapshot and all(lines == current.get(name) for name, lines in reviewed.items())


def _policy(caller: Caller, log: Log, run: bool | None) -> ScriptPolicy:
    usual = log.start.scripts
    if run is None:
        return usual
    return ScriptPolicy(
        no_runs="" if run else "they were turned off for this call",
        must_run=usual.must_run or (run and not caller.is_model),
    )


def _name_of(target: Target | None, root: Path | None) -> str:
    if target and not target.is_uncommitted:
        return f"commit {target.tip[:10]}"
    name = "what is staged" if target and target.tip == INDEX else "the working tree"
    # A review stays with the folder that it was made in, and the user may be in another.
    if target and root and len(git.worktrees(root)) > 1:
        return f"{name} in {root}"
    return name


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
        "snapshot": {"id": checked.tree or None, "changed_since": []},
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
    elif checked.unverified and checked.absence:
        headline, tone = f"Cannot tell: the change is not here, since {checked.absence}.", NEUTRAL
    elif checked.unverified:
        unchecked = some(checked.unverified)
        headline, tone = f"Cannot tell: no working script could check {unchecked}.", NEUTRAL
    elif not any(finding.is_serious for finding in checked.findings):
        headline = "No serious finding stands, so there is nothing to verify."
    notes = list(script_caveats([finding.proof for finding in checked.findings if finding.proof]))
    notes += broken_scripts(checked.findings)
    if checked.absence:
        notes = ["Go back to that work and verify again. If you gave it up, review what is left."]
    notes.append("Only a review says whether the change is ready, so review again.")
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
    return point._replace(lines=[line for line in point.lines if line.label in ("", "Output")])
