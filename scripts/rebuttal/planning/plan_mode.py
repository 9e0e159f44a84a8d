"""One critique of the plan with which Claude leaves plan mode, and whether it sends that back."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from rebuttal import paths
from rebuttal.debate.request import Brief, DebateRequest, Pace
from rebuttal.debate.start import start
from rebuttal.debate.state import Debate
from rebuttal.errors import RebuttalError
from rebuttal.model.events import Failed, Routed
from rebuttal.model.findings import Finding
from rebuttal.model.replies import Proposal
from rebuttal.model.start import Seating
from rebuttal.paths import command
from rebuttal.session import control
from rebuttal.session.caller import Caller
from rebuttal.session.subject import ChangeChoice
from rebuttal.text import dig, digest, one_line, to_json


class Plan(NamedTuple):
    text: str
    project: Path
    conversation: str  # Claude's session
    request: str  # the user's message that led to it


class Review(NamedTuple):
    debate: Debate
    is_of_earlier_draft: bool
    sends_back: bool


def review(caller: Caller, plan: Plan) -> Review:
    """A request is reviewed once, however often its plan is redrafted. Raises if it was not."""
    memo = caller.store.folder / "plan-reviews" / digest(plan.conversation)
    last = paths.read_cache(memo)
    draft = digest(plan.text)
    was_sent_back = last.pop("sent_back", False)
    # The mark is cleared first, so that a failure below cannot leave it for a later plan.
    paths.write_private(memo, to_json(last))
    is_known = last.get("request") == plan.request or last.get("draft") == draft
    debate_id = dig(last, str, "debate")
    if is_known and caller.store.count(debate_id):
        earlier = Debate(caller.store.log(debate_id))
        return Review(earlier, is_of_earlier_draft=last.get("draft") != draft, sends_back=False)

    debate = _critique(caller, plan)
    # A stand-in for the opponent is Claude itself, or is there because an allowance is low.
    has_stand_in = any(routed.selection.fallback for routed in debate.log.all(Routed))
    # Claude may put a question between two drafts, which makes the second a new request.
    sends_back = bool(serious(debate)) and not has_stand_in and not was_sent_back
    kept = {"request": plan.request, "draft": draft, "debate": debate.log.id}
    paths.write_private(memo, to_json({**kept, "sent_back": sends_back}))
    return Review(debate, is_of_earlier_draft=False, sends_back=sends_back)


def serious(debate: Debate) -> list[Finding]:
    return [finding for finding in debate.standing if finding.is_serious]


def _critique(caller: Caller, plan: Plan) -> Debate:
    title = plan.text.split("\n")[0].lstrip("# ")
    brief = Brief(
        topic=f"Is this plan sound? {title if len(title) <= 120 else ''}".strip(),
        context=(paths.PACKAGE / "prompts/plan_review.md").read_text(encoding="utf-8"),
        move=Proposal(plan.text),
    )
    request = DebateRequest(
        str(plan.project), ChangeChoice(), brief, Seating(), Pace(quick=True), run=False
    )
    session = start(caller, request)
    try:
        log = caller.wait_to_the_end(session).log
    finally:
        control.cancel(session)  # the worker is detached, and would outlive an interrupted hook
    debate = Debate(log)
    if cause := _why_no_critique(debate):
        message = f"{one_line(cause, 300)} More: {command()} show {log.id[:8]}"
        raise RebuttalError("no_review", message)
    return debate


def _why_no_critique(debate: Debate) -> str:
    log = debate.log
    if log.start.seating.self_critique:
        return f"No reviewer can be had: {log.start.seating.self_critique.reason}."
    if isinstance(log.halt, Failed):
        return log.halt.error.message or "The review failed."
    if not log.outcome:
        return "The review was cancelled."
    answers = [debate.latest.get(seat) for seat in debate.opponents]
    if not all(answer and answer.form == "structured" for answer in answers):
        return "The reply could not be read as a critique."
    return ""
