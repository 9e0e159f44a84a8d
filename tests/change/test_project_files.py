"""Files as people keep them: team files, the hosts' rules, and notebooks."""

import json

import pytest

from support.replies import critique, objection

PRIVATE = "never-to-be-seen"
TEAM_FILE = ".rebuttal/config.json"
BROKEN = '{"hidden_paths": ["customers"],}'


def in_the_base(repo, files):
    for name, content in files.items():
        repo.write(name, content)
    repo.git("add", *files)
    repo.git("commit", "-qm", "Earlier work")


def review(repo, *flags, step=None):
    repo.codex.script(step or critique())
    return repo.json("review", "--quick", *flags)


def sent(repo):
    return "\n".join(request.everything for request in repo.codex.requests)


@pytest.mark.parametrize("is_in_the_base", [True, False], ids=["in the base", "added now"])
@pytest.mark.parametrize(
    ("file", "entry"),
    [
        (TEAM_FILE, "app/customers"),
        (".rebuttal/Config.json", "customers"),
        ("app/.rebuttal/config.json", "customers"),
        ("app/.rebuttal/config.json", "./customers/*.csv"),
        ("app/.rebuttal/config.json", "/customers"),
    ],
)
def test_hidden_paths_count_from_any_team_file_at_once(repo, file, entry, is_in_the_base):
    repo.write(file, {"hidden_paths": [entry]})
    if is_in_the_base:
        in_the_base(repo, {file: {"hidden_paths": [entry]}})
    repo.write("app/customers/a.csv", PRIVATE)
    result = review(
        repo, step=critique("AGREE", objection(severity="minor", reproduction="cat app/*/*"))
    )
    assert result["exit"] == 0
    assert PRIVATE not in sent(repo) + str(result)
    assert [item["path"] for item in result["coverage"]["skipped"]] == ["app/customers/a.csv"]


def test_a_subfolders_entries_hide_nothing_outside_it(repo):
    repo.write("app/.rebuttal/config.json", {"hidden_paths": ["*.py"], "rounds": 2})
    result = review(repo)
    assert "total // size" in sent(repo)
    assert "Move the rest to" in result["summary"]


def test_an_ignored_team_file_hides_from_a_debate_too(repo):
    repo.write(".gitignore", ".rebuttal\n")
    repo.write(TEAM_FILE, {"hidden_paths": ["notes.txt"]})
    repo.write("notes.txt", PRIVATE)
    repo.codex.script(critique())
    assert repo.quick("--file", "notes.txt")["exit"] == 0
    assert PRIVATE not in sent(repo)


HIDES_CUSTOMERS = {"hidden_paths": ["customers"]}


def assert_is_hidden(repo, name):
    repo.write(name, PRIVATE)
    result = review(repo)
    assert name in [item["path"] for item in result["coverage"]["skipped"]]
    assert PRIVATE not in sent(repo)


def test_what_the_trunk_has_hidden_since_a_branch_began_is_hidden_on_it(repo):
    repo.git("branch", "topic")
    in_the_base(repo, {TEAM_FILE: HIDES_CUSTOMERS})
    repo.git("switch", "-q", "topic")
    assert_is_hidden(repo, "customers/a.csv")


def test_nothing_is_sent_while_the_trunks_newer_team_file_is_broken(repo):
    repo.git("branch", "topic")
    in_the_base(repo, {TEAM_FILE: BROKEN})
    repo.git("switch", "-q", "topic")
    result = review(repo)
    assert (result["readiness"], repo.codex.requests) == ("incomplete", [])
    assert "the trunk" in result["summary"].partition("\n")[0]


def test_a_subfolders_team_file_counts_though_git_ignores_it(repo):
    repo.write(".gitignore", ".rebuttal/\n")
    repo.write(f"app/{TEAM_FILE}", HIDES_CUSTOMERS)
    assert_is_hidden(repo, "app/customers/a.csv")


def test_the_main_checkouts_ignored_team_file_counts_in_a_linked_worktree(repo):
    in_the_base(repo, {".gitignore": ".rebuttal/\n"})
    repo.write(TEAM_FILE, HIDES_CUSTOMERS)
    repo.git("worktree", "add", "-q", repo.base / "linked")
    repo.project = repo.base / "linked"
    repo.write("other.py", "other = 1\n")
    assert_is_hidden(repo, "customers/a.csv")


def test_the_main_checkouts_broken_team_file_stops_a_review_in_a_linked_worktree(repo):
    in_the_base(repo, {".gitignore": ".rebuttal/\n"})
    broken = repo.write(TEAM_FILE, BROKEN)
    repo.git("worktree", "add", "-q", repo.base / "linked")
    repo.project = repo.base / "linked"
    repo.write("customers/a.csv", PRIVATE)
    assert review(repo)["error"]["message"].startswith(f"{broken}: Line 1")
    assert repo.codex.requests == []


