"""What the subcommands share: results on stdout, everything else on stderr."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from rebuttal import limits
from rebuttal.errors import Json, UsageError, explain
from rebuttal.render import inert, markdown, page, terminal
from rebuttal.render.outline import Report, Summary
from rebuttal.session.moves import Grade
from rebuttal.text import decode, printable, to_json

EXIT_OK, EXIT_NO, EXIT_USAGE, EXIT_NO_ANSWER = range(4)
EXITS: dict[Grade, int] = {"pass": EXIT_OK, "fail": EXIT_NO, "no_answer": EXIT_NO_ANSWER}


def style() -> terminal.Style:
    is_terminal = sys.stdout.isatty()
    has_width = is_terminal or "COLUMNS" in os.environ
    width = shutil.get_terminal_size().columns if has_width else None
    is_colour_off = bool(os.environ.get("NO_COLOR")) or os.environ.get("TERM") == "dumb"
    return terminal.Style(width, colour=is_terminal and not is_colour_off)


def write(text: str) -> None:
    sys.stdout.write(_loggable(text))


def _loggable(text: str) -> str:
    """In GitHub Actions a printed line can be a workflow command, so those are defused."""
    return inert.logged(text) if os.environ.get("GITHUB_ACTIONS") else text


def say(text: str, first: str = "", rest: str = "  ", look: str = "") -> None:
    """Print wrapped text. `first` goes before its first line, and `rest` before the others."""
    write("\n".join(style().lines(text, first, rest, look)) + "\n")


def note(text: str) -> None:
    print(_loggable(printable(text)), file=sys.stderr, flush=True)


def print_json(value: Json) -> None:
    # GitHub Actions takes "##[" for a workflow command. Escaped, it is still the same JSON.
    print(to_json(value).replace("##[", r"#\u0023["))


def print_report(report: Report, form: str = "text") -> None:
    if form == "text":
        write(terminal.render(report, style()))
    elif form == "html":
        write(page.render(report))
    else:
        write(markdown.render(report))


def print_summary(summary: Summary) -> None:
    write("\n".join(terminal.summary(summary, style())) + "\n")


def status_of(error: Json) -> int:
    return EXIT_USAGE if error["kind"] in ("usage", "settings") else EXIT_NO_ANSWER


def failure(error: Exception, as_json: bool) -> int:
    result = explain(error).as_result()
    note(f"rebuttal: {result['error']['message']}")
    if as_json:
        print_json({"phase": "failed", **result})
    return status_of(result["error"])


def read_input(name: str) -> str:
    """The text of a file, or of stdin for "-"."""
    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as stream:
            data = stream.read(limits.REQUEST_BYTES + 1)
    except OSError as error:
        raise UsageError(
            f"Cannot read {name[:200]}: {error.strerror}. Name a file, or - for stdin."
        ) from error
    if len(data) > limits.REQUEST_BYTES:
        raise UsageError(
            f"The input is over the limit of {limits.REQUEST_BYTES:,} bytes. Shorten it."
        )
    return decode(data)
