"""Scripting a real host: steps that call our tools as each host's model would."""

import json
import shutil

from support.replies import BUG, SCRIPT, answer, critique, objection, opening
from support.world import ROOT

CLAUDE_PREFIX = "mcp__plugin_rebuttal_devils-advocate__"
ALLOW_RULE = f"{CLAUDE_PREFIX}*"


def checkout(world):
    """A copy of the repository, as a user would clone it."""
    litter = shutil.ignore_patterns(".git", "__pycache__", ".*_cache", ".venv", "dist")
    return shutil.copytree(ROOT, world.base / "checkout", ignore=litter)


def install_in_claude(world):
    world.run(
        "claude", "plugin", "install", "rebuttal", "--marketplace", checkout(world), check=True
    )


def claude_calls(tool, **arguments):
    return {"tool": {"name": CLAUDE_PREFIX + tool, "input": arguments}}


def type_into_claude(world, text):
    """Print mode denies whatever would prompt, and lists it. Returns the denials."""
    flags = ("--permission-mode", "manual", "--output-format", "stream-json", "--verbose")
    done = world.run("claude", "-p", *flags, stdin=text, check=True)
    results = [
        event for event in map(json.loads, done.stdout.splitlines()) if event["type"] == "result"
    ]
    assert results, done.stdout[-2000:]
    assert not results[-1]["is_error"], done.stdout[-2000:]
    return [denial for result in results for denial in result["permission_denials"]]


def codex_calls(tool, **arguments):
    """Current models reach tools through JavaScript, and find deferred ones by name."""
    return {
        "js": '// @exec: {"yield_time_ms": 120000}\n'
        f'const found = ALL_TOOLS.find(tool => tool.name.endsWith("{tool}"));\n'
        f"text((await tools[found.name]({json.dumps(arguments)})).content[0].text);"
    }


def type_into_codex(world, text, *steps):
    # A real model takes long enough for the server to start; this gives it the same time.
    world.codex.script({"shell": "sleep 2"}, *steps, {"text": "Done."})
    world.run("codex", "exec", "--json", "-", stdin=text, check=True)
    return results_in(world.codex.requests[-1])


def results_in(request):
    """Our tools' results, among everything that a host's tools have answered."""
    starts = ((output, output.find('{"')) for output in request.outputs)
    return [json.JSONDecoder().raw_decode(output[at:])[0] for output, at in starts if at >= 0]


def review_steps(world, calls, opponent, finder):
    """Script the opponent, and return the host's calls, for a blocker that one side finds."""
    found, is_hosts = [objection(evidence=[BUG], reproduction=SCRIPT)], finder == "proposer"
    opponent.script(
        opening(ready=True) if is_hosts else opening(objections=found),
        critique("AGREE" if is_hosts else "REVISE"),
    )
    return [
        calls("review_start", cwd=str(world.project)),
        calls("debate_respond", findings=found * is_hosts, wait_seconds=110),
        *[calls("debate_respond", answers=[answer("O1", "accept")])] * (not is_hosts),
    ]


def assert_not_ready(result, finder):
    assert (result["phase"], result["outcome"], result["readiness"]) == (
        "done",
        "consensus",
        "not_ready",
    )
    (finding,) = result["objections"]
    assert (finding["raised_by"], finding["proof"]["status"]) == ([finder], "reproduced")
    assert result["summary"].startswith("Not ready: 1 blocker stands.")
