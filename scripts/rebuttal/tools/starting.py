"""The tools that start a review or a debate."""

from __future__ import annotations

from functools import partial

from rebuttal.debate import start as debates
from rebuttal.debate.protocol import DebateProtocol
from rebuttal.debate.request import Brief, DebateRequest, Pace
from rebuttal.errors import Json, UsageError
from rebuttal.model.events import Proved
from rebuttal.model.start import Seating
from rebuttal.planning import for_review
from rebuttal.review import result
from rebuttal.review import start as reviews
from rebuttal.review.request import Purpose, ReviewRequest
from rebuttal.session.arguments import project_folder
from rebuttal.session.caller import Caller
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import Session
from rebuttal.session.subject import ChangeChoice, EmptyChange
from rebuttal.tools.debate import proposal_in, wait_seconds

_IN_THE_BACKGROUND = (
    "It runs by itself. Give session_id to a background agent that waits for it; if you have "
    "none, call debate_wait when the user asks. Tell them that an edit calls for a new review."
)


def review_start(caller: Caller, arguments: Json, *, is_terse: bool = True) -> Json:
    request = ReviewRequest(
        cwd=arguments.get("cwd"),
        change=_change(arguments, arguments.get("target", "")),
        brief=_brief(arguments),
        seating=_seating(arguments),
        pace=_pace(arguments),
        run=arguments.get("run"),
        purpose=_purpose(arguments),
        checks=[check for check in arguments.get("checks", ()) if isinstance(check, str)],
        audit=arguments.get("audit"),
        background=arguments.get("background", False),
        is_terse=is_terse,
        fresh=arguments.get("fresh", False),
    )
    try:
        protocol = reviews.start(caller, request, partial(_follow, caller, arguments))
    except EmptyChange as empty:
        return result.of_empty_change(empty.scope)
    if request.background and protocol.phase == "thinking":
        return {**protocol.result(), "next": _IN_THE_BACKGROUND}
    return protocol.result()


def debate_start(caller: Caller, arguments: Json) -> Json:
    request = DebateRequest(
        cwd=arguments.get("cwd"),
        change=_change(arguments, arguments.get("diff", "")),
        brief=_brief(arguments),
        seating=_seating(arguments),
        pace=_pace(arguments),
        run=arguments.get("run"),
        judge=arguments.get("judge", False),
        position=arguments.get("position", ""),
    )
    if not arguments.get("recheck"):
        return start_debate(caller, request, partial(_follow, caller, arguments)).result()
    if request.judge:
        raise debates.no_ledger()
    _refuse_stray_position(request)
    return review_start(caller, {**arguments, "target": request.change.target}, is_terse=False)


def start_debate(caller: Caller, request: DebateRequest, follow: reviews.Follow) -> Protocol:
    """Start a debate. One with a diff and no judge runs as a review that remembers nothing."""
    _refuse_stray_position(request)
    if request.judge or not request.change.target.strip():
        return follow(debates.start(caller, request))
    review = ReviewRequest(
        cwd=request.cwd,
        change=request.change,
        brief=request.brief,
        seating=request.seating,
        pace=request.pace,
        run=request.run,
        remembers=False,
    )
    return reviews.start(caller, review, follow)


def _refuse_stray_position(request: DebateRequest) -> None:
    if request.position.strip() and not request.judge:
        raise UsageError("A position is for a judged debate. Ask for the judge, or use a proposal.")


def _follow(caller: Caller, arguments: Json, session: Session) -> Protocol:
    """Wait for a session that has just started, unless the host has something better to do."""
    caller.latest["debate"] = session.id
    protocol = session.protocol()
    if arguments.get("background"):
        return protocol
    if isinstance(protocol, DebateProtocol) and protocol.state.awaits_hosts_view:
        # The host writes while the other side does. It waits only for earlier findings' scripts.
        if not protocol.state.unproved or protocol.state.answers:
            return protocol
        return caller.wait(session, wait_seconds(arguments), lambda log: bool(log.last(Proved)))
    return caller.wait(session, wait_seconds(arguments))


def _purpose(arguments: Json) -> Purpose:
    task, plan, focus = arguments.get("task"), arguments.get("plan"), arguments.get("focus")
    if plan is None:
        return Purpose(task, None, focus)
    if "\n" in plan.strip():  # Several lines are the plan's text, and one line is its path.
        return Purpose(task, for_review.of_text(plan), focus)
    return Purpose(task, for_review.load(plan, project_folder(arguments["cwd"])), focus)


def _change(arguments: Json, target: str) -> ChangeChoice:
    parts = _whole_number(arguments.get("parts"))
    return ChangeChoice(target, arguments.get("paths"), arguments.get("exclude"), parts)


def _brief(arguments: Json) -> Brief:
    return Brief(
        topic=arguments.get("topic", ""),
        context=arguments.get("context", ""),
        move=proposal_in(arguments),
        files=arguments.get("files", ()),
        attachments=arguments.get("attachments", ()),
        host_model=arguments.get("host_model", ""),
    )


def _seating(arguments: Json) -> Seating:
    return Seating(arguments.get("vs"), arguments.get("model"), arguments.get("reasoning"))


def _pace(arguments: Json) -> Pace:
    rounds = _whole_number(arguments.get("rounds"))
    return Pace(arguments.get("quick", False), arguments.get("blind"), rounds)


def _whole_number(value: float | None) -> int | None:
    """JSON may spell 2 as 2.0."""
    return None if value is None else int(value)
