"""The devil's advocate, and routing by allowance."""

import json
import threading
import time
import uuid

import pytest

from mocks.anthropic import rate_limit_headers
from support.replies import critique, lasting
from support.world import API_KEY, PACKAGE, eventually


@pytest.fixture
def subscribed(world):
    world.subscribe("claude")
    world.subscribe("codex")
    world.settings(allowance_cache_seconds=0)
    return world


def seated(result):
    return result["allowance_selection"]["selected_provider"]


@pytest.mark.real_cli
def test_a_discussion_remembers_and_survives_a_change_of_host(world):
    world.codex.script({"text": "FIRST REPLY"}, {"text": "SECOND REPLY"})
    first = world.connect().prepare("THE BRIEF")
    assert first["reply"] == "FIRST REPLY"
    assert first["phase"] == "your_turn"
    assert first["independence"] == "cross_vendor"
    session = first["session_id"]
    assert uuid.UUID(session).version == 4

    client = world.connect("codex-mcp-client")
    second = client.call("advocate_discuss", session_id=session, message="PUSH BACK")
    assert (second["reply"], second["independence"]) == ("SECOND REPLY", "same_vendor")
    request = world.codex.requests[1]
    assert request.effort == "medium"
    assert "devil's advocate" in request.system
    assert "FIRST REPLY" in request.everything
    assert "FIRST REPLY" not in request.prompt

    status = client.call("advocate_status")
    assert status["brief"] == "THE BRIEF"
    assert status["last_exchange"] == {"message": "PUSH BACK", "reply": "SECOND REPLY"}

    # Shutting down twice is harmless, and asks no model.
    assert client.call("advocate_shutdown") == client.call("advocate_shutdown")
    closed = client.call("advocate_status")
    assert closed["phase"] == "done"
    assert closed["conversations"] == [{"provider": "codex", "id": request.thread}]
    assert len(world.codex.requests) == 2


def test_repeating_a_pending_brief_starts_nothing(world):
    gate = threading.Event()
    world.codex.script({"text": "No.", "gate": gate})
    client = world.connect()
    pending = [caller.prepare(wait_seconds=0) for caller in (client, client, world.connect())]
    assert len({result["session_id"] for result in pending}) == 1
    assert pending[0]["phase"] == "thinking"
    assert len(json.dumps(pending[0])) < 500

    gate.set()
    client.call("advocate_reply", wait_seconds=100)
    assert len(world.codex.requests) == 1


def test_while_a_message_is_pending_no_other_is_sent(world):
    gate = threading.Event()
    world.codex.script({"text": "No."}, {"text": "No.", "gate": gate})
    client = world.connect()
    client.prepare(wait_seconds=100)
    for attempt in ("first", "repeated"):
        pending = client.call("advocate_discuss", message="Why?", wait_seconds=0)
        assert pending["phase"] == "thinking", attempt
    assert "not sent" in client.call("advocate_discuss", message="Other.")["error"]["message"]

    gate.set()
    assert client.call("advocate_reply", wait_seconds=100)["round"] == 2
    assert len(world.codex.requests) == 2


def test_a_new_server_collects_the_reply_and_the_model_was_asked_once(world):
    gate = threading.Event()
    world.codex.script({"text": "LATE REPLY", "gate": gate})
    client = world.connect()
    session = client.prepare(wait_seconds=0)["session_id"]
    eventually(lambda: world.codex.requests)
    client.process.kill()
    gate.set()
    assert world.connect().call("advocate_reply", session_id=session)["reply"] == "LATE REPLY"
    assert len(world.codex.requests) == 1


