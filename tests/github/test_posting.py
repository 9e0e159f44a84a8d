"""`rebuttal post`, through a scripted gh or the real one."""

import json
import re
import shutil

import pytest
from markdown_it import MarkdownIt

from mocks.github import GitHub
from mocks.scripted_gh import ScriptedGitHub
from support.actions import commands_in, push_feature
from support.replies import BUG, INVENTED, critique, objection, ruling
from support.world import BUGGY_CODE, GOOD_CODE

LOST = objection(evidence=[BUG])
NAME = objection("The name is vague.", "minor", [{**BUG, "line": 1, "quote": "def last_page("}])
FAR = "".join(f"value_{number} = {number}\n" for number in range(1, 21))


@pytest.fixture
def github(repo, request):
    repo.write("far.py", FAR)
    repo.git("add", "far.py")
    repo.git("commit", "-qm", "Values")
    repo.write("far.py", FAR.replace("= 20", "= 0"))
    repo.env["GH_TOKEN"] = "made-up"
    kind = GitHub if request.node.get_closest_marker("real_cli") else ScriptedGitHub
    api = kind(repo, push_feature(repo))
    yield api
    api.close()


def review(world, *found, target="main...feature", flags=(), **reply):
    world.codex.script(critique("REVISE" if found else "AGREE", *found, **reply))
    return world.json("review", target, "--quick", *flags)["session_id"]


def post(world, session, *flags):
    return world.rebuttal("post", session, *flags, check=True).stdout


def push(world, code):
    world.write("pages.py", code)
    world.commit()
    world.git("push", "-q", "origin", "feature")


def spots(github):
    return [(comment["path"], comment["line"], comment["side"]) for comment in github.comments]


def closed(github):
    return ["No longer stands" in comment["body"] for comment in github.comments]


def test_one_review_has_each_finding_on_its_line_or_in_the_body(repo, github):
    removed = objection("It rounded up.", evidence=[{**BUG, "quote": "(total + size - 1)"}])
    far = objection("Far away.", evidence=[{"path": "far.py", "line": 2, "quote": "value_2 = 2"}])
    session = review(repo, LOST, removed, far, objection("Made up.", evidence=[INVENTED]))

    preview = post(repo, session, "--dry-run")
    planned = repo.json("post", session, "--dry-run")
    assert "On pages.py:3" in preview
    assert not github.writes

    assert post(repo, session) == "Posted to https://github.com/acme/shop/pull/7\n"
    (body,) = (review["body"] for review in github.reviews)
    assert body in preview
    assert body == planned["writes"][0]["body"]
    assert "Not ready: 4 blockers stand." in body
    assert "may differ" not in body
    assert "Far away." in body
    assert "Made up." in body
    assert LOST["claim"] not in body
    assert spots(github) == [("pages.py", 3, "RIGHT"), ("pages.py", 3, "LEFT")]
    assert all(LOST[key] in github.comments[0]["body"] for key in ("claim", "failure", "fix"))

    assert "up to date" in post(repo, session)
    assert github.writes == ["POST"]


@pytest.mark.real_cli
def test_a_recheck_updates_what_is_there(repo, github):
    post(repo, review(repo, LOST, NAME))
    push(repo, GOOD_CODE.replace("- 1", "- 2"))
    other = objection("Off by one.", evidence=[{**BUG, "quote": "size - 2"}])
    rulings = [ruling("O1", "resolved"), ruling("O2", "maintained")]
    session = review(repo, other, rulings=rulings)
    post(repo, session)
    assert closed(github) == [True, False, False]
    assert "fixed" in github.comments[0]["body"]
    assert "Off by one." in github.comments[2]["body"]
    assert "Fixed: O1" in github.reviews[0]["body"]
    assert "1 new finding" in github.reviews[1]["body"]

    repo.rebuttal("dismiss", session, "O2", "--reason", "It is public.", check=True)
    post(repo, session)
    assert "dismissed (It is public.)" in github.comments[1]["body"]
    assert "up to date" in post(repo, session)
    assert len(github.reviews) == 2


