"""The consensus debate, through the MCP server."""

import sys
import threading
from types import SimpleNamespace

import pytest

from support.replies import (
    BUG,
    INVENTED,
    answer,
    critique,
    lasting,
    objection,
    opening,
    proposal,
    ruling,
)
from support.world import GOOD_CODE, World, eventually


def test_neither_side_sees_the_other_until_both_have_written(repo):
    gate = threading.Event()
    repo.codex.script({**opening("OPENING VIEW", [INVENTED]), "gate": gate}, critique())
    client = repo.connect()

    started = client.call("debate_start", topic="Ready?", cwd=client.cwd, diff="worktree")
    assert (started["phase"], started["round"]) == ("your_turn", 0)
    sent = client.call("debate_respond", proposal="HOST VIEW", wait_seconds=0)
    assert sent.keys() == {
        "session_id",
        "phase",
        "round",
        "next",
        "independence",
        "allowance_selection",
    }

    gate.set()
    result = client.call("debate_wait")

    blind, first_round = repo.codex.requests
    assert "total // size" in blind.prompt
    assert "HOST VIEW" not in blind.everything
    assert "HOST VIEW" in first_round.prompt
    assert "<diff" not in first_round.prompt
    assert INVENTED["quote"] in first_round.prompt  # its failed check comes back to it
    assert result["outcome"] == "consensus"
    assert result["round"] == 1
    assert result["opening"] == "OPENING VIEW"


def test_a_finished_first_reading_stays_sealed_until_the_proposal(repo):
    repo.codex.script(opening("OPENING VIEW", [INVENTED]))
    client = repo.connect()
    session = client.call("debate_start", topic="Ready?", cwd=client.cwd)["session_id"]
    seen = [
        client.call("debate_wait"),
        client.call("history", cwd=client.cwd, session_id=session),
        repo.rebuttal("show", session, "--format", "html").stdout,
    ]
    assert seen[0]["usage"]["turns"] == 1
    assert "OPENING VIEW" not in str(seen)
    assert "pages.py" not in str(seen)


def test_blind_false_spends_no_turn_on_a_first_reading(repo):
    repo.codex.script(critique())
    client = repo.connect()
    client.call("debate_start", topic="Ready?", blind=False)
    assert client.call("debate_respond", proposal="Yes.")["outcome"] == "consensus"
    assert len(repo.codex.requests) == 1


@pytest.fixture(scope="module", params=["claude", "codex"])
def whole_debate(request):
    """Two rounds with a real CLI, between which the host fixes O1 and rebuts O2."""
    if sys.platform != "linux":
        pytest.skip("A world needs Linux.")
    vendor = request.param
    model = {"claude": "claude-opus-5-6", "codex": "gpt-6.3-astra"}[vendor]
    findings = [objection(evidence=[BUG]), objection("Unparsed.", "major", [INVENTED])]
    made_up = {"path": "pages.py", "line": 1, "quote": "assert size", "check": "verified"}
    answers = [answer("O1", "accept"), answer("o2", evidence=[made_up])]

    with World() as world:
        world.plant_bug()
        world.apis[vendor].script(
            critique("REVISE", *findings),
            critique("AGREE", rulings=[ruling("O1", "resolved"), ruling("O2", "withdrawn")]),
        )
        client = world.connect()
        first = client.debate(diff="worktree", vs=vendor, model=model, reasoning="xhigh")
        world.write("pages.py", GOOD_CODE)
        last = client.call("debate_respond", answers=answers)
        report = client.call("debate_close", conclusion="Round up.")["report"]

    requests = world.apis[vendor].requests
    return SimpleNamespace(
        vendor=vendor, model=model, first=first, last=last, report=report, requests=requests
    )


@pytest.mark.real_cli
def test_a_fix_and_a_rebuttal_end_in_consensus(whole_debate):
    assert whole_debate.last["outcome"] == "consensus"


@pytest.mark.real_cli
def test_the_quotations_of_both_sides_are_checked(whole_debate):
    findings = whole_debate.first["objections"]
    assert [finding["evidence"][0]["check"] for finding in findings] == ["verified", "not_found"]
    rebuttal = whole_debate.last["objections"][1]["answer"]
    assert rebuttal["evidence"][0]["check"] == "not_found"
    assert whole_debate.requests[1].prompt.count("not_found") >= 2


