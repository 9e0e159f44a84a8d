"""The project's own rules and settings. They come from the base, so no change excuses itself."""

from __future__ import annotations

import posixpath
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from rebuttal import settings
from rebuttal.change import git
from rebuttal.change.bundle import Bundle, cost
from rebuttal.change.freezing import FrozenChange
from rebuttal.change.omissions import OVER_BUDGET, WITHHELD, matches
from rebuttal.errors import Json
from rebuttal.model.material import Section
from rebuttal.privacy import masking
from rebuttal.privacy.denials import Denials
from rebuttal.text import clip, decode

_RULE_FILES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md")
_LINK_MODE = "120000"
_MOST_FOLDERS = 300  # more would not fit on a command line, nor their rules in the budget


def team_settings(root: Path, base: str) -> Json:
    source = git.blob(root, base, settings.TEAM_FILE)
    return settings.team(source, base) if source else {}


def team_settings_if_any(project: Path) -> Json:
    """As committed, for a session that has no base. Most projects are spared a call to git."""
    may_have_them = (project / ".rebuttal").exists() and shutil.which("git")
    return team_settings(project, "HEAD") if may_have_them else {}


def add(bundle: Bundle, change: FrozenChange, named: Sequence[str], denials: Denials) -> None:
    """Rules and commit messages share a tenth of the budget; short ones leave more to the rest."""
    found = [*_rules(bundle, change, named, denials), *_commits(change)]
    room, kept = bundle.budget // 10, {}
    for index, section in enumerate(sorted(found, key=cost)):
        share = room // (len(found) - index) - cost(section._replace(text=""))
        if len(section.text) > share:
            bundle.leave_out(section.name or "commit messages", f"its end, {OVER_BUDGET}")
        if share > 0:
            kept[section] = section._replace(text=clip(section.text, share))
            room -= cost(kept[section])
    for section in filter(kept.__contains__, found):
        bundle.share(kept[section])


def _rules(
    bundle: Bundle, change: FrozenChange, named: Sequence[str], denials: Denials
) -> Iterator[Section]:
    root, base = change.trees.root, change.base
    above = {str(folder) for name in change.names for folder in PurePosixPath(name).parents}
    folders = sorted(above | {"."}, key=lambda folder: (folder.count("/"), folder))[:_MOST_FOLDERS]
    usual = [posixpath.normpath(f"{folder}/{name}") for folder in folders for name in _RULE_FILES]
    entries = change.trees.entries(base)
    wanted = [name for name in usual if name in entries]
    for entry in named:
        listed = [name for name in entries if matches(name, [f"./{entry}"])]
        wanted += listed[:_MOST_FOLDERS]
        if not listed:
            bundle.leave_out(entry, "named in guidelines, but not in the base version")
    seen = set()
    for name in wanted:
        mode, content = entries[name]
        if mode == _LINK_MODE:  # CLAUDE.md often leads to AGENTS.md
            link = decode(git.blob(root, base, name))
            name = posixpath.normpath(posixpath.join(posixpath.dirname(name), link))
            content = git.attempt(root, "rev-parse", "--verify", "--quiet", f"{base}:{name}") or ""
        if denials.withholds(name):
            bundle.leave_out(name, WITHHELD)
        elif content and content not in seen:
            seen.add(content)
            text = decode(git.blob(root, base, name)[: bundle.budget])
            if text.strip() and "\0" not in text:
                yield Section("guidelines", name, masking.mask(text, name))


def _commits(change: FrozenChange) -> Iterator[Section]:
    if change.snapshot.head in ("", change.base):
        return
    plainly = ("--no-show-signature", "--no-merges", "--max-count=200", "--format=%B")
    log = git.attempt(
        change.trees.root, "log", *plainly, f"{change.base}..{change.snapshot.head}", "--"
    )
    if log and log.strip():
        yield Section("commits", "", masking.mask(log.strip()))
