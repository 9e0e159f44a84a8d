"""Gathers what the models are shown: the diff, files and attachments, or what is new in them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rebuttal.change import conventions, files, ignored, omissions, submodules
from rebuttal.change.attachments import attach
from rebuttal.change.bundle import Bundle, cost
from rebuttal.change.files import File, Known, Update
from rebuttal.change.freezing import FrozenChange, explaining_failure, is_within
from rebuttal.change.workspace import Workspace
from rebuttal.model.events import Material
from rebuttal.model.log import Log
from rebuttal.model.material import Coverage, Omission, Section
from rebuttal.model.settings import Settings
from rebuttal.model.start import Scope
from rebuttal.privacy import hidden_paths
from rebuttal.text import clip, digest

_KEPT_CHARS = 4_000_000  # past this, a changed file's whole patch is sent again
_NO_GIT = "Git does not work here, because it would print a withheld file. Read the files directly."

Shown = dict[str, Known]  # by each file's name


class Gathered(NamedTuple):
    event: Material
    shown: Shown


def gather(
    space: Workspace,
    log: Log,
    before: Shown,
    settings: Settings,
    attachments: Sequence[Path] = (),
) -> Gathered:
    """What is new since the models were shown `before`: at the start, everything."""
    scope, last, change = log.start.scope, log.last(Material), space.change
    changed = change.names if change else []
    open_parts = len(last.parts) if last else 1
    bundle = Bundle(settings.context_budget_chars, scope.most_parts, open_parts)
    attach(bundle, attachments, space.denials)
    if change and changed and not last and not scope.obstacle:
        _add_background(bundle, space, change, scope, settings)

    now = _add_files(bundle, space, log, before)
    news = _changed_between(before, now)
    for name in news:
        if now[name].omitted:
            bundle.leave_out(name, now[name].omitted)
    if change and not last:
        _add_named_files_whole(bundle, now, scope, change)

    parts = _files_by_part(changed, now, bundle.parts)
    sections, warnings = bundle.finish(parts)
    kept = {name: now[name] for name in (*scope.files, *changed)}
    event = Material(
        sections=tuple(sections),
        changed=tuple(news),
        target=change.target if change else None,
        snapshot=change.snapshot if change else None,
        version=_version(kept),
        parts=tuple(map(tuple, parts)),
        coverage=_coverage({name: now[name].omitted for name in changed}),
        warnings=tuple(warnings),
    )
    return Gathered(event, _within_limit(kept))


def _add_files(bundle: Bundle, space: Workspace, log: Log, before: Shown) -> Shown:
    """Adds what is new in each file, and returns what the models will then know."""
    in_change = set(space.change.names if space.change else ())
    with _written_out(space, log.start.scope, before) as found:
        updates = _updates(space, log, found, before, bundle.capacity * bundle.most_parts)
        parts = _place(bundle, updates, in_change)
        now = {name: update.known for name, update in updates.items()}
        for name, update in updates.items():
            if name in parts:
                now[name] = update.known._replace(part=parts[name])
            elif update.news:
                is_huge = name in in_change and cost(update.news) > bundle.capacity
                now[name] = files.omitted(found[name], _why_unplaced(update, is_huge=is_huge)).known
        return now


def _changed_between(before: Shown, now: Shown) -> list[str]:
    return [name for name, known in now.items() if known.mark != before.get(name, Known()).mark]


def _files_by_part(names: list[str], now: Shown, count: int) -> list[list[str]]:
    sent = [name for name in names if not now[name].omitted]
    return [[name for name in sent if now[name].part == part] for part in range(1, count + 1)]


def _version(shown: Shown) -> str:
    """Changes whenever a file that the models can see does."""
    marks = sorted(f"{name} {known.mark}" for name, known in shown.items() if not known.omitted)
    return digest(*marks)[:16]


def _add_background(
    bundle: Bundle, space: Workspace, change: FrozenChange, scope: Scope, settings: Settings
) -> None:
    """What helps to judge the change, and is no part of it."""
    conventions.add(bundle, change, settings.guidelines, space.denials)
    if scope.remarks:
        bundle.share(Section("note", "", "The developer is told: " + " ".join(scope.remarks)))
    if space.is_project and space.denied_history:
        bundle.share(Section("note", "", _NO_GIT))
    if not space.is_project:
        for name in submodules.absent(change):
            bundle.leave_out(name, "a submodule that is not here, so nobody can read or quote it")
    elif unmerged := ignored.section(change.trees.root, space.denials):
        bundle.share(unmerged._replace(text=clip(unmerged.text, bundle.budget // 20)))


def _add_named_files_whole(bundle: Bundle, now: Shown, scope: Scope, change: FrozenChange) -> None:
    """A file that the caller named is sent whole, even though its patch has been sent."""
    named_and_changed = [name for name in scope.files if name in change.patches]
    for name in named_and_changed:
        whole = Section("file", name, now[name].text or "")
        if whole.text and not bundle.add(whole, now[name].part):
            bundle.leave_out(name, f"all but its patch, {omissions.OVER_BUDGET}")


@contextmanager
def _written_out(space: Workspace, scope: Scope, before: Shown) -> Iterator[dict[str, File]]:
    """The files to look at, in the order in which they get room, and as they were frozen."""
    change = space.change
    if not change:
        yield {name: File(name, space.folder / name) for name in (*scope.files, *before)}
        return

    by_priority = sorted(change.names, key=lambda name: _priority(change, name))
    names = dict.fromkeys([*scope.files, *by_priority, *before])
    entries = change.trees.entries(change.tree)
    # The frozen tree lacks these, so they are read from the working folder.
    live = {*change.unfrozen, *(name for name in scope.files if name not in entries)}
    wanted = [name for name in names if name not in live and not space.denials.withholds(name)]
    with change.trees.scratch() as folder:
        with explaining_failure(change.trees):
            change.trees.write(change.tree, wanted, folder)
        found = {}
        for name in names:
            parent = space.folder if name in live else folder
            found[name] = File(name, parent / name, change.patches.get(name))
        yield found


def _priority(change: FrozenChange, name: str) -> tuple[bool, bool, int]:
    """Source before generated files, edits before new files, and small before large."""
    is_generated = omissions.is_generated(name)
    patch = change.patches.get(name)
    if not patch:
        return is_generated, True, 0
    return is_generated, patch.adds_the_file, len(patch.text)


def _updates(
    space: Workspace, log: Log, found: dict[str, File], before: Shown, room: int
) -> dict[str, Update]:
    """What is new in each file. Once `room` characters are used up, no more new files are read."""
    scope, is_rebased = log.start.scope, _is_rebased(space, log)
    wanted = {*scope.files, *(space.change.names if space.change else ())}
    updates: dict[str, Update] = {}
    for name, file in found.items():
        earlier = before.get(name, Known())
        has_left = name not in wanted
        if has_left and earlier.omitted:
            continue  # The models never saw it, so they need not hear that it has left.
        if left_out := _left_out(space, scope, file):
            update = left_out
        elif has_left and is_rebased:
            update = _no_longer_in_the_change(name, earlier)
        else:
            update = _read_if_needed(space, file, earlier, room, is_rebased=is_rebased)
        room -= _room_taken(update)
        updates[name] = _for_the_same_part(update, earlier)
    return updates


def _is_rebased(space: Workspace, log: Log) -> bool:
    """Whether the change has another base than when it was last shown."""
    last = log.last(Material)
    if not last or not last.target or not space.change:
        return False
    return last.target.base != space.change.base


def _no_longer_in_the_change(name: str, earlier: Known) -> Update:
    notice = Section("change", name, "This file is no longer part of the change.")
    return Update(Known("left", part=earlier.part), notice)


def _read_if_needed(
    space: Workspace, file: File, earlier: Known, room: int, *, is_rebased: bool
) -> Update:
    if not is_rebased and _is_still_omitted(file, earlier):
        return Update(earlier)
    is_new = not earlier.mark
    if is_new and room < 0:
        return files.unseen(space, file, omissions.OVER_BUDGET)
    return files.update(space, file, earlier, is_rebased=is_rebased)


def _room_taken(update: Update) -> int:
    """Only half counts, because some of what is read will prove too large to place."""
    if not update.news or update.is_generated:
        return 0
    return cost(update.news) // 2


def _for_the_same_part(update: Update, earlier: Known) -> Update:
    """Addresses the news of a file to the part whose reviewers have seen that file."""
    if not update.news or not earlier.was_shown:
        return update
    return update._replace(news=update.news._replace(part=earlier.part))


def _left_out(space: Workspace, scope: Scope, file: File) -> Update | None:
    """The omission of a file that must not be sent, or that the frozen tree lacks."""
    names = {file.name, file.patch.old_path if file.patch else file.name}  # a rename has two
    if scope.obstacle:
        return files.omitted(file, omissions.HELD_BACK)
    if any(map(space.denials.withholds, names)):
        is_evasion = space.change and _hides_itself(space.change, scope, names)
        return files.omitted(file, omissions.NEWLY_HIDDEN if is_evasion else omissions.WITHHELD)
    if file.name not in scope.files and not any(is_chosen(name, scope) for name in names):
        return files.omitted(file, omissions.EXCLUDED)
    return _not_frozen(space, file)


def _not_frozen(space: Workspace, file: File) -> Update | None:
    reason = space.change.unfrozen.get(file.name) if space.change else None
    if not reason:
        return None
    if reason in (omissions.TOO_LARGE, omissions.NOT_FROZEN):
        return files.unseen(space, file, reason)
    return files.omitted(file, reason)


def _hides_itself(change: FrozenChange, scope: Scope, names: set[str]) -> bool:
    """A change cannot pass by hiding its own source. The user's own new data is another matter."""
    entries = hidden_paths.readings(scope.newly_hidden)
    hidden = [n for n in names if hidden_paths.hides(n, entries) and is_chosen(n, scope)]
    is_old = any(name in change.trees.entries(change.base) for name in hidden)
    return is_old or (bool(hidden) and not change.target.is_uncommitted)


