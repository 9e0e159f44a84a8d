"""The rules of a review, as tables of logs and moves."""

import json

import pytest

from rebuttal.model.events import Recalled
from rebuttal.model.findings import Finding
from rebuttal.model.material import Omission
from support.replies import (
    BUG,
    INVENTED,
    answer,
    critique,
    judgement,
    objection,
    opening,
    proposal,
    ruling,
)
from support.table import Table

CLEAN, BLOCKER = opening(ready=True), objection(evidence=[BUG])
FOUND, MINOR = opening(objections=[BLOCKER]), objection("A nit.", "minor")
PROSE = {"text": "VERDICT: AGREE"}
TWO_PARTS = (("pages.py",), ("other.py",))


def rule(verdict, decision, number="O1", **more):
    return critique(verdict, rulings=[ruling(number, decision, **more)])


def after_round_one(found=FOUND, **options):
    """The opponent stands by its opening, and it is the host's turn."""
    return Table(**options).model(found).host(findings=[]).model(critique("REVISE"))


def disputed(verdict="AGREE"):
    """The opponent doubts the host's blocker."""
    return Table().model(CLEAN).host(findings=[BLOCKER]).model(rule(verdict, "disputed"))


def framed(words, step, **strays):
    return {"text": f"{words}\n{json.dumps({**step['reply'], **strays})}"}


def ending(table):
    return table.due, table.readiness, table.statuses, table.turns