@pytest.mark.real_cli
@pytest.mark.parametrize("fault", [{"status": 500}, {"text": "I agree", "cut": True}])
def test_a_failed_turn_is_an_error_and_is_never_restarted(world, vendor, fault):
    api, client = world.apis[vendor], world.connect()
    fault = lasting(fault, vendor)
    api.script(fault, {"text": "Now I answer."})
    results = {
        "prepare": client.prepare("THE BRIEF", vs=vendor),
        "reply": client.call("advocate_reply"),
        "status": client.call("advocate_status"),
    }
    for tool, result in results.items():
        assert result["phase"] == "failed", tool
        assert "error" in result, tool
        assert "reply" not in result, tool
    assert len(api.requests) == fault["times"]

    assert client.call("advocate_discuss", message="Try again.")["reply"] == "Now I answer."
    assert "THE BRIEF" in api.requests[-1].prompt


@pytest.mark.real_cli
def test_an_empty_reply_is_a_failure(world):
    world.codex.script({"items": []})
    assert world.connect().prepare()["error"]["kind"] == "empty"


@pytest.mark.real_cli
def test_an_answer_from_another_model_is_not_passed_off(world):
    world.claude.script({"text": "No.", "model": "claude-haiku-4-5"})
    assert "answered with claude-haiku-4-5" in str(world.connect().prepare(vs="claude")["warnings"])


@pytest.mark.real_cli
def test_shutdown_ends_a_running_turn(world):
    world.codex.script({"text": "never", "gate": threading.Event()})
    client = world.connect()
    client.prepare(wait_seconds=0)
    eventually(lambda: world.codex.requests)
    assert [client.call("advocate_shutdown")["phase"] for _ in range(2)] == ["cancelled"] * 2
    world.await_quiet()
    conversation = client.call("advocate_status")["conversations"][0]
    assert conversation["id"] == world.codex.requests[0].thread


@pytest.mark.real_cli
def test_the_discussion_moves_to_claude_when_codex_runs_low(subscribed):
    world, client = subscribed, subscribed.connect()
    world.write("notes.txt", "TOOL OUTPUT")
    world.codex.script({"shell": "cat notes.txt"}, {"text": "CODEX SAYS"}, {"text": "CODEX AGAIN"})
    world.claude.script({"text": "CLAUDE SAYS"}, {"text": "CLAUDE AGAIN"})
    assert seated(client.prepare("THE BRIEF")) == "codex"

    world.codex.used = (95, 7)
    switched = client.call("advocate_discuss", message="PUSH BACK")
    selection = switched["allowance_selection"]
    assert selection["preferred_provider"] == "codex"
    assert seated(switched) == "claude"
    assert selection["fallback"] is True
    assert "5% left" in selection["reason"]
    assert "resets" in selection["reason"]
    assert switched["independence"] == "same_vendor"
    assert "vs switches back" in switched["next"]

    # Claude is told the discussion so far, without what Codex's tools printed.
    (request,) = world.claude.requests
    assert all(text in request.prompt for text in ("THE BRIEF", "CODEX SAYS", "PUSH BACK"))
    assert "TOOL OUTPUT" not in request.everything

    # The discussion stays with Claude until the host asks for Codex.
    world.codex.used = (0, 7)
    assert seated(client.call("advocate_discuss", message="Stay?")) == "claude"
    world.codex.used = (95, 7)
    assert client.call("advocate_discuss", message="Back.", vs="codex")["reply"] == "CODEX AGAIN"
    assert "CLAUDE AGAIN" in world.codex.requests[-1].prompt
    assert world.codex.requests[-1].thread != world.codex.requests[0].thread


@pytest.mark.real_cli
def test_an_exhausted_provider_never_starts_a_turn(subscribed):
    subscribed.codex.used = (10, 99)
    assert subscribed.quick("--vs", "codex")["error"]["kind"] == "allowance"

    subscribed.claude.used = (100, 10)
    (subscribed.home / ".claude.json").unlink()  # where Claude keeps its own copy for a minute
    for cached in (subscribed.home / ".claude").rglob("*usage*"):
        cached.unlink()
    refused = subscribed.connect().prepare()
    assert (refused["error"]["kind"], seated(refused)) == ("allowance", None)
    assert subscribed.run(PACKAGE.parent / "check_allowance.py").returncode == 3
    assert not subscribed.codex.requests
    assert not subscribed.claude.requests


