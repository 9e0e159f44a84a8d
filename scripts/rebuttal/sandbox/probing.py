"""Telling a reviewer what its scripts will find, by running one of our own in the sandbox."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from rebuttal.sandbox import dependencies
from rebuttal.sandbox.copies import Version
from rebuttal.sandbox.runs import Job, runner
from rebuttal.text import one_line, some

_SECONDS = 10
# Version managers read these to choose an interpreter.
_VERSION_FILES = (
    *(".python-version", ".node-version", ".nvmrc", ".ruby-version", ".tool-versions"),
    *("mise.toml", "rust-toolchain", "rust-toolchain.toml"),
)
_OTHER_PYTHONS = [f"python3.{minor}" for minor in range(6, 20)]
_WITH_VERSION = ["python3", "python", "node", "deno", "bun", "cargo", "ruby", "php", "java"]
_WITHOUT_VERSION = ["bash", "git", "make", "cc", "uv", "npm", "pnpm", "yarn", "mvn", "dotnet"]
# Each program that works prints one line, which starts with its name. A version manager's shim
# can be on PATH and yet fail, so the interpreters are really started.
_SCRIPT = f"""
set -f
ask() {{ command -v "$1" >/dev/null && said=$("$@" 2>&1) && echo "$1" $said; }}
for name in {" ".join(_WITH_VERSION + _OTHER_PYTHONS)}; do ask "$name" --version & done
ask go version &
python3 -c 'from importlib.util import find_spec; find_spec("pytest") and print("pytest")' &
for name in {" ".join(_WITHOUT_VERSION)}; do command -v "$name" >/dev/null && echo "$name"; done
wait
"""


def probe(
    *, project: Path, denied: Sequence[Path], codex: str | None, is_cancelled: Callable[[], bool]
) -> str:
    """A few lines for a prompt. Raises Unavailable."""
    with runner(
        [Version(borrowed=_VERSION_FILES)],
        project=project,
        denied=denied,
        codex=codex,
        is_cancelled=is_cancelled,
        search_dependencies=False,
    ) as probing:
        (run,) = probing.run([Job(_SCRIPT, 0, _SECONDS)])
    found = _versions(run.output)
    lines = [
        "Scripts run with /bin/sh at the top of a copy of the project, without .git, ignored "
        "build output or network.",
        "They can write only in the copy, $HOME and $TMPDIR; /tmp is read-only.",
        _programs(found, is_complete=run.exit is not None),
        _offered(probing.dependencies, project.resolve()),
    ]
    if "python3" in found:
        verb = "has" if "pytest" in found else "does not have"
        lines.append(f"python3 {verb} pytest.")
    if "go" in found:
        lines.append("`go run` turns exit 20 into 1, so use `go build` and run the binary.")
    return "\n".join(lines)


def _versions(output: str) -> dict[str, str]:
    """Only a version number is taken from what a program says, so no path or secret gets out."""
    found = {}
    for line in output.splitlines():
        name, _, said = line.partition(" ")
        number = re.search(r"\d{1,3}(\.\d{1,3}){1,2}", said)
        found[name] = number[0] if number else ""
    return found


def _programs(found: dict[str, str], *, is_complete: bool) -> str:
    listed = [f"{name} {found[name]}".strip() for name in (*_WITH_VERSION, "go") if name in found]
    listed += [name for name in (*_OTHER_PYTHONS, *_WITHOUT_VERSION) if name in found]
    line = f"On PATH: {', '.join(listed) or 'no known toolchain'}."
    if not is_complete:
        return f"{line} Others did not answer in time."
    missing = [name for name in ("python3", "node", "go", "cargo", "java") if name not in found]
    return f"{line} Missing: {', '.join(missing)}." if missing else line


def _offered(paths: Sequence[Path], project: Path) -> str:
    names: list[str] = []
    for path in sorted(filter(Path.is_dir, paths), key=lambda path: len(path.parts)):
        if not path.is_relative_to(project):
            names.insert(0, "the active virtualenv")
        elif path.suffix != ".egg-info":
            name = one_line(str(path.relative_to(project)), 30)
            names.append(f"{name} (virtualenv)" if dependencies.is_venv(path) else name)
    return f"Installed dependencies: {some(names, 3) or 'none in the project'}."
