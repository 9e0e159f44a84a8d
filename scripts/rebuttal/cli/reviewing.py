"""`rebuttal review`."""

from __future__ import annotations

from argparse import Namespace
from functools import partial

from rebuttal.cli import output
from rebuttal.cli.calling import caller_in_terminal, follow, print_session, review_result
from rebuttal.cli.requests import review_request
from rebuttal.errors import UsageError
from rebuttal.github import comments, sarif
from rebuttal.model.log import warnings_in
from rebuttal.model.start import Scope
from rebuttal.render import inert
from rebuttal.review import result, summary
from rebuttal.review.start import start
from rebuttal.session.protocol import Protocol
from rebuttal.session.subject import EmptyChange
from rebuttal.text import one_line


def review(options: Namespace) -> int:
    if options.json and options.format not in (None, "json"):
        raise UsageError("Choose one of --json and --format.")
    form = "json" if options.json else options.format
    request = review_request(options)
    with caller_in_terminal() as caller:
        try:
            protocol = start(caller, request, partial(follow, caller, announced_as="Review"))
        except EmptyChange as empty:
            _print_empty(empty.scope, form)
            return output.EXIT_OK
        if form:
            print_session(caller, protocol, form)
        else:
            _print_summary(protocol)
    return output.EXITS[protocol.grade]


def _print_summary(protocol: Protocol) -> None:
    for warning in warnings_in(protocol.log.events):
        if not warning.startswith("Left out"):  # the summary has those
            output.note(one_line(warning, 400))
    output.note("")
    output.print_summary(review_result(protocol).summary)
    output.say(f"The whole report: rebuttal show {protocol.log.id[:8]}", look="dim")


def _print_empty(scope: Scope, form: str | None) -> None:
    answer = summary.of_empty_change(scope)
    if form == "json":
        output.print_json(result.of_empty_change(scope))
    elif form == "sarif":
        output.print_json(sarif.of_empty_change(answer))
    elif form == "github":
        print(comments.annotation("notice", inert.plain(answer)))
    else:
        output.say(answer)
