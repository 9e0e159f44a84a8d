"""`hidden_paths` in the forms that people write, through a whole review."""

import pytest

from support.isolation import SECRET, tool, two_rounds
from support.replies import critique, objection

ENTRIES = ["*.dump", "private", "/a/customers"]
NAMES = ["db/prod.dump", "app/private/notes.txt", "a/customers/list.csv"]


@pytest.fixture
def hiding(repo):
    repo.settings(hidden_paths=ENTRIES)
    for name in NAMES:
        repo.write(name, f"mark {SECRET}\n")
    repo.write("app/open.txt", "mark visible\n")
    return repo


@pytest.mark.parametrize("target", ["worktree", "HEAD~1..HEAD"])
def test_neither_the_prompt_nor_a_script_has_them(hiding, target):
    if target != "worktree":
        hiding.commit()
    paths = " ".join(f"{name} {hiding.project / name}" for name in NAMES)
    hiding.codex.script(critique("REVISE", objection(reproduction=f"cat app/open.txt {paths}")))
    result = hiding.json("review", target, "--quick")
    assert "mark visible" in result["objections"][0]["proof"]["change"]["output"]
    assert sorted(item["path"] for item in result["coverage"]["skipped"]) == sorted(NAMES)
    assert SECRET not in hiding.codex.requests[0].everything + str(result)


@pytest.mark.real_cli
@pytest.mark.parametrize("version", ["project", "export"])
def test_the_reviewer_cannot_read_them(hiding, vendor, version):
    hiding.git("add", "-A")
    attempts = {
        "codex": [{"shell": f"cat app/open.txt {' '.join(NAMES)}; rg mark"}],
        "claude": [
            tool("Grep", pattern="mark", output_mode="content"),
            *(tool("Read", file_path=name) for name in NAMES),
        ],
    }
    arguments = {"diff": "staged"} if version == "export" else {}
    outputs = "\n".join(two_rounds(hiding, vendor, attempts[vendor], **arguments))
    assert "mark visible" in outputs
    assert SECRET not in outputs


def test_a_review_names_an_entry_that_is_not_understood(repo):
    repo.settings(hidden_paths=["private, customers"])
    repo.codex.script(critique())
    assert '"private, customers" in hidden_paths' in repo.rebuttal("review", "--quick").stderr


def test_a_hidden_folder_that_the_change_renames_stays_hidden_from_scripts(hiding):
    hiding.commit()
    hiding.git("mv", "app/private", "app/archive")
    hiding.write("app/open.txt", "mark visible again\n")
    hiding.codex.script(critique("REVISE", objection(reproduction="cat app/*.txt app/archive/*")))
    result = hiding.json("review", "--quick")
    assert "mark visible" in result["objections"][0]["proof"]["change"]["output"]
    assert SECRET not in hiding.codex.requests[0].everything + str(result)
