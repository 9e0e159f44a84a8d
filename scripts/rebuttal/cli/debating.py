"""The subcommands that spend turns: review, debate, resume and ask."""

from __future__ import annotations

import math
import os
from argparse import Namespace

from rebuttal.cli import output
from rebuttal.cli.calling import caller_in_terminal
from rebuttal.debate.state import Debate
from rebuttal.errors import Json, UsageError
from rebuttal.model.events import Answered, Failed
from rebuttal.model.log import Log, warnings_in
from rebuttal.review import summary
from rebuttal.session import control, results
from rebuttal.session.caller import Caller
from rebuttal.session.session import Session
from rebuttal.text import one_line
from rebuttal.tools import debate_setup
from rebuttal.tools import table as tools

_PASSED_ON = (
    *("topic", "diff", "files", "attachments", "vs", "model", "reasoning", "quick", "rounds"),
    *("blind", "judge", "position", "paths", "exclude", "parts", "run", "fresh"),
)


def review(options: Namespace) -> int:
    if options.target and options.diff:
        raise UsageError("Name the target once: as TARGET, or with --diff.")
    if options.json and options.format not in (None, "json"):
        raise UsageError("Choose one of --json and --format.")
    options.diff, form = options.target or options.diff, "json" if options.json else options.format
    try:
        return _run(options, {"recheck": True}, form or "summary")
    except debate_setup.EmptyChange as empty:
        if form == "json":
            from rebuttal.tools.debate import nothing_to_review

            output.print_json(nothing_to_review(empty))
        elif form in output.GITHUB_FORMATS:
            from rebuttal.cli import posting

            posting.print_empty(empty.summary, form)
        else:
            output.say(empty.summary)
        return output.EXIT_OK


def debate(options: Namespace) -> int:
    return _run(options, {}, "json" if options.json else "text")


def _run(options: Namespace, fixed: Json, form: str) -> int:
    arguments = {key: value for key, value in vars(options).items() if key in _PASSED_ON}
    if options.proposal is not None:
        arguments["proposal"] = output.read_input(options.proposal)
        if not arguments["proposal"].strip():
            raise UsageError(
                f"The proposal in {options.proposal} is empty. Write one, or leave it out."
            )
    arguments = tools.checked("debate_start", {**arguments, **fixed, "cwd": os.getcwd()})
    with caller_in_terminal() as caller:
        session, is_reused = debate_setup.create(caller, {**arguments, "timeout": options.timeout})
        if session.is_running():
            name = "Review" if fixed else "Debate"
            output.note(f"{name} {session.id[:8]} has started. Ctrl-C cancels it.")
        return _conclude(caller, _follow(caller, session), form, is_reused=is_reused)


def resume(options: Namespace) -> int:
    from rebuttal.tools.debate import reopen

    with caller_in_terminal() as caller:
        session = caller.find(options.id)
        reopen(caller, session, to_judge=options.judge, take_over=options.take_over)
        log = _follow(caller, session)
        if log.start.kind == "debate" and control.phase(log) == "your_turn":
            output.note("It is the host's turn. Go on there, or add --take-over to seat a CLI.")
        return _conclude(caller, log, "json" if options.json else "text")


def ask(options: Namespace) -> int:
    from rebuttal.tools import question

    if not options.opponent.strip():
        raise UsageError("--opponent is empty. Name claude, codex or a reviewer in config.json.")
    arguments = {
        "prompt": output.read_input("-") if options.prompt == "-" else options.prompt,
        "cwd": os.getcwd(),
        "vs": options.opponent,
        "model": options.model or "",
        "reasoning": options.reasoning or "",
    }
    with caller_in_terminal() as caller:
        session = question.create(caller, arguments)
        log = _follow(caller, session)
        for warning in warnings_in(log.events):
            output.note(warning)
        if not log.last(Answered):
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
    if isinstance(halt := log.halt, Failed):
        output.note(f"rebuttal: {halt.error.message} `rebuttal resume {log.id[:8]}` tries again.")
    return log


def _conclude(caller: Caller, log: Log, form: str, *, is_reused: bool = False) -> int:
    if form == "json":
        from rebuttal.tools import history

        shown = history.show(caller, log, is_reused=is_reused)
        output.print_json(results.bounded(shown, caller.store.folder))
    elif form in output.GITHUB_FORMATS:
        from rebuttal.cli import posting

        posting.print_review(log, form, is_reused=is_reused)
    elif form == "summary":
        for warning in warnings_in(log.events):
            if not warning.startswith("Left out"):  # the summary has those
                output.note(one_line(warning, 400))
        output.note("")
        output.print_summary(summary.of(Debate(log), is_reused=is_reused))
        output.say(f"The whole report: rebuttal show {log.id[:8]}", look="dim")
    else:
        output.print_report(results.report(log, is_reused=is_reused), form)
    return output.EXITS[control.grade(log)]
