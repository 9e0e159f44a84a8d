"""Reviewers with an endpoint of their own, and what else a provider tells of a turn."""

import json
import os
import shutil
import socket

import pytest

from mocks.openai import OpenAI
from rebuttal.errors import RebuttalError
from rebuttal.model.settings import Reviewer, Settings
from rebuttal.providers import PROVIDERS, process, survey
from rebuttal.providers.allowance import policy
from rebuttal.providers.base import Request

pytestmark = pytest.mark.real_cli

KEY = "made-up-key-of-the-other-endpoint"
CODEX = Reviewer("codex", "codex")


@pytest.fixture
def here(repo, monkeypatch):
    """The world, with this process inside it."""
    for name in [*os.environ]:
        monkeypatch.delenv(name)
    for name, value in {**repo.env, "OTHER": KEY}.items():
        monkeypatch.setenv(name, value)
    return repo


@pytest.fixture
def other():
    api = OpenAI()
    yield api
    api.close()


def turn(world, reviewer, conversation=None):
    provider, session = PROVIDERS[reviewer.cli], world.state / "sessions/one"
    shutil.rmtree(session / "turn", ignore_errors=True)
    request = Request(
        *("You review.", "Is it right?", None, world.project, True, [], False),
        *(reviewer.model, reviewer.reasoning, conversation),
        *(session / "turn", session / "scratch", reviewer),
    )
    invocation = provider.invocation(request)
    assert KEY not in str(invocation)
    process.run_turn(invocation, world.project, request.turn_folder, 100, lambda: False)
    return provider.read(*process.saved_output(request.turn_folder))


def standing(world, reviewer):
    (reading,) = survey.readings_of([reviewer], world.state, Settings()).values()
    return policy.assess(reading, Settings(), reading.checked_at)


def hosted(url, **fields):
    fixed = {"model": "small", "base_url": f"{url}/v1", "key_variable": "OTHER"}
    return Reviewer("other", "codex", **{**fixed, **fields})


def table(url, more):
    return f'[model_providers.mine]\nname = "mine"\nbase_url = "{url}/v1"\n{more}'


@pytest.mark.parametrize("login", ["none", "chatgpt"])
@pytest.mark.parametrize("how", ["base_url", "no key", "provider", "provider with login", "ollama"])
def test_every_turn_goes_to_the_endpoint_with_its_key_alone(here, other, monkeypatch, how, login):
    if login == "chatgpt":
        here.subscribe("codex")
    monkeypatch.setenv("CODEX_API_KEY", "made-up-key-of-openai")
    monkeypatch.setenv("CODEX_OSS_BASE_URL", f"{other.url}/v1")
    more = 'env_key = "OTHER"' if how == "provider" else "requires_openai_auth = true"
    here.configure_codex(chatgpt=True, tables=table(other.url, more))
    reviewer = {
        "base_url": hosted(other.url),
        "no key": hosted(other.url, key_variable=None),
        "ollama": Reviewer("other", "codex", "small", provider="ollama"),
    }.get(how, Reviewer("other", "codex", "small", provider="mine"))

    assert standing(here, reviewer).level == policy.HEALTHY
    assert not other.requests
    assert PROVIDERS["codex"].destination(reviewer) == other.url

    other.script(*[{"shell": "cat pages.py; env; cat /proc/*/environ"}, {"text": "Yes."}] * 2)
    first = turn(here, reviewer)
    second = turn(here, reviewer, first.conversation)
    assert first.text == "Yes."
    assert second.text == "Yes."
    assert second.could_read is True
    assert second.model == "small"
    assert second.conversation == first.conversation
    assert not second.is_default_effort

    # The endpoint gets its own key, and nothing of the user's OpenAI login.
    sent = {request.headers.get("authorization") for request in other.requests}
    assert sent == {f"Bearer {KEY}" if how in ("base_url", "provider") else None}
    for request in other.requests:
        assert "chatgpt" not in " ".join(request.headers).lower(), list(request.headers)
    assert KEY not in other.requests[-1].everything + here.stored()

    # OpenAI is asked neither for a turn nor for the allowance.
    assert not here.codex.requests
    assert not (here.state / "allowance.json").exists()
    assert not [path for path in here.codex.paths if path.endswith("/usage")]


def test_a_missing_variable_is_named(here, other):
    reviewer = hosted(other.url, key_variable="UNSET")
    level, reason, *_ = standing(here, reviewer)
    assert level == policy.ABSENT
    assert "UNSET" in reason
    assert "env_vars" in reason
    assert "UNSET" in turn(here, reviewer).failure.message
    assert not other.requests


def test_a_refused_connection_is_named(here):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        failure = turn(here, hosted(f"http://127.0.0.1:{closed.getsockname()[1]}")).failure
    assert failure.kind == "network"
    assert "onnection" in failure.message


