"""The reviewer is shown the user's change: all of it, and nothing else."""

import os

import pytest

from support.replies import answer, critique, objection
from support.world import BUGGY_CODE


def review(world, *arguments, quotes=(), steps=()):
    """The prompt, the checks of these (path, quote) pairs, and the result."""
    evidence = [{"path": path, "line": 1, "quote": quote} for path, quote in quotes]
    world.codex.script(*steps, critique("AGREE", objection(severity="minor", evidence=evidence)))
    result = world.json("review", "--quick", "--fresh", *arguments)
    checks = [item["check"] for item in result["objections"][0]["evidence"]]
    return world.codex.requests[-1].prompt, checks, result


def others_push(repo, name="theirs.py", text="THEIR WORK\n"):
    """Someone else's commit reaches origin/main."""
    clone = repo.base / "theirs"
    if not clone.exists():
        repo.git("clone", "-q", "-b", "main", ".", clone)
        repo.git("remote", "add", "origin", clone)
    (clone / name).write_text(text)
    for command in ("add -A", "commit -qm theirs"):
        repo.git("-C", clone, *command.split())
    repo.git("fetch", "-q")


@pytest.mark.parametrize("target", ["main", "main...topic"])
def test_a_local_main_that_is_behind_does_not_make_others_work_ours(repo, target):
    others_push(repo)
    repo.git("switch", "-qc", "topic", "origin/main")
    repo.commit()
    prompt, _, result = review(repo, target)
    assert "total // size" in prompt
    assert "THEIR WORK" not in prompt
    assert result["coverage"]["files"] == 1


@pytest.mark.parametrize("target", ["main", "origin/main...topic", "worktree"])
@pytest.mark.parametrize("how", ["rebase", "merge"])
def test_after_a_rebase_the_next_round_has_only_the_users_own_changes(repo, target, how):
    filler = "# Filler.\n" * 20
    repo.git("stash")
    repo.write("shared.py", f"first = 1\n{filler}last = 1\n")
    repo.commit()
    others_push(repo, "earlier.py", "EARLIER\n")
    repo.git("switch", "-qc", "topic")
    repo.write("shared.py", f"first = 2\n{filler}last = 1\n")
    if target != "worktree":
        repo.commit()
    repo.codex.script(critique("REVISE"), critique())
    client = repo.connect()
    client.debate(diff=target)
    repo.write("mine.py", "MY FIX\n")
    repo.commit()
    others_push(repo, "shared.py", f"first = 1\n{filler}last = 'THEIR WORK'\n")
    repo.git(how, "origin/main", *["--no-edit"] * (how == "merge"))
    assert client.call("debate_respond")["coverage"]["files"] == 2
    second = repo.codex.requests[1].prompt
    assert "MY FIX" in second
    assert not [t for t in ("THEIR", "EARLIER", "first = 2") if t in second]


def test_the_users_own_commit_stays_in_the_change_when_it_reaches_the_trunk(repo):
    repo.codex.script(critique("REVISE"), critique())
    client = repo.connect()
    client.debate(diff="worktree")
    repo.write("mine.py", "MY FIX\n")
    repo.git("update-ref", "refs/remotes/origin/main", repo.commit())
    client.call("debate_respond")
    assert "MY FIX" in repo.codex.requests[1].prompt


def test_a_plain_mv_is_a_rename_and_the_index_is_left_alone(repo):
    repo.write("old.py", "".join(f"line_{n} = {n}\n" for n in range(200)))
    repo.commit()
    (repo.project / "old.py").rename(repo.project / "new.py")
    repo.write("other.py", "simply new\n")
    before = (repo.project / ".git/index").read_bytes(), repo.git("count-objects")
    prompt, _, result = review(repo)
    assert "rename to new.py" in prompt
    assert "line_7" not in prompt
    assert "simply new" in prompt
    assert result["coverage"]["files"] == 2
    assert ((repo.project / ".git/index").read_bytes(), repo.git("count-objects")) == before


@pytest.mark.parametrize(
    "hide",
    [
        lambda repo: repo.git("update-index", "--assume-unchanged", "pages.py"),
        lambda repo: repo.git("update-index", "--skip-worktree", "pages.py"),
        lambda repo: repo.write(".git/info/attributes", "*.py -diff linguist-generated\n"),
        lambda repo: repo.git("config", "diff.orderFile", "nowhere"),
        lambda repo: repo.write("pages.py", BUGGY_CODE + "# \0\n"),
        lambda repo: repo.write("pages.py", BUGGY_CODE.encode("utf-16")),
    ],
    ids=["assume-unchanged", "skip-worktree", "attributes", "order file", "a NUL", "UTF-16"],
)
def test_nothing_that_git_is_told_hides_a_change(repo, hide):
    hide(repo)
    prompt, _, result = review(repo)
    assert "return total // size" in prompt
    assert result["coverage"]["reviewed"] == 1


