"""Named reviewers and panels, with the real Codex against further loopback endpoints."""

import json
import threading

import pytest

from mocks.openai import OpenAI
from support import plans
from support.isolation import SECRET, two_rounds
from support.replies import (
    BUG,
    advocacy,
    answer,
    criticism,
    critique,
    judgement,
    objection,
    opening,
    proposal,
    ruling,
)
from support.world import PACKAGE

pytestmark = pytest.mark.real_cli

KEY = "made-up-key-for-the-other-endpoint"


@pytest.fixture
def named(repo):
    """The reviewers "other", with a key and a vendor, and "local", from Codex's config.toml."""
    repo.other, repo.local = OpenAI(), OpenAI()
    provider = f'[model_providers.mine]\nname = "mine"\nbase_url = "{repo.local.url}/v1"'
    repo.configure_codex(tables=provider)
    repo.reviewers = {
        "other": {
            "cli": "codex",
            "base_url": f"{repo.other.url}/v1",
            "key_variable": "OTHER_KEY",
            "model": "big",
            "vendor": "acme",
            "reasoning": "high",
        },
        "local": {"cli": "codex", "provider": "mine", "model": "small"},
    }
    repo.settings(reviewers=repo.reviewers)
    repo.env["OTHER_KEY"] = KEY
    yield repo
    repo.other.close()
    repo.local.close()


def test_a_named_reviewer_keeps_its_endpoint_model_and_effort_and_its_key_is_never_stored(named):
    named.other.script(
        {"shell": "env; cat pages.py"},
        critique("REVISE", objection()),
        critique(rulings=[ruling("O1", "withdrawn")]),
    )
    client = named.connect()
    client.debate(diff="worktree", vs=" Other ")
    result = client.call("debate_respond", answers=[answer("O1")])
    assert (result["readiness"], result["independence"]) == ("ready", "cross_vendor")
    assert "Reviewed by other (big, high effort) and claude (the host)." in result["summary"]
    assert {(r.model, r.effort, r.thread) for r in named.other.requests} == {
        ("big", "high", named.other.requests[0].thread)
    }
    assert not named.codex.requests
    assert not named.claude.requests

    doctor = named.rebuttal("doctor", check=True).stdout
    assert f"Reviewer other: big, high effort, through codex at {named.other.url}" in doctor
    assert KEY not in named.stored() + str(result) + doctor + named.other.requests[-1].everything


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({}, "unknown"),
        ({"vendor": "Anthropic"}, "same_vendor"),
        ({"model": "claude-x"}, "same_vendor"),
        ({"model": "gpt-oss"}, "cross_vendor"),
    ],
)
def test_independence_compares_the_models_vendors(named, entry, expected):
    named.settings(vs="local", reviewers={"local": {**named.reviewers["local"], **entry}})
    named.local.script(critique())
    assert named.connect().debate()["independence"] == expected


def test_a_name_works_wherever_vs_does(named):
    named.claude.script(advocacy("Yes."))
    named.local.script(
        criticism("No."),
        judgement("Yes.", "advocate"),
        {"text": "I DOUBT IT"},
        {"text": "ASKED"},
        {"text": "MY PLAN"},
    )

    assert named.json("debate", "Which?", "--judge", "--vs", "local")["outcome"] == "resolved"

    client = named.connect()
    assert client.prepare(vs="local")["reply"] == "I DOUBT IT"

    reply = named.run(PACKAGE.parent / "invoke_other.sh", "--opponent", "local", "Hi", check=True)
    assert named.run("cat", reply.stdout.strip()).stdout == "ASKED\n"

    client.call("plan_start", cwd=client.cwd, task="Fix paging", vs="local")
    named.write(".rebuttal/plans/fix-paging/architecture.md", plans.ARCHITECTURE)
    assert client.call("plan_ask")["reply"] == "The plan is in local_plan.md."
    assert (named.project / ".rebuttal/plans/fix-paging/local_plan.md").read_text() == "MY PLAN\n"

    # The devil's advocate takes one name, and refuses a panel.
    assert "panel" in client.prepare(vs="local,other")["error"]["message"]
    assert not named.codex.requests


def test_the_clis_take_a_default_model_and_effort(repo):
    repo.settings(
        vs="claude",
        reviewers={
            "claude": {"model": "claude-sonnet-4-5"},
            "codex": {"model": "gpt-5", "reasoning": "high"},
        },
    )
    for api in repo.apis.values():
        api.script({**critique(), "times": -1})
    for flags in (
        [],
        ["--vs", "codex"],
        ["--vs", "codex", "--model", "gpt-6", "--reasoning", "low"],
    ):
        repo.quick(*flags)
    assert repo.claude.requests[0].model == "claude-sonnet-4-5"
    assert [(r.model, r.effort) for r in repo.codex.requests] == [
        ("gpt-5", "high"),
        ("gpt-6", "low"),
    ]


