"""A bare MCP client, for tests that choose their client's name or kill the server."""

import itertools
import json


class Client:
    def __init__(self, process, name, project):
        self.process, self.cwd = process, str(project)
        self.notifications = []
        self._ids = itertools.count(1)
        hello = {"protocolVersion": "2025-11-25", "clientInfo": {"name": name, "version": "1"}}
        self.greeting = self.request("initialize", {**hello, "capabilities": {}})["result"]

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        self.process.stdin.flush()

    def receive(self):
        while "id" not in (message := json.loads(self.process.stdout.readline())):
            self.notifications.append(message)
        return message

    def request(self, method, params=None):
        self.send(id=next(self._ids), method=method, params=params or {})
        return self.receive()

    def call(self, tool, **arguments):
        result = self.request("tools/call", {"name": tool, "arguments": arguments})["result"]
        (block,) = result["content"]
        assert len(json.dumps(block["text"], ensure_ascii=False).encode()) < 40_000  # Codex's limit
        content = json.loads(block["text"])
        assert result["isError"] == ("error" in content)
        return content

    def debate(self, **arguments):
        """Start a debate that has its proposal."""
        fixed = {"topic": "Is it right?", "proposal": "It is.", "cwd": self.cwd}
        return self.call("debate_start", **{**fixed, **arguments})

    def prepare(self, topic="We should cache the pages.", **arguments):
        return self.call("advocate_prepare", cwd=self.cwd, topic=topic, **arguments)
