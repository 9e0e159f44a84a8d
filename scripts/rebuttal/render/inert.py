"""Others' words in Markdown and logs: code stays code, and nothing links, notifies or runs."""

from __future__ import annotations

import re

from rebuttal.text import printable

_BREAK = "&#8203;"  # invisible, and enough to stop a mention or a reference
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "@": f"@{_BREAK}"}
# What a model marked as code, and addresses, which would link and leave a trace where they lead.
_CODE = r"(?<!`)(`{1,8})(?!`)(.{1,2000}?)(?<!`)\1(?!`)|((?i:\w{1,20}://|www\.)[^\s`]{1,2000})"

# GitHub makes a button or a picture of a block in these languages.
_ACTIVE_LANGUAGES = ("suggestion", "mermaid", "math", "geojson", "topojson", "stl")


def logged(text: str) -> str:
    """For the log of a GitHub job, which obeys a line that starts with `::` or holds `##[`."""
    return re.sub(r"(?m)^[^\S\n]*:(?=:)|##(?=\[)", r"\g<0> ", text)


def plain(text: str) -> str:
    """For a field of plain text, which GitHub may still show as Markdown."""
    starts = r"(?i)@(?=\w)|(?:#|gh-)(?=\d)|:(?=//)|www(?=\.)|\](?=[(:])|<(?=[a-z!/])"
    return re.sub(starts, "\\g<0>\u200b", logged(printable(text)))


def line(text: str) -> str:
    text, pieces, done = printable(text).replace("\n", " "), [], 0
    for match in re.finditer(_CODE, text):
        # The space keeps two spans from merging their backticks.
        pieces += [
            _escaped(text[done : match.start()]) or " " * bool(done),
            code(match[2] or match[3]),
        ]
        done = match.end()
    return "".join([*pieces, _escaped(text[done:])])


def code(text: str) -> str:
    """A code span. It holds no backtick, so nothing in it can end it."""
    return f"`{printable(text).replace('`', 'ˋ').replace(chr(10), ' ')}`"


def fenced(text: str, language: str = "") -> list[str]:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    language *= not language.lower().startswith(_ACTIVE_LANGUAGES)
    return [fence + language, *printable(text).strip("\n").split("\n"), fence]


def quoted(text: str) -> str:
    """A block quotation, in which a fenced block is still one."""
    lines: list[str] = []
    pieces = re.split(
        r"(?ms)^ {0,8}(```+|~~~+) ?([\w+-]*)[^\n`]*\n(.*?)(?:^ {0,8}\1[ \t]*$|\Z)", printable(text)
    )
    for index in range(0, len(pieces), 4):
        for prose in pieces[index].strip("\n").split("\n") * bool(pieces[index].strip()):
            # Two spaces keep a line break. A rule under a line would make a heading of it.
            lines.append(re.sub(r"^(?=[-=]+\s*$)", r"\\", line(prose.strip())) + "  ")
        if pieces[index + 1 :]:
            lines += ["", *fenced(pieces[index + 3], pieces[index + 2]), ""]
    return "\n".join(f"> {text}" for text in lines).rstrip(" ")


def _escaped(text: str) -> str:
    marked = re.sub(r"[\\`*\[\]#|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    marked = re.sub("[<>&@]", lambda match: _ENTITIES[match[0]], marked)
    return re.sub(r"(\\#|(?i:gh-))(?=\d)", rf"\1{_BREAK}", marked)