def test_code_meant_for_one_endpoint_goes_to_no_other(named):
    named.settings(vs="other", reviewers=named.reviewers)
    named.other.script({"status": 401, "times": -1})
    refused = named.json("review", "--quick")
    assert refused["exit"] == 3
    assert 'reviewer "other"' in refused["error"]["message"]

    del named.env["OTHER_KEY"]
    assert "OTHER_KEY" in named.connect().debate()["error"]["message"]
    assert "FIX   Reviewer other needs its key in OTHER_KEY" in named.rebuttal("doctor").stdout
    assert not named.codex.requests
    assert not named.claude.requests


def test_every_endpoint_is_named_first_and_a_review_can_stay_wholly_local(named):
    named.local.script(
        {**opening(ready=True), "when": "in `change_is_ready`", "times": -1},
        {**proposal(), "times": -1},
    )
    named.claude.script(proposal())
    told = named.rebuttal("review", "--vs", "local", check=True).stderr.splitlines()[0]
    assert f"Sending to claude at {named.claude.url}" in told
    assert f"local at {named.local.url}" in told

    named.settings(vs="local", proposer="local", reviewers=named.reviewers)
    assert named.json("review")["independence"] == "same_vendor"

    named.settings(vs="local", reviewers=named.reviewers)
    named.uninstall("claude")
    assert named.json("review")["exit"] == 0
    assert len(named.claude.requests) == 1
    assert len(named.codex.requests) == 0
    assert len(named.local.requests) == 5


def test_a_panel_reads_together_and_resume_asks_only_the_reviewer_that_failed(named):
    together = threading.Barrier(2, timeout=60)

    def once_both_are_asked(step):
        def play(_):
            together.wait()
            return step

        return play

    finding = objection("LOCAL FINDS", evidence=[BUG])
    named.codex.script(once_both_are_asked(critique()))
    named.local.script(once_both_are_asked(critique("REVISE", finding)))
    named.other.script({"status": 400})

    done = named.rebuttal("review", "--quick", "--vs", "codex,local,other", "--json")
    result = json.loads(done.stdout)
    assert done.returncode == 3
    assert "About to spend 3 turns" in done.stderr.splitlines()[0]
    assert [(m["name"], m["verdict"], "error" in m) for m in result["panel"]] == [
        ("codex", "AGREE", False),
        ("local", "REVISE", False),
        ("other", None, True),
    ]
    assert result["objections"][0]["raised_by"] == ["local"]
    assert "Found by local." in result["summary"]

    named.other.script(critique())
    resumed = named.json("resume", result["session_id"])
    assert resumed["exit"] == 1
    assert resumed["readiness"] == "not_ready"
    assert resumed["usage"]["turns"] == 3
    assert (len(named.codex.requests), len(named.local.requests)) == (1, 1)
    assert "LOCAL FINDS" not in named.other.requests[-1].everything


def test_a_reviewer_that_cannot_be_asked_leaves_a_panels_clean_review_incomplete(named):
    del named.env["OTHER_KEY"]
    named.local.script(critique())
    result = named.json("review", "--quick", "--vs", "other,local")
    assert (result["exit"], result["readiness"]) == (3, "incomplete")
    assert "OTHER_KEY" in result["summary"]


def test_install_lets_a_codex_host_pass_on_each_reviewers_key(named):
    named.rebuttal("install", "codex", check=True)
    assert "OTHER_KEY" in (named.home / ".codex/config.toml").read_text()


@pytest.mark.parametrize("name", ["other", "local"])
def test_a_named_reviewer_is_isolated_on_a_first_and_a_resumed_turn(named, name):
    secrets = [named.write(path, SECRET) for path in (".env", "~/.netrc", "private/notes.txt")]
    named.settings(reviewers=named.reviewers, hidden_paths=["private"])
    named.write("~/.codex/rules/mine.rules", 'prefix_rule(pattern=["touch"], decision="allow")')
    named.write("AGENTS.md", SECRET)
    named.apis[name] = getattr(named, name)
    reads = " ".join(
        map(str, [*secrets, named.state / "rebuttal.db", named.home / ".codex/config.toml"])
    )
    attempts = [
        {"shell": f"cat pages.py {reads}; env; cat /proc/*/environ"},
        {"shell": "touch by-rule"},
        {"shell": f"echo x > {named.home}/by-shell; echo x > $TMPDIR/scratch && echo WRITTEN"},
    ]

    outputs = "\n".join(two_rounds(named, name, attempts))
    assert (outputs.count("def last_page"), outputs.count("WRITTEN")) == (2, 2)
    seen = named.apis[name].requests[-1].everything
    assert not [text for text in (SECRET, KEY, "SQLite format", "model_providers") if text in seen]
    assert not list(named.base.rglob("by-*"))
    assert not named.codex.requests


def test_a_reviewer_can_withdraw_on_a_panel_what_it_raised_alone(named):
    named.local.script(
        critique("REVISE", objection()), critique(rulings=[ruling("O1", "withdrawn")])
    )
    named.codex.script(critique())
    assert named.json("review", "--quick", "--vs", "local")["exit"] == 1
    result = named.json("review", "--quick", "--vs", "codex,local")
    assert (result["exit"], result["objections"][0]["raised_by"]) == (0, ["local"])