@pytest.mark.real_cli
def test_the_result_says_whether_the_reviewer_is_of_the_hosts_vendor(whole_debate):
    expected = {"claude": "same_vendor", "codex": "cross_vendor"}[whole_debate.vendor]
    assert whole_debate.first["independence"] == expected


@pytest.mark.real_cli
def test_each_turns_tokens_are_counted_once(whole_debate):
    # Codex counts cumulatively, and we must not.
    assert whole_debate.last["usage"]["input_tokens"] == 200


@pytest.mark.real_cli
def test_the_second_round_adds_only_what_is_new_to_the_conversation(whole_debate):
    second = whole_debate.requests[1]
    assert "Unparsed." in second.everything.replace(second.prompt, "")
    assert "+    return (total + size - 1) // size" in second.prompt
    assert "Is it right?" not in second.prompt
    assert "It is." not in second.prompt


@pytest.mark.real_cli
def test_every_round_keeps_the_chosen_model_and_effort(whole_debate):
    sent = [(request.model, request.effort) for request in whole_debate.requests]
    assert sent == [(whole_debate.model, "xhigh")] * 2


@pytest.mark.real_cli
def test_no_prompt_names_a_vendor(whole_debate):
    first, second = whole_debate.requests
    words = set((first.prompt + second.prompt).lower().split())
    assert not {"claude", "codex"} & words


@pytest.mark.real_cli
def test_the_report_tells_the_whole_debate(whole_debate):
    report = whole_debate.report
    assert report.startswith("Ready")
    assert "│ Is it right?" in report
    assert f"Reviewers: {whole_debate.vendor} ({whole_debate.model})" in report
    assert "── Round 2" in report
    assert "O1 blocker, fixed" in report
    assert "O2 major, withdrawn" in report
    assert "pages.py:3" in report
    assert "│ Round up." in report
    assert "Tokens: 200 in" in report


@pytest.mark.real_cli
def test_without_flags_the_users_own_model_and_effort_hold(world):
    world.configure_codex(top='model = "my-model"\nmodel_reasoning_effort = "high"')
    world.write("~/.claude/settings.json", {"model": "claude-sonnet-4-5"})
    for name, model in (("claude", "claude-sonnet-4-5"), ("codex", "my-model")):
        world.apis[name].script(critique())
        assert f"{name} ({model})" in world.quick("--vs", name)["report"], name
    assert (world.codex.requests[0].model, world.codex.requests[0].effort) == ("my-model", "high")


@pytest.mark.real_cli
def test_codexs_built_in_provider_works(world):
    world.write("~/.codex/config.toml", f'openai_base_url = "{world.codex.url}/v1"')
    world.env["CODEX_API_KEY"] = "made-up"
    world.codex.script(critique())
    assert world.quick("--vs", "codex")["exit"] == 0


def test_the_reviewer_of_a_codex_host_is_claude(world):
    world.claude.script(critique())
    result = world.connect("codex-mcp-client").debate()
    assert result["allowance_selection"]["selected_provider"] == "claude"
    assert (result["outcome"], result["independence"]) == ("consensus", "cross_vendor")


def test_an_incomplete_response_is_refused_and_costs_nothing(world):
    world.codex.script(
        critique("REVISE", objection(), objection("B", "major"), objection("C", "minor"))
    )
    client = world.connect()
    client.debate()
    answers = [answer("O1"), answer("O9")]
    refused = client.call("debate_respond", answers=answers)["error"]["message"]
    assert "unanswered: O2." in refused
    assert "no such objection: O9" in refused
    assert client.call("debate_wait")["phase"] == "your_turn"
    assert len(world.codex.requests) == 1


def test_a_stalemate_ends_the_debate_and_the_report_shows_both_views(world):
    world.codex.script(
        critique("REVISE", objection(), agreed=["Paging is needed."]),
        critique("REVISE", rulings=[ruling("O1", "maintained", "OPPONENT SAYS")]),
    )
    client = world.connect()
    client.debate()
    result = client.call("debate_respond", answers=[answer("O1", reason="PROPOSER SAYS")])
    assert result["outcome"] == "stalemate"
    assert "error" in client.call("debate_respond", proposal="Too late.")

    report = client.call("debate_close", conclusion="Measure it.", root_cause="No data.")["report"]
    ending = report.split("NO CONSENSUS REACHED (2 rounds)")[1]
    expected = [
        *("Points of Agreement", "Paging is needed.", "Points of Disagreement", "OPPONENT SAYS"),
        *("PROPOSER SAYS", "Root Cause of Disagreement", "No data.", "Recommendation"),
        *("Measure it.", "O1 blocker, disputed"),
    ]
    positions = [ending.index(text) for text in expected]
    assert positions == sorted(positions)