ACCEPT, REBUT, FIX = answer("O1", "accept"), answer("O1"), {"changed": ["pages.py"]}
OVERRULED = [ruling("O1", "withdrawn")]
CASES = {
    "clean: one turn": (
        lambda: Table().model(CLEAN).host(findings=[]),
        ("consensus", "ready", [], 1),
    ),
    "clean, with the host first": (
        lambda: Table().host(findings=[MINOR]).model(opening(objections=[], ready=True)),
        ("consensus", "ready", ["open"], 1),
    ),
    "a host that says nothing of findings takes the turns it always took": (
        lambda: Table().model(CLEAN).host("Fine."),
        (["opponent 1"], "ready", [], 1),
    ),
    "a file changed after the opening": (
        lambda: Table().model(CLEAN).host(findings=[], **FIX),
        (["opponent 1"], "incomplete", [], 1),
    ),
    "an opening that is not ready, with no finding": (
        lambda: Table().model(opening()).host(findings=[]),
        (["opponent 1"], "not_ready", [], 1),
    ),
    "only the host finds it, and AGREE accepts it": (
        lambda: Table().model(CLEAN).host(findings=[BLOCKER]).model(critique()),
        ("consensus", "not_ready", ["accepted"], 2),
    ),
    "only the opening finds it, and AGREE does not close it": (
        lambda: Table().model(FOUND).host(findings=[]).model(critique()),
        ("answers", "not_ready", ["open"], 2),
    ),
    "the host accepts all: no further turn": (
        lambda: after_round_one().host("", ACCEPT),
        ("consensus", "not_ready", ["accepted"], 2),
    ),
    "it accepts, with a new proposal": (
        lambda: after_round_one().host("New.", ACCEPT),
        (["opponent 1"], "not_ready", ["open"], 2),
    ),
    "it accepts, and finds more": (
        lambda: after_round_one().host("", ACCEPT, findings=[objection("More.")]),
        (["opponent 1"], "not_ready", ["open", "open"], 2),
    ),
    "it accepts and fixes": (
        lambda: after_round_one().host("", ACCEPT, **FIX).model(rule("AGREE", "resolved")),
        ("consensus", "ready", ["resolved"], 3),
    ),
    "resolved, though nothing changed": (
        lambda: after_round_one().host("New.", ACCEPT).model(rule("AGREE", "resolved")),
        ("consensus", "not_ready", ["accepted"], 3),
    ),
    "resolved before anyone answered or changed anything": (
        lambda: Table().model(FOUND).host(findings=[]).model(rule("AGREE", "resolved")),
        ("answers", "not_ready", ["open"], 2),
    ),
    "rebutted and withdrawn": (
        lambda: after_round_one().host("", REBUT).model(rule("AGREE", "withdrawn")),
        ("consensus", "ready", ["withdrawn"], 3),
    ),
    "the opponent cannot withdraw the host's finding": (
        lambda: Table().model(CLEAN).host(findings=[BLOCKER]).model(rule("AGREE", "withdrawn")),
        ("answers", "not_ready", ["open"], 2),
    ),
    "the host withdraws its own": (
        lambda: (
            Table()
            .model(CLEAN)
            .host(findings=[BLOCKER])
            .model(rule("AGREE", "disputed"))
            .host("", answer("O1", "withdraw"))
        ),
        ("consensus", "ready", ["withdrawn"], 2),
    ),
    "one of two raisers withdraws": (
        lambda: Table().model(FOUND).host(findings=[BLOCKER]).model(rule("AGREE", "withdrawn")),
        ("answers", "not_ready", ["open"], 2),
    ),
    "AGREE that the change is not ready": (
        lambda: Table(quick=True, blind=False).host("Fine.").model(critique(ready=False)),
        ("single_round", "not_ready", [], 1),
    ),
    "an unread file": (
        lambda: Table(unread=(Omission("big.py", "too large"),)).model(CLEAN).host(findings=[]),
        ("consensus", "incomplete", [], 1),
    ),
    "a reviewer that could read nothing": (
        lambda: Table().model(CLEAN, could_read=False).host(findings=[]),
        ("consensus", "incomplete", [], 1),
    ),
    "prose, restated": (
        lambda: Table(quick=True, blind=False).host("Fine.").model(PROSE).model(critique()),
        ("single_round", "ready", [], 2),
    ),
    "prose twice": (
        lambda: Table().host(findings=[]).model(PROSE).model(PROSE),
        ("no_consensus", "incomplete", [], 2),
    ),
    "a reply to restate keeps its objections": (
        lambda: (
            Table(quick=True, blind=False)
            .host("Fine.")
            .model({"reply": {**critique("REVISE", BLOCKER)["reply"], "x": "y"}})
            .model(critique())
        ),
        ("single_round", "not_ready", ["open"], 2),
    ),
    "an empty reply": (
        lambda: Table(quick=True, blind=False).host("Fine.").model({"text": ""}),
        ("single_round", "incomplete", [], 1),
    ),
    "a terminal whose two reviews find the same": (
        lambda: (
            Table(host_seat="cli")
            .model(proposal(findings=[BLOCKER]))
            .model(FOUND)
            .model(critique("REVISE"))
        ),
        ("consensus", "not_ready", ["accepted"], 3),
    ),
    "a terminal's proposer that gives only prose": (
        lambda: Table(host_seat="cli").model(PROSE).model(PROSE).model(CLEAN).model(critique()),
        ("consensus", "incomplete", [], 4),
    ),
    "dissent lapses with its findings": (
        lambda: after_round_one().dismiss("O1"),
        ("answers", "ready", ["dismissed"], 2),
    ),
    "dissent that came with none does not": (
        lambda: after_round_one(opening(objections=[MINOR])).dismiss("O1"),
        ("answers", "not_ready", ["dismissed"], 2),
    ),
    "a judge overrules": (
        lambda: (
            after_round_one()
            .to_judge()
            .model(judgement("No.", rulings=[ruling("O1", "withdrawn")]))
        ),
        ("resolved", "ready", ["withdrawn"], 3),
    ),
    "a judge who does not decide": (
        lambda: after_round_one().to_judge().model(judgement(rulings=[ruling("O1", "withdrawn")])),
        ("unresolved", "not_ready", ["withdrawn"], 3),
    ),
    "nor does one pass a review that nothing else holds up": (
        lambda: disputed().to_judge().model(judgement(rulings=OVERRULED)),
        ("unresolved", "incomplete", ["withdrawn"], 3),
    ),
    "a judge's reply with more than the schema holds": (
        lambda: disputed().to_judge().model(framed("", judgement("No.", rulings=OVERRULED), x="!")),
        ("unresolved", "not_ready", ["open"], 3),
    ),
    "a judge's reply with words around it": (
        lambda: (
            disputed().to_judge().model(framed("O1 stands.", judgement("No.", rulings=OVERRULED)))
        ),
        ("unresolved", "not_ready", ["open"], 3),
    ),
    "a ready opening that is only handed over": (
        lambda: Table().model(framed("Here is my review:", CLEAN)).host(findings=[]),
        ("consensus", "ready", [], 1),
    ),
    "a ready opening under a warning": (
        lambda: Table().model(framed("My advice is do not merge.", CLEAN)).host(findings=[]),
        (["opponent 1"], "incomplete", [], 1),
    ),
    "a ready opening with a stray false": (
        lambda: Table().model(framed("", CLEAN, safe_to_merge=False)).host(findings=[]),
        (["opponent 1"], "incomplete", [], 1),
    ),
    "dissent does not lapse with a finding that the dissenter disputed": (
        lambda: disputed("DISAGREE").dismiss("O1"),
        ("answers", "not_ready", ["dismissed"], 2),
    ),
    "of two rulings on one finding, the stricter holds": (
        lambda: (
            after_round_one()
            .host("", ACCEPT, **FIX)
            .model(critique(rulings=[ruling("O1", "accepted"), ruling("O1", "resolved")]))
        ),
        ("consensus", "not_ready", ["accepted"], 3),
    ),
    "the host rebuts what the opponent made of its nit": (
        lambda: (
            Table()
            .model(opening())
            .host(findings=[MINOR])
            .model(critique("REVISE", objection(same_as="O1")))
            .host("", REBUT)
        ),
        (["opponent 1"], "not_ready", ["open"], 2),
    ),
    "the host rebuts a finding that it withdrew and the opponent revived": (
        lambda: (
            disputed("REVISE")
            .host("New.", answer("O1", "withdraw"))
            .model(critique("REVISE", objection("Another angle.", same_as="O1")))
            .host("", REBUT)
        ),
        (["opponent 1"], "not_ready", ["open"], 3),
    ),
    "a finding whose file went unread is not resolved": (
        lambda: (
            after_round_one(parts=(("other.py",),), unread=(Omission("pages.py", "too large"),))
            .host("", ACCEPT, changed=["other.py"])
            .model(rule("AGREE", "resolved"))
        ),
        ("consensus", "not_ready", ["accepted"], 3),
    ),
}


