"""Driving rebuttal.sandbox in a World, under the oldest Python."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from support.world import ROOT, tools_folder

# The versions are the working tree and an export of HEAD.
_DRIVER = """
import json, os, subprocess, sys
from pathlib import Path
sys.path.insert(0, sys.argv[1])
from rebuttal.sandbox import Unavailable, Version, run_all, throwaway

def names(*arguments):
    return os.fsdecode(subprocess.check_output(["git", *arguments, "-z"])).split("\\0")[:-1]

asked, project = json.loads(sys.argv[2]), Path.cwd()
with throwaway() as export:
    index = {**os.environ, "GIT_INDEX_FILE": str(export / "index")}
    for step in (["read-tree", "HEAD"], ["checkout-index", "-a", f"--prefix={export}/base/"]):
        subprocess.run(["git", *step], env=index, check=True)
    change = Version(project, names("ls-files", "--cached", "--others", "--exclude-standard"))
    base = Version(export / "base", names("ls-tree", "-r", "--name-only", "HEAD"))
    try:
        print(json.dumps(run_all(
            [script.replace("@EXPORT@", str(base.folder)) for script in asked["scripts"]],
            [change, base],
            project=project,
            denied=list(map(Path, asked["denied"])),
            codex=asked["codex"],
            seconds=asked["seconds"],
            is_cancelled=(project.parent / "cancel").exists,
        )))
    except Unavailable as error:
        print(json.dumps(str(error)))
"""


def codex_binary():
    (binary,) = tools_folder().glob("node_modules/@openai/codex-*/vendor/*/bin/codex")
    return binary


def install_srt(world):
    programs = {name: shutil.which(name) for name in ("bwrap", "socat", "rg", "which")}
    programs["srt"] = tools_folder() / "srt/node_modules/.bin/srt"
    for name, program in programs.items():
        (world.bin / name).symlink_to(Path(program).resolve())


def command(scripts, codex, denied=(), seconds=120):
    """Prints [script][change, base] as JSON, or why there is no sandbox."""
    asked = {"scripts": scripts, "codex": codex, "denied": denied, "seconds": seconds}
    return "python3", "-c", _DRIVER, str(ROOT / "scripts"), json.dumps(asked, default=str)


def processes_naming(text):
    """A script has a HOME of its own, so World.processes does not see it."""
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            line = file.read_bytes()
            found += [line] if text.encode() in line and b"import json" not in line else []
    return found
