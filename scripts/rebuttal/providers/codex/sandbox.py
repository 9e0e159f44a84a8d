"""What a Codex seat's commands can read and write."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from rebuttal.errors import Json, RebuttalError
from rebuttal.paths import outermost, private_folder, project_of, write_private
from rebuttal.privacy import codex_flags, hiding
from rebuttal.providers.base import Request
from rebuttal.providers.codex import config

_MOST_MASKS = 500  # With this many, each command takes ten seconds. With many more, it fails.
# A path's first name that is not UTF-8, and all that follows it.
_FROM_UNDECODABLE_NAME = re.compile(r"/[^/]*[\ud800-\udfff].*", re.DOTALL)
_SPECIAL_TO_RIPGREP = re.compile(r"[\[\]*?{}\\\s]")
_HELPERS = ("tmp", "codex-path", "codex-resources")  # Codex's sandbox runs programs from these.
# Git gives up on a tracked file that it cannot open, and prints one in a masked folder as deleted,
# unless the index says to leave it alone.
_GIT_FUNCTION = """git() (
  place=.
  [ "$1" != -C ] || place=$2
  if [ "$(command git -C "$place" rev-parse --show-toplevel 2>/dev/null)" = {top} ]; then
    index=$TMPDIR/index.$$.$RANDOM
    trap 'rm -f "$index"' EXIT
    (cd {top} && cp -p "$(command git rev-parse --git-path index)" "$index" &&
      command git --literal-pathspecs ls-files -z -- {names} |
      GIT_INDEX_FILE=$index command git update-index -z --skip-worktree --stdin
    ) 2>/dev/null && export GIT_INDEX_FILE=$index
  fi
  command git "$@"
)
"""


def overrides(executable: str, request: Request, histories: Iterable[str]) -> Json:
    home = config.home().resolve()
    masks = _masks(_denied(executable, request, home, histories), request.folder)
    filesystem = codex_flags.read_only_filesystem(masks)
    if home in masks:
        filesystem[str(home / "tmp")] = "read"
    else:
        filesystem[f"{codex_flags.denial(home)}/*.sqlite*"] = "deny"
    variables = {}
    scratch = private_folder(request.scratch).resolve()
    if request.reads_files and not hiding.is_glob(scratch):  # A glob cannot be made writable.
        filesystem[str(scratch)] = "write"
        variables = _prepare_scratch(scratch, request.folder, masks)
    return {
        f"permissions.{config.PROFILE}.filesystem": filesystem,
        **{f"shell_environment_policy.set.{name}": str(path) for name, path in variables.items()},
    }


def _denied(executable: str, request: Request, home: Path, histories: Iterable[str]) -> set[Path]:
    """The request's hidden paths and Codex's own folders, less what the sandbox needs."""
    # The sandbox starts Codex's own binary. A wrapper may hide that it lies among the packages.
    needed = [Path(executable).resolve(), request.folder, *home.glob("packages")]
    history_folders = [Path(folder).resolve() for folder in histories]
    outside = [path for path in history_folders if not request.folder.is_relative_to(path)]
    denied: set[Path] = set()
    for path in (*request.hidden, home, *outside):
        denied.update(hiding.around([path], kept=_kept_in(path, needed)))
    if home in denied:
        return denied
    # The home is hidden part by part, and Codex makes some parts only during the turn. Those are
    # denied by name here, or by a glob in the case of its databases.
    databases = {path for path in denied if path.parent == home and ".sqlite" in path.name}
    return (denied - databases) | {home / "sessions", home / "history.jsonl"}


def _masks(denied: set[Path], folder: Path) -> list[Path]:
    """Codex can mask neither a path inside a masked folder, nor a name that is not UTF-8."""
    masks = outermost({Path(_FROM_UNDECODABLE_NAME.sub("/", str(path))) for path in denied})
    if any(folder.is_relative_to(path) for path in masks):
        raise _not_isolated("a file that must be hidden has a name that is not UTF-8. Rename it")
    if len(masks) > _MOST_MASKS:
        raise _not_isolated(
            f"over {_MOST_MASKS} files must be hidden. Name their folders in hidden_paths"
        )
    return masks


def _not_isolated(trouble: str) -> RebuttalError:
    return RebuttalError("isolation", f"codex cannot be isolated here: {trouble}, or use claude.")


def _kept_in(hidden: Path, needed: list[Path]) -> list[Path]:
    """What stays readable of a hidden folder: each entry that holds something needed, whole."""
    if hidden in needed:
        return [hidden]
    names = [path.relative_to(hidden).parts[0] for path in needed if path.is_relative_to(hidden)]
    if not names:
        return []
    return [hidden / name for name in (*names, *_HELPERS)]


def _prepare_scratch(scratch: Path, folder: Path, masks: list[Path]) -> dict[str, Path]:
    """Set up a temporary folder, and have rg and git pass over what is denied."""
    # Codex keeps a folder of this name read-only, even inside a writable one.
    ours, top = scratch / ".codex", project_of(folder)
    globs = (_SPECIAL_TO_RIPGREP.sub("?", name) for name in _under(folder, masks))
    write_private(ours / "ripgreprc", "".join(f"--glob=!/{glob}\n" for glob in globs))
    names = shlex.join(_under(top, masks))
    start_up = _GIT_FUNCTION.format(top=shlex.quote(str(top)), names=names) if names else ""
    write_private(ours / ".zshenv", start_up)
    return {
        "TMPDIR": scratch,
        "TMPPREFIX": scratch / "zsh",
        "RIPGREP_CONFIG_PATH": ours / "ripgreprc",
        "BASH_ENV": ours / ".zshenv",
        "ZDOTDIR": ours,
    }


def _under(folder: Path, paths: list[Path]) -> list[str]:
    return [str(path.relative_to(folder)) for path in paths if path.is_relative_to(folder)]
