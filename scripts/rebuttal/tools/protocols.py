"""The one place that says which protocol a session follows."""

from __future__ import annotations

from rebuttal.advocate.protocol import AdvocateProtocol
from rebuttal.debate.protocol import DebateProtocol, JudgedProtocol
from rebuttal.debate.question import QuestionProtocol
from rebuttal.model.events import Started
from rebuttal.planning.protocol import PlanningProtocol
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.session.protocol import Protocol

_BY_KIND: dict[str, type[Protocol]] = {
    "debate": DebateProtocol,
    "judged": JudgedProtocol,
    "question": QuestionProtocol,
    "advocate": AdvocateProtocol,
    "plan": PlanningProtocol,
}


def protocol_for(start: Started) -> type[Protocol]:
    return ReviewProtocol if start.is_review else _BY_KIND[start.kind]
