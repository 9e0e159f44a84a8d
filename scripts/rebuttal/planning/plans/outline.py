"""Reads Markdown as people and models write it, so that decoration changes no meaning."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

DEEPEST_HEADING = 6
BOLD_LINE = 7  # the level of a line that is all bold, and so looks like a heading

_BULLET = re.compile(r"(?:[-*+•–·]|\d{1,3}[.)])[ \t]+(?:\[[ xX]\][ \t]+)?")  # with any checkbox
# Emphasis, but not the stars of a glob or the underscores of __init__.py.
_EMPHASIS = re.compile(
    r"""
    \*\*(?![/.*]) | (?<![/*])\*\*(?!/) | `
    | ^[*_]{1,3}(?=[A-Za-z][\w ]{0,40}[:.]?[*_]{1,3}(?:[:\s]|$))    # before a label
    | (?<=[A-Za-z\d:])[*_]{1,3}(?=:|\s|$)                           # after a word
    """,
    re.VERBOSE,
)
# Between the fields of "**Covers:** R1 | **After:** S1".
_NEXT_FIELD = re.compile(r"(?:(?<=\S) ?[|·;] ?|(?<=[\w`]) )(?=\*\*[A-Z][\w()]+(?::\*\*|\*\*:))")
_INVISIBLE = re.compile(r"(?ms)^ *<!--.*?(?:-->|\Z)|\u200b|\ufeff|\x1b\[[0-9;]*m")
_MARKDOWN_FENCE = re.compile(r"```(?:markdown|md)\s*")
_FENCE = re.compile(r"(`{3,}|~{3,})[^`]*$")
_RULE = re.compile(r"={3,}|-{3,}|\*{3,}")
_UNDERLINE_LEVELS = {"=": 1, "-": 2}
_LABEL_WITHOUT_COLON = re.compile(r"^(\*\*[A-Za-z]+\*\*)(?= [^:])")  # as in "**Covers** R1"
_HEADING_MARKS = re.compile(r"(#{1,6})\s*(?:\d{1,2}[.)]\s+)?")  # with any number
_LEADING_EMOJI = re.compile(r"^[^\w`*.~/(|]+")
_ALL_BOLD = re.compile(r"(\*\*|__)[^*]+\1:?")
_TABLE_ROW = re.compile(r"^\|\s*([^|]*?):?\s*\|\s*(.*?)\s*\|?$")  # as in "| Covers | R1 |"
_PLACEHOLDER = re.compile(
    r"""\W*(?:
        tb[da]\b | to[ ]be[ ](?:determined|decided)\b
        # These can also open a real sentence, so they count only before punctuation or the end.
        | (?:todo|unresolved|not[ ](?:yet[ ])?resolved|pending|proposed|none[ ](?:reached|yet))
        \s*(?:[-—:;(.,]|$)
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_NOTHING = re.compile(r"(?i)[\W_]*(?:n/?a|none|open)?[\W_]*")


class Line(NamedTuple):
    text: str  # without bullet, heading marks or emphasis
    raw: str
    level: int = 0  # of a heading, or BOLD_LINE; 0 for any other line
    indent: int = 0
    is_item: bool = False
    is_code: bool = False


class Label(NamedTuple):
    name: str  # in small letters
    value: str


def lines(markdown: str) -> list[Line]:
    result: list[Line] = []
    open_fence = ""
    code_indent = 0  # of the indented command that an empty `Verify:` may have below it
    for raw in _source_lines(markdown):
        body = raw.lstrip(" >")
        fence = _FENCE.match(body)
        if fence and fence[1].startswith(open_fence):
            open_fence = "" if open_fence else fence[1]
            code_indent = 0
        elif open_fence or _is_indented_code(raw, code_indent, result):
            result.append(Line(body, raw, is_code=True))
        elif _RULE.fullmatch(body):
            if result:
                result[-1] = _underlined(result[-1], body)
        else:
            result += _one_line_per_field(raw, body)
            if body:
                code_indent = _code_indent_below(result[-1])
    return result


def _source_lines(markdown: str) -> list[str]:
    source = _INVISIBLE.sub("", markdown).replace("\xa0", " ").replace("：", ":").splitlines()
    if source and _MARKDOWN_FENCE.fullmatch(source[0]):  # The whole file stands in a fence.
        source = "\n".join(source[1:]).rstrip().removesuffix("```").split("\n")
    return [unicodedata.normalize("NFC", line.expandtabs(4).rstrip()) for line in source]


def _underlined(line: Line, rule: str) -> Line:
    """A rule of `=` or `-` makes a heading of the line above it, if that reads like one."""
    level = _UNDERLINE_LEVELS.get(rule[0])
    may_be_a_title = bool(line.text) and not line.is_item and ":" not in line.text
    return line._replace(level=level) if level and may_be_a_title else line


def _one_line_per_field(raw: str, body: str) -> list[Line]:
    fields = _NEXT_FIELD.split(body)
    if len(fields) == 1:
        return [_line(raw, body)]
    return [_line(field, field) for field in fields]


def _code_indent_below(line: Line) -> int:
    """The indent that makes a command of the next line, or 0 if no command is awaited."""
    label = labelled(line, "verify|verification")
    awaits_a_command = label is not None and not label.value
    return line.indent + 4 if awaits_a_command else 0


def _is_indented_code(raw: str, code_indent: int, above: list[Line]) -> bool:
    """Elsewhere in a plan an indent only nests, so it makes code only under `Verify:`."""
    if not code_indent:
        return False
    has_begun = above[-1].is_code
    if not raw:
        return has_begun
    is_list = not has_begun and _BULLET.match(raw.lstrip())
    return raw.startswith(" " * code_indent) and not is_list


def _line(raw: str, text: str) -> Line:
    bullet = _BULLET.match(text)
    if bullet:
        text = text[bullet.end() :]
    text = _LABEL_WITHOUT_COLON.sub(r"\1:", text).replace("` `", "`, `")
    heading = _HEADING_MARKS.match(text)
    if heading:
        text = text[heading.end() :].rstrip("# ")
    is_bold = not bullet and _ALL_BOLD.fullmatch(text)
    level = 0
    if heading:
        level = len(heading[1])
        text = _LEADING_EMOJI.sub("", text)
    elif is_bold:
        level = BOLD_LINE
    if is_bold and text.startswith("__"):  # `_EMPHASIS` would leave these, as in __init__.py.
        text = text[2:].rstrip(":")[:-2]
    indent = len(raw) - len(raw.lstrip())
    return Line(_EMPHASIS.sub("", text).strip(), raw, level, indent, is_item=bool(bullet))


def labelled(line: Line, labels: str) -> Label | None:
    """Reads `Label: value`, or a heading that is only the label. `labels` is an expression."""
    if line.is_code:
        return None
    text = _TABLE_ROW.sub(r"\1: \2", line.text)
    match = re.match(rf"(?i)(?P<name>{labels})\s*(?::\s*(?P<value>.*)|$)", text)
    if not match:
        return None
    has_colon = match["value"] is not None
    if not has_colon and not line.level:
        return None
    return Label(match["name"].lower(), match["value"] or "")


def ends_section(title: Line, line: Line) -> bool:
    """Whether `line` is a heading of the title's rank or above. Any heading outranks a label."""
    return 0 < line.level <= (title.level or BOLD_LINE)


def is_blank(text: str) -> bool:
    """Empty, or a promise to fill it in later."""
    return bool(_PLACEHOLDER.match(text) or _NOTHING.fullmatch(text))
