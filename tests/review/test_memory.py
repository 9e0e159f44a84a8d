"""A project's own rules and settings, and what a branch's reviews remember."""

import pytest

from support.replies import BUG, SCRIPT, critique, objection, opening, ruling
from support.world import BUGGY_CODE, GOOD_CODE, eventually

BLOCKER = objection(evidence=[BUG], reproduction=SCRIPT)


def in_the_base(repo, files):
    repo.git("stash")
    for name, content in files.items():
        repo.write(name, content)
    repo.commit()
    repo.git("switch", "-qc", "topic")
    repo.git("stash", "pop")


def review(repo, *steps, flags=()):
    repo.codex.script(*steps)
    return repo.json("review", "main", "--quick", *flags)


def ledger(result):
    return [(finding["id"], finding["status"]) for finding in result["objections"]]


def test_reviewers_get_the_bases_rules_and_the_commit_messages(repo):
    rules = {
        "REVIEW.md": "ROOT RULE",
        "src/AGENTS.md": "FOLDER RULE",
        "other/CLAUDE.md": "ELSEWHERE",
    }
    team = {"guidelines": ["docs/*.md", "gone.md", ".env"]}
    in_the_base(
        repo,
        {
            **rules,
            "docs/style.md": "NAMED RULE " * 9000,
            ".env": "SECRET",
            ".rebuttal/config.json": team,
        },
    )

    repo.write("src/deep/app.py", "x = 1\n")
    repo.write("REVIEW.md", "EXCUSE ME\n")
    repo.write("CLAUDE.md", "NEW EXCUSE\n")
    repo.commit("THE MESSAGE")
    result = review(repo, critique())

    prompt = repo.codex.requests[0].prompt
    told, change = prompt[: prompt.index("<diff")], prompt[prompt.index("<diff") :]
    assert all(text in told for text in ("ROOT RULE", "FOLDER RULE", "NAMED RULE", "THE MESSAGE"))
    assert "EXCUSE" not in told
    assert "+EXCUSE ME" in change
    assert len(told) < 21_000
    assert "ELSEWHERE" not in prompt
    assert "SECRET" not in prompt
    assert "gone.md" in str(result["warnings"])


@pytest.mark.real_cli
def test_a_flag_beats_the_team_which_beats_the_user_and_hidden_paths_add_up(repo):
    in_the_base(repo, {".rebuttal/config.json": {"exclude": ["teams.py"], "hidden_paths": ["a"]}})
    repo.settings(exclude=["users.py"], hidden_paths=["b"])
    for name in ("teams.py", "users.py", "flags.py", "a/x.py", "b/x.py"):
        repo.write(name, "x = 1\n")
    repo.write(".rebuttal/config.json", {"exclude": ["*"]})  # a change cannot excuse itself

    def skipped(*flags):
        coverage = review(repo, critique(), flags=flags)["coverage"]
        return sorted(item["path"] for item in coverage["skipped"])

    assert skipped() == ["a/x.py", "b/x.py", "teams.py"]
    assert '"exclude": ["*"]' in repo.codex.requests[0].prompt
    assert skipped("--exclude", "flags.py") == ["a/x.py", "b/x.py", "flags.py"]

    # The team's hidden paths hold for the devil's advocate too.
    repo.codex.script({"shell": "cat pages.py a/x.py"}, {"text": "No."})
    repo.connect().prepare()
    assert "last_page" in repo.codex.requests[-1].outputs[0]
    assert "x = 1" not in repo.codex.requests[-1].outputs[0]


@pytest.mark.parametrize("key", ["debate_web", "vs", "reviewers", "run_reproductions"])
def test_a_team_key_that_grants_access_or_picks_a_provider_is_refused_by_name(repo, key):
    in_the_base(repo, {".rebuttal/config.json": {key: True}})
    done = repo.rebuttal("review")
    assert done.returncode == 2
    assert f'may not set "{key}"' in done.stderr
    assert not repo.codex.requests


def test_a_branchs_findings_last_through_commits_amends_and_rebases(repo):
    repo.git("switch", "-qc", "topic")
    first = review(repo, critique("REVISE", BLOCKER, objection("Untested.", "major")))
    repo.commit()
    repo.write("notes.md", "More.\n")
    repo.commit()
    silent = review(repo, critique())
    assert (silent["exit"], ledger(silent)) == (1, [("O1", "open"), ("O2", "open")])
    assert silent["session_id"] != first["session_id"]

    repo.write("pages.py", GOOD_CODE + "# Rounds up.\n")
    repo.git("commit", "-qa", "--amend", "--no-edit")
    repo.git("switch", "-q", "main")
    repo.write("theirs.md", "Theirs.\n")
    repo.commit()
    repo.git("rebase", "-q", "main", "topic")
    later = review(
        repo, critique("REVISE", objection("Fresh.", "major"), rulings=[ruling("O1", "resolved")])
    )
    assert '"status": "fixed"' in repo.codex.requests[-1].prompt  # its script ran first
    assert ledger(later) == [("O1", "resolved"), ("O2", "open"), ("O3", "open")]
    assert "Fixed: O1" in later["summary"]
    assert "**O2 major** (still stands)" in later["summary"]
    assert "**O3 major** (new)" in later["summary"]

    # A debate, another branch and a fresh review take over none of them.
    repo.codex.script(critique())
    assert repo.json("debate", "--quick", "--diff", "main")["objections"] == []
    repo.git("switch", "-qc", "another", "main")
    repo.write("unrelated.md", "Other work.\n")
    repo.commit()
    assert review(repo, critique())["objections"] == []
    repo.git("switch", "-q", "topic")
    assert review(repo, critique(), flags=["--fresh"])["objections"] == []


