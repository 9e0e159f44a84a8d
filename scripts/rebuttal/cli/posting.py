"""`rebuttal post`."""

from __future__ import annotations

from argparse import Namespace

from rebuttal.cli import output
from rebuttal.cli.calling import caller_in_terminal, review_result, session_named
from rebuttal.github import posting
from rebuttal.session import control
from rebuttal.text import printable

_TITLES = {"POST": "A new review", "PUT": "The summary, updated", "PATCH": "A comment, updated"}


def post(options: Namespace) -> int:
    with caller_in_terminal() as caller:
        review = review_result(control.observe(session_named(caller, options.id)))
        result = posting.post(caller, review, options.pr, dry_run=options.dry_run)
    if options.json:
        output.print_json(result)
    elif not result["writes"]:
        output.say(f"{result['url']} is up to date.")
    elif not options.dry_run:
        output.say(f"Posted to {result['url']}")
    else:
        output.say(f"Would post to {result['url']}")
        for write in result["writes"]:
            _preview(_TITLES[write["method"]], write["body"])
            for comment in write.get("comments", ()):
                _preview(f"On {comment['path']}:{comment['line']}", comment["body"])
    return output.EXIT_OK


def _preview(title: str, body: str) -> None:
    output.write(printable(f"\n── {title}\n{body}\n"))
