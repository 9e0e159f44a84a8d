"""A review by a real tiny model behind a real Ollama.

What such a model says varies from run to run, so only what Rebuttal does is asserted.
"""

import socket
import subprocess
from contextlib import contextmanager

import pytest

from support.world import PACKAGE, eventually, tools_folder

pytestmark = pytest.mark.real_cli

# Ollama refuses a request with tools unless the template mentions them.
MODELFILE = '''FROM {folder}
TEMPLATE """{{ if .Tools }}<|im_start|>system
Tools: {{ range .Tools }}{{ .Function.Name }} {{ end }}<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ range .ToolCalls }}<tool_call>{"name":"{{ .Function.Name }}",\
"arguments":{{ .Function.Arguments }}}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER num_thread 1
PARAMETER num_predict 20
PARAMETER temperature 0
PARAMETER stop <|im_end|>
'''


@pytest.fixture
def installed():
    """The folder that tests/ollama.sh fills."""
    folder = tools_folder() / "ollama"
    if (folder / "unavailable").exists():
        pytest.skip((folder / "unavailable").read_text().strip())
    if not (folder / "installed").exists():
        pytest.skip("Ollama is not installed. Run this through tests/run, without --fast.")
    return folder


@contextmanager
def serving(world, program, context):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    world.env.update(OLLAMA_HOST=address, CODEX_OSS_BASE_URL=f"http://{address}/v1")
    env = {**world.env, "OLLAMA_CONTEXT_LENGTH": str(context), "OLLAMA_NO_CLOUD": "1"}
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen([program, "serve"], env=env, **quiet) as server:
        try:
            eventually(lambda: world.run(program, "list").returncode == 0, "Ollama to start")
            yield
        finally:
            server.terminate()


def test_a_cut_prompt_is_incomplete_and_a_whole_one_is_answered(repo, installed):
    program = installed / "server/bin/ollama"
    modelfile = repo.write("~/Modelfile", MODELFILE.replace("{folder}", str(installed / "model")))
    local = {"cli": "codex", "provider": "ollama", "model": "smol", "context_budget_chars": 6000}
    repo.settings(vs="local", reviewers={"local": local})

    with serving(repo, program, context=256):
        repo.run(program, "create", "smol", "-q", "q8_0", "-f", modelfile, check=True)
        cut = repo.json("review", "--quick", "--no-run")
    assert (cut["exit"], cut["readiness"]) == (3, "incomplete")
    assert "cut the prompt: the model got 256 of" in cut["error"]["message"]
    assert "OLLAMA_CONTEXT_LENGTH" in cut["error"]["message"]

    # A whole review would take minutes on a processor, so a short question shows the other side.
    with serving(repo, program, context=2048):
        whole = repo.run(PACKAGE.parent / "invoke_other.sh", "--opponent", "local", "Say hello.")
    assert whole.returncode == 0, whole.stderr
    assert not repo.codex.requests
    assert not repo.claude.requests
