"""One module starts every process, and what it guards ends with us."""

import ast
import os
import signal
import subprocess
import sys

import pytest

from rebuttal import processes
from support.world import PACKAGE, eventually

# Guards a shell that notes SIGTERM, until its own stdin closes.
PARENT = """
import os, signal, sys
from pathlib import Path
sys.path.insert(0, sys.argv[1])
from rebuttal import processes

script = "trap 'sleep 0.2; touch saved; exit' TERM; touch started; while :; do sleep 0.1; done"
with processes.guarded(
    ["/bin/sh", "-c", script],
    Path.cwd(),
    os.environ,
    stdin=Path(os.devnull),
    stdout=sys.stdout.fileno(),
    stderr=processes.DEVNULL,
    stop_with=signal.Signals[sys.argv[2]],
):
    sys.stdin.read()
"""


def imported_modules(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def test_only_one_module_imports_subprocess():
    files = PACKAGE.parent.rglob("*.py")
    importers = [file for file in files if "subprocess" in imported_modules(file)]
    assert importers == [PACKAGE / "processes.py"]


@pytest.mark.parametrize("ending", ["leaves the block", "is killed"])
@pytest.mark.parametrize(("stop_with", "can_save"), [("SIGTERM", True), ("SIGKILL", False)])
def test_a_guarded_child_ends_with_its_parent(tmp_path, ending, stop_with, can_save):
    with subprocess.Popen(
        [sys.executable, "-c", PARENT, PACKAGE.parent, stop_with],
        cwd=tmp_path,
        env={"PATH": os.defpath, "HOME": str(tmp_path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as parent:
        eventually((tmp_path / "started").exists, "the child to start")
        if ending == "is killed":
            parent.send_signal(signal.SIGKILL)
        # The child holds the same stdout, so this returns only once both have ended.
        parent.communicate(timeout=60)
    assert (tmp_path / "saved").exists() == can_save


def test_a_command_that_takes_too_long_is_killed(tmp_path):
    with pytest.raises(processes.TimedOut):
        processes.run(["sleep", "60"], tmp_path, {"PATH": os.defpath}, seconds=0.1)
