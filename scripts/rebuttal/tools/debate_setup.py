"""From a caller's arguments to a stored debate whose first turns are under way."""

from __future__ import annotations

import os
from typing import NamedTuple

from rebuttal import limits
from rebuttal.change import omissions, targets
from rebuttal.change.workspace import Workspace
from rebuttal.debate.state import Debate
from rebuttal.errors import Json, UsageError
from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Answered, Material, Routed, Started
from rebuttal.model.findings import PROPOSER
from rebuttal.model.log import Log
from rebuttal.model.replies import Proposal
from rebuttal.model.settings import Settings
from rebuttal.model.turns import Seat, Turn
from rebuttal.providers import PROVIDERS, reviewers
from rebuttal.review import memory, subject, summary
from rebuttal.session import answers, protocols, routing
from rebuttal.session import arguments as given
from rebuttal.session.caller import Caller
from rebuttal.session.session import Session, draft, remove, why_no_runs
from rebuttal.text import one_line, plural

_MERGE_TOPIC = "Is this change ready to merge?"
_MERGE_PROPOSAL = "The change is ready to merge as it stands."


class Opened(NamedTuple):
    session: Session
    is_reused: bool = False


class EmptyChange(UsageError):
    def __init__(self, start: Started) -> None:
        super().__init__(
            f'The diff "{start.diff}" is empty, so there is nothing to review. Name another: '
            "worktree, staged, a base such as main, or HEAD~1..HEAD for the last commit."
        )
        self.summary = f"Nothing to review. {summary.subject(start)}: the change is empty."


def create(caller: Caller, arguments: Json) -> Opened:
    """Check everything that can be checked, store the debate, and start its first turns."""
    start, move, settings = _options(caller, arguments)
    log = draft(start)
    session = caller.session(log.id)
    try:
        opened = _open(caller, session, log, move, arguments, settings)
    finally:
        if not caller.store.count(log.id):
            session.export.remove()
            remove(session.folder)
    caller.latest["debate"] = opened.session.id
    return opened


def _options(caller: Caller, arguments: Json) -> tuple[Started, Proposal, Settings]:
    warnings: list[str] = []
    is_judged, is_quick = arguments.get("judge", False), arguments.get("quick", False)
    has_diff = bool(arguments.get("diff") or arguments.get("recheck"))
    topic = given.text(arguments, "topic", warnings, required=not has_diff) or _MERGE_TOPIC
    move, position = (
        given.proposal(arguments, warnings),
        given.text(arguments, "position", warnings),
    )
    if is_judged and is_quick:
        # As a merge gate it would pass whatever the judge decided, since any decision exits 0.
        raise UsageError("A quick debate has no judge. For a short judged one, ask for one round.")
    if is_judged and (move.findings or arguments.get("recheck")):
        raise UsageError("A judged debate keeps no ledger, so it takes no findings and no recheck.")
    if position and not is_judged:
        raise UsageError("A position is for a judged debate. Ask for the judge, or use a proposal.")
    if is_quick and has_diff and not move.proposal and not move.findings:
        move = move._replace(proposal=_MERGE_PROPOSAL)

    start = caller.started("judged" if is_judged else "debate", topic)._replace(
        context=given.text(arguments, "context", warnings),
        position=(position or move.proposal) if is_judged else "",
        host_model=caller.host_model or one_line(arguments.get("host_model", ""), 80),
        host_seat="host" if caller.is_model and not is_judged else "cli",
        quick=is_quick,
        # With the proposal in hand an opening would cost a turn's wait, so it is opt-in there.
        blind=not is_quick and not is_judged and arguments.get("blind", not move.proposal),
        timeout=arguments.get("timeout"),
        warnings=tuple(warnings),
    )
    start = given.with_opponent(start, arguments, caller.settings)
    start, settings = subject.of(start, arguments, caller.settings)
    usual_rounds = settings.judged_rounds if is_judged else settings.rounds
    start = start._replace(rounds=1 if is_quick else int(arguments.get("rounds") or usual_rounds))
    return (
        _with_runs(start, arguments.get("run"), caller),
        Proposal() if is_judged else move,
        settings,
    )


def _with_runs(start: Started, run: bool | None, caller: Caller) -> Started:
    if run is False:
        return start._replace(no_runs="they were turned off for this review; --run runs them")
    if not run and targets.is_pull_request(start.diff or ""):
        return start._replace(no_runs="a pull request may be a stranger's code; --run runs them")
    start = start._replace(must_run=bool(run) and not caller.is_model)
    return start._replace(no_runs=why_no_runs(start, caller.settings))


