"""The allowance rules at their boundaries. Codex is the preferred provider throughout."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebuttal.model.settings import Settings
from rebuttal.providers.allowance.policy import choose
from rebuttal.providers.allowance.readings import Forecast, Reading, Window

NOW = 1_800_000_000
UNKNOWN, UNMETERED, MISSING, LOGGED_OUT = (
    Reading(state, NOW) for state in ("unknown", "unmetered", "missing", "logged_out")
)


def left(*percents, age=0, locked=False, forecast=None):
    """A reading whose last window has the lock and the forecast."""
    windows = [Window(f"w{index}", percent) for index, percent in enumerate(percents)]
    windows[-1] = windows[-1]._replace(locked=locked, forecast=forecast)
    return Reading("metered", NOW - age, tuple(windows))


def outlook(low, high, verified=True, age=0):
    return Forecast(low, high, verified, NOW - age)


def chosen(codex, claude, settings=None, **options):
    rules = Settings(**(settings or {}))
    return choose(
        {"claude": claude, "codex": codex}, "codex", rules, NOW, **options
    ).selected_provider


CASES = {
    "1: two minutes old": (left(50, age=120), left(50), "codex"),
    "1: older": (left(50, age=120.1), left(50), "claude"),
    "1: unknown": (UNKNOWN, left(5), "claude"),
    "1: both unknown": (UNKNOWN, UNKNOWN, None),
    "1: a per-model window counts": (left(90, 90, 5), left(50), "claude"),
    "1: unmetered is healthy": (UNMETERED, left(100), "codex"),
    "2: one percent": (left(1), MISSING, None),
    "2: just above": (left(1.01), MISSING, "codex"),
    "2: locked": (left(90, locked=True), MISSING, None),
    "2: no forecast saves it": (left(1, forecast=outlook(99, 99)), MISSING, None),
    "3: the reserve": (left(10), left(50), "claude"),
    "3: above the reserve": (left(10.01), left(50), "codex"),
    "3: mean reaches 100": (left(60, forecast=outlook(80, 120)), left(50), "claude"),
    "3: mean below 100": (left(60, forecast=outlook(80, 119.9)), left(50), "codex"),
    "3: a good forecast lifts the reserve": (left(5, forecast=outlook(96, 98)), left(50), "codex"),
    "3: but only for its window": (left(5, 60, forecast=outlook(50, 60)), left(50), "claude"),
    "3: sample 15 minutes old": (left(60, forecast=outlook(150, 150, age=900)), left(50), "claude"),
    "3: sample older": (left(60, forecast=outlook(150, 150, age=901)), left(50), "codex"),
    "3: unverified": (left(60, forecast=outlook(150, 150, verified=False)), left(50), "codex"),
    "4: the opposite one, though it has less": (left(11), left(100), "codex"),
    "4: missing": (MISSING, left(5), "claude"),
    "4: cannot be isolated": (Reading("unusable", NOW), left(5), "claude"),
    "4: logged out": (LOGGED_OUT, UNMETERED, "claude"),
    "4: constrained, with nowhere to go": (left(5), left(1), "codex"),
    "5: lower projection": (
        left(60, forecast=outlook(120, 120)),
        left(20, forecast=outlook(100, 139)),
        "claude",
    ),
    "5: equal projections": (
        left(20, forecast=outlook(120, 120)),
        left(60, forecast=outlook(100, 140)),
        "codex",
    ),
    "5: one forecast is not enough": (left(9), left(3, 60, forecast=outlook(100, 100)), "codex"),
    "5: more in the lowest window": (left(90, 4), left(5, 5), "claude"),
    "5: a tie": (left(5), left(5), "codex"),
}


@pytest.mark.parametrize(("codex", "claude", "expected"), CASES.values(), ids=CASES)
def test_rule(codex, claude, expected):
    assert chosen(codex, claude) == expected


def test_rule_5_scores_a_provider_by_its_highest_mean():
    windows = (
        Window("a", 50, forecast=outlook(101, 101)),
        Window("b", 50, forecast=outlook(150, 150)),
    )
    assert (
        chosen(Reading("metered", NOW, windows), left(50, forecast=outlook(120, 120))) == "claude"
    )


@pytest.mark.parametrize(
    ("claude", "expected"), [(left(10.01), "claude"), (left(10), "codex"), (UNKNOWN, "codex")]
)
def test_rule_6_stays_only_while_healthy(claude, expected):
    assert chosen(left(100), claude, current="claude") == expected


@pytest.mark.parametrize(
    ("codex", "expected"), [(left(2), "codex"), (left(1), None), (UNKNOWN, None)]
)
def test_vs_overrides_rules_4_to_6_only(codex, expected):
    assert chosen(codex, left(100), current="claude", pinned="codex") == expected


def test_the_setting_lifts_rule_1_and_not_rule_2():
    allowed = {"allow_unknown_allowance": True}
    assert chosen(UNKNOWN, left(50), allowed) == "codex"
    assert chosen(left(1, age=500), MISSING, allowed) is None


PERCENTS = st.sampled_from([0, 1, 1.01, 10, 50]) | st.floats(0, 100)
FORECASTS = st.none() | st.builds(
    outlook, st.floats(0, 300), st.floats(0, 300), st.booleans(), st.integers(0, 2000)
)
WINDOWS = st.builds(
    Window, st.just("w"), PERCENTS, st.none(), st.sampled_from([False] * 5 + [True]), FORECASTS
)
READINGS = st.sampled_from([UNKNOWN, UNMETERED, MISSING, LOGGED_OUT]) | st.builds(
    Reading,
    st.just("metered"),
    st.integers(NOW - 200, NOW),
    st.lists(WINDOWS, max_size=3).map(tuple),
)
NAMES = st.sampled_from([None, "claude", "codex"])


@given(READINGS, READINGS, NAMES, NAMES)
def test_rules_1_and_2_are_never_broken_and_never_refuse_needlessly(codex, claude, current, pinned):
    def may_start(reading):
        has_room = all(w.remaining_percent > 1 and not w.locked for w in reading.windows)
        return reading == UNMETERED or (
            reading.windows and has_room and NOW - reading.checked_at <= 120
        )

    readings = {"codex": codex, "claude": claude}
    allowed = [name for name in readings if may_start(readings[name]) and pinned in (None, name)]
    assert chosen(codex, claude, current=current, pinned=pinned) in (allowed or [None])
