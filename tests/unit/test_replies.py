"""Our schema checker, and what becomes of replies that miss their schema."""

import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebuttal import schema
from rebuttal.replies import reading as replies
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


@pytest.mark.parametrize("shape", SAMPLES)
def test_reply_schemas_are_valid_and_strict(shape):
    def objects(node):
        yield from [node] if node["type"] == "object" else []
        for child in [*node.get("properties", {}).values(), *filter(None, [node.get("items")])]:
            yield from objects(child)

    rules = schema.load(shape)
    jsonschema.Draft202012Validator.check_schema(rules)
    jsonschema.validate(SAMPLES[shape]["reply"], rules)
    assert "$" not in json.dumps(rules)  # Claude rejects $schema
    for node in objects(rules):  # OpenAI's strict mode
        assert (
            node["required"] == list(node["properties"]) and node["additionalProperties"] is False
        )


@pytest.mark.parametrize("shape", SAMPLES)
@given(data=st.data())
def test_our_checker_agrees_with_jsonschema_and_repairs_fit(shape, data):
    value, rules = data.draw(damaged(SAMPLES[shape]["reply"])), schema.load(shape)
    validator = jsonschema.Draft202012Validator(rules)
    assert (not any(schema.violations(value, rules))) == validator.is_valid(value)
    content = replies.read(shape, json.dumps(value)).content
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
def test_a_near_miss_keeps_its_objections(objections, key):
    text = json.dumps({"Verdict": "agree", key: objections})
    for dressed in (text, f"Here it is:\n```json\n{text}\n```"):
        (kept,) = replies.read("opponent", dressed).content["objections"]
        assert "DATA LOSS" in kept["claim"] and kept["severity"] in ("blocker", "major")


def test_a_reply_quoted_as_an_example_is_not_the_reply():
    text = f"DISAGREE: the stub always sends\n```json\n{json.dumps(critique()['reply'])}\n```"
    assert replies.read("opponent", text).content["verdict"] == "DISAGREE"


def test_a_judge_who_concludes_nothing_has_resolved_nothing():
    reply = {**scripted.judgement("C", "critic")["reply"], "conclusion": " "}
    assert replies.read("judge", json.dumps(reply)).content["verdict"] == "unresolved"
