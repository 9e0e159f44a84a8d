"""The architect's questions for the user, and which of them are answered."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rebuttal.planning.plans import outline
from rebuttal.planning.plans.outline import Line, is_blank, labelled

_TITLE = r"(?:[\w,]+ ){0,3}questions?(?: [\w ()]{1,40})?"
_TO_THE_USER = re.compile(
    r"(?i)(?:^\W*|[(\[])(?:(?:\w+ )?(?:for|to) )?(?:the )?user[:,)\]]|\b(?:ask|only) the user\b"
    r"|\b(?:confirm|check|clarify) with the user|\bdoes the user (?:want|prefer)|\byou\b"
    r"|\buser(?:'s| must| should| needs to| has to| to)? (?:deci[ds]|confirm\b|clarif|choose\b)"
)
_NONE = re.compile(r"(?i)\W*(?:none|nothing|n/a|no (?:\w+ )?questions?)\b[^?]*$")
_ANSWER = re.compile(r"(?i)(?<![a-z] )\b(?:user'?s? )?answer(?: \([^()]*\))?\s*:")


def open_questions(architecture: str) -> list[str]:
    """The questions for the user that have no `Answer:` yet."""
    lines = [line for line in outline.lines(architecture) if line.text and not line.is_code]
    found = []
    for index, line in enumerate(lines):
        if title := labelled(line, _TITLE):
            section = [Line(title[1], "", indent=line.indent), *_section(line, lines[index + 1 :])]
            for text in map("\n".join, _questions(section)):
                question, *answers = _ANSWER.split(text)
                is_open = all(is_blank(a) and not _NONE.match(a) for a in answers)  # "None" answers
                if is_open and ("user" in title[0] or _TO_THE_USER.search(question)):
                    found.append(" ".join(question.split()))
    return [text for text in dict.fromkeys(found) if not is_blank(text) and not _NONE.match(text)]


def _section(title: Line, below: list[Line]) -> Iterator[Line]:
    for line in below:
        is_beside = 0 < line.level <= (title.level or 7) or (
            title.is_item and line.is_item and line.indent <= title.indent
        )
        is_question_in_bold = line.level == 7 and "?" in line.text
        if is_beside and not is_question_in_bold and not _ANSWER.match(line.text):
            return
        yield line


def _questions(section: list[Line]) -> list[list[str]]:
    """Each is set like the first. What lies between two, such as choices, belongs to the upper."""
    questions: list[list[str]] = []
    first = None
    for line in section:
        form = (line.level, line.is_item, line.indent)
        is_asking = line.level or line.is_item or "?" in line.text
        if is_asking and first in (None, form) and not _ANSWER.match(line.text):
            first = form
            questions.append([])
        if questions:
            questions[-1].append(line.text)
    return questions
