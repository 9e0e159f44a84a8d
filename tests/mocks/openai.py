"""The Responses API and ChatGPT's usage routes, as Codex uses them.

Further step keys: shell (a command), js (code-mode source), patch, call with args and
namespace (any function), items (raw output; [] is an empty reply), body (of an HTTP error),
cut (close the stream early), and context (the most input tokens to report, as Ollama does).
"""

import base64
import itertools
import json
import time
from types import MappingProxyType

from mocks.server import Api, Handler, strings

_numbers = itertools.count(1)


class Request:
    def __init__(self, body, headers):
        self.body, self.headers = body, headers
        items = body["input"]
        own = [i for i, item in enumerate(items) if _is_models(item)]
        self.model = body["model"]
        self.effort = body.get("reasoning", {}).get("effort")
        self.thread = body.get("prompt_cache_key")
        self.schema = body.get("text", {}).get("format", {}).get("schema")
        self.system = strings(
            [item.get("content") for item in items if item.get("role") == "developer"]
        )
        self.news = strings(
            [i for i in items[own[-1] + 1 if own else 0 :] if i.get("role") != "developer"]
        )
        self.prompt = strings(
            [[i for i in items if i.get("role") == "user"][-1]["content"][-1]["text"]]
        )
        self.outputs = [strings(item["output"]) for item in items if "output" in item]
        self.everything = strings(body)
        self.tokens = _input_tokens(body)


def _input_tokens(body):
    """Rebuttal checks this count for a model that Codex does not know, which gets `tools`."""
    if "tools" not in body:
        return 100
    return len(strings(body["input"])) // 8 * 2 + 1  # An odd number is no context's size.


def _is_models(item):
    return item.get("role") == "assistant" or item.get("type", "").endswith("_call")


class _Handler(Handler):
    def do_GET(self):
        body = self.read_body()
        if self.route.endswith("/responses") and self.command == "POST":
            request = Request(body, dict(self.headers))
            self._play(self.api.next_step(request), request)
        elif self.route.endswith("/responses"):
            self.send_json(426, {})  # a WebSocket attempt; 426 makes Codex use HTTP at once
        elif self.route.endswith("/usage"):
            self.send_json(
                *(
                    (200, {**_usage(*self.api.used), **self.api.plan})
                    if self.api.used
                    else (500, {})
                )
            )
        elif self.route.endswith("/accounts/check"):
            origin = self.api.url.replace("http:", "https:")  # Codex insists on https here
            account = {"id": "acct-mock", "workspace_backend_origin": origin}
            self.send_json(
                200, {"accounts": [{**account, "account_routing_override": "NO_CONSTRAINT"}]}
            )
        elif self.route.endswith("/models"):
            self.send_json(200, {"models": []})  # Codex keeps its bundled catalogue
        else:
            self.send_json(404, {"error": {"message": "not served by the mock"}})

    do_POST = do_GET

    def _play(self, step, request):
        if "status" in step:
            self.send_json(step["status"], step.get("body", {}), step.get("headers"))
            return
        number = next(_numbers)
        response = {"id": f"resp_{number}"}
        self.begin(200, {"content-type": "text/event-stream", **step.get("headers", {})})
        self.send_event("response.created", response=response)
        for item in _output(step, number):
            self.send_event("response.output_item.done", item=item)
        if not step.get("cut"):
            tokens = min(request.tokens, step.get("context", request.tokens))
            usage = {"input_tokens": tokens, "output_tokens": 20, "total_tokens": tokens + 20}
            self.send_event("response.completed", response={**response, "usage": usage})


def _output(step, number):
    if "items" in step:
        return step["items"]
    ids = {"id": f"fc_{number}", "call_id": f"call_{number}"}
    if "shell" in step:
        step = {"call": "exec_command", "args": {"cmd": step["shell"], **step.get("args", {})}}
    if "call" in step:
        call = {
            "type": "function_call",
            "name": step["call"],
            "arguments": json.dumps(step["args"]),
        }
        return [
            {**ids, **call, **({"namespace": step["namespace"]} if "namespace" in step else {})}
        ]
    for key, name in (("patch", "apply_patch"), ("js", "exec")):
        if key in step:
            return [{**ids, "type": "custom_tool_call", "name": name, "input": step[key]}]
    text = json.dumps(step["reply"]) if "reply" in step else step["text"]
    message = {
        "type": "message",
        "id": f"msg_{number}",
        "role": "assistant",
        "phase": "final_answer",
    }
    return [{**message, "content": [{"type": "output_text", "text": text}]}]


def _usage(primary, secondary):
    def window(percent, seconds):
        reset = {"reset_after_seconds": seconds // 2, "reset_at": int(time.time()) + seconds // 2}
        return {"used_percent": percent, "limit_window_seconds": seconds, **reset}

    reached = max(primary, secondary) >= 100
    limit = {
        "allowed": not reached,
        "limit_reached": reached,
        "primary_window": window(primary, 5 * 3600),
        "secondary_window": window(secondary, 7 * 86400),
    }
    return {
        "plan_type": "plus",
        "account_id": "acct-mock",
        "user_id": "user-mock",
        "rate_limit": limit,
    }


class OpenAI(Api):
    handler = _Handler
    used = (42, 7)  # percent of the two windows; None makes the usage route fail
    plan = MappingProxyType({})  # what else that route says, or says instead

    def config(self, chatgpt=False, top="", tables=""):
        """A config.toml that sends Codex here."""
        auth = "requires_openai_auth = true" if chatgpt else 'experimental_bearer_token = "made-up"'
        return (
            f'model_provider = "mock"\nchatgpt_base_url = "{self.url}/backend-api"\n{top}\n'
            "[analytics]\nenabled = false\n"
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{self.url}/v1"\n'
            f'wire_api = "responses"\n{auth}\n{tables}\n'
        )


def made_up_login():
    """An auth.json that Codex takes for a ChatGPT login. The token is unsigned and worthless."""
    account = {
        "chatgpt_plan_type": "plus",
        "chatgpt_account_id": "acct-mock",
        "chatgpt_user_id": "user-mock",
    }
    claims = {"email": "user@example.test", "exp": int(time.time()) + 30 * 86400}
    parts = (
        '{"alg": "none"}',
        json.dumps({**claims, "https://api.openai.com/auth": account}),
        "mock",
    )
    token = ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)
    tokens = {
        "id_token": token,
        "access_token": token,
        "refresh_token": "mock",
        "account_id": "acct-mock",
    }
    refreshed = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    return {"auth_mode": "chatgpt", "last_refresh": refreshed, "tokens": tokens}
