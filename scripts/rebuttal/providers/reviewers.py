"""The reviewers that the user can name, and whose models they are."""

from __future__ import annotations

import re

from rebuttal import limits
from rebuttal.errors import UsageError
from rebuttal.model.log import Log
from rebuttal.model.settings import Reviewer, Settings
from rebuttal.providers import PROVIDERS
from rebuttal.settings import broken
from rebuttal.text import one_line, suggestion

MODEL_NAME = r"\w[^\s\0]{0,200}"
# These name roles in a finding's `raised_by`, and other planners' files.
_TAKEN = ("proposer", "opponent", "judge", "conservative", "aggressive")


def known(settings: Settings) -> dict[str, Reviewer]:
    """Each CLI, and each reviewer in the settings."""
    for reviewer in settings.reviewers:
        if problem := _problem(reviewer):
            raise broken(f'The reviewer "{one_line(reviewer.name, 60)}" {problem}')
    clis = {name: Reviewer(name, name) for name in PROVIDERS}
    configured = {reviewer.name: reviewer for reviewer in settings.reviewers}
    return clis | configured


def named(typed: str, settings: Settings) -> list[Reviewer]:
    """The reviewers in a list with commas, as a user may have typed it."""
    reviewers = known(settings)
    names = [name for name in dict.fromkeys(map(str.strip, typed.lower().split(","))) if name]
    for name in names or [typed]:
        if name not in reviewers:
            wrong = one_line(name, 60)
            raise UsageError(
                f'"{wrong}" is no provider or reviewer. {suggestion(wrong, reviewers)}'
            )
    if len(names) > limits.PANEL:
        raise UsageError(f"A panel has {limits.PANEL} reviewers at most, not {len(names)}.")
    return [reviewers[name] for name in names]


def with_smallest_budget(settings: Settings, log: Log) -> Settings:
    """Every model in a session is shown the same parts, so the smallest of their budgets holds."""
    usual = settings.context_budget_chars
    smallest = min(reviewer.context_budget_chars or usual for reviewer in _seated(settings, log))
    return settings._replace(context_budget_chars=int(smallest))  # JSON may spell it 8000.0.


def _seated(settings: Settings, log: Log) -> list[Reviewer]:
    """A seat for which nobody is named may go to either CLI, so both count."""
    reviewers = known(settings)
    clis = [reviewers[name] for name in PROVIDERS]
    opponents = named(",".join(log.vs), settings) if log.vs else clis
    start = log.start
    is_quick_review = start.is_review and start.terms.quick
    if start.host.seat == "host" or is_quick_review:
        return opponents
    proposers = named(settings.proposer, settings)[:1] if settings.proposer else clis
    return opponents + proposers


def vendor_of(provider: str, model: str | None, *, has_own_endpoint: bool = False) -> str | None:
    """Who made the model, as far as its name or its CLI tells."""
    if model:
        for cli in PROVIDERS.values():
            if re.search(cli.model_pattern, model.lower()):
                return cli.vendor
        return None
    if has_own_endpoint or provider not in PROVIDERS:
        return None
    return PROVIDERS[provider].vendor


def _problem(reviewer: Reviewer) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,39}", reviewer.name) or reviewer.name in _TAKEN:
        return f"needs another name: letters, digits and hyphens, and none of {', '.join(_TAKEN)}."
    if reviewer.cli not in PROVIDERS:
        return f'needs a "cli". {suggestion(reviewer.cli, PROVIDERS)}'
    if reviewer.name in PROVIDERS and (reviewer.cli != reviewer.name or reviewer.has_own_endpoint):
        return 'is a CLI itself, and takes no other "cli" and no endpoint. Use a new name.'
    efforts = PROVIDERS[reviewer.cli].efforts
    if reviewer.reasoning is not None and reviewer.reasoning not in efforts:
        return f'has an unknown "reasoning". {suggestion(reviewer.reasoning, efforts)}'
    if reviewer.model is not None and not re.fullmatch(MODEL_NAME, reviewer.model):
        return 'has a "model" that is no model\'s name.'
    return _endpoint_problem(reviewer)


def _endpoint_problem(reviewer: Reviewer) -> str:
    # An empty one would quietly send the code to the CLI's usual service.
    if "" in (reviewer.provider, reviewer.base_url):
        return 'has an empty "provider" or "base_url". Fill it in, or remove it.'
    if reviewer.key_variable and not reviewer.base_url:
        return 'has a "key_variable" but no "base_url" to send that key to.'
    if not reviewer.has_own_endpoint:
        return ""
    if reviewer.cli != "codex":
        return 'has an endpoint of its own, which only "cli": "codex" can talk to.'
    if reviewer.provider and reviewer.base_url:
        return 'has both "provider" and "base_url". Keep one.'
    if reviewer.base_url and not re.fullmatch(r"https?://[^\s/]+\S*", reviewer.base_url):
        return 'needs a "base_url" such as http://localhost:11434/v1.'
    if not reviewer.model:
        return 'needs a "model": its endpoint will not know Codex\'s default.'
    return ""
