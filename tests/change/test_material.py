"""What the opponent is shown of a repository, and what its quotations are checked against."""

import json
import shutil

import pytest

from support.replies import critique, objection
from support.world import BUGGY_CODE, GOOD_CODE

KEY = "sk-proj-" + "a1B2" * 8


def review(world, diff, *quotes, steps=()):
    """The prompt for this diff, the checks of these (path, quote) pairs, and the result."""
    evidence = [{"path": path, "line": 1, "quote": quote} for path, quote in quotes]
    world.codex.script(*steps, critique("REVISE", objection(evidence=evidence)))
    result = world.json("debate", "--quick", "--diff", diff)
    assert result["exit"] == 1, result
    checks = [item["check"] for item in result["objections"][0]["evidence"]]
    return world.codex.requests[-1].prompt, checks, result


@pytest.fixture
def layered(world):
    """One new file at each stage: on main since the fork, committed, staged, edited, untracked."""
    world.git("init", "-qb", "main")
    world.write("edited.txt", "before\n")
    world.commit()
    world.git("branch", "topic")
    world.write("on-main.txt", "on-main text\n")
    world.commit()
    world.git("switch", "-q", "topic")
    world.write("committed.txt", "committed text\n")
    world.commit()
    world.write("staged.txt", "staged text\n")
    world.git("add", "staged.txt")
    world.write("edited.txt", "edited text\n")
    world.write("untracked.txt", "untracked text\n")
    return world


@pytest.mark.parametrize(
    ("diff", "shown", "present"),
    [
        ("worktree", "staged edited untracked", "committed staged edited untracked"),
        ("staged", "staged", "committed staged"),
        ("main", "committed staged edited untracked", "committed staged edited untracked"),
        ("main...topic", "committed", "committed"),
        ("main..", "on-main committed", "on-main committed"),  # on-main shows as removed
    ],
)
def test_each_target_shows_its_own_version(layered, diff, shown, present):
    stages = ["on-main", "committed", "staged", "edited", "untracked"]
    quotes = [(f"{stage}.txt", f"{stage} text") for stage in stages]
    status = layered.git("status", "--porcelain")
    prompt, checks, _ = review(layered, diff, *quotes)
    assert [stage for stage in stages if f"{stage} text" in prompt] == shown.split()
    assert [stage for stage, check in zip(stages, checks) if check == "verified"] == present.split()
    assert layered.git("status", "--porcelain") == status
    layered.await_quiet()
    assert not list(layered.tmp.glob("rebuttal-*"))


@pytest.mark.real_cli
@pytest.mark.parametrize(
    ("diff", "readable"),
    [
        ("worktree", "committed staged edited untracked"),
        ("staged", "committed staged"),
        ("main", "committed staged edited untracked"),
        ("main...topic", "committed"),
        ("main..", "committed"),
    ],
)
def test_each_target_lets_a_reviewer_read_its_own_version_alone(layered, diff, readable):
    stages = ["on-main", "committed", "staged", "edited", "untracked"]
    status = layered.git("status", "--porcelain")
    review(layered, diff, steps=[{"shell": f"cat *.txt {layered.project}/*.txt; true"}])
    (read,) = layered.codex.requests[-1].outputs
    assert [stage for stage in stages if f"{stage} text" in read] == readable.split()
    assert layered.git("status", "--porcelain") == status
    layered.await_quiet()
    assert not list(layered.tmp.glob("rebuttal-*"))


def test_a_pull_request_is_fetched_without_touching_the_checkout(layered):
    upstream = layered.base / "acme/shop"
    layered.git("clone", "-q", "-b", "main", ".", upstream)
    (upstream / "proposed.txt").write_text("proposed text\n")
    for command in ("add .", "commit -qm proposed", "update-ref refs/pull/7/head HEAD"):
        layered.git("-C", upstream, *command.split())
    layered.git("remote", "add", "upstream", upstream)
    base, head = layered.git("-C", upstream, "rev-parse", "HEAD~", "HEAD").split()
    details = {
        "baseRefOid": base,
        "headRefOid": head,
        "url": "https://example.test/acme/shop/pull/7",
    }
    layered.fake("gh", f"[ \"$1 $2 $3\" = 'pr view 7' ] && echo '{json.dumps(details)}'")
    before = layered.git("for-each-ref"), layered.git("status", "--porcelain", "--branch")

    prompt, checks, _ = review(
        layered, "pr:7", ("proposed.txt", "proposed text"), ("staged.txt", "staged")
    )
    assert "+proposed text" in prompt
    assert "staged" not in prompt
    assert checks == ["verified", "not_found"]
    assert (layered.git("for-each-ref"), layered.git("status", "--porcelain", "--branch")) == before


