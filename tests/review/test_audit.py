"""`--audit` reviews files as they stand, with no change."""

import pytest

from support.replies import BUG, SCRIPT, critique, objection


@pytest.fixture
def committed(repo):
    repo.write("lib/tax rates.py", "RATE = 0.2\n")
    repo.write("lib/.env", "TOKEN=never-sent\n")
    repo.commit()
    return repo


def test_a_folder_is_read_whole_and_nothing_beside_it_is_sent(committed):
    committed.codex.script(critique())
    result = committed.json("review", "--quick", "--audit", "lib")
    assert result["readiness"] == "ready"
    assert "The audit of lib: 1 of 2 files read." in result["summary"]
    prompt = committed.codex.requests[0].prompt
    assert "RATE = 0.2" in prompt
    assert "never-sent" not in prompt
    assert "total // size" not in prompt


def test_a_finding_is_reproduced_on_the_file_as_it_stands(committed):
    committed.codex.script(critique("REVISE", objection(evidence=[BUG], reproduction=SCRIPT)))
    result = committed.json("review", "--quick", "--audit", "pages.py")
    (finding,) = result["objections"]
    assert result["readiness"] == "not_ready"
    assert finding["evidence"][0]["check"] == "verified"
    assert (finding["proof"]["status"], finding["proof"]["base"]) == ("reproduced", None)


def test_a_path_is_taken_from_the_current_folder(committed):
    committed.codex.script(critique())
    result = committed.json(
        "review", "--quick", "--audit", "tax rates.py", cwd=committed.project / "lib"
    )
    assert "The audit of lib/tax rates.py: 1 of 1 file read." in result["summary"]


def test_an_audit_does_not_make_the_branch_ready(committed):
    committed.git("switch", "-qc", "topic")
    committed.write("lib/new.py", "NEW = 1\n")
    committed.codex.script(critique())
    committed.rebuttal("review", "--quick", "--audit", "lib", check=True)
    assert committed.rebuttal("status").returncode == 3


@pytest.mark.parametrize(
    "arguments", [["--audit", "missing"], ["--audit", ".."], ["main", "--audit", "lib"]]
)
def test_a_bad_audit_is_refused_before_anything_is_sent(committed, arguments):
    done = committed.rebuttal("review", "--quick", *arguments)
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    assert not committed.codex.requests


def test_an_audit_takes_over_nothing_from_the_branchs_review(repo):
    repo.codex.script(critique("REVISE", objection(evidence=[BUG])), critique())
    repo.rebuttal("review", "--quick", "--task", "Count the pages.")
    result = repo.json("review", "--quick", "--audit", "pages.py")
    assert result["objections"] == []
    assert "Count the pages." not in repo.codex.requests[-1].prompt
