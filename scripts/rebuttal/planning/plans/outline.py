"""Reads Markdown as people and models write it, so that decoration changes no meaning."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

_BULLET = r"(?:[-*+•–·]|\d{1,3}[.)])[ \t]+(?:\[[ xX]\][ \t]+)?"
# Emphasis, but not the stars of a glob or the underscores of __init__.py.
_EMPHASIS = re.compile(
    r"\*\*(?![/.*])|(?<![/*])\*\*(?!/)|`"
    r"|^[*_]{1,3}(?=[A-Za-z][\w ]{0,40}[:.]?[*_]{1,3}(?:[:\s]|$))"
    r"|(?<=[A-Za-z\d:])[*_]{1,3}(?=:|\s|$)"
)
# Between the fields of "**Covers:** R1 | **After:** S1".
_NEXT_FIELD = r"(?:(?<=\S) ?[|·;] ?|(?<=[\w`]) )(?=\*\*[A-Z][\w()]+(?::\*\*|\*\*:))"


class Line(NamedTuple):
    text: str  # without bullet, heading marks or emphasis
    raw: str
    level: int = 0  # of a heading; 7 for a line that only looks like one
    indent: int = 0
    is_item: bool = False
    is_code: bool = False


def lines(markdown: str) -> list[Line]:
    markdown = re.sub(r"(?ms)^ *<!--.*?(?:-->|\Z)|\u200b|\ufeff|\x1b\[[0-9;]*m", "", markdown)
    source = markdown.replace("\xa0", " ").replace("：", ":").splitlines()
    if source and re.fullmatch(r"```(?:markdown|md)\s*", source[0]):  # the whole file in a fence
        source = "\n".join(source[1:]).rstrip().removesuffix("```").split("\n")
    result: list[Line] = []
    fence = ""
    code_indent = 0  # of the indented command that an empty `Verify:` may have below it
    for raw in (unicodedata.normalize("NFC", line.expandtabs(4).rstrip()) for line in source):
        body = raw.lstrip(" >")
        marker = re.match(r"(`{3,}|~{3,})[^`]*$", body)
        if marker and (not fence or marker[1].startswith(fence)):
            fence = "" if fence else marker[1]
            code_indent = 0
        elif fence or _is_indented_code(raw, code_indent, result):
            result.append(Line(body, raw, is_code=True))
        elif re.fullmatch(r"={3,}|-{3,}|\*{3,}", body):
            above = result[-1] if result else Line("", "")
            if above.text and not above.is_item and ":" not in above.text and body[0] != "*":
                result[-1] = above._replace(level=1 if body[0] == "=" else 2)
        else:
            pieces = re.split(_NEXT_FIELD, body) if "**" in body else [body]
            result += [_line(piece if pieces[1:] else raw, piece) for piece in pieces]
            if body:
                code_indent = result[-1].indent + 4 if _awaits_a_command(result[-1]) else 0
    return result


def _awaits_a_command(line: Line) -> bool:
    label = labelled(line, "verify|verification")
    return label is not None and not label[1]


def _is_indented_code(raw: str, code_indent: int, above: list[Line]) -> bool:
    """Elsewhere in a plan an indent only nests, so it makes code only under `Verify:`."""
    if not code_indent:
        return False
    has_begun = above[-1].is_code
    if not raw:
        return has_begun
    is_list = not has_begun and re.match(_BULLET, raw.lstrip())
    return raw.startswith(" " * code_indent) and not is_list


def _line(raw: str, body: str) -> Line:
    bullet = re.match(_BULLET, body)
    body = body[bullet.end() :] if bullet else body
    body = re.sub(r"^(\*\*[A-Za-z]+\*\*)(?= [^:])", r"\1:", body).replace("` `", "`, `")
    hashes = re.match(r"(#{1,6})\s*(?:\d{1,2}[.)]\s+)?", body)
    body = body[hashes.end() :].rstrip("# ") if hashes else body
    is_bold = not bullet and re.fullmatch(r"(\*\*|__)[^*]+\1:?", body)
    text = re.sub(r"^[^\w`*.~/(|]+", "", body) if hashes else body  # an emoji before a title
    level = len(hashes[1]) if hashes else 7 if is_bold else 0
    indent = len(raw) - len(raw.lstrip())
    text = text[2:].rstrip(":")[:-2] if is_bold and text.startswith("__") else text
    return Line(_EMPHASIS.sub("", text).strip(), raw, level, indent, bool(bullet))


def labelled(line: Line, labels: str) -> tuple[str, str] | None:
    """The label and value of `Label: value`, or of a heading that is only the label."""
    if line.is_code:
        return None
    text = re.sub(r"^\|\s*([^|]*?):?\s*\|\s*(.*?)\s*\|?$", r"\1: \2", line.text)  # a table row
    match = re.match(rf"(?i)({labels})\s*(?::\s*(.*)|$)", text)
    if not match or (match[2] is None and not line.level):
        return None
    return match[1].lower(), match[2] or ""


def is_blank(text: str) -> bool:
    """Empty, or a promise to fill it in later."""
    placeholder = (
        r"(?i)\W*(?:tb[da]\b|to be (?:determined|decided)\b"
        r"|(?:todo|unresolved|not (?:yet )?resolved|pending|proposed|none (?:reached|yet))"
        r"\s*(?:[-—:;(.,]|$))"
    )
    word = r"(?i)[\W_]*(?:n/?a|none|open)?[\W_]*"
    return bool(re.match(placeholder, text) or re.fullmatch(word, text))
