"""The command line of parse_verdict.py."""

from __future__ import annotations

import sys

from rebuttal.cli import output, speak_utf8
from rebuttal.errors import UsageError
from rebuttal.replies import verdicts

_USAGE = "usage: parse_verdict.py FILE | - | --text TEXT"
_STATUS = {verdicts.AGREE: 0, verdicts.REVISE: 1, verdicts.DISAGREE: 2, verdicts.UNKNOWN: 3}
_BAD_USAGE = 64


def main(argv: list[str] | None = None) -> int:
    speak_utf8()
    # Not argparse: it exits 2, which here means DISAGREE, and refuses text that starts with "-".
    words = sys.argv[1:] if argv is None else argv
    if len(words) == 1 and words[0].startswith("--text="):
        words = words[0].split("=", 1)
    try:
        if len(words) == 2 and words[0] == "--text":
            text = words[1]
        elif len(words) == 1 and (words[0] == "-" or not words[0].startswith("-")):
            text = output.read_input(words[0])
        else:
            raise UsageError("Exits 0 AGREE, 1 REVISE, 2 DISAGREE, 3 UNKNOWN, 64 bad usage.")
    except UsageError as error:
        output.note(f"{_USAGE}\n{error.message}")
        return _BAD_USAGE
    found = verdicts.parse(text)
    output.print_json(found._asdict())
    return _STATUS[found.verdict]
