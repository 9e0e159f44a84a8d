"""A session as the result object that tools return and `--json` prints."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from rebuttal import limits, protocols
from rebuttal.errors import Json
from rebuttal.paths import write_private
from rebuttal.protocols import ledger
from rebuttal.protocols.moves import Wait
from rebuttal.runner import control, prompts
from rebuttal.store.events import Log, warnings_in
from rebuttal.text import to_json

WAIT_LONGEST = f"with wait_seconds {limits.WAIT_SECONDS}"


def head(log: Log) -> Json:
    """The keys that every result has. It is all of a `thinking` result, which must be tiny."""
    result: Json = {"session_id": log.id, "phase": control.phase(log)}
    if log.start.get("self_critique"):
        result["independence"] = "self"
        result["allowance_selection"] = log.start["self_critique"]
    elif log.routing:
        result["independence"] = log.routing["independence"]
        result["allowance_selection"] = log.routing["selection"]
    if log.halt and log.halt.type == "failed":
        result.update(
            {k: v for k, v in log.halt.data.items() if k in ("error", "allowance_selection")}
        )
    return result


def debate(log: Log) -> Json:
    result = head(log)
    critiques = log.rounds
    awaits_proposal = log.option("host_seat") == "host" and not log.proposal
    if result["phase"] == "thinking" and not awaits_proposal:
        number = len(critiques) + (not log.last("resumed", judge=True))
        return {**result, "round": number, "next": f"Call debate_wait {WAIT_LONGEST}."}
    if result["phase"] == "thinking":
        result["phase"] = "your_turn"  # the opponent writes its opening meanwhile
    result["round"] = len(critiques)
    if len(critiques) < 2 and (sent := [s["name"] for s in log.sections if s["name"]]):
        result["files_sent"] = list(dict.fromkeys(sent))[:100]
    if log.outcome:
        result["outcome"] = log.outcome
    if log.kind == "judged":
        result["debate_log"] = log.debate_log
    elif critiques:
        last = critiques[-1]
        result.update(verdict=last["reply"]["verdict"], reply=last["reply"]["summary"])
        result.update(agreed=last["reply"]["agreed"], objections=log.ledger)
        result.update({"empty": True} if last["form"] == "empty" else {})
    if rulings := log.answers("judge"):
        ruling = rulings[-1]["reply"]
        result["reply"] = ruling["conclusion"] or ruling["reasoning"]
        if ruling["verdict"] == "resolved":
            result["prevailing_side"] = ruling["prevailing_side"]
    if log.proposal and (openings := log.answers("opening")):
        result["opening"] = openings[0]["reply"]["view"]
        result["opening_evidence"] = openings[0]["reply"]["evidence"]
    result.update(usage=log.usage, warnings=warnings_in(log.events))
    return {**result, **_debate_next(log, result["phase"])}


def _debate_next(log: Log, phase: str) -> Json:
    move = protocols.next_move(log)
    if isinstance(move, Wait) and move.ask:
        return {
            "persona": prompts.persona(move.ask.persona),
            "prompt": prompts.render(move.ask, is_new_conversation=move.ask.round == 1),
            "next": "No other model is available: tell the user that this is self-critique, answer "
            "`prompt` as `persona`, and call debate_respond with critique {verdict, summary, "
            "objections: [{severity, claim, failure, fix, evidence: [{path, line, quote}]}], "
            "rulings: [{id, ruling, reason, evidence}]}.",
        }
    if log.since("closed") == []:
        step = "Show the user the report as it is, add your advice, and change no code unasked."
    elif phase in ("failed", "cancelled"):
        step = (
            "Tell the user that the debate stopped and why, which is not agreement; call "
            "debate_resume once the cause is fixed, or debate_close for the rounds so far."
        )
    elif log.outcome in ("no_consensus", "stalemate"):
        step = "Call debate_close with root_cause and your recommendation as conclusion."
    elif log.outcome == "single_round":
        step = (
            "Check each objection yourself, then call debate_close with which hold as conclusion."
        )
    elif phase == "done":
        step = "Call debate_close with the conclusion, and show the user its report."
    elif not log.proposal:
        step = "Work out your own answer now, and send it as proposal with debate_respond."
    elif ids := ledger.blocking(log.ledger):
        step = f"Check {', '.join(ids)} yourself, then accept or rebut each with debate_respond."
    else:
        step = (
            "Weigh the reply, then call debate_respond with your proposal, revised if it should be."
        )
    return {"next": step}


def bounded(result: Json, state: Path) -> Json:
    """The result within the limit. If it was cut, `full_result` names a file with all of it."""
    if len(to_json(result)) < limits.RESULT_CHARS:
        return result
    path = state / "sessions" / result.get("session_id", "") / "full-result.json"
    write_private(path, to_json(result, indent=1))
    note = f"This result was cut to fit. All of it is in {path}"
    kept = {"full_result": str(path), "next": result.get("next", "")}
    chars, items = limits.RESULT_CHARS, 2000
    while True:
        chars, items = chars * 3 // 4, max(items * 5 // 6, 1)
        shorter = {**_shortened(result, max(chars, 100), items), **kept}
        shorter["warnings"] = [*shorter.get("warnings", ()), note]
        if len(to_json(shorter)) < limits.RESULT_CHARS:
            return shorter


def _shortened(value: Any, chars: int, items: int) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(item, chars, items) for key, item in value.items()}
    if isinstance(value, list):
        return [_shortened(item, chars, items) for item in value[:items]]
    if isinstance(value, str) and len(value) > chars:
        # The middle goes, because conclusions come last.
        return f"{value[: chars // 2]} […cut…] {value[-chars // 2 :]}"
    return value
