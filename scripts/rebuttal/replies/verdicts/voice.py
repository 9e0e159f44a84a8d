"""Separates what a reply's writer says from what they quote, and strips its decoration."""

from __future__ import annotations

import html
import re
import unicodedata

from rebuttal.replies.verdicts import words
from rebuttal.replies.verdicts.statements import is_heading, last_sentence

_VERDICT_TAG = r'(?i)<(\w{0,20}verdict|decision)(?: value="(\w+)"| [^<>]{1,80})?/?>\s*'
_STATED = re.compile(r"(?i:(?:\w+ )?verdict: )?(AGREE|REVISE|DISAGREE)")
_DATA_LANGUAGES = ("yaml", "yml", "json", "toml", "xml")
_ELSEWHERE = "Quotation."  # a whole sentence, so that it ends whatever led up to it
_LINE_CHARS = 2000  # of a longer line, the two ends are read


def own_lines(text: str) -> list[str]:
    """The lines in the writer's own voice. Quoted lines and code give way to a placeholder."""
    text = re.sub(r"\x1b\[[0-9;]*m|~~[^~\n]{1,200}~~", "", html.unescape(text))
    text = re.sub(r"(?s)<(think|thinking|pre)>.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)", "", text)
    text = re.sub(_VERDICT_TAG, r"\n\1: \2", text)
    text = re.sub(r"(?i)<(conditions?|required|blockers?)>\s*(?=[^<\s])", r"\1: ", text)
    lines: list[str] = []
    fence, lead, stated, is_own_block = "", "", "", False
    for raw in text.removeprefix(">" if "\n" not in text else "").splitlines():
        marker = re.fullmatch(r"\s*(```|~~~)\s*(\w*)[^`]*", raw[:200])
        if marker and fence in ("", marker[1]):
            fence = "" if fence else marker[1]
            # After a verdict, a block is an exhibit, unless it might overturn an AGREE unannounced.
            is_exhibit = bool(stated) and (stated != words.AGREE or lead.endswith(":"))
            is_own_block = not is_exhibit and _introduces_own(lead, marker[2].lower())
            continue
        is_set_off = re.match(r">|(?: {4}|\t)\s*[^\s<-]", raw) and not is_heading(lead)
        if not is_own_block if fence else is_set_off:
            lines.append(_ELSEWHERE)
        else:
            lines.append(_undecorated(raw))
            lead = lines[-1] or lead
            stated = match[1] if (match := _STATED.match(lead)) else stated
    return lines


def _introduces_own(lead: str, language: str) -> bool:
    """Whether a fenced block holds the writer's verdict, and not code or output under review."""
    if not lead or is_heading(lead):
        return True
    sentence = last_sentence(lead)
    if words.EXHIBIT.search(sentence):
        return False
    if sentence.endswith("."):  # nothing announces it
        return language in ("", "text", *_DATA_LANGUAGES)
    if re.search(r"(?i)\b(?:requested format|format you|as requested)", sentence):
        return True
    is_announced = language in _DATA_LANGUAGES or words.LABEL.search(sentence)
    return bool(is_announced) and not words.NOT_THIS_ONE.search(sentence)


def _undecorated(line: str) -> str:
    if len(line) > _LINE_CHARS:
        line = f"{line[: _LINE_CHARS // 2]} … {line[-_LINE_CHARS // 2 :]}"
    line = re.sub(r"</\w{1,20}>|^\s*<\w{1,20}>|<(?:b|i|em|strong|code|br)>", " ", line)
    line = re.sub(r"^(?:[-*+•]|\(?(?:\d{1,3}|[a-z])[.)])\s+", "• ", line.lstrip("#> \t"))
    line = re.sub(r"\[[xX]\]|[*`#]", "", line).replace("_", " ")
    if not line.isascii():
        decoration = ("So", "Cf", "Mn")  # emoji, and what joins them
        line = "".join(c for c in line if c in "❌☐" or unicodedata.category(c) not in decoration)
    return " ".join(line.split())
