"""The `rebuttal` command. Each subcommand's module loads only when it is asked for."""

from __future__ import annotations

import io
import os
import sys
from importlib import import_module

EXIT_INTERRUPTED, EXIT_CLOSED_PIPE = 130, 141


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if os.name == "nt" or sys.version_info < (3, 9):
        print("Rebuttal needs Python 3.9 or later, on Linux, macOS or WSL.", file=sys.stderr)
        print("On Windows, run the host and Rebuttal inside WSL.", file=sys.stderr)
        return 2
    if sys.getfilesystemencoding().lower() != "utf-8" and not sys.flags.utf8_mode:
        # Git spells names in UTF-8, whatever the locale.
        package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
        os.execv(sys.executable, [sys.executable, "-Xutf8", package, *argv])
    speak_utf8()
    try:
        status = _run(argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_CLOSED_PIPE
    return status


def speak_utf8() -> None:
    """Whatever the locale: an encoding error would exit 1, which is an answer."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def _run(argv: list[str]) -> int:
    # Those that only programs start skip the argument parser.
    if argv[:1] == ["_work"]:
        from rebuttal.session import worker

        worker.work(argv[1])
        return 0
    if argv == ["serve"]:
        return serve()
    if argv[:1] == ["_review_plan"]:
        from rebuttal.cli import plan_hook

        return plan_hook.run(seconds=int(argv[1]))

    from rebuttal.cli import arguments, output

    options = arguments.parser(only_review=argv[:1] == ["review"]).parse_args(argv)
    module, function = options.handler.split(":")
    try:
        return int(getattr(import_module(f"rebuttal.cli{module}"), function)(options))
    except BrokenPipeError:
        raise
    except Exception as error:  # noqa: BLE001 - a traceback would exit 1, which reads as "no"
        return output.failure(error, as_json=getattr(options, "json", False))


def serve(_: object = None) -> int:
    import signal

    from rebuttal.mcp.server import Server

    # Claude Code ends us with SIGINT and Codex with SIGTERM. Either way, exports are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    Server(sys.stdout.buffer).serve(sys.stdin.buffer)
    return 0
