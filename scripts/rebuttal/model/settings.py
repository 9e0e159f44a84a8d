"""What the user can set. defaults.json has the defaults, and docs/reference.md the meanings."""

import json
from typing import Any, NamedTuple, Optional

from rebuttal.paths import PACKAGE

_DEFAULTS = json.loads((PACKAGE / "defaults.json").read_bytes())


class Reviewer(NamedTuple):
    """A CLI with a model behind it. Each CLI is a reviewer under its own name."""

    name: str
    cli: str
    model: Optional[str] = None
    reasoning: Optional[str] = None
    provider: Optional[str] = None  # an id in Codex's config.toml
    base_url: Optional[str] = None
    key_variable: Optional[str] = None
    vendor: Optional[str] = None
    context_budget_chars: Optional[int] = None

    @property
    def has_own_endpoint(self) -> bool:
        """Whether it does without the CLI's login and allowance."""
        return bool(self.provider or self.base_url)


def _default(key: str) -> Any:
    """Settings are immutable, so a list, or the empty table of reviewers, becomes a tuple."""
    value = _DEFAULTS[key]
    return tuple(value) if isinstance(value, (list, dict)) else value


class Settings(NamedTuple):
    rounds: int = _default("rounds")
    judged_rounds: int = _default("judged_rounds")
    turn_timeout_seconds: float = _default("turn_timeout_seconds")
    turns_at_once: int = _default("turns_at_once")
    context_budget_chars: int = _default("context_budget_chars")
    review_parts: int = _default("review_parts")
    exclude: tuple[str, ...] = _default("exclude")
    guidelines: tuple[str, ...] = _default("guidelines")
    run_reproductions: bool = _default("run_reproductions")
    reproduction_timeout_seconds: float = _default("reproduction_timeout_seconds")
    checks: tuple[str, ...] = _default("checks")
    check_timeout_seconds: float = _default("check_timeout_seconds")
    review_reasoning: Optional[str] = _default("review_reasoning")
    vs: Optional[str] = _default("vs")
    proposer: Optional[str] = _default("proposer")
    reviewers: tuple[Reviewer, ...] = _default("reviewers")
    hidden_paths: tuple[str, ...] = _default("hidden_paths")
    debate_web: bool = _default("debate_web")
    advocate_web: bool = _default("advocate_web")
    advocate_reasoning: str = _default("advocate_reasoning")
    allow_unknown_allowance: bool = _default("allow_unknown_allowance")
    allowance_cache_seconds: float = _default("allowance_cache_seconds")
    allowance_max_age_seconds: float = _default("allowance_max_age_seconds")
    allowance_timeout_seconds: float = _default("allowance_timeout_seconds")
    brrainztools_timeout_seconds: float = _default("brrainztools_timeout_seconds")
    exhausted_percent: float = _default("exhausted_percent")
    reserve_percent: float = _default("reserve_percent")
    forecast_limit_percent: float = _default("forecast_limit_percent")
    forecast_max_age_seconds: float = _default("forecast_max_age_seconds")
