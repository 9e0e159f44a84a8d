"""From a command line to the function that carries it out."""

from __future__ import annotations

from rebuttal.cli import arguments, output, plan_hook, reviewing, verdict
from rebuttal.session import worker
from rebuttal.tools.protocols import protocol_for


def run(argv: list[str]) -> int:
    # Only programs start those with an underscore, so `--help` does not list them.
    if argv[:1] == ["_work"]:
        worker.work(argv[1], protocol_for)
        return 0
    if argv[:1] == ["_parse_verdict"]:
        return verdict.main(argv[1:])
    if argv[:1] == ["_review_plan"]:
        return plan_hook.run(seconds=int(argv[1]))
    if argv[:1] == ["_parent"]:
        return reviewing.print_parent(*argv[1:])
    options = arguments.parse(argv)
    try:
        return int(options.handler(options))
    except BrokenPipeError:
        raise
    except Exception as error:  # noqa: BLE001 - a traceback would exit 1, which reads as "no"
        return output.failure(error, as_json=getattr(options, "json", False))
