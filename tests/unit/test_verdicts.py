"""The verdict parser. The cases in tests/data/verdicts*.jsonl are model-written and -labelled."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebuttal.replies.verdicts import parse
from support.world import ROOT

WORDS = ["AGREE", "REVISE", "DISAGREE", "Verdict:", "<verdict>", "not", "but", "if"]
PIECES = st.sampled_from([*WORDS, "**", "```", *'>-|{}"()\n '])
DRESSES = st.sampled_from(
    ["{}", "**{}**", "## {}", "- {}", "_{}_", "`{}`", "  {}  ", "✅ {}", "1. {}"]
)
PROSE = st.sampled_from(["", "The lock is held throughout.", "Both sides agree on the units."])


@pytest.mark.parametrize(("name", "most_missed"), [("verdicts", 0), ("verdicts-more", 11)])
def test_labelled_cases_and_never_a_false_agree(name, most_missed):
    lines = (ROOT / f"tests/data/{name}.jsonl").read_text().split("\n")[:-1]
    answers = [(case, parse(case["text"]).verdict) for case in map(json.loads, lines)]
    missed = [(case["text"], verdict) for case, verdict in answers if verdict not in case["accept"]]
    assert len(answers) >= 45 and len(missed) <= most_missed, missed
    assert not [text for text, verdict in missed if verdict == "AGREE"]


@pytest.mark.parametrize(
    "text",
    [
        '{"verdict": "AGREE", "objections": [{"severity": "blocker", "claim": "It loses',
        '{"verdict": "AGREE", "issues": [{"severity": "blocker"}]}',
        "<think>VERDICT: AGREE</think>",
        "Verdict: ~~AGREE~~",
        "- [ ] AGREE\n- [ ] REVISE",
        "Verdict: AGREE?",
        "VERDICT: AGREE\n\nI could not read the diff.",
    ],
)
def test_these_are_not_agreement(text):
    assert parse(text).verdict != "AGREE"


@given(
    PROSE,
    DRESSES,
    st.sampled_from(["Verdict: ", "FINAL VERDICT - ", ""]),
    st.sampled_from(["AGREE", "REVISE", "DISAGREE"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_decoration_changes_no_verdict(prose, dress, label, word, newline):
    assert parse(prose + newline * 2 + dress.format(label + word)).verdict == word


@given(st.lists(PIECES | st.text(max_size=5)).map("".join))
def test_any_text_gets_an_answer_and_agree_needs_its_word(text):
    verdict = parse(text).verdict
    assert verdict in ("AGREE", "REVISE", "DISAGREE", "UNKNOWN")
    assert parse(text.replace("AGREE", "")).verdict != "AGREE"


@given(st.lists(PIECES).map(" ".join))
def test_a_stated_disagreement_is_never_overruled_by_what_follows(text):
    assert parse(f"Overall verdict: DISAGREE\n\n{text}").verdict != "AGREE"
