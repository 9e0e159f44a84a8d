"""What a review came to. The summary, the JSON, SARIF and GitHub's comments are all made of it."""

from __future__ import annotations

from typing import NamedTuple

from rebuttal.debate import result as debate_result
from rebuttal.errors import Json
from rebuttal.findings import ledger
from rebuttal.model.checks import CheckResult
from rebuttal.model.events import Compared
from rebuttal.model.findings import Finding
from rebuttal.model.material import Coverage, Target
from rebuttal.model.start import Scope
from rebuttal.render import markdown
from rebuttal.render.outline import Point, Summary
from rebuttal.review import checks, readiness, summary, terse
from rebuttal.review.readiness import Readiness
from rebuttal.review.state import Review
from rebuttal.session import results
from rebuttal.session.protocol import Protocol
from rebuttal.store.mapping import as_json

_SHOW_THE_SUMMARY = "Show the user `summary` as it is, add your advice, and change no code unasked."


class ReviewResult(NamedTuple):
    session_id: str
    root: str
    branch: str
    target: Target | None
    readiness: Readiness
    is_whole: bool  # whether nothing went unread or unanswered
    summary: Summary
    standing: list[Finding]  # worst first
    points: dict[str, Point]  # how each of those is shown, by its id
    closed: list[Finding]
    checks: list[CheckResult]
    coverage: Coverage
    files_sent: list[str]
    is_reused: bool
    tree: str | None  # None for a review from before trees were frozen
    changed_since: tuple[str, ...]

    def point(self, finding: Finding) -> Point:
        return self.points[finding.id]

    @property
    def snapshot(self) -> Json:
        return {"id": self.tree, "changed_since": list(self.changed_since)}


def conclude(
    review: Review, *, is_reused: bool = False, hindsight: Compared | None = None
) -> ReviewResult:
    snapshot = review.log.snapshot
    return ReviewResult(
        session_id=review.log.id,
        root=review.start.place.root or "",
        branch=review.start.scope.branch,
        target=review.log.target,
        readiness=readiness.readiness(review),
        is_whole=not readiness.gaps(review),
        summary=summary.summarise(review, is_reused=is_reused, hindsight=hindsight),
        standing=review.standing,
        points={finding.id: summary.point(review, finding) for finding in review.standing},
        closed=[] if review.is_sealed else [f for f in review.ledger if not f.stands],
        checks=review.check_results,
        coverage=readiness.coverage(review),
        files_sent=[name for names in review.material.parts for name in names],
        is_reused=is_reused,
        tree=snapshot.tree if snapshot else None,
        changed_since=(hindsight or review.comparison).changed,
    )


def for_tools(protocol: Protocol, review: Review, result: ReviewResult) -> Json:
    """The answer comes first. The keys of the exchange behind it are those of a debate."""
    exchange = debate_result.of_debate(protocol, review)
    if debate_result.is_thinking(protocol, review):
        return exchange
    told = results.head(protocol)
    if review.log.halt or not review.is_sealed:
        told["readiness"] = result.readiness
        told["summary"] = markdown.summary(result.summary)
        told["coverage"] = as_json(result.coverage)
        told["checks"] = list(map(checks.published, result.checks))
    else:
        told.update(_for_the_hosts_reading(review))
    told["snapshot"] = result.snapshot
    if result.is_reused:
        told["reused"] = True
    if not review.is_sealed:
        told["objections"] = []
    told.update(exchange)
    is_self_critique_due = "prompt" in told
    if not is_self_critique_due and (step := _next(protocol, review)):
        told["next"] = step
    return terse.shortened(told) if review.start.host.wants_terse_results else told


def _for_the_hosts_reading(review: Review) -> Json:
    """What the other reviewer is told too, and the host may not know."""
    scripts = review.start.scripts
    told = {
        "base": "" if review.start.scope.audit or not review.log.target else review.log.target.base,
        "audit": review.start.scope.audit,
        "intent": {key: text for key, text in review.start.intent._asdict().items() if text},
        "where_scripts_run": scripts.surroundings,
        "checks_that_run_anyway": [check.script for check in scripts.checks if check.script],
    }
    return {key: value for key, value in told.items() if value}


def for_status(protocol: Protocol, result: ReviewResult) -> Json:
    return {
        "session_id": result.session_id,
        "phase": protocol.phase,
        "readiness": result.readiness,
        "snapshot": result.snapshot,
        "branch": result.branch,
        "summary": markdown.summary(result.summary),
    }


def of_empty_change(scope: Scope) -> Json:
    return {
        "phase": "done",
        "summary": summary.of_empty_change(scope),
        "coverage": as_json(Coverage()),
        "next": "Tell the user the summary; there is no session to close.",
    }


def _next(protocol: Protocol, review: Review) -> str | None:
    """The host's next step, where it differs from that in a debate."""
    if protocol.phase == "done":
        return _step_after_the_answer(review)
    if review.log.is_closed:
        return _SHOW_THE_SUMMARY
    if review.log.halt:
        return None
    if review.is_sealed:
        return _step_of_the_first_reading(review)
    is_disputed = any(finding.is_disputed for finding in ledger.blocking(review.ledger))
    if review.standing and not is_disputed and not ledger.owed_answers(review.ledger):
        return (
            "Nothing is disputed. If the user asked for fixes, make them first; then call "
            "debate_respond, with no proposal unless yours has changed."
        )
    return None


def _step_after_the_answer(review: Review) -> str:
    if review.comparison.changed:
        return "Show the user `summary`. Files have changed since, so offer a new review."
    if any(finding.is_serious for finding in review.standing):
        return (
            "Show the user `summary` as it is, and change no code unasked. If they asked for "
            "fixes and this was not the third review, make them and call review_start again."
        )
    return _SHOW_THE_SUMMARY


def _step_of_the_first_reading(review: Review) -> str:
    step = (
        "Review the change yourself now, and send every fault that you find, but for any in "
        "`objections`, as `findings` with debate_respond; `findings: []` if there is none."
    )
    if review.start.scripts.surroundings:
        step += " Add `checks`: the project's tests for it, and one for each thing it promises."
    return step
