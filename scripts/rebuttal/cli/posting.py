"""A review where colleagues read: the `post` subcommand, and the formats for GitHub."""

from __future__ import annotations

from argparse import Namespace

from rebuttal.cli import output
from rebuttal.cli.calling import caller_in_terminal
from rebuttal.debate.state import Debate
from rebuttal.errors import UsageError
from rebuttal.github import comments as github
from rebuttal.github import posting, sarif
from rebuttal.model.log import Log
from rebuttal.render import inert
from rebuttal.review import summary
from rebuttal.session import control
from rebuttal.text import printable

_DEEDS = {"POST": "A new review", "PUT": "The summary, updated", "PATCH": "A comment, updated"}


def post(options: Namespace) -> int:
    with caller_in_terminal() as caller:
        debate = _review(control.observe(caller.find(options.id)))
        result = posting.post(caller, debate, options.pr, dry_run=options.dry_run)
    if options.json:
        output.print_json(result)
    elif not result["writes"]:
        output.say(f"{result['url']} is up to date.")
    elif not options.dry_run:
        output.say(f"Posted to {result['url']}")
    else:
        output.say(f"Would post to {result['url']}")
        for write in result["writes"]:
            _preview(_DEEDS[write["method"]], write["body"])
            for comment in write.get("comments", ()):
                _preview(f"On {comment['path']}:{comment['line']}", comment["body"])
    return output.EXIT_OK


def _preview(title: str, body: str) -> None:
    output.write(printable(f"\n── {title}\n{body}\n"))


def print_review(log: Log, form: str, *, is_reused: bool = False) -> None:
    debate = _review(log)
    answer = summary.of(debate, is_reused=is_reused)
    if form == "sarif":
        output.print_json(sarif.of(debate, answer))
    else:
        print(*github.annotated(debate, answer), sep="\n")


def print_empty(answer: str, form: str) -> None:
    if form == "sarif":
        output.print_json(sarif.empty(answer))
    else:
        print(github.annotation("notice", inert.plain(answer)))


def _review(log: Log) -> Debate:
    if not log.start.is_review:
        raise UsageError(f"{log.id[:8]} is not a review of a change. `rebuttal review` makes one.")
    return Debate(log)
