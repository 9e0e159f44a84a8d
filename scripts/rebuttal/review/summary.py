"""A review's answer: ready or not, and what stands against the change."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from rebuttal.model.events import Answered, Compared, Failed, Recalled
from rebuttal.model.findings import CHECKS, OPPONENT, PROPOSER, Finding
from rebuttal.model.replies import Critique, Opening
from rebuttal.model.start import Scope
from rebuttal.model.turns import Seat
from rebuttal.render import finding as layout
from rebuttal.render.outline import BAD, GOOD, NEUTRAL, Block, Point, Summary, Tone
from rebuttal.review import checks, readiness
from rebuttal.review.notes import all_notes
from rebuttal.review.readiness import Readiness
from rebuttal.review.state import Review
from rebuttal.text import one_line, plural, some

_TONES: dict[Readiness, Tone] = {"ready": GOOD, "not_ready": BAD, "incomplete": NEUTRAL}


def summarise(
    review: Review, *, is_reused: bool = False, hindsight: Compared | None = None
) -> Summary:
    answer, seen = readiness.readiness(review), readiness.coverage(review)
    groups = _grouped(review)
    read = f"{seen.reviewed:,} of {plural(seen.files, 'file')} read"
    return Summary(
        headline=_headline(review, answer, groups),
        tone=_TONES[answer],
        subject=f"{subject(review.start.scope)}: {read}.",
        points=[_together([point(review, finding) for finding in group]) for group in groups],
        remarks=[*_outdated(review, hindsight), *_remarks(review)],
        notes=all_notes(review, answer, is_reused=is_reused),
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
    """The standing findings, in groups that are shown as one.

    A quick review has no round in which reviewers could merge duplicates. There, findings that
    different reviewers made on the same line are grouped.
    """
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
    """A finding whose script now passes still stands, but the headline says that it is fixed."""
    fixed = [group for group in groups if all(finding.is_fixed for finding in group)]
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
