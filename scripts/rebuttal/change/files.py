"""One file: the shortest text that brings a reader up to date on it, or why there is none."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple, Optional

from rebuttal import limits, notebooks
from rebuttal.change import git, legibility, omissions, submodules
from rebuttal.change.freezing import size
from rebuttal.change.legibility import SNIFFED_BYTES, is_binary
from rebuttal.change.workspace import Workspace
from rebuttal.model.material import Section
from rebuttal.paths import stamp
from rebuttal.privacy import masking
from rebuttal.text import decode, digest

_DELETED = "deleted"
_LFS_POINTER_START = b"version https://git-lfs"


class File(NamedTuple):
    """A file of the change, or one that the caller named."""

    name: str
    path: Path  # where its content can be read
    patch: Optional[git.Patch] = None


class Known(NamedTuple):
    """What the models know of a file. A session keeps one for each."""

    mark: str = ""  # changes when the file does
    text: Optional[str] = None  # masked, as it was last shown
    part: int = 1
    omitted: str = ""  # why it was not shown
    hunks: str = ""  # a mark of its patch, which a rebase leaves as it is
    secrets: str = ""  # a mark of what was masked

    @property
    def was_shown(self) -> bool:
        return bool(self.mark) and not self.omitted

    @property
    def file_mode(self) -> str:
        return self.mark.rpartition(" ")[2]


class Update(NamedTuple):
    known: Known
    news: Optional[Section] = None
    is_generated: bool = False


class _Content(NamedTuple):
    text: str = ""
    obstacle: str = ""  # why there is no text


def omitted(file: File, reason: str) -> Update:
    """Leaves a file out without reading it. Its patch's header or its time shows later edits."""
    content = file.patch.header if file.patch else stamp(file.path)
    return Update(Known(f"{reason} {content}", omitted=reason))


def unseen(space: Workspace, file: File, reason: str) -> Update:
    """Leaves a file out as unread source, unless it turns out to be binary or generated."""
    head = b""
    if os.path.isfile(file.path) and os.access(file.path, os.R_OK):
        with file.path.open("rb") as stream:
            head = stream.read(SNIFFED_BYTES)
    if is_binary(head):
        excuse = omissions.BINARY
    elif omissions.is_generated(file.name, decode(head)):
        excuse = omissions.GENERATED
    else:
        return omitted(file, reason)
    is_excused = omissions.is_generated(file.name) or not _was_source(space, file)
    return omitted(file, excuse if is_excused else reason)


def _was_source(space: Workspace, file: File) -> bool:
    """A change cannot excuse a file from review by making it look binary or generated."""
    old_name = file.patch.old_path if file.patch else file.name
    change = space.change
    if not change or old_name not in change.trees.entries(change.base):
        return False
    head = git.blob_start(change.trees.root, change.base, old_name, SNIFFED_BYTES)
    if not head or head.startswith(_LFS_POINTER_START) or is_binary(head):
        return False
    return not omissions.is_generated(old_name, decode(head))


def update(space: Workspace, file: File, earlier: Known, *, is_rebased: bool) -> Update:
    """What to show of a file now, to models that know it as `earlier`."""
    patch = file.patch
    if patch and submodules.is_moved_by(patch):
        return _submodule(space, file, patch, earlier)
    content = _read(file.path)
    if left_out := _omitted_for(content.obstacle, space, file, earlier):
        return left_out

    hunks = _hunks_mark(patch) if patch else ""
    mark = _mark(file, content, hunks)
    is_as_shown = earlier.was_shown and mark == earlier.mark
    if is_as_shown and not is_rebased:
        return Update(earlier._replace(hunks=hunks))

    now = _as_known(file, content, mark, hunks)._replace(part=earlier.part)
    has_same_patch = bool(hunks) and hunks == earlier.hunks
    if is_rebased and (is_as_shown or has_same_patch):
        return Update(now)  # Whatever is new in it is other people's work.

    news: Optional[Section]
    if _can_build_on(earlier, file, content, is_rebased=is_rebased):
        news = _since(file.name, earlier, now)
    else:
        news = _in_full(space, file, content, now)
    if not news:
        return omitted(file, omissions.BINARY)
    patch_text = patch.text if patch else ""
    return Update(now, news, omissions.is_generated(file.name, content.text, patch_text))


def _omitted_for(obstacle: str, space: Workspace, file: File, earlier: Known) -> Optional[Update]:
    """The omission of a file that could not be read as text, unless it can be shown anyway."""
    if not obstacle:
        return None
    if obstacle == omissions.TOO_LARGE:
        return unseen(space, file, obstacle)
    if obstacle == omissions.BINARY:
        return unseen(space, file, omissions.TURNED_BINARY)
    if file.patch and obstacle in (_DELETED, omissions.LINK):
        return None  # Git's patch says all there is to say of a deleted file or a link.
    if earlier.mark and obstacle == _DELETED:
        return None  # The models have seen it, so they must hear that it is gone.
    return omitted(file, obstacle)


