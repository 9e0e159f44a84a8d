"""One round's sections, in parts that each stay within the budget."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from itertools import groupby

from rebuttal.change.numbering import as_sent
from rebuttal.model.material import Section
from rebuttal.text import clip, plural, some

_TAG_CHARS = 40
_WORTH_SHOWING = 1000  # the shortest piece of a file


def cost(section: Section) -> int:
    return len(as_sent(section)) + len(section.name) + _TAG_CHARS


class Bundle:
    """What fits, and the names of what does not. A tenth of the budget is kept for those."""

    def __init__(self, budget: int, most_parts: int = 1, open_parts: int = 1) -> None:
        self.budget = budget
        self.capacity = budget - budget // 10  # of an empty part
        self.most_parts = most_parts
        self._sections: list[Section] = []
        self._loads = [0] * open_parts
        self._left_out: dict[str, list[str]] = {}

    @property
    def parts(self) -> int:
        return len(self._loads)

    def share(self, section: Section) -> None:
        """Send this to every part."""
        self._sections.append(section)
        self.capacity -= cost(section)

    def leave_out(self, name: str, reason: str) -> None:
        self._left_out.setdefault(reason, []).append(name)

    def add(self, section: Section, part: int = 0) -> int | None:
        """Put it into this part, or into any that is open. Returns the part, if it had room."""
        numbers = [part] if part else range(1, self.parts + 1)
        for number in numbers:
            if self._loads[number - 1] + cost(section) <= self.capacity:
                self._loads[number - 1] += cost(section)
                self._sections.append(section._replace(part=number))
                return number
        return None

    def add_start_of(self, section: Section) -> None:
        room = self.capacity - min(self._loads) - cost(section._replace(text=""))
        if room > _WORTH_SHOWING:
            start = section._replace(text=clip(section.text, room))
            numbers = len(as_sent(start)) - len(start.text)
            self.add(start._replace(text=clip(start.text, max(room - numbers, 1))))

    def spread(self, sections: Sequence[Section]) -> dict[str, int]:
        """Place these in as few parts as may be, a folder's files together. Returns their parts.

        If not all fit, those that come first do.
        """
        fitting = [section for section in sections if cost(section) <= self.capacity]
        by_name = sorted(fitting, key=lambda section: os.path.split(section.name))
        folders = [list(group) for _, group in groupby(by_name, lambda s: os.path.dirname(s.name))]
        largest_first = [[section] for section in sorted(fitting, key=cost, reverse=True)]
        whole = [p for p in map(self._plan, (folders, largest_first)) if len(p) == len(fitting)]
        plan = min(whole, key=lambda p: max(p.values(), default=0), default=None)
        plan = self._plan([section] for section in fitting) if plan is None else plan
        self._loads += [0] * (max(plan.values(), default=0) - self.parts)
        for section in by_name:
            if section.name in plan:
                self.add(section, plan[section.name])
        return plan

    def _plan(self, groups: Iterable[list[Section]]) -> dict[str, int]:
        loads = self._loads + [0] * (self.most_parts - self.parts)
        plan: dict[str, int] = {}

        def place(group: list[Section]) -> bool:
            weight = sum(map(cost, group))
            index = next((i for i, load in enumerate(loads) if load + weight <= self.capacity), -1)
            if index >= 0:
                loads[index] += weight
                plan.update({section.name: index + 1 for section in group})
            return index >= 0

        for group in groups:
            if not place(group):
                for section in group:
                    place([section])
        return plan

    def finish(self, parts: Sequence[Sequence[str]]) -> tuple[list[Section], list[str]]:
        """The sections, and the warnings for the user. `parts` are the files that each holds."""
        warnings = [
            f"Left out {plural(len(names), 'file')} ({reason}): {some(names, 500)}"
            for reason, names in sorted(self._left_out.items(), key=lambda item: len(item[1]))
        ]
        room = self.budget // 10 // (2 if len(parts) > 1 else 1) - _TAG_CHARS
        notes = [Section("left_out", "", clip("\n".join(warnings), room))] if warnings else []
        for number in sorted({section.part for section in self._sections} - {0}) * (len(parts) > 1):
            notes.append(Section("note", "", _other_parts(parts, number, room), number))
        if masked := [section.name for section in self._sections if "[masked" in section.text]:
            warnings.append(f"Secrets were masked in: {some(dict.fromkeys(masked))}")
        return self._sections + notes, warnings


def _other_parts(parts: Sequence[Sequence[str]], own: int, room: int) -> str:
    others = [
        clip(f"Part {number}: {some(names, 200)}", max(room // (len(parts) - 1), 100))
        for number, names in enumerate(parts, 1)
        if number != own
    ]
    lead = f"This is part {own} of {len(parts)}. Others review these files; you may read them."
    return "\n".join([lead, *others])
