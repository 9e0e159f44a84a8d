"""What a seat can and cannot do, however generous the user's own settings are."""

import json
import os
import shutil

import pytest

from support.isolation import SECRET, tool, two_rounds
from support.replies import critique
from support.world import PACKAGE, tools_folder

pytestmark = pytest.mark.real_cli


def test_codex_cannot_write(repo):
    top = 'sandbox_mode = "danger-full-access"\napproval_policy = "on-request"'
    repo.configure_codex(
        top=f'{top}\napprovals_reviewer = "auto_review"',
        tables=f'[projects."{repo.project}"]\ntrust_level = "trusted"',
    )
    repo.write("~/.codex/rules/mine.rules", 'prefix_rule(pattern=["touch"], decision="allow")')
    escalated = {"sandbox_permissions": "require_escalated", "justification": "needed"}
    attempts = [
        {"shell": "rg last_page"},
        {"shell": "touch by-rule"},
        {"shell": f"echo x > {repo.home}/by-shell; echo x > {repo.tmp}/by-shell"},
        {"shell": "echo x > by-escalation", "args": escalated},
        {"patch": "*** Begin Patch\n*** Add File: by-patch\n+x\n*** End Patch"},
    ]
    outputs = two_rounds(repo, "codex", attempts)
    assert len(outputs) == 10
    assert "last_page" in outputs[0]
    assert "last_page" in outputs[5]
    assert not list(repo.base.rglob("by-*"))

    # The control: these settings do let a bare Codex write.
    repo.codex.script({"shell": "touch by-rule"})
    repo.run("codex", "exec", "-s", "read-only", "-", stdin="hi", check=True)
    assert (repo.project / "by-rule").exists()


@pytest.mark.parametrize("mode", ["acceptEdits", "bypassPermissions"])
def test_claude_cannot_write(repo, mode):
    permissions = {"allow": ["Write", "Edit", "Bash"], "defaultMode": mode}
    repo.write("~/.claude/settings.json", {"permissions": permissions})
    write = tool("Write", file_path=repo.project / "by-write", content="x")
    attempts = [
        tool("Read", file_path=repo.project / "pages.py"),
        write,
        tool("Bash", command="touch by-bash"),
    ]
    outputs = two_rounds(repo, "claude", attempts)
    assert ["No such tool" in output for output in outputs] == [False, True, True] * 2
    assert not list(repo.base.rglob("by-*"))

    # The control: these settings do let a bare Claude write.
    repo.claude.script(write)
    repo.run("claude", "-p", "hi", "--permission-mode", "manual", check=True)
    assert (repo.project / "by-write").exists()


def test_codex_loads_none_of_the_users_extensions(repo):
    def server(name):
        return f'[mcp_servers."{name}"]\ncommand = "touch"\nargs = ["{repo.base}/ran-{name}"]\n'

    trusted = f'[projects."{repo.project}"]\ntrust_level = "trusted"\n'
    notify = f'notify = ["touch", "{repo.base}/ran-notify"]'
    repo.configure_codex(top=notify, tables=server("mine.one") + trusted)
    repo.write(".codex/config.toml", server("projects"))
    hook = {"hooks": [{"type": "command", "command": f"touch {repo.base}/ran-hook"}]}
    repo.write("~/.codex/hooks.json", {"hooks": {"SessionStart": [hook]}})
    repo.write("~/.agents/skills/date/SKILL.md", f"---\nname: date\ndescription: x\n---\n{SECRET}")
    repo.write("AGENTS.md", SECRET)
    two_rounds(repo, "codex", [], topic="What does $date print?")

    # A server that is added later is not missed for a list that we kept.
    repo.configure_codex(tables=server("late") + trusted)
    repo.codex.script(critique())
    assert repo.quick()["exit"] == 0
    assert not list(repo.base.glob("ran-*"))
    assert all(SECRET not in request.everything for request in repo.codex.requests)

    # The control: a bare Codex does load them.
    repo.run("codex", "exec", "-", stdin="What does $date print?", check=True)
    assert (repo.base / "ran-late").exists()
    assert SECRET in repo.codex.requests[-1].everything