def _mark(file: File, content: _Content, hunks: str) -> str:
    if content.obstacle:
        return f"{content.obstacle} {hunks}"
    return f"{digest(content.text)} {_mode(file.path)}"


def _hunks_mark(patch: git.Patch) -> str:
    """A digest of the patch's lines without their numbers, which a rebase would shift."""
    return digest(*re.findall(r"(?m)^[-+ ](?![-+]{2} [ab]/).*", patch.text))


def _as_known(file: File, content: _Content, mark: str, hunks: str) -> Known:
    masked = masking.mask(content.text, file.name)
    return Known(
        mark=mark,
        text=None if content.obstacle else masked,
        hunks=hunks,
        secrets=_secrets(content.text, masked),
    )


def _can_build_on(earlier: Known, file: File, content: _Content, *, is_rebased: bool) -> bool:
    """Whether it is enough to send the difference from what was shown."""
    if is_rebased and file.patch:
        return False  # That difference would include other people's work.
    return earlier.text is not None and content.obstacle in ("", _DELETED)


def _in_full(space: Workspace, file: File, content: _Content, now: Known) -> Optional[Section]:
    """The file's whole patch, or its text if it has no patch. None if it is binary."""
    if file.patch:
        is_link = content.obstacle == omissions.LINK
        return _whole_patch(space, file.patch, content.text, is_link=is_link)
    if now.text is None:
        return _deleted(file.name)
    return Section("file", file.name, now.text)


def _whole_patch(
    space: Workspace, patch: git.Patch, text: str, *, is_link: bool
) -> Optional[Section]:
    """None if the patch is of a binary file."""
    assert space.change
    shown: Optional[str] = patch.text
    if legibility.needs_rewriting(patch) and not is_link:
        shown = legibility.rewritten(patch, space.change.trees.root, space.change.base, text)
    if shown is None:
        return None
    return Section("diff", patch.path, _masked_patch(shown, patch.path))


def _submodule(space: Workspace, file: File, patch: git.Patch, earlier: Known) -> Update:
    assert space.change
    known = Known(f"submodule {digest(patch.text)}", part=earlier.part)
    if known.mark == earlier.mark:
        return Update(earlier)
    inner = submodules.inner_patch(space.change, file.name, space.denials)
    if inner is None:
        return omitted(file, omissions.ABSENT_SUBMODULE)
    return Update(known, Section("diff", file.name, _masked_patch(patch.text, file.name) + inner))


def _secrets(text: str, masked: str) -> str:
    lines = zip(text.split("\n"), masked.split("\n"))
    return digest(*(real for real, shown in lines if real != shown))[:8]


def _deleted(name: str) -> Section:
    return Section("change", name, "The file has been deleted.")


def _since(name: str, earlier: Known, now: Known) -> Section:
    """What has changed in a file since it was shown."""
    masked = now.text or ""
    if not shutil.which("git"):  # There is nothing to make a patch with.
        return _deleted(name) if now.text is None else Section("file", name, masked)
    notes = [git.difference(name, earlier.text or "", masked)]
    if now.text is not None and earlier.file_mode != now.file_mode:
        notes.append(f"The file's mode is now {now.file_mode}.")
    if earlier.secrets not in ("", now.secrets) and masking.MASK in masked:
        notes.append("A line with a masked value has changed.")
    return Section("change", name, "\n".join(filter(None, notes)) or "Only a masked value changed.")


def _masked_patch(patch: str, name: str) -> str:
    """Masks secrets. Where only a secret changed, the added line says so, or it would look idle."""
    masked = masking.mask(patch, name)
    if masked == patch:
        return patch
    pairs = list(zip(patch.split("\n"), masked.split("\n")))
    removed = {shown[1:]: real[1:] for real, shown in pairs if shown.startswith("-")}
    lines = []
    for real, shown in pairs:
        old_line = removed.get(shown[1:], real[1:])
        has_new_secret = shown.startswith("+") and old_line != real[1:]
        lines.append(shown.replace(masking.MASK, masking.CHANGED) if has_new_secret else shown)
    return "\n".join(lines)


def _read(path: Path) -> _Content:
    if os.path.realpath(path) != str(path):
        return _Content(obstacle=omissions.LINK)
    if not os.path.isfile(path):
        is_repository = os.path.lexists(path / ".git")
        return _Content(obstacle=omissions.NESTED if is_repository else _DELETED)
    is_notebook = notebooks.is_notebook(path.name)
    if size(path) > (limits.FROZEN_FILE_BYTES if is_notebook else limits.FILE_BYTES):
        return _Content(obstacle=omissions.TOO_LARGE)
    try:
        data = path.read_bytes()
    except OSError:
        return _Content(obstacle=omissions.UNREADABLE)
    if is_binary(data):
        return _Content(obstacle=omissions.BINARY)
    return _Content(legibility.text_of(path.name, data))


def _mode(path: Path) -> str:
    return "100755" if path.stat().st_mode & 0o100 else "100644"
