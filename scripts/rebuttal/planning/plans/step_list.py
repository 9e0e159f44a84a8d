"""A plan's steps, told apart from headings that only look like them."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple

from rebuttal.planning.plans import outline
from rebuttal.planning.plans.fields import command, paths
from rebuttal.planning.plans.ids import MENTION, blocks_of, ids_in, opening_id
from rebuttal.planning.plans.labels import FIELD_LABELS, text_of, value_of
from rebuttal.planning.plans.outline import Line, labelled

_TITLE_CASE = re.compile(  # as in "S3 Bucket Layout"
    r"S(?P<number>\d+) [A-Z]\S*"
    r"(?P<more_words>(?: (?:[^a-z ]\S*|an?|and|by|for|in|of|on|or|per|the|to|with))*)"
)


class Step(NamedTuple):
    id: str
    covers: list[str]
    after: list[str]
    files: dict[str, bool]  # path → marked (new)
    verify: str
    heading: str


def steps(plan: str) -> list[Step]:
    lines = _without_ids_in_topics(outline.lines(plan))
    candidates = [(name, block[0], _fields(block)) for name, block in blocks_of(lines, "S")]
    taken_ids = {name for name, _, fields in candidates if fields}
    step_levels = {head.level for _, head, fields in candidates if fields}
    found = []
    for name, head, fields in candidates:
        # With no fields, an id is a step only if it is headed like one, and is no other step's.
        if fields or (name not in taken_ids and _is_headed_like_a_step(head, step_levels)):
            found.append(_step(name, head, fields))
    return found


def _is_headed_like_a_step(head: Line, step_levels: set[int]) -> bool:
    if not head.level or MENTION.match(head.text):
        return False
    return not step_levels or head.level in step_levels


def _step(name: str, head: Line, fields: dict[str, list[Line]]) -> Step:
    return Step(
        id=name,
        covers=ids_in("R", text_of(fields["covers"])),
        after=ids_in("S", text_of(fields["after"])),
        files=paths(fields["files"]),
        verify=command(fields["verify"]),
        heading=head.text,
    )


def _without_ids_in_topics(lines: list[Line]) -> list[Line]:
    """A heading such as "S3 Bucket Layout" stays a heading, but opens no step."""
    topics: list[Line] = []
    last_step: list[Line] = []
    for _, block in blocks_of(lines, "S"):
        if _is_topic(block, last_step):
            topics.append(block[0])
        else:
            last_step = block
    return [line._replace(text="Topic") if line in topics else line for line in lines]


def _is_topic(block: list[Line], last_step: list[Line]) -> bool:
    """A heading that could as well be a step without fields counts as a step, and is reported."""
    head = block[0]
    title = _TITLE_CASE.fullmatch(head.text)
    if not title or not head.level:
        return False
    if not last_step:
        return title["number"] != "1" and not _fields(block)
    last_head = last_step[0]
    if 0 < last_head.level < head.level:  # Fields below a subheading are those of its step.
        return _fields(block).keys().isdisjoint(_fields(last_step))
    if _fields(block):
        return False
    is_next = opening_id(last_head, "S") == f"S{int(title['number']) - 1}"
    is_styled_otherwise = bool(title["more_words"]) and not _TITLE_CASE.fullmatch(last_head.text)
    return not is_next or is_styled_otherwise


def _fields(block: list[Line]) -> dict[str, list[Line]]:
    fields: dict[str, list[Line]] = defaultdict(list)
    for index, line in enumerate(block):
        for field, labels in FIELD_LABELS.items():
            if label := labelled(line, labels):
                fields[field] += value_of(block, index, label.value)
    return fields


def verifications(plan: str) -> list[tuple[str, str]]:
    """Each `Verify:` with the heading of its step. In a plan without steps, it heads itself."""
    if found := steps(plan):
        return [(step.heading, step.verify) for step in found if step.verify]
    lines = outline.lines(plan)
    commands = []
    for index, line in enumerate(lines):
        if label := labelled(line, "verify"):
            commands.append(command(value_of(lines, index, label.value)))
    return [(text, text) for text in commands if text]
