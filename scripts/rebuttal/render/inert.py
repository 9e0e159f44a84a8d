"""Others' words in Markdown and logs: code stays code, and nothing links, notifies or runs."""

from __future__ import annotations

import re

from rebuttal.text import printable

_BREAK = "&#8203;"  # invisible, and enough to stop a mention or a reference
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "@": f"@{_BREAK}"}
# What a model marked as code, and addresses, which would link and leave a trace where they lead.
_CODE_OR_ADDRESS = re.compile(
    r"""
    (?<!`)(?P<ticks>`{1,8})(?!`) (?P<code>.{1,2000}?) (?<!`)(?P=ticks)(?!`)
    | (?P<address>(?i:\w{1,20}://|www\.)[^\s`]{1,2000})
    """,
    re.VERBOSE,
)
_FENCED_BLOCK = re.compile(
    r"""
    ^[ ]{0,8}(?P<fence>```+|~~~+)[ ]?(?P<language>[\w+-]*)[^\n`]*\n
    (?P<code>.*?)
    (?:^[ ]{0,8}(?P=fence)[ \t]*$|\Z)
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
# The first characters of whatever GitHub would act on. A break after them disarms it.
_ACTIVE_START = re.compile(
    r"""
    @(?=\w)                 # a mention
    | (?:\#|gh-)(?=\d)      # a reference to an issue
    | :(?=//) | www(?=\.)   # an address
    | \](?=[(:])            # a link
    | <(?=[a-z!/])          # HTML
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LOG_COMMAND_START = re.compile(r"(?m)^[^\S\n]*:(?=:)|##(?=\[)")
# An underscore inside a word is no markup.
_MARKUP = re.compile(r"[\\`*\[\]#|~$]|(?<![^\W_])_|_(?![^\W_])")
_ESCAPED_REFERENCE = re.compile(r"(\\#|(?i:gh-))(?=\d)")
_UNDERLINE = re.compile(r"[-=]+\s*")

# GitHub makes a button or a picture of a block in these languages.
_ACTIVE_LANGUAGES = ("suggestion", "mermaid", "math", "geojson", "topojson", "stl")


def logged(text: str) -> str:
    """For the log of a GitHub job, which obeys a line that starts with `::` or holds `##[`."""
    return _LOG_COMMAND_START.sub(r"\g<0> ", text)


def plain(text: str) -> str:
    """For a field of plain text, which GitHub may still show as Markdown."""
    return _ACTIVE_START.sub("\\g<0>\u200b", logged(printable(text)))


def line(text: str) -> str:
    """One line of Markdown, with code and addresses in code spans and all else escaped."""
    text = printable(text).replace("\n", " ")
    pieces: list[str] = []
    position = 0
    for match in _CODE_OR_ADDRESS.finditer(text):
        prose = _escaped(text[position : match.start()])
        if pieces and not prose:
            prose = " "  # It keeps two spans from merging their backticks.
        pieces += [prose, code(match["code"] or match["address"])]
        position = match.end()
    return "".join([*pieces, _escaped(text[position:])])


def code(text: str) -> str:
    """A code span. It holds no backtick, so nothing in it can end it."""
    content = printable(text).replace("`", "ˋ").replace("\n", " ")
    return f"`{content}`"


def fenced(text: str, language: str = "") -> list[str]:
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    if language.lower().startswith(_ACTIVE_LANGUAGES):
        language = ""
    return [fence + language, *printable(text).strip("\n").split("\n"), fence]


def quoted(text: str) -> str:
    """A block quotation, in which a fenced block is still one."""
    text = printable(text)
    lines: list[str] = []
    position = 0
    for block in _FENCED_BLOCK.finditer(text):
        lines += _prose_lines(text[position : block.start()])
        lines += ["", *fenced(block["code"], block["language"]), ""]
        position = block.end()
    lines += _prose_lines(text[position:])
    return "\n".join(f"> {each}" for each in lines).rstrip(" ")


def _prose_lines(prose: str) -> list[str]:
    if not prose.strip():
        return []
    lines = []
    for raw in prose.strip("\n").split("\n"):
        text = line(raw.strip())
        if _UNDERLINE.fullmatch(text):  # It would make a heading of the line above.
            text = "\\" + text
        lines.append(text + "  ")  # Two spaces keep the line break.
    return lines


def _escaped(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", text)
    text = re.sub("[<>&@]", lambda match: _ENTITIES[match[0]], text)
    return _ESCAPED_REFERENCE.sub(rf"\1{_BREAK}", text)