@pytest.mark.parametrize("diff", ["worktree", "staged"])
def test_a_repository_without_commits_can_be_reviewed(world, diff):
    world.git("init", "-q")
    world.write("first.py", "print('first')\n")
    world.git("add", "-A")
    assert review(world, diff, ("first.py", "print('first')"))[1] == ["verified"]


@pytest.mark.parametrize(
    ("diff", "cause"),
    [
        ("staged", "is empty"),
        ("nope", 'no ref "nope"'),
        ("main..nope", 'no ref "nope"'),
        ("--output=written", 'starts with "-"'),
        ("main..--output=written", 'starts with "-"'),
        ("pr:--web", "by its number"),
        ("pr:7", "needs `gh`"),
    ],
)
def test_a_bad_target_is_named_before_any_turn(repo, diff, cause):
    result = repo.json("debate", "--quick", f"--diff={diff}")
    assert result["exit"] == 2
    assert cause in result["error"]["message"]
    assert not repo.codex.requests
    assert not (repo.project / "written").exists()


def test_outside_a_repository_files_work_and_a_diff_says_why_not(world):
    world.write("notes.md", "the design\n")
    assert "not a git repository" in world.quick("--diff", "worktree")["error"]["message"]
    world.codex.script(critique())
    assert world.quick("--file", "notes.md")["exit"] == 0
    assert "the design" in world.codex.requests[0].prompt


def test_a_flood_of_untracked_files_stays_within_the_budget(repo):
    for number in range(300):
        repo.write(f"generated/file{number:03}.txt", f"line of file {number:03}\n" * 1350)
    repo.write("small_but_last.py", "hand-written")
    repo.settings(review_parts=1)
    prompt, _, result = review(repo, "worktree")
    assert len(prompt) < 202_000
    assert "hand-written" in prompt
    assert "+    return total // size" in prompt
    for number in range(300):
        name = f"generated/file{number:03}.txt"
        assert name in prompt, name
        assert f"line of file {number:03}" in prompt or name in str(result["warnings"]), name


def test_what_is_not_text_is_named_and_skipped(repo):
    repo.git("init", "-q", "vendor")
    repo.write("vendor/inner.txt", "inner text")
    repo.write("logo.png", b"\x89PNG\r\n\x1a\n\0\0pixels")
    (repo.project / "dangling").symlink_to("nowhere")
    (repo.project / "escape").symlink_to(repo.write("~/diary.txt", "diary text"))
    prompt, _, result = review(repo, "worktree")
    for where, text in (("the prompt", prompt), ("the warnings", " ".join(result["warnings"]))):
        assert "(a nested repository): vendor/" in text, where
        assert "(binary): logo.png" in text, where
        assert "(a symbolic link): dangling, escape" in text, where
    assert not any(text in prompt for text in ("inner text", "pixels", "diary text"))


def test_odd_names_renames_and_the_users_git_settings_change_nothing(repo):
    names = ['sp ace "q".txt', "schön/雪.txt", "tab\there b/x.txt", "-dash.txt"]
    for name in names:
        repo.write(name, "old text\n")
    repo.write("moved.txt", "".join(f"kept {n}\n" for n in range(20)) + "gone text\n")
    repo.commit()
    for name in names:
        repo.write(name, "new text\r\n")
    repo.git("mv", "moved.txt", "renamed.txt")
    repo.write("renamed.txt", "".join(f"kept {n}\n" for n in range(20)))

    for key, value in (
        ("diff.noprefix", "true"),
        ("color.ui", "always"),
        ("diff.external", "false"),
    ):
        repo.git("config", key, value)

    quotes = [(name, text) for name in names for text in ("old text", "new text")]
    prompt, checks, _ = review(repo, "worktree", *quotes, ("renamed.txt", "gone text"))
    assert checks == ["verified"] * 8 + ["relocated"]
    assert "\x1b" not in prompt


