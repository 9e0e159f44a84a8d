"""Parsers of what other programs print: whatever comes, they answer, and never with agreement."""

import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebuttal.mcp import jsonrpc
from rebuttal.model.settings import Settings
from rebuttal.providers import PROVIDERS
from rebuttal.providers.allowance import brrainztools, policy
from rebuttal.providers.allowance.cache import Cache
from rebuttal.providers.allowance.readings import Reading, moment
from support.strategies import damaged

STREAMS = {
    "codex": [
        {"type": "thread.started", "thread_id": "01a2ab31-46a4-7b92-8912-7a91997e104d"},
        {"type": "error", "message": "Reconnecting... 1/5"},
        {"type": "item.completed", "item": {"type": "agent_message", "text": "A note."}},
        {"type": "item.completed", "item": {"type": "command_execution", "exit_code": 0}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": "AGREE\u2028"}},
        {"type": "turn.completed", "usage": {"input_tokens": 100, "output_tokens": 20}},
    ],
    "claude": [
        {"type": "system", "subtype": "init", "model": "m", "session_id": "s"},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "A note."}]}},
        {
            "type": "assistant",
            "message": {"content": [{"type": "tool_use", "name": "Read", "id": "1"}]},
        },
        {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "1"}]}},
        {
            "type": "rate_limit_event",
            "rate_limit_info": {"unifiedWindows": {"five_hour": {"utilization": 0.4}}},
        },
        {
            "type": "assistant",
            "message": {"model": "m", "content": [{"type": "text", "text": "AGREE\u2028"}]},
        },
        {
            "type": "result",
            "is_error": False,
            "result": "AGREE\u2028",
            "usage": {"input_tokens": 100},
        },
    ],
}
ISO = "2027-01-15T08:00:00.123456789Z"
CODEX_LIMIT = {
    "primary": {"usedPercent": 42, "resetsAt": 1_800_000_000},
    "rateLimitReachedType": None,
}
USAGE = {
    "codex": [
        {"account": {"type": "chatgpt", "planType": "plus"}, "requiresOpenaiAuth": True},
        {
            "result": {
                "rateLimits": CODEX_LIMIT,
                "rateLimitsByLimitId": {"spark": {"secondary": {"usedPercent": 95}}},
            }
        },
    ],
    "claude": [
        {"apiProvider": "firstParty"},
        {
            "rate_limits_available": True,
            "rate_limits": {
                "five_hour": {"utilization": 42, "resets_at": ISO},
                "seven_day_opus": None,
                "extra_usage": {"utilization": 100},
                "model_scoped": [{"display_name": "Opus", "utilization": 95}],
            },
        },
    ],
}
OUTLOOKS = {"optimistic": {"usedPercentAtReset": 80}, "pessimistic": {"usedPercentAtReset": 140}}
FORECAST = {"status": "ok", "accountMatch": "verified", "latestSampleAt": ISO, **OUTLOOKS}
WINDOW = {
    "name": "secondary",
    "usedPercent": 40,
    "remainingPercent": 60,
    "resetsAt": ISO,
    "forecast": FORECAST,
}
BRRAINZ = {
    "data": {
        "providers": [{"provider": "codex", "status": "ok", "checkedAt": ISO, "windows": [WINDOW]}]
    }
}


def printed(events):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)


@pytest.mark.parametrize("name", PROVIDERS)
@given(data=st.data())
def test_a_stream_gives_its_last_message_only_once_the_turn_has_ended(name, data):
    whole = printed(STREAMS[name])
    answer = PROVIDERS[name].read(data.draw(st.text()) + "\n" + whole, "")
    assert answer.text == "AGREE\u2028"
    assert answer.tokens[0] == 100
    assert answer.could_read is True
    assert PROVIDERS[name].read(whole[: data.draw(st.integers(0, len(whole) - 2))], "").text is None


@pytest.mark.parametrize("name", PROVIDERS)
@given(data=st.data())
def test_a_damaged_stream_is_survived(name, data):
    answer = PROVIDERS[name].read(printed(data.draw(damaged(STREAMS[name]))), data.draw(st.text()))
    assert answer.text is None or (isinstance(answer.text, str) and not answer.failure)


