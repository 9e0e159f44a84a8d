"""Driving rebuttal.sandbox in a World, under the oldest Python."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from support.world import ROOT, tools_folder

_DRIVER = Path(__file__).with_name("sandbox_driver.py")


def codex_binary():
    (binary,) = tools_folder().glob("node_modules/@openai/codex-*/vendor/*/bin/codex")
    return binary


def install_srt(world):
    programs = {name: shutil.which(name) for name in ("bwrap", "socat", "rg", "which")}
    programs["srt"] = tools_folder() / "srt/node_modules/.bin/srt"
    for name, program in programs.items():
        (world.bin / name).symlink_to(Path(program).resolve())


def command(scripts, codex, denied=(), seconds=120, **options):
    """Prints [script][change, base] as JSON, or why there is no sandbox.

    The options are described in sandbox_driver.py.
    """
    asked = {"scripts": scripts, "codex": codex, "denied": denied, "seconds": seconds, **options}
    return "python3", "-I", _DRIVER, ROOT / "scripts", json.dumps(asked, default=str)


def runs(world, *scripts, sandbox="codex", **options):
    """For each script, [exit, output, doubt] on the change and on the base."""
    if sandbox == "srt":
        install_srt(world)
    codex = codex_binary() if sandbox == "codex" else None
    words = command(scripts, codex, doubts=True, **options)
    rows = json.loads(world.run(*words, check=True).stdout)
    assert isinstance(rows, list), rows
    return rows


def outputs(world, *scripts, **options):
    """For each script, what it printed on the change and on the base. No run may be in doubt."""
    rows = runs(world, *scripts, **options)
    assert not any(doubt for row in rows for _, _, doubt in row), rows
    return [[output.strip() for _, output, _ in row] for row in rows]


def processes_naming(text):
    """A script has a HOME of its own, so World.processes does not see it."""
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            line = file.read_bytes()
            found += [line] if text.encode() in line and bytes(_DRIVER) not in line else []
    return found
