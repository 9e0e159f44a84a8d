"""Claude Code in plan mode: scripting its model, and sitting where the user would."""

import json
import re

from support.world import ROOT

LEAVE = {"tool": {"name": "ExitPlanMode", "input": {}}}
SWITCH = "CLAUDE_PLUGIN_OPTION_REVIEW_PLANS"
HOOKS = json.loads((ROOT / "hooks/claude.json").read_text())["hooks"]
HOOK = HOOKS["PreToolUse"][0]["hooks"][0]


def plan_file(request):
    return re.search(r"/\S+\.md", request.everything.split("Plan File Info")[-1])[0]


def drafts(text):
    """The steps with which Claude writes its plan and asks to leave plan mode."""

    def write(request):
        arguments = {"file_path": plan_file(request), "content": text}
        return {"tool": {"name": "Write", "input": arguments}}

    def read(request):
        return {"tool": {"name": "Read", "input": {"file_path": plan_file(request)}}}

    return read, write, LEAVE


def set_in_claude(world, **values):
    file = world.home / ".claude/settings.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), **values}))


class User:
    """Drives one session as an editor does, and gives every prompt the same answer."""

    def __init__(self, world):
        streams = "--input-format stream-json --output-format stream-json --verbose"
        flags = f"-p --permission-mode plan --permission-prompt-tool stdio {streams}"
        self.claude = world.start("claude", *flags.split())
        self.messages = []  # from hooks

    def says(self, text, approves=False):
        """Returns the tools for which the user was prompted."""
        self._send(type="user", message={"role": "user", "content": text})
        prompts = []
        for event in map(json.loads, self.claude.stdout):
            if event["type"] == "result":
                return prompts
            if event.get("subtype") == "informational":
                self.messages.append(event["content"])
            if event["type"] == "control_request":
                prompts.append(event["request"]["tool_name"])
                no = {"behavior": "deny", "message": "Not yet."}
                yes = {"behavior": "allow", "updatedInput": event["request"]["input"]}
                answer = {"subtype": "success", "request_id": event["request_id"]}
                answer["response"] = yes if approves else no
                self._send(type="control_response", response=answer)
        raise AssertionError(self.claude.stderr.read())

    def _send(self, **event):
        print(json.dumps(event), file=self.claude.stdin, flush=True)