def test_a_codex_turn_that_lost_its_profile_has_no_answer():
    warning = {"type": "error", "message": "Not allowed; falling back from `rebuttal` to `x`."}
    events = [{"type": "item.completed", "item": warning}, *STREAMS["codex"]]
    answer = PROVIDERS["codex"].read(printed(events), "")
    assert (answer.text, answer.failure.kind) == (None, "isolation")


def assert_usable(reading):
    assert Reading.from_json(json.loads(json.dumps(reading.to_json(), allow_nan=False))) == reading
    assert all(0 <= window.remaining_percent <= 100 for window in reading.windows)
    assert policy.assess(reading, Settings(), reading.checked_at).reason


@pytest.fixture(autouse=True)
def _no_key_from_this_machine(monkeypatch):
    monkeypatch.delenv("CODEX_API_KEY", raising=False)


@pytest.mark.parametrize("name", PROVIDERS)
def test_per_model_windows_are_read(name):
    assert sorted(w.remaining_percent for w in PROVIDERS[name].reading(*USAGE[name]).windows) == [
        5,
        58,
    ]


def test_a_locked_codex_account_is_barred_whatever_its_percentages():
    login, usage = USAGE["codex"]
    reading = PROVIDERS["codex"].reading(
        login, {"result": {**usage["result"], "ordinaryUsageAllowed": False}}
    )
    assert policy.assess(reading, Settings(), reading.checked_at).level == policy.BARRED


@pytest.mark.parametrize("name", PROVIDERS)
@given(data=st.data())
def test_a_damaged_reading_is_survived(name, data):
    assert_usable(PROVIDERS[name].reading(*(data.draw(damaged(part)) for part in USAGE[name])))


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: "x",
        lambda entry: {**entry, "at": "now"},
        lambda entry: {**entry, "answer": None},
        lambda entry: {**entry, "answer": {**entry["answer"], "state": "splendid"}},
        lambda entry: {**entry, "answer": {**entry["answer"], "windows": [{"name": "w"}]}},
    ],
    ids=["entry", "time", "reading", "state", "window"],
)
def test_a_damaged_cache_entry_is_read_again(tmp_path, damage):
    cache, old = Cache(tmp_path, {"codex": ""}), brrainztools.parse(json.dumps(BRRAINZ))
    new = {"codex": old["codex"]._replace(paid_by="the second poll")}
    cache.read(lambda _: old, 3600)
    assert cache.read(lambda _: new, 3600) == old
    file = tmp_path / "allowance.json"
    entries = json.loads(file.read_text())
    file.write_text(json.dumps({key: damage(entry) for key, entry in entries.items()}))
    assert cache.read(lambda _: new, 3600) == new


@given(data=st.data())
def test_any_damage_to_the_cache_is_survived(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("cache")
    cache, sound = Cache(folder, {"codex": ""}), brrainztools.parse(json.dumps(BRRAINZ))
    cache.read(lambda _: sound, 60)
    cache.note_turn("codex", sound["codex"].windows, hit_limit=False)
    file = folder / "allowance.json"
    file.write_text(json.dumps(data.draw(damaged(json.loads(file.read_text())))))
    cache.note_turn("codex", (), hit_limit=False)
    assert_usable(cache.read(lambda _: sound, 60)["codex"])


@given(damaged(BRRAINZ))
def test_damaged_brrainztools_output_is_survived(document):
    assert brrainztools.parse(json.dumps(BRRAINZ))["codex"].windows[0].forecast.mean == 110
    for reading in brrainztools.parse(json.dumps(document)).values():
        assert_usable(reading)


@pytest.mark.parametrize(
    "text", ["2027-01-15T08:00:00Z", "2027-01-15T08:00:00.0Z", "2027-01-15T09:00:00.0000000+01:00"]
)
def test_times_with_any_fraction_are_read(text):
    assert moment(text) == 1_800_000_000


@given(
    st.lists(
        st.binary()
        | damaged({"id": 1, "method": "m", "params": {"a": 1}}).map(
            lambda m: json.dumps(m).encode()
        )
    )
)
def test_no_line_disturbs_the_next_json_rpc_message(lines):
    stream = io.BytesIO(b"\n".join([*lines, b'{"id": "last", "method": "ping"}']))
    *earlier, last = jsonrpc.read(stream)
    assert last == jsonrpc.Message("last", "ping", {})
    for message in earlier:
        assert isinstance(message.id, (str, int, type(None))), message
        assert isinstance(message, jsonrpc.Fault) or isinstance(message.params, dict), message
