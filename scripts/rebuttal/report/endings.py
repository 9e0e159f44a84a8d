"""How a session ended: the headline, and what stands under it."""

from __future__ import annotations

from collections.abc import Iterable

from rebuttal.errors import Json
from rebuttal.report.model import BAD, GOOD, NEUTRAL, Part
from rebuttal.store.events import SERIOUS, Log
from rebuttal.text import plural

Ending = tuple[str, str, list[Part]]


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def of(log: Log) -> Ending:
    rounds = plural(len(log.rounds), "round")
    is_debate = log.kind in ("debate", "judged")
    if log.halt and log.halt.type != "finished":
        cause = log.halt.data.get("error", {}).get("message", "")
        headline = log.halt.type.upper() + (
            f", NO OUTCOME ({rounds} finished)" if is_debate else ""
        )
        return headline, BAD, [Part("Cause", cause)] if cause else []
    if not is_debate:
        return _without_verdict(log)
    if log.outcome in ("resolved", "unresolved"):
        return _judgement(log, rounds)
    if not log.outcome:
        return f"IN PROGRESS ({rounds} finished)", NEUTRAL, []

    last, conclusion = log.answers("opponent")[-1], log.notes.get("conclusion")
    if log.outcome == "consensus":
        owed = [f"{o['id']}: {o['claim']}" for o in log.ledger if o["status"] == "accepted"]
        parts = [Part("Solution", conclusion or log.proposal)]
        parts += [Part("Accepted objections, still to fix", bullets(owed))] if owed else []
        return f"CONSENSUS REACHED (Round {last['round']})", NEUTRAL if owed else GOOD, parts
    if log.outcome == "single_round":
        verdict = last["reply"]["verdict"]
        parts = [Part("Proposer's view", log.proposal), Part("Opponent's view", _view(last))]
        notes = {
            "Root Cause of Disagreement": log.notes.get("root_cause"),
            "Conclusion": conclusion,
        }
        parts += [Part(label, text) for label, text in notes.items() if text]
        is_clear = verdict == "AGREE" and not any(o["severity"] in SERIOUS for o in log.ledger)
        return f"SINGLE ROUND: {verdict}", GOOD if is_clear else BAD, parts
    return f"NO CONSENSUS REACHED ({rounds})", BAD, _disagreement(log, last)


def _view(critique: Json) -> str:
    return str(critique["reply"]["summary"] or "It gave no reason.")


def _disagreement(log: Log, last: Json) -> list[Part]:
    agreed = [
        point for critique in log.answers("opponent") for point in critique["reply"]["agreed"]
    ]
    agreed += [
        f"{o['id']}: {o['claim']}" for o in log.ledger if o["status"] in ("accepted", "resolved")
    ]
    disputed = [o for o in log.ledger if o["status"] == "open"]
    views = [
        f"{o['id']}: {o['claim']}\n  Opponent: {o['reason'] or o['failure']}\n"
        f"  Proposer: {o.get('answer', {}).get('reason', 'has not answered.')}"
        for o in disputed
    ]
    cause = "The debate ended before the opponent agreed."
    if log.outcome == "stalemate":
        cause = "Stalemate: the last round brought no new evidence, proposal or code."
    advice = f"Decide {', '.join(o['id'] for o in disputed) or 'between the views'} yourself"
    return [
        Part("Points of Agreement", bullets(dict.fromkeys(agreed)) or "None."),
        Part(
            "Points of Disagreement",
            bullets(views or [f"Opponent: {_view(last)}", f"Proposer: {log.proposal}"]),
        ),
        Part("Root Cause of Disagreement", log.notes.get("root_cause") or cause),
        Part(
            "Recommendation",
            log.notes.get("conclusion")
            or f"{advice}, or run `rebuttal resume {log.id[:8]} --judge`.",
        ),
    ]


def _judgement(log: Log, rounds: str) -> Ending:
    answer = log.answers("judge")[-1]
    ruling = answer["reply"]
    if log.outcome == "unresolved":
        still_open = ruling["focus"] or ruling["reasoning"] or "The judge gave no decision."
        return f"UNRESOLVED ({rounds})", BAD, [Part("Still open", still_open)]
    side = ruling["prevailing_side"] or "neither"
    if log.kind == "debate":
        side = {"advocate": "proposer", "critic": "opponent"}.get(side, side)
    parts = [Part("Conclusion", ruling["conclusion"]), Part("Prevailing side", side)]
    return f"RESOLVED BY THE JUDGE (Round {answer['round']})", GOOD, parts


def _without_verdict(log: Log) -> Ending:
    if log.kind != "plan":
        replies = plural(len(log.all("answered")), "round")
        return f"{'CLOSED' if log.halt else 'OPEN'} ({replies})", NEUTRAL, []
    check = log.last("checked")
    if not check:
        return "PLANNING", NEUTRAL, []
    state = "APPROVED" if log.last("approved") else "PASSED" if check["passed"] else "NOT PASSED"
    problems = bullets(f"{name}: {reason}" for name, reason in check["problems"])
    parts = [Part("Problems", problems)] if problems else []
    return f"{state} (attempt {check['attempt']})", GOOD if check["passed"] else BAD, parts
