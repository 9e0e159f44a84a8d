"""Advocate, critic and judge."""

import pytest

from support.replies import (
    BUG,
    INVENTED,
    advocacy,
    answer,
    criticism,
    critique,
    judgement,
    objection,
    ruling,
)


@pytest.mark.real_cli
def test_the_judges_focus_reaches_the_advocate_and_the_next_round_resolves(repo):
    repo.claude.script(
        advocacy("CLAIM ONE", argument="PRIVATE ARGUMENT", evidence=[INVENTED]),
        advocacy("CLAIM TWO"),
    )
    repo.codex.script(
        criticism("OBJECTION ONE", evidence=[BUG]),
        judgement(focus="THE FOCUS"),
        criticism("word " * 300),
        judgement("Round up.", "critic"),
    )
    result = repo.json(
        "debate", "Ready?", "--judge", "--position", "Ship it.", "--diff", "worktree"
    )

    assert (result["exit"], result["outcome"], result["round"]) == (0, "resolved", 2)
    log = result["debate_log"]
    assert [entry["role"] for entry in log] == ["advocate", "critic", "judge"] * 2
    assert [log[0]["evidence"][0]["check"], log[1]["evidence"][0]["check"]] == [
        "not_found",
        "verified",
    ]
    assert log[2] == {"role": "judge", "verdict": "unresolved", "focus": "THE FOCUS"}
    assert log[4]["cut"]
    assert len(log[4]["objections"][0].split()) == 199
    assert log[5] == {
        "role": "judge",
        "verdict": "resolved",
        "conclusion": "Round up.",
        "prevailing_side": "critic",
    }

    assert "Ship it." in repo.claude.requests[0].prompt
    assert "THE FOCUS" in repo.claude.requests[1].prompt
    assert "OBJECTION ONE" in repo.claude.requests[1].prompt
    critic, judge, critic_again, judge_again = repo.codex.requests
    assert critic.thread == critic_again.thread
    assert len({critic.thread, judge.thread, judge_again.thread}) == 3
    assert all("PRIVATE ARGUMENT" not in request.everything for request in repo.codex.requests)
    assert "CLAIM ONE" in judge_again.prompt
    assert not any(name in judge_again.prompt.lower() for name in ("claude", "codex", "gpt"))
    for text in (
        "Advocate: claude (claude-",
        "Critic: codex (gpt-",
        "Judge: codex (gpt-",
        "PRIVATE ARGUMENT",
    ):
        assert text in result["report"]


def test_at_the_round_limit_no_winner_is_made_up(world):
    world.claude.script({**advocacy("Yes."), "times": -1})
    world.codex.script(
        {**criticism("No."), "system": "You are the critic", "times": -1},
        {**judgement(focus="More.", side="advocate"), "times": -1},
    )
    result = world.connect().call("debate_start", topic="Which?", judge=True, wait_seconds=110)
    assert (result["outcome"], result["round"]) == ("unresolved", 3)
    assert "prevailing_side" not in str(result)
    assert ["must decide" in request.prompt for request in world.codex.requests[1::2]] == [
        False,
        False,
        True,
    ]
    assert world.rebuttal("resume", result["session_id"]).returncode == 1


def test_vs_names_the_critic_and_the_advocate_takes_the_other_vendor(world):
    world.codex.script(advocacy("Yes."))
    world.claude.script(criticism("No."), judgement("Yes.", "advocate"))
    result = world.json(
        "debate", "Which?", "--judge", "--vs", "claude", "--model", "claude-sonnet-4-5"
    )
    assert (result["exit"], result["independence"]) == (0, "cross_vendor")
    assert [request.model for request in world.claude.requests] == ["claude-sonnet-4-5"] * 2
    assert world.codex.requests[0].model.startswith("gpt")


@pytest.mark.real_cli
def test_every_seat_is_routed_by_allowance(world):
    world.subscribe("codex")
    world.codex.used = (100, 0)
    world.claude.script(advocacy("Yes."), criticism("No."), judgement("Yes.", "advocate"))
    result = world.json("debate", "Which?", "--judge")
    assert (result["exit"], result["independence"], world.codex.requests) == (0, "same_vendor", [])


@pytest.mark.parametrize("steps", [[{"items": []}], [criticism("No."), {"text": "Resolved: yes."}]])
def test_a_silent_critic_or_an_unreadable_judge_decides_nothing(world, steps):
    world.claude.script(advocacy("Yes."))
    world.codex.script(*steps)
    result = world.json("debate", "Which?", "--judge", "--rounds", "1")
    assert result["exit"] == 3
    assert result.get("outcome") != "resolved"


def test_what_is_open_after_no_consensus_goes_to_a_fresh_judge(repo):
    raised = [
        objection(evidence=[BUG]),
        objection("Unparsed.", "major", [INVENTED]),
        objection("Slow.", "major"),
    ]
    repo.codex.script(
        critique("REVISE", *raised),
        critique("REVISE"),
        judgement(
            "Fix O1.", "critic", rulings=[ruling("O1", "maintained"), ruling("O2", "withdrawn")]
        ),
    )
    client = repo.connect()
    session = client.debate(diff="worktree", rounds=2)["session_id"]
    answers = [answer(number, reason=f"DEFENCE {number}") for number in ("O1", "O2", "O3")]
    assert (
        client.call("debate_respond", proposal="Changed.", answers=answers)["outcome"]
        == "no_consensus"
    )
    client.call("debate_close", conclusion="Ask a judge.")

    result = repo.json("resume", session, "--judge")
    assert (result["outcome"], result["exit"]) == ("resolved", 1)
    assert [o["status"] for o in result["objections"]] == ["open", "withdrawn", "open"]
    assert "The judge did not rule on O3." in result["warnings"]
    judge = repo.codex.requests[2]
    assert judge.thread != repo.codex.requests[0].thread
    assert all(text in judge.prompt for text in ("DEFENCE O2", "not_found", "Changed."))
    client.call("debate_resume", session_id=session, judge=True)
    assert len(repo.codex.requests) == 3  # a decision is not bought twice


def test_a_consensus_does_not_go_to_the_judge(world):
    world.codex.script(critique())
    session = world.connect().debate()["session_id"]
    assert world.json("resume", session, "--judge")["exit"] == 2
