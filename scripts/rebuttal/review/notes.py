"""The lines under a summary's findings: what to know, who reviewed, and what to do next."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rebuttal import limits
from rebuttal.change.omissions import REMEDIES
from rebuttal.change.targets import LEAVES_OUT
from rebuttal.model.events import Answered
from rebuttal.model.findings import JUDGE, PROPOSER, Finding, Proof
from rebuttal.model.material import Omission
from rebuttal.model.start import Intent
from rebuttal.render import finding as layout
from rebuttal.review import checks, departures, readiness
from rebuttal.review.readiness import Readiness
from rebuttal.review.state import STAND_IN_PROPOSAL, Review
from rebuttal.session.transcript import speaker_of
from rebuttal.text import last_line, one_line, plural, some

_REUSED = "Nothing has changed since this review, so it is the stored one. --fresh starts over."


def all_notes(review: Review, answer: Readiness, *, is_reused: bool) -> list[str]:
    seen = readiness.coverage(review)
    notes = [_REUSED] if is_reused else []
    notes += review.start.scope.remarks
    notes += departures.told(review)
    if answer == "not_ready":
        notes += [f"Also, {gap}." for gap in readiness.gaps(review)]
    notes += _omissions("Unread", seen.unread, most_named=10)
    notes += _omissions("Skipped", seen.skipped, most_named=3)
    notes += _scripts(review.standing)
    notes += checks.notes(review.check_results)
    if surplus := review.checks_past_the_limit:
        most = limits.REVIEWERS_CHECKS
        notes.append(f"Not run: {plural(surplus, 'check')} past a reviewer's first {most}.")
    notes += _intent(review.start.intent)
    notes += _readers(review)
    notes.append(f"Next: {_next_step(review, answer)}")
    notes += _cost(review)
    return notes


def _omissions(label: str, omitted: Sequence[Omission], most_named: int) -> Iterator[str]:
    for reason in dict.fromkeys(item.reason for item in omitted):
        names = [layout.short_path(item.path) for item in omitted if item.reason == reason]
        yield f"{label} ({reason}): {some(names, most_named)}. {REMEDIES.get(reason, '')}".strip()


def _scripts(standing: list[Finding]) -> Iterator[str]:
    proofs = [finding.proof for finding in standing if finding.proof and not finding.regressed]
    reproduced = [proof for proof in proofs if proof.status == "reproduced"]
    if reproduced and all(proof.base and proof.base.exit == 0 for proof in reproduced):
        yield "Reproduced means that a model's script passes before your change and fails after it."
    elif reproduced:
        yield "Reproduced means that a model's script fails on your code."
    yield from script_caveats(proofs)
    yield from broken_scripts(standing)


def broken_scripts(findings: list[Finding]) -> Iterator[str]:
    """Says how each broken script ended, and what would help."""
    runs = []
    for finding in findings:
        proof = finding.proof
        if proof and proof.status == "broken" and proof.change and proof.change.exit != 0:
            runs.append(proof.change)
            ending = last_line(proof.change.output) or f"exit {proof.change.exit}"
            yield f"{finding.id}'s script broke: {ending}"
    if any(run.exit is None and "deadline" in last_line(run.output) for run in runs):
        yield 'If a script only needs more time, raise "reproduction_timeout_seconds".'
    if any(run.exit is not None for run in runs):
        yield (
            "If a script lacked a program or a package, or met too old a version, put the right "
            "one first on PATH or into the project's virtual environment, and verify."
        )


def script_caveats(proofs: list[Proof]) -> Iterator[str]:
    """Why scripts were not run, or why their runs say less than they seem to."""
    for reason, has_run in dict.fromkeys((p.reason, bool(p.change)) for p in proofs if p.reason):
        lead = "A script's result is in doubt" if has_run else "Scripts were not run"
        yield f"{lead}: {one_line(reason, 400).rstrip('.')}."


def _intent(intent: Intent) -> Iterator[str]:
    """The task may come from an earlier review, so the user has to see what it was."""
    held_to = {"The task": intent.task, "The plan": intent.plan, "The focus": intent.focus}
    for label, text in held_to.items():
        if text:
            first_line = text.strip().partition("\n")[0].lstrip("# ")
            yield f"{label}: {one_line(first_line, 120)}"


def _readers(review: Review) -> Iterator[str]:
    """Names every reviewer, the other vendor's first."""
    said = [answer for answer in review.answers if _is_a_reviewers(answer)]
    said.sort(key=lambda answer: answer.turn.seat.role == PROPOSER)
    host_reviews = review.start.host.seat == "host"
    names = [_reader(review, answer) for answer in said if answer.provider or host_reviews]
    if names:
        yield f"Reviewed by {' and '.join(dict.fromkeys(names))}."
    if any(answer.is_default_effort and answer.effort == "low" for answer in said):
        yield "Low is Codex's default effort. --reasoning high raises it."


def _is_a_reviewers(answer: Answered) -> bool:
    return answer.turn.seat.role != JUDGE and answer.reply != STAND_IN_PROPOSAL


def _reader(review: Review, answer: Answered) -> str:
    if not answer.provider:
        return one_line(speaker_of(review.log, answer), 120)
    effort = f"{answer.effort} effort" if answer.effort else "default effort"
    return one_line(
        f"{answer.reviewer_name} ({answer.model or 'its default model'}, {effort})", 120
    )


def _next_step(review: Review, answer: Readiness) -> str:
    """It names no command, because it is read in terminals, in hosts and on pull requests."""
    if not review.log.halt:
        return "let the review finish."
    if not review.log.outcome:
        return "resume this review once the cause is gone."
    if answer == "ready":
        return _step_after_ready(review)
    serious = [finding for finding in review.standing if finding.is_serious]
    if unfixed := [finding.id for finding in serious if not finding.is_fixed]:
        return f"fix {some(unfixed, 5)} and review again, or dismiss what you do not accept."
    if serious or review.comparison.changed:
        return "review again."
    return "deal with what is named above, and review again."


def _step_after_ready(review: Review) -> str:
    scope = review.start.scope
    if scope.audit:
        return "there is nothing serious to fix here."
    if scope.paths or any(remark.startswith(LEAVES_OUT) for remark in scope.remarks):
        return "review the whole branch before you merge it."
    return _before_merging(review) + "merge it."


def _before_merging(review: Review) -> str:
    """Ready is said of the files that were read, which may not all be committed."""
    steps = []
    if not any(result.passes for result in review.check_results):
        steps.append("run your tests")
    if review.log.target and review.log.target.is_uncommitted:
        steps.append("commit what is uncommitted")
    return f"{', '.join(steps)}, then " if steps else ""


def _cost(review: Review) -> Iterator[str]:
    if turns := len(review.log.usages):
        usage = review.log.usage
        tokens = f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
        yield f"Spent: {plural(turns, 'turn')}, {tokens}."
