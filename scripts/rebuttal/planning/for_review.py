"""A plan as a review takes it: its text with that of its requirements, and its `Verify:` lines."""

from __future__ import annotations

import os
import re
from pathlib import Path

from rebuttal import limits
from rebuttal.errors import UsageError
from rebuttal.model.findings import Check
from rebuttal.planning import plan_folder
from rebuttal.planning.plans import ARCHITECTURE, MASTER_PLAN, reading, step_list
from rebuttal.review.request import Plan
from rebuttal.text import one_line

_PROSE = re.compile(
    r"""
    [A-Z][a-z']*[,:]?[ ]  # "Open the page", and not "FOO=1 make" or "Rscript"
    | [a-z]+,[ ]
    | (?i:manual(?:ly)?|visually|by[ ]hand|none|n/a)(?![\w/-]|\.\w)
    | (?:check|confirm|ensure|verify)[ ]that[ ]
    | run[ ]`
    """,
    re.VERBOSE,
)
# The first code span and those that are joined to it, as in "Run `make` and then `make test`".
_LIST_OF_SPANS = re.compile(r"`[^`]+`(?:(?:run|and|then|[\s,;&+])*`[^`]+`)*")
# A span that stands apart from that list is a command only if the words around it say so.
_PASSES = r"[ ](?:should[ ]|must[ ]|also[ ])?(?:pass|succeed|exit)"
_FURTHER_COMMAND = re.compile(
    rf"""
    (?:^|\band[ ]|\bthen[ ])[Rr]un[ ]`([^`]+)`      # "... then run `make`"
    | ^`([^`]+)`(?=\.?$|{_PASSES})                  # It heads a line of a list.
    # "... and `make test` passes". A single word there is more often the name of something.
    | (?:[,;]|\band|\bthen)[ ]`([^`\s]+[ ][^`]+)`(?=[ ]\(|{_PASSES})
    """,
    re.VERBOSE | re.MULTILINE,
)
_FILE_NAME = re.compile(r"\w[\w/-]*\.\w+")


def load(typed: str | None, cwd: Path) -> Plan | None:
    """`typed` names a file, or a plan's folder. An empty name is an empty plan."""
    if typed is None:
        return None
    if not typed.strip():
        return Plan()
    path = cwd / os.path.expanduser(typed)
    file = path / MASTER_PLAN if os.path.isdir(path) else path
    if not os.path.isfile(file):
        raise UsageError(
            f'There is no plan at "{one_line(typed)}". '
            f"Name its file, or a folder with {MASTER_PLAN}."
        )
    plan = of_text(plan_folder.text_of(file))._replace(files=[file])
    if not plan.text.strip():
        raise UsageError(f"The plan {file} is empty. Write it, or leave it out.")
    architecture = file.with_name(ARCHITECTURE)
    if file.name != MASTER_PLAN or not os.path.isfile(architecture):
        return plan
    # Its steps name the requirements only by their ids.
    requirements = "\n".join(reading.requirement_texts(plan_folder.text_of(architecture)))
    text = f"{plan.text.rstrip()}\n\n## Requirements\n{requirements}"
    return Plan(text, plan.checks, [file, architecture])


def of_text(text: str) -> Plan:
    limits.refuse_long("plan", text)
    checks = [
        Check(claim, _command(verify), "plan") for claim, verify in step_list.verifications(text)
    ]
    limits.refuse_many("Verify:", checks, limits.CHECKS)
    return Plan(text, checks)


def _command(verify: str) -> str:
    """Empty for a sentence that names no command, which only a person can carry out."""
    if _PROSE.match(verify) or verify.startswith("`"):
        return _commands_in_sentence(verify)
    lines = verify.split("\n")
    if verify.startswith("$ "):  # It is a transcript, whose other lines are the output.
        lines = [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]
    # Each line of a block has to succeed, and not only the last.
    return "\n".join(["set -e", *lines]) if len(lines) > 1 else lines[0]


def _commands_in_sentence(sentence: str) -> str:
    is_an_order = sentence.startswith(("`", "Run ", "run "))
    listed = _LIST_OF_SPANS.search(sentence)
    if not is_an_order or not listed:
        return ""
    first, *others = re.findall(r"`([^`]+)`", listed[0])
    others += ["".join(spans) for spans in _FURTHER_COMMAND.findall(sentence, listed.end())]
    # In "Run `make` and `out.txt` exists", the second span is no command.
    return " && ".join([first, *(span for span in others if not _FILE_NAME.fullmatch(span))])
