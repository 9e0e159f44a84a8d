"""Separates what a reply's writer says from what they quote, and strips its decoration."""

from __future__ import annotations

import html
import re
import unicodedata

from rebuttal.replies.verdicts import words
from rebuttal.replies.verdicts.statements import is_heading, last_sentence

_COLOUR_OR_STRUCK_OUT = re.compile(r"\x1b\[[0-9;]*m|~~[^~\n]{1,200}~~")
_THOUGHT_OR_COMMENT = re.compile(r"(?s)<(think|thinking|pre)>.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)")
_VERDICT_TAG = re.compile(r'(?i)<(\w{0,20}verdict|decision)(?: value="(\w+)"| [^<>]{1,80})?/?>\s*')
_CONDITION_TAG = re.compile(r"(?i)<(conditions?|required|blockers?)>\s*(?=[^<\s])")
_OTHER_TAG = re.compile(r"</\w{1,20}>|^\s*<\w{1,20}>|<(?:b|i|em|strong|code|br)>")
_FENCE = re.compile(r"\s*(?P<mark>```|~~~)\s*(?P<language>\w*)[^`]*")
_QUOTED_OR_INDENTED = re.compile(r">|(?: {4}|\t)\s*[^\s<-]")
_BULLET = re.compile(r"^(?:[-*+•]|\(?(?:\d{1,3}|[a-z])[.)])\s+")
_TICK_OR_EMPHASIS = re.compile(r"\[[xX]\]|[*`#]")
_AS_REQUESTED = re.compile(r"(?i)\b(?:requested format|format you|as requested)")
_STATED = re.compile(r"(?i:(?:\w+ )?verdict: )?(AGREE|REVISE|DISAGREE)")
_DATA_LANGUAGES = ("yaml", "yml", "json", "toml", "xml")
_PLACEHOLDER = "Quotation."  # It is a whole sentence, so that it ends whatever led up to it.
_LINE_CHARS = 2000  # Of a longer line, only the two ends are read.


def own_lines(text: str) -> list[str]:
    """The lines in the writer's own voice. Quoted lines and code give way to a placeholder."""
    lines: list[str] = []
    open_fence = ""
    is_own_block = False
    lead = ""  # the writer's last line that is not empty
    stated = ""  # the last verdict that opened a line
    for raw in _without_markup(text).splitlines():
        fence = _FENCE.fullmatch(raw[:200])
        if fence and not open_fence:
            open_fence = fence["mark"]
            language = fence["language"].lower()
            is_own_block = not _is_exhibit(stated, lead) and _introduces_own(lead, language)
            continue
        if fence and fence["mark"] == open_fence:
            open_fence = ""
            continue
        is_own = is_own_block if open_fence else not _is_set_off(raw, lead)
        if not is_own:
            lines.append(_PLACEHOLDER)
            continue
        line = _undecorated(raw)
        lines.append(line)
        lead = line or lead
        if verdict := _STATED.match(lead):
            stated = verdict[1]
    return lines


def _without_markup(text: str) -> str:
    """Drops what a reader would not see, and turns the tags that matter into labels."""
    text = _COLOUR_OR_STRUCK_OUT.sub("", html.unescape(text))
    text = _THOUGHT_OR_COMMENT.sub("", text)
    text = _VERDICT_TAG.sub(r"\n\1: \2", text)
    text = _CONDITION_TAG.sub(r"\1: ", text)
    if "\n" not in text:  # A reply of one line quotes nobody.
        return text.removeprefix(">")
    return text


def _is_set_off(raw: str, lead: str) -> bool:
    return bool(_QUOTED_OR_INDENTED.match(raw)) and not is_heading(lead)


def _is_exhibit(stated: str, lead: str) -> bool:
    """A block after a verdict only illustrates it.

    After an AGREE it might overturn the verdict instead, so it is read unless a colon announces it.
    """
    if stated == words.AGREE:
        return lead.endswith(":")
    return bool(stated)


def _introduces_own(lead: str, language: str) -> bool:
    """Whether a fenced block holds the writer's verdict, and not code or output under review."""
    if not lead or is_heading(lead):
        return True
    sentence = last_sentence(lead)
    if words.EXHIBIT.occur_in(sentence):
        return False
    if sentence.endswith("."):  # Nothing announces the block.
        return language in ("", "text", *_DATA_LANGUAGES)
    if _AS_REQUESTED.search(sentence):
        return True
    is_announced = language in _DATA_LANGUAGES or words.LABEL.occur_in(sentence)
    return is_announced and not words.NOT_THIS_ONE.occur_in(sentence)


def _undecorated(line: str) -> str:
    if len(line) > _LINE_CHARS:
        line = f"{line[: _LINE_CHARS // 2]} … {line[-_LINE_CHARS // 2 :]}"
    line = _OTHER_TAG.sub(" ", line)
    line = _BULLET.sub("• ", line.lstrip("#> \t"))
    line = _TICK_OR_EMPHASIS.sub("", line).replace("_", " ")
    if not line.isascii():
        decoration = ("So", "Cf", "Mn")  # emoji, and what joins them
        line = "".join(c for c in line if c in "❌☐" or unicodedata.category(c) not in decoration)
    return " ".join(line.split())
