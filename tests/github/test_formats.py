"""`--format sarif` and `--format github`, and text that is logged in a GitHub job."""

import json
import re
import sys
from types import SimpleNamespace

import jsonschema
import pytest

from support.actions import commands_in
from support.replies import BUG, INVENTED, critique, objection
from support.scripted_world import ScriptedWorld
from support.world import GOOD_CODE, tools_folder

ODD = "odd, 100%: é#.py"
HOSTILE = "Ask @octocat, see #12.\n::error::forged\n  ::add-mask::x ##[error]forged {0} [a](1) 100%"


def validated(text):
    schemas = tools_folder() / "sarif/node_modules/@microsoft/jest-sarif/lib/schemas"
    document = json.loads(text)
    jsonschema.validate(document, json.loads((schemas / "sarif-2.1.0-rtm.5.json").read_bytes()))
    return document["runs"][0]


def place(result):
    where = result["locations"][0]["physicalLocation"]
    return where["artifactLocation"]["uri"], where["region"]["startLine"]


def review(world, *arguments):
    """The exit status, the SARIF run, the annotations, and the summary's first line."""
    done = world.rebuttal("review", "--quick", "--format", "sarif", *arguments)
    run = validated(done.stdout)
    show = ("show", run["properties"]["session_id"], "--format")
    assert validated(world.rebuttal(*show, "sarif").stdout) == run
    lines = world.rebuttal(*show, "github").stdout.splitlines()
    headline = world.rebuttal(*show, "text").stdout.splitlines()[0]
    assert run["properties"]["summary"].startswith(headline)
    assert lines[0].partition("title=Rebuttal::")[2].startswith(headline)
    return done.returncode, run, lines


@pytest.fixture(scope="module")
def placed():
    """A review with a finding for each kind of quotation, before and after one is dismissed."""
    if sys.platform != "linux":
        pytest.skip("A world needs Linux.")
    quoted = [
        [BUG],
        [BUG],
        [{"path": ODD, "line": 1, "quote": "two = 3"}],
        [INVENTED],
        [{**BUG, "quote": "(total + size - 1) // size"}],
        [{"path": "attachment:run.log", "line": 1, "quote": "it crashed here"}],
        [{"path": "../home/run.log", "line": 1, "quote": "it crashed here"}],
        [],
    ]
    found = [objection(f"Fault {n}.", "major", quotes) for n, quotes in enumerate(quoted)]

    with ScriptedWorld() as world:
        world.plant_bug()
        world.write(ODD, "one = 1\ntwo = 3\n")
        log = world.write("~/run.log", "it crashed here\n")
        world.codex.script(critique("REVISE", *found))
        status, run, lines = review(world, "--attach", log)

        session = run["properties"]["session_id"]
        world.rebuttal("dismiss", session, "O3", "--reason", "Meant.", check=True)
        return SimpleNamespace(
            status=status,
            run=run,
            annotations=lines[1:],
            later_github=world.rebuttal("review", "--quick", "--attach", log, "--format", "github"),
            later_sarif=world.rebuttal("show", session, "--format=sarif"),
        )


def test_a_review_with_findings_fails_though_its_sarif_run_succeeded(placed):
    assert placed.status == 1
    assert placed.run["invocations"][0]["executionSuccessful"]


def test_sarif_places_each_finding_as_well_as_it_can(placed):
    results = placed.run["results"]
    places = [place(result) for result in results]
    odd = "odd%2C%20100%25%3A%20%C3%A9%23.py"
    assert len(places) == 8
    assert places[:3] == [("pages.py", 3), ("pages.py", 3), (odd, 2)]

    # The others quote no line of the change.
    assert places[3:5] == [("pages.py", 1), ("pages.py", 1)]
    assert set(places[5:]) <= {("pages.py", 1), (odd, 1)}
    assert all("no line of its own" in result["message"]["text"] for result in results[3:])


def test_annotations_place_each_finding_as_well_as_they_can(placed):
    assert [re.match("::error (.*?),?title", line)[1] for line in placed.annotations] == [
        *["file=pages.py,line=3"] * 2,
        "file=odd%2C 100%25%3A é#.py,line=2",
        *["file=pages.py"] * 2,
        *[""] * 3,
    ]


def test_each_finding_has_a_fingerprint_of_its_own(placed):
    assert len({str(result["partialFingerprints"]) for result in placed.run["results"]}) == 8


