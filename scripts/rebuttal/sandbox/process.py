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
    with processes.guarded(
        [*sandbox.arguments, "/bin/sh", str(folder / "start")],
        sandbox.folder,
        sandbox.variables,
        stdin=Path(os.devnull),
        stdout=processes.PIPE,
        stderr=processes.STDOUT,
        stop_with=signal.SIGKILL,  # srt exits 0 on SIGTERM, as if the script had passed.
    ) as child:
        status, data, why = _watch(child, mark, seconds, cancelled)
    output = _both_ends(data.decode(errors="replace").replace(str(folder / "work"), "."))
    if why:
        output = f"{output.rstrip()}\n[{why}]".lstrip("\n")
    return Execution(status, output)


def _watch(
    child: processes.Child, mark: str, seconds: float, cancelled: Event
) -> tuple[int | None, bytes, str]:
    """The script's status and output, and why there is no status if there is none."""
    opening, closing = f"\n{mark}\n".encode(), f"\n{mark} ".encode()
    data = b""
    started = False
    deadline = time.monotonic() + _START_SECONDS
    while not cancelled.is_set():
        if len(data) > _FLOOD_BYTES:
            return None, data, f"Stopped: it printed more than {_FLOOD_BYTES:,} bytes."
        if started and time.monotonic() > deadline:
            return None, data, f"Stopped at the deadline of {seconds:g} s."
        chunk = child.read(0.05)
        if chunk is None:  # Nothing has come yet.
            if not started and time.monotonic() > deadline:
                return None, data, "The sandbox did not start."
            continue
        if not chunk:
            return None, data, f"The sandbox {'ended early' if started else 'did not start'}."
        data += chunk
        if not started:
            if opening not in data:
                continue
            _, _, data = data.partition(opening)  # What came before is a wrapper's banner.
            started = True
            deadline = time.monotonic() + seconds
        # Only the new part is searched, with enough before it for a mark that came in two chunks.
        search_from = max(0, len(data) - len(chunk) - 2 * len(closing))
        end = data.find(closing, search_from)
        if end < 0:
            continue
        status = data[end + len(closing) :][:_STATUS_DIGITS]
        if len(status) == _STATUS_DIGITS and status.isdigit():
            return int(status), data[:end], ""
    return None, data, "Cancelled."


def _both_ends(text: str) -> str:
    if len(text) <= _OUTPUT_CHARS:
        return text
    cut, half = len(text) - _OUTPUT_CHARS, _OUTPUT_CHARS // 2
    return f"{text[:half]}\n[… {cut:,} characters cut …]\n{text[-half:]}"
