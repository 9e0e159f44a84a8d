"""From a request to a stored debate whose first turns are under way."""

from __future__ import annotations

from dataclasses import replace

from rebuttal.debate import setup
from rebuttal.debate.protocol import DebateProtocol, JudgedProtocol
from rebuttal.debate.request import DebateRequest
from rebuttal.errors import UsageError
from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Started
from rebuttal.model.replies import Proposal
from rebuttal.model.settings import Settings
from rebuttal.model.start import Place, Scope
from rebuttal.model.turns import Seat
from rebuttal.session import arguments as given
from rebuttal.session import routing, subject
from rebuttal.session.caller import Caller
from rebuttal.session.session import Session, draft
from rebuttal.session.subject import Subject


def start(caller: Caller, request: DebateRequest) -> Session:
    """Everything that can be checked is checked before anything is stored."""
    if request.judge:
        return _start_judged(caller, request)
    about = _subject(request, caller.settings)
    started, move = setup.describe(caller, request, about)
    log = draft(started)
    with caller.drafting(log) as session, session.workspace(log, about.settings) as space:
        log, gathered = setup.gather(session, log, space, request.brief, about.settings)
        setup.refuse_if_too_long(log, move)
        debate = setup.seat(caller, DebateProtocol(log), move)
        debate = setup.with_hosts_move(debate, move, Checker(space, log.sections))
        setup.announce(caller, debate)
        setup.launch(caller, session, debate.log, gathered)
    return session


def _start_judged(caller: Caller, request: DebateRequest) -> Session:
    if request.pace.quick:
        # As a merge gate it would pass whatever the judge decided, since any decision exits 0.
        raise UsageError("A quick debate has no judge. For a short judged one, ask for one round.")
    if request.brief.move.findings:
        raise no_ledger()
    about = _subject(request, caller.settings)
    log = draft(_describe_judged(caller, request, about))
    with caller.drafting(log) as session, session.workspace(log, about.settings) as space:
        log, gathered = setup.gather(session, log, space, request.brief, about.settings)
        if log.start.scope.diff:
            setup.refuse_if_empty(log.start, gathered.event)
            setup.refuse_if_blank(gathered.event)
        setup.refuse_if_too_long(log, Proposal())
        debate = JudgedProtocol(log)
        for role in ("advocate", "critic"):
            debate = debate.plus(caller.route(debate, Seat(role)))
        caller.progress(
            f"{routing.destinations(debate.log, caller.settings)} "
            f"Each round takes 3 turns, so {3 * log.start.terms.rounds} at most."
        )
        setup.launch(caller, session, debate.log, gathered)
    return session


def no_ledger() -> UsageError:
    return UsageError("A judged debate keeps no ledger, so it takes no findings and no recheck.")


def _describe_judged(caller: Caller, request: DebateRequest, about: Subject) -> Started:
    started, move = setup.describe(caller, request, about, may_be_panel=False)
    warnings = list(started.warnings)
    terms = started.terms._replace(
        position=given.text("position", request.position, warnings) or move.proposal,
        blind=False,
        rounds=request.pace.rounds or about.settings.judged_rounds,
    )
    return replace(
        started,
        kind="judged",
        host=started.host._replace(seat="cli"),
        terms=terms,
        scope=started.scope._replace(most_parts=1),
        warnings=tuple(warnings),
    )


def _subject(request: DebateRequest, settings: Settings) -> Subject:
    if request.change.target.strip():
        found = subject.find_change(request.cwd, request.change.target)
        return subject.of_change(found, request.change, settings)
    subject.refuse_filters(request.change)
    if request.cwd:
        return Subject(given.place_of(given.project_folder(request.cwd)), Scope(), settings)
    if request.brief.files:
        raise subject.needs_cwd()
    return Subject(Place(), Scope(), settings)