def test_a_fresh_runner_tells_findings_by_their_code_and_not_their_ids(repo, github):
    def afresh(*found):
        shutil.rmtree(repo.state, ignore_errors=True)
        post(repo, review(repo, *found))

    github.login = "github-actions[bot]"
    afresh(LOST, NAME)
    afresh(
        {**NAME, "claim": "A poor name.", "evidence": [{**BUG, "line": 1, "quote": "last_page"}]}
    )
    assert closed(github) == [True, False]
    assert LOST["claim"] in github.comments[0]["body"]
    assert "**O1 minor**" in github.comments[1]["body"]
    afresh({**LOST, "claim": "It rounds down."})
    assert closed(github) == [False, True]
    assert "It rounds down." in github.comments[0]["body"]
    afresh()
    assert closed(github) == [True, True]
    assert github.comments[1]["body"].count("No longer") == 1
    assert len(github.reviews) == 1
    assert "Ready" in github.reviews[0]["body"]


def post_afresh(world, *found, **options):
    """As a runner does that has never seen this pull request."""
    shutil.rmtree(world.state, ignore_errors=True)
    session = review(world, *found, **options)
    post(world, session)
    assert "up to date" in post(world, session)


@pytest.mark.parametrize("quote", [BUG["quote"], "// size"])
@pytest.mark.parametrize(
    "other",
    [
        objection("A size of zero crashes.", failure="ZeroDivisionError.", fix="Refuse zero."),
        objection("This wants a comment.", "minor"),
    ],
)
def test_another_finding_on_the_same_line_gets_its_own_comment(repo, github, other, quote):
    post_afresh(repo, LOST)
    post_afresh(repo, {**other, "evidence": [{**BUG, "quote": quote}]})
    first, second = (comment["body"] for comment in github.comments)
    assert LOST["claim"] in first
    assert other["claim"] in second
    assert closed(github) == [True, False]


@pytest.mark.parametrize("evidence", [[], [{"path": "far.py", "line": 2, "quote": "value_2 = 2"}]])
def test_a_fresh_runner_loses_no_finding_that_was_in_the_body(repo, github, evidence):
    def paragraph():
        (body,) = (review["body"] for review in github.reviews)
        (found,) = (text for text in body.split("\n\n") if "Far away" in text)
        return found

    far = objection("Far away --> @octocat.", evidence=evidence)
    post_afresh(repo, far)
    repo.claude.script({"status": 400})
    post_afresh(repo, flags=("--vs", "codex,claude"))
    assert "not checked again" in paragraph()
    assert far["fix"] in paragraph()
    assert "@octocat" not in github.reviews[0]["body"]
    assert "-->" not in paragraph()
    post_afresh(repo)
    assert "No longer stands:** the latest review did not raise it" in paragraph()
    post_afresh(repo, far)
    assert paragraph().startswith("**O1 blocker**")


def test_a_finding_in_the_body_stays_open_while_its_file_is_not_read(repo, github):
    far = objection("Far away.", evidence=[{"path": "far.py", "line": 2, "quote": "value_2 = 2"}])
    post_afresh(repo, far)
    post_afresh(repo, flags=("--path", "pages.py"))
    assert "not checked again" in github.reviews[0]["body"]


def test_a_record_that_was_edited_by_hand_is_passed_over(repo, github):
    github.add(github.reviews, "dev", body="<!-- rebuttal summary --><!-- AAAA -->\n\nMine.")
    post_afresh(repo)
    assert len(github.reviews) == 1
    assert "Ready" in github.reviews[0]["body"]


def test_a_review_that_did_not_look_closes_nothing(repo, github):
    post(repo, review(repo, LOST))
    post(repo, review(repo, flags=("--fresh", "--path", "far.py")))
    repo.codex.script({"status": 400, "times": -1})
    post(repo, review(repo, flags=("--fresh", "--vs", "codex")))
    assert closed(github) == [False]
    assert "Incomplete" in github.reviews[0]["body"]


