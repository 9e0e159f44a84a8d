"""Checks the arguments that several tools share."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from rebuttal import limits
from rebuttal.change import team
from rebuttal.errors import UsageError
from rebuttal.model.replies import Proposal
from rebuttal.model.settings import Settings
from rebuttal.model.start import Place, Seating
from rebuttal.paths import project_of
from rebuttal.privacy import masking
from rebuttal.providers import PROVIDERS, reviewers
from rebuttal.settings import broken
from rebuttal.store.mapping import as_json
from rebuttal.text import legible, one_line, suggestion, to_json


def project_folder(cwd: str) -> Path:
    path = Path(os.path.expanduser(cwd))
    # A plugin's server may run in the plugin's folder, where a relative path means the wrong thing.
    if not path.is_absolute():
        raise UsageError(f'"cwd" must be an absolute path, not "{one_line(cwd)}".')
    if not os.path.isdir(path):
        raise UsageError(f'"cwd" must be a folder that exists, not "{one_line(cwd)}".')
    return path.resolve()


def place_of(folder: Path) -> Place:
    """The place of a session that has no diff. The team's hidden paths apply to it too."""
    project = project_of(folder)
    hidden = team.hidden_paths(project)
    return Place(cwd=str(folder), root=str(folder), project=str(project), hidden_paths=hidden)


def text(name: str, given: str, warnings: list[str], *, required: bool = False) -> str:
    """Free text from the caller: within its limit, and masked."""
    limits.refuse_long(name, given)
    if not given.strip():
        if required:
            raise UsageError(f"The {name} is empty. Say what the other model should look at.")
        return ""
    masked = masking.mask(given)
    if masked != given:
        warnings.append(f"Secrets were masked in the {name}.")
    return legible(masked)


def vs(typed: str | None, settings: Settings, *, may_be_panel: bool = False) -> str | None:
    """The reviewers that the call names, spelt as the settings spell them."""
    names = [reviewer.name for reviewer in reviewers.named(typed, settings)] if typed else []
    if len(names) > 1 and not may_be_panel:
        raise UsageError(
            "Only a review or a debate without a judge can have a panel. Name one reviewer."
        )
    return ",".join(names) or None


def usual_vs(settings: Settings, *, may_be_panel: bool = False) -> str | None:
    """The default reviewers from the settings. Where no panel is allowed, only the first."""
    try:
        names = vs(settings.vs, settings, may_be_panel=True)
    except UsageError as error:
        raise broken(f'"vs": {error.message}') from error
    if names and not may_be_panel:
        return names.split(",")[0]
    return names


def seating(asked: Seating, settings: Settings, *, may_be_panel: bool = False) -> Seating:
    """What the caller asked for, checked against the settings and filled in from them."""
    names = vs(asked.vs, settings, may_be_panel=may_be_panel)
    if not names:
        names = usual_vs(settings, may_be_panel=may_be_panel)
    return asked._replace(
        vs=names,
        model=_model(asked.model, is_panel="," in (names or "")),
        reasoning=_reasoning(asked.reasoning, names, settings),
    )


def _model(typed: str | None, *, is_panel: bool) -> str | None:
    model = (typed or "").strip()
    if not model:
        return None
    if not re.fullmatch(reviewers.MODEL_NAME, model):
        raise UsageError(
            f'"{one_line(model, 60)}" is not a model\'s name. Check it, or leave it out.'
        )
    if is_panel:
        raise UsageError('A panel has no one model. Give each reviewer its "model" in config.json.')
    return model


def _reasoning(typed: str | None, names: str | None, settings: Settings) -> str | None:
    """The reasoning level, provided that a CLI that may take the seat knows it."""
    reasoning = (typed or "").strip().lower()
    if not reasoning:
        return None
    clis = [reviewer.cli for reviewer in reviewers.named(names, settings)] if names else PROVIDERS
    levels: dict[str, None] = {}
    for cli in clis:
        levels.update(dict.fromkeys(PROVIDERS[cli].efforts))
    if reasoning not in levels:
        wrong = one_line(reasoning, 60)
        raise UsageError(f'"{wrong}" is no reasoning level here. {suggestion(wrong, levels)}')
    return reasoning


def attachments(place: Place, typed: Iterable[str]) -> list[Path]:
    return [Path(place.cwd or "", os.path.expanduser(path)) for path in typed]


def proposal(move: Proposal, warnings: list[str]) -> Proposal:
    """The host's move, within its limits and with its text masked."""
    limits.refuse_long("list of answers", to_json(as_json(move.answers)))
    limits.refuse_long("list of findings", to_json(as_json(move.findings)))
    limits.refuse_long("list of checks", to_json(as_json(move.checks)))
    limits.refuse_many("checks", move.checks, limits.REVIEWERS_CHECKS)
    if any(not finding.claim.strip() for finding in move.findings or ()):
        raise UsageError("A finding's claim is empty. Say in one sentence what is wrong.")
    return move._replace(proposal=text("proposal", move.proposal, warnings))
