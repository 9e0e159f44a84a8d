"""Which paths are denied, and what finding them costs."""

import os

import pytest

from rebuttal.change import omissions
from rebuttal.privacy import hidden_paths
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


def denied(project, *entries):
    return {os.path.relpath(p, project) for p in Denials(project, entries).paths(project)}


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


FILES = (
    *("prod.dump", "db/prod.dump", "db/old/2020.dump", "db/dump.py", "private/a", "privateer.py"),
    *("app/private/deep/b", "app/[id]/page", "a/customers/c.csv", "b/a/customers/d.csv"),
)
ENTRIES = (
    *("*.dump", "private", "private/", "/private", "./private", "/a/customers", "a/customers/"),
    *("db/*.dump", "db/**/*.dump", "**/customers", "*/customers", "app/[id]", "[id]", "/db/*"),
    *("*.{dump,csv}", "prod.dum?", "app/**", "*", "**", ".", "nothing"),
)


@pytest.mark.parametrize("entry", ENTRIES)
@pytest.mark.parametrize("version", ["project", "export"])
def test_what_exclude_matches_is_withheld_and_denied(project, entry, version):
    folder = project.parent / version
    make(folder, *FILES)
    denials = Denials(project, [entry])
    paths = denials.paths(folder)
    excluded = {name for name in FILES if omissions.matches(name, [entry])}
    assert set(filter(denials.withholds, FILES)) == excluded
    assert {name for name in FILES if denials.is_private(project / name)} == excluded
    assert {n for n in FILES if any(map((folder / n).is_relative_to, paths))} == excluded
    assert not hidden_paths.warnings([entry], project)


def test_paths_outside_the_project_stay_hidden_and_a_bare_name_does_not_reach_them(project):
    make(project.parent, "home/notes/a", "beside/b", "absolute/c", "other/private/d")
    entries = ["~/notes", "../beside", str(project.parent / "absolute"), "private"]
    assert denied(project, *entries) == {"../home/notes", "../beside", "../absolute"}
    assert not Denials(project, entries).is_private(project.parent / "other/private/d")


def test_a_bare_name_leaves_gits_own_files_alone(project):
    make(project, ".git/logs/HEAD", "app/logs/today")
    assert denied(project, "logs") == {"app/logs"}


def test_a_working_folder_that_is_hidden_shows_nothing(project):
    make(project, "app/private/a", "app/private/deep/b")
    assert denied(project / "app/private", "private") == {"a", "deep"}


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("*.{dump,csv}", {"db/a.dump", "db/b.csv"}),
        ("db\\a.dump", {"db/a.dump"}),
        ("$HOME/notes", {"../home/notes"}),
        (" *.csv ", {"db/b.csv"}),
        ("*.CSV", {"db/b.csv"}),
        ("DB/A.dump", {"db/a.dump"}),
    ],
)
def test_the_forms_of_shells_and_of_windows_are_understood(project, entry, expected):
    make(project, "db/a.dump", "db/b.csv", "db/c.py", "../home/notes/d")
    assert denied(project, entry) == expected
    assert not hidden_paths.warnings([entry], project)


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        ("!keep.dump", "shown again"),
        (r".*\.dump$", "regular expression"),
        ("private, customers", "several paths"),
        ("*.csv *.dump", "several paths"),
        ("Read(./private/**)", "permission rule"),
        ("'private'", "quotes"),
        ("$NO_SUCH_VARIABLE/notes", "Write the path out"),
        ("~no-such-user/notes", "Write the path out"),
        ("/", "names no file"),
        ("..", "the project lies inside it"),
    ],
)
def test_an_entry_that_is_not_understood_is_named(project, entry, advice):
    (warning,) = hidden_paths.warnings([entry], project)
    assert f'"{entry}" in hidden_paths' in warning
    assert advice in warning


@pytest.mark.parametrize(
    ("entry", "name"),
    [
        ("my\\ data", "my data"),
        ("donn\u00e9es/2020", "donne\u0301es/2020"),
        ("[id]", "app/[id]"),
        ("a/**/b/**/*.csv", "a/deep/b/c.csv"),
    ],
)
def test_an_entry_hides_what_its_writer_meant(project, entry, name):
    make(project, name)
    assert Denials(project, [entry]).withholds(name)
    assert denied(project, entry) == {name}


def test_a_backslash_that_json_took_for_an_escape_is_named(project):
    (warning,) = hidden_paths.warnings(["data\raw"], project)
    assert "forward slash" in warning


def test_an_odd_name_that_a_file_has_is_no_mistake(project):
    make(project, "Smith, John/a")
    assert not hidden_paths.warnings(["Smith, John", "secrets.*"], project)
