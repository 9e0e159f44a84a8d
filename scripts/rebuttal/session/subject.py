"""What a session with a diff is about: the project, the two versions, and the team's settings."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rebuttal.change import freezing, git, targets, team
from rebuttal.errors import UsageError
from rebuttal.model.material import WORKTREE, Target
from rebuttal.model.settings import Settings
from rebuttal.model.start import Place, Scope, ScriptPolicy
from rebuttal.session import arguments as given
from rebuttal.session.caller import Caller
from rebuttal.session.session import why_no_runs
from rebuttal.text import one_line


class ChangeChoice(NamedTuple):
    """The change that a caller names, as they typed it. None leaves a choice to the settings."""

    target: str = ""  # empty for the user's current change
    paths: Sequence[str] | None = None
    exclude: Sequence[str] | None = None
    parts: int | None = None


class Subject(NamedTuple):
    place: Place
    scope: Scope
    settings: Settings  # the user's settings, overridden by the team's


class EmptyChange(UsageError):
    def __init__(self, scope: Scope) -> None:
        super().__init__(
            f'The diff "{scope.diff}" is empty, so there is nothing to review. Name another: '
            "worktree, staged, a base such as main, or HEAD~1..HEAD for the last commit."
        )
        self.scope = scope


class Found(NamedTuple):
    """The change that a caller's words turned out to mean."""

    cwd: Path
    root: Path
    branch: str
    chosen: targets.Chosen
    audit: str = ""


def find_change(typed_cwd: str | None, typed_target: str) -> Found:
    if not typed_cwd:
        raise needs_cwd()
    cwd = given.project_folder(typed_cwd)
    root = targets.repository(cwd)  # a diff's paths count from the top
    chosen = targets.choose(root, typed_target)
    return Found(cwd, root, targets.branch(root, chosen.name, chosen.target), chosen)


def find_files(typed_cwd: str | None, typed_path: str) -> Found:
    """The subject of an audit, which is treated as a change that adds these files to nothing.

    It gets a branch name of its own, so that its findings are remembered apart from the real
    branch's.
    """
    if not typed_cwd:
        raise needs_cwd()
    cwd = given.project_folder(typed_cwd)
    root = targets.repository(cwd)
    path = Path(os.path.realpath(cwd / typed_path.replace("\0", "")))
    if not typed_path.strip() or not os.path.exists(path) or not path.is_relative_to(root):
        raise UsageError(
            f'"{one_line(typed_path)}" is no file or folder in {root}. Check the path.'
        )
    name = str(path.relative_to(root))
    chosen = targets.Chosen("audit", Target(git.empty_tree(root), WORKTREE))
    return Found(cwd, root, f"audit:{name}", chosen, name)


def of_change(found: Found, choice: ChangeChoice, settings: Settings) -> Subject:
    """The change with its settings. A flag beats the team's settings, which beat the user's."""
    cwd, root, branch, chosen, audit = found
    # An audit's base is empty, so the team's settings are read as for the uncommitted change.
    settings_target = targets.resolve(root, "worktree") if audit else chosen.target
    teams = team.for_change(root, settings_target)
    settings = settings._replace(**teams.settings)
    scope = Scope(
        diff=chosen.name,
        target=chosen.target,
        branch=branch,
        paths=_globs(choice.paths or (), cwd, root),
        exclude=settings.exclude if choice.exclude is None else _globs(choice.exclude, cwd, root),
        most_parts=choice.parts or settings.review_parts,
        audit=audit,
        is_default=chosen.is_default,
        outputs=freezing.own_outputs(root),
        remarks=(*chosen.remarks, *teams.warnings),
        newly_hidden=teams.newly_hidden,
        obstacle=teams.obstacle,
    )
    return Subject(Place(str(cwd), str(root), str(root), teams.hidden_paths), scope, settings)


def script_policy(caller: Caller, scope: Scope, run: bool | None) -> ScriptPolicy:
    """Whether this session's scripts may run. `run` is the call's own choice, if it made one."""
    if run is False:
        return ScriptPolicy("they were turned off for this review; --run runs them")
    if not run and targets.is_pull_request(scope.diff or ""):
        return ScriptPolicy("a pull request may be a stranger's code; --run runs them")
    policy = ScriptPolicy(must_run=bool(run) and not caller.is_model)
    return policy._replace(no_runs=why_no_runs(policy, caller.settings))


def refuse_filters(choice: ChangeChoice) -> None:
    """Raise if the call filters a diff. Use it for a session that has none."""
    filters = {"paths": choice.paths, "exclude": choice.exclude, "parts": choice.parts}
    for name, value in filters.items():
        if value is not None:
            raise UsageError(f'"{name}" is for a review. Give a diff too, or leave it out.')


def needs_cwd() -> UsageError:
    return UsageError('A diff or files need "cwd", the absolute path of the project.')


def _globs(typed: Sequence[str], cwd: Path, root: Path) -> tuple[str, ...]:
    """The globs, relative to the project's top.

    In a subfolder, a glob that starts with the name of something there is relative to that
    subfolder.
    """
    globs = []
    for glob in map(str.strip, typed):
        if not glob:
            raise UsageError("A path or glob is empty. Fill it in, or leave it out.")
        is_local = cwd != root and os.path.lexists(cwd / glob.split("/")[0])
        is_resolved = is_local or glob.startswith(f"{root}/")
        globs.append(f"./{os.path.relpath(cwd / glob, root)}" if is_resolved else glob)
    return tuple(globs)
