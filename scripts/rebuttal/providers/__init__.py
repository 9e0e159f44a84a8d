"""The CLIs that can take a seat."""

from __future__ import annotations

from rebuttal.errors import UsageError
from rebuttal.providers.base import Provider
from rebuttal.providers.claude import Claude
from rebuttal.providers.codex import Codex
from rebuttal.text import one_line, suggestion

PROVIDERS: dict[str, Provider] = {provider.name: provider for provider in (Claude(), Codex())}


def named(name: str) -> str:
    """A provider's name, as a user may have typed it."""
    if (clean := name.strip().lower()) in PROVIDERS:
        return clean
    raise UsageError(f'"{one_line(name, 60)}" is no provider. {suggestion(name[:60], PROVIDERS)}')


def opposite(name: str) -> str:
    return next(other for other in PROVIDERS if other != name)
