"""Reaching into nested values: every quotation in a reply, say, or every string."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar, cast

Whole = TypeVar("Whole")
Piece = TypeVar("Piece")


def every(kind: type[Piece], value: object) -> Iterator[Piece]:
    """Each value of this type within `value`, however deeply it is nested."""
    if isinstance(value, kind):
        yield value
    elif isinstance(value, (tuple, list)):
        for item in value:
            yield from every(kind, item)


def with_every(kind: type[Piece], change: Callable[[Piece], Piece], value: Whole) -> Whole:
    """A copy of `value` in which `change` has been applied to each value of this type."""
    if isinstance(value, kind):
        return cast("Whole", change(value))
    if not isinstance(value, tuple):
        return value
    rebuild = getattr(value, "_make", tuple)  # A named tuple must keep its type.
    return cast("Whole", rebuild(with_every(kind, change, item) for item in value))