@pytest.mark.parametrize(("play", "expected"), CASES.values(), ids=CASES)
def test_review(play, expected):
    assert ending(play()) == expected


def test_the_two_first_views_of_a_terminal_are_asked_together_and_blind():
    table = Table(host_seat="cli")
    assert table.due == ["proposer 1", "opponent 1"]
    assert "last page" not in table.model(FOUND, 1).prompt()


@pytest.mark.parametrize(
    "reply",
    [
        critique("REVISE", objection("In my words.", "blocker", same_as="o2")),
        rule("REVISE", "maintained", same_as="O2"),
    ],
)
def test_same_as_keeps_the_higher_severity_and_both_names(reply):
    own = objection("In my words.", "blocker")
    table = (
        Table().model(opening(objections=[own])).host(findings=[objection("In theirs.", "minor")])
    )
    (joined,) = table.model(reply).debate.ledger
    assert joined.id == "O1"
    assert joined.severity == "blocker"
    assert joined.raised_by == ("proposer", "opponent")
    assert {joined.claim, *joined.other_claims} == {"In my words.", "In theirs."}
    assert table.host("", findings=[objection("New.")]).debate.ledger[-1].id == "O3"


def test_a_script_that_still_fails_keeps_a_finding_from_being_resolved():
    table = after_round_one(opening(objections=[objection(reproduction="exit 20")]))
    assert '"status": "reproduced"' in table.host("", ACCEPT, **FIX).prompt()
    assert table.model(rule("REVISE", "resolved")).statuses == ["accepted"]

    table.exits["exit 20"] = 0
    table.host("", **FIX)
    assert (table.statuses, table.debate.ledger[0].proof.status) == (["accepted"], "fixed")
    assert table.model(rule("REVISE", "resolved")).statuses == ["resolved"]

    table.exits["exit 20"] = 20
    assert table.host("", **FIX).statuses == ["open"]


@pytest.mark.parametrize(
    ("script", "expected"),
    [("exit 0", "consensus"), ("exit 20 # too", "answers"), ("exit 127", "answers")],
)
def test_a_mended_script_runs_before_the_end_and_earns_no_turn(script, expected):
    table = after_round_one(opening(objections=[objection(reproduction="exit 20")]))
    table.host("", ACCEPT, **FIX).model(rule("AGREE", "resolved", reproduction=script))
    assert (table.due, table.turns) == (expected, 3)
    assert table.debate.ledger[0].proof.status != "fixed"  # it is not the same script


def test_only_its_raiser_may_mend_a_script():
    table = after_round_one(opening(objections=[objection(reproduction="exit 20")]))
    table.host("", answer("O1", reproduction="exit 0"))
    assert table.debate.ledger[0].reproduction == "exit 20"


@pytest.mark.parametrize(("script", "kept"), [("exit 20", "exit 20"), ("exit 127", "exit 0")])
def test_a_fellow_raiser_replaces_only_a_script_that_does_not_work(script, kept):
    table = Table().model(opening(objections=[{**BLOCKER, "reproduction": script}]))
    table.host(findings=[BLOCKER]).model(critique("REVISE"))
    table.host("", answer("O1", "accept", reproduction="exit 0"), **FIX)
    assert table.debate.ledger[0].reproduction == kept


