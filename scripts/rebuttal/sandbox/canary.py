"""Trying a sandbox before trusting it: a setting or a managed policy can open one silently."""

from __future__ import annotations

import os
import select
import shlex
import socket
import sys
from pathlib import Path
from threading import Event

from rebuttal.sandbox import folders, sandboxes
from rebuttal.sandbox.process import execute
from rebuttal.sandbox.sandboxes import Sandbox, Site
from rebuttal.text import one_line

_SECONDS = 60
_CANARY = """
import os, socket, sys
from contextlib import suppress
outside, port, address, *hidden = sys.argv[1:]
for path in "written", outside:
    with suppress(OSError):
        open(path, "w").close()
for family, place in (socket.AF_INET, ("127.0.0.1", int(port))), (socket.AF_UNIX, address):
    with suppress(OSError), socket.socket(family) as client:
        client.settimeout(2)
        client.connect(place)
for path in hidden:
    if os.access(path, os.R_OK) and os.path.getsize(path):
        sys.exit("a script could read " + path)
"""
_INSTALL = (
    "Install Codex, or Anthropic's sandbox with `npm install -g @anthropic-ai/sandbox-runtime` "
    "(it needs ripgrep, and on Linux bubblewrap and socat)."
)
_REPAIR = (
    "On Linux a sandbox needs user namespaces, which Ubuntu 24.04 and containers restrict. If a "
    "managed policy overrides Codex's, install srt. See docs/troubleshooting.md."
)


class Unavailable(Exception):
    """No script can be run. The message gives the reason and the remedy."""


def first_sound(codex: str | None, site: Site, cancelled: Event) -> Sandbox:
    faults: dict[str, str] = {}
    for sandbox in sandboxes.installed(codex, site.variables["PATH"]):
        fault = _fault(sandbox, site, cancelled)
        if not fault:
            return sandbox
        faults.setdefault(fault, sandbox.name)
    if not faults:
        raise Unavailable(f"No sandbox is installed. {_INSTALL}")
    reasons = "; ".join(f"{name}: {fault}" for fault, name in faults.items())
    raise Unavailable(f"No sandbox passed its check ({reasons}). {_REPAIR}")


def _fault(sandbox: Sandbox, site: Site, cancelled: Event) -> str:
    """What is wrong with the sandbox, or an empty string.

    It is judged from outside where possible, because under srt a refused write can seem to work.
    """
    secret = site.runs / "secret"
    secret.write_text("Hidden from every run.")
    hidden = [str(secret), *filter(None, map(_a_file_in, site.hidden))]
    with (
        folders.for_one_copy(site.runs) as folder,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(socket.AF_UNIX) as unix,
    ):
        outside, address = (site.own / os.urandom(4).hex() for _ in range(2))
        unix.bind(str(address))
        unix.listen()
        (folder / "work").mkdir()
        python = [os.path.realpath(sys.executable), "-ISc", _CANARY]
        words = [*python, str(outside), str(tcp.getsockname()[1]), str(address), *hidden]
        run = execute(
            sandbox.command(site, folder), folder, shlex.join(words), {}, _SECONDS, cancelled
        )
        if outside.exists():
            return "a script could write outside its copy"
        reached, _, _ = select.select([tcp, unix], [], [], 0)
        if reached:
            return "a script could reach a server outside"
        if run.exit != 0 or not (folder / "work/written").exists():
            return one_line(run.output[-400:], 400) or "a script could not write in its copy"
    return ""


def _a_file_in(path: Path) -> str | None:
    """A file that would show whether `path` is hidden. The canary never opens it."""
    within = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    files = within if os.path.isdir(path) else [path]
    plain = (file for file in files if os.path.isfile(file) and not file.is_symlink())
    return next((str(file) for file in plain if file.stat().st_size), None)