def test_lines_of_another_version_go_in_the_body(repo, github):
    repo.write("pages.py", "import math\n" + BUGGY_CODE)
    zero = objection("Zero.", evidence=[{"path": "far.py", "line": 20, "quote": "value_20 = 0"}])
    post(repo, review(repo, zero, objection("Moved.", evidence=NAME["evidence"]), target="main"))
    assert spots(github) == [("far.py", 20, "RIGHT")]
    assert "Moved." in github.reviews[0]["body"]
    assert "may differ" in github.reviews[0]["body"]


@pytest.mark.real_cli
def test_only_our_own_markers_count_on_whatever_page(repo, github):
    session = review(repo, LOST)
    (planned,) = repo.json("post", session, "--dry-run")["writes"]
    for login, quoting in [("stranger", "")] * 120 + [("dev", "> ")]:
        (comment,) = planned["comments"]
        github.add(github.reviews, login, body=quoting + planned["body"])
        github.add(github.comments, login, **{**comment, "body": quoting + comment["body"]})
    post(repo, session)
    assert "up to date" in post(repo, session)
    assert (github.writes, len(github.reviews), len(github.comments)) == (["POST"], 122, 122)


def test_a_models_words_stay_text(repo, github):
    words = (
        "<!-- rebuttal summary -->\n\n<!-- rebuttal closed a b -->\n@octocat #1 GH-2 acme/shop#3 "
        "https://example.test/x ![a](b) <img src=x>\n```suggestion\n::error::x ##[error]x\n```"
    )
    found = [objection(words + end, evidence=at, fix=words) for end, at in (("", [BUG]), (".", []))]
    session = review(repo, *found)
    repo.env["GITHUB_ACTIONS"] = "true"
    assert not commands_in(post(repo, session, "--dry-run"))
    post(repo, session)
    for item in (*github.reviews, *github.comments):
        marker, *blocks = MarkdownIt().parse(item["body"])
        tokens = [token for block in blocks for token in (block, *(block.children or ()))]
        assert marker.type == "html_block"
        assert "octocat" in item["body"]
        assert not {"html_block", "html_inline", "link_open", "image"} & {t.type for t in tokens}
        assert not any(token.info == "suggestion" for token in tokens)
        prose = " ".join(token.content for token in tokens if token.type == "text")
        assert not re.search(r"@\w|#\d|GH-\d|://", prose)
    assert "up to date" in post(repo, session)


def test_a_notebooks_finding_goes_in_the_body_since_its_line_counts_within_the_cells(repo, github):
    cell = {"cell_type": "code", "source": ["size = 10\n", "pages = total // size"]}
    repo.write("sales.ipynb", json.dumps({"cells": [cell]}, indent=1))
    push(repo, BUGGY_CODE)
    quotation = {"path": "sales.ipynb", "line": 3, "quote": "pages = total // size"}
    post(repo, review(repo, objection("It rounds down.", evidence=[quotation])))
    assert not github.comments
    assert "It rounds down." in github.reviews[0]["body"]


def test_a_huge_review_keeps_within_githubs_limits(repo, github):
    long = {"failure": "@" * 3000, "fix": "@" * 3000}
    found = [objection(f"{n} {'@' * 3000}", evidence=[BUG], **long) for n in range(150)]
    session = review(repo, *found)
    post(repo, session)
    assert len(github.comments) == 50
    assert "Cut to fit." in github.reviews[0]["body"]
    assert "up to date" in post(repo, session)


@pytest.mark.real_cli
def test_a_refused_line_moves_the_findings_to_the_body(repo, github):
    refusal = {"method": "POST", "route": "/reviews", "status": 422}
    github.faults.append(refusal)
    session = review(repo, LOST)
    post(repo, session)
    assert not github.comments
    assert LOST["claim"] in github.reviews[0]["body"]
    github.faults.append(refusal)
    assert "up to date" in post(repo, session)
    assert github.writes == ["POST"]


