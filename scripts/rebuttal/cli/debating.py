"""The subcommands debate, resume and ask."""

from __future__ import annotations

import os
from argparse import Namespace
from functools import partial

from rebuttal.cli import output
from rebuttal.cli.calling import caller_in_terminal, follow, print_session
from rebuttal.cli.requests import debate_request
from rebuttal.debate import question, resuming
from rebuttal.debate.protocol import DebateProtocol
from rebuttal.errors import UsageError
from rebuttal.model.events import Answered
from rebuttal.model.log import warnings_in
from rebuttal.model.start import Seating
from rebuttal.review import freshness
from rebuttal.tools.starting import start_debate


def debate(options: Namespace) -> int:
    request = debate_request(options)
    with caller_in_terminal() as caller:
        protocol = start_debate(caller, request, partial(follow, caller, announced_as="Debate"))
        print_session(caller, protocol, "json" if options.json else "text")
    return output.EXITS[protocol.grade]


def resume(options: Namespace) -> int:
    with caller_in_terminal() as caller:
        session = caller.find(options.id)
        resuming.resume(caller, session, to_judge=options.judge, take_over=options.take_over)
        protocol = freshness.checked(caller, follow(caller, session))
        if isinstance(protocol, DebateProtocol) and protocol.phase == "your_turn":
            output.note(
                "It is the host's turn. Go on there, or add --take-over to let a CLI go on for it."
            )
        print_session(caller, protocol, "json" if options.json else "text")
    return output.EXITS[protocol.grade]


def ask(options: Namespace) -> int:
    if not options.opponent.strip():
        raise UsageError("--opponent is empty. Name claude, codex or a reviewer in config.json.")
    prompt = output.read_input("-") if options.prompt == "-" else options.prompt
    seating = Seating(options.opponent, options.model, options.reasoning)
    with caller_in_terminal() as caller:
        session = question.start(caller, prompt, os.getcwd(), seating)
        log = follow(caller, session).log
        for warning in warnings_in(log.events):
            output.note(warning)
        if not log.last(Answered):
            return output.EXIT_NO_ANSWER
        print(question.reply_file(session, log))
        return output.EXIT_OK