def _open(
    caller: Caller, session: Session, log: Log, move: Proposal, arguments: Json, settings: Settings
) -> Opened:
    is_recheck = arguments.get("recheck", False)
    with session.workspace(log, settings) as space:
        files = tuple(_project_file(space, name) for name in arguments.get("files", ()))
        log = log.starting(log.start._replace(files=files))
        gathered = session.new_material(
            log, space, settings, given.attachments(log.start, arguments)
        )
        material, has_moved = gathered.event, move != Proposal()
        _refuse_if_unfit(log.start, material, move, is_lenient=is_recheck)
        log = log.plus(material)
        has_work = log.start.kind == "judged" or not Debate(log).has_nothing_to_read
        log = (
            _seated(caller, log, needs_proposer=not (has_moved and log.start.quick))
            if has_work
            else log
        )
        checker = Checker(space, material.sections)
        if is_recheck:
            mark = memory.fingerprint(log, material, move, settings)
            log = log.starting(log.start._replace(fingerprint=mark))
            if last := None if arguments.get("fresh") else memory.last_review(caller, log.start):
                if memory.can_stand_in(last, log.start, material):
                    return Opened(caller.session(last.log.id), is_reused=True)
                log = log.plus(memory.recall(last, Debate(log), checker))
        if has_moved:
            answer = answers.checked(
                Answered(Turn(Seat(PROPOSER), "proposer", 1), "structured", move), checker
            )
            log = log.plus(protocols.rules(log.start.kind).score(log, answer) or answer)
        if log.last(Routed):
            caller.progress(_announcement(log, caller.settings))
        with caller.store.transaction():
            caller.store.create(log, memory.key(log.start) if is_recheck else "")
            session.keep(gathered.snapshot)
            caller.wake(session)
    return Opened(session)


def _project_file(space: Workspace, name: str) -> str:
    found = space.locate(os.path.join(space.cwd or "", name))
    if found is None:
        raise UsageError(f"{one_line(name)} lies outside the project. Pass it as an attachment.")
    if not os.path.isfile(space.folder / found):
        raise UsageError(f"{one_line(name)} is not a file in the version under review.")
    return found


def _refuse_if_unfit(
    start: Started, material: Material, move: Proposal, *, is_lenient: bool
) -> None:
    """If no file can be sent, `debate` refuses, and a review that `is_lenient` is incomplete."""
    if start.diff and not material.coverage.files:
        raise EmptyChange(start)
    is_blank = all(
        section.kind in ("left_out", "guidelines", "commits") for section in material.sections
    )
    reasons = {item.reason for item in material.coverage.skipped + material.coverage.unread}
    is_unsendable = reasons <= {omissions.WITHHELD, omissions.BINARY, omissions.LINK}
    may_be_blank = start.is_review and (is_lenient or not is_unsendable)
    if start.diff and is_blank and not may_be_blank:
        raise UsageError(f"Nothing in this diff can be sent. {' '.join(material.warnings)}")
    texts = [start.topic, start.context, start.position, move.proposal]
    texts += [section.text for section in material.sections if section.part < 2]
    limits.refuse_long("first prompt", "".join(texts), limits.PROMPT_CHARS)


def _seated(caller: Caller, log: Log, *, needs_proposer: bool) -> Log:
    if log.start.kind == "judged":
        log = log.plus(caller.route(log, Seat("advocate")))
        return log.plus(caller.route(log, Seat("critic")))
    if needs_proposer and not caller.is_model:
        log = log.plus(caller.route(log, Seat(PROPOSER)))
    seats, refusals = [seat for seat in Debate(log).reviewers if seat.part == 1], []
    for seat in seats:
        try:
            log = log.plus(caller.route(log, seat))
        except routing.NoCandidate as refusal:
            refusals.append(refusal)
    if len(refusals) < len(seats):  # a panel goes on, and `resume` asks the rest
        return log
    start, selection = log.start, refusals[0].selection
    if refusals[0].kind != "unavailable" or start.host_seat != "host" or start.vs:
        raise refusals[0]
    warning = f"This is self-critique, not a second opinion: {selection.reason}."
    return log.starting(
        start._replace(self_critique=selection, blind=False, warnings=(*start.warnings, warning))
    )


def _announcement(log: Log, settings: Settings) -> str:
    """What is about to be spent, and where the code will go."""
    known, start = reviewers.known(settings), log.start
    seats = [
        f"the {r.seat.role} {r.reviewer} at {PROVIDERS[r.provider].destination(known[r.reviewer])}"
        for r in log.all(Routed)
    ]
    if start.kind == "judged":
        return f"Sending to {', '.join(seats)}. Each round takes 3 turns."
    debate = Debate(log)
    proposing = [s for s in debate.owing if s.role == PROPOSER and start.host_seat == "cli"]
    opposing = [seat for seat in debate.owing if seat.role != PROPOSER] or debate.reviewers
    turns = plural(len(opposing) + len(proposing), "turn")
    later = "" if start.quick else ", and more only if there is something to settle"
    told = f"About to spend {turns}{later}. Sending to {', '.join(seats)}."
    if not start.is_review:
        return told
    files, parts = debate.material.coverage.reviewed, len(debate.material.parts)
    size = plural(files, "file") + f" in {parts} parts" * (parts > 1)
    return f"{summary.subject(start)}: {size}. {told}"