def is_chosen(name: str, scope: Scope) -> bool:
    is_named = not scope.paths or omissions.matches(name, scope.paths)
    return is_named and is_within(name, scope.audit) and not omissions.matches(name, scope.exclude)


def _is_still_omitted(file: File, earlier: Known) -> bool:
    return bool(earlier.omitted) and files.omitted(file, earlier.omitted).known.mark == earlier.mark


def _place(bundle: Bundle, updates: dict[str, Update], in_change: set[str]) -> dict[str, int]:
    """Adds the news to the bundle, and returns the part of each file that found room.

    A file stays in its part if it fits there. Then come source, generated files, and the files
    that are only named beside the change.
    """
    source, generated, only_named = [], [], []
    parts: dict[str, int] = {}
    for name, update in updates.items():
        news = update.news
        if not news:
            continue
        is_beside_the_change = bool(in_change) and name not in in_change
        if news.part and bundle.add(news, news.part):
            parts[name] = news.part
        elif is_beside_the_change and not news.part:
            only_named.append(news)
        elif update.is_generated:
            generated.append(news)
        else:
            source.append(news)
    parts.update(bundle.spread(source))
    parts.update(bundle.spread(generated))
    parts.update(bundle.fill_up(only_named))
    # Whole files went first, so that one huge file could not crowd out the others.
    unplaced = [news for news in source + only_named if news.name not in parts]
    if unplaced:
        bundle.add_start_of(unplaced[0])
    return parts


def _why_unplaced(update: Update, *, is_huge: bool) -> str:
    if update.is_generated:
        return omissions.GENERATED
    return omissions.OVER_A_PART if is_huge else omissions.OVER_BUDGET


def _coverage(omitted: dict[str, str]) -> Coverage:
    left_out = [Omission(name, reason) for name, reason in omitted.items() if reason]
    return Coverage(
        files=len(omitted),
        reviewed=len(omitted) - len(left_out),
        skipped=tuple(item for item in left_out if item.reason in omissions.BY_DESIGN),
        unread=tuple(item for item in left_out if item.reason not in omissions.BY_DESIGN),
    )


def _within_limit(shown: Shown) -> Shown:
    room, kept = _KEPT_CHARS, {}
    for name, known in shown.items():
        room -= len(known.text or "")
        kept[name] = known if room >= 0 else known._replace(text=None)
    return kept
