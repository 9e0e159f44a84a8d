"""Our schema checker, and what becomes of replies that miss their schema."""

import json
import re

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebuttal import schema
from rebuttal.replies import reading
from rebuttal.store.mapping import as_json
from support import replies as scripted
from support.replies import BUG, critique, objection, ruling
from support.strategies import damaged

SAMPLES = {
    "opponent": critique(
        "REVISE", objection(evidence=[BUG]), rulings=[ruling("O1", "resolved")], agreed=["A"]
    ),
    "opening": scripted.opening(evidence=[BUG]),
    "proposer": scripted.proposal("P", scripted.answer("O1", evidence=[BUG])),
    "advocate": scripted.advocacy("A", evidence=[BUG]),
    "critic": scripted.criticism("A", evidence=[BUG]),
    "judge": scripted.judgement("C", "critic", rulings=[ruling("O1", "maintained")]),
}


def objects_in(node):
    """The schema's own object, if it is one, and every object within it."""
    if node["type"] == "object":
        yield node
    for child in node.get("properties", {}).values():
        yield from objects_in(child)
    if node.get("items"):
        yield from objects_in(node["items"])


@pytest.mark.parametrize("shape", SAMPLES)
def test_a_reply_schema_is_valid(shape):
    rules = schema.load(shape)
    jsonschema.Draft202012Validator.check_schema(rules)
    jsonschema.validate(SAMPLES[shape]["reply"], rules)
    assert "$" not in json.dumps(rules)  # Claude rejects $schema


@pytest.mark.parametrize("shape", SAMPLES)
def test_a_reply_schema_can_meet_openais_strict_mode(shape):
    for node in objects_in(schema.strict(schema.load(shape))):
        assert node["required"] == list(node["properties"]), node
        assert node["additionalProperties"] is False, node


@pytest.mark.parametrize("shape", SAMPLES)
@given(data=st.data())
def test_our_checker_agrees_with_jsonschema_and_repairs_fit(shape, data):
    value, rules = data.draw(damaged(SAMPLES[shape]["reply"])), schema.load(shape)
    validator = jsonschema.Draft202012Validator(rules)
    assert (not any(schema.violations(value, rules))) == validator.is_valid(value)

    content = as_json(reading.read(shape, json.dumps(value)).reply)
    content = {
        key: item for key, item in content.items() if item is not None or key in rules["required"]
    }
    for quotation in re.findall(r'"check": "(\w+)"', json.dumps(content)):
        assert quotation == "unchecked", f"a model vouched for itself in {content}"

    content = json.loads(json.dumps(content).replace(', "check": "unchecked"', ""))
    for response in content.get("answers", ()):
        response.setdefault("id", "")
    validator.validate(
        {**content, "verdict": "REVISE"} if content.get("verdict") == "UNKNOWN" else content
    )


@pytest.mark.parametrize(
    "objections",
    [
        [
            {
                "severity": "Critical",
                "claim": "DATA LOSS",
                "evidence": {"path": "a", "line": "12", "quote": "x"},
            }
        ],
        [{"title": "DATA LOSS"}],
        ["DATA LOSS"],
        "DATA LOSS",
    ],
)
@pytest.mark.parametrize("key", ["objections", "Issues"])
def test_a_near_miss_keeps_its_findings(objections, key):
    text = json.dumps({"Verdict": "agree", key: objections})
    for dressed in (text, f"Here it is:\n```json\n{text}\n```"):
        (kept,) = reading.read("opponent", dressed).reply.objections
        assert "DATA LOSS" in kept.claim, dressed
        assert kept.severity in ("blocker", "major"), dressed


def test_a_reply_quoted_as_an_example_is_not_the_reply():
    text = f"DISAGREE: the stub always sends\n```json\n{json.dumps(critique()['reply'])}\n```"
    assert reading.read("opponent", text).reply.verdict == "DISAGREE"


def test_a_judge_who_concludes_nothing_has_resolved_nothing():
    reply = {**scripted.judgement("C", "critic")["reply"], "conclusion": " "}
    assert reading.read("judge", json.dumps(reply)).reply.verdict == "unresolved"


AGREED = json.dumps(critique()["reply"])
RAISED = json.dumps(critique("REVISE", objection("KEPT"))["reply"], indent=1)


@pytest.mark.parametrize(
    "text",
    [
        AGREED[:-1] + ', "bugs": ["KEPT"]}',
        AGREED[:-1] + ', "Notes": {"but": "KEPT"}}',
        '{"objections": [{"claim": "KEPT"}], ' + AGREED[1:],
        AGREED.replace('"rulings": []', '"rulings": [{"id": "O1", "however": "KEPT"}]'),
        f"```json\n{AGREED}\n```\nKEPT: every price goes negative.",
        f'{AGREED}\n{{"also": "KEPT"}}',
    ],
)
def test_what_stands_beside_an_agreement_is_kept_and_spoils_it(text):
    form, reply = reading.read("opponent", text, is_strict=True)
    assert (form, reply.verdict) == ("mixed", "UNKNOWN")
    assert "KEPT" in reply.summary


@pytest.mark.parametrize("is_review", [False, True])
@pytest.mark.parametrize(
    "dress",
    [
        "I checked what the function returns.\n```json\n{}\n```",
        "An example of my schema:\r\n```\r\n{}\r\n```\r\nI would not agree.",
        "```python\nx = 1\n```\nSo:\n\n{}\n" + "More words. " * 40,
        "\ufeff{}",
    ],
)
def test_no_words_around_a_reply_lose_its_findings(dress, is_review):
    form, reply = reading.read("opponent", dress.format(RAISED), is_strict=is_review)
    assert form == "structured"
    assert reply.verdict == "REVISE"
    assert reply.objections[0].claim == "KEPT"


def test_in_a_review_prose_has_no_verdict():
    assert reading.read("opponent", "VERDICT: AGREE").reply.verdict == "AGREE"
    assert reading.read("opponent", "VERDICT: AGREE", is_strict=True).reply.verdict == "UNKNOWN"
