"""The rules of a debate with no diff and of the judged log, played on logs in memory."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebuttal.debate import judged
from support.replies import BUG, INVENTED, answer, critique, objection, proposal, ruling
from support.table import Table

REBUTTED, ACCEPTED = proposal("", answer("O1")), proposal("", answer("O1", "accept"))
RAISED = critique("REVISE", objection(evidence=[BUG]))
MAINTAINED = critique("REVISE", rulings=[ruling("O1", "maintained")])
EMPTY = {"text": ""}


def play(*steps, rounds=5):
    """The outcome and each objection's status, after the first proposal and these steps."""
    table = Table(is_review=False, blind=False, rounds=rounds).host("First.")
    for index, step in enumerate(steps):
        if index % 2:
            table.host(
                step["reply"]["proposal"],
                *step["reply"]["answers"],
                changed=step.get("changed", ()),
            )
        else:
            table.model(step)
    return table.log.outcome, table.statuses


def agree(*decisions):
    return critique(rulings=[ruling("O1", decision) for decision in decisions])


CASES = {
    "nothing found": ([critique()], "consensus", []),
    "a minor objection does not block": (
        [critique("AGREE", objection(severity="minor"))],
        "consensus",
        ["open"],
    ),
    "AGREE with a new major one": (
        [critique("AGREE", objection(severity="major"))],
        None,
        ["open"],
    ),
    "REVISE with none": ([critique("REVISE")], None, []),
    "withdrawn": ([RAISED, REBUTTED, agree("withdrawn")], "consensus", ["withdrawn"]),
    "accepted by both": ([RAISED, ACCEPTED, agree("accepted")], "consensus", ["accepted"]),
    "accepted by the opponent alone": (
        [RAISED, REBUTTED, agree("accepted")],
        "stalemate",
        ["open"],
    ),
    "accepted by the host alone": ([RAISED, ACCEPTED, agree()], "stalemate", ["open"]),
    "an id as a model may type it": (
        [RAISED, REBUTTED, critique(rulings=[ruling("#o1.", "withdrawn")])],
        "consensus",
        ["withdrawn"],
    ),
    "two rulings on one id": (
        [RAISED, REBUTTED, agree("maintained", "withdrawn")],
        "stalemate",
        ["open"],
    ),
    "prose rules on nothing": (
        [RAISED, REBUTTED, {"text": "VERDICT: AGREE"}],
        "stalemate",
        ["open"],
    ),
    "raised again in the same words": ([RAISED, REBUTTED, RAISED], "stalemate", ["open"]),
    "the same proposal sent again": (
        [RAISED, proposal(" First.\n", answer("O1")), MAINTAINED],
        "stalemate",
        ["open"],
    ),
    "an old quotation is no new evidence": (
        [RAISED, proposal("", answer("O1", evidence=[BUG])), MAINTAINED],
        "stalemate",
        ["open"],
    ),
    "a new proposal": ([RAISED, proposal("Second.", answer("O1")), MAINTAINED], None, ["open"]),
    "a changed file": ([RAISED, {**REBUTTED, "changed": ["a.py"]}, MAINTAINED], None, ["open"]),
    "the host's new evidence": (
        [RAISED, proposal("", answer("O1", evidence=[INVENTED])), MAINTAINED],
        None,
        ["open"],
    ),
    "the opponent's new evidence": (
        [
            RAISED,
            REBUTTED,
            critique("REVISE", rulings=[ruling("O1", "maintained", evidence=[INVENTED])]),
        ],
        None,
        ["open"],
    ),
    "a new objection": (
        [RAISED, REBUTTED, critique("REVISE", objection("Other."))],
        None,
        ["open", "open"],
    ),
    "an empty round": ([RAISED, REBUTTED, EMPTY], None, ["open"]),
    "the round after an empty one": ([EMPTY, proposal(""), critique("REVISE")], None, []),
    "UNKNOWN": ([{"text": "Hmm."}, proposal(""), {"text": "Hmm."}], None, []),
}


@pytest.mark.parametrize(("steps", "outcome", "statuses"), CASES.values(), ids=CASES)
def test_consensus(steps, outcome, statuses):
    assert play(*steps) == (outcome, statuses)


def test_a_finding_that_is_raised_again_brings_its_new_words():
    table = Table(is_review=False, blind=False).host("First.").model(RAISED)
    table.host("", answer("O1", "accept")).model(
        critique("REVISE", rulings=[ruling("O1", "resolved")])
    )
    table.host("Second.").model(critique("REVISE", {**objection(), "failure": "Elsewhere."}))
    (again,) = table.debate.ledger
    assert again.status == "open"
    assert again.failure == "Elsewhere."
    assert again.answer is None


@pytest.mark.parametrize("place", [{"path": "other.py"}, {"line": 30, "quote": "return n // size"}])
@pytest.mark.parametrize("is_later", [False, True])
def test_one_claim_about_two_places_is_two_findings(place, is_later):
    here, there = objection(evidence=[BUG]), objection(evidence=[{**BUG, **place}])
    steps = (
        [RAISED, REBUTTED, critique("REVISE", there)]
        if is_later
        else [critique("REVISE", here, there)]
    )
    assert play(*steps)[1] == ["open", "open"]


def test_the_last_round_ends_without_consensus():
    assert play(RAISED, proposal("Second.", answer("O1")), MAINTAINED, rounds=2) == (
        "no_consensus",
        ["open"],
    )


@given(
    st.lists(
        st.lists(st.sampled_from(["word", " ", "\n", "雪" * 900, "a b " * 60])).map("".join),
        max_size=6,
    )
)
def test_a_log_entry_stays_under_its_limit_and_says_when_it_was_cut(points):
    kept, is_cut = judged.within(points, 200)
    assert len(" ".join(kept).split()) < 200
    assert len("".join(kept)) < 3010
    assert is_cut == (" ".join(kept).split() != " ".join(points).split())
    assert is_cut == "".join(kept).endswith(judged.CUT_MARK)
