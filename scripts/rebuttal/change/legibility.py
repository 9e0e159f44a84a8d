"""Text for the files that git's own patch does not show well: UTF-16 and notebooks."""

from __future__ import annotations

import re
from pathlib import Path

from rebuttal import notebooks
from rebuttal.change import git
from rebuttal.text import decode

SNIFFED_BYTES = 8000
_OPAQUE = "\nBinary files "  # what git prints in place of the hunks


def is_binary(data: bytes) -> bool:
    """One NUL in a comment must not excuse a source file from review."""
    if b"\0" not in data:
        return False
    text = decode(data[:SNIFFED_BYTES])
    if "\0" not in text:  # The zero bytes were UTF-16.
        return False
    controls = len(re.findall("[\0-\x08\x0e-\x1a]", text))
    # The last character is ignored, because the cut may have gone through it.
    is_utf8 = "\ufffd" not in data[:SNIFFED_BYTES].decode(errors="replace")[:-1]
    return controls * 20 > len(text) or (controls > 3 and not is_utf8)


def text_of(name: str, data: bytes) -> str:
    """A file that is not binary, as a model is shown it."""
    text = decode(data)
    if notebooks.is_notebook(name):
        text = notebooks.source_of(text)
    return text.replace("\0", "␀")


def needs_rewriting(patch: git.Patch) -> bool:
    """Git also calls UTF-16 binary, and whatever .gitattributes tells it to."""
    return _OPAQUE in patch.text or notebooks.is_notebook(patch.path)


def rewritten(patch: git.Patch, repository: Path, base: str, new_text: str) -> str | None:
    """The patch from the file's text in `base` to `new_text`. None if it has no text to show."""
    old = git.blob(repository, base, patch.old_path)
    if notebooks.is_notebook(patch.path):
        header = re.split(r"\n(?:--- |Binary files )", patch.header)[0].rstrip()
        hunks = git.difference(patch.path, notebooks.source_of(decode(old)), new_text)
        return f"{header}\nOnly the cells' source is shown.\n{hunks or 'None of it has changed.'}"
    if is_binary(old) and not new_text:
        return None
    header = patch.text.partition(_OPAQUE)[0]
    old_text = "" if is_binary(old) else decode(old)
    return f"{header}\n{git.difference(patch.path, old_text, new_text)}"
