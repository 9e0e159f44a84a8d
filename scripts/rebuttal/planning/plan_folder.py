"""A plan's folder, and the project around it."""

from __future__ import annotations

import itertools
import os
import re
from pathlib import Path

from rebuttal import limits
from rebuttal.change import git
from rebuttal.errors import UsageError
from rebuttal.model.plans import Problem
from rebuttal.paths import project_of, stamp
from rebuttal.planning import plans
from rebuttal.planning.rules import TASK, Document
from rebuttal.text import decode, digest

PLANS = Path(".rebuttal/plans")
CHECKED_FILES = (plans.ARCHITECTURE, plans.RESOLUTION, plans.MASTER_PLAN)
_MOST_FILES = 20_000  # outside git, more than this are not watched


def create(project: Path, task: str) -> Path:
    name = "-".join(re.findall(r"[^\W_]+", task[:200].lower())[:6])[:48].strip("-") or "plan"
    if not (project / PLANS).resolve().is_relative_to(project):
        raise UsageError(f"{project / PLANS} is a link that leaves the project. Remove the link.")
    (project / PLANS).mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        folder = project / PLANS / (name if number == 1 else f"{name}-{number}")
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
    (folder / TASK).write_text(task.strip() + "\n", encoding="utf-8", errors="replace")
    return folder


def read(folder: Path) -> dict[str, Document]:
    """The Markdown files that have content."""
    if not os.path.isdir(folder):
        raise UsageError(f"{folder} is not a folder. Plans are in {PLANS}/NAME in the project.")
    files = {}
    for path in filter(Path.is_file, folder.glob("*.md")):
        text = text_of(path)
        if words := text.split():  # Only the words count, so line endings make no new version.
            files[path.name] = Document(text, digest(" ".join(words)), path.stat().st_mtime_ns)
    return files


def text_of(path: Path) -> str:
    if path.stat().st_size > limits.FILE_BYTES:
        raise UsageError(f"{path} is over the limit of {limits.FILE_BYTES:,} bytes. Shorten it.")
    text = decode(path.read_bytes())
    if text.count("\n") > limits.PLAN_LINES:
        raise UsageError(f"{path} is over the limit of {limits.PLAN_LINES:,} lines. Shorten it.")
    return text


def problems(files: dict[str, Document], project: Path) -> list[Problem]:
    if missing := [name for name in CHECKED_FILES if name not in files]:
        return [Problem(name, "is missing or empty") for name in missing]
    architecture, resolution, plan = (files[name].text for name in CHECKED_FILES)
    return plans.check(architecture, resolution, plan, project)


def project_around(folder: Path) -> Path:
    """What a plan's paths count from."""
    if folder.parent.parts[-2:] == PLANS.parts:
        return folder.parents[2]
    repository = project_of(folder)
    return repository if (repository / ".git").exists() else Path.cwd()


def snapshot(project: Path, folder: Path) -> dict[str, str]:
    """The time and size of each file outside the plan's folder, to tell later what has changed."""
    try:
        names = git.names(project, "ls-files", "--cached", "--others", "--exclude-standard")
    except UsageError:
        walked = (os.path.join(top, name) for top, _, files in os.walk(project) for name in files)
        names = [os.path.relpath(path, project) for path in itertools.islice(walked, _MOST_FILES)]
    own = f"{os.path.relpath(folder, project)}/"
    return {name: stamp(project / name) for name in names if not name.startswith(own)}


def changed(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return sorted(name for name in {*before, *after} if before.get(name, "") != after.get(name, ""))
