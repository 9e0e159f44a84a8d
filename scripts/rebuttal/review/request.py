"""What a caller asks of a review. Each front door parses its input into this once."""

from __future__ import annotations

from dataclasses import dataclass

from rebuttal.debate.request import Request


@dataclass(frozen=True)
class ReviewRequest(Request):
    fresh: bool = False  # whether to start over, without the branch's last review
    remembers: bool = True  # `debate --diff` neither recalls a review nor is recalled by one
