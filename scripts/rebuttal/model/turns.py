"""Who speaks, when, and at what cost."""

from typing import Literal, NamedTuple, Optional

from rebuttal.model.replies import Shape

Independence = Literal["cross_vendor", "same_vendor", "self", "unknown"]
Side = Literal["for", "against", "judge"]


class Seat(NamedTuple):
    """One conversation. A panel's members and a large change's parts each have their own."""

    role: str
    member: str = ""  # the reviewer's name, on a panel
    part: int = 1

    @property
    def speaker(self) -> str:
        """Its name in a finding's `raised_by`."""
        return self.member or self.role


class Turn(NamedTuple):
    seat: Seat
    shape: Shape
    round: int
    id: int = 0  # 0 if the host played it, or format 1 stored it


class Usage(NamedTuple):
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0


class Selection(NamedTuple):
    """Who got a seat, and why."""

    preferred_provider: str
    selected_provider: Optional[str]
    fallback: bool
    reason: str
    paid_by: str = ""
