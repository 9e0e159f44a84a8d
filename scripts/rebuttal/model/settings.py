"""What the user can set. docs/reference.md says what each means."""

from typing import NamedTuple, Optional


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


class Settings(NamedTuple):
    rounds: int = 5
    judged_rounds: int = 3
    turn_timeout_seconds: float = 600
    turns_at_once: int = 32
    context_budget_chars: int = 200_000
    review_parts: int = 4
    exclude: tuple[str, ...] = ()
    guidelines: tuple[str, ...] = ()
    run_reproductions: bool = True
    reproduction_timeout_seconds: float = 60
    checks: tuple[str, ...] = ()
    check_timeout_seconds: float = 600
    review_reasoning: Optional[str] = "high"
    vs: Optional[str] = None
    proposer: Optional[str] = None
    reviewers: tuple[Reviewer, ...] = ()
    hidden_paths: tuple[str, ...] = ()
    debate_web: bool = False
    advocate_web: bool = True
    advocate_reasoning: str = "medium"
    allow_unknown_allowance: bool = False
    allowance_cache_seconds: float = 60
    allowance_max_age_seconds: float = 120
    allowance_timeout_seconds: float = 10
    brrainztools_timeout_seconds: float = 45
    exhausted_percent: float = 1
    reserve_percent: float = 10
    forecast_limit_percent: float = 100
    forecast_max_age_seconds: float = 900
