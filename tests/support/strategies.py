"""Hypothesis strategies that several tests share."""

import copy

from hypothesis import strategies as st

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12)
JSON = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner, max_size=3)
    ),
    max_leaves=6,
)


def _slots(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from _slots(value[key])


@st.composite
def damaged(draw, document):
    """A real document with up to three parts replaced or removed. Random JSON is too shallow."""
    result = copy.deepcopy(document)
    for _ in range(draw(st.integers(0, 3))):
        if slots := list(_slots(result)):
            parent, key = slots[draw(st.integers(0, len(slots) - 1))]
            if draw(st.booleans()):
                del parent[key]
            else:
                parent[key] = draw(JSON)
    return result
