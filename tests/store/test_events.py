"""Events as values."""

from rebuttal.model.events import Approved, Cancelled, Finished, Forgotten, Retrying
from rebuttal.model.turns import Seat, Turn


def test_events_of_different_types_are_never_equal():
    fields = (Turn(Seat("opponent"), "text", 1), "codex", ("A warning.",))
    assert Retrying(*fields) == Retrying(*fields)
    assert Retrying(*fields) != Forgotten(*fields)
    assert Approved("consensus") != Finished("consensus")
    assert Cancelled() != ()


def test_an_event_without_fields_is_true():
    assert Cancelled()
