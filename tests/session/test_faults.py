"""Providers that fail, processes that die, and disks that fill."""

import json
import signal
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mocks.anthropic import rate_limit_headers
from support.replies import answer, critique, lasting, objection, ruling
from support.world import PACKAGE, eventually

pytestmark = pytest.mark.real_cli

NEVER = {"text": "too late", "gate": threading.Event()}


def fake_turns(world, script):
    """A codex that is real except for `exec`."""
    real = (world.bin / "codex").resolve()
    world.fake(
        "codex", f'[ "$1" = exec ] || exec {real} "$@"\necho x >> {world.base}/turns\n{script}'
    )


@pytest.mark.parametrize("fault", [{"status": 500}, {"text": "AGREE", "cut": True}])
def test_a_network_error_is_retried_once(world, vendor, fault):
    api, client = world.apis[vendor], world.connect()
    fault = lasting(fault, vendor)
    api.script(fault, critique("REVISE", objection(), summary="ROUND ONE"), fault, fault)
    assert client.debate(vs=vendor)["verdict"] == "REVISE"
    result = client.call("debate_respond", answers=[answer("O1")])
    assert result["phase"] == "failed"
    assert result["error"]["kind"] == "network"
    assert len(api.requests) == 3 * fault["times"] + 1

    report = client.call("debate_close")["report"]
    assert "ROUND ONE" in report
    assert result["error"]["message"] in report
    assert "CONSENSUS REACHED" not in report


@pytest.mark.parametrize(("status", "kind"), [(401, "login"), (404, "model")])
def test_lasting_errors_are_not_retried(world, vendor, status, kind):
    body = {"error": {"message": "The model `nope` does not exist", "code": "model_not_found"}}
    step = {"status": status, "times": -1, **({"body": body} if kind == "model" else {})}
    world.apis[vendor].script(step)
    result = world.quick("--vs", vendor)
    assert (result["exit"], result["error"]["kind"]) == (3, kind)
    assert [event["type"] for event in world.events(result["session_id"])].count("asked") == 1


def test_a_usage_limit_costs_one_request_and_shows_the_reset(world, vendor):
    world.subscribe(vendor)
    reset = int(time.time()) + 3600
    limit = {"error": {"type": "usage_limit_reached", "resets_at": reset, "plan_type": "plus"}}
    headers = rate_limit_headers(1, status="rejected")
    world.apis[vendor].script({"status": 429, "times": -1, "body": limit, "headers": headers})
    error = world.quick("--vs", vendor)["error"]
    assert (error["kind"], len(world.apis[vendor].requests)) == ("usage_limit", 1)
    assert {"claude": "It resets ", "codex": "try again at "}[vendor] in error["message"]


def test_the_deadline_ends_a_silent_turn(world, vendor):
    world.apis[vendor].script({**NEVER, "times": -1})
    result = world.quick("--vs", vendor, "--timeout", "2")
    assert (result["exit"], result["error"]["kind"]) == (3, "timeout")
    assert [event["type"] for event in world.events(result["session_id"])].count("asked") == 2
    world.await_quiet()


@pytest.mark.parametrize(
    ("script", "kind", "turns"),
    [
        ("""echo '{"type":"error","message":"401 Unauthorized"}'; sleep 600""", "login", 1),
        (
            """trap '' TERM; sleep 600 & while :; do echo '{"type":"item"}'; sleep .1; done""",
            "timeout",
            2,
        ),
        (
            """echo '{"type":"item.completed","item":{"type":"agent_message","text":"AGREE"}}'""",
            "provider",
            1,
        ),
        ("head -c 70000000 /dev/zero; sleep 600", "too_long", 1),
    ],
    ids=["error then hang", "endless progress", "no end of turn", "flood"],
)
def test_a_misbehaving_cli_is_ended_and_is_never_agreement(world, script, kind, turns):
    fake_turns(world, script)
    result = world.quick("--timeout", "20" if kind == "too_long" else "1")
    assert (result["exit"], result["error"]["kind"]) == (3, kind)
    assert len((world.base / "turns").read_text().split()) == turns
    world.await_quiet()


