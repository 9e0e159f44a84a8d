"""Plays a script to the scripted provider, in place of both a CLI and its vendor's API.

It knows the steps text, reply and status, and an empty `items` or `content` for an empty reply.
Any other step needs a real CLI, and is noted in `unplayable`.
"""

import json
import uuid
from contextlib import suppress
from socketserver import StreamRequestHandler

from mocks.server import Api, strings

_PLAYABLE = {"when", "system", "times", "gate", "play", "text", "reply", "status"}
_FAILURES = {400: "provider", 401: "login", 404: "model", 429: "usage_limit", 500: "network"}


class Request:
    def __init__(self, asked, default_model, earlier):
        self.system, self.schema, self.effort = asked["system"], asked["schema"], asked["effort"]
        self.prompt = self.news = asked["prompt"]
        self.model = asked["model"] or default_model
        self.thread = asked["thread"] or str(uuid.uuid4())
        self.everything = strings([self.system, self.schema, earlier, self.prompt])


class _Handler(StreamRequestHandler):
    def handle(self):
        with suppress(OSError):  # the turn was killed, as many tests intend
            if (line := self.rfile.readline()).endswith(b"\n"):
                told = self.server.api.answer(json.loads(line))
                self.wfile.write(json.dumps(told).encode() + b"\n")


class Scripted(Api):
    handler = _Handler

    def __init__(self, default_model=None, tries=None):
        """`tries` says, by status, how many requests the real CLI makes before its turn fails."""
        super().__init__()
        self.unplayable = []
        self._default_model, self._tries = default_model, tries or {}
        self._conversations = {}

    def answer(self, asked):
        """The fields of the provider's Answer."""
        request = Request(asked, self._default_model, self._conversations.get(asked["thread"]))
        self.paths.append("turn")
        step, tries = self.next_step(request), 1
        while tries < self._tries.get(step.get("status"), 1):
            step, tries = self.next_step(request), tries + 1
        self.unplayable += [key for key in step.keys() - _PLAYABLE if step[key]]

        told = {"conversation": request.thread, "model": request.model}
        if "status" in step:
            kind = _FAILURES.get(step["status"], "provider")
            return {**told, "failure": [kind, f"HTTP {step['status']}"]}
        text = json.dumps(step["reply"]) if "reply" in step else step.get("text", "")
        self._conversations.setdefault(request.thread, []).extend([request.prompt, text])
        return {**told, "text": text}
