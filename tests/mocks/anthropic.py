"""The Messages API and the subscription's usage route, as Claude Code uses them.

Further step keys: tool ({name, input}, or a list of them), content (raw blocks; [] is an empty
reply), message (of an HTTP error), and cut (close the stream early).

Claude Code asks the vendor's own host for usage, whatever the base URL. So this server is also
the HTTPS proxy: it answers that one host itself, with a throwaway certificate, and refuses others.
"""

import json
import ssl
import time
import uuid
from datetime import datetime, timedelta, timezone
from types import MappingProxyType

from mocks.server import Api, Handler, strings

_ERRORS = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}


class Request:
    def __init__(self, body):
        self.body = body
        messages = body["messages"]
        own = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
        blocks = [b for m in messages if isinstance(m["content"], list) for b in m["content"]]
        self.model = body["model"]
        self.effort = body.get("output_config", {}).get("effort")
        self.tools = {tool["name"]: tool for tool in body.get("tools", [])}
        self.schema = self.tools.get("StructuredOutput", {}).get("input_schema")
        self.system = strings(body.get("system"))
        self.news = strings(messages[own[-1] + 1 if own else 0 :])
        last = [message for message in messages if message["role"] == "user"][-1]["content"]
        self.prompt = last if isinstance(last, str) else last[-1].get("text", "")
        replies = {block["id"] for block in blocks if block.get("name") == "StructuredOutput"}
        results = [block for block in blocks if block["type"] == "tool_result"]
        self.outputs = [_text(r["content"]) for r in results if r["tool_use_id"] not in replies]
        self.everything = strings(body)


def _text(content):
    return content if isinstance(content, str) else "".join(b.get("text", "") for b in content)


class _Handler(Handler):
    def do_CONNECT(self):
        if not self.api.certificate or not self.path.startswith("api.anthropic.com:"):
            self.send_json(403, {"error": "this mock forwards nothing"})
            return
        self.send_response(200)
        self.end_headers()
        self.close_connection = True
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self.api.certificate)
        with context.wrap_socket(self.connection, server_side=True) as tunnel:
            _Handler(tunnel, self.client_address, self.server)

    def do_POST(self):
        body = self.read_body()
        if self.route == "/v1/messages":
            # An interactive session also asks for titles, with no tools; those get no step.
            request = Request(body)
            is_aside = self.api.is_interactive and not request.tools
            self._play({"text": "ok"} if is_aside else self.api.next_step(request), body)
        elif self.route == "/v1/messages/count_tokens":
            self.send_json(200, {"input_tokens": len(json.dumps(body)) // 4})
        elif self.route == "/api/oauth/usage" and self.api.used:
            self.send_json(200, {**_usage(*self.api.used), **self.api.plan})
        else:
            self.send_json(404, _error(404, "not served by the mock"))

    do_GET = do_HEAD = do_POST

    def _play(self, step, body):
        headers = step.get("headers", {})
        if "status" in step:
            self.send_json(
                step["status"], _error(step["status"], step.get("message", "no")), headers
            )
            return
        blocks = _blocks(step)
        stop = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
        message.update(
            model=step.get("model", body["model"]), usage={"input_tokens": 100, "output_tokens": 10}
        )
        if not body.get("stream"):
            self.send_json(200, {**message, "content": blocks, "stop_reason": stop}, headers)
            return
        self.begin(200, {"content-type": "text/event-stream", **headers})
        self.send_event("message_start", message={**message, "content": [], "stop_reason": None})
        for index, block in enumerate(blocks):
            if block["type"] == "tool_use":
                start = {**block, "input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            else:
                start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
            self.send_event("content_block_start", index=index, content_block=start)
            self.send_event("content_block_delta", index=index, delta=delta)
            if step.get("cut"):
                return
            self.send_event("content_block_stop", index=index)
        self.send_event("message_delta", delta={"stop_reason": stop}, usage={"output_tokens": 10})
        self.send_event("message_stop")


def _blocks(step):
    blocks = list(step.get("content", []))
    if "text" in step:
        blocks.append({"type": "text", "text": step["text"]})
    calls = (
        {"name": "StructuredOutput", "input": step["reply"]}
        if "reply" in step
        else step.get("tool", [])
    )
    for call in [calls] if isinstance(calls, dict) else calls:
        blocks.append({"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex[:24]}", **call})
    return blocks


def _error(status, message):
    return {
        "type": "error",
        "error": {"type": _ERRORS.get(status, "api_error"), "message": message},
    }


def _usage(five_hour, seven_day):
    def window(percent, hours):
        reset = datetime.now(timezone.utc) + timedelta(hours=hours)
        return {"utilization": percent, "resets_at": reset.isoformat()}

    return {"five_hour": window(five_hour, 1), "seven_day": window(seven_day, 72)}


def rate_limit_headers(five_hour=0.25, seven_day=0.5, status="allowed"):
    """What a subscription's turn reports. Use is a fraction; "rejected" goes with a 429."""
    hour = int(time.time()) + 3600
    values = {"status": status, "representative-claim": "five_hour", "reset": hour}
    values.update({"5h-utilization": five_hour, "5h-reset": hour})
    values.update({"7d-utilization": seven_day, "7d-reset": hour + 3 * 86400})
    return {f"anthropic-ratelimit-unified-{key}": value for key, value in values.items()}


class Anthropic(Api):
    handler = _Handler
    used = (20, 30)  # percent of the two windows; None makes the usage route fail
    plan = MappingProxyType({})  # what else that route says, or says instead
    certificate = None
    is_interactive = False


def made_up_login():
    tokens = {"accessToken": "made-up", "refreshToken": "made-up", "subscriptionType": "max"}
    scopes = ["user:inference", "user:profile"]
    return {
        "claudeAiOauth": {**tokens, "scopes": scopes, "expiresAt": int(time.time() + 86400) * 1000}
    }