def test_a_submodules_team_file_hides_its_files(repo):
    repo.write(f"inner/{TEAM_FILE}", HIDES_CUSTOMERS)
    repo.write("inner/customers/a.csv", PRIVATE)
    for step in ("init -qb main", "add -A", "commit -qm Begin"):
        repo.git("-C", "inner", *step.split())
    repo.git("submodule", "add", "-q", "./inner", "inner")
    review(repo)
    assert "inner/customers/a.csv has changed, and is withheld" in sent(repo)
    assert PRIVATE not in sent(repo)


@pytest.mark.parametrize(
    ("link", "destination"), [(TEAM_FILE, "../team/config.json"), (".rebuttal", "team")]
)
@pytest.mark.parametrize("target", ["worktree", "staged"])
def test_a_team_file_behind_a_link_keeps_its_checks(repo, link, destination, target):
    repo.write("team/config.json", {"checks": ["false"]})
    (repo.project / link).parent.mkdir(exist_ok=True)
    (repo.project / link).symlink_to(destination)
    repo.commit()
    repo.write("other.py", "other = 1\n")
    repo.git("add", "-A")
    assert [check["status"] for check in review(repo, target)["checks"]] == ["failing"]


@pytest.mark.parametrize("entry", ["pages.py", "PAGES.PY", "{pages,other}.py"])
def test_a_change_cannot_pass_by_hiding_its_own_source(repo, entry):
    repo.write(TEAM_FILE, {"hidden_paths": [entry]})
    result = review(repo)
    assert result["exit"] == 3
    assert [item["path"] for item in result["coverage"]["unread"]] == ["pages.py"]
    assert "total // size" not in sent(repo)
    assert review(repo, "--exclude", "pages.py")["exit"] == 0


def test_a_range_cannot_pass_by_hiding_a_file_that_it_adds(repo):
    repo.write(TEAM_FILE, {"hidden_paths": ["new.py"]})
    repo.write("new.py", PRIVATE)
    repo.commit()
    assert review(repo, "HEAD~1..HEAD")["readiness"] == "incomplete"
    assert PRIVATE not in sent(repo)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (BROKEN, "not valid JSON"),
        ({"vs": "claude"}, "may not set"),
        ({"round": 3}, "not a known key"),
    ],
)
def test_a_change_that_breaks_the_team_file_is_not_ready_and_is_not_sent(repo, content, cause):
    repo.write(TEAM_FILE, content)
    result = review(repo)
    assert result["exit"] == 3
    assert result["readiness"] == "incomplete"
    assert repo.codex.requests == []
    assert cause in result["summary"].partition("\n")[0]


@pytest.mark.parametrize(
    ("file", "target"),
    [(f"app/{TEAM_FILE}", "worktree"), (f"app/{TEAM_FILE}", "staged"), (TEAM_FILE, "staged")],
)
def test_nothing_is_sent_while_a_team_file_on_disk_is_broken(repo, file, target):
    repo.write("app/customers/a.csv", PRIVATE)
    repo.git("add", "-A")
    repo.write(file, BROKEN)
    result = review(repo, target)
    assert result["readiness"] == "incomplete"
    assert repo.codex.requests == []
    assert file in result["summary"].partition("\n")[0]


def test_a_debate_is_refused_while_a_subfolders_team_file_is_broken(repo):
    repo.write(f"app/{TEAM_FILE}", BROKEN)
    result = repo.quick("--file", "pages.py")
    assert f"app/{TEAM_FILE}" in result["error"]["message"]
    assert repo.codex.requests == []


def test_the_fix_of_a_subfolders_broken_team_file_can_be_reviewed(repo):
    in_the_base(repo, {f"app/{TEAM_FILE}": BROKEN})
    repo.write(f"app/{TEAM_FILE}", HIDES_CUSTOMERS)
    assert_is_hidden(repo, "app/customers/a.csv")


def test_the_fix_of_a_broken_team_file_can_be_reviewed_and_nothing_else(repo):
    in_the_base(repo, {TEAM_FILE: BROKEN})
    assert repo.rebuttal("review").returncode == 2
    repo.write(TEAM_FILE, BROKEN.replace(",}", "}"))
    repo.write("customers/a.csv", PRIVATE)
    result = review(repo)
    assert result["exit"] == 0
    assert "is broken" in result["summary"]
    assert PRIVATE not in sent(repo)