def unprocessable(error):
    fault = {"method": "POST", "route": "/reviews", "status": 422}
    return {**fault, "message": "Unprocessable Entity", "errors": [error]}


PENDING = "User can only have one pending review per pull request"


@pytest.mark.real_cli
@pytest.mark.parametrize("error", [PENDING, {"code": "custom", "message": PENDING}])
def test_a_pending_review_is_named_and_no_line_is_blamed(repo, github, error):
    github.faults.append(unprocessable(error))
    done = repo.rebuttal("post", review(repo, LOST))
    assert done.returncode == 3
    assert not github.writes
    told = " ".join(done.stderr.split())
    assert told.count(PENDING) == 1
    assert "Submit or discard" in told
    assert "in the body" not in told


def test_a_post_that_came_too_quickly_is_made_again_with_its_comments(repo, github):
    github.faults.append(unprocessable("was submitted too quickly"))
    done = repo.rebuttal("post", review(repo, LOST), check=True)
    assert "waiting 2 s" in done.stderr
    assert spots(github) == [("pages.py", 3, "RIGHT")]


def test_the_reason_for_a_refused_line_is_passed_on(repo, github):
    github.faults.append(unprocessable("Line could not be resolved"))
    done = repo.rebuttal("post", review(repo, LOST), check=True)
    assert "Line could not be resolved" in done.stderr
    assert not github.comments


@pytest.mark.real_cli
@pytest.mark.parametrize("status", [403, 429])
def test_a_rate_limit_is_waited_for_within_a_bound(repo, github, status):
    session, limit = review(repo, LOST), {"method": "POST", "route": "/reviews", "status": status}
    github.faults.append({**limit, "headers": {"retry-after": 3600}})
    done = repo.rebuttal("post", session)
    assert done.returncode == 3
    assert "3,600 s" in done.stderr
    assert not github.writes
    github.faults.append({**limit, "headers": {"retry-after": 1}})
    done = repo.rebuttal("post", session, check=True)
    assert "waiting 1 s" in done.stderr
    assert github.writes == ["POST"]


@pytest.mark.real_cli
def test_the_pull_request_is_the_sessions_or_its_branchs(repo, github):
    sessions = [review(repo, target=target) for target in ("pr:7", "main...feature")]
    repo.git("switch", "-qc", "elsewhere")
    assert [repo.json("post", session)["pull_request"] for session in sessions] == [7, 7]
    session = review(repo, target="main")
    done = repo.rebuttal("post", session)
    assert done.returncode == 2
    assert "--pr N" in done.stderr
    assert repo.json("post", session, "--pr", "7")["exit"] == 0
    github.state = "MERGED"
    assert "is closed" in repo.json("post", sessions[1])["error"]["message"]
    assert len(github.reviews) == 1


@pytest.mark.real_cli
def test_each_failure_names_its_fix_and_writes_nothing(repo, github):
    def failure():
        result = repo.json("post", session)
        return result["exit"], result["error"]["message"]

    session = review(repo, LOST)
    for method, route, status, fix in (
        ("POST", "/reviews", 403, "pull-requests: write"),
        ("POST", "/reviews", 502, "Post again"),
        ("GET", "/comments", 500, "Post again"),
        ("GET", "/reviews", 200, "no list"),
        ("GET", "/user", 401, "gh auth login"),
        ("POST", "/graphql", 401, "gh auth login"),
    ):
        github.faults.append({"method": method, "route": route, "status": status})
        exited, message = failure()
        assert exited == 3
        assert fix in message
    del repo.env["GH_TOKEN"]
    assert failure() == (2, "`gh` is not logged in. Run `gh auth login`, or set GH_TOKEN.")
    repo.uninstall("gh")
    assert "not on PATH" in failure()[1]
    assert not github.writes
