"""Folders and processes that do not outlast us, however we end."""

from __future__ import annotations

import os
import select
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import NamedTuple

from rebuttal.signals import signal_group

_OUTPUT_CHARS = 20_000
_FLOOD_BYTES = 8_000_000
_START_SECONDS = 60
# Both guards read a pipe from us, which closes when we die. The sweeper then gives the scripts a
# moment to die too. It changes the mode of folders only: a file may be a hard link to the user's.
_SWEEPER = """
trap '' HUP INT TERM
read -r _ || sleep 1
for _ in 1 2 3 4 5; do
  rm -rf "$1" && exit
  find "$1" -type d ! -perm -700 -exec chmod u+rwx {} ';'
done
"""
_GUARDED = """
exec 3<&0
(read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 &
exec "$@" </dev/null 3<&-
"""
# A sandbox's own status is no evidence: Codex fails with 1, and srt exits 0 when it is terminated.
# So the script's output is framed by a mark, and its status follows the second.
_FRAMED = r"""
cd work && printf '\n%s\n' "$0" || exit
/bin/sh ../script 2>&1
printf '\n%s %03d\n' "$0" "$?"
"""


class Run(NamedTuple):
    exit: int | None  # None if it did not end by itself; the output's last line says why
    output: str


class Command(NamedTuple):
    """How to start a sandbox. What it is to run goes after `arguments`."""

    arguments: Sequence[str]
    folder: Path
    variables: Mapping[str, str]


@contextmanager
def throwaway(parent: Path | None = None) -> Iterator[Path]:
    """A new private folder, which is removed even if this process is killed."""
    folder = Path(parent or tempfile.gettempdir()).resolve() / f"rebuttal-run-{os.urandom(6).hex()}"
    with subprocess.Popen(
        ["/bin/sh", "-c", _SWEEPER, "rebuttal-sweeper", folder],
        cwd="/",
        env={"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as sweeper:
        try:
            folder.mkdir(mode=0o700)
            yield folder
        finally:
            sweeper.communicate(b"\n")


def execute(
    sandbox: Command,
    folder: Path,
    script: str,
    variables: Mapping[str, str],
    seconds: float,
    cancelled: Event,
) -> Run:
    """Run `script` in `folder`/work, with no variables but these."""
    mark = os.urandom(16).hex()
    settings = (f"{name}={value}" for name, value in variables.items())
    framed = shlex.join(["/usr/bin/env", "-i", *settings, "/bin/sh", "-c", _FRAMED, mark])
    (folder / "start").write_bytes(os.fsencode(f"cd {shlex.quote(str(folder))} && exec {framed}"))
    (folder / "script").write_bytes(script.encode(errors="replace"))
    start = [*sandbox.arguments, "/bin/sh", str(folder / "start")]
    with subprocess.Popen(
        ["/bin/sh", "-c", _GUARDED, "rebuttal-guard", *start],
        cwd=sandbox.folder,
        env=sandbox.variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            assert process.stdout
            status, data, why = _watch(process.stdout.fileno(), mark, seconds, cancelled)
        finally:
            signal_group(process.pid, signal.SIGKILL)
    output = _both_ends(data.decode(errors="replace").replace(str(folder / "work"), "."))
    return Run(status, f"{output.rstrip()}\n[{why}]".lstrip("\n") if why else output)


def _watch(pipe: int, mark: str, seconds: float, cancelled: Event) -> tuple[int | None, bytes, str]:
    """The script's status and output, and why there is no status if there is none."""
    opening, closing = f"\n{mark}\n".encode(), f"\n{mark} ".encode()
    data, started, deadline = b"", False, time.monotonic() + _START_SECONDS
    while not cancelled.is_set():
        if len(data) > _FLOOD_BYTES:
            return None, data, f"Stopped: it printed more than {_FLOOD_BYTES:,} bytes."
        if started and time.monotonic() > deadline:
            return None, data, f"Stopped at the deadline of {seconds:g} s."
        is_ready = select.select([pipe], [], [], 0.05)[0]
        chunk = os.read(pipe, 1 << 16) if is_ready else b""
        if not chunk and (is_ready or (not started and time.monotonic() > deadline)):
            return None, data, f"The sandbox {'ended early' if started else 'did not start'}."
        data += chunk
        if not started and opening in data:  # what came before is a wrapper's banner
            data, started, deadline = data.partition(opening)[2], True, time.monotonic() + seconds
        end = data.find(closing, max(0, len(data) - len(chunk) - 2 * len(closing)))
        status = data[end + len(closing) :][:3] if started and end >= 0 else b""
        if len(status) == 3 and status.isdigit():
            return int(status), data[:end], ""
    return None, data, "Cancelled."


def _both_ends(text: str) -> str:
    cut, half = len(text) - _OUTPUT_CHARS, _OUTPUT_CHARS // 2
    return f"{text[:half]}\n[… {cut:,} characters cut …]\n{text[-half:]}" if cut > 0 else text
