"""The nouns of planning."""

from typing import Literal, NamedTuple

Stage = Literal[
    "architect",
    "questions",
    "planners",
    "debater",
    "synthesizer",
    "validator",
    "revise",
    "brief",
    "approval",
    "stuck",
    "user_edit",
]


class Problem(NamedTuple):
    id: str
    reason: str
