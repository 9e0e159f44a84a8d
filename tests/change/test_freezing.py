"""What freezing a change writes, where, and what becomes of it."""

import os
import shutil
import signal
import zlib

import pytest

from support.replies import critique, objection
from support.reviews import FINDS_THE_BUG, FIXED_CODE, commit_file, ledger, review
from support.world import BUGGY_CODE, PACKAGE, eventually


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stored_objects(world):
    return b"".join(zlib.decompress(p.read_bytes()) for p in world.state.rglob("objects/??/*"))


def intercept_git(world, subcommand, action):
    real = shutil.which("git")
    world.fake("git", f'case " $* " in *" {subcommand} "*) {action} ;; esac\nexec {real} "$@"')


def restore_git(world):
    world.fake("git", f'exec {shutil.which("git")} "$@"')


def test_the_same_content_has_the_same_id_and_that_is_gits(repo):
    uncommitted = review(repo, critique())["snapshot"]
    repo.commit()
    committed = review(repo, critique(), "HEAD~1..HEAD")["snapshot"]
    tree = repo.git("rev-parse", "HEAD^{tree}")
    assert uncommitted == committed == {"id": tree, "changed_since": []}


@pytest.mark.parametrize("setting", ["core.splitIndex", "core.untrackedCache"])
def test_nothing_under_dot_git_changes(repo, setting):
    repo.git("config", setting, "true")
    repo.write("staged.py", "staged = 1\n")
    repo.git("add", "staged.py")
    repo.write("new.py", "new = 1\n")
    before = contents(repo.project / ".git")
    review(repo, FINDS_THE_BUG)
    repo.write("pages.py", FIXED_CODE)
    for command in ("verify", "status", "show", "dismiss O1 --reason Meant."):
        repo.rebuttal(*command.split())
    review(repo, critique(), "staged")
    assert contents(repo.project / ".git") == before


def test_no_withheld_content_is_in_a_stored_object(repo):
    repo.settings(hidden_paths=["private"])
    commit_file(repo, "private/tracked.txt")
    for name in (".env", "private/tracked.txt", "private/new.txt", "private/staged.txt"):
        repo.write(name, f"never-to-be-stored {name}\n")
    repo.git("add", "private/staged.txt")
    review(repo, FINDS_THE_BUG)
    repo.rebuttal("verify")
    assert BUGGY_CODE.encode() in stored_objects(repo)
    assert b"never-to-be-stored" not in stored_objects(repo)
    assert "never-to-be-stored" not in repo.stored()


def test_only_a_review_keeps_a_tree_and_prune_frees_it(repo):
    review(repo, FINDS_THE_BUG)
    repo.write("pages.py", FIXED_CODE)
    for command in ("status", "verify"):
        repo.rebuttal(command)
    assert FIXED_CODE.encode() not in stored_objects(repo)
    repo.rebuttal("prune", "--all", check=True)
    assert not stored_objects(repo)


@pytest.mark.parametrize("subcommand", ["write-tree", "checkout-index"])
def test_a_full_disk_is_named_and_loses_no_earlier_review(repo, subcommand):
    first = review(repo, FINDS_THE_BUG)
    repo.write("new.py", "new = 1\n")
    intercept_git(repo, subcommand, "echo 'fatal: No space left on device' >&2; exit 128")
    done = repo.rebuttal("review", "--quick")
    assert done.returncode == 3
    assert "No space left" in done.stderr
    assert "Earlier reviews are kept" in done.stderr
    assert os.listdir(repo.state / "sessions") == [first["session_id"]]
    restore_git(repo)
    assert ledger(review(repo, critique())) == [("O1", "open")]


def test_a_kill_of_git_while_freezing_is_named(repo):
    intercept_git(repo, "write-tree", "kill -KILL $$")
    done = repo.rebuttal("review", "--quick")
    assert done.returncode == 3
    assert "could not be frozen" in done.stderr
    assert "signal 9" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_while_freezing_loses_nothing_and_prune_frees_the_draft(repo, number):
    first = review(repo, FINDS_THE_BUG)
    repo.write("new.py", "only_in_the_draft = 1\n")
    intercept_git(repo, "write-tree", f"touch {repo.tmp}/freezing; exec sleep 600")
    process = repo.start("python3", PACKAGE, "review", "--quick")
    eventually((repo.tmp / "freezing").exists, "the freezing")
    process.send_signal(number)
    assert process.wait() != 0
    restore_git(repo)
    repo.rebuttal("prune", "--older-than", "1", check=True)
    assert b"only_in_the_draft" not in stored_objects(repo)
    assert repo.json("status")["session_id"] == first["session_id"]
    assert ledger(review(repo, critique())) == [("O1", "open")]


def test_both_trees_have_the_lfs_files_that_this_machine_has(repo):
    (repo.bin / "git-lfs").symlink_to(shutil.which("git-lfs"))
    repo.git("lfs", "install", "--skip-repo")
    commit_file(repo, ".gitattributes", "*.csv filter=lfs diff=lfs merge=lfs -text\n")
    commit_file(repo, "same.csv", "same rates\n")
    commit_file(repo, "edited.csv", "old rates\n")
    repo.write("edited.csv", "new rates\n")
    repo.write("new.csv", "more rates\n")
    before = contents(repo.project / ".git")
    result = review(repo, critique("REVISE", objection(reproduction="cat *.csv; exit 20")))
    for command, answer in (("review", result), ("verify", repo.json("verify"))):
        proof = answer["objections"][0]["proof"]
        assert proof["change"]["output"] == "new rates\nmore rates\nsame rates\n", command
        assert proof["base"]["output"] == "old rates\nsame rates\n", command
    assert contents(repo.project / ".git") == before
