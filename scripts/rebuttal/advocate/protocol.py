"""The devil's advocate, as the engine runs it."""

from __future__ import annotations

from types import MappingProxyType

from rebuttal.advocate import discussion
from rebuttal.errors import Json
from rebuttal.model.events import Answered, Said
from rebuttal.model.log import warnings_in
from rebuttal.model.replies import Text
from rebuttal.model.settings import Settings
from rebuttal.render.outline import Report
from rebuttal.session import results
from rebuttal.session.moves import Move
from rebuttal.session.protocol import Phase, Protocol
from rebuttal.session.report import end_of_conversation, plain_report

_GO_ON = (
    "push back with advocate_discuss if a disagreement could still change the decision, or else "
    "call advocate_shutdown."
)
_AFTER_A_SWITCH = (
    "Tell the user why the partner changed, when the window resets (both are in "
    f"allowance_selection) and that vs switches back; then check its claims, then {_GO_ON}"
)
_NEXT: dict[Phase, str] = {
    "thinking": "Call advocate_reply; meanwhile go on with work that does not depend on it.",
    "your_turn": f"Check its claims, then {_GO_ON}",
    "failed": "Tell the user that the consultation failed and why, which is not agreement; send "
    "again with advocate_discuss only if they want that.",
    "done": "Tell the user what changed in your conclusion, what is still disputed, and where the "
    "evidence ends.",
    "cancelled": "Tell the user that the last message got no reply.",
}


class AdvocateProtocol(Protocol):
    sides = MappingProxyType({discussion.PARTNER.role: "against"})
    retries = 0
    needs_known_allowance = True

    def _next_move(self) -> Move:
        return discussion.next_move(self.log)

    def has_web(self, settings: Settings) -> bool:
        return settings.advocate_web

    def result(self) -> Json:
        log = self.log
        answers = log.all(Answered)
        result = {**results.head(self), "round": len(answers)}
        if self.phase == "thinking":
            return {**result, "round": len(answers) + 1, "next": _NEXT["thinking"]}
        step = _NEXT[self.phase]
        if not discussion.unanswered(log):
            result.update(reply=log.replies(Text)[-1].text, model=answers[-1].model)
            if self.phase == "your_turn" and result["allowance_selection"]["fallback"]:
                step = _AFTER_A_SWITCH
        last_exchange = [log.all(Said)[-1], *log.since(Said)]
        warnings = warnings_in(last_exchange)
        return {**result, "usage": results.usage(log), "warnings": warnings, "next": step}

    def report(self) -> Report:
        return plain_report(self, "DEVIL'S ADVOCATE", end_of_conversation(self.log))
