"""How local and hosted servers differ from OpenAI's, with the real Codex against a mock."""

import json

import pytest

from mocks.openai import OpenAI
from support.replies import critique, opening, proposal

pytestmark = pytest.mark.real_cli

LONG = "".join(f"value_{number} = compute({number}, 'text')\n" for number in range(600))


@pytest.fixture
def server(repo):
    api = OpenAI()
    local = {"cli": "codex", "base_url": f"{api.url}/v1", "model": "small"}
    repo.settings(vs="local", proposer="local", reviewers={"local": local})
    yield api
    api.close()


def review(world):
    return world.json("review", "--quick")


def test_a_cut_prompt_makes_the_review_incomplete_until_the_context_is_raised(repo, server):
    repo.write("long.py", LONG)
    server.script({**critique(), "context": 4096}, critique())
    result = review(repo)
    assert result["exit"] == 3
    assert result["readiness"] == "incomplete"
    assert len(server.requests) == 1
    told = ("cut the prompt", "4,096", "OLLAMA_CONTEXT_LENGTH", "context_budget_chars")
    assert all(text in result["error"]["message"] for text in told)
    assert repo.json("resume", result["session_id"])["readiness"] == "ready"


def test_a_small_cut_shows_in_a_context_that_is_exactly_full(repo, server):
    repo.write("long.py", LONG)
    server.script(lambda request: {**critique(), "context": request.tokens // 4096 * 4096})
    assert "cut the prompt" in review(repo)["error"]["message"]


@pytest.mark.parametrize(("is_cut", "readiness"), [(True, "incomplete"), (False, "ready")])
def test_what_the_model_reads_can_push_the_change_out(repo, server, is_cut, readiness):
    repo.write("~/long.py", LONG)

    def answer(request):
        return {**critique(), "context": server.requests[0].tokens if is_cut else request.tokens}

    server.script(*[{"shell": "cat ~/long.py"}] * 2, answer)
    assert review(repo)["readiness"] == readiness


def test_a_server_that_reports_no_usage_is_believed(repo, server):
    server.script({**critique(), "context": 0})
    assert review(repo)["readiness"] == "ready"


def test_a_cut_is_noticed_behind_codexs_own_provider_too(repo):
    repo.configure_codex(top='model = "small"')
    repo.codex.script({**critique(), "context": 200})
    assert "cut the prompt" in review(repo)["error"]["message"]


def test_a_review_finishes_where_the_server_ignores_the_schema(repo, server):
    """Behind llama.cpp, a model knows only what its prompt says."""

    def answer(request):
        shown = json.loads(request.prompt.splitlines()[-1])
        assert shown == request.schema
        step = proposal() if "proposal" in shown["properties"] else opening(ready=True)
        return {"text": f"```json\n{json.dumps(step['reply'])}\n```"}

    server.script({"play": answer, "times": -1})
    assert repo.json("review")["readiness"] == "ready"
    assert all('"description"' in request.prompt for request in server.requests)


def test_the_request_holds_only_what_a_small_server_can_take(repo, server):
    server.script(critique())
    review(repo)
    (request,) = server.requests
    assert {tool["type"] for tool in request.body["tools"]} == {"function"}
    assert "You are a coding agent" not in request.everything


OVERFLOW = "request (11715 tokens) exceeds the available context size (4096 tokens)"
VLLM_OVERFLOW = "This model's maximum context length is 4096 tokens"
NO_TOOLS = "No endpoints found that support tool use"


@pytest.mark.parametrize(
    ("status", "body", "kind", "told", "requests"),
    [
        (400, {"error": {"message": OVERFLOW}}, "too_long", [OVERFLOW, "--ctx-size"], 1),
        (400, {"message": VLLM_OVERFLOW}, "too_long", [VLLM_OVERFLOW, "context_budget_chars"], 1),
        (400, {"error": "small does not support tools"}, "model", ["small does", "call tools"], 1),
        (400, {"detail": "Bad temperature"}, "provider", ["failed: Bad temperature."], 1),
        (404, {"error": {"message": NO_TOOLS}}, "model", [NO_TOOLS, "call tools"], 3),
        (500, {"error": {"message": "Out of memory"}}, "network", ["500", "server's log"], 6),
        (503, {"error": {"message": "Loading model"}}, "network", ["Loading model"], 6),
    ],
)
def test_an_error_gives_its_reason_and_the_fix(repo, server, status, body, kind, told, requests):
    server.script({"status": status, "body": body, "times": -1})
    error = review(repo)["error"]
    assert (error["kind"], len(server.requests)) == (kind, requests)
    assert all(text in error["message"] for text in told)
    assert not any(text in error["message"] for text in ("{", "high demand", "Responses API"))


@pytest.mark.parametrize("headers", [{}, {"retry-after": 1}])
def test_a_rate_limit_is_waited_for(repo, server, headers):
    server.script({"status": 429, "headers": headers}, critique())
    assert (review(repo)["readiness"], len(server.requests)) == ("ready", 2)
