"""The values of a step's `Verify:` and `Files:`."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator

from rebuttal.planning.plans.outline import Line, is_blank

_VERIFY_LABEL_OR_BULLET = re.compile(
    r"(?i)^[\W_\d]*verif[a-z]*(?:[*_`]*\s*[:|](?:[*_`]+(?=\s))?|\*\*)|^\s*(?:[-*+]|\d+[.)]) "
)
_IN_BACKTICKS = re.compile(r"\A`([^`]*)`\Z")

_LINK_OR_CALL = re.compile(r"\[([^\[\]]+)\]\([^()]*\)(?!/)|(?<=\w)\(\)")  # [a.py](url), or f()
_AND_BEFORE_A_PATH = re.compile(r"(?<=[\w)]) and (?=\S+(?:$|,| \())")
_ENTRY = re.compile(r"(?:\([^()]*\)|[^,;])+")  # A comma inside brackets separates nothing.
_PATH_FOLLOWS = r"(?=\S*[./]|\S+$)"
_LEADING_VERB = re.compile(
    rf"""
    ^(?:and[ ])?
    (?:(?:modify|modified|edit|update|change|delete|remove|test(?=:)|existing):?[ ]{_PATH_FOLLOWS})?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NEW = r"""(?:
    new(?:[ ]test)?(?:[ ]files?|[ ]folder|[ ]directory|[ ]module)?
    | (?:to[ ](?:be[ ])?)?created?
)"""
_MARKED_NEW = re.compile(
    rf"""
    ^(?:{_NEW}|add)(?::\s*|\s+(?:[—–-]\s+)?){_PATH_FOLLOWS}                     # "create a.py"
    | \s*[*_]?(?<!/)[(\[]\s*{_NEW}\s*(?:[,:;—–-][^()]*)?[)\]](?!/)[*_]?\s*      # "a.py (new)"
    | (?:\s+[—–-]|:)?\s+{_NEW}\.?$                                              # "a.py - new"
    """,
    re.VERBOSE | re.IGNORECASE,
)
_BEFORE_A_DESCRIPTION = re.compile(r"\s+[—–-]\s+|\s*:\s+")
_REMARK = re.compile(r"\s+\([^()]*\)")
_PLACE_IN_FILE = re.compile(  # :12, #L3-L9 or ::test_name, and a sentence's full stop
    r"(?:(?::|#L)\d+(?:-L?\d+)?|::\w+)?(?<![./])\.?$"
)
_LOOKS_LIKE_A_PATH = re.compile(r"\S*[./]\S+")


def command(value: list[Line]) -> str:
    """It is read from the raw lines, because a command must keep its stars and underscores."""
    if is_blank(" ".join(line.text for line in value)):
        return ""
    prose = (
        _VERIFY_LABEL_OR_BULLET.sub("", line.raw).strip() for line in value if not line.is_code
    )
    code = textwrap.dedent("\n".join(line.raw for line in value if line.is_code))
    text = "\n".join([*prose, code]).strip()
    return _IN_BACKTICKS.sub(r"\1", text)


def paths(value: list[Line]) -> dict[str, bool]:
    """Each path, and whether it is marked as new."""
    files: dict[str, bool] = {}
    list_indent = min((line.indent for line in value if line.is_item), default=0)
    for line in value:
        is_note_under_a_file = line.is_item and line.indent > list_indent and line is not value[0]
        if not is_note_under_a_file:
            files.update(_paths_in(line.text))
    return files


def _paths_in(text: str) -> Iterator[tuple[str, bool]]:
    text = _LINK_OR_CALL.sub(r"\1", text)
    text = _AND_BEFORE_A_PATH.sub(", ", text)
    is_in_description = False
    for entry in _ENTRY.findall(text):
        entry = _LEADING_VERB.sub("", entry.strip())
        entry, new_marks = _MARKED_NEW.subn(" ", entry)
        head, *description = _BEFORE_A_DESCRIPTION.split(entry.strip())
        path = _PLACE_IN_FILE.sub("", _REMARK.sub("", head).strip("\"'“” "))
        # A description has commas too. It goes on until a path comes with a description of its own.
        if is_in_description and not (description and _LOOKS_LIKE_A_PATH.fullmatch(path)):
            continue
        if description:
            is_in_description = True
        if "." in path or not is_blank(path):
            yield path.replace("\\", "/"), new_marks > 0