@pytest.mark.parametrize(
    "places",
    [
        ([{**BUG, "line": None}], [{**INVENTED, "line": None}]),
        ([BUG, INVENTED], [BUG, {**INVENTED, "path": "other.py"}]),
    ],
)
def test_the_same_words_about_other_code_are_another_finding(places):
    found = opening(objections=[objection(evidence=evidence) for evidence in places])
    assert Table().model(found).statuses == ["open", "open"]


def test_one_part_cannot_take_another_parts_blocker_with_it():
    table = Table(TWO_PARTS).model(opening(objections=[MINOR])).model(opening()).host(findings=[])
    table.model(critique("REVISE", objection(same_as="O1")), 1).model(rule("AGREE", "withdrawn"))
    assert (table.statuses, table.readiness) == (["withdrawn", "open"], "not_ready")


@pytest.mark.parametrize("first", [0, 1])
def test_the_order_in_which_a_panel_answers_decides_nothing(first):
    table = Table(vs="a,b").model(CLEAN).model(CLEAN).host(findings=[BLOCKER])
    table.model(critique("REVISE")).model(critique("REVISE")).host("", **FIX)
    replies = [rule("AGREE", "resolved"), critique()]
    assert table.model(replies[first], first).model(replies[1 - first]).statuses == ["accepted"]


def test_parts_are_read_side_by_side_and_later_only_where_they_are_concerned():
    table = Table(TWO_PARTS)
    assert table.due == ["opponent 1", "opponent 2"]
    assert ["other.py in" in table.prompt(index) for index in (0, 1)] == [False, True]

    table.model(FOUND).model(CLEAN).host(findings=[])
    assert table.due == ["opponent 1"]

    table.model(critique("REVISE")).host("", ACCEPT, changed=["pages.py", "other.py"])
    assert table.due == ["opponent 1", "opponent 2"]
    assert table.model(rule("AGREE", "resolved")).readiness == "incomplete"
    assert ending(table.model(critique())) == ("consensus", "ready", ["resolved"], 5)


def test_the_hosts_finding_goes_to_the_part_that_holds_its_file():
    there = objection(evidence=[{**BUG, "path": "other.py"}])
    assert Table(TWO_PARTS).model(CLEAN).model(CLEAN).host(findings=[there]).due == ["opponent 2"]


def test_a_panel_does_not_vote_and_its_members_read_unseen_by_each_other():
    table = (
        Table(vs="a,b,c", quick=True, blind=False).host("Fine.").model(critique("REVISE", BLOCKER))
    )
    assert "last page" not in table.prompt(is_new=True)
    table.model(rule("AGREE", "withdrawn")).model(
        critique("AGREE", objection("A guess.", "minor", same_as="O1"))
    )
    assert ending(table) == ("single_round", "not_ready", ["open", "open"], 3)
    assert [finding.raised_by for finding in table.debate.ledger] == [("a",), ("c",)]


def test_a_panels_joined_finding_needs_each_raiser_to_close_it():
    table = (
        Table(vs="codex,b,c")
        .model(FOUND)
        .model(opening(objections=[objection("Mine.")]))
        .model(CLEAN)
    )
    assert table.host(findings=[]).due == ["codex 1", "b 1"]
    assert "codex" not in table.prompt(1, is_new=True)

    table.model(critique("REVISE")).model(critique("REVISE")).host("", answer("O1", same_as="O2"))
    assert table.debate.ledger[0].raised_by == ("b", "codex")
    assert table.model(rule("AGREE", "withdrawn")).model(critique()).statuses == ["open"]
    assert table.host("", ACCEPT, **FIX).due == ["codex 1", "b 1", "c 1"]


@pytest.mark.parametrize(
    ("version", "reply", "expected"),
    [
        ("0", critique(), ("open", "not_ready")),
        ("0", rule("AGREE", "resolved", "O4"), ("resolved", "ready")),
        ("1", rule("AGREE", "resolved", "O4"), ("open", "not_ready")),
    ],
    ids=["silence", "fixed", "nothing changed"],
)
def test_what_stands_from_the_last_review_needs_a_ruling(version, reply, expected):
    earlier = Finding("O4", "major", "From before.", round=0, version=version)
    table = Table(recalled=Recalled((earlier,), "last", 6)).model(CLEAN).host(findings=[MINOR])
    assert '"id": "O4"' in table.prompt()
    table.model(reply)
    assert (table.statuses[0], table.readiness) == expected
    assert table.debate.ledger[1].id == "O7"
