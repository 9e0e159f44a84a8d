"""A debate as the result object that tools return and `--json` prints."""

from __future__ import annotations

from rebuttal.debate import judged
from rebuttal.debate.state import Debate
from rebuttal.errors import Json
from rebuttal.findings import ledger
from rebuttal.model.events import Closed, Resumed, TurnFailed
from rebuttal.model.findings import Finding
from rebuttal.model.log import Log, warnings_in
from rebuttal.model.replies import Critique, Judgement, Opening
from rebuttal.render import markdown
from rebuttal.review import readiness, summary
from rebuttal.session import control, prompts, protocols, results
from rebuttal.session.moves import Wait
from rebuttal.store.mapping import as_json

_FOR_THE_RULES_ONLY = ("stances", "part", "version", "dismissed_code")


def of(log: Log, *, is_reused: bool = False) -> Json:
    result = results.head(log)
    debate = Debate(log) if log.start.kind == "debate" else None
    rounds = debate.rounds if debate else judged.rounds(log)
    if result["phase"] == "thinking" and not (debate and debate.awaits_hosts_view):
        number = rounds + (
            not debate
            or not (debate.judges_asked or (debate.step == "response" and debate.unproved))
        )
        return {**result, "round": number, "next": f"Call debate_wait {results.WAIT_LONGEST}."}
    if result["phase"] == "thinking":
        result["phase"] = "your_turn"  # the opponent writes its opening meanwhile
    if debate and log.start.is_review and (log.halt or not debate.is_sealed):
        result.update(_answer(debate, is_reused))
    result["round"] = max(rounds, log.outcome == "consensus")
    sent = [s.name for s in log.sections if s.name and s.kind != "guidelines"]
    if rounds < 2 and sent:
        result["files_sent"] = list(dict.fromkeys(sent))[:100]
    if log.outcome:
        result["outcome"] = log.outcome
    result.update(_exchange(debate) if debate else {"debate_log": as_json(judged.entries(log))})
    for ruling in log.replies(Judgement)[-1:]:
        result["reply"] = ruling.conclusion or ruling.reasoning
        if ruling.verdict == "resolved":
            result["prevailing_side"] = ruling.prevailing_side
    result.update(usage=results.usage(log), warnings=warnings_in(log.events))
    return {**result, **_next(log, debate)}


def objection(finding: Finding) -> Json:
    told = {key: value for key, value in as_json(finding).items() if key not in _FOR_THE_RULES_ONLY}
    if told["proof"]:
        del told["proof"]["has_failed"]
    return told


def _answer(debate: Debate, is_reused: bool) -> Json:
    return {
        "readiness": readiness.readiness(debate),
        "summary": markdown.summary(summary.of(debate, is_reused=is_reused)),
        "coverage": as_json(readiness.coverage(debate)),
        **({"reused": True} if is_reused else {}),
    }


def _exchange(debate: Debate) -> Json:
    told: Json = {}
    if debate.shown_ledger or debate.verdict or (debate.start.is_review and not debate.is_sealed):
        told["objections"] = list(map(objection, debate.shown_ledger))
    if debate.is_sealed:
        return told
    latest = [debate.latest[seat] for seat in debate.reviewers if seat in debate.latest]
    by_seat = {a.turn.seat: a.reply for a in debate.answers if isinstance(a.reply, Opening)}
    opening = "\n\n".join(reply.view for reply in by_seat.values())
    if debate.verdict:
        agreed = [
            point for a in latest if isinstance(a.reply, Critique) for point in a.reply.agreed
        ]
        reply = debate.opponents_view if debate.rounds else opening
        told.update(verdict=debate.verdict, reply=reply, agreed=agreed)
        told.update({"empty": True} if any(answer.form == "empty" for answer in latest) else {})
    if by_seat:
        evidence = [item for reply in by_seat.values() for item in reply.evidence]
        told.update(opening=opening, opening_evidence=as_json(evidence))
    if len(debate.members) > 1:
        told["panel"] = [_member(debate, name) for name in debate.members]
    return told


def _member(debate: Debate, name: str) -> Json:
    seats = [seat for seat in debate.reviewers if seat.member == name]
    answers = [debate.latest[seat] for seat in seats if seat in debate.latest]
    routed = debate.log.routing(seats[0])
    model = answers[0].model if answers else routed and routed.model
    member: Json = {"name": name, "model": model, "verdict": debate.verdict_of(seats)}
    for event in debate.log.since(Resumed):
        if isinstance(event, TurnFailed) and event.turn.seat in seats:
            member["error"] = event.error._asdict()
    return member


def _next(log: Log, debate: Debate | None) -> Json:
    move = protocols.next_move(log)
    if isinstance(move, Wait) and move.ask and debate:
        is_first = move.ask.turn.seat not in debate.latest
        return {
            "persona": prompts.persona(move.ask.persona),
            "prompt": prompts.render(move.ask, is_new_conversation=is_first),
            "next": "No other model is available: tell the user that this is self-critique, answer "
            "`prompt` as `persona`, and call debate_respond with critique {verdict, summary, "
            "objections: [{severity, claim, failure, fix, evidence: [{path, line, quote}]}], "
            "rulings: [{id, ruling, reason, evidence}]}.",
        }
    return {"next": _after_the_end(log) if log.halt or not debate else _hosts_move(debate)}


def _after_the_end(log: Log) -> str:
    if control.phase(log) != "done" and not isinstance(log.events[-1], Closed):
        return (
            "Tell the user that the debate stopped and why, which is not agreement; call "
            "debate_resume once the cause is fixed, or debate_close for the rounds so far."
        )
    if log.start.is_review:
        return "Show the user `summary` as it is, add your advice, and change no code unasked."
    if isinstance(log.events[-1], Closed):
        return "Show the user the report as it is, add your advice, and change no code unasked."
    if log.outcome == "no_consensus" or log.outcome == "stalemate":
        return "Call debate_close with root_cause and your recommendation as conclusion."
    if log.outcome == "single_round":
        return (
            "Check each objection yourself, then call debate_close with which hold as conclusion."
        )
    return "Call debate_close with the conclusion, and show the user its report."


def _hosts_move(debate: Debate) -> str:
    if debate.is_sealed and debate.start.is_review:
        return (
            "Review the change yourself now, and send every fault that you find, but for any in "
            "`objections`, as `findings` with debate_respond; `findings: []` if there is none."
        )
    if debate.is_sealed:
        return "Work out your own answer now, and send it as proposal with debate_respond."
    if owed := ledger.owed_answers(debate.ledger):
        return f"Check {', '.join(owed)} yourself, then accept or rebut each with debate_respond."
    if doubted := [f.id for f in ledger.blocking(debate.ledger) if f.is_disputed]:
        return f"Call debate_respond to withdraw your {', '.join(doubted)}, or to rebut the doubt."
    if debate.start.is_review and any(finding.stands for finding in debate.ledger):
        return (
            "Nothing is disputed. If the user asked for fixes, make them first; then call "
            "debate_respond, with no proposal unless yours has changed."
        )
    return "Weigh the reply, then call debate_respond with your proposal, revised if it should be."