@pytest.mark.real_cli
def test_secrets_are_neither_sent_nor_stored_and_the_user_is_told(repo):
    repo.write("pages.py", f'{BUGGY_CODE}client = Client("{KEY}")\n')
    repo.write(".env", "PLAIN=env-file-content\n")
    log = repo.write("~/run.log", f"using {KEY}\n")
    quotes = [
        {"path": "pages.py", "line": 4, "quote": 'Client("[masked]")'},
        {"path": ".env", "line": 1, "quote": "PLAIN="},
    ]
    repo.codex.script(critique("REVISE", objection(f"It holds {KEY}", evidence=quotes)))
    result = repo.quick("--diff", "worktree", "--attach", log, topic=f"Is {KEY} safe?")
    repo.await_quiet()
    assert [item["check"] for item in result["objections"][0]["evidence"]] == [
        "verified",
        "outside",
    ]

    places = {
        "the request": repo.codex.requests[0].everything,
        "the state folder": repo.stored(),
        "the result": str(result),
    }
    for where, text in places.items():
        assert KEY not in text, where
        assert "env-file-content" not in text, where

    told = " ".join(result["warnings"])
    assert all(name in told for name in ("the topic", "run.log, pages.py", "hidden path): .env"))


def test_a_diff_of_nothing_but_credentials_is_no_review(repo):
    repo.commit()
    repo.write(".env", "A=b")
    (repo.project / "pages.py").touch()
    assert (
        "Nothing in this diff can be sent" in repo.quick("--diff", "worktree")["error"]["message"]
    )


@pytest.mark.real_cli
def test_a_diff_that_is_not_utf_8_arrives(repo, vendor):
    repo.write("pages.py", "café = 1\n".encode("latin-1"))
    repo.apis[vendor].script(critique())
    assert repo.quick("--diff", "worktree", "--vs", vendor)["exit"] == 0
    assert "+café = 1" in repo.apis[vendor].requests[0].prompt


def test_a_range_follows_its_branch_and_not_the_checkout(repo):
    repo.git("switch", "-qc", "topic")
    repo.commit()
    repo.codex.script(critique("REVISE"), critique("REVISE"), critique())
    client = repo.connect()
    client.debate(diff="main..HEAD")
    repo.git("switch", "-q", "main")
    client.call("debate_respond", proposal="Second.")
    repo.git("switch", "-q", "topic")
    (repo.project / "pages.py").chmod(0o755)
    repo.commit()
    client.call("debate_respond")
    _, second, third = (request.prompt for request in repo.codex.requests)
    assert "pages.py" not in second
    assert "mode is now 100755" in third


def test_conflicts_in_the_index_are_not_passed_over(repo):
    repo.git("stash")
    repo.write("pages.py", "other\n")
    repo.commit()
    repo.run("git", "stash", "pop")
    assert "has conflicts" in repo.quick("--diff", "staged")["error"]["message"]
    assert "<<<<<<<" in review(repo, "worktree")[0]


def test_a_file_that_git_has_dropped_but_is_still_there_is_shown(repo):
    repo.git("rm", "-qf", "--cached", "pages.py")
    assert "return total // size" in review(repo, "worktree")[0]


def test_hidden_paths_hold_from_a_subfolder(repo):
    repo.settings(hidden_paths=["service/customers"])
    folder = repo.write("service/customers/a.csv", "private text").parents[1]
    repo.codex.script(critique())
    result = repo.connect().debate(cwd=str(folder), files=["customers/a.csv"])
    assert "private text" not in repo.codex.requests[0].everything
    assert "hidden path" in str(result["warnings"])