@pytest.mark.real_cli
def test_an_empty_reply_is_disagreement_and_the_next_round_asks_again(world, vendor):
    empty = {"content": [], "items": []}
    api = world.apis[vendor]
    api.script({**critique(), "when": "Please clarify"}, {**empty, "times": -1})
    client = world.connect()
    first = client.debate(vs=vendor)
    assert first["verdict"] == "DISAGREE"
    assert first["empty"] is True
    assert first["phase"] == "your_turn"
    assert client.call("debate_respond")["outcome"] == "consensus"


@pytest.mark.real_cli
@pytest.mark.parametrize(
    ("text", "verdict", "status"),
    [("Fine.\n\n**Verdict: AGREE**", "AGREE", 0), ("Do the replicas agree?", "UNKNOWN", 3)],
)
def test_prose_goes_through_the_verdict_parser(world, vendor, text, verdict, status):
    world.apis[vendor].script({"text": text})
    result = world.quick("--vs", vendor)
    assert (result["verdict"], result["exit"]) == (verdict, status)
    assert text in result["reply"]


@pytest.mark.real_cli
@pytest.mark.parametrize("absence", ["uninstall", "log_out"])
def test_the_hosts_own_vendor_stands_in_unless_vs_was_given(world, absence):
    getattr(world, absence)("codex")
    world.claude.script(critique())
    client = world.connect()

    refused = client.debate(vs="codex")
    assert refused["error"]["kind"] == "unavailable"
    assert not world.claude.requests

    result = client.debate(model="gpt-6.3-astra")
    assert (result["outcome"], result["independence"]) == ("consensus", "same_vendor")
    assert world.claude.requests[0].model.startswith("claude")
    assert any("gpt-6.3-astra" in warning for warning in result["warnings"])


def test_with_neither_cli_the_host_criticises_itself_and_it_is_labelled(repo):
    repo.uninstall("codex")
    repo.log_out("claude")
    client = repo.connect()
    asked = client.debate(diff="worktree")
    assert asked["independence"] == "self"
    assert "You review a change" in asked["persona"]
    assert "total // size" in asked["prompt"]

    own = critique("REVISE", objection(evidence=[INVENTED]))["reply"]
    finding = client.call("debate_respond", critique=own)["objections"][0]
    assert finding["evidence"][0]["check"] == "not_found"

    assert "persona" in client.call("debate_respond", answers=[answer("O1")])
    own = critique(rulings=[ruling("O1", "withdrawn")])["reply"]
    assert client.call("debate_respond", critique=own)["outcome"] == "consensus"
    assert "self-critique" in client.call("debate_close")["report"]


def test_with_neither_cli_a_terminal_has_no_model_to_criticise_itself(repo):
    repo.uninstall("codex")
    repo.log_out("claude")
    assert repo.quick()["exit"] == 3


def test_the_host_cannot_write_a_real_reviewers_critique(world):
    world.codex.script(critique("REVISE"))
    client = world.connect()
    client.debate()
    assert client.call("debate_respond", critique=critique()["reply"])["error"]["kind"] == "usage"


def test_a_proposal_is_kept_when_the_first_reading_has_failed(world):
    world.codex.script(lasting({"status": 401}, "codex"), opening(), critique())
    client = world.connect()
    session = client.call("debate_start", topic="Ready?")["session_id"]
    assert client.call("debate_wait")["error"]["kind"] == "login"
    assert client.call("debate_respond", proposal="KEEP ME")["phase"] == "failed"
    assert client.call("debate_resume", session_id=session)["outcome"] == "consensus"

    failed, first_reading, first_round = world.codex.requests[-3:]
    assert "KEEP ME" not in failed.everything
    assert "KEEP ME" not in first_reading.everything
    assert "KEEP ME" in first_round.everything


