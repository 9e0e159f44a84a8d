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
    """Collects the sections that fit. A tenth of the budget is kept to name those that do not."""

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

    def fill_up(self, sections: Sequence[Section]) -> dict[str, int]:
        """Place those that fit into the parts that are open. Returns their parts."""
        parts = {}
        for section in sections:
            if part := self.add(section):
                parts[section.name] = part
        return parts

    def add_start_of(self, section: Section) -> None:
        room = self.capacity - min(self._loads) - cost(section._replace(text=""))
        if room <= _WORTH_SHOWING:
            return
        start = section._replace(text=clip(section.text, room))
        line_number_chars = len(as_sent(start)) - len(start.text)
        self.add(start._replace(text=clip(start.text, max(room - line_number_chars, 1))))

    def spread(self, sections: Sequence[Section]) -> dict[str, int]:
        """Place these in as few parts as may be, a folder's files together. Returns their parts.

        If not all fit, those that come first do.
        """
        fitting = [section for section in sections if cost(section) <= self.capacity]
        by_name = sorted(fitting, key=lambda section: os.path.split(section.name))
        plan = self._best_plan(fitting, by_name)
        self._loads += [0] * (max(plan.values(), default=0) - self.parts)
        for section in by_name:
            if section.name in plan:
                self.add(section, plan[section.name])
        return plan

    def _best_plan(self, by_priority: list[Section], by_name: list[Section]) -> dict[str, int]:
        """Tries packing by folder and by size, and takes the plan that needs fewer parts."""
        folders = [list(group) for _, group in groupby(by_name, lambda s: os.path.dirname(s.name))]
        largest_first = [[section] for section in sorted(by_priority, key=cost, reverse=True)]
        plans = [self._plan(folders), self._plan(largest_first)]
        complete = [plan for plan in plans if len(plan) == len(by_priority)]
        if complete:
            return min(complete, key=lambda plan: max(plan.values(), default=0))
        return self._plan([section] for section in by_priority)

    def _plan(self, groups: Iterable[list[Section]]) -> dict[str, int]:
        """The part for each file. A group goes into the first part with room, or is split up."""
        loads = self._loads + [0] * (self.most_parts - self.parts)
        plan: dict[str, int] = {}

        def place(group: list[Section]) -> bool:
            weight = sum(map(cost, group))
            for index, load in enumerate(loads):
                if load + weight <= self.capacity:
                    loads[index] += weight
                    plan.update({section.name: index + 1 for section in group})
                    return True
            return False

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
        notes = self._notes(warnings, parts)
        if masked := [section.name for section in self._sections if "[masked" in section.text]:
            warnings.append(f"Secrets were masked in: {some(dict.fromkeys(masked))}")
        return self._sections + notes, warnings

    def _notes(self, left_out: list[str], parts: Sequence[Sequence[str]]) -> list[Section]:
        """What the models are told of the files that were left out, or went to another part."""
        is_split = len(parts) > 1
        kinds_of_note = 2 if is_split else 1
        room = self.budget // 10 // kinds_of_note - _TAG_CHARS
        notes = []
        if left_out:
            notes.append(Section("left_out", "", clip("\n".join(left_out), room)))
        if is_split:
            for number in sorted({section.part for section in self._sections if section.part}):
                notes.append(Section("note", "", _other_parts(parts, number, room), number))
        return notes


def _other_parts(parts: Sequence[Sequence[str]], own: int, room: int) -> str:
    others = [
        clip(f"Part {number}: {some(names, 200)}", max(room // (len(parts) - 1), 100))
        for number, names in enumerate(parts, 1)
        if number != own
    ]
    lead = f"This is part {own} of {len(parts)}. Others review these files; you may read them."
    return "\n".join([lead, *others])
