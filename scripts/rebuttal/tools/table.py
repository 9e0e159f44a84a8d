"""The tools by name, and the one way to call them."""

from __future__ import annotations

from collections.abc import Callable

from rebuttal.advocate import conversation
from rebuttal.errors import Json, UsageError, explain
from rebuttal.paths import command, state_folder
from rebuttal.planning import lead
from rebuttal.providers import surroundings
from rebuttal.session import results
from rebuttal.session.caller import Caller
from rebuttal.text import one_line
from rebuttal.tools import debate, definitions, doctor, history, starting

HANDLERS: dict[str, Callable[[Caller, Json], Json]] = {
    "review_start": starting.review_start,
    "debate_start": starting.debate_start,
    "debate_respond": debate.respond,
    "debate_wait": debate.wait,
    "debate_resume": debate.resume,
    "debate_close": debate.close,
    "debate_verify": debate.verify,
    "debate_dismiss": debate.dismiss,
    "advocate_prepare": conversation.prepare,
    "advocate_discuss": conversation.discuss,
    "advocate_reply": conversation.reply,
    "advocate_status": conversation.status,
    "advocate_shutdown": conversation.shutdown,
    "plan_start": lead.start,
    "plan_ask": lead.ask,
    "plan_check": lead.check,
    "history": history.history,
    "doctor": doctor.doctor,
}


def call(caller: Caller, name: str, arguments: object) -> Json:
    """The tool's result, within its size limit. A failure is a result with an `error`."""
    try:
        surroundings.refuse_if_confined()
        given = definitions.checked(name, arguments)
        result = HANDLERS[name](caller, given)
        return _with_usable_commands(results.bounded(result, state_folder()))
    except Exception as error:  # noqa: BLE001 - whatever it was, the caller must be told
        failure = explain(error)
        failure.message = one_line(failure.message, 5_000)
        result = _with_usable_commands(failure.as_result())
        if isinstance(failure, UsageError):
            return {**result, "next": "Correct the call as the error says."}
        return {"phase": "failed", **result, "next": "Tell the user of the error."}


def _with_usable_commands(result: Json) -> Json:
    """Spell out each `rebuttal` command in an error, as a plugin's user has none on PATH."""
    if error := result.get("error"):
        error["message"] = error["message"].replace("`rebuttal ", f"`{command()} ")
    return result