def test_our_open_stdin_does_not_hold_up_the_cli(repo, vendor):
    repo.apis[vendor].script(critique())
    with repo.start(
        "python3", PACKAGE, "debate", "--quick", "--diff", "worktree", "--vs", vendor
    ) as process:
        assert process.wait(60) == 0


@pytest.mark.parametrize("how", ["ctrl-c", "terminate", "cancel"])
def test_cancelling_ends_the_commands_that_the_cli_started(repo, how):
    repo.codex.script({"shell": "sleep 987"}, NEVER)
    process = repo.start("python3", PACKAGE, "debate", "--quick", "--diff", "HEAD")
    eventually(lambda: "sleep 987 " in repo.processes().values(), "the opponent's command")
    session = repo.json("list")["sessions"][0]["session_id"]
    if how == "cancel":
        repo.rebuttal("cancel", session[:6], check=True)
    else:
        process.send_signal(signal.SIGINT if how == "ctrl-c" else signal.SIGTERM)
    assert process.wait(60) == (3 if how == "cancel" else 130)
    repo.await_quiet()
    assert repo.json("list")["sessions"][0]["phase"] == "cancelled"


def test_a_debate_killed_in_round_two_resumes_without_paying_for_round_one(repo, vendor):
    api, client = repo.apis[vendor], repo.connect()
    api.script(
        critique("REVISE", objection()), NEVER, critique(rulings=[ruling("O1", "withdrawn")])
    )
    repo.git("add", "-A")
    session = client.debate(vs=vendor, diff="staged")["session_id"]
    client.call("debate_respond", answers=[answer("O1")], wait_seconds=0)
    eventually(lambda: len(api.requests) == 2)
    repo.kill_worker()
    repo.await_quiet()  # nobody has looked yet, so the guard did this

    status = client.call("debate_wait", wait_seconds=0)
    assert (status["phase"], status["error"]["kind"]) == ("failed", "interrupted")
    assert not list(repo.tmp.glob("rebuttal-*"))
    resumed = repo.json("resume", session[:8])
    assert resumed["exit"] == 0
    assert resumed["round"] == 2
    assert len(api.requests) == 3


def test_a_dead_worker_whose_project_is_gone_does_not_break_the_list(world):
    world.codex.script(NEVER)
    world.connect().debate(wait_seconds=0)
    eventually(lambda: world.codex.requests)
    world.kill_worker()
    world.project.rmdir()
    assert world.json("list", cwd=world.home)["sessions"][0]["phase"] == "failed"


def test_a_turn_outlives_its_server(world):
    gate = threading.Event()
    world.codex.script({**critique(), "gate": gate})
    first = world.connect()
    session = first.debate(wait_seconds=0)["session_id"]
    eventually(lambda: world.codex.requests)
    first.process.kill()
    second = world.connect()
    assert session in second.call("debate_wait")["error"]["message"]
    gate.set()
    assert second.call("debate_wait", session_id=session)["outcome"] == "consensus"
    assert len(world.codex.requests) == 1


def test_a_deleted_conversation_is_rebuilt_from_the_transcript(repo, vendor):
    api, client = repo.apis[vendor], repo.connect()
    api.script(
        critique("REVISE", objection("OLD CLAIM")), critique(rulings=[ruling("O1", "withdrawn")])
    )
    client.debate(vs=vendor, diff="worktree")
    for folder in (".claude/projects", ".codex/sessions"):
        for transcript in (repo.home / folder).rglob("*.jsonl"):
            transcript.unlink()
    result = client.call("debate_respond", answers=[answer("O1", reason="MY ANSWER")])
    assert result.get("outcome") == "consensus", result
    assert any("conversation was gone" in warning for warning in result["warnings"])
    assert all(
        text in api.requests[1].prompt
        for text in ("Is it right?", "total // size", "OLD CLAIM", "MY ANSWER")
    )


def test_a_long_prompt_arrives_whole(world, vendor):
    text = "".join(f'line {number}: naïve \\ "text"\n' for number in range(8000))
    world.apis[vendor].script(critique())
    assert len(text) > 200_000
    assert world.connect().debate(vs=vendor, proposal=text)["outcome"] == "consensus"
    assert text in world.apis[vendor].requests[0].prompt