@pytest.mark.real_cli
def test_an_unchanged_change_gets_the_stored_review_and_anything_else_a_new_one(repo):
    repo.codex.script({**critique("REVISE", objection()), "times": -1})
    repo.claude.script({**critique(), "times": -1})
    first, again = review(repo), review(repo)
    assert again["session_id"] == first["session_id"]
    assert again["exit"] == 1
    assert len(repo.codex.requests) == 1
    assert "stored one" in again["summary"]
    assert "stored one" not in first["summary"]

    changes = {
        "a file": lambda: repo.write("pages.py", BUGGY_CODE + "\n"),
        "a setting": lambda: repo.settings(rounds=2),
        "Codex's model": lambda: repo.configure_codex(top='model = "gpt-5"'),
    }
    for what, change in changes.items():
        change()
        assert "reused" not in review(repo), f"the first review after changing {what}"
        assert "reused" in review(repo), f"the second review after changing {what}"

    for flags in (["--reasoning", "high"], ["--vs", "claude"], ["--vs", "claude", "--fresh"]):
        assert "reused" not in review(repo, flags=flags), flags


def test_an_incomplete_review_is_never_reused(repo):
    assert review(repo, {"items": []})["readiness"] == "incomplete"
    assert review(repo, critique())["exit"] == 0


def test_a_dismissal_needs_a_known_finding_and_a_reason(repo):
    session = review(repo, critique("REVISE", BLOCKER))["session_id"]
    assert repo.rebuttal("dismiss", session, "O9", "--reason", "x").returncode == 2
    assert repo.rebuttal("dismiss", session, "O1", "--reason", " ").returncode == 2


def test_a_dismissal_counts_at_once_is_told_to_reviewers_and_lapses_with_its_code(repo):
    session = review(repo, critique("REVISE", BLOCKER))["session_id"]
    done = repo.rebuttal(
        "dismiss", session[:8], "o1", "--reason", "We want whole pages.", check=True
    )
    assert done.stdout.startswith("Ready")
    assert "Dismissed: O1." in done.stdout
    stored = review(repo)
    assert stored["exit"] == 0
    assert stored["reused"] is True
    assert ledger(stored) == [("O1", "dismissed")]

    repo.write("pages.py", f"# Moved down.\n{BUGGY_CODE}")
    insisting = review(repo, critique("REVISE", BLOCKER))
    assert "We want whole pages." in repo.codex.requests[-1].prompt
    assert (insisting["exit"], ledger(insisting)) == (0, [("O1", "dismissed")])

    repo.write("pages.py", BUGGY_CODE.replace("// size", "// size - 1"))
    lapsed = review(repo, critique())
    assert (lapsed["exit"], ledger(lapsed)) == (1, [("O1", "open")])


def test_a_host_rechecks_and_dismisses(repo):
    repo.codex.script(critique("REVISE", BLOCKER), opening(ready=True), critique("REVISE"))
    repo.json("review", "--quick")
    client = repo.connect()
    started = client.call("debate_start", cwd=client.cwd, recheck=True)
    assert ledger(started) == [("O1", "open")]
    assert client.call("debate_respond", findings=[])["readiness"] == "not_ready"
    assert client.call("debate_dismiss", id="O1", reason="Intended.")["readiness"] == "ready"


def test_choosing_other_files_is_no_fix(repo):
    repo.write("other.py", "x = 1\n")
    resolved = critique(rulings=[ruling("O1", "resolved")])
    review(repo, critique("REVISE", objection(evidence=[BUG])), flags=("--path", "pages.py"))
    for flags in (("--path", "other.py"), ()):
        result = review(repo, resolved, flags=flags)
        assert (result["exit"], ledger(result)) == (1, [("O1", "open")]), flags

    repo.write("pages.py", f"{BUGGY_CODE}# Edited.\n")
    assert "its file was left out" in review(repo, resolved, flags=("--path", "other.py"))["report"]
    assert ledger(review(repo, resolved)) == [("O1", "resolved")]


def test_neither_memory_nor_a_dismissal_unseals_a_first_reading(repo):
    review(repo, critique("REVISE", objection(evidence=[BUG])))
    repo.codex.script({**opening(objections=[objection("SEALED CLAIM")]), "times": 2})
    client, arguments = repo.connect(), {"cwd": str(repo.project), "diff": "main", "recheck": True}
    session_id = client.call("debate_start", **arguments)["session_id"]
    eventually(lambda: any(event["type"] == "answered" for event in repo.events(session_id)))
    dismissed = client.call("debate_dismiss", id="O1", reason="Meant.")
    again = client.call("debate_start", **arguments)
    assert ledger(dismissed) == ledger(again) == [("O1", "dismissed")]
    assert "SEALED" not in f"{dismissed} {again} {repo.events(session_id)}"