def test_reviewers_get_the_rules_that_the_hosts_would_load(repo):
    in_the_base(
        repo,
        {
            "CLAUDE.md": "See @docs/money.md, and `@docs/code.md`. Also @.env and @../outside.md",
            "docs/money.md": "IMPORTED, then @./deeper.md and @../CLAUDE.md",
            "docs/deeper.md": "IMPORTED TWICE",
            "docs/code.md": "UNWANTED",
            ".env": "UNWANTED=1",
            "agents.md": "LOWER CASE",
            ".claude/CLAUDE.md": "IN THE DOT FOLDER",
            ".claude/rules/team/style.md": "A RULE FILE",
            ".claude/rules/python.md": '---\npaths:\n  - "**/*.py"\n---\nFOR PYTHON',
            ".claude/rules/web.md": '---\npaths: ["web/**"]\n---\nUNWANTED FOR THE WEB',
            "other/CLAUDE.md": "UNWANTED ELSEWHERE",
            "myagents.md": "UNWANTED BY NAME",
        },
    )
    review(repo)
    wanted = [
        "IMPORTED,",
        "IMPORTED TWICE",
        "LOWER CASE",
        "IN THE DOT FOLDER",
        "A RULE FILE",
        "FOR PYTHON",
    ]
    assert [text for text in wanted if text not in sent(repo)] == []
    assert "UNWANTED" not in sent(repo)


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": "See **@docs/money.md**."},
        {"CLAUDE.md": "See @docs/money.md#rounding."},
        {TEAM_FILE: {"guidelines": ["./docs/money.md"]}},
        {".claude/rules/a.md": '---\npaths:\n  - "./*.py"\n---\n@../../docs/money.md'},
        {".claude/rules/a.md": '---\npaths:\n  - "*.p[yi]"\n---\n@../../docs/money.md'},
        {".claude/rules/a.md": "---\npaths:\n- web\n# Ours\n- pages.py\n---\n@../../docs/money.md"},
    ],
)
def test_a_rule_is_sent_however_people_name_it(repo, files):
    in_the_base(repo, {**files, "docs/money.md": "ROUND HALF UP"})
    review(repo)
    assert "ROUND HALF UP" in sent(repo)


@pytest.mark.parametrize(
    ("link", "destination"),
    [
        (".claude", "common"),
        (".claude/rules", "../common/rules"),
        (".claude/rules/team", "../../common/rules/"),
    ],
)
def test_rules_in_a_linked_folder_are_sent(repo, link, destination):
    repo.write("common/rules/money.md", "ROUND HALF UP")
    repo.write("common/rules/web.md", '---\npaths: ["web/**"]\n---\nUNWANTED FOR THE WEB')
    repo.write("common/skills/deploy.md", "UNWANTED, BEING NO RULE")
    (repo.project / link).parent.mkdir(parents=True, exist_ok=True)
    (repo.project / link).symlink_to(destination)
    repo.git("add", "common", ".claude")
    repo.git("commit", "-qm", "Share the rules")
    review(repo)
    assert "ROUND HALF UP" in sent(repo)
    assert "UNWANTED" not in sent(repo)


def test_a_terminal_is_told_of_rules_that_were_cut_or_not_found(repo):
    in_the_base(repo, {"REVIEW.md": "word " * 9000, TEAM_FILE: {"guidelines": ["mony.md"]}})
    repo.codex.script(critique())
    told = repo.rebuttal("review", "--quick").stderr
    assert "REVIEW.md" in told
    assert "mony.md" in told


def notebook(*lines, picture="A", indent=1):
    outputs = [{"output_type": "display_data", "data": {"image/png": picture * 2_100_000}}]
    cell = {"cell_type": "code", "outputs": outputs, "source": [f"{line}\n" for line in lines]}
    return json.dumps({"cells": [cell], "nbformat": 4}, indent=indent)


@pytest.mark.parametrize("indent", [1, None])
def test_a_notebooks_source_is_reviewed_and_can_be_quoted(repo, indent):
    old, new = 'total = frame["net"].sum()', 'total = frame["gross"].sum()'
    in_the_base(repo, {"sales.ipynb": notebook("import pandas", old, indent=indent)})
    saved = repo.write("sales.ipynb", notebook("import pandas", new, picture="B", indent=indent))
    quotes = [{"path": "sales.ipynb", "line": None, "quote": quote} for quote in (new, old)]
    result = review(repo, step=critique("REVISE", objection(evidence=quotes)))
    assert f"-{old}" in sent(repo)
    assert f"+{new}" in sent(repo)
    assert "BBBB" not in sent(repo)

    added, removed = result["objections"][0]["evidence"]
    assert added["check"] == "verified"
    assert removed["check"] == "verified"
    assert removed["removed"] is True
    if indent is not None:
        assert "gross" in saved.read_text().split("\n")[added["line"] - 1]
    assert result["coverage"]["reviewed"] == 2


def test_files_in_a_submodule_are_read_as_those_outside_it(repo):
    repo.write("inner/sales.ipynb", notebook("total = 1", picture="B"))
    repo.write("inner/deploy.ps1", "Remove-Item $everything\n".encode("utf-16"))
    repo.write("inner/logo.png", bytes(range(256)))
    for step in ("init -qb main", "add -A", "commit -qm Begin"):
        repo.git("-C", "inner", *step.split())
    repo.git("add", "-A")
    assert review(repo)["exit"] == 0
    assert "+total = 1" in sent(repo)
    assert "BBBB" not in sent(repo)
    assert "+Remove-Item $everything" in sent(repo)
    assert "inner/logo.png has changed, and is binary" in sent(repo)


def test_a_notebook_with_merge_conflicts_is_shown_as_it_is(repo):
    repo.write("sales.ipynb", '{"cells": [\n<<<<<<< ours\n')
    review(repo)
    assert "+<<<<<<< ours" in sent(repo)
