"""The subcommands on a review's findings: verify and dismiss."""

from __future__ import annotations

from argparse import Namespace

from rebuttal.cli import output
from rebuttal.cli.calling import caller_in_terminal
from rebuttal.findings.ledger import identifier
from rebuttal.review import verification
from rebuttal.session import results
from rebuttal.tools import debate


def verify(options: Namespace) -> int:
    with caller_in_terminal() as caller:
        session, log = caller.open("debate", {"session_id": caller.find(options.id).id})
        checked = verification.verify(caller, session, log, options.run)
        if options.json:
            output.print_json(
                results.bounded(verification.result(log, checked), caller.store.folder)
            )
        else:
            output.print_summary(verification.summary(checked))
    return output.EXITS[checked.grade]


def dismiss(options: Namespace) -> int:
    with caller_in_terminal() as caller:
        session = caller.find(options.id)
        arguments = {"session_id": session.id, "id": options.finding, "reason": options.reason}
        result = debate.dismiss(caller, arguments)
        if options.json:
            output.print_json(results.bounded(result, caller.store.folder))
        elif answer := results.report(session.log()).summary:
            output.print_summary(answer)
        else:
            output.say(f"Dismissed {identifier(options.finding)}.")
    return output.EXIT_OK
