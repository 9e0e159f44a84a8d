"""`rebuttal review` and `rebuttal status`."""

from __future__ import annotations

from argparse import Namespace
from functools import partial
from pathlib import Path

from rebuttal.change import git
from rebuttal.change.parents import Branches
from rebuttal.cli import output
from rebuttal.cli.calling import caller_in_terminal, follow, print_session, review_result
from rebuttal.cli.requests import review_request
from rebuttal.errors import UsageError
from rebuttal.github import comments, sarif
from rebuttal.model.log import warnings_in
from rebuttal.model.start import Scope
from rebuttal.render import inert
from rebuttal.review import memory, result, summary
from rebuttal.review import status as statuses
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


def status(options: Namespace) -> int:
    with caller_in_terminal() as caller:
        try:
            latest = statuses.current(caller, Path.cwd(), waits=options.wait)
        except memory.NoReview as absent:
            _print_no_review(absent, as_json=options.json)
            return output.EXIT_NO_ANSWER
    short_id = latest.log.id[:8]
    if options.json:
        output.print_json(result.for_status(latest, latest.conclusion))
    elif latest.phase == "thinking":
        output.say(f"Review {short_id} is still running. `rebuttal status --wait` waits for it.")
    elif latest.phase == "your_turn":
        output.say(f"Review {short_id} waits for its host. Go on there, or review again.")
    else:
        output.print_summary(latest.conclusion.summary)
        output.say(f"The whole report: rebuttal show {short_id}", look="dim")
    return output.EXITS[statuses.grade(latest)]


def _print_no_review(absent: memory.NoReview, *, as_json: bool) -> None:
    if as_json:
        unknown = dict.fromkeys(("session_id", "phase", "readiness", "snapshot"))
        output.print_json({**unknown, "summary": absent.message})
    else:
        output.say(absent.message)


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


def print_parent(tip: str, branch: str = "") -> int:
    """For the hook and the action: the base that `review` would pick for this tip, if any."""
    root = Path.cwd()
    branches, branch = Branches(root), branch.removeprefix("refs/heads/")
    parent = None if branch in branches.trunk_names() else branches.parent(branch, tip)
    # A parent that already has the tip would leave nothing to review.
    if parent and parent.base != git.commit(root, tip):
        print(parent.base)
    return output.EXIT_OK