def test_a_dismissed_finding_is_left_out_of_both_formats(placed):
    assert placed.later_github.returncode == 1
    assert len(placed.later_github.stdout.splitlines()) == 8  # The answer, and seven findings.
    assert len(validated(placed.later_sarif.stdout)["results"]) == 7


def test_a_fingerprint_outlasts_new_words_ids_and_lines(repo):
    repo.codex.script(critique("REVISE", objection(evidence=[BUG])))
    (before,) = review(repo)[1]["results"]
    repo.write("pages.py", "\n\n" + (repo.project / "pages.py").read_text())
    repo.codex.script(critique("REVISE", objection("Other."), objection("Short.", evidence=[BUG])))
    after = review(repo, "--fresh")[1]["results"][1]
    assert (place(before), place(after)) == (("pages.py", 3), ("pages.py", 5))
    assert before["partialFingerprints"] == after["partialFingerprints"]
    assert before["ruleId"] == after["ruleId"] == "rebuttal/blocker"


@pytest.mark.parametrize(
    ("step", "status", "rules"),
    [
        (critique(), 0, []),
        (critique("AGREE", objection(severity="minor")), 0, ["rebuttal/minor"]),
        (critique("AGREE", ready=False), 1, ["rebuttal/not_ready"]),
        ({"text": "Looks fine to me.", "times": -1}, 3, ["rebuttal/incomplete"]),
        ({"status": 400, "times": -1}, 3, ["rebuttal/incomplete"]),
    ],
)
def test_only_a_ready_review_looks_clean(repo, step, status, rules):
    repo.codex.script(step)
    exited, run, lines = review(repo, "--vs", "codex")
    assert (exited, [result["ruleId"] for result in run["results"]]) == (status, rules)
    assert run["invocations"][0]["executionSuccessful"]  # or code scanning refuses the file
    assert run["properties"]["complete"] == (status != 3)
    assert lines[0].startswith("::error" if status else "::notice")


def test_the_findings_of_an_incomplete_review_can_be_uploaded(repo):
    repo.codex.script(critique("REVISE", objection(evidence=[BUG])))
    repo.claude.script({"status": 400, "times": -1})
    status, run, _ = review(repo, "--vs", "codex,claude")
    (invocation,) = run["invocations"]
    assert status == 3
    assert invocation["executionSuccessful"]
    assert not run["properties"]["complete"]
    assert invocation["toolExecutionNotifications"][0]["level"] == "warning"
    assert "rebuttal/blocker" in [result["ruleId"] for result in run["results"]]


def test_an_empty_change_gives_a_valid_file(repo):
    repo.write("pages.py", GOOD_CODE)
    done = repo.rebuttal("review", "worktree", "--format", "sarif", check=True)
    assert validated(done.stdout)["results"] == []
    done = repo.rebuttal("review", "worktree", "--format", "github", check=True)
    assert done.stdout.startswith("::notice title=Rebuttal::Nothing to review.")


def test_a_debate_has_no_such_format(repo):
    repo.codex.script(critique())
    session = repo.quick()["session_id"]
    for command in (("show", session, "--format", "sarif"), ("post", session)):
        done = repo.rebuttal(*command)
        assert (done.returncode, done.stdout) == (2, ""), command
        assert "not a review" in done.stderr, command


def test_a_models_words_are_no_command_in_any_format(repo):
    repo.env["GITHUB_ACTIONS"] = "true"
    found = objection(HOSTILE, evidence=[BUG], fix=f"```\n{HOSTILE}\n```")
    repo.codex.script(critique("REVISE", found, summary=HOSTILE))
    first = repo.rebuttal("review", "--quick")
    assert "forged" in first.stdout
    assert not commands_in(first.stdout + first.stderr)

    shown = {
        form: repo.rebuttal("review", "--quick", "--format", form)
        for form in ("text", "md", "html", "json", "sarif", "github")
    }
    for form, done in shown.items():
        assert done.returncode == 1, form
        assert "forged" in done.stdout, form
        assert "##[" not in done.stdout, form
        expected_commands = 2 if form == "github" else 0
        assert len(commands_in(done.stdout + done.stderr)) == expected_commands, form

    # Each format for programs escapes the words in its own way.
    assert json.loads(shown["json"].stdout)["objections"][0]["claim"] == HOSTILE
    assert "100%25%0AFailure" in shown["github"].stdout
    text = validated(shown["sarif"].stdout)["results"][0]["message"]["text"]
    assert "{{0}}" in text
    assert not re.search(r"@\w|#\d|\]\(", text + shown["github"].stdout)
