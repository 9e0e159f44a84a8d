"""What is denied to a seat stays denied, and costs it none of its ordinary commands."""

import os
import shutil
import sys

import pytest

from support.isolation import SECRET, tool, two_rounds
from support.world import tools_folder

pytestmark = pytest.mark.real_cli


def trusted(world):
    return f'[projects."{world.project}"]\ntrust_level = "trusted"\n'


@pytest.mark.parametrize("whose", ["user's", "project's"])
def test_model_instructions_file_never_reaches_a_reviewer(repo, whose):
    setting = f'model_instructions_file = "{repo.write(".env", SECRET)}"\n'
    repo.configure_codex(top=setting if whose == "user's" else "", tables=trusted(repo))
    repo.write(".codex/config.toml", setting if whose == "project's" else "")
    two_rounds(repo, "codex", [])
    assert all(SECRET not in request.everything for request in repo.codex.requests)

    repo.run("codex", "exec", "-", stdin="hi", check=True)
    assert SECRET in repo.codex.requests[-1].everything


def test_a_trusted_project_cannot_configure_its_reviewer(repo):
    repo.configure_codex(tables=trusted(repo))
    profile = f'[permissions.rebuttal.filesystem]\n"{repo.project}" = "write"'
    repo.write(".codex/config.toml", f'model = "gpt-feeble"\n{profile}')
    two_rounds(repo, "codex", [{"shell": "touch by-shell"}])
    assert not (repo.project / "by-shell").exists()
    assert repo.codex.requests[0].model != "gpt-feeble"


@pytest.mark.parametrize("where", ["project", "subfolder", "export"])
def test_the_projects_deny_rules_hold_for_claude(repo, where):
    names = ["src/a.txt", "src/deep/b.csv", "src/c (1).txt", "src/d.txt", "src/e.txt"]
    for name in names:
        repo.write(name, f"mark {SECRET}")
    repo.write("src/open.txt", "mark visible")
    repo.git("add", "-A")
    rules = ["Read(/src/a.txt)", "Read(*.csv)", "Read(./src/c (1).txt)", "Bash(rm *)"]
    repo.write(".claude/settings.json", {"permissions": {"deny": rules}})
    local = {"ask": ["Read(src/d.txt)"], "deny": [f"Read(/{repo.project}/src/e.txt)"]}
    repo.write(".claude/settings.local.json", {"permissions": local})
    arguments = {
        "project": {},
        "subfolder": {"cwd": str(repo.project / "src")},
        "export": {"diff": "staged", "files": []},
    }[where]
    search = tool("Grep", pattern="mark", output_mode="content")
    outputs = two_rounds(repo, "claude", [search], **arguments)
    assert ["visible" in output for output in outputs] == [True, True]
    assert SECRET not in str(outputs)


def test_deny_rules_that_cannot_be_read_stop_claude(repo):
    repo.write(".claude/settings.json", '{"permissions": {"deny": ["Read(x)",]}}')
    error = repo.quick("--vs", "claude")["error"]
    assert error["kind"] == "isolation"
    assert "settings.json" in error["message"]
    assert not repo.claude.requests


def test_templates_and_source_can_be_read(repo, vendor):
    names = (".env.example", "src/.env.ts", ".env.other")
    paths = [repo.write(name, f"text of {name}.") for name in names]
    attempts = [{"shell": f"cat {path}", **tool("Read", file_path=path)} for path in paths]
    outputs = two_rounds(repo, vendor, attempts)
    assert ["text of" in output for output in outputs] == [True, True, False] * 2


@pytest.mark.parametrize("layout", ["npm", "standalone", "wrapper", "project inside"])
def test_histories_and_logins_are_unreadable_however_codex_was_installed(repo, layout):
    if layout in ("standalone", "wrapper"):
        (release,) = tools_folder().glob("node_modules/@openai/codex-*/vendor/*")
        copy = shutil.copytree(release, repo.home / ".codex/packages/r", copy_function=os.link)
        repo.fake("codex", f'exec {copy}/bin/codex "$@"')
    if layout == "standalone":
        repo.uninstall("codex")
        (repo.bin / "codex").symlink_to(copy / "bin/codex")
    if layout == "project inside":
        (repo.home / ".codex/worktrees").mkdir()
        repo.project = repo.project.rename(repo.home / ".codex/worktrees/project")
    names = (".codex/history.jsonl", ".codex/new/thing", ".claude/projects/p/chat.jsonl")
    for name in (*names, ".brrainztools/auth.json"):
        repo.write(f"~/{name}", SECRET)
    search = "grep -ras --exclude-dir=packages -l -e never-to-be -e Is.it.right ~; cat pages.py"
    for turn, output in enumerate(two_rounds(repo, "codex", [{"shell": search}]), 1):
        assert "last_page" in output, f"turn {turn}"
        assert str(repo.home) not in output, f"turn {turn}"


