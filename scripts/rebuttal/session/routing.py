"""Seats a reviewer for a turn: the first of its candidates that the allowance policy lets start."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path

from rebuttal import providers
from rebuttal.errors import RebuttalError
from rebuttal.model.events import Answered, Routed
from rebuttal.model.log import Log
from rebuttal.model.settings import Reviewer, Settings
from rebuttal.model.turns import Independence, Seat, Selection
from rebuttal.privacy import hidden_paths
from rebuttal.providers import PROVIDERS, reviewers, surroundings, survey
from rebuttal.providers.allowance import policy
from rebuttal.session.protocol import Protocol


class NoCandidate(RebuttalError):
    def __init__(self, kind: str, message: str, selection: Selection) -> None:
        super().__init__(kind, message, allowance_selection=selection._asdict())
        self.selection = selection


def route(protocol: Protocol, seat: Seat, state: Path, settings: Settings) -> Routed:
    """Who takes this seat's next turn. Raises if nobody may."""
    log = protocol.log
    if not protocol.needs_known_allowance:  # then it is only a warning
        settings = settings._replace(allow_unknown_allowance=True)
    candidates, is_pinned = _candidates(protocol, seat, settings)
    readings = survey.readings_of(candidates.values(), state, settings)
    now, first, earlier = time.time(), next(iter(candidates)), log.routing(seat)
    current = earlier.reviewer if earlier and earlier.reviewer in candidates else None
    choice = policy.choose(
        readings, first, settings, now, current=current, pinned=first if is_pinned else None
    )
    standings = {name: policy.assess(reading, settings, now) for name, reading in readings.items()}
    name = choice.selected_provider
    if name is None:
        is_absent = all(standing.level == policy.ABSENT for standing in standings.values())
        advice = f" {surroundings.SANDBOX_ADVICE}" if surroundings.may_be_sandboxed() else ""
        message = f"No model can take the {seat.role}'s turn: {choice.reason}.{advice}"
        raise NoCandidate("unavailable" if is_absent else "allowance", message, Selection(*choice))

    warnings = [readings[name].warning] if readings[name].warning else []
    if name != (current or first):
        warnings.append(f"The {seat.role}'s seat went to {name}: {choice.reason}.")
    if standings[name].level == policy.UNSURE:
        warnings.append(f"Going ahead although {name} {standings[name].reason}.")
    root = Path(log.start.place.root) if log.start.place.root else None
    if root:
        PROVIDERS[candidates[name].cli].refuse_if_misdirected(root)
    warnings += hidden_paths.warnings((*settings.hidden_paths, *log.start.place.hidden_paths), root)
    reviewer = _tuned(protocol, seat, candidates[name], choice.fallback, settings, warnings)
    routed = Routed(
        seat,
        reviewer.cli,
        Selection(*choice, paid_by=readings[name].paid_by),
        model=reviewer.model,
        reasoning=reviewer.reasoning,
        vendor=reviewer.vendor,
        has_own_endpoint=reviewer.has_own_endpoint,
        warnings=tuple(warnings),
    )
    return replace(routed, independence=independence(protocol.plus(routed)))


def _candidates(
    protocol: Protocol, seat: Seat, settings: Settings
) -> tuple[dict[str, Reviewer], bool]:
    """In order of preference, and whether the user chose the first, which is then the only one."""
    log = protocol.log
    side, host = protocol.sides[seat.role], log.start.host.name
    chosen = settings.proposer if side == "for" else seat.member or next(iter(log.vs), None)
    if chosen:
        return {reviewer.name: reviewer for reviewer in reviewers.named(chosen, settings)[:1]}, True
    known = reviewers.known(settings)
    if side != "for":
        return {name: known[name] for name in providers.against(host)}, False
    opposing = reviewers.named(",".join(log.vs), settings) if log.vs else []
    if opposing and not protocol.has_a_seat_for_the_host:
        names = providers.against(opposing[0].name)
    else:
        names = providers.against(host)[::-1]
    if private := [reviewer.name for reviewer in opposing if reviewer.has_own_endpoint]:
        names = [names[0], *private]  # code meant for one endpoint goes to no further vendor
    return {name: known[name] for name in names}, False


def _tuned(
    protocol: Protocol,
    seat: Seat,
    reviewer: Reviewer,
    is_fallback: bool,
    settings: Settings,
    warnings: list[str],
) -> Reviewer:
    """With the model and effort that were asked for, as far as they mean anything to it."""
    log, side = protocol.log, protocol.sides[seat.role]
    model = None if side == "for" else log.start.seating.model
    reasoning = protocol.reasoning(seat, reviewer, settings)
    if model and not _is_meant_for(reviewer, model, log, is_fallback):
        warnings.append(f"{model} is not a model of {reviewer.name}, so its default took the seat.")
        model = None
    if reasoning and reasoning not in PROVIDERS[reviewer.cli].efforts:
        warnings.append(
            f'{reviewer.name} has no reasoning level "{reasoning}", so its default holds.'
        )
        reasoning = None
    return reviewer._replace(
        model=model or reviewer.model, reasoning=reasoning or reviewer.reasoning
    )


def _is_meant_for(reviewer: Reviewer, model: str, log: Log, is_fallback: bool) -> bool:
    """A model is meant for the first to be seated, unless a fallback and its name say not."""
    if first := next((routed for routed in log.all(Routed) if routed.model == model), None):
        return first.reviewer == reviewer.name
    maker = reviewers.vendor_of(reviewer.cli, model)
    return not is_fallback or maker in (None, PROVIDERS[reviewer.cli].vendor)


def independence(protocol: Protocol, host: str | None = None) -> Independence:
    """Compares the makers of the models that spoke. `host` is one that has taken the session up."""
    log, sides = protocol.log, protocol.sides
    if log.start.seating.self_critique:
        return "self"
    latest = {r.seat: r for r in log.all(Routed) if sides[r.seat.role] != "judge"}
    answers = {(answer.turn.seat, answer.sitter): answer for answer in log.all(Answered)}
    voices: list[tuple[str | None, str]] = []  # a vendor, and what tells one model from another
    for seat, routed in latest.items():
        answer = answers.get((seat, routed.reviewer))
        if seat.part == 1 and (answer or not log.halt):
            model = (answer and answer.model) or routed.model
            guess = reviewers.vendor_of(
                routed.provider, model, has_own_endpoint=routed.has_own_endpoint
            )
            voices.append(
                ((routed.vendor or "").strip().lower() or guess, model or routed.reviewer)
            )
    start = log.start
    if not any(sides[seat.role] == "for" for seat in latest) and start.host.seat == "host":
        usual = host or (start.host.name if start.host.is_present else "")
        named = start.host.model and not host and reviewers.vendor_of(usual, start.host.model)
        voices.append((named or reviewers.vendor_of(usual, None), "the host"))
    vendors = {vendor for vendor, _ in voices}
    if len(vendors - {None}) > 1:
        return "cross_vendor"
    is_known = None not in vendors or len({model for _, model in voices}) == 1
    return "same_vendor" if len(voices) > 1 and is_known else "unknown"


def destinations(log: Log, settings: Settings) -> str:
    """Where the code will go."""
    known = reviewers.known(settings)
    seats = [
        f"the {r.seat.role} {r.reviewer} at {PROVIDERS[r.provider].destination(known[r.reviewer])}"
        for r in log.all(Routed)
    ]
    return f"Sending to {', '.join(seats)}."
