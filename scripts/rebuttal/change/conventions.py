"""The project's own rules. They come from the base, so no change excuses itself."""

from __future__ import annotations

import posixpath
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from rebuttal.change import git
from rebuttal.change.bundle import Bundle, cost
from rebuttal.change.freezing import FrozenChange
from rebuttal.change.omissions import OVER_BUDGET, WITHHELD, matches
from rebuttal.model.material import Section
from rebuttal.privacy import masking
from rebuttal.privacy.denials import Denials
from rebuttal.text import clip, decode

# What reviewers are told by name, and what Codex and Claude Code load in each folder.
_RULE_FILES = ("review.md", "agents.md", "agents.override.md", "claude.md", ".claude/claude.md")
_RULES_FOLDER = ".claude/rules/"
_LINK_MODE = "120000"
_MOST_FILES = 300  # more would not fit in the budget
_IMPORT_DEPTH = 5  # as in Claude Code
_BEYOND_A_PLAIN_LIST = re.compile(
    r"""
    [>|]              # a block of text
    | \{ | [\w./*]\[  # a choice within a glob
    | [\w*][ ][\w*]   # a name with a space
    """,
    re.VERBOSE,
)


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
    for section in found:
        if section in kept:
            bundle.share(kept[section])


def _rules(
    bundle: Bundle, change: FrozenChange, named: Sequence[str], denials: Denials
) -> Iterator[Section]:
    """The project's rule files that apply to this change, with the files that they import."""
    entries = change.trees.entries(change.rules_from)
    linked = _in_linked_folders(change)
    loaded = _loaded_by_the_hosts([*entries, *linked], change.names)
    wanted = loaded + _named_files(bundle, entries, named)
    seen: set[str] = set()
    queue = deque((name, 0) for name in wanted)
    while queue and len(seen) < _MOST_FILES:
        loaded_as, depth = queue.popleft()
        name = _without_link(change, linked.get(loaded_as, loaded_as))
        if name not in entries or entries[name].id in seen:
            continue
        seen.add(entries[name].id)
        if denials.withholds(name):
            bundle.leave_out(name, WITHHELD)
            continue
        text = decode(git.blob(change.trees.root, change.rules_from, name)[: bundle.budget])
        is_readable = bool(text.strip()) and "\0" not in text
        if not is_readable or not _applies(loaded_as, text, change.names):
            continue
        yield Section("guidelines", name, masking.mask(text, name))
        if depth < _IMPORT_DEPTH:
            queue += [(imported, depth + 1) for imported in _imports(name, text)]


def _named_files(bundle: Bundle, names: Collection[str], guidelines: Sequence[str]) -> list[str]:
    found = []
    for pattern in guidelines:
        from_the_top = "./" + pattern.removeprefix("./").lstrip("/")
        matching = [name for name in names if matches(name, [from_the_top])]
        found += matching[:_MOST_FILES]
        if not matching:
            bundle.leave_out(pattern, "named in guidelines, but not in the base version")
    return found


def _loaded_by_the_hosts(names: Iterable[str], changed: list[str]) -> list[str]:
    """The rules of the top and of each folder above a changed file, the outermost first."""
    above = {f"{folder}/" for name in changed for folder in PurePosixPath(name).parents}
    folders = {"", *above}

    def is_loaded(name: str) -> bool:
        lower = name.lower()
        if _RULES_FOLDER in lower:
            return name[: lower.index(_RULES_FOLDER)] in folders
        return any(lower.endswith(file) and name[: -len(file)] in folders for file in _RULE_FILES)

    loaded = [name for name in names if name.lower().endswith(".md") and is_loaded(name)]
    return sorted(loaded, key=lambda name: name.count("/"))


def _in_linked_folders(change: FrozenChange) -> dict[str, str]:
    """Where .claude or a folder in it is a link: each file's real path, by its path through it."""
    entries = change.trees.entries(change.rules_from)
    real_paths = {}
    for link, entry in entries.items():
        if entry.mode == _LINK_MODE and ".claude" in link.lower().split("/"):
            folder = _without_link(change, link)
            inside = [name for name in entries if name.startswith(f"{folder}/")]
            real_paths.update({link + name.removeprefix(folder): name for name in inside})
    return real_paths


def _without_link(change: FrozenChange, name: str) -> str:
    """CLAUDE.md often leads to AGENTS.md."""
    entry = change.trees.entries(change.rules_from).get(name)
    if not entry or entry.mode != _LINK_MODE:
        return name
    return _beside(name, decode(git.blob(change.trees.root, change.rules_from, name)))


def _beside(name: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))


def _imports(name: str, text: str) -> list[str]:
    """The files that `@path` brings in. In code it is only text."""
    if not name.lower().endswith(".md"):
        return []
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text)
    paths = re.findall(r"(?<![^\s(*])@((?:\\ |[^\s#])+)", prose)
    return [_beside(name, path.replace("\\ ", " ").rstrip(".,;:)*")) for path in paths]


def _applies(name: str, text: str, changed: list[str]) -> bool:
    """A file under .claude/rules may confine itself to some `paths` in its front matter."""
    if _RULES_FOLDER not in name.lower():
        return True
    globs = ["**/" + glob.removeprefix("./").lstrip("/") for glob in _confined_to(text)]
    return not globs or any(matches(file, globs) for file in changed)


def _confined_to(text: str) -> list[str]:
    """The globs under `paths` in the front matter. Without any, the rules hold everywhere."""
    front_matter = re.match(r"(?s)---\s*\n(.*?)\n---", text)
    if not front_matter:
        return []
    listed = re.search(r"(?m)^paths:(.*(?:\n[\s#-].*|\n(?=\n))*)", front_matter[1])
    if not listed:
        return []
    items = re.sub(r"(?m)(?:^|\s)#.*", "", listed[1])
    if _BEYOND_A_PLAIN_LIST.search(items):
        return []  # It is safer to send a rule too many than one too few.
    return re.findall(r"[^\s,\"'\[\]]{2,}", items)


def _commits(change: FrozenChange) -> Iterator[Section]:
    if change.audit or change.snapshot.head in ("", change.base):
        return
    plainly = ("--no-show-signature", "--no-merges", "--max-count=200", "--format=%B")
    log = git.attempt(
        change.trees.root, "log", *plainly, f"{change.base}..{change.snapshot.head}", "--"
    )
    if log and log.strip():
        yield Section("commits", "", masking.mask(log.strip()))