def test_an_attachment_sent_with_an_answer_can_be_quoted(world):
    world.codex.script(critique("REVISE", objection()), critique("REVISE"))
    log = world.write("~/run.log", "collected 3 items\n3 passed\n")
    client = world.connect()
    client.debate()
    quoted = {"path": "attachment:run.log", "quote": "3 passed"}
    result = client.call(
        "debate_respond", answers=[answer("O1", evidence=[quoted])], attachments=[str(log)]
    )
    assert result["objections"][0]["answer"]["evidence"] == [
        {**quoted, "line": 2, "check": "verified"}
    ]
    assert "collected 3 items" in world.codex.requests[1].prompt
    assert result["phase"] == "your_turn"


def test_without_git_a_deleted_file_is_still_said_to_be_deleted(world):
    world.uninstall("git")
    world.codex.script(critique("REVISE", objection()), critique("REVISE"))
    notes = world.write("notes.md", "The plan.\n")
    client = world.connect()
    client.debate(files=["notes.md"])
    notes.unlink()
    client.call("debate_respond", answers=[answer("O1")])
    assert "The file has been deleted." in world.codex.requests[1].prompt


def test_closing_cancels_the_running_turn(world):
    world.codex.script({**critique(), "gate": threading.Event()}, critique())
    client = world.connect()
    client.debate(wait_seconds=0)
    eventually(lambda: world.codex.requests)

    closed = client.call("debate_close", conclusion="GAVE UP")
    assert closed["phase"] == "cancelled"
    assert "outcome" not in closed
    assert "CANCELLED, NO OUTCOME" in closed["report"]
    world.await_quiet()

    resumed = world.json("resume", closed["session_id"])
    assert resumed["outcome"] == "consensus"
    assert "GAVE UP" not in resumed["report"]


@pytest.mark.real_cli
def test_in_a_terminal_debate_claude_is_the_proposer(repo):
    repo.codex.script(
        opening("OPENING VIEW"),
        critique("REVISE", objection(evidence=[BUG])),
        critique("AGREE", rulings=[ruling("O1", "accepted")]),
    )
    repo.claude.script(proposal("FIRST"), proposal("SECOND", answer("O1", "accept")))
    done = repo.rebuttal("debate", "Ready?", "--diff", "worktree")

    first, second = repo.claude.requests
    assert "OPENING VIEW" not in first.everything
    assert "OPENING VIEW" in second.prompt
    assert "Round 1: codex is ruling on the findings" in done.stderr
    assert "── Round 2" in done.stdout
    assert "agreed but not fixed" in done.stdout
    assert done.returncode == 1  # the blocker is accepted, and still there


def test_codex_takes_both_sides_when_claude_is_missing(world):
    world.uninstall("claude")
    world.codex.script(proposal(), critique())
    result = world.json("debate", "Ready?", "--no-blind")
    assert (result["exit"], result["independence"]) == (0, "same_vendor")
    assert len({request.thread for request in world.codex.requests}) == 2


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (critique("AGREE", objection(severity="minor")), 0),
        (critique("AGREE", objection(severity="major")), 1),
        (critique("REVISE"), 1),
        ({"items": []}, 3),
    ],
)
def test_the_merge_gate_asks_the_reviewer_alone(repo, reply, status):
    repo.codex.script(reply)
    result = repo.json("debate", "--quick", "--diff", "main")
    assert (result["exit"], result["outcome"]) == (status, "single_round")
    assert "First reading" in result["report"]
    assert "codex (gpt-scripted)" in result["report"]
    assert (len(repo.codex.requests), len(repo.claude.requests)) == (1, 0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "topic is empty"),
        (["x", "--rounds", "0"], "at least 1"),
        (["x", "--rounds", "21"], "at most 20"),
        (["x", "--vs", "codx"], 'Did you mean "codex"'),
        (["x", "--reasoning", "hihg"], 'Did you mean "high"'),
        (["x", "--model=--oss"], "not a model"),
        (["x", "--proposal", "nowhere.md"], "nowhere.md"),
        (["x", "--file", "../home/.gitconfig"], "outside the project"),
        (["x", "--file", "nowhere.py"], "nowhere.py"),
        (["x", "--attach", "nowhere.log"], "nowhere.log"),
        (["x", "--position", "y"], "judged"),
        (["x", "--quick", "--judge"], "no judge"),
    ],
)
def test_bad_usage_names_its_cause_and_spends_nothing(world, arguments, cause):
    done = world.rebuttal("debate", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert not world.codex.requests
    assert not world.claude.requests
