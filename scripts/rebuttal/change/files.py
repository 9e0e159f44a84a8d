"""One file: the shortest text that brings a reader up to date on it, or why there is none."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple, Optional

from rebuttal import limits
from rebuttal.change import git, omissions
from rebuttal.change.workspace import Workspace
from rebuttal.model.material import Section
from rebuttal.paths import stamp
from rebuttal.privacy import masking
from rebuttal.text import decode, digest

_DELETED = "deleted"
_SNIFFED_BYTES = 8000
_LFS_POINTER = b"version https://git-lfs"


class Known(NamedTuple):
    """What the models know of a file. A session's snapshot has one for each."""

    mark: str = ""  # changes when the file does
    text: Optional[str] = None  # masked, as it was last shown
    part: int = 1
    omitted: str = ""  # why it was not shown
    hunks: str = ""  # a mark of its patch, which a rebase leaves as it is
    secrets: str = ""  # a mark of what was masked


class Update(NamedTuple):
    known: Known
    news: Optional[Section] = None
    is_generated: bool = False


def size(path: Path) -> int:
    return os.lstat(path).st_size if os.path.lexists(path) else 0


def glance(space: Workspace, name: str, patch: Optional[git.Patch] = None) -> str:
    """A mark that takes no reading. An export is written anew, so its times say nothing."""
    path = space.folder / name
    return patch.text if patch else f"{stamp(path) if space.is_project else size(path)}"


def omitted(space: Workspace, name: str, reason: str) -> Update:
    return Update(Known(f"{reason} {glance(space, name)}", omitted=reason))


def unseen(space: Workspace, name: str, patch: Optional[git.Patch], reason: str) -> Update:
    """Omit a file for its size, unless its name or its first bytes excuse it."""
    head = b""
    if os.path.isfile(space.folder / name) and os.access(space.folder / name, os.R_OK):
        with (space.folder / name).open("rb") as file:
            head = file.read(_SNIFFED_BYTES)
    is_generated = omissions.is_generated(name, decode(head))
    excuse = omissions.BINARY if _is_binary(head) else omissions.GENERATED * is_generated
    is_excused = excuse and (omissions.is_generated(name) or not _was_source(space, patch))
    return omitted(space, name, excuse if is_excused else reason)


def _was_source(space: Workspace, patch: Optional[git.Patch]) -> bool:
    """A change cannot excuse a file from review by making it look binary or generated."""
    if not patch or not space.root or not space.target or "\nnew file mode" in patch.text[:1000]:
        return False
    head = git.blob_start(space.root, space.target.base, patch.old_path, _SNIFFED_BYTES)
    if not head or head.startswith(_LFS_POINTER) or _is_binary(head):
        return False
    return not omissions.is_generated(patch.old_path, decode(head))


def update(
    space: Workspace, name: str, patch: Optional[git.Patch], earlier: Known, *, is_rebased: bool
) -> Update:
    path = space.folder / name
    text, obstacle = _read(path)
    if patch and re.search(r"(?m)^\+Subproject commit \w+-dirty$", patch.text[-200:]):
        return omitted(space, name, omissions.DIRTY_SUBMODULE)
    if obstacle == omissions.TOO_LARGE:
        return unseen(space, name, patch, obstacle)
    if obstacle == omissions.BINARY:
        return unseen(space, name, patch, omissions.TURNED_BINARY)
    # Git's patch says all there is to say of a deleted file, a link or a submodule's commit.
    is_told_by_patch = obstacle in (_DELETED, omissions.LINK, omissions.NESTED)
    if obstacle and not (patch and is_told_by_patch) and (obstacle != _DELETED or not earlier.mark):
        return omitted(space, name, obstacle)
    hunks = digest(*re.findall(r"(?m)^[-+ ](?![-+]{2} [ab]/).*", patch.text)) if patch else ""
    mark = f"{obstacle} {hunks}" if obstacle else f"{digest(text)} {_mode(path)}"
    if mark == earlier.mark and not earlier.omitted and not is_rebased:
        return Update(earlier._replace(hunks=hunks))

    masked = masking.mask(text, name)
    hidden = [a for a, b in zip(text.split("\n"), masked.split("\n")) if a != b] * (text != masked)
    known = Known(mark, None if obstacle else masked, earlier.part, "", hunks, digest(*hidden)[:8])
    if (
        is_rebased
        and not earlier.omitted
        and (mark == earlier.mark or (hunks and hunks == earlier.hunks))
    ):
        return Update(known)  # whatever is new in it is other people's work
    if earlier.text is not None and not (is_rebased and patch) and obstacle in ("", _DELETED):
        news = _since(name, earlier, known, masked)
    elif patch:
        shown = _legible_patch(space, patch, text)
        if shown is None:
            return omitted(space, name, omissions.BINARY)
        news = Section("diff", name, _masked_patch(shown, name))
    elif obstacle:
        news = Section("change", name, "The file has been deleted.")
    else:
        news = Section("file" if earlier.mark else "new_file", name, masked)
    return Update(known, news, omissions.is_generated(name, text, patch.text if patch else ""))