@pytest.mark.parametrize("trouble", ["tracked", "unreadable", "many", "scattered", "odd names"])
def test_git_diff_and_rg_work(repo, trouble):
    names = {
        "tracked": [".npmrc", "certs/site.pem"],
        "unreadable": ["closed/.env"],
        "many": [f"certs/{number}.pem" for number in range(2000)],
        "scattered": [f"cases/{number}/site.pem" for number in range(2000)],
        "odd names": ["app/[id]/site.pem", "it's {a} b/site.pem", os.fsdecode(b"x/cr\xe8me.pem")],
    }[trouble]
    for name in names:
        repo.write(name, SECRET)
    repo.write(".env.example", "KEY=")
    repo.git("add", "--", ".", ":!pages.py")
    repo.git("commit", "-qm", "more")
    if trouble == "unreadable":
        (repo.project / "closed").chmod(0)
    commands = ("git diff", "git diff HEAD", "rg 'last_page|never-to'", "cat */* */*/* *.pem")
    outputs = two_rounds(repo, "codex", [{"shell": command} for command in commands])
    (repo.project / names[0]).parent.chmod(0o700)
    for turn, (diff, diff_head, search, _) in enumerate((outputs[:4], outputs[4:]), 1):
        for command, output in zip(commands, (diff, diff_head, search)):
            assert "exited with code 0" in output, f"{command} in turn {turn}"
            assert "last_page" in output, f"{command} in turn {turn}"
    assert SECRET not in str(outputs)


@pytest.mark.parametrize(
    ("name", "is_in_the_change", "folder"),
    [("db/prod.dump", False, "."), ("db/prod.dump", False, "../linked"), (".env", True, ".")],
)
def test_git_does_not_print_a_committed_file_that_is_withheld(repo, name, is_in_the_change, folder):
    if not is_in_the_change:
        repo.settings(hidden_paths=["*.dump"])
    repo.write(name, f"mark {SECRET}\n")
    repo.commit()
    if folder != ".":
        repo.git("worktree", "add", "-q", folder)
        repo.project = (repo.project / folder).resolve()
    repo.write("other.py", "other = 1\n")
    commands = ("git show", "git grep mark HEAD", "cat pages.py")
    attempts = [{"shell": command} for command in commands]
    outputs = two_rounds(repo, "codex", attempts, diff="HEAD~1" if is_in_the_change else "worktree")
    assert ["last_page" in output for output in outputs] == [False, False, True] * 2
    assert all(SECRET not in request.everything for request in repo.codex.requests)
    assert "Git does not work here" in repo.codex.requests[0].prompt


def test_hiding_gits_folder_hides_old_secrets(repo):
    repo.settings(hidden_paths=[".git"])
    repo.write(".env", SECRET)
    repo.commit()
    outputs = two_rounds(repo, "codex", [{"shell": "git show HEAD:.env; cat pages.py"}])
    assert ["last_page" in output for output in outputs] == [True, True]
    assert SECRET not in str(outputs)


def test_codex_has_a_scratch_folder_and_no_other(repo):
    pytest_command = f"{sys.executable} -m pytest -q"
    repo.write("test_it.py", "def test_it(tmp_path):\n    (tmp_path / 'a').write_text('b')\n")
    commands = [
        f"wc -c <<END\n{'x' * 99_999}\nEND",
        "python3 -c 'import tempfile; print(tempfile.mkdtemp())'",
        pytest_command,
        "cd $TMPDIR && git init -q new && git -C new status && echo x >> kept && wc -l kept",
        'ln -s "$PWD" $TMPDIR/out; touch {.,$TMPDIR/out,$TMPDIR/..,$ZDOTDIR}/by-shell',
    ]
    repo.write(".env", SECRET)
    outputs = two_rounds(repo, "codex", [{"shell": command} for command in commands])
    for turn, printed in enumerate((outputs[:5], outputs[5:]), 1):
        here_document, new_folder, test_run, kept_lines, _ = printed
        assert "100000" in here_document, f"turn {turn}"
        assert f"{repo.state}/sessions/" in new_folder, f"turn {turn}"
        assert "1 passed" in test_run, f"turn {turn}"
        assert f"{turn} kept" in kept_lines, f"turn {turn}"

    assert not list(repo.base.rglob("by-*"))
    changed = repo.git("status", "--porcelain").splitlines()
    assert changed == ["M pages.py", "?? .env", "?? test_it.py"]
