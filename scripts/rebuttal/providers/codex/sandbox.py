"""What a Codex seat's commands can read and write."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from rebuttal.errors import Json, RebuttalError
from rebuttal.paths import outermost, private_folder, project_of, write_private
from rebuttal.providers.base import Request
from rebuttal.providers.codex import config as codex_config

_MOST_MASKS = 500  # each command then takes ten seconds, and with many more it fails
# Codex keeps these read-only in a writable folder, and is slower where it has to make them.
_PROTECTED = (".codex", ".git", ".agents", ".aws")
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
    home = codex_config.home().resolve()
    # The sandbox starts Codex's own binary. A wrapper may hide that it lies among the packages.
    needed = [Path(executable).resolve(), request.folder, *home.glob("packages")]
    private = [home, *(Path(folder).resolve() for folder in histories)]
    folders = [path for path in private if not request.folder.is_relative_to(path) or path == home]
    denied = {part for path in (*request.hidden, *folders) for part in _sparing(path, needed)}
    if home not in denied:  # Codex makes these as it goes
        denied = {path for path in denied if path.parent != home or ".sqlite" not in path.name}
        denied |= {home / "sessions", home / "history.jsonl"}
    masks = _masks(denied, request.folder)
    filesystem = {":root": "read", **{_spelt(path): "deny" for path in masks}}
    filesystem.update(
        {str(home / "tmp"): "read"} if home in masks else {f"{_spelt(home)}/*.sqlite*": "deny"}
    )
    variables = {}
    scratch = private_folder(request.scratch).resolve()
    if request.reads_files and _spelt(scratch) == str(scratch):  # a glob cannot be writable
        filesystem[str(scratch)] = "write"
        variables = _furnish(scratch, request.folder, masks)
    return {
        f"permissions.{codex_config.PROFILE}.filesystem": filesystem,
        **{f"shell_environment_policy.set.{name}": str(path) for name, path in variables.items()},
    }


def _masks(denied: set[Path], folder: Path) -> list[Path]:
    """Codex can mask neither a path inside a masked folder, nor a name that is not UTF-8."""
    denied = {Path(re.sub(r"/[^/]*[\ud800-\udfff](?s:.*)", "/", str(path))) for path in denied}
    masks = outermost(denied)
    if any(folder.is_relative_to(path) for path in masks):
        trouble = "a file that must be hidden has a name that is not UTF-8. Rename it"
    elif len(masks) > _MOST_MASKS:
        trouble = f"over {_MOST_MASKS} files must be hidden. Name their folders in hidden_paths"
    else:
        return masks
    raise RebuttalError("isolation", f"codex cannot be isolated here: {trouble}, or use claude.")


def _sparing(path: Path, needed: list[Path]) -> Iterator[Path]:
    """`path`, or else its other entries: nothing can be let back into a denied folder."""
    if not any(other.is_relative_to(path) for other in needed):
        yield path
    elif path.is_dir() and path not in needed:
        for child in path.iterdir():
            is_codexs = child.name in ("tmp", "codex-path", "codex-resources")  # its helpers
            is_needed = is_codexs or any(other.is_relative_to(child) for other in needed)
            if not is_needed and not child.is_symlink():
                yield child


def _spelt(path: Path) -> str:
    """Codex takes a path with such characters for a glob, and a glob denies only files."""
    text = re.sub(r"[\[\]*]", "?", str(path))
    if "?" not in text:
        return text
    return re.sub(r"[{}\\]", "?", text) + ("/**" if path.is_dir() else "")


def _furnish(scratch: Path, folder: Path, masks: list[Path]) -> dict[str, Path]:
    """Set up a temporary folder, and have rg and git pass over what is denied."""
    ours, top = scratch / _PROTECTED[0], project_of(folder)
    for name in _PROTECTED:
        if not (scratch / name / "keep").exists():
            write_private(scratch / name / "keep", "")

    globs = (re.sub(r"[\[\]*?{}\\\s]", "?", name) for name in _under(folder, masks))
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