def _since(name: str, earlier: Known, now: Known, masked: str) -> Section:
    if not shutil.which("git"):
        return Section("file", name, masked)
    notes = [git.difference(name, earlier.text or "", masked)]
    if now.text is not None and earlier.mark[-6:] != now.mark[-6:]:
        notes.append(f"The file's mode is now {now.mark[-6:]}.")
    if earlier.secrets not in ("", now.secrets) and masking.MASK in masked:
        notes.append("A line with a masked value has changed.")
    return Section("change", name, "\n".join(filter(None, notes)) or "Only a masked value changed.")


def _legible_patch(space: Workspace, patch: git.Patch, text: str) -> Optional[str]:
    """Git also calls UTF-16 binary, and whatever .gitattributes tells it to."""
    header, is_opaque, _ = patch.text.partition("\nBinary files ")
    if not is_opaque or not space.root or not space.target:
        return patch.text
    old = git.blob(space.root, space.target.base, patch.old_path)
    if _is_binary(old) and not text:
        return None
    before = "" if _is_binary(old) else decode(old)
    return f"{header}\n{git.difference(patch.path, before, text)}"


def _masked_patch(patch: str, name: str) -> str:
    masked = masking.mask(patch, name)
    if masked == patch:
        return patch
    pairs = list(zip(patch.split("\n"), masked.split("\n")))
    removed = {shown[1:]: real[1:] for real, shown in pairs if shown.startswith("-")}
    return "\n".join(
        shown.replace(masking.MASK, masking.CHANGED)
        if shown.startswith("+") and removed.get(shown[1:], real[1:]) != real[1:]
        else shown
        for real, shown in pairs
    )


def _read(path: Path) -> tuple[str, str]:
    """The file's text, or else why it has none to show."""
    if os.path.realpath(path) != str(path):
        return "", omissions.LINK
    if not os.path.isfile(path):
        return "", omissions.NESTED if os.path.lexists(path / ".git") else _DELETED
    if size(path) > limits.FILE_BYTES:
        return "", omissions.TOO_LARGE
    try:
        data = path.read_bytes()
    except OSError:
        return "", omissions.UNREADABLE
    return ("", omissions.BINARY) if _is_binary(data) else (decode(data).replace("\0", "␀"), "")


def _is_binary(data: bytes) -> bool:
    """One NUL in a comment must not excuse a source file from review."""
    if b"\0" not in data or "\0" not in (text := decode(data[:_SNIFFED_BYTES])):
        return False
    odd = len(re.findall("[\0-\x08\x0e-\x1a]", text))
    is_utf8 = "\ufffd" not in data[:_SNIFFED_BYTES].decode(errors="replace")[:-1]
    return odd * 20 > len(text) or (odd > 3 and not is_utf8)


def _mode(path: Path) -> str:
    return "100755" if path.stat().st_mode & 0o100 else "100644"
