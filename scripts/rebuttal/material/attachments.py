"""Logs and test runs, from anywhere on the machine."""

from __future__ import annotations

import os
from pathlib import Path

from rebuttal.errors import UsageError
from rebuttal.material.bundle import OVER_BUDGET, WITHHELD, Bundle
from rebuttal.material.workspace import Workspace
from rebuttal.privacy import credentials, masking
from rebuttal.text import decode

_MARGIN_BYTES = 20_000  # enough to see a secret that the cut would split


def attach(bundle: Bundle, paths: list[Path], workspace: Workspace) -> None:
    """Attachments share half the budget. A log's end says the most, so its start is cut."""
    taken: set[str] = set()
    for path in dict.fromkeys(paths):
        real = Path(os.path.realpath(path))
        if not os.path.isfile(real):
            raise UsageError(f"The attachment {path} is not a file. Check the path.")
        if workspace.denials.is_private(real) or any(
            credentials.is_credential(str(p)) for p in (path, real)
        ):
            bundle.skip(path.name, WITHHELD)
            continue
        share = bundle.budget // 2 // len(paths)
        text, is_whole = _tail(real, share * 4 + _MARGIN_BYTES)
        if "\0" in text:
            bundle.skip(path.name, "binary")
            continue
        text = masking.mask(text)
        name = path.name if path.name not in taken else f"{len(taken) + 1}-{path.name}"
        taken.add(name)
        if len(text) > share or not is_whole:
            text = "[the start was cut]…" + text[-share:]
            bundle.skip(name, f"its start, {OVER_BUDGET}")
        bundle.add("attachment", name, text)


def _tail(path: Path, most_bytes: int) -> tuple[str, bool]:
    """The file's end, after any byte-order mark, and whether that is all of it."""
    try:
        with path.open("rb") as file:
            start = file.read(2)
            skipped = max(0, path.stat().st_size - most_bytes) // 2 * 2  # UTF-16 stays aligned
            file.seek(max(skipped, len(start)))
            return decode(start + file.read(most_bytes + 1)), not skipped
    except OSError as error:
        raise UsageError(f"The attachment {path} cannot be read: {error.strerror}.") from error
