"""Checks an answer and stores it. Every answer comes through here, a CLI's or the host's."""

from __future__ import annotations

from rebuttal import protocols
from rebuttal.errors import Json
from rebuttal.material.workspace import Workspace
from rebuttal.privacy import masking
from rebuttal.replies import evidence
from rebuttal.replies.reading import Reply
from rebuttal.runner.session import Session
from rebuttal.text import one_line, some


def checked(turn: Json, reply: Reply, workspace: Workspace, sections: list[Json]) -> Json:
    """The `answered` event for this turn: its quotations checked, its secrets masked."""
    content = masking.mask_all(evidence.Checker(workspace, sections).check_all(reply.content))
    failed = [
        f"{one_line(evidence.place(item), 120)} ({item['check']})"
        for item in evidence.quotations(content)
        if item["check"] in evidence.FAILED
    ]
    warnings = list(turn.get("warnings", ()))
    # Until the host has written, it may learn nothing of the opening.
    if failed and turn["shape"] != "opening":
        warnings.append(f"Quotations by the {turn['seat']} failed their check: {some(failed, 10)}.")
    return {**turn, "form": reply.form, "reply": content, "warnings": warnings}


def record(session: Session, answer: Json) -> None:
    with session.store.transaction():
        score = protocols.score(session.log(), answer)
        warnings = [*answer["warnings"], *score.get("warnings", ())]
        session.append("answered", {**answer, **score, "warnings": warnings})
