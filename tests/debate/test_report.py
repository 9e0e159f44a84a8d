"""Whom a debate's report names, and what it calls a resolved finding."""

import pytest

from support.replies import answer, critique, objection, ruling
from support.world import GOOD_CODE


def test_the_report_names_each_participant_and_signs_each_turn(repo):
    repo.codex.script(critique())
    client = repo.connect()
    client.debate(host_model="claude-opus-5-6")
    report = client.call("debate_close")["report"]
    for role, who in (
        ("Proposer", "claude (claude-opus-5-6)"),
        ("Opponent", "codex (gpt-scripted)"),
    ):
        assert f"{role}: {who}" in report, "the list of participants"
        assert f"{role}, {who}" in report, "the turn's label"


@pytest.mark.parametrize("files", [[], ["pages.py"]])
@pytest.mark.parametrize("edits", [False, True])
def test_a_finding_is_fixed_only_if_a_file_changed(repo, files, edits):
    repo.codex.script(critique("REVISE", objection()), critique(rulings=[ruling("O1", "resolved")]))
    client = repo.connect()
    client.debate(files=files)
    if edits:
        repo.write("pages.py", GOOD_CODE)
    action = "accept" if edits or not files else "rebut"
    last = client.call("debate_respond", proposal="Round up.", answers=[answer("O1", action)])
    assert last["objections"][0]["status"] == "resolved"
    session = client.call("debate_close")["session_id"]
    for form in ("text", "md", "html"):
        report = repo.rebuttal("show", session, "--format", form).stdout.split("</style>")[-1]
        is_fixed = edits and bool(files)
        assert ("fixed" in report) == is_fixed, report
        assert ("resolved, no code change seen" in report) != is_fixed, report