@pytest.mark.parametrize("name", ["mien", "openai"])
def test_an_unknown_provider_is_named(here, name):
    reviewer = Reviewer("other", "codex", provider=name)
    level, reason, *_ = standing(here, reviewer)
    assert level == policy.ABSENT
    assert f'"{name}"' in reason
    assert "it has: mock" in reason
    with pytest.raises(RebuttalError, match=name):
        turn(here, reviewer)
    assert not here.codex.requests


def test_an_unsupported_api_is_named(here, other):
    other.script({"status": 404, "body": {"error": {"message": "No such page"}}, "times": -1})
    failure = turn(here, hosted(other.url)).failure
    assert failure.kind == "provider"
    assert "Responses API" in failure.message


def test_a_key_that_the_server_quotes_is_left_out(here, other):
    other.script({"status": 401, "body": {"error": {"message": f"Bad key {KEY}"}}, "times": -1})
    failure = turn(here, hosted(other.url)).failure
    assert failure.kind == "login"
    assert "Bad key $OTHER" in failure.message


def test_without_its_cli_a_reviewer_is_absent(here, other):
    here.uninstall("codex")
    level, reason, *_ = standing(here, hosted(other.url))
    assert level == policy.ABSENT
    assert "npm install -g @openai/codex" in reason


def test_destinations_name_no_credential(here, monkeypatch):
    codex, claude = (PROVIDERS[name].destination for name in ("codex", "claude"))
    with_secrets = hosted("https://me:secret@llm.test:8443/secret?k=secret")
    assert codex(with_secrets) == "https://llm.test:8443"
    assert (codex(CODEX), claude(Reviewer("claude", "claude"))) == (here.codex.url, here.claude.url)
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    assert claude(Reviewer("claude", "claude")) == "Anthropic"
    here.write("~/.claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": "https://gate.test/x"}})
    assert claude(Reviewer("claude", "claude")) == "https://gate.test"


@pytest.mark.parametrize(
    ("top", "asked", "is_default"),
    [("", None, True), ("", "low", False), ('model_reasoning_effort = "high"', None, False)],
)
def test_the_effort_is_the_one_that_was_sent(here, top, asked, is_default):
    here.configure_codex(top=top)
    answer = turn(here, CODEX._replace(reasoning=asked))
    assert (answer.effort, answer.is_default_effort) == (here.codex.requests[0].effort, is_default)


def test_a_turn_that_ends_on_commentary_has_no_answer(here):
    remark = {"type": "message", "role": "assistant", "phase": "commentary"}
    remark["content"] = [{"type": "output_text", "text": "AGREE"}]
    read = {"type": "function_call", "name": "exec_command", "call_id": "call"}
    read["arguments"] = json.dumps({"cmd": "cat pages.py"})
    here.codex.script({"items": [remark, read]}, {"items": []})
    assert turn(here, CODEX).text == ""


@pytest.mark.parametrize(
    ("complaint", "fault"),
    [
        ("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", "RTM_NEWADDR"),
        ("bwrap: No permissions to create a new namespace", "namespace"),
        ("", "sandbox"),
    ],
)
@pytest.mark.parametrize("through", ["shell", "js"])
def test_a_broken_sandbox_is_named(here, complaint, fault, through):
    here.break_sandbox(complaint)
    for command in ("cat pages.py", "rg last_page"):
        script = f'text(await tools.exec_command({{cmd: "{command}"}}))'
        here.codex.script({"shell": command} if through == "shell" else {"js": script})
    answer = turn(here, CODEX)
    assert answer.could_read is False
    assert "sandbox" in answer.read_fault
    assert fault in answer.read_fault


@pytest.mark.parametrize(
    ("command", "could_read"),
    [
        ("rg nothing", True),
        ("cat pages.py gone", True),
        ("git diff --exit-code", True),
        ("cat gone", False),
    ],
)
def test_only_a_read_that_failed_is_a_failed_read(here, command, could_read):
    here.codex.script({"shell": command})
    answer = turn(here, CODEX)
    assert answer.could_read is could_read
    assert ("gone" in answer.read_fault) == (not could_read)


@pytest.mark.parametrize(("name", "could_read"), [("Grep", True), ("Read", False)])
def test_only_a_read_that_failed_is_a_failed_read_for_claude_too(here, name, could_read):
    arguments = {"Grep": {"pattern": "nothing"}, "Read": {"file_path": f"{here.project}/gone"}}
    here.claude.script({"tool": {"name": name, "input": arguments[name]}})
    answer = turn(here, Reviewer("claude", "claude"))
    assert answer.could_read is could_read
    assert ("not exist" in answer.read_fault) == (not could_read)
