"""A debate as the result object that tools return and `--json` prints."""

from __future__ import annotations

from rebuttal.debate import judged
from rebuttal.debate.state import Debate
from rebuttal.errors import Json
from rebuttal.findings import ledger
from rebuttal.findings.published import objection
from rebuttal.model.events import Answered, Resumed, TurnFailed
from rebuttal.model.log import Log, warnings_in
from rebuttal.model.replies import Critique, Judgement, Opening
from rebuttal.session import prompts, results
from rebuttal.session.moves import Ask, Wait
from rebuttal.session.protocol import Protocol
from rebuttal.store.mapping import as_json

_MOST_FILES_NAMED = 100


def of_debate(protocol: Protocol, debate: Debate) -> Json:
    if is_thinking(protocol, debate):
        return _thinking(protocol, _round_under_way(debate))
    result = _result(protocol, debate.rounds, _exchange(debate))
    if protocol.phase == "thinking":
        result["phase"] = "your_turn"  # the opponent writes its opening meanwhile
    move = protocol.next_move
    if isinstance(move, Wait) and move.ask:
        return {**result, **_self_critique(debate, move.ask)}
    result["next"] = _after_the_end(protocol) if debate.log.halt else _hosts_move(debate)
    return result


def of_judged(protocol: Protocol) -> Json:
    rounds = judged.rounds(protocol.log)
    if protocol.phase == "thinking":
        return _thinking(protocol, rounds + 1)
    result = _result(protocol, rounds, {"debate_log": as_json(judged.entries(protocol.log))})
    return {**result, "next": _after_the_end(protocol)}


def is_thinking(protocol: Protocol, debate: Debate) -> bool:
    """Whether the host has nothing to do but wait."""
    return protocol.phase == "thinking" and not debate.awaits_hosts_view


def _round_under_way(debate: Debate) -> int:
    """The judge, and the scripts that follow a critique, belong to the round that has ended."""
    awaits_scripts = debate.step == "response" and debate.unproved
    if debate.judges_asked or awaits_scripts:
        return debate.rounds
    return debate.rounds + 1


def _thinking(protocol: Protocol, round_number: int) -> Json:
    step = f"Call debate_wait {results.WAIT_LONGEST}."
    return {**results.head(protocol), "round": round_number, "next": step}


def _result(protocol: Protocol, rounds: int, exchange: Json) -> Json:
    log, result = protocol.log, results.head(protocol)
    result["round"] = max(rounds, 1) if log.outcome == "consensus" else rounds
    if rounds < 2 and (sent := _files_sent(log)):
        result["files_sent"] = sent
    if log.outcome:
        result["outcome"] = log.outcome
    result.update(exchange)
    if decisions := log.replies(Judgement):
        decision = decisions[-1]
        result["reply"] = decision.conclusion or decision.reasoning
        if decision.verdict == "resolved":
            result["prevailing_side"] = decision.prevailing_side
    return {**result, "usage": results.usage(log), "warnings": warnings_in(log.events)}


def _files_sent(log: Log) -> list[str]:
    names = (section.name for section in log.sections if section.kind != "guidelines")
    return list(dict.fromkeys(filter(None, names)))[:_MOST_FILES_NAMED]


def _exchange(debate: Debate) -> Json:
    """What the sides have said, as far as the host may know it yet."""
    exchange: Json = {}
    if debate.shown_ledger or debate.verdict:
        exchange["objections"] = list(map(objection, debate.shown_ledger))
    if debate.is_sealed:
        return exchange
    openings = _openings(debate)
    opening_text = "\n\n".join(opening.view for opening in openings)
    if debate.verdict:
        latest = debate.latest_of(debate.opponents)
        exchange["verdict"] = debate.verdict
        exchange["reply"] = debate.opponents_view if debate.rounds else opening_text
        exchange["agreed"] = _agreed_points(latest)
        if any(answer.form == "empty" for answer in latest):
            exchange["empty"] = True
    if openings:
        exchange["opening"] = opening_text
        quotations = [item for opening in openings for item in opening.evidence]
        exchange["opening_evidence"] = as_json(quotations)
    if len(debate.members) > 1:
        exchange["panel"] = [_member(debate, name) for name in debate.members]
    return exchange


def _openings(debate: Debate) -> list[Opening]:
    """Each seat's blind opening. One that was restated replaces the first attempt."""
    by_seat = {a.turn.seat: a.reply for a in debate.answers if isinstance(a.reply, Opening)}
    return list(by_seat.values())


def _agreed_points(answers: list[Answered]) -> list[str]:
    points: list[str] = []
    for answer in answers:
        if isinstance(answer.reply, Critique):
            points += answer.reply.agreed
    return points


def _member(debate: Debate, name: str) -> Json:
    seats = [seat for seat in debate.opponents if seat.member == name]
    model = None
    if answers := debate.latest_of(seats):
        model = answers[0].model
    elif routed := debate.log.routing(seats[0]):
        model = routed.model
    member: Json = {"name": name, "model": model, "verdict": debate.verdict_of(seats)}
    for event in debate.log.since(Resumed):
        if isinstance(event, TurnFailed) and event.turn.seat in seats:
            member["error"] = event.error._asdict()
    return member


def _self_critique(debate: Debate, ask: Ask) -> Json:
    is_first = ask.turn.seat not in debate.latest
    return {
        "persona": prompts.persona(ask.persona),
        "prompt": prompts.render(ask, is_new_conversation=is_first),
        "next": "No other model is available: tell the user that this is self-critique, answer "
        "`prompt` as `persona`, and call debate_respond with critique {verdict, summary, "
        "objections: [{severity, claim, failure, fix, evidence: [{path, line, quote}]}], "
        "rulings: [{id, ruling, reason, evidence}]}.",
    }


def _after_the_end(protocol: Protocol) -> str:
    log = protocol.log
    if log.is_closed:
        return "Show the user the report as it is, add your advice, and change no code unasked."
    if protocol.phase != "done":
        return (
            "Tell the user that the debate stopped and why, which is not agreement; call "
            "debate_resume once the cause is fixed, or debate_close for the rounds so far."
        )
    if log.outcome in ("no_consensus", "stalemate"):
        return "Call debate_close with root_cause and your recommendation as conclusion."
    if log.outcome == "single_round":
        return (
            "Check each objection yourself, then call debate_close with which hold as conclusion."
        )
    return "Call debate_close with the conclusion, and show the user its report."


def _hosts_move(debate: Debate) -> str:
    if debate.is_sealed:
        return "Work out your own answer now, and send it as proposal with debate_respond."
    if owed := ledger.owed_answers(debate.ledger):
        return f"Check {', '.join(owed)} yourself, then accept or rebut each with debate_respond."
    if doubted := [f.id for f in ledger.blocking(debate.ledger) if f.is_disputed]:
        return f"Call debate_respond to withdraw your {', '.join(doubted)}, or to rebut the doubt."
    return "Weigh the reply, then call debate_respond with your proposal, revised if it should be."
