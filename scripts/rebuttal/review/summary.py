"""A review's answer: ready or not, what stands against it, what went unread, and who read it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from rebuttal.change.omissions import REMEDIES
from rebuttal.model.events import Answered, Failed, Recalled
from rebuttal.model.findings import OPPONENT, PROPOSER, Finding
from rebuttal.model.material import Omission
from rebuttal.model.replies import Critique, Opening
from rebuttal.model.start import Scope
from rebuttal.render import finding as layout
from rebuttal.render.outline import BAD, GOOD, NEUTRAL, Block, Point, Summary, Tone
from rebuttal.review import readiness
from rebuttal.review.readiness import Readiness
from rebuttal.review.state import Review
from rebuttal.text import one_line, plural, some

_TONES: dict[Readiness, Tone] = {"ready": GOOD, "not_ready": BAD, "incomplete": NEUTRAL}
_REUSED = "Nothing has changed since this review, so it is the stored one. --fresh starts over."


def summarise(review: Review, *, is_reused: bool = False) -> Summary:
    answer, seen = readiness.readiness(review), readiness.coverage(review)
    notes = [_REUSED] if is_reused else []
    notes += _closed(review)
    if answer == "not_ready":
        notes += [f"Also, {gap}." for gap in readiness.gaps(review)]
    notes += _omissions("Unread", seen.unread, most_named=10)
    notes += _omissions("Skipped", seen.skipped, most_named=3)
    notes += _scripts(review.standing)
    notes += _readers(review)
    read = f"{seen.reviewed:,} of {plural(seen.files, 'file')} read"
    return Summary(
        headline=_headline(review, answer),
        tone=_TONES[answer],
        subject=f"{subject(review.start.scope)}: {read}.",
        points=[_point(review, finding) for finding in review.standing],
        remarks=list(_remarks(review)),
        notes=notes,
    )


def of_empty_change(scope: Scope) -> str:
    return f"Nothing to review. {subject(scope)}: the change is empty."


def subject(scope: Scope) -> str:
    diff, branch = one_line(scope.diff or "", 80), one_line(scope.branch, 60)
    if diff == "worktree":
        return f"Uncommitted work on {branch}"
    if diff == "staged":
        return f"Staged work on {branch}"
    if scope.target and scope.target.is_uncommitted:
        return f"The branch {branch} against {diff}"
    return f"The change {diff}"


def _headline(review: Review, answer: Readiness) -> str:
    counts = Counter(finding.severity for finding in review.standing)
    if answer == "incomplete":
        return f"Incomplete: {'; '.join(readiness.gaps(review)[:3])}."
    if answer == "ready" and counts:
        minor = plural(counts["minor"], "minor finding")
        return f"Ready: nothing serious stands, and {minor} to consider."
    if answer == "ready":
        return "Ready: nothing serious stands."
    nouns = {"blocker": "blocker", "major": "major finding"}
    if serious := [plural(count, nouns[kind]) for kind, count in counts.items() if kind in nouns]:
        verb = "stands" if counts["blocker"] + counts["major"] == 1 else "stand"
        return f"Not ready: {' and '.join(serious)} {verb}."
    names = [readiness.title(review, seat) for seat in readiness.dissenters(review)]
    return f"Not ready: {some(names, 5)} did not agree that it is."


def _point(review: Review, finding: Finding) -> Point:
    tags = []
    if review.log.last(Recalled):
        tags.append("still stands" if finding.is_carried_over else "new")
    if finding.is_disputed and finding.status == "open":
        tags.append("disputed")
    if finding.location and finding.location.check == "not_found":
        tags.append("quotation not found")
    finders = " and ".join(_finder(review, name) for name in finding.raised_by)
    return layout.point(finding, tags, f"Found by {finders}.")


def _finder(review: Review, name: str) -> str:
    if name not in (PROPOSER, OPPONENT):  # a member of a panel goes by its own name
        return name
    clis = [a.sitter for a in review.answers if a.turn.seat.role == name and a.sitter]
    if clis:
        return f"the {name} ({clis[-1]})"
    host = review.start.host
    return f"the {name} ({host.name})" if name == PROPOSER and host.is_present else f"the {name}"


def _remarks(review: Review) -> Iterator[Block]:
    """Why it is not ready, where no finding says so."""
    if isinstance(halt := review.log.halt, Failed):
        yield Block("Cause", one_line(halt.error.message, 1000))
    if review.is_sealed:
        return
    is_explained = any(finding.is_serious for finding in review.standing)
    dissenters = [] if is_explained else readiness.dissenters(review)
    for seat in review.opponents:
        answer = review.latest.get(seat)
        if answer and (seat in dissenters or answer.form in ("prose", "mixed")):
            words = one_line(_prose(answer), 500) or "No reason."
            yield Block(f"From {readiness.title(review, seat)}", words)


def _prose(answer: Answered) -> str:
    if isinstance(answer.reply, Opening):
        return answer.reply.view
    return answer.reply.summary if isinstance(answer.reply, Critique) else ""


def _closed(review: Review) -> Iterator[str]:
    if review.is_sealed:
        return
    for finding in review.ledger:
        claim = one_line(finding.claim, 120)
        if finding.status == "resolved" and finding.version == review.material.version:
            yield f"Settled with no change: {finding.id}. {claim}"
        elif finding.status == "resolved" and finding.proof and finding.proof.status == "fixed":
            yield f"Fixed: {finding.id}, and its script now passes. {claim}"
        elif finding.status == "resolved":
            yield f"Fixed: {finding.id}. {claim}"
        elif finding.status == "dismissed":
            yield f"Dismissed: {finding.id}. {claim} Your reason: {one_line(finding.reason, 200)}"
        elif finding.status == "withdrawn" and finding.is_carried_over:
            yield f"Withdrawn: {finding.id}. {claim}"


def _omissions(label: str, omitted: Sequence[Omission], most_named: int) -> Iterator[str]:
    for reason in dict.fromkeys(item.reason for item in omitted):
        names = [layout.short_path(item.path) for item in omitted if item.reason == reason]
        yield f"{label} ({reason}): {some(names, most_named)}. {REMEDIES.get(reason, '')}".strip()


def _scripts(standing: list[Finding]) -> Iterator[str]:
    proofs = [finding.proof for finding in standing if finding.proof]
    reproduced = [proof for proof in proofs if proof.status == "reproduced"]
    if reproduced and all(proof.base and proof.base.exit == 0 for proof in reproduced):
        yield "Reproduced means that a model's script passes before your change and fails after it."
    elif reproduced:
        yield "Reproduced means that a model's script fails on your change."
    for reason in dict.fromkeys(proof.reason for proof in proofs if proof.reason):
        yield f"Scripts were not run: {one_line(reason, 400).rstrip('.')}."


def _readers(review: Review) -> Iterator[str]:
    spoke = [a for a in review.answers if a.turn.seat.role == OPPONENT and a.provider]
    if spoke:
        yield f"Reviewed by {' and '.join(dict.fromkeys(map(_reader, spoke)))}."
    if any(answer.is_default_effort and answer.effort == "low" for answer in spoke):
        yield "Low is Codex's default effort. --reasoning high raises it."


def _reader(answer: Answered) -> str:
    effort = f"{answer.effort} effort" if answer.effort else "default effort"
    return one_line(f"{answer.sitter} ({answer.model or 'its default model'}, {effort})", 120)
