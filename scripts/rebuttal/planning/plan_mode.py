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
    last, draft = paths.read_cache(memo), digest(plan.text)
    was_sent_back = last.pop("sent_back", False)
    paths.write_private(memo, to_json(last))  # whatever happens now, the user sees this plan
    is_known = last.get("request") == plan.request or last.get("draft") == draft
    if is_known and caller.store.count(debate_id := dig(last, str, "debate")):
        return Review(Debate(caller.store.log(debate_id)), last.get("draft") != draft, False)

    debate = _critique(caller, plan)
    # A stand-in for the opponent is Claude itself, or is there because an allowance is low.
    has_stand_in = any(routed.selection.fallback for routed in debate.log.all(Routed))
    # Claude may put a question between two drafts, which makes the second a new request.
    sends_back = bool(serious(debate)) and not has_stand_in and not was_sent_back
    kept = {"request": plan.request, "draft": draft, "debate": debate.log.id}
    paths.write_private(memo, to_json({**kept, "sent_back": sends_back}))
    return Review(debate, False, sends_back)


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
    answers = [debate.latest.get(seat) for seat in debate.opponents]
    if log.start.seating.self_critique:
        cause = f"No reviewer can be had: {log.start.seating.self_critique.reason}."
    elif isinstance(log.halt, Failed):
        cause = log.halt.error.message
    elif not log.outcome:
        cause = "The review was cancelled."
    elif not all(answer and answer.form == "structured" for answer in answers):
        cause = "The reply could not be read as a critique."
    else:
        return debate
    raise RebuttalError("no_review", f"{one_line(cause, 300)} More: rebuttal show {log.id[:8]}")
