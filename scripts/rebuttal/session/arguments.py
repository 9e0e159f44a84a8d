"""From the arguments that several tools share to checked values."""

from __future__ import annotations

import os
import re
from pathlib import Path

from rebuttal import limits
from rebuttal.change import conventions
from rebuttal.errors import Json, UsageError
from rebuttal.model.events import Started
from rebuttal.model.findings import Objection, Response
from rebuttal.model.replies import Proposal
from rebuttal.model.settings import Settings
from rebuttal.paths import project_of
from rebuttal.privacy import masking
from rebuttal.providers import PROVIDERS, reviewers
from rebuttal.settings import broken
from rebuttal.store.mapping import from_json
from rebuttal.text import legible, one_line, suggestion, to_json


def project_folder(cwd: str) -> Path:
    path = Path(os.path.expanduser(cwd))
    # A plugin's server may run in the plugin's folder, where a relative path means the wrong thing.
    if not path.is_absolute():
        raise UsageError(f'"cwd" must be an absolute path, not "{one_line(cwd)}".')
    if not os.path.isdir(path):
        raise UsageError(f'"cwd" must be a folder that exists, not "{one_line(cwd)}".')
    return path.resolve()


def placed(start: Started, folder: Path) -> Started:
    """For a session with no diff. What the team hides is hidden from it too."""
    project = project_of(folder)
    team = conventions.team_settings_if_any(project)
    hidden = team.get("hidden_paths", ())
    return start._replace(
        cwd=str(folder), root=str(folder), project=str(project), hidden_paths=hidden
    )


def text(arguments: Json, key: str, warnings: list[str], *, required: bool = False) -> str:
    """Free text from the caller: within its limit, and masked."""
    given: str = arguments.get(key, "")
    limits.refuse_long(key, given)
    if not given.strip():
        if required:
            raise UsageError(f"The {key} is empty. Say what the other model should look at.")
        return ""
    masked = masking.mask(given)
    if masked != given:
        warnings.append(f"Secrets were masked in the {key}.")
    return legible(masked)


def vs(typed: str | None, settings: Settings, *, may_be_panel: bool = False) -> str | None:
    """The reviewers that the call names, spelt as the settings spell them."""
    names = [reviewer.name for reviewer in reviewers.named(typed, settings)] if typed else []
    if len(names) > 1 and not may_be_panel:
        raise UsageError(
            "Only a review or a debate without a judge seats a panel. Name one reviewer."
        )
    return ",".join(names) or None


def usual_vs(settings: Settings, *, may_be_panel: bool = False) -> str | None:
    """The user's default. Where only one can sit, the first of a panel does."""
    try:
        names = vs(settings.vs, settings, may_be_panel=True)
    except UsageError as error:
        raise broken(f'"vs": {error.message}') from error
    return names if may_be_panel or not names else names.split(",")[0]


def with_opponent(start: Started, arguments: Json, settings: Settings) -> Started:
    may_be_panel = start.kind == "debate"
    names = vs(arguments.get("vs"), settings, may_be_panel=may_be_panel)
    names = names or usual_vs(settings, may_be_panel=may_be_panel)
    model = arguments.get("model", "").strip()
    if model and not re.fullmatch(reviewers.MODEL_NAME, model):
        raise UsageError(
            f'"{one_line(model, 60)}" is not a model\'s name. Check it, or leave it out.'
        )
    if model and "," in (names or ""):
        raise UsageError('A panel has no one model. Give each reviewer its "model" in config.json.')
    reasoning = arguments.get("reasoning", "").strip().lower()
    clis = [reviewer.cli for reviewer in reviewers.named(names, settings)] if names else PROVIDERS
    levels = dict.fromkeys(level for cli in clis for level in PROVIDERS[cli].efforts)
    if reasoning and reasoning not in levels:
        wrong = one_line(reasoning, 60)
        raise UsageError(f'"{wrong}" is no reasoning level here. {suggestion(wrong, levels)}')
    return start._replace(vs=names, model=model or None, reasoning=reasoning or None)


def attachments(start: Started, arguments: Json) -> list[Path]:
    return [Path(start.cwd or "", os.path.expanduser(p)) for p in arguments.get("attachments", ())]


def proposal(arguments: Json, warnings: list[str]) -> Proposal:
    """The host's move."""
    for key in ("answers", "findings"):
        limits.refuse_long(f"list of {key}", to_json(arguments.get(key)))
    findings = from_json(tuple[Objection, ...], arguments.get("findings"))
    if any(not finding.claim.strip() for finding in findings or ()):
        raise UsageError("A finding's claim is empty. Say in one sentence what is wrong.")
    answers = from_json(tuple[Response, ...], arguments.get("answers", []))
    return Proposal(text(arguments, "proposal", warnings), answers, findings)
