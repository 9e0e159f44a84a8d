"""`rebuttal review` and `rebuttal status`."""

from __future__ import annotations

from argparse import Namespace
from functools import partial
from pathlib import Path

from rebuttal.change import git, targets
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
from rebuttal.session.session import Session
from rebuttal.session.subject import EmptyChange
from rebuttal.text import one_line


def review(options: Namespace) -> int:
    if options.json and options.format not in (None, "json"):
        raise UsageError("Choose one of --json and --format.")
    form = "json" if options.json else options.format
    if options.background and form not in (None, "json"):
        raise UsageError("A review in the background has no report yet. Give --format to `show`.")
    request = review_request(options)
    with caller_in_terminal() as caller:
        to_the_end = partial(follow, caller, announced_as="Review")
        try:
            protocol = start(
                caller, request, Session.protocol if options.background else to_the_end
            )
        except EmptyChange as empty:
            _print_empty(empty.scope, form)
            return output.EXIT_OK
        if options.background and protocol.phase == "thinking":
            _print_started(protocol, as_json=form == "json")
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
        _print_answer(latest)
    return output.EXITS[statuses.grade(latest)]


def _print_started(protocol: Protocol, *, as_json: bool) -> None:
    short_id = protocol.log.id[:8]
    command = "status --wait" if _is_the_branchs(protocol) else f"resume {short_id}"
    step = f"`rebuttal {command}` waits for its answer."
    if as_json:
        output.print_json({**protocol.result(), "next": step})
    else:
        output.say(f"Review {short_id} is running in the background. {step}")


def _is_the_branchs(protocol: Protocol) -> bool:
    """Whether a command without an id would find this review."""
    start = protocol.log.start
    return start.scope.branch == targets.checked_out(Path(start.place.root or ""))


def _print_answer(protocol: Protocol) -> None:
    """The summary names no command, because a plugin's user has none. A terminal's user has."""
    answer, short_id = review_result(protocol), protocol.log.id[:8]
    output.print_summary(answer.summary)
    unfixed = [f for f in answer.standing if f.is_serious and not f.is_fixed]
    which = "" if _is_the_branchs(protocol) else f" {short_id}"
    if any(finding.reproduction for finding in unfixed):
        output.say(f"To try a fix at no cost: rebuttal verify{which}", look="dim")
    if unfixed:
        output.say(f"To dismiss: rebuttal dismiss{which} {unfixed[0].id} --reason TEXT", look="dim")
    output.say(f"The whole report: rebuttal show {short_id}", look="dim")


def _print_no_review(absent: memory.NoReview, *, as_json: bool) -> None:
    if as_json:
        unknown = dict.fromkeys(("session_id", "phase", "readiness", "snapshot"))
        output.print_json({**unknown, "summary": absent.message})
    else:
        output.say(absent.message)


def _print_summary(protocol: Protocol) -> None:
    coverage = review_result(protocol).coverage
    # The summary names the change's files that were left out, each group with its reason.
    in_the_summary = {f"({item.reason}):" for item in (*coverage.skipped, *coverage.unread)}
    for warning in warnings_in(protocol.log.events):
        if not any(reason in warning for reason in in_the_summary):
            output.note(one_line(warning, 400))
    output.note("")
    _print_answer(protocol)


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
