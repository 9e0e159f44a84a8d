"""The subcommands that spend turns: debate, resume and ask."""

from __future__ import annotations

import math
import os
import signal
from argparse import Namespace

from rebuttal import providers
from rebuttal.cli import output
from rebuttal.errors import UsageError
from rebuttal.operations import debate as debates
from rebuttal.operations import debate_setup, question, results, tools
from rebuttal.operations.caller import Caller
from rebuttal.protocols.ledger import LIVE
from rebuttal.providers import surroundings
from rebuttal.replies.reading import is_unreadable
from rebuttal.report import view
from rebuttal.report.progress import describe
from rebuttal.runner import control
from rebuttal.runner.session import Session
from rebuttal.store.events import SERIOUS, Event, Log, warnings_in

_PASSED_ON = (
    *("topic", "diff", "files", "attachments", "vs", "model", "reasoning"),
    *("quick", "rounds", "blind", "judge", "position"),
)


def _caller() -> Caller:
    surroundings.refuse_if_confined()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a CI's timeout is a Ctrl-C
    return Caller(surroundings.host(), is_model=False, progress=_tell)


def _tell(event: Event | None) -> None:
    if text := event and describe(event):
        output.note(text)


def debate(options: Namespace) -> int:
    arguments = {key: getattr(options, key) for key in _PASSED_ON}
    if options.proposal is not None:
        arguments["proposal"] = output.read_input(options.proposal)
        if not arguments["proposal"].strip():
            raise UsageError(
                f"The proposal in {options.proposal} is empty. Write one, or leave it out."
            )
    arguments = tools.checked("debate_start", {**arguments, "cwd": os.getcwd()})
    with _caller() as caller:
        session = debate_setup.create(caller, {**arguments, "timeout": options.timeout})
        output.note(f"Debate {session.id[:8]} has started. Ctrl-C cancels it.")
        return _conclude(caller, _follow(caller, session), options.json)


def resume(options: Namespace) -> int:
    with _caller() as caller:
        session = caller.find(options.id)
        debates.reopen(caller, session, to_judge=options.judge, take_over=options.take_over)
        log = _follow(caller, session)
        if log.kind == "debate" and control.phase(log) == "your_turn":
            output.note("It is the host's turn. Go on there, or add --take-over to seat a CLI.")
        return _conclude(caller, log, options.json)


def ask(options: Namespace) -> int:
    prompt = output.read_input("-") if options.prompt == "-" else options.prompt
    choices = {
        "vs": providers.named(options.opponent),
        "model": options.model or "",
        "reasoning": options.reasoning or "",
    }
    with _caller() as caller:
        session = question.create(caller, prompt, os.getcwd(), choices)
        log = _follow(caller, session)
        for warning in warnings_in(log.events):
            output.note(warning)
        if not log.all("answered"):
            return output.EXIT_NO_ANSWER
        print(question.reply_file(session, log))
        return output.EXIT_OK


def _follow(caller: Caller, session: Session) -> Log:
    try:
        log = control.wait(session, math.inf, caller.progress, caller.stop)
    except KeyboardInterrupt:
        control.cancel(session)
        output.note(f"Cancelled. `rebuttal resume {session.id[:8]}` goes on from the last turn.")
        raise
    if error := results.head(log).get("error"):
        output.note(f"rebuttal: {error['message']} `rebuttal resume {log.id[:8]}` tries again.")
    return log


def _conclude(caller: Caller, log: Log, as_json: bool) -> int:
    if as_json:
        from rebuttal.operations import history

        output.print_json(results.bounded(history.show(caller, log), caller.store.folder))
    else:
        output.print_report(view.of(log))
    return exit_status(log)


def exit_status(log: Log) -> int:
    verdicts = [
        answer for answer in log.all("answered") if answer["shape"] in ("opponent", "judge")
    ]
    if control.phase(log) in ("failed", "cancelled") or (verdicts and is_unreadable(verdicts[-1])):
        return output.EXIT_NO_ANSWER
    if log.kind in ("advocate", "question"):
        return output.EXIT_OK
    if any(o["severity"] in SERIOUS and o["status"] in LIVE for o in log.ledger):
        return output.EXIT_NO
    agreed_once = log.outcome == "single_round" and verdicts[-1]["reply"]["verdict"] == "AGREE"
    is_settled = log.outcome in ("consensus", "resolved") or log.last("checked").get("passed")
    return output.EXIT_OK if agreed_once or is_settled else output.EXIT_NO