@pytest.mark.real_cli
def test_an_unknown_allowance_stops_the_advocate_and_only_warns_a_debate(world):
    world.subscribe("codex")
    world.uninstall("claude")
    world.codex.used = None
    world.codex.script(critique(), {"text": "No."})
    client = world.connect()
    assert "allow_unknown_allowance" in client.prepare()["error"]["message"]
    assert "unknown allowance" in str(client.debate()["warnings"])
    world.settings(allow_unknown_allowance=True)
    assert client.prepare()["reply"] == "No."


@pytest.mark.real_cli
def test_the_windows_that_claudes_turns_report_count_too(world):
    world.subscribe("claude")
    world.claude.script({"text": "No.", "headers": rate_limit_headers(five_hour=0.995)})
    client = world.connect()
    assert client.prepare(vs="claude")["reply"] == "No."
    assert "0.5% left" in client.call("advocate_discuss", message="Why?")["error"]["message"]
    assert len(world.claude.requests) == 1


@pytest.mark.real_cli
def test_the_allowance_command_spends_no_turn(subscribed):
    text = subscribed.rebuttal("allowance", check=True).stdout
    assert "primary    ████████████░░░░░░░░  58% left, resets " in text
    assert "five_hour" in text
    assert "codex would be chosen" in text
    assert seated(subscribed.json("allowance", "--host", "codex")) == "claude"

    assert not subscribed.codex.requests
    assert not subscribed.claude.requests

    # Neither a login's token nor its address is stored.
    assert "made-up" not in subscribed.stored()
    assert "example.test" not in subscribed.stored()


@pytest.mark.real_cli
def test_a_key_that_outranks_the_subscription_is_named(subscribed, vendor):
    variable = {"claude": "ANTHROPIC_API_KEY", "codex": "CODEX_API_KEY"}[vendor]
    subscribed.env[variable] = API_KEY
    subscribed.apis[vendor].script(critique())
    result = subscribed.quick("--vs", vendor)
    assert result["allowance_selection"]["paid_by"] == f"API key ({variable})"
    assert "unmetered" in result["allowance_selection"]["reason"]
    warning = f"{variable} outranks your {vendor} subscription"
    assert warning in str(result["warnings"])
    assert warning in subscribed.rebuttal("doctor").stdout


@pytest.mark.real_cli
def test_brrainztools_comes_first_and_the_cli_covers_what_it_cannot_report(subscribed):
    now = time.strftime("%Y-%m-%dT%H:%M:%S.1234567Z", time.gmtime())
    outlooks = {
        "optimistic": {"usedPercentAtReset": 90},
        "pessimistic": {"usedPercentAtReset": 130},
    }
    forecast = {"status": "ok", "accountMatch": "verified", "latestSampleAt": now, **outlooks}
    window = {"name": "secondary", "usedPercent": 40, "remainingPercent": 60, "forecast": forecast}
    providers = [
        {"provider": "codex", "status": "ok", "checkedAt": now, "windows": [window]},
        {"provider": "claude", "status": "unavailable", "checkedAt": now, "windows": []},
    ]
    subscribed.fake(
        "brrainztools", f"echo '{json.dumps({'data': {'providers': providers}})}'; exit 1"
    )

    result = subscribed.json("allowance")
    assert {name: p["source"] for name, p in result["providers"].items()} == {
        "codex": "brrainztools",
        "claude": "cli",
    }
    assert seated(result) == "claude"
    assert "110%" in result["allowance_selection"]["reason"]
    assert "forecast 90 to 130% used" in subscribed.rebuttal("allowance").stdout


@pytest.mark.real_cli
def test_sources_that_hang_meet_a_deadline(world):
    world.settings(allowance_timeout_seconds=1, brrainztools_timeout_seconds=1)
    for name in ("brrainztools", "claude", "codex"):
        world.fake(name, "sleep 600")
    result = world.json("allowance")
    assert (result["exit"], {p["state"] for p in result["providers"].values()}) == (3, {"unknown"})
    world.await_quiet()
