"""The MCP server, as the official client and as careless clients see it."""

import asyncio
import json
import signal
import threading

import jsonschema
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from support.replies import critique
from support.world import PACKAGE, eventually

TOOLS = (
    "review_start "
    "debate_start debate_respond debate_wait debate_resume debate_close debate_verify "
    "debate_dismiss advocate_prepare advocate_discuss advocate_reply advocate_status "
    "advocate_shutdown plan_start plan_ask plan_check history doctor"
)


@pytest.mark.real_cli
def test_the_official_client_runs_a_debate_and_hears_progress(world):
    world.codex.script(critique())
    variables = [f"{name}={value}" for name, value in world.env.items()]
    server = StdioServerParameters(
        command="env", args=["-i", *variables, "python3", str(PACKAGE), "serve"]
    )
    heard = []

    async def listen(progress, _total, message):
        heard.append((progress, message))

    async def converse():
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            await session.send_ping()
            arguments = {"topic": "Ready?", "proposal": "Yes."}
            listed = await session.list_tools()
            return listed, await session.call_tool(
                "debate_start", arguments, progress_callback=listen
            )

    listed, result = asyncio.run(converse())
    assert [tool.name for tool in listed.tools] == TOOLS.split()
    for tool in listed.tools:
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)

    assert json.loads(result.content[0].text)["outcome"] == "consensus"
    assert not result.structured_content

    assert [number for number, _ in heard] == list(range(1, len(heard) + 1))
    assert any("answered in" in message and "AGREE" in message for _, message in heard)


def assert_still_serves(client):
    assert client.request("ping")["result"] == {}


def test_an_unknown_method_or_tool_gets_an_error(world):
    client = world.connect()
    assert client.request("server/discover")["error"]["code"] == -32601
    assert client.request("tools/call", {"name": "nope"})["error"]["code"] == -32602
    assert_still_serves(client)


def test_a_line_that_is_no_request_gets_an_error(world):
    client = world.connect()
    codes = {"{": -32700, "[" * 100_000: -32700, "[]": -32600, '{"id": 1}': -32600}
    for line, code in codes.items():
        client.process.stdin.write(line + "\n")
        client.process.stdin.flush()
        assert client.receive()["error"]["code"] == code, line[:20]
    assert_still_serves(client)


def test_a_huge_request_gets_an_error_under_its_own_id(world):
    client = world.connect()
    huge = client.request(
        "tools/call", {"name": "debate_start", "arguments": {"topic": "x" * 9_000_000}}
    )
    assert huge["id"] is not None
    assert "limit" in huge["error"]["message"]
    assert_still_serves(client)


def test_a_bad_argument_gets_an_error_that_names_its_cause(world):
    client = world.connect()
    for arguments, cause in (
        ({"topc": "x"}, 'mean "topic"'),
        ({"topic": 1}, "string"),
        ({"cwd": "/\0"}, "NUL"),
    ):
        assert cause in client.call("debate_start", **arguments)["error"]["message"], arguments
    assert_still_serves(client)


@pytest.mark.real_cli
def test_half_an_emoji_does_no_harm(world):
    world.codex.script(critique(summary="cut \ud83d"))
    client = world.connect()
    assert client.debate(topic="cut \ud83d")["outcome"] == "consensus"
    assert "cut ?" in client.call("debate_wait")["reply"]


def test_a_wait_blocks_nothing_and_cancelling_it_spares_the_turn(world):
    gate = threading.Event()
    world.codex.script({**critique(), "gate": gate})
    client = world.connect()
    client.debate(wait_seconds=0)
    client.send(
        id="waiting",
        method="tools/call",
        params={"name": "debate_wait", "arguments": {"wait_seconds": 999}},
    )
    assert client.request("ping")["id"] != "waiting"
    client.send(method="notifications/cancelled", params={"requestId": "waiting"})
    gate.set()
    assert client.call("debate_wait")["outcome"] == "consensus"
    assert client.request("ping")["result"] == {}  # no late answer to the cancelled call came first


@pytest.mark.real_cli
def test_the_server_leaves_quietly_however_the_host_ends_it(world):
    world.codex.script({"text": "", "gate": threading.Event(), "times": -1})
    endings = {
        "closed input": lambda process: process.stdin.close(),
        "SIGINT": lambda process: process.send_signal(signal.SIGINT),
        "SIGTERM": lambda process: process.terminate(),
    }
    for how, end in endings.items():
        client = world.connect()
        client.debate(wait_seconds=0)
        client.send(id="waiting", method="tools/call", params={"name": "debate_wait"})
        end(client.process)
        client.process.wait(30)
        assert client.process.stderr.read() == "", how
    eventually(lambda: len(world.codex.requests) == 3, "the turns to go on")


def test_a_session_of_another_kind_is_refused(world):
    client = world.connect()
    session = client.prepare()["session_id"]
    assert "kind advocate" in client.call("debate_close", session_id=session)["error"]["message"]
    assert "no debate session" in client.call("debate_wait")["error"]["message"]
