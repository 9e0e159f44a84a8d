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
    assert len(answers) >= 45
    assert len(missed) <= most_missed, missed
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
        "AGREE: ok\nAGREE: ok\nEinwand: the lock",
        "## AGREE\n- names\n- tests\n## PUSHBACK\n- the lock",
        "1. AGREE\n2. AGREE\n3. NO WAY",
        "Names: AGREE\nTests: AGREE\nLocking: OBJECT\nVerdict: AGREE",
        "VERDICT: AGREE\n\nI could not read the diff.",
    ],
)
def test_these_are_not_agreement(text):
    assert parse(text).verdict != "AGREE"


@given(
    st.sampled_from(["DISAGREE", "OBJECT", "Pushback", "Not convinced", "NOT AGREED", "❌"]),
    st.permutations(["AGREE: the names fit.", "AGREE: the test is apt.", "{}: the lock is gone."]),
    DRESSES,
    st.sampled_from(["\n", "\n\n"]),
    st.sampled_from(["{}", "{}\nAGREE", "{}\n\nVerdict: AGREE", "## Assessment\n{}"]),
)
def test_agreed_points_beside_one_of_dissent_are_never_agreement(label, points, dress, gap, form):
    text = form.format(gap.join(map(dress.format, points)).format(label))
    assert parse(text).verdict != "AGREE"


def test_agreed_points_count_only_with_a_verdict_on_the_whole():
    points = "AGREE: the names fit.\nAGREE: the test is apt.\n"
    assert parse(points).verdict == "UNKNOWN"
    assert parse(f"{points}\nVerdict: AGREE").verdict == "AGREE"
    assert parse("OBJECTION: the lock is gone.\nAGREE: the names fit.").verdict == "REVISE"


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
