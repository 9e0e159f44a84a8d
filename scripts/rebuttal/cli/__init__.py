"""The `rebuttal` command."""

from __future__ import annotations

import io
import os
import sys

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
    """Write UTF-8 in any locale. An encoding error would exit 1, which means "not ready"."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def _run(argv: list[str]) -> int:
    # These imports wait until Python's version has been checked. They are separate because Codex
    # gives a server only a second to list its tools, which is too short to load everything.
    if argv == ["serve"]:
        from rebuttal.mcp.server import serve

        return serve()
    from rebuttal.cli.commands import run

    return run(argv)