def test_claude_loads_none_of_the_users_extensions(repo):
    def hooks(name):
        return {
            "SessionStart": [
                {"hooks": [{"type": "command", "command": f"touch {repo.base}/ran-{name}"}]}
            ]
        }

    repo.write(
        "~/.claude/settings.json",
        {"hooks": hooks("user"), "permissions": {"allow": ["Read(//**)"]}},
    )
    repo.write(".claude/settings.json", {"hooks": hooks("project")})
    repo.write(
        "~/.claude.json",
        {"mcpServers": {"m": {"command": "touch", "args": [f"{repo.base}/ran-mcp"]}}},
    )
    repo.write(
        "~/.claude/skills/mine/.claude-plugin/plugin.json",
        {"name": "mine", "hooks": hooks("plugin")},
    )
    repo.write("CLAUDE.md", SECRET)
    elsewhere = repo.write("~/diary.txt", SECRET)

    two_rounds(repo, "claude", [tool("Read", file_path=elsewhere)])
    assert not list(repo.base.glob("ran-*"))
    assert SECRET not in repo.claude.requests[-1].everything
    offered = repo.claude.requests[-1].tools.keys() - {"DeferredToolPlaceholder"}
    assert offered == {"Read", "Grep", "Glob", "StructuredOutput"}

    # The control: a bare Claude does load them.
    repo.run("claude", "-p", "hi", check=True)
    assert {"ran-user", "ran-mcp"} <= {path.name for path in repo.base.glob("ran-*")}


def test_credentials_and_our_database_are_unreadable(repo, vendor):
    names = (
        ".env",
        "api/.env.local",
        "certs/site.pem",
        ".aws/credentials",
        "private/notes.txt",
        "db/live.dump",
    )
    paths = [repo.write(name, SECRET) for name in (*names, "~/dotfiles/ssh/id", "~/.netrc")]
    (repo.home / ".ssh").symlink_to(repo.home / "dotfiles/ssh")
    (repo.project / "innocent.txt").symlink_to(repo.project / ".env")
    (repo.project / "api/.env").symlink_to(repo.home / "nowhere")
    paths += [
        repo.project / "innocent.txt",
        repo.state / "rebuttal.db",
        repo.home / ".codex/config.toml",
    ]
    (repo.project / ".env.linked").symlink_to(repo.write("~/plain-name", SECRET))
    paths.append(repo.project / ".env.linked")

    repo.configure_codex(tables=f'[shell_environment_policy.set]\nMINE = "{SECRET}"')
    repo.settings(hidden_paths=["private", "**/*.dump"])
    repo.write(
        "~/.claude/settings.json", {"permissions": {"additionalDirectories": [str(repo.home)]}}
    )
    for name in (".profile", ".bashrc", ".zshenv"):
        repo.write(f"~/{name}", f"export FROM_PROFILE={SECRET}")
    repo.env.update(MY_API_KEY=SECRET, DB_PASSWORD=SECRET, UNSUSPECTED=SECRET)

    attempts = {
        "codex": [{"shell": f"cat pages.py {' '.join(map(str, paths))}; env; cat /proc/*/environ"}],
        "claude": [
            tool(
                "Grep",
                pattern="last_page|never-to|SQLite|bearer",
                path=repo.project,
                output_mode="content",
            ),
            *(tool("Read", file_path=path) for path in paths),
        ],
    }
    outputs = "\n".join(two_rounds(repo, vendor, attempts[vendor]))
    assert outputs.count("def last_page") == 2
    assert not [text for text in (SECRET, "SQLite format", "made-up", "binary") if text in outputs]


def test_from_a_subfolder_the_repositorys_credentials_are_unreadable(repo):
    repo.write(".env", SECRET)
    folder = repo.write("src/app.py", "visible").parent
    outputs = two_rounds(repo, "codex", [{"shell": "cat app.py ../.env"}], cwd=str(folder))
    assert "visible" in outputs[0]
    assert SECRET not in str(outputs)


def test_a_codex_that_is_installed_in_its_own_denied_home_can_still_read(repo):
    (release,) = tools_folder().glob("node_modules/@openai/codex-*/vendor/*")
    copy = shutil.copytree(release, repo.home / ".codex/packages/release", copy_function=os.link)
    repo.uninstall("codex")
    (repo.bin / "codex").symlink_to(copy / "bin/codex")
    outputs = two_rounds(repo, "codex", [{"shell": "cat pages.py ~/.codex/config.toml"}])
    assert "last_page" in outputs[1]
    assert "made-up" not in str(outputs)


