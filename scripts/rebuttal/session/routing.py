"""Chooses the reviewer for a turn: the first candidate that the allowance policy lets start."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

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
    if not protocol.needs_known_allowance:  # An unknown allowance is then only a warning.
        settings = settings._replace(allow_unknown_allowance=True)
    reviewer, selection, warnings = _choose(protocol, seat, state, settings)

    place = protocol.log.start.place
    root = Path(place.root) if place.root else None
    if root:
        PROVIDERS[reviewer.cli].refuse_if_misdirected(root)
    warnings += hidden_paths.warnings((*settings.hidden_paths, *place.hidden_paths), root)

    reviewer = _tuned(protocol, seat, reviewer, selection.fallback, settings, warnings)
    routed = Routed(
        seat,
        reviewer.cli,
        selection,
        model=reviewer.model,
        reasoning=reviewer.reasoning,
        vendor=reviewer.vendor,
        has_own_endpoint=reviewer.has_own_endpoint,
        warnings=tuple(warnings),
    )
    return replace(routed, independence=independence(protocol.plus(routed)))


def _choose(
    protocol: Protocol, seat: Seat, state: Path, settings: Settings
) -> tuple[Reviewer, Selection, list[str]]:
    """The candidate that the allowance policy picks, why, and what to warn the user of."""
    candidates, is_pinned = _candidates(protocol, seat, settings)
    preferred = next(iter(candidates))
    pinned = preferred if is_pinned else None
    earlier = protocol.log.routing(seat)
    current = earlier.reviewer if earlier and earlier.reviewer in candidates else None

    readings = survey.readings_of(candidates.values(), state, settings)
    now = time.time()
    choice = policy.choose(readings, preferred, settings, now, current=current, pinned=pinned)
    standings = {name: policy.assess(reading, settings, now) for name, reading in readings.items()}
    name = choice.selected_provider
    if name is None:
        are_all_absent = all(standing.level == policy.ABSENT for standing in standings.values())
        raise _refusal(Selection(*choice), "unavailable" if are_all_absent else "allowance")

    reading, standing = readings[name], standings[name]
    warnings = [reading.warning] if reading.warning else []
    if name != (current or preferred):
        warnings.append(f"{name} stands in for {current or preferred}: {choice.reason}.")
    if standing.level == policy.UNSURE:
        warnings.append(f"Going ahead although {name} {standing.reason}.")
    return candidates[name], Selection(*choice, paid_by=reading.paid_by), warnings


def _refusal(selection: Selection, kind: str) -> NoCandidate:
    message = f"No model can take the next turn: {selection.reason}."
    if surroundings.may_be_sandboxed():
        message += f" {surroundings.SANDBOX_ADVICE}"
    return NoCandidate(kind, message, selection)


def _candidates(
    protocol: Protocol, seat: Seat, settings: Settings
) -> tuple[dict[str, Reviewer], bool]:
    """The reviewers that may take the seat, best first, and whether the user chose one.

    A reviewer that the user chose is the only candidate, so that it is never replaced.
    """
    log = protocol.log
    is_proposing = protocol.sides[seat.role] == "for"
    chosen = settings.proposer if is_proposing else _chosen_opponent(log, seat)
    if chosen:
        return {reviewer.name: reviewer for reviewer in reviewers.named(chosen, settings)[:1]}, True
    known = reviewers.known(settings)
    if is_proposing:
        names = _proposer_candidates(protocol, settings)
    else:
        names = providers.against(log.start.host.name)
    return {name: known[name] for name in names}, False


def _chosen_opponent(log: Log, seat: Seat) -> str | None:
    if seat.member:
        return seat.member
    return log.vs[0] if log.vs else None


def _proposer_candidates(protocol: Protocol, settings: Settings) -> list[str]:
    log = protocol.log
    opponents = reviewers.named(",".join(log.vs), settings) if log.vs else []
    if opponents and not protocol.has_a_seat_for_the_host:
        names = providers.against(opponents[0].name)
    else:
        names = providers.against(log.start.host.name)[::-1]  # The host's own CLI comes first.
    # Code that is meant for a private endpoint must not fall back to a further vendor.
    private = [reviewer.name for reviewer in opponents if reviewer.has_own_endpoint]
    return [names[0], *private] if private else names


def _tuned(
    protocol: Protocol,
    seat: Seat,
    reviewer: Reviewer,
    is_fallback: bool,
    settings: Settings,
    warnings: list[str],
) -> Reviewer:
    """The reviewer with the model and effort that were asked for, where they apply to it."""
    log, side = protocol.log, protocol.sides[seat.role]
    model = None if side == "for" else log.start.seating.model
    reasoning = protocol.reasoning(seat, reviewer, settings)
    if model and not _is_meant_for(reviewer, model, log, is_fallback):
        warnings.append(f"{model} is not a model of {reviewer.name}, so its default is used.")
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
    """Whether the model that the user named belongs to this reviewer.

    It belongs to the first reviewer that was seated, unless that one is a fallback and the model's
    name shows another vendor.
    """
    if first := next((routed for routed in log.all(Routed) if routed.model == model), None):
        return first.reviewer == reviewer.name
    maker = reviewers.vendor_of(reviewer.cli, model)
    return not is_fallback or maker in (None, PROVIDERS[reviewer.cli].vendor)


class _Speaker(NamedTuple):
    vendor: str | None  # None if it is unknown
    model: str  # or the reviewer's name, if the model is unknown


def independence(protocol: Protocol, host: str | None = None) -> Independence:
    """Whether the models that argue come from different vendors. A judge does not count.

    `host` names a host that has taken over a session that another one started.
    """
    log = protocol.log
    if log.start.seating.self_critique:
        return "self"
    routings = [routed for routed in log.all(Routed) if protocol.sides[routed.seat.role] != "judge"]
    speakers = _cli_speakers(log, routings)
    has_cli_proposer = any(protocol.sides[routed.seat.role] == "for" for routed in routings)
    if log.start.host.seat == "host" and not has_cli_proposer:
        speakers.append(_Speaker(_hosts_vendor(log, host), "the host"))

    vendors = {speaker.vendor for speaker in speakers}
    if len(vendors - {None}) > 1:
        return "cross_vendor"
    if len(speakers) < 2:
        return "unknown"
    is_one_model = len({speaker.model for speaker in speakers}) == 1
    return "same_vendor" if None not in vendors or is_one_model else "unknown"


def _cli_speakers(log: Log, routings: list[Routed]) -> list[_Speaker]:
    """The latest reviewer in each seat, if it has answered or still can."""
    latest = {routed.seat: routed for routed in routings}
    answers = {(answer.turn.seat, answer.reviewer_name): answer for answer in log.all(Answered)}
    speakers = []
    for seat, routed in latest.items():
        if seat.part != 1:  # The other parts of a split change repeat the same seats.
            continue
        answer = answers.get((seat, routed.reviewer))
        if log.halt and not answer:
            continue
        model = answer.model if answer and answer.model else routed.model
        speakers.append(_Speaker(_vendor(routed, model), model or routed.reviewer))
    return speakers


def _vendor(routed: Routed, model: str | None) -> str | None:
    if configured := (routed.vendor or "").strip().lower():
        return configured
    return reviewers.vendor_of(routed.provider, model, has_own_endpoint=routed.has_own_endpoint)


def _hosts_vendor(log: Log, new_host: str | None) -> str | None:
    if new_host:
        return reviewers.vendor_of(new_host, None)
    host = log.start.host
    cli = host.name if host.is_present else ""
    by_model = reviewers.vendor_of(cli, host.model) if host.model else None
    return by_model or reviewers.vendor_of(cli, None)


def destinations(log: Log, settings: Settings) -> str:
    """A sentence that tells the user where their code will be sent."""
    known = reviewers.known(settings)
    seats = []
    for routed in log.all(Routed):
        address = PROVIDERS[routed.provider].destination(known[routed.reviewer])
        # In a review both sides are reviewers, so only a debate names their roles.
        role = "" if log.start.is_review else f"the {routed.seat.role} "
        seats.append(f"{role}{routed.reviewer} at {address}")
    return f"Sending to {', '.join(dict.fromkeys(seats))}."
