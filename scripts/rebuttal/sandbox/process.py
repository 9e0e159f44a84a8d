"""Running one script in a sandbox, and reading its output and status."""

from __future__ import annotations

import os
import shlex
import signal
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Event
from typing import NamedTuple

from rebuttal import processes

_OUTPUT_CHARS = 20_000
_FLOOD_BYTES = 8_000_000
_START_SECONDS = 60
_STATUS_DIGITS = 3
# A sandbox's own status is no evidence: Codex fails with 1, and srt exits 0 when it is terminated.
# So the script's output is framed by a mark, and its status follows the second.
_FRAMED = r"""
cd work && printf '\n%s\n' "$0" || exit
/bin/sh ../script 2>&1
printf '\n%s %03d\n' "$0" "$?"
"""


class Execution(NamedTuple):
    exit: int | None  # None if it did not end by itself; the output's last line says why
    output: str
    doubt: str = ""  # why a pass would be no evidence, and the remedy


class Command(NamedTuple):
    """How to start a sandbox. What it is to run goes after `arguments`."""

    arguments: Sequence[str]
    folder: Path
    variables: Mapping[str, str]


class _FramedOutput:
    """Picks the script's output and status out of what its sandbox prints."""

    def __init__(self, mark: str) -> None:
        self._opening, self._closing = f"\n{mark}\n".encode(), f"\n{mark} ".encode()
        self._started_at: float | None = None
        self.data = b""
        self.status: int | None = None

    @property
    def has_started(self) -> bool:
        return self._started_at is not None

    def has_run_longer_than(self, seconds: float) -> bool:
        return self._started_at is not None and time.monotonic() > self._started_at + seconds

    def add(self, chunk: bytes) -> None:
        self.data += chunk
        if not self.has_started:
            self._look_for_the_start()
        if self.has_started:
            self._look_for_the_end(len(chunk))

    def _look_for_the_start(self) -> None:
        _banner, opening, rest = self.data.partition(self._opening)
        if opening:
            self.data, self._started_at = rest, time.monotonic()

    def _look_for_the_end(self, new_bytes: int) -> None:
        # Only the new part is searched, with enough before it for a mark that came in two chunks.
        search_from = max(0, len(self.data) - new_bytes - 2 * len(self._closing))
        end = self.data.find(self._closing, search_from)
        if end < 0:
            return
        digits = self.data[end + len(self._closing) :][:_STATUS_DIGITS]
        if len(digits) == _STATUS_DIGITS and digits.isdigit():
            self.data, self.status = self.data[:end], int(digits)


def execute(
    sandbox: Command,
    folder: Path,
    script: str,
    variables: Mapping[str, str],
    seconds: float,
    cancelled: Event,
) -> Execution:
    """Run `script` in `folder`/work, with no variables but these."""
    mark = os.urandom(16).hex()
    settings = (f"{name}={value}" for name, value in variables.items())
    framed = shlex.join(["/usr/bin/env", "-i", *settings, "/bin/sh", "-c", _FRAMED, mark])
    (folder / "start").write_bytes(os.fsencode(f"cd {shlex.quote(str(folder))} && exec {framed}"))
    (folder / "script").write_bytes(script.encode(errors="replace"))
    printed = _FramedOutput(mark)
    with processes.guarded(
        [*sandbox.arguments, "/bin/sh", str(folder / "start")],
        sandbox.folder,
        sandbox.variables,
        stdin=Path(os.devnull),
        stdout=processes.PIPE,
        stderr=processes.STDOUT,
        stop_with=signal.SIGKILL,  # srt exits 0 on SIGTERM, as if the script had passed.
    ) as child:
        why = _watch(child, printed, seconds, cancelled)
    output = _both_ends(printed.data.decode(errors="replace").replace(str(folder / "work"), "."))
    if why:
        output = f"{output.rstrip()}\n[{why}]".lstrip("\n")
    return Execution(printed.status, output)


def _watch(child: processes.Child, printed: _FramedOutput, seconds: float, cancelled: Event) -> str:
    """Read until the script has given its status. If it gives none, return the reason."""
    must_start_by = time.monotonic() + _START_SECONDS
    while printed.status is None:
        if cancelled.is_set():
            return "Cancelled."
        if len(printed.data) > _FLOOD_BYTES:
            return f"Stopped: it printed more than {_FLOOD_BYTES:,} bytes."
        if printed.has_run_longer_than(seconds):
            return f"Stopped at the deadline of {seconds:g} s."
        chunk = child.read(0.05)  # It is None if nothing has come yet, and empty at the end.
        if chunk:
            printed.add(chunk)
        elif chunk == b"":
            return f"The sandbox {'ended early' if printed.has_started else 'did not start'}."
        elif not printed.has_started and time.monotonic() > must_start_by:
            return "The sandbox did not start."
    return ""


def _both_ends(text: str) -> str:
    if len(text) <= _OUTPUT_CHARS:
        return text
    cut, half = len(text) - _OUTPUT_CHARS, _OUTPUT_CHARS // 2
    return f"{text[:half]}\n[… {cut:,} characters cut …]\n{text[-half:]}"
