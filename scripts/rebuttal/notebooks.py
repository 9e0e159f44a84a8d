"""Jupyter notebooks as code. Their outputs, which are mostly pictures in base64, are left out."""

from __future__ import annotations

import json
import re
from contextlib import suppress

from rebuttal.text import dig, json_object, legible


def is_notebook(name: str) -> bool:
    return name.lower().endswith(".ipynb")


def source_of(text: str) -> str:
    """The cells' source, each under a line with its type. What is no notebook stays as it is."""
    cells = dig(json_object(text), list, "cells")
    if not cells:
        return text
    pieces = []
    for cell in cells:
        source = dig(cell, str, "source") or "".join(map(str, dig(cell, list, "source")))
        pieces.append(f"# %% [{dig(cell, str, 'cell_type')}]\n{source.rstrip()}\n")
    return legible("".join(pieces))


def unescaped(text: str) -> str:
    """The file with each line of source as it was typed, on the line that it has in the file."""
    return "\n".join(map(_unescaped, text.split("\n")))


def _unescaped(line: str) -> str:
    if string := re.fullmatch(r'\s*(".*"),?\s*', line):
        with suppress(ValueError):  # a key and its value are two strings
            return str(json.loads(string[1])).replace("\n", " ")
    return line
