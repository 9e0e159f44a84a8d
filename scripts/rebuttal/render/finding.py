"""The one layout of a finding, from which every summary, report and comment is made."""

from __future__ import annotations

from collections.abc import Iterable

from rebuttal.model.findings import Finding, Objection, Proof, ProofStatus, Run
from rebuttal.render.outline import Block, Point, Row, Script
from rebuttal.text import last_line, one_line

_POINT_CHARS = 600  # of a finding's claim, failure and fix together
_SHORTEST_LINE = 100
_PLACE_CHARS = 120
_SCRIPT_RESULTS: dict[ProofStatus, str] = {
    "reproduced": "reproduced",
    "pre_existing": "pre-existing",
    "not_reproduced": "not reproduced",
    "fixed": "fixed",
    "broken": "broken script",
    "not_run": "not run",
}


def account(finding: Finding | Objection) -> list[Block]:
    """What is wrong, how it fails and how to fix it."""
    labelled = {"": finding.claim, "Failure": finding.failure, "Fix": finding.fix}
    lines = [Block(label, text) for label, text in labelled.items() if text.strip()]
    if isinstance(finding, Finding):
        lines += [Block("Joined with", claim) for claim in finding.other_claims]
    return lines


def point(finding: Finding, tags: Iterable[str] = (), credit: str = "") -> Point:
    """The finding, cut to what a busy reader needs."""
    return Point(
        title=f"{finding.id} {finding.severity}",
        place=short_path(finding.location.place) if finding.location else "",
        tags=[tag for tag in (script_result(finding), *tags) if tag],
        lines=_shortened(account(finding)) + _output(finding),
        credit=credit,
    )


def row(finding: Finding, state: str, by_round: list[str]) -> Row:
    """The finding in full."""
    lines = account(finding)
    if finding.status == "withdrawn":  # nobody should be asked to fix it
        lines = lines[:1]
    return Row(
        id=finding.id,
        severity=finding.severity,
        state=state,
        stands=finding.stands,
        lines=lines,
        evidence=finding.evidence,
        script=_script(finding),
        by_round=by_round,
    )


def script_result(finding: Finding) -> str:
    if not finding.proof:
        return ""
    # What a change was asked to do and does not do fails on the base too, yet is no old fault.
    if finding.proof.status == "pre_existing" and finding.may_be_promised:
        return "fails before and after"
    return _SCRIPT_RESULTS[finding.proof.status]


def short_path(path: str) -> str:
    """A long path loses its start, because the file's name says most."""
    path = " ".join(path.split())
    return path if len(path) <= _PLACE_CHARS else f"…{path[1 - _PLACE_CHARS :]}"


def _output(finding: Finding) -> list[Block]:
    """The last line that a script printed, if it showed the defect."""
    proof = finding.proof
    if not proof or not proof.change or not proof.shows_defect or finding.regressed:
        return []
    said = last_line(proof.change.output)
    return [Block("Output", said)] if said else []


def _shortened(lines: list[Block]) -> list[Block]:
    """The lines, cut to fit a point together. The longest one is cut first."""
    lengths = [len(one_line(line.text, _POINT_CHARS)) for line in lines]
    limit = _POINT_CHARS
    while limit > _SHORTEST_LINE and sum(min(limit, length) for length in lengths) > _POINT_CHARS:
        limit -= 10
    return [line._replace(text=one_line(line.text, limit)) for line in lines]


def _script(finding: Finding) -> Script | None:
    if not finding.reproduction:
        return None
    if not finding.proof:
        return Script(finding.reproduction, "not run yet", [])
    return Script(finding.reproduction, script_result(finding), _runs(finding.proof))


def _runs(proof: Proof) -> list[Block]:
    runs = []
    for other in proof.other_runs:
        version = f"version {other.tree[:8]}" if other.tree else "an earlier version"
        runs.append(run_block(f"Another run, on {version}", Run(other.exit, other.output)))
    if proof.base:
        runs.append(run_block("Before the change", proof.base))
    if proof.change:
        runs.append(run_block("After the change" if proof.base else "Its run", proof.change))
    return runs


def run_block(when: str, run: Run) -> Block:
    status = "stopped" if run.exit is None else f"exit {run.exit}"
    return Block(f"{when}: {status}", run.output)
