"""Which paths are denied, and what finding them costs."""

import os

import pytest

from rebuttal.privacy.denials import Denials


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("REBUTTAL_HOME", str(tmp_path / "state"))
    (tmp_path / "project/.git").mkdir(parents=True)
    return tmp_path.resolve() / "project"


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def denied(project, *hidden_paths):
    return {os.path.relpath(p, project) for p in Denials(project, hidden_paths).paths(project)}


def test_credentials_are_found_and_their_lookalikes_are_not(project):
    secret = ["api/.env.local", "a/b/Site.PEM", ".aws/credentials", "../plain"]
    harmless = [".env.example", "src/.env.ts", ".env/lib/site-packages/certifi/cacert.pem"]
    make(project, *secret, *harmless)
    (project / "linked.key").symlink_to(project.parent / "plain")
    (project / "empty.env").symlink_to("/dev/null")
    assert denied(project) == {"api/.env.local", "a/b/Site.PEM", ".aws", "../plain"}
    assert not any(map(Denials(project).withholds, harmless[:2]))


def test_a_double_star_follows_no_link(project):
    make(project, "top.dump", "db/.old/live.dump", "node_modules/a/a.dump", "notes/deep/n.txt")
    for name in "bcdefg":
        (project / "node_modules/a" / name).symlink_to(project / "node_modules")
    expected = {"top.dump", "db/.old/live.dump", "node_modules/a/a.dump", "notes/deep"}
    assert denied(project, "**/*.dump", "notes/**") == expected


def test_withholding_walks_nothing(project, monkeypatch):
    make(project, "db/live.dump", "src/app.py")
    monkeypatch.delattr(os, "scandir")
    monkeypatch.setattr("rebuttal.privacy.credentials.private_paths", list)
    withholds = Denials(project, ["**/*.dump", "notes/**", "**/old"]).withholds
    names = ("db/live.dump", "gone.dump", "notes/a/b", "x/old/y", "src/app.py", "x/older")
    assert [*map(withholds, names)] == [True] * 4 + [False] * 2


def test_many_credentials_become_their_folder_but_take_no_source_with_them(project):
    make(project, *(f"tests/certs/{n}.pem" for n in range(200)), "tests/test_it.py", "api/.env")
    assert denied(project) == {"tests/certs", "api/.env"}
    make(project, *(f"apps/{n}/{name}" for n in range(60) for name in (".env", "a.py", "b.py")))
    assert denied(project) == {"tests/certs", "api/.env", *(f"apps/{n}/.env" for n in range(60))}


def test_an_export_hides_its_own_copies_and_the_working_tree(project):
    export = project.parent / "export"
    make(export, "old.pem", "db/old.dump", "private/a", "app.py")
    paths = Denials(project, ["**/*.dump", "private"]).paths(export)
    assert set(paths) == {project, export / "old.pem", export / "db/old.dump", export / "private"}
