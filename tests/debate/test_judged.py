"""Advocate, critic and judge."""

import sys
from types import SimpleNamespace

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
from support.world import World


@pytest.fixture(scope="module")
def judged():
    """A debate between the real CLIs, whose judge names a focus in round 1 and decides in 2."""
    if sys.platform != "linux":
        pytest.skip("A world needs Linux.")
    with World() as world:
        world.plant_bug()
        world.claude.script(
            advocacy("CLAIM ONE", argument="PRIVATE ARGUMENT", evidence=[INVENTED]),
            advocacy("CLAIM TWO"),
        )
        world.codex.script(
            criticism("OBJECTION ONE", evidence=[BUG]),
            judgement(focus="THE FOCUS"),
            criticism("word " * 300),
            judgement("Round up.", "critic"),
        )
        result = world.json(
            "debate", "Ready?", "--judge", "--position", "Ship it.", "--diff", "worktree"
        )
    return SimpleNamespace(
        result=result, to_claude=world.claude.requests, to_codex=world.codex.requests
    )


@pytest.mark.real_cli
def test_the_debate_goes_on_until_the_judge_decides(judged):
    assert judged.result["exit"] == 0
    assert judged.result["outcome"] == "resolved"
    assert judged.result["round"] == 2

    log = judged.result["debate_log"]
    assert [entry["role"] for entry in log] == ["advocate", "critic", "judge"] * 2
    assert log[2] == {"role": "judge", "verdict": "unresolved", "focus": "THE FOCUS"}
    assert log[5] == {
        "role": "judge",
        "verdict": "resolved",
        "conclusion": "Round up.",
        "prevailing_side": "critic",
    }


@pytest.mark.real_cli
def test_the_quotations_of_both_sides_are_checked(judged):
    advocate, critic = judged.result["debate_log"][:2]
    assert advocate["evidence"][0]["check"] == "not_found"
    assert critic["evidence"][0]["check"] == "verified"


@pytest.mark.real_cli
def test_a_long_criticism_is_cut(judged):
    second_criticism = judged.result["debate_log"][4]
    assert second_criticism["cut"]
    assert len(second_criticism["objections"][0].split()) == 199


@pytest.mark.real_cli
def test_the_advocate_hears_its_position_and_then_the_critic_and_the_judges_focus(judged):
    assert "Ship it." in judged.to_claude[0].prompt
    assert "THE FOCUS" in judged.to_claude[1].prompt
    assert "OBJECTION ONE" in judged.to_claude[1].prompt


@pytest.mark.real_cli
def test_the_critic_keeps_its_conversation_while_each_judge_starts_afresh(judged):
    critic, judge, critic_again, judge_again = judged.to_codex
    assert critic.thread == critic_again.thread
    assert len({critic.thread, judge.thread, judge_again.thread}) == 3


@pytest.mark.real_cli
def test_the_advocates_long_argument_is_for_the_report_alone(judged):
    assert all("PRIVATE ARGUMENT" not in request.everything for request in judged.to_codex)
    assert "PRIVATE ARGUMENT" in judged.result["report"]


@pytest.mark.real_cli
def test_the_judge_reads_earlier_claims_without_the_vendors_names(judged):
    prompt = judged.to_codex[-1].prompt
    assert "CLAIM ONE" in prompt
    for name in ("claude", "codex", "gpt"):
        assert name not in prompt.lower(), name


@pytest.mark.real_cli
def test_the_report_names_the_model_in_each_role(judged):
    report = judged.result["report"]
    assert "Advocate: claude (claude-" in report
    assert "Critic: codex (gpt-" in report
    assert "Judge: codex (gpt-" in report


def test_at_the_round_limit_no_winner_is_made_up(world):
    world.claude.script({**advocacy("Yes."), "times": -1})
    world.codex.script(
        {**criticism("No."), "system": "You are the critic", "times": -1},
        {**judgement(focus="More.", side="advocate"), "times": -1},
    )
    result = world.connect().call("debate_start", topic="Which?", judge=True, wait_seconds=110)
    assert (result["outcome"], result["round"]) == ("unresolved", 3)
    assert "prevailing_side" not in str(result)
    to_judges = world.codex.requests[1::2]
    assert ["must decide" in request.prompt for request in to_judges] == [False, False, True]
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
def test_every_role_is_routed_by_allowance(world):
    world.subscribe("codex")
    world.codex.used = (100, 0)
    world.claude.script(advocacy("Yes."), criticism("No."), judgement("Yes.", "advocate"))
    result = world.json("debate", "Which?", "--judge")
    assert result["exit"] == 0
    assert result["independence"] == "same_vendor"
    assert world.codex.requests == []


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
    ended = client.call("debate_respond", proposal="Changed.", answers=answers)
    assert ended["outcome"] == "no_consensus"
    client.call("debate_close", conclusion="Ask a judge.")

    result = repo.json("resume", session, "--judge")
    assert (result["outcome"], result["exit"]) == ("resolved", 1)
    assert [o["status"] for o in result["objections"]] == ["open", "withdrawn", "open"]
    assert "The judge did not rule on O3." in result["warnings"]

    judge = repo.codex.requests[2]
    assert judge.thread != repo.codex.requests[0].thread
    assert all(text in judge.prompt for text in ("DEFENCE O2", "not_found", "Changed."))

    # A decision is not bought twice.
    client.call("debate_resume", session_id=session, judge=True)
    assert len(repo.codex.requests) == 3


def test_a_consensus_does_not_go_to_the_judge(world):
    world.codex.script(critique())
    session = world.connect().debate()["session_id"]
    assert world.json("resume", session, "--judge")["exit"] == 2
