"""The architect's questions for the user, and which of them are answered."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rebuttal.planning.plans import outline
from rebuttal.planning.plans.outline import BOLD_LINE, Line, ends_section, is_blank, labelled

_TITLE = r"(?:[\w,]+ ){0,3}questions?(?: [\w ()]{1,40})?"
_TO_THE_USER = re.compile(
    r"""
    (?:^\W*|[(\[])(?:(?:\w+[ ])?(?:for|to)[ ])?(?:the[ ])?user[:,)\]]   # "User:", "(for the user)"
    | \b(?:ask|only)[ ]the[ ]user\b
    | \b(?:confirm|check|clarify)[ ]with[ ]the[ ]user
    | \bdoes[ ]the[ ]user[ ](?:want|prefer)
    | \byou\b
    | \buser(?:'s|[ ]must|[ ]should|[ ]needs[ ]to|[ ]has[ ]to|[ ]to)?
        [ ](?:deci[ds]|confirm\b|clarif|choose\b)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NONE = re.compile(r"(?i)\W*(?:none|nothing|n/a|no (?:\w+ )?questions?)\b[^?]*$")
_ANSWER = re.compile(r"(?i)(?<![a-z] )\b(?:user'?s? )?answer(?: \([^()]*\))?\s*:")


def open_questions(architecture: str) -> list[str]:
    """The questions for the user that have no `Answer:` yet."""
    lines = [line for line in outline.lines(architecture) if line.text and not line.is_code]
    found: list[str] = []
    for index, line in enumerate(lines):
        if title := labelled(line, _TITLE):
            rest_of_title = Line(title.value, "", indent=line.indent)
            section = [rest_of_title, *_section(line, lines[index + 1 :])]
            found += _unanswered(section, is_all_for_the_user="user" in title.name)
    return [text for text in dict.fromkeys(found) if not is_blank(text) and not _NONE.match(text)]


def _unanswered(section: list[Line], *, is_all_for_the_user: bool) -> Iterator[str]:
    for text in _questions(section):
        question, *answers = _ANSWER.split(text)
        is_for_the_user = is_all_for_the_user or _TO_THE_USER.search(question)
        if is_for_the_user and not any(map(_is_an_answer, answers)):
            yield " ".join(question.split())


def _is_an_answer(text: str) -> bool:
    """A placeholder is no answer, but "None" is one."""
    return not is_blank(text) or bool(_NONE.match(text))


def _section(title: Line, below: list[Line]) -> Iterator[Line]:
    for line in below:
        is_next_item = title.is_item and line.is_item and line.indent <= title.indent
        is_question_in_bold = line.level == BOLD_LINE and "?" in line.text
        belongs_anyway = is_question_in_bold or _ANSWER.match(line.text)
        if (ends_section(title, line) or is_next_item) and not belongs_anyway:
            return
        yield line


def _questions(section: list[Line]) -> list[str]:
    """Each question with the lines below it, such as its choices and its answer.

    A line starts a question only if it is formatted like the first question.
    """
    questions: list[list[str]] = []
    first_format = None
    for line in section:
        line_format = (line.level, line.is_item, line.indent)
        is_asking = line.level or line.is_item or "?" in line.text
        if is_asking and first_format in (None, line_format) and not _ANSWER.match(line.text):
            first_format = line_format
            questions.append([])
        if questions:
            questions[-1].append(line.text)
    return ["\n".join(question) for question in questions]
