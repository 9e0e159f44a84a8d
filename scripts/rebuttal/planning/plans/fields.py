"""The values of a step's `Verify:` and `Files:`."""

from __future__ import annotations

import re
import textwrap

from rebuttal.planning.plans.outline import Line, is_blank

_KEPT = "modify|modified|edit|update|change|delete|remove|test(?=:)|existing"
_IS_NEW = r"(?:new(?: test)?(?: files?| folder| directory| module)?|(?:to (?:be )?)?created?)"
_NEW = (  # before a path, in brackets, or after it
    rf"(?i)^(?:{_IS_NEW}|add)(?::\s*|\s+(?:[—–-]\s+)?)(?=\S*[./]|\S+$)"
    rf"|\s*[*_]?(?<!/)[(\[]\s*{_IS_NEW}\s*(?:[,:;—–-][^()]*)?[)\]](?!/)[*_]?\s*"
    rf"|(?:\s+[—–-]|:)?\s+{_IS_NEW}\.?$"
)


def command(value: list[Line]) -> str:
    """A command must keep its stars and underscores, and backticks set it off from prose."""
    if is_blank(" ".join(line.text for line in value)):
        return ""
    label = r"(?i)^[\W_\d]*verif[a-z]*(?:[*_`]*\s*[:|](?:[*_`]+(?=\s))?|\*\*)|^\s*[-*+] "
    prose = (re.sub(label, "", line.raw).strip() for line in value if not line.is_code)
    code = textwrap.dedent("\n".join(line.raw for line in value if line.is_code))
    text = "\n".join([*prose, code]).strip()
    return re.sub(r"\A`([^`]*)`\Z", r"\1", text)


def paths(value: list[Line]) -> dict[str, bool]:
    files = {}
    indent = min((line.indent for line in value if line.is_item), default=0)
    for line in value:
        if line.is_item and line.indent > indent and line is not value[0]:
            continue  # a note under a file
        text = re.sub(r"\[([^\[\]]+)\]\([^()]*\)(?!/)|(?<=\w)\(\)", r"\1", line.text)  # links, f()
        is_in_prose = False
        # A comma inside a remark in brackets separates nothing.
        for entry in re.findall(
            r"(?:\([^()]*\)|[^,;])+", re.sub(r"(?<=[\w)]) and (?=\S+(?:$|,| \())", ", ", text)
        ):
            entry = re.sub(rf"(?i)^(?:and )?(?:(?:{_KEPT}):? (?=\S*[./]|\S+$))?", "", entry.strip())
            entry, marks = re.subn(_NEW, " ", entry)
            head, *prose = re.split(r"\s+[—–-]\s+|\s*:\s+", entry.strip())
            path = re.sub(r"\s+\([^()]*\)", "", head)
            path = re.sub(
                r"(?:(?::|#L)\d+(?:-L?\d+)?|::\w+)?(?<![./])\.?$", "", path.strip("\"'“” ")
            )
            # After a description, only what has the look of a path and its own description is one.
            is_path = not is_in_prose or (prose and re.fullmatch(r"\S*[./]\S+", path))
            if is_path and (not is_blank(path) or "." in path):
                files[path.replace("\\", "/")] = bool(marks)
            is_in_prose = is_in_prose or bool(prose)
    return files
