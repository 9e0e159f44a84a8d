"""Gathers what the models are shown: the diff, files and attachments, or what is new in them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rebuttal.change import changes, conventions, exports, files, omissions
from rebuttal.change.attachments import attach
from rebuttal.change.bundle import Bundle, cost
from rebuttal.change.files import Known, Update
from rebuttal.change.workspace import Workspace
from rebuttal.model.events import Material, Started
from rebuttal.model.log import Log
from rebuttal.model.material import Coverage, Omission, Section
from rebuttal.model.settings import Settings
from rebuttal.text import digest

_SNAPSHOT_CHARS = 4_000_000  # past this, a changed file's whole patch is sent again
Snapshot = dict[str, Known]


class Gathered(NamedTuple):
    event: Material
    snapshot: Snapshot


def gather(
    space: Workspace,
    log: Log,
    before: Snapshot,
    settings: Settings,
    attachments: Sequence[Path] = (),
) -> Gathered:
    """What is new since the snapshot `before`: at the start, everything."""
    start, last = log.start, log.last(Material)
    bundle = Bundle(
        settings.context_budget_chars, start.scope.most_parts, len(last.parts) if last else 1
    )
    attach(bundle, attachments, space.denials)
    change = changes.Changes({}, [])
    if space.root and space.target:
        change = changes.between(space.root, space.target)
        if not last and change.names:
            conventions.add(
                bundle,
                space.root,
                space.target,
                change.names,
                settings.guidelines,
                space.denials,
                has_commits=start.scope.diff not in ("worktree", "staged"),
            )
            _tell_of_absent_submodules(bundle, space)

    updates = _updates(space, log, change, before, bundle.capacity * bundle.most_parts)
    now = _place(bundle, space, updates, set(change.names))
    for name, known in now.items():
        if known.omitted and known.mark != before.get(name, Known()).mark:
            bundle.leave_out(name, known.omitted)
    for name in (
        () if last else start.scope.files
    ):  # one that was named is sent whole too, room allowing
        whole = Section("file", name, now[name].text or "")
        if name in change.patches and whole.text and not bundle.add(whole, now[name].part):
            bundle.leave_out(name, f"all but its patch, {omissions.OVER_BUDGET}")

    reviewed = [name for name in change.names if not now[name].omitted]
    parts = [[n for n in reviewed if now[n].part == index + 1] for index in range(bundle.parts)]
    sections, warnings = bundle.finish(parts)
    kept = {name: now[name] for name in (*start.scope.files, *change.names)}
    shown = sorted(f"{name} {known.mark}" for name, known in kept.items() if not known.omitted)
    event = Material(
        sections=tuple(sections),
        changed=tuple(n for n, known in now.items() if known.mark != before.get(n, Known()).mark),
        target=space.target,
        version=digest(*shown)[:16],
        whole_version=digest(
            *(files.glance(space, n, change.patches.get(n)) for n in change.names)
        )[:16],
        parts=tuple(map(tuple, parts)),
        coverage=_coverage({name: now[name].omitted for name in change.names}),
        warnings=tuple(warnings),
    )
    return Gathered(event, _within_limit(kept))


def _updates(
    space: Workspace, log: Log, change: changes.Changes, before: Snapshot, room: int
) -> dict[str, Update]:
    """In the order in which files get room: tracked before untracked, and small before large."""
    start, last = log.start, log.last(Material)
    is_rebased = bool(
        last and last.target and space.target and last.target.base != space.target.base
    )
    in_change = set(change.names)

    def priority(name: str) -> tuple[bool, bool, int]:
        patch = change.patches.get(name)
        size = len(patch.text) if patch else files.size(space.folder / name)
        return omissions.is_generated(name), not patch, size

    updates: dict[str, Update] = {}
    for name in dict.fromkeys([*start.scope.files, *sorted(change.names, key=priority), *before]):
        patch, earlier = change.patches.get(name), before.get(name, Known())
        has_left = name not in in_change and name not in start.scope.files
        names = (name, patch.old_path) if patch else (name,)  # a renamed file has two
        if has_left and earlier.omitted:
            continue
        if any(map(space.denials.withholds, set(names))):
            update = files.omitted(space, name, omissions.WITHHELD)
        elif name not in start.scope.files and not any(_is_chosen(each, start) for each in names):
            update = files.omitted(space, name, omissions.EXCLUDED)
        elif has_left and is_rebased:
            gone = Section("change", name, "This file is no longer part of the change.")
            update = Update(Known("left", part=earlier.part), gone)
        elif earlier.omitted and not is_rebased and _is_untouched(space, name, earlier):
            update = Update(earlier)
        elif room < 0 and not earlier.mark:  # there is no use in even reading it
            update = files.unseen(space, name, patch, omissions.OVER_BUDGET)
        else:
            update = files.update(space, name, patch, earlier, is_rebased=is_rebased)
            if update.news and name in start.scope.files and update.news.kind == "new_file":
                update = update._replace(news=update.news._replace(kind="file"))
        if update.news and not update.is_generated:
            room -= cost(update.news) // 2  # some of what is read will prove too large to place
        if earlier.mark and not earlier.omitted and update.news:
            update = update._replace(news=update.news._replace(part=earlier.part))
        updates[name] = update
    return updates


def _is_chosen(name: str, start: Started) -> bool:
    is_named = not start.scope.paths or omissions.matches(name, start.scope.paths)
    return is_named and not omissions.matches(name, start.scope.exclude)


def _is_untouched(space: Workspace, name: str, earlier: Known) -> bool:
    return files.omitted(space, name, earlier.omitted).known.mark == earlier.mark


def _place(
    bundle: Bundle, space: Workspace, updates: dict[str, Update], in_change: set[str]
) -> Snapshot:
    """Source first, each file in the part that knows it. The rest opens no part of its own."""
    source, rest = [], []
    parts: dict[str, int | None] = {}
    for name, update in updates.items():
        if not update.news:
            continue
        if update.is_generated or (in_change and name not in in_change and not update.news.part):
            rest.append(update.news)
        elif update.news.part and bundle.add(update.news, update.news.part):
            parts[name] = update.news.part
        else:
            source.append(update.news)
    parts.update(bundle.spread(source))
    parts.update({news.name: bundle.add(news, news.part) for news in rest})
    # Whole files went first, so that one huge file could not crowd out the others.
    for news in [news for news in source + rest if not parts.get(news.name)][:1]:
        if not updates[news.name].is_generated:
            bundle.add_start_of(news)

    now = {}
    for name, update in updates.items():
        now[name] = update.known
        if part := parts.get(name):
            now[name] = update.known._replace(part=part)
        elif update.news:
            is_huge = name in in_change and cost(update.news) > bundle.capacity
            reason = omissions.OVER_A_PART if is_huge else omissions.OVER_BUDGET
            reason = omissions.GENERATED if update.is_generated else reason
            now[name] = files.omitted(space, name, reason).known
    return now


def _coverage(omitted: dict[str, str]) -> Coverage:
    left_out = [Omission(name, reason) for name, reason in omitted.items() if reason]
    return Coverage(
        files=len(omitted),
        reviewed=len(omitted) - len(left_out),
        skipped=tuple(item for item in left_out if item.reason in omissions.BY_DESIGN),
        unread=tuple(item for item in left_out if item.reason not in omissions.BY_DESIGN),
    )


def _within_limit(snapshot: Snapshot) -> Snapshot:
    room, kept = _SNAPSHOT_CHARS, {}
    for name, known in snapshot.items():
        room -= len(known.text or "")
        kept[name] = known if room >= 0 else known._replace(text=None)
    return kept


def _tell_of_absent_submodules(bundle: Bundle, space: Workspace) -> None:
    if space.root and space.target and not space.is_project:
        for name in exports.absent_submodules(space.root, space.target.tip, space.folder):
            bundle.leave_out(name, "a submodule that is not here, so nobody can read or quote it")
