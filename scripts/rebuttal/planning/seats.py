"""Tells each planning agent who holds the other seats, and how to reach them.

A host keeps the agents of earlier tasks under their names, and a message wakes them. So no persona
names a teammate: only these words do, for the plan at hand.
"""

from __future__ import annotations

_HOW_TO_ASK = (
    "If you can message teammates, use exactly these names; the lead is `team-lead`. Otherwise "
    "reply with your questions, grouped by recipient, and the lead brings the answers back. "
    "Answer whoever asks you, and not only the lead."
)
FOR_THE_OTHER_VENDOR = (
    "You are the second planner. The architect, the conservative planner and the debater are the "
    "lead's agents, and you cannot message them. Put any question for the architect into your "
    "plan, with what you assumed. The lead brings you the debater's questions."
)


def roster(other_vendor: str | None) -> str:
    """`other_vendor` is the reviewer in the second planner's seat, unless our own agent has it."""
    second = "The second planner is `planner-aggressive`."
    if other_vendor:
        second = (
            f"The second planner is {other_vendor}, which is no teammate: give your questions for "
            "it to the lead, and wait for the answers. No agent may answer in its place."
        )
    return (
        "Seats in this plan: the architect is `architect`, the conservative planner is "
        f"`planner-conservative`, and the debater is `debater`. {second} {_HOW_TO_ASK}"
    )