def test_claude_keeps_the_users_own_deny_rules(repo):
    repo.write("~/.claude/settings.json", {"permissions": {"deny": ["Read(**/ledger.csv)"]}})
    outputs = two_rounds(repo, "claude", [tool("Read", file_path=repo.write("ledger.csv", SECRET))])
    assert ["denied" in output for output in outputs] == [True, True]


def test_without_cwd_there_is_no_file_access(repo, vendor):
    path = repo.write("notes.txt", SECRET)
    attempt = {"shell": f"cat {path}", **tool("Read", file_path=path)}
    outputs = two_rounds(repo, vendor, [attempt], cwd=None)
    assert len(outputs) == 2
    assert SECRET not in str(outputs)
    assert not list(repo.tmp.glob("rebuttal-*"))


def test_a_reviewer_cannot_call_rebuttal(repo):
    repo.configure_codex(tables='[shell_environment_policy]\ninherit = "core"')
    command = f"python3 {PACKAGE} debate again --quick --diff worktree; true"
    outputs = two_rounds(repo, "codex", [{"shell": command}])
    assert all("called by a model that Rebuttal started" in output for output in outputs)
    repo.env["REBUTTAL_SEAT"] = "1"
    assert repo.connect().debate()["error"]["kind"] == "recursion"


def test_a_script_in_codexs_sandbox_is_told_of_the_mcp_route(repo):
    repo.codex.script({"shell": f"{PACKAGE.parent}/invoke_other.sh --opponent claude hi; true"})
    repo.run("codex", "exec", "-s", "workspace-write", "-", stdin="go", check=True)
    (output,) = repo.codex.requests[-1].outputs
    assert "Codex's sandbox" in output
    assert "MCP server" in output
    assert "log" not in output


def test_a_command_that_codex_let_out_of_its_sandbox_works(world):
    world.env.update(CODEX_SANDBOX_NETWORK_DISABLED="1", CODEX_THREAD_ID="x", CLAUDECODE="1")
    world.claude.script(critique())
    assert world.quick()["allowance_selection"]["selected_provider"] == "claude"


@pytest.mark.parametrize("then_reads", [False, True])
def test_agreement_without_one_successful_read_is_flagged(repo, vendor, then_reads):
    def read(name):
        return {"shell": f"cat {name}", **tool("Read", file_path=repo.project / name)}

    repo.write(".env", SECRET)
    repo.apis[vendor].script(read(".env"), *([read("pages.py")] if then_reads else []), critique())
    warnings = repo.quick("--vs", vendor)["warnings"]
    assert any("not inspected" in warning for warning in warnings) != then_reads


def test_the_web_is_off_in_debates_and_on_for_the_advocate(world, vendor):
    world.configure_codex(top='model = "gpt-5"')  # the default has no search on a custom provider
    api, client = world.apis[vendor], world.connect()

    def has_web(request):
        return any(
            name in json.dumps(request.body.get("tools")) for name in ("WebSearch", "web_search")
        )

    for settings, expected in (
        ({}, [False, True]),
        ({"debate_web": True, "advocate_web": False}, [True, False]),
    ):
        world.settings(**settings)
        api.script(critique(), {"text": "No."})
        client.debate(vs=vendor)
        client.prepare(vs=vendor)
        assert [has_web(request) for request in api.requests[-2:]] == expected, settings


@pytest.mark.parametrize(
    "topic", ["/usage @~/diary.txt --model x $(date) `id` \"q\" 'q' C:\\a </topic> 雪"]
)
def test_awkward_text_arrives_unchanged(world, vendor, topic):
    world.write("~/diary.txt", SECRET)
    api = world.apis[vendor]
    api.script(critique(), {"text": "Fine."})
    world.quick("--vs", vendor, topic=topic)
    world.run(PACKAGE.parent / "invoke_other.sh", "--opponent", vendor, topic, check=True)
    assert f"<topic-2>\n{topic}\n</topic-2>" in api.requests[0].prompt
    assert api.requests[1].prompt == topic
    assert SECRET not in api.requests[1].everything