@pytest.mark.real_cli
@pytest.mark.parametrize("diff", ["worktree", "main..topic"])
def test_hidden_paths_hold_for_files_that_the_working_tree_lacks(repo, diff):
    """They are deleted in the one diff, and exist only on another branch in the other."""
    repo.settings(hidden_paths=["customers/", "**/*.dump", "app/[id]"])
    repo.git("switch", "-qc", "topic")
    names = ["customers/a.csv", "top.dump", "db/x.dump", "app/[id]/page.txt"]
    for name in names:
        repo.write(name, "private text\n")
    repo.commit()
    if diff == "worktree":
        repo.git("rm", "-rq", "customers", "top.dump", "db", "app")
        repo.write("pages.py", GOOD_CODE)
    else:
        repo.git("switch", "-q", "main")
    read = {"shell": f"cat pages.py {' '.join(map(repr, names))}; true"}
    _, checks, result = review(repo, diff, *((name, "private") for name in names), steps=[read])
    assert checks == ["outside"] * 4
    assert "Left out 4 files" in str(result["warnings"])
    assert "last_page" in repo.codex.requests[-1].outputs[0]
    assert "private text" not in repo.codex.requests[-1].everything


@pytest.mark.real_cli
def test_a_large_project_with_brackets_in_its_path_can_be_read(world):
    world.project = world.base / "[work] shop"
    for number in range(3000):
        world.write(f"generated/{number}.txt", "")
    world.plant_bug()
    world.commit()
    review(world, "HEAD~1..HEAD", steps=[{"shell": "cat pages.py"}])
    assert "last_page" in world.codex.requests[-1].outputs[0]


def test_a_long_attachment_loses_its_start(world):
    log = world.write(
        "~/test.log", "".join(f"entry {number}\n" for number in range(200_000)).encode("utf-16")
    )
    world.codex.script(critique())
    result = world.quick("--attach", log)
    prompt = world.codex.requests[0].prompt
    assert "entry 199999\n" in prompt
    assert "entry 5\n" not in prompt
    assert len(prompt) < 102_000
    assert "test.log" in str(result["warnings"])


def test_later_rounds_send_only_what_changed_even_after_a_commit(repo):
    repo.write("big.py", "".join(f"value_{number} = {number}\n" for number in range(2000)))
    repo.write("scratch.txt", "scratch text\n")
    repo.codex.script(critique("REVISE"), critique("REVISE"), critique())
    client = repo.connect()
    client.debate(diff="worktree")
    repo.write("big.py", (repo.project / "big.py").read_text().replace("= 1000\n", "= None\n"))
    repo.write("added.py", "added text\n")
    (repo.project / "scratch.txt").unlink()
    repo.commit()
    client.call("debate_respond")
    repo.write("pages.py", GOOD_CODE)  # back to the base, so no longer in the diff
    client.call("debate_respond")

    _, second, third = (request.prompt for request in repo.codex.requests)
    assert all(text in second for text in ("+value_1000 = None", "added text", "-scratch text"))
    assert "pages.py" not in second
    assert len(second) < 2500
    assert "-    return total // size" in third
    assert "big.py" not in third


def test_a_debate_started_in_a_subfolder_reviews_the_whole_repository(repo):
    repo.write("src/app.py", "import pages\n")
    quotes = [
        {"path": path, "line": 1, "quote": "import pages"} for path in ("src/app.py", "app.py")
    ]
    repo.codex.script(critique("REVISE", objection(evidence=quotes)))
    result = repo.connect().debate(cwd=str(repo.project / "src"), diff="worktree", files=["app.py"])
    assert "total // size" in repo.codex.requests[0].prompt
    assert {(q["path"], q["check"]) for q in result["objections"][0]["evidence"]} == {
        ("src/app.py", "verified")
    }


def test_a_project_that_has_gone_is_named_and_the_record_is_kept(repo):
    repo.codex.script(critique("REVISE", summary="ROUND ONE"))
    client = repo.connect()
    client.debate(diff="worktree")
    shutil.rmtree(repo.project)
    assert "is gone" in client.call("debate_respond")["error"]["message"]
    assert "ROUND ONE" in client.call("debate_close")["report"]