def test_a_long_reply_gives_a_bounded_result_and_a_path(world):
    summary = "start " + "word " * 80_000 + "end"
    many = [objection(f"Claim {number}. " * 20) for number in range(200)]
    world.codex.script(critique("REVISE", *many, summary=summary))
    client = world.connect()
    result = client.debate()  # the client asserts the bound
    whole = json.loads(Path(result["full_result"]).read_text())
    assert (whole["reply"], len(whole["objections"])) == (summary, 200)
    assert "NO CONSENSUS REACHED" in Path(client.call("debate_close")["full_result"]).read_text()


def test_text_past_a_limit_is_refused_before_any_session(world):
    client = world.connect()
    for key in ("topic", "proposal", "context"):
        message = client.debate(**{key: "x" * 500_001})["error"]["message"]
        assert key in message, key
        assert "500,000" in message, key
    together = client.debate(**dict.fromkeys(("topic", "proposal", "context"), "x" * 400_000))
    assert "1,000,000" in together["error"]["message"]
    assert not world.json("list")["sessions"]


def test_a_turn_past_turns_at_once_is_refused_before_any_session(world):
    world.settings(turns_at_once=1)
    world.codex.script(NEVER)
    client = world.connect()
    client.debate(wait_seconds=0)
    assert "turns_at_once" in client.debate()["error"]["message"]
    assert len(world.json("list")["sessions"]) == 1


def test_twenty_sessions_at_once_are_not_mixed_up(world):
    world.subscribe("codex")
    world.settings(allowance_timeout_seconds=100, allowance_cache_seconds=110)  # a busy machine

    def echo(request):
        return critique(summary=request.prompt.split("\n")[1])

    world.codex.script({"play": echo, "times": -1})
    with ThreadPoolExecutor(20) as pool:
        results = list(pool.map(lambda number: world.quick(topic=f"topic {number}"), range(20)))
    assert [result.get("reply", result) for result in results] == [
        f"topic {number}" for number in range(20)
    ]
    assert len({s["session_id"] for s in world.json("list")["sessions"]}) == 20
    assert sum(path.endswith("/usage") for path in world.codex.paths) == 1


@pytest.mark.parametrize("damage", ["garbage", "truncated", "newer", "foreign"])
def test_an_unusable_database_is_named_and_left_alone(world, damage):
    world.codex.script(critique())
    world.quick()
    world.await_quiet()
    world.rebuttal("list")
    path = world.state / "rebuttal.db"
    if damage in ("garbage", "truncated"):
        path.write_bytes(
            b"not a database" * 500 if damage == "garbage" else path.read_bytes()[:5000]
        )
    else:
        connection = sqlite3.connect(path)
        connection.execute(f"PRAGMA user_version = {99 if damage == 'newer' else 0}")
        connection.close()
    before = path.read_bytes()

    cause = "newer release" if damage == "newer" else "damaged"
    results = {
        "debate": world.quick(),
        "list": world.json("list"),
        "prune": world.json("prune", "--all"),
    }
    for command, result in results.items():
        assert (result["exit"], result["error"]["kind"]) == (3, "storage"), command
        assert cause in result["error"]["message"], command
    assert path.read_bytes() == before


def test_a_full_disk_gives_a_clear_error_and_loses_nothing(world):
    world.codex.script(critique())
    kept = world.quick()["session_id"]
    world.await_quiet()
    world.write("big.md", "word " * 45_000)
    command = f"trap '' XFSZ; ulimit -f 200; python3 {PACKAGE} debate x --quick --proposal big.md"
    done = world.run("sh", "-c", command)  # writes past 100 KB fail
    assert done.returncode == 3
    assert "disk has space" in done.stderr
    assert "Traceback" not in done.stderr
    assert [(s["session_id"], s["phase"]) for s in world.json("list")["sessions"]] == [
        (kept, "done")
    ]


def test_the_state_is_private_to_the_user(world):
    world.codex.script(critique())
    world.quick()
    world.await_quiet()
    assert {path.stat().st_mode & 0o077 for path in (world.state, *world.state.rglob("*"))} == {0}
