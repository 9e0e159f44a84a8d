"""The CLIs that can take a seat."""

from __future__ import annotations

from rebuttal.errors import UsageError
from rebuttal.providers.base import Provider
from rebuttal.providers.claude.cli import Claude
from rebuttal.providers.codex.cli import Codex
from rebuttal.text import one_line, suggestion

# Where there is no host, the first proposes and the second opposes.
PROVIDERS: dict[str, Provider] = {provider.name: provider for provider in (Claude(), Codex())}


def named(name: str) -> str:
    """A provider's name, as a user may have typed it."""
    if (clean := name.strip().lower()) in PROVIDERS:
        return clean
    raise UsageError(f'"{one_line(name, 60)}" is no provider. {suggestion(name[:60], PROVIDERS)}')


def against(name: str) -> list[str]:
    """Every provider, in the order in which they are preferred to argue with this one."""
    return sorted(PROVIDERS, key=lambda other: other == name)
