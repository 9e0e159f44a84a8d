"""How to start Codex's sandbox and Anthropic's, so that one folder alone can be written."""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rebuttal.privacy import codex_flags, hiding
from rebuttal.sandbox.process import Command


class Site(NamedTuple):
    """What all the runs of one call share."""

    runs: Path  # holds each run's folder, and is hidden from them
    own: Path  # for the sandbox's own files
    mirrors: Path  # for dependencies that scripts cannot read in place
    hidden: Sequence[Path]
    variables: dict[str, str]  # for the sandbox itself; a script can read them from /proc


class Sandbox(NamedTuple):
    name: str
    command: Callable[[Site, Path], Command]  # given the folder that may be written


def installed(codex: str | None, path: str) -> Iterator[Sandbox]:
    """The sandboxes on this machine, the best first."""
    if codex and _proxy_is_ours():
        yield Sandbox("codex sandbox", partial(_codex, codex, proxy=True))
    if codex:
        yield Sandbox("codex sandbox (no loopback)", partial(_codex, codex, proxy=False))
    if srt := shutil.which("srt", path=path):
        yield Sandbox("srt", partial(_srt, srt))


def _proxy_is_ours() -> bool:
    """On Linux, Codex's proxy gives a script a loopback of its own, and admits no host.

    But the machine's configuration can add hosts, and no canary could guess which.
    """
    try:
        settings = b"".join(file.read_bytes() for file in Path("/etc/codex").glob("*.toml"))
    except OSError:
        return False
    return sys.platform == "linux" and b"network" not in settings


def _codex(executable: str, site: Site, folder: Path, *, proxy: bool) -> Command:
    hidden = site.hidden
    if sys.platform != "linux":
        # Under Codex's Seatbelt policy, nothing can enter a folder that lies inside a denied one.
        hidden = hiding.around(hidden, [folder.parent])
    filesystem = {**codex_flags.read_only_filesystem(hidden), str(folder): "write"}
    profile = f"rebuttal-{os.urandom(4).hex()}"  # so that no other configuration adds to it
    settings: dict[str, object] = {
        f"permissions.{profile}.filesystem": filesystem,
        f"permissions.{profile}.network.enabled": proxy,
    }
    if proxy:
        settings["features.network_proxy"] = True
    options = codex_flags.flags(settings)
    home = site.own / "codex"
    home.mkdir(exist_ok=True)
    return Command(
        [executable, "sandbox", "-P", profile, "-C", str(site.own), *options, "--"],
        site.own,
        {**site.variables, "CODEX_HOME": str(home)},
    )


def _srt(executable: str, site: Site, folder: Path) -> Command:
    settings = {
        "network": {"allowedDomains": [], "deniedDomains": []},
        "filesystem": {
            "denyRead": [hiding.pattern(path) for path in site.hidden],
            "allowRead": [str(folder)],
            "allowWrite": [str(folder)],
            # srt makes these writable unless they are denied. It does the same for some folders
            # under HOME, which is why it is given another HOME below.
            "denyWrite": ["/tmp/claude", "/private/tmp/claude"],
        },
    }
    file = site.runs / f"{folder.parent.name}.json"
    file.write_text(json.dumps(settings))
    variables = {**site.variables, "HOME": str(site.own)}
    return Command([executable, "-s", str(file), "--"], site.own, variables)
