"""A review's answer: ready or not, what stands against it, what went unread, and who read it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from rebuttal.change.omissions import REMEDIES
from rebuttal.debate.state import Debate
from rebuttal.model.events import Answered, Failed, Recalled, Started
from rebuttal.model.findings import OPPONENT, PROPOSER, Finding
from rebuttal.model.material import Omission
from rebuttal.model.replies import Critique, Opening
from rebuttal.render.outline import BAD, GOOD, NEUTRAL, Block, Point, Summary, Tone, proof_of
from rebuttal.review import readiness
from rebuttal.review.readiness import Readiness
from rebuttal.text import one_line, plural, some

_TONES: dict[Readiness, Tone] = {"ready": GOOD, "not_ready": BAD, "incomplete": NEUTRAL}
_POINT_CHARS = 600  # of a finding's claim, failure and fix together
_REUSED = "Nothing has changed since this review, so it is the stored one. --fresh starts over."


def of(debate: Debate, *, is_reused: bool = False) -> Summary:
    answer, seen = readiness.readiness(debate), readiness.coverage(debate)
    standing = readiness.standing(debate)
    notes = [
        *[_REUSED] * is_reused,
        *_closed(debate),
        *(f"Also, {gap}." for gap in readiness.gaps(debate) if answer == "not_ready"),
        *_omissions("Unread", seen.unread),
        *_omissions("Skipped", seen.skipped),
        *_proofs(standing),
        *_readers(debate),
    ]
    return Summary(
        headline=_headline(debate, answer, standing),
        tone=_TONES[answer],
        subject=f"{subject(debate.start)}: {seen.reviewed:,} of {plural(seen.files, 'file')} read.",
        points=[point(debate, finding) for finding in standing],
        remarks=list(_remarks(debate, standing)),
        notes=notes,
    )


def subject(start: Started) -> str:
    diff, branch = one_line(start.diff or "", 80), one_line(start.branch, 60)
    if diff in ("worktree", "staged"):
        return f"{'Uncommitted' if diff == 'worktree' else 'Staged'} work on {branch}"
    is_base = start.target and not start.target.follows and start.target.is_uncommitted
    return f"The branch {branch} against {diff}" if is_base else f"The change {diff}"


def _headline(debate: Debate, answer: Readiness, standing: list[Finding]) -> str:
    counts = Counter(finding.severity for finding in standing)
    if answer == "incomplete":
        return f"Incomplete: {'; '.join(readiness.gaps(debate)[:3])}."
    if answer == "ready":
        minor = f", and {plural(len(standing), 'minor finding')} to consider" * bool(standing)
        return f"Ready: nothing serious stands{minor}."
    nouns = {"blocker": "blocker", "major": "major finding"}
    if serious := [plural(count, nouns[kind]) for kind, count in counts.items() if kind in nouns]:
        is_one = counts["blocker"] + counts["major"] == 1
        return f"Not ready: {' and '.join(serious)} stand{'s' * is_one}."
    names = [readiness.title(debate, seat) for seat in readiness.dissenters(debate)]
    return f"Not ready: {some(names, 5)} did not agree that it is."


def point(debate: Debate, finding: Finding) -> Point:
    location = finding.location
    tags = [proof_of(finding)]
    if debate.log.last(Recalled):
        tags.append("new" if finding.round else "still stands")
    tags += ["disputed"] * (finding.is_disputed and finding.status == "open")
    tags += ["quotation not found"] * bool(location and location.check == "not_found")
    texts = {"": finding.claim, "Failure": finding.failure, "Fix": finding.fix}
    lengths = [len(one_line(text, _POINT_CHARS)) for text in texts.values()]
    # The longest is cut first.
    longest = next(
        n
        for n in range(_POINT_CHARS, 0, -10)
        if sum(min(n, each) for each in lengths) <= _POINT_CHARS
    )
    names = [_finder(debate, name) for name in finding.raised_by]
    return Point(
        f"{finding.id} {finding.severity}",
        _ending_of(location.place, 120) if location else "",
        list(filter(None, tags)),
        [Block(label, one_line(text, longest)) for label, text in texts.items() if text.strip()],
        f"Found by {' and '.join(names)}.",
    )


def _finder(debate: Debate, name: str) -> str:
    if name not in (PROPOSER, OPPONENT):
        return name
    sitters = [answer.sitter for answer in debate.answers if answer.turn.seat.role == name]
    is_host = name == PROPOSER and debate.start.has_host
    sitter = next(filter(None, reversed(sitters)), debate.start.host * is_host)
    return f"the {name} ({sitter})" if sitter else f"the {name}"


def _ending_of(place: str, length: int) -> str:
    place = " ".join(place.split())
    return place if len(place) <= length else f"…{place[1 - length :]}"


def _remarks(debate: Debate, standing: list[Finding]) -> Iterator[Block]:
    """Why it is not ready, where no finding says so."""
    if isinstance(halt := debate.log.halt, Failed):
        yield Block("Cause", one_line(halt.error.message, 1000))
    is_explained = any(finding.is_serious for finding in standing)
    dissenters = [] if is_explained else readiness.dissenters(debate)
    for seat in debate.reviewers * (not debate.is_sealed):
        answer = debate.latest.get(seat)
        if answer and (seat in dissenters or answer.form in ("prose", "mixed")):
            reply = answer.reply
            words = reply.view if isinstance(reply, Opening) else ""
            words = reply.summary if isinstance(reply, Critique) else words
            yield Block(
                f"From {readiness.title(debate, seat)}", one_line(words, 500) or "No reason."
            )


def _closed(debate: Debate) -> Iterator[str]:
    for finding in debate.ledger * (not debate.is_sealed):
        claim = one_line(finding.claim, 120)
        if finding.status == "resolved" and finding.version == debate.material.version:
            yield f"Settled with no change: {finding.id}. {claim}"
        elif finding.status == "resolved":
            is_proved = finding.proof and finding.proof.status == "fixed"
            yield f"Fixed: {finding.id}{', and its script now passes' * bool(is_proved)}. {claim}"
        elif finding.status == "dismissed":
            yield f"Dismissed: {finding.id}. {claim} Your reason: {one_line(finding.reason, 200)}"
        elif finding.status == "withdrawn" and not finding.round:
            yield f"Withdrawn: {finding.id}. {claim}"


def _omissions(label: str, omitted: Sequence[Omission]) -> Iterator[str]:
    for reason in dict.fromkeys(item.reason for item in omitted):
        names = [_ending_of(item.path, 120) for item in omitted if item.reason == reason]
        listed = some(names, 10 if label == "Unread" else 3)
        yield f"{label} ({reason}): {listed}. {REMEDIES.get(reason, '')}".strip()


def _proofs(standing: list[Finding]) -> Iterator[str]:
    proofs = [finding.proof for finding in standing if finding.proof]
    if any(proof.status == "reproduced" for proof in proofs):
        is_blamed = all(p.base and p.base.exit == 0 for p in proofs if p.status == "reproduced")
        what = (
            "passes before your change and fails after it" if is_blamed else "fails on your change"
        )
        yield f"Reproduced means that a model's script {what}."
    for reason in dict.fromkeys(proof.reason for proof in proofs if proof.reason):
        yield f"Scripts were not run: {one_line(reason, 400).rstrip('.')}."


def _readers(debate: Debate) -> Iterator[str]:
    spoke = [a for a in debate.answers if a.turn.seat.role == OPPONENT and a.provider]
    if spoke:
        yield f"Reviewed by {' and '.join(dict.fromkeys(map(_reader, spoke)))}."
    if any(answer.is_default_effort and answer.effort == "low" for answer in spoke):
        yield "Low is Codex's default effort. --reasoning high raises it."


def _reader(answer: Answered) -> str:
    effort = f"{answer.effort} effort" if answer.effort else "default effort"
    return one_line(f"{answer.sitter} ({answer.model or 'its default model'}, {effort})", 120)
