"""`rebuttal tool NAME`: any MCP tool, from a shell."""

from __future__ import annotations

import json
import signal
import sys
from argparse import Namespace

from rebuttal.cli import output
from rebuttal.errors import UsageError
from rebuttal.providers import surroundings
from rebuttal.session.caller import Caller
from rebuttal.tools import table
from rebuttal.tools.protocols import protocol_for


def call(options: Namespace) -> int:
    try:
        source = "" if sys.stdin.isatty() else output.read_input("-")
        arguments = json.loads(source.strip() or "{}")
    except (ValueError, RecursionError) as error:
        return output.failure(
            UsageError(f"Stdin must hold one JSON object: {error}."), as_json=True
        )
    except UsageError as error:
        return output.failure(error, as_json=True)
    # As an exception, SIGTERM lets the caller remove its exported files on the way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Caller(protocol_for, surroundings.host()) as caller:
        result = table.call(caller, options.name, arguments)
    output.print_json(result)
    if "error" not in result:
        return output.EXIT_OK
    output.note(f"rebuttal: {result['error']['message']}")
    return output.status_of(result["error"])
