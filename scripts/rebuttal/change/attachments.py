"""Logs and test runs, from anywhere on the machine."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from rebuttal.change.bundle import Bundle
from rebuttal.change.omissions import BINARY, OVER_BUDGET, WITHHELD
from rebuttal.errors import UsageError
from rebuttal.model.material import Section
from rebuttal.privacy import credentials, masking
from rebuttal.privacy.denials import Denials
from rebuttal.text import decode

_MARGIN_BYTES = 20_000  # enough to see a secret that the cut would split


def attach(bundle: Bundle, paths: Sequence[Path], denials: Denials) -> None:
    """Attachments share half the budget. A log's end says the most, so its start is cut."""
    taken: set[str] = set()
    for path in dict.fromkeys(paths):
        real = Path(os.path.realpath(path))
        if not os.path.isfile(real):
            raise UsageError(f"The attachment {path} is not a file. Check the path.")
        if is_private(path, denials):
            bundle.leave_out(path.name, WITHHELD)
            continue
        share = bundle.budget // 2 // len(paths)
        text, is_whole = _tail(real, share * 4 + _MARGIN_BYTES)
        if "\0" in text:
            bundle.leave_out(path.name, BINARY)
            continue
        text = masking.mask(text)
        name = path.name if path.name not in taken else f"{len(taken) + 1}-{path.name}"
        taken.add(name)
        if len(text) > share or not is_whole:
            text = "[the start was cut]…" + text[-share:]
            bundle.leave_out(name, f"its start, {OVER_BUDGET}")
        bundle.share(Section("attachment", name, text))


def is_private(path: Path, denials: Denials) -> bool:
    """Plan mode writes into Claude's own folder, of which all the rest is private."""
    real = Path(os.path.realpath(path))
    claudes = os.path.realpath(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    if real.suffix == ".md" and real.parent == Path(claudes, "plans"):
        denials = denials.without_logins()
    return denials.is_private(real) or any(credentials.is_credential(str(p)) for p in (path, real))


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