@pytest.fixture
def with_submodule(repo):
    library = repo.base / "library"
    library.mkdir()
    (library / "lib.py").write_text("LIBRARY = 1\n")
    for command in ("init -q", "add -A", "commit -qm library"):
        repo.git("-C", library, *command.split())
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "vendor")
    repo.git("add", "-A")
    return repo


def test_a_submodules_uncommitted_work_is_unread_whatever_git_is_told(with_submodule):
    repo = with_submodule
    repo.commit()
    repo.git("config", "diff.ignoreSubmodules", "all")
    repo.git("config", "submodule.vendor.ignore", "all")
    repo.write("vendor/lib.py", "LIBRARY = 2\n")
    alone = repo.json("review", "--quick")
    assert (alone["exit"], alone["coverage"]["unread"][0]["path"]) == (3, "vendor")
    assert "own folder" in alone["summary"]
    repo.write("notes.md", "More.")
    assert review(repo)[2]["readiness"] == "incomplete"


@pytest.mark.real_cli
def test_a_submodules_files_can_be_quoted_in_an_export_or_the_sides_are_told(with_submodule):
    repo, quotes = with_submodule, [("vendor/lib.py", "LIBRARY = 1")]
    _, checks, _ = review(repo, "staged", quotes=quotes, steps=[{"shell": "cat vendor/lib.py"}])
    assert checks == ["verified"]
    assert "LIBRARY = 1" in repo.codex.requests[-1].outputs[0]
    repo.git("submodule", "deinit", "-q", "-f", "vendor")
    prompt, _, result = review(repo, "staged")
    assert all(
        "nobody can read or quote it): vendor" in text for text in (prompt, str(result["warnings"]))
    )


@pytest.mark.real_cli
@pytest.mark.parametrize("locale", [{"LANG": "C.UTF-8"}, {"LC_ALL": "C", "PYTHONUTF8": "0"}])
def test_no_encoding_loses_text(repo, locale):
    latin, snow = os.fsdecode("café.txt".encode("latin-1")), "雪.txt"
    repo.write(latin, "crème brûlée\n".encode("latin-1"))
    repo.commit()
    repo.write(latin, "crême brûlée\n".encode("latin-1"))
    repo.write(snow, "雪が降っている\n")
    repo.env.update(locale)
    quotes = [("café.txt", "crême"), ("café.txt", "crème"), (snow, "雪が降って")]
    prompt, checks, _ = review(repo, quotes=quotes)
    assert '<diff name="café.txt">' in prompt
    assert "-crème brûlée\n1 +crême brûlée" in prompt
    assert checks == ["verified"] * 3


def test_a_change_to_a_masked_value_shows_and_the_marker_is_explained(repo):
    repo.write("src/.env.ts", 'const password = "hunter2-one";\n')
    repo.commit()
    repo.write("src/.env.ts", 'const password = "hunter2-two";\n')
    repo.codex.script(critique("REVISE", objection()), critique())
    client = repo.connect()
    client.debate(diff="worktree")
    repo.write("src/.env.ts", 'const password = "hunter2-six";\nexport {};\n')
    client.call("debate_respond", answers=[answer("O1")])
    first, second = (request.prompt for request in repo.codex.requests)
    assert '+const password = "[masked, changed]";' in first
    assert "marker is no fault" in first
    assert "masked value has changed" in second
    assert "hunter2" not in first + second


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("HEAD^{tree}", "is a tree"),
        ("HEAD:pages.py", "is a blob"),
        ("pages.py", "use --path"),
        ("HEAD~5..HEAD", "no such ancestor"),
        ("HEAD^!", "no single commit"),
        ("main@{upstream}", "no single commit"),
    ],
)
def test_a_target_that_git_knows_gets_its_true_cause(repo, target, cause):
    done = repo.rebuttal("review", target)
    assert done.returncode == 2
    assert cause in done.stderr
    assert "fetch" not in done.stderr


@pytest.mark.parametrize(
    ("before", "after", "readiness"),
    [
        ("x = 1\n" * 400_000, "# @generated\n" + "x = 2\n" * 400_000, "incomplete"),
        ("# @generated\n" + "x = 1\n" * 400_000, "# @generated\n" + "x = 2\n" * 400_000, "ready"),
        ("x = 1\n", b"x = 2 # " + bytes(99), "incomplete"),
        (bytes(98), bytes(99), "ready"),
        ("version https://git-lfs.github.com/spec/v1\n", bytes(99), "ready"),
    ],
    ids=["relabelled", "generated", "turned binary", "binary", "large file storage"],
)
def test_a_change_cannot_excuse_what_was_source(repo, before, after, readiness):
    repo.write("table.py", before)
    repo.git("add", "table.py")
    repo.git("commit", "-qm", "Add a table", "table.py")
    repo.write("table.py", after)
    repo.codex.script(critique())
    assert repo.json("review", "--quick")["readiness"] == readiness
