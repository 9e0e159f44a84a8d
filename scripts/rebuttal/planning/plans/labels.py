"""The value that follows a label in a plan, such as `Files:`."""

from __future__ import annotations

import re

from rebuttal.planning.plans.outline import Line, labelled

# A step's fields, each with the labels that it may have.
FIELD_LABELS = {
    "covers": "covers",
    "after": "after|depends on",
    "files": r"files?(?: ?\(\w+\)| to \w+| \w+ed)?",
    "verify": "verify|verification",
}
FIELDS = "|".join(FIELD_LABELS.values())
_KNOWN_LABELS = f"{FIELDS}|dropped|resolution|assumptions|rollback"
_SENTENCE = re.compile(r"(?!Run )(?:[A-Z][a-z']*,? |.* [a-z]+\.$)")  # as opposed to a command
_OTHER_LABEL = re.compile(r"[A-Za-z][A-Za-z ]{1,20}:(?:\s|$)")


def value_of(lines: list[Line], index: int, rest_of_line: str) -> list[Line]:
    """A label's value: the rest of its line, and the list, code or wrapped text under it."""
    label = lines[index]
    value = [label._replace(text=rest_of_line)] if rest_of_line else []
    for line in lines[index + 1 :]:
        if not line.text and (line.is_code or _is_list(value)):
            continue  # An empty line ends neither code nor a list.
        if not line.text or not _continues(label, value, line):
            break
        value.append(line)
    return value


def _continues(label: Line, value: list[Line], line: Line) -> bool:
    """Whether `line` belongs to the label's value, of which `value` is the part so far."""
    if line.is_code:
        return _may_take_code(value)
    if line.level or labelled(line, _KNOWN_LABELS):
        return False
    if line.indent > label.indent:
        return True
    if line.is_item and label.is_item:
        return False  # It is the next item of the list that holds the label.
    if line.is_item and _is_list(value):
        return True
    if _OTHER_LABEL.match(line.text):
        return False
    if value:
        return _is_wrapped(value, line)
    return not _is_description(label, line)


def _may_take_code(value: list[Line]) -> bool:
    """Code belongs to a value that is still empty, is code itself, or announces it with a colon."""
    return not value or value[-1].is_code or value[-1].text.endswith(":")


def _is_wrapped(value: list[Line], line: Line) -> bool:
    """Whether the value goes on after a comma, or has one name on each line."""
    return value[-1].text.endswith(",") or all(map(_is_one_word, [*value, line]))


def _is_description(label: Line, line: Line) -> bool:
    """Under a field that was left empty, a sentence is the step's description."""
    is_field = not label.level and labelled(label, FIELDS)
    return bool(is_field and _SENTENCE.match(line.text))


def _is_list(value: list[Line]) -> bool:
    """An empty value counts as a list, since one may still begin."""
    return all(line.is_item for line in value)


def _is_one_word(line: Line) -> bool:
    return " " not in line.text.removesuffix(" (new)")


def text_of(lines: list[Line], separator: str = "\n") -> str:
    return separator.join(line.text for line in lines)
