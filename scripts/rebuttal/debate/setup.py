"""The steps with which every session between two sides is started."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TypeVar

from rebuttal import limits
from rebuttal.change.gathering import Gathered
from rebuttal.change.workspace import Workspace
from rebuttal.debate.protocol import DebateProtocol
from rebuttal.debate.request import Brief, Request
from rebuttal.debate.state import Debate
from rebuttal.errors import UsageError
from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Answered, Material, Routed, Started
from rebuttal.model.findings import PROPOSER
from rebuttal.model.log import Log
from rebuttal.model.replies import Proposal
from rebuttal.model.settings import Settings
from rebuttal.model.start import Terms
from rebuttal.model.turns import Seat, Turn
from rebuttal.session import answers, routing, subject
from rebuttal.session import arguments as given
from rebuttal.session.caller import Caller
from rebuttal.session.session import Session
from rebuttal.text import one_line, plural

ADebate = TypeVar("ADebate", bound=DebateProtocol)

TOPIC_OF_A_CHANGE = "Is this change ready to merge?"
TOPIC_OF_AN_AUDIT = "Is anything wrong with these files?"


def describe(
    caller: Caller, request: Request, about: subject.Subject, *, may_be_panel: bool = True
) -> tuple[Started, Proposal]:
    """The session's first event and the host's first move, both checked and masked."""
    warnings: list[str] = []
    brief, pace = request.brief, request.pace
    topic = given.text("topic", brief.topic, warnings, required=not about.scope.diff)
    move = given.proposal(brief.move, warnings)
    is_blind = pace.blind
    if is_blind is None:
        # If the proposal is here already, a blind opening would only add a turn's wait.
        is_blind = not move.proposal
    rounds = pace.rounds or about.settings.rounds
    terms = Terms(
        context=given.text("context", brief.context, warnings),
        quick=pace.quick,
        blind=is_blind and not pace.quick,
        rounds=1 if pace.quick else rounds,
    )
    started = caller.started(
        "debate", topic or (TOPIC_OF_AN_AUDIT if about.scope.audit else TOPIC_OF_A_CHANGE)
    )
    host = started.host._replace(
        model=caller.host_model or one_line(brief.host_model, 80),
        seat="host" if caller.is_model else "cli",
    )
    started = replace(
        started,
        host=host,
        place=about.place,
        scope=about.scope,
        seating=given.seating(request.seating, caller.settings, may_be_panel=may_be_panel),
        terms=terms,
        scripts=subject.script_policy(caller, about.scope, request.run),
        warnings=tuple(warnings),
    )
    return started, move


def gather(
    session: Session, log: Log, space: Workspace, brief: Brief, settings: Settings
) -> tuple[Log, Gathered]:
    """Adds what the models are shown first."""
    files = tuple(_project_file(space, name) for name in brief.files)
    log = log.starting(replace(log.start, scope=log.start.scope._replace(files=files)))
    attachments = given.attachments(log.start.place, brief.attachments)
    gathered = session.new_material(log, space, settings, attachments)
    return log.plus(gathered.event), gathered


def _project_file(space: Workspace, name: str) -> str:
    found = space.locate(os.path.join(space.cwd or "", name))
    if found is None:
        raise UsageError(f"{one_line(name)} lies outside the project. Pass it as an attachment.")
    if not space.has_file(found):
        raise UsageError(f"{one_line(name)} is not a file in the version that is discussed.")
    return found


def refuse_if_empty(started: Started, material: Material) -> None:
    """Raise if the diff changes no file."""
    if not material.coverage.files:
        raise subject.EmptyChange(started.scope)


def refuse_if_blank(material: Material) -> None:
    """Raise if the diff changes files, but all of them were left out."""
    kinds = {section.kind for section in material.sections}
    if kinds <= {"left_out", "guidelines", "commits", "ignored", "note"}:
        raise UsageError(f"Nothing in this diff can be sent. {' '.join(material.warnings)}")


def refuse_if_too_long(log: Log, move: Proposal) -> None:
    texts = [log.start.topic, log.start.terms.context, log.start.terms.position, move.proposal]
    texts += log.start.intent
    texts += [section.text for section in log.sections if section.part in (0, 1)]
    limits.refuse_long("first prompt", "".join(texts), limits.PROMPT_CHARS)


def seat(caller: Caller, debate: ADebate, move: Proposal) -> ADebate:
    """Finds a model for each side. If no opponent can be had, the host criticises itself."""
    is_proposer_done = debate.log.start.terms.quick and move != Proposal()
    if debate.log.start.host.seat == "cli" and not is_proposer_done:
        debate = debate.plus(caller.route(debate, Seat(PROPOSER)))
    seats = [seat for seat in debate.state.opponents if seat.part == 1]
    refusals = []
    for opponent in seats:
        try:
            debate = debate.plus(caller.route(debate, opponent))
        except routing.NoCandidate as refusal:
            refusals.append(refusal)
    if len(refusals) < len(seats):  # A panel goes on without some, and `resume` asks them later.
        return debate
    return type(debate)(_as_self_critique(debate.log, refusals[0]))


def _as_self_critique(log: Log, refusal: routing.NoCandidate) -> Log:
    start = log.start
    # Self-critique needs a host, and never stands in for a reviewer that the user named.
    may_self_critique = start.host.seat == "host" and not start.seating.vs
    if refusal.kind != "unavailable" or not may_self_critique:
        raise refusal
    warning = f"This is self-critique, not a second opinion: {refusal.selection.reason}."
    return log.starting(
        replace(
            start,
            seating=start.seating._replace(self_critique=refusal.selection),
            terms=start.terms._replace(blind=False),
            warnings=(*start.warnings, warning),
        )
    )


def with_hosts_move(debate: ADebate, move: Proposal, checker: Checker) -> ADebate:
    """Adds the host's view, if it came with the request."""
    if move == Proposal():
        return debate
    turn = Turn(Seat(PROPOSER), "proposer", 1)
    answer = answers.checked(Answered(turn, "structured", move), checker)
    return debate.plus(debate.score(answer) or answer)


def announce(caller: Caller, debate: DebateProtocol, subject_line: str = "") -> None:
    """Says what is about to be spent, and where the code will go."""
    if not debate.log.last(Routed):
        return
    first = plural(_first_turns(debate.state), "turn")
    most = _most_turns(debate.state)
    spending = f"About to spend {first}, and at most {most} if nothing is settled early."
    destinations = routing.destinations(debate.log, caller.settings)
    caller.progress(f"{subject_line} {spending} {destinations}".lstrip())


def _first_turns(debate: Debate) -> int:
    """The turns that it takes to hear each side once."""
    opposing = [seat for seat in debate.pending_seats if seat.role != PROPOSER] or debate.opponents
    proposing = [seat for seat in debate.pending_seats if seat.role == PROPOSER]
    if debate.host_seat == "cli":
        return len(opposing) + len(proposing)
    return len(opposing)


def _most_turns(debate: Debate) -> int:
    """The most turns that the debate can take, apart from retries after network errors."""
    terms = debate.start.terms
    per_opponent = terms.rounds + 1 if terms.blind else terms.rounds
    turns = len(debate.opponents) * per_opponent
    if debate.log.routing(Seat(PROPOSER)):
        turns += len(debate.proposers) * terms.rounds
    return 2 * turns  # any answer may have to be restated once


def launch(caller: Caller, session: Session, log: Log, gathered: Gathered, key: str = "") -> None:
    """Stores the session, which `key` will find again, and starts its first turns."""
    with caller.store.transaction():
        caller.store.create(log, key)
        session.keep(gathered.shown)
        caller.wake(session)
