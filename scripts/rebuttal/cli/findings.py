"""The subcommands on a review's findings: verify and dismiss."""

from __future__ import annotations

from argparse import Namespace

from rebuttal.cli import output
from rebuttal.cli.calling import caller_in_terminal, session_named
from rebuttal.findings.ledger import identifier
from rebuttal.review import dismissal, freshness, verification
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.session import results


def verify(options: Namespace) -> int:
    with caller_in_terminal() as caller:
        session, protocol = caller.open("debate", session_named(caller, options.id).id)
        checked = verification.verify(caller, session, protocol, options.run)
        if options.json:
            result = verification.result(protocol, checked)
            output.print_json(results.bounded(result, caller.store.folder))
        else:
            output.print_summary(verification.summary(checked))
    return output.EXITS[checked.grade]


def dismiss(options: Namespace) -> int:
    with caller_in_terminal() as caller:
        session, protocol = caller.open("debate", session_named(caller, options.id).id)
        dismissal.dismiss(caller, session, protocol, options.finding, options.reason)
        protocol = freshness.checked(caller, session.protocol())
        if options.json:
            output.print_json(results.bounded(protocol.result(), caller.store.folder))
        elif isinstance(protocol, ReviewProtocol):
            output.print_summary(protocol.conclusion.summary)
        else:
            output.say(f"Dismissed {identifier(options.finding)}.")
    return output.EXIT_OK
