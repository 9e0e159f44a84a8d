"""Ending a child together with all that it started."""

from __future__ import annotations

import os
from contextlib import suppress


def signal_group(leader: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS says EPERM of a dead group
        os.killpg(leader, number)
