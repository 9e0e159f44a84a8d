"""What released versions stored. The files in tests/data are never rewritten."""

import json
import sqlite3

import pytest

from support.replies import answer, critique, objection, ruling
from support.reviews import FIXED_CODE, RESOLVES_IT, ledger, review
from support.world import ROOT

DEBATE = "cc61d5fb-c3d0-4296-aed9-0682936fa1b0"
STORED_BASE = "d9587aaf9836310208197e8a0d6746b073ea9f0c"
FORMAT_TWO_BASE = "d7478c53f1c4f6fe6535d6f237a5999591231233"


def restore(world, number, *then):
    """The stored events, by session, once the database is in place and `then` has been run."""
    world.state.mkdir(parents=True)
    script = (ROOT / f"tests/data/format-{number}.sql").read_text()
    database = sqlite3.connect(world.state / "rebuttal.db")
    database.executescript(
        script.replace('"/project"', json.dumps(str(world.project))) + ";".join(then)
    )
    events = {}
    for session, kind, at, data in database.execute(
        "SELECT session, type, at, data FROM events ORDER BY number"
    ):
        events.setdefault(session, []).append({"type": kind, "at": at, "data": json.loads(data)})
    database.close()
    return events


@pytest.mark.parametrize("number", [1, 2])
def test_a_database_opens_whole(world, number):
    stored = restore(world, number)
    sessions = {session["kind"]: session for session in world.json("list")["sessions"]}
    assert {kind: s["outcome"] or s["phase"] for kind, s in sessions.items()} == {
        "debate": "consensus",
        "judged": "resolved",
        "advocate": "your_turn",
        "plan": "your_turn",
        "question": "done",
    }

    for session_id, events in stored.items():
        assert world.events(session_id) == events, session_id
        for form in ("text", "md", "html"):
            report = world.rebuttal("show", session_id, "--format", form, check=True).stdout
            assert "Is it right?" in report, f"{session_id} as {form}"

    result = world.connect().call("debate_close", session_id=sessions["debate"]["session_id"])
    expected = {1: ["withdrawn"], 2: ["accepted", "dismissed"]}[number]
    assert [finding["status"] for finding in result["objections"]] == expected


def test_a_format_three_database_opens_whole_though_its_frozen_trees_are_gone(world):
    stored = restore(world, 3)
    sessions = world.json("list")["sessions"]
    assert {session["session_id"] for session in sessions} == stored.keys()
    for session_id, events in stored.items():
        assert world.events(session_id) == events, session_id
        for form in ("text", "md", "html"):
            world.rebuttal("show", session_id, "--format", form, check=True)

    reviews = [session["session_id"] for session in sessions if session.get("readiness")]
    second, first = (world.rebuttal("show", session_id).stdout for session_id in reviews)
    assert "holds  true" in first
    assert "Not ready" in second
    assert "reproduced, still stands" in second
    assert "Dismissed: O2" in second
    assert "Count the pages." in second


def test_a_format_one_debate_keeps_the_exit_status_that_it_had(world):
    restore(world, 1)  # as a review, its AGREE would lack change_is_ready
    result = world.json("resume", DEBATE)
    assert result["exit"] == 0
    assert "readiness" not in result


@pytest.mark.real_cli
@pytest.mark.parametrize("had_finished", [True, False])
def test_a_format_one_turn_that_was_in_flight_is_taken_up(repo, had_finished):
    base = f"replace(data, '{STORED_BASE}', '{repo.git('rev-parse', 'HEAD')}')"
    restore(
        repo,
        1,
        "DELETE FROM events WHERE number BETWEEN 10 AND 17",
        f"UPDATE events SET data = {base}",
    )

    reply = {
        k: v for k, v in critique("REVISE", objection())["reply"].items() if k != "change_is_ready"
    }
    stream = [
        {"type": "item.completed", "item": {"type": "agent_message", "text": json.dumps(reply)}},
    ]
    steps = [critique(rulings=[ruling("O1", "withdrawn")])]
    if had_finished:
        stream.append({"type": "turn.completed", "usage": {"input_tokens": 200}})
    else:
        steps.insert(0, {"reply": reply})
    turn_folder = f"~/.local/state/rebuttal/sessions/{DEBATE}/turn"
    repo.write(f"{turn_folder}/stdin", "")
    repo.write(f"{turn_folder}/stdout", "".join(json.dumps(event) + "\n" for event in stream))
    repo.codex.script(*steps)

    client = repo.connect()
    assert client.call("debate_resume", session_id=DEBATE)["objections"][0]["id"] == "O1"
    assert len(repo.codex.requests) == (0 if had_finished else 1)
    assert client.call("debate_respond", answers=[answer("O1")])["outcome"] == "consensus"


@pytest.fixture
def format_two(repo):
    """The stored review is this repository's own: O1 stands, and O2 was dismissed."""
    base, root = repo.git("rev-parse", "HEAD"), str(repo.project)
    project, subject = (text.encode().hex() for text in (root, f"review\n{root}\nmain"))
    restore(
        repo,
        2,
        f"UPDATE events SET data = replace(data, '{FORMAT_TWO_BASE}', '{base}')",
        f"UPDATE sessions SET project = X'{project}', subject = X'{subject}' WHERE kind = 'debate'",
    )
    return repo


def test_a_format_two_review_is_remembered_by_the_next(format_two):
    result = review(format_two, RESOLVES_IT)
    assert (result["exit"], ledger(result)) == (1, [("O1", "accepted"), ("O2", "dismissed")])
    format_two.write("pages.py", FIXED_CODE)
    assert ledger(review(format_two, RESOLVES_IT))[0] == ("O1", "resolved")


def test_a_format_two_review_can_be_verified(format_two):
    format_two.git("stash")
    assert format_two.json("verify")["exit"] == 3
    format_two.git("stash", "pop")
    assert format_two.json("verify")["failing"] == ["O1"]
    format_two.write("pages.py", FIXED_CODE)
    assert format_two.json("verify")["passed"]


def test_a_format_two_review_names_no_tree_and_so_is_no_status(format_two):
    result = format_two.json("status")
    assert (result["exit"], result["snapshot"]["id"]) == (3, None)


def test_a_format_one_debate_can_be_verified(repo):
    base = f"replace(data, '{STORED_BASE}', '{repo.git('rev-parse', 'HEAD')}')"
    standing = f"""replace({base}, '"status": "withdrawn"', '"status": "open"')"""
    restore(repo, 1, f"UPDATE events SET data = {standing}")
    result = repo.json("verify", DEBATE)
    assert (result["exit"], result["unverified"]) == (3, ["O1"])  # Format 1 had no scripts.
