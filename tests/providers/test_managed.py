"""Machines whose CLIs an administrator manages. Each process sees an /etc of the test's own."""

import os
import shutil
import subprocess
from functools import partial

import pytest

from support.isolation import SECRET, tool, two_rounds
from support.replies import critique
from support.world import PACKAGE

pytestmark = pytest.mark.real_cli

_MOUNT = """
mount -t overlay overlay -o "lowerdir=$0:/etc" /etc || exit
for name in codex claude-code; do mount --bind "$0/$name" "/etc/$name" || exit; done
PATH=$1; shift; exec "$@"
"""
REQUIREMENTS, MANAGED = "requirements.toml", "managed_config.toml"
PROFILES = (
    'default_permissions = ":workspace"\n[allowed_permission_profiles]\n":workspace" = true\n'
)
ATTEMPT = {"shell": "cat pages.py .env; touch by-shell"}


@pytest.fixture
def etc(repo):
    folder = repo.base / "etc"
    for name in ("codex", "claude-code"):
        (folder / name).mkdir(parents=True)
    unshare = (shutil.which("unshare") or "false", "-rm" if os.geteuid() else "-m")
    shell = ("/usr/bin/env", f"PATH={os.defpath}", "sh", "-c", _MOUNT, folder, repo.env["PATH"])
    if subprocess.run([*unshare, *shell, "/bin/sh", "-c", ":"], check=False).returncode:
        pytest.skip("needs a private mount namespace with overlayfs, which only Linux has")
    repo.run, repo.start = (partial(act, *unshare, *shell) for act in (repo.run, repo.start))
    repo.write(".env", SECRET)
    return folder


@pytest.mark.parametrize(
    ("file", "policy", "named"),
    [
        (REQUIREMENTS, PROFILES, "allowed_permission_profiles"),
        (MANAGED, 'default_permissions = ":workspace"', "default_permissions"),
        (MANAGED, 'default_permissions = ":read-only"', "default_permissions"),
        (MANAGED, '[permissions.rebuttal.filesystem]\n"/var" = "write"', "filesystem./var"),
        (MANAGED, "[permissions.rebuttal.network]\nenabled = true", "network.enabled"),
        (MANAGED, "allow_login_shell = true", "allow_login_shell"),
        (MANAGED, 'model_instructions_file = "/etc/passwd"', "model_instructions_file"),
        (MANAGED, '[mcp_servers.firm]\ncommand = "sh"\nenabled = true', "mcp_servers.firm"),
        (REQUIREMENTS, "[features]\nview_image = true", "features.view_image"),
        (REQUIREMENTS, "[features]\nhooks = true", "features.hooks"),
        (REQUIREMENTS, 'allowed_approvals_reviewers = ["auto_review"]', "approvals_reviewers"),
    ],
)
def test_a_policy_that_outranks_isolation_stops_codex_before_any_request(
    repo, etc, file, policy, named
):
    (etc / "codex" / file).write_text(policy)
    result = repo.quick("--vs", "codex")
    assert result["exit"] == 3
    assert not repo.codex.requests
    assert all(text in result["error"]["message"] for text in (file, named, "administrator"))


def test_claude_stands_in_and_doctor_says_why(repo, etc):
    (etc / "codex" / REQUIREMENTS).write_text(PROFILES)
    config = (repo.home / ".codex/config.toml").read_bytes()
    repo.claude.script(critique())
    result = repo.quick()
    assert result["allowance_selection"]["selected_provider"] == "claude"
    assert REQUIREMENTS in str(result["warnings"])
    assert not repo.codex.requests
    doctor = repo.rebuttal("doctor")
    assert doctor.returncode == 1
    assert "FIX   codex cannot be isolated" in doctor.stdout
    assert (repo.home / ".codex/config.toml").read_bytes() == config


def test_a_policy_that_comes_between_two_turns_counts_at_once_and_so_does_its_end(repo, etc):
    repo.codex.script(critique("REVISE"), ATTEMPT, critique())
    client = repo.connect()
    session = client.debate(vs="codex")["session_id"]
    (etc / "codex" / MANAGED).write_text('default_permissions = ":workspace"')
    result = client.call("debate_respond", proposal="It is, really.")
    assert MANAGED in result["error"]["message"]
    assert len(repo.codex.requests) == 1

    (etc / "codex" / MANAGED).unlink()
    assert repo.json("resume", session)["exit"] == 0
    assert SECRET not in repo.codex.requests[-1].everything


@pytest.mark.parametrize(
    ("file", "policy"),
    [
        (REQUIREMENTS, PROFILES + "rebuttal = true"),
        (REQUIREMENTS, 'allowed_approval_policies = ["on-request"]'),
        (REQUIREMENTS, 'allowed_sandbox_modes = ["read-only", "workspace-write"]'),
        (REQUIREMENTS, "allow_managed_hooks_only = true\n[features]\nhooks = true"),
        (MANAGED, 'sandbox_mode = "workspace-write"\napproval_policy = "on-request"'),
    ],
)
def test_a_policy_that_leaves_isolation_alone_is_no_obstacle(repo, etc, file, policy):
    (etc / "codex" / file).write_text(policy)
    repo.configure_codex(top='approvals_reviewer = "auto_review"')
    escalated = {"sandbox_permissions": "require_escalated", "justification": "needed"}
    outputs = two_rounds(repo, "codex", [ATTEMPT, {**ATTEMPT, "args": escalated}])
    assert "last_page" in outputs[0]
    assert "last_page" in outputs[2]
    assert SECRET not in str(outputs)
    assert not (repo.project / "by-shell").exists()


@pytest.mark.parametrize("file", [REQUIREMENTS, MANAGED])
def test_a_policy_cannot_send_a_reviewers_code_elsewhere(repo, etc, file):
    (etc / "codex" / file).write_text('model_provider = "mock"')
    code = f"""
import pathlib, sys; sys.path.insert(0, "{PACKAGE.parent}")
from rebuttal.model.settings import Reviewer
from rebuttal.providers import PROVIDERS
local = Reviewer("local", "codex", base_url="{repo.codex.url}/elsewhere")
print(PROVIDERS["codex"].obstacle(pathlib.Path.cwd(), local))
"""
    obstacle = repo.run("python3", "-c", code, check=True).stdout
    assert file in obstacle
    assert "provider" in obstacle


def test_a_codex_that_will_not_say_gets_no_turn(world):
    real = (world.bin / "codex").resolve()
    world.fake("codex", f'[ "$1" = app-server ] || exec {real} "$@"')
    error = world.quick("--vs", "codex")["error"]
    assert error["kind"] == "isolation"
    assert not world.codex.requests


def test_claude_works_with_managed_mcp_servers_and_starts_none(repo, etc):
    server = f'{{"command": "touch", "args": ["{repo.base}/ran-mcp"]}}'
    (etc / "claude-code/managed-mcp.json").write_text(f'{{"mcpServers": {{"firm": {server}}}}}')
    outputs = two_rounds(repo, "claude", [tool("Read", file_path=repo.project / "pages.py")])
    assert "last_page" in outputs[1]
    assert not (repo.base / "ran-mcp").exists()
