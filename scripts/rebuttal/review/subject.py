"""What a debate is about: the project, the two versions, and the team's settings for them."""

from __future__ import annotations

import os
from pathlib import Path

from rebuttal.change import changes, conventions, git, targets
from rebuttal.errors import Json, UsageError
from rebuttal.model.events import Started
from rebuttal.model.material import Target
from rebuttal.model.settings import Settings
from rebuttal.privacy import credentials
from rebuttal.session import arguments as given


def of(start: Started, arguments: Json, settings: Settings) -> tuple[Started, Settings]:
    """A flag beats the team's settings, and those beat the user's."""
    diff, is_recheck = arguments.get("diff", "").strip(), arguments.get("recheck", False)
    if (
        not diff
        and not is_recheck
        and (flags := [k for k in ("paths", "exclude", "parts") if k in arguments])
    ):
        raise UsageError(f'"{flags[0]}" is for a review. Give a diff too, or leave it out.')
    if not arguments.get("cwd"):
        if diff or is_recheck or arguments.get("files"):
            raise UsageError('A diff or files need "cwd", the absolute path of the project.')
        return start, settings
    cwd = given.project_folder(arguments["cwd"])
    if not diff and not is_recheck:
        return given.placed(start, cwd), settings

    root = targets.repository(cwd)  # a diff's paths count from the top
    diff, target = (diff, targets.resolve(root, diff)) if diff else _usual_diff(root)
    team = conventions.team_settings(root, target.base)
    hidden = team.pop("hidden_paths", ())  # these add up
    settings = settings._replace(**team)
    is_review = start.kind == "debate"
    exclude = (
        _globs(arguments["exclude"], cwd, root) if "exclude" in arguments else settings.exclude
    )
    return start._replace(
        cwd=str(cwd),
        root=str(root),
        project=str(root),
        hidden_paths=hidden,
        diff=diff,
        target=target,
        branch=targets.branch(root, diff, target),
        is_review=is_review,
        paths=_globs(arguments.get("paths", ()), cwd, root),
        exclude=exclude,
        most_parts=int(arguments.get("parts", settings.review_parts)) if is_review else 1,
    ), settings


def _usual_diff(root: Path) -> tuple[str, Target]:
    """The uncommitted work, or else the branch against the default branch."""
    worktree = targets.resolve(root, "worktree")
    uncommitted = changes.between(root, worktree).names
    if not all(map(credentials.is_credential, uncommitted)) or not git.commit(root, "HEAD"):
        return "worktree", worktree
    if trunk := targets.default_branch(root):
        return trunk, targets.resolve(root, trunk)
    raise UsageError(
        "Nothing is uncommitted, and there is no default branch, main or master to compare this "
        "branch with. Name a base, or HEAD~1..HEAD for the last commit."
    )


def _globs(typed: list[str], cwd: Path, root: Path) -> tuple[str, ...]:
    """From the project's top. In a subfolder, what names something there counts from there."""
    globs = []
    for glob in map(str.strip, typed):
        if not glob:
            raise UsageError("A path or glob is empty. Fill it in, or leave it out.")
        is_local = cwd != root and os.path.lexists(cwd / glob.split("/")[0])
        is_resolved = is_local or glob.startswith(f"{root}/")
        globs.append(f"./{os.path.relpath(cwd / glob, root)}" if is_resolved else glob)
    return tuple(globs)
