"""A review's answer: ready or not, what stands against it, what went unread, and who read it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from rebuttal.change.omissions import REMEDIES
from rebuttal.model.events import Answered, Compared, Failed, Recalled
from rebuttal.model.findings import CHECKS, JUDGE, OPPONENT, PROPOSER, Finding, Proof
from rebuttal.model.material import Omission
from rebuttal.model.replies import Critique, Opening
from rebuttal.model.start import Intent, Scope
from rebuttal.model.turns import Seat
from rebuttal.render import finding as layout
from rebuttal.render.outline import BAD, GOOD, NEUTRAL, Block, Point, Summary, Tone
from rebuttal.review import checks, departures, readiness
from rebuttal.review.readiness import Readiness
from rebuttal.review.state import STAND_IN_PROPOSAL, Review
from rebuttal.session.report import speaker_of
from rebuttal.text import last_line, one_line, plural, some

_TONES: dict[Readiness, Tone] = {"ready": GOOD, "not_ready": BAD, "incomplete": NEUTRAL}
_REUSED = "Nothing has changed since this review, so it is the stored one. --fresh starts over."


def summarise(
    review: Review, *, is_reused: bool = False, hindsight: Compared | None = None
) -> Summary:
    answer, seen = readiness.readiness(review), readiness.coverage(review)
    groups = _grouped(review)
    notes = [_REUSED] if is_reused else []
    notes += review.start.scope.remarks
    notes += departures.told(review)
    if answer == "not_ready":
        notes += [f"Also, {gap}." for gap in readiness.gaps(review)]
    notes += _omissions("Unread", seen.unread, most_named=10)
    notes += _omissions("Skipped", seen.skipped, most_named=3)
    notes += _scripts(review.standing)
    notes += checks.notes(review.check_results)
    notes += _intent(review.start.intent)
    notes += _readers(review)
    notes.append(f"Next: {_next_step(review, answer)}")
    notes += _cost(review)
    read = f"{seen.reviewed:,} of {plural(seen.files, 'file')} read"
    return Summary(
        headline=_headline(review, answer, groups),
        tone=_TONES[answer],
        subject=f"{subject(review.start.scope)}: {read}.",
        points=[_together([point(review, finding) for finding in group]) for group in groups],
        remarks=[*_outdated(review, hindsight), *_remarks(review)],
        notes=notes,
        checks=checks.lines(review.check_results),
    )


def of_empty_change(scope: Scope) -> str:
    empty = f"Nothing to review. {subject(scope)}: the change is empty."
    return " ".join([empty, *scope.remarks])


def subject(scope: Scope) -> str:
    diff, branch = one_line(scope.diff or "", 80), one_line(scope.branch, 60)
    if scope.audit:
        return f"The audit of {one_line(scope.audit, 120)}"
    if diff == "worktree":
        return f"Uncommitted work on {branch}"
    if diff == "staged":
        return f"Staged work on {branch}"
    if scope.target and scope.target.is_uncommitted:
        return f"The branch {branch} against {diff}"
    return f"The change {diff}"


def _grouped(review: Review) -> list[list[Finding]]:
    """The standing findings. In a quick review nobody can join two accounts, so a line does."""
    groups: list[list[Finding]] = []
    for finding in review.standing:
        same_line = (group for group in groups if _is_another_account(finding, group))
        group = next(same_line, None) if review.start.terms.quick else None
        if group:
            group.append(finding)
        else:
            groups.append([finding])
    return groups


def _is_another_account(finding: Finding, group: list[Finding]) -> bool:
    mine, theirs = finding.location, group[0].location
    if not mine or not theirs or not mine.is_found or not theirs.is_found:
        return False
    finders = {name for other in group for name in other.raised_by}
    return mine.place == theirs.place and finders.isdisjoint(finding.raised_by)


def _together(points: list[Point]) -> Point:
    if len(points) == 1:
        return points[0]
    return Point(
        title=" and ".join(point.title for point in points),
        place=points[0].place,
        tags=list(dict.fromkeys(tag for point in points for tag in point.tags)),
        lines=[line for point in points for line in point.lines],
        credit=" ".join(point.credit for point in points),
    )


def _headline(review: Review, answer: Readiness, groups: list[list[Finding]]) -> str:
    if answer == "incomplete":
        return f"Incomplete: {'; '.join(readiness.gaps(review)[:3])}."
    if answer == "ready":
        return _ready(review, minor_findings=len(groups))
    if serious := [group for group in groups if group[0].is_serious]:
        return f"Not ready: {_tally(serious)}."
    if unmet := sum(result.is_unmet for result in review.check_results):
        return f"Not ready: {plural(unmet, 'check')} {'fails' if unmet == 1 else 'fail'}."
    names = [readiness.title(review, seat) for seat in readiness.dissenters(review)]
    return f"Not ready: {some(names, 5)} did not agree that it is."


def _ready(review: Review, minor_findings: int) -> str:
    verb = "stands" if any(finding.is_serious for finding in review.ledger) else "found"
    headline = f"Ready: nothing serious {verb}, {checks.evidence(review.check_results)}."
    if minor_findings:
        headline += f" {plural(minor_findings, 'minor finding')} to consider."
    return headline


def _tally(groups: list[list[Finding]]) -> str:
    """A script that passes closes no finding, but the headline must agree with the list."""
    fixed = [g for g in groups if all(f.proof and f.proof.status == "fixed" for f in g)]
    unfixed = [group for group in groups if group not in fixed]
    told = []
    if unfixed:
        told.append(f"{_counted(unfixed)} {'stands' if len(unfixed) == 1 else 'stand'}")
    if fixed:
        verb = "is" if len(fixed) == 1 else "are"
        told.append(f"{_counted(fixed)} {verb} fixed, which no review has confirmed yet")
    return "; ".join(told)


def _counted(groups: list[list[Finding]]) -> str:
    nouns = {"blocker": "blocker", "major": "major finding"}
    counts = Counter(group[0].severity for group in groups)
    return " and ".join(plural(count, nouns[severity]) for severity, count in counts.items())


def point(review: Review, finding: Finding) -> Point:
    tags = []
    if review.log.last(Recalled):
        tags.append("still stands" if finding.is_carried_over else "new")
    if finding.lapsed_dismissal:
        tags.append("no longer dismissed")
    if finding.is_disputed and finding.status == "open":
        tags.append("disputed")
    if finding.location and finding.location.check == "not_found":
        tags.append("quotation not found")
    finders = " and ".join(_finder(review, name) for name in finding.raised_by)
    return layout.point(finding, tags, f"Found by {finders}.")


def _finder(review: Review, name: str) -> str:
    if name == CHECKS:
        return "running the check"
    seat = Seat(name) if name in (PROPOSER, OPPONENT) else Seat(OPPONENT, member=name)
    return review.name_of(seat)


def _outdated(review: Review, hindsight: Compared | None) -> Iterator[Block]:
    """What has changed since an old answer, unless that answer says so itself."""
    if hindsight and hindsight != review.comparison and (why := readiness.out_of_date(hindsight)):
        yield Block("Out of date", f"{why}.")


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
    """The last line of each, and what would help."""
    runs = {f.id: f.proof.change for f in findings if f.proof and f.proof.status == "broken"}
    broken = {number: run for number, run in runs.items() if run and run.exit != 0}
    for number, run in broken.items():
        yield f"{number}'s script broke: {last_line(run.output) or f'exit {run.exit}'}"
    if any("deadline" in last_line(run.output) for run in broken.values() if run.exit is None):
        yield 'If a script only needs more time, raise "reproduction_timeout_seconds".'
    if any(run.exit is not None for run in broken.values()):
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
    """It may have been remembered, so the user has to see what it was."""
    held_to = {"The task": intent.task, "The plan": intent.plan, "The focus": intent.focus}
    for label, text in held_to.items():
        if text:
            first_line = text.strip().partition("\n")[0].lstrip("# ")
            yield f"{label}: {one_line(first_line, 120)}"


def _readers(review: Review) -> Iterator[str]:
    said = [a for a in review.answers if a.turn.seat.role != JUDGE and a.reply != STAND_IN_PROPOSAL]
    said.sort(key=lambda answer: answer.turn.seat.role == PROPOSER)
    names = [_reader(review, a) for a in said if a.provider or review.start.host.seat == "host"]
    if names:
        yield f"Reviewed by {' and '.join(dict.fromkeys(names))}."
    if any(answer.is_default_effort and answer.effort == "low" for answer in said):
        yield "Low is Codex's default effort. --reasoning high raises it."


def _reader(review: Review, answer: Answered) -> str:
    if not answer.provider:
        return one_line(speaker_of(review.log, answer), 120)
    effort = f"{answer.effort} effort" if answer.effort else "default effort"
    return one_line(f"{answer.sitter} ({answer.model or 'its default model'}, {effort})", 120)


def _next_step(review: Review, answer: Readiness) -> str:
    """In words that hold in a terminal, in a host and on a pull request alike."""
    serious = [finding for finding in review.standing if finding.is_serious]
    unfixed = [f.id for f in serious if not (f.proof and f.proof.status == "fixed")]
    if not review.log.halt:
        return "let the review finish."
    if not review.log.outcome:
        return "resume this review once the cause is gone."
    if unfixed:
        return f"fix {some(unfixed, 5)} and review again, or dismiss what is wrong or meant."
    if serious or review.comparison.changed:
        return "review again."
    if answer != "ready":
        return "deal with what is named above, and review again."
    if review.start.scope.audit:
        return "nothing."
    if any(result.passes for result in review.check_results):
        return "merge it."
    return "run your tests, then merge it."


def _cost(review: Review) -> Iterator[str]:
    if turns := len(review.log.usages):
        usage = review.log.usage
        tokens = f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
        yield f"Spent: {plural(turns, 'turn')}, {tokens}."
