"""The manifests, frontmatter, layering and docs agree with the code and with each other."""

import argparse
import json
import re

import jsonschema
import pytest
from ruamel.yaml import YAML

from rebuttal import limits, schema
from rebuttal.cli.arguments import parser
from rebuttal.model.settings import Settings
from rebuttal.tools import definitions as tools
from support.world import ROOT

SKILLS = sorted(ROOT.glob("skills/*/SKILL.md"))
AGENTS, COMMANDS = sorted(ROOT.glob("agents/*.md")), sorted(ROOT.glob("commands/*.md"))
DOCS = [ROOT / "README.md", ROOT / "benchmarks/README.md", *sorted(ROOT.glob("docs/*.md"))]
TEXT = {"type": "string", "minLength": 1}
NAME = {"type": "string", "pattern": "^[a-z]+(-[a-z]+)*$", "maxLength": 64}
DESCRIPTION = {**TEXT, "maxLength": 1024, "pattern": "^[^<>]*$"}
FRONTMATTER = {
    "SKILL": {"name": NAME, "allowed-tools": TEXT, "metadata": {"const": {"source": "rebuttal"}}},
    "agents": {
        "name": NAME,
        "background": {"const": True},
        "model": {"enum": ["opus", "sonnet"]},
        "tools": {**TEXT, "not": {"pattern": "Bash"}},
    },
    "commands": {
        "name": NAME,
        "allowed-tools": TEXT,
        "argument-hint": TEXT,
        "disable-model-invocation": {"const": True},
    },
}


def read(path):
    _, head, body = path.read_text().split("---\n", 2)
    return YAML(typ="safe").load(head), body


def short_name(path):
    return str(path.relative_to(ROOT))


@pytest.mark.parametrize("path", [*SKILLS, *AGENTS, *COMMANDS], ids=short_name)
def test_the_frontmatter_is_valid(path):
    head, _ = read(path)
    kind, name = ("SKILL", path.parent.name) if path in SKILLS else (path.parent.name, path.stem)
    properties = {"description": DESCRIPTION, **FRONTMATTER[kind]}
    required = ["description"] if kind == "commands" else ["description", "name"]
    jsonschema.validate(
        head, {"properties": properties, "required": required, "additionalProperties": False}
    )
    assert head.get("name", name) == name


@pytest.mark.parametrize("path", [*SKILLS, *AGENTS, *COMMANDS], ids=short_name)
def test_the_instructions_are_short(path):
    _, body = read(path)
    assert len(body.split()) < (300 if path in AGENTS else 700)


@pytest.mark.parametrize("path", [*SKILLS, *AGENTS, *COMMANDS], ids=short_name)
def test_the_instructions_name_only_tools_that_exist(path):
    _, body = read(path)
    named = set(re.findall(r"`((?:review|debate|advocate|plan)_[a-z]+)`", body))
    assert named <= {tool["name"] for tool in tools.definitions()}


@pytest.mark.parametrize("path", SKILLS, ids=short_name)
def test_a_skill_needs_no_expansion_since_codex_does_none(path):
    _, body = read(path)
    assert not re.search(r"\$ARGUMENTS|\$\{|\.\./", body)


def test_what_every_request_carries_stays_small():
    assert len(json.dumps(tools.definitions())) < 16_000
    assert sum(len(read(path)[0]["description"]) for path in (*SKILLS, *AGENTS, *COMMANDS)) <= 3_000


@pytest.mark.parametrize("host", [".claude-plugin", ".codex-plugin"])
def test_a_hosts_manifest_repeats_the_root_one(host):
    source = json.loads((ROOT / "plugin.json").read_text())
    assert source.keys() == {"name", "version", "description"}
    server = {
        "properties": {"command": {"const": "python3"}, "args": {"contains": {"const": "serve"}}}
    }
    servers = {"required": ["devils-advocate"], "additionalProperties": server}
    properties = {"mcpServers": servers, **{key: {"const": value} for key, value in source.items()}}
    manifest = json.loads((ROOT / host / "plugin.json").read_text())
    jsonschema.validate(manifest, {"properties": properties, "required": list(properties)})


def test_the_tree_has_nothing_that_a_host_would_mishandle():
    assert not [path for path in ROOT.rglob("*") if path.is_symlink() and ".venv" not in path.parts]
    assert not {"package.json", ".mcp.json", "CLAUDE.md", "bin"} & {
        path.name for path in ROOT.iterdir()
    }


def test_the_reference_lists_every_flag_and_no_other():
    (commands,) = (
        action for action in parser()._actions if isinstance(action, argparse._SubParsersAction)
    )
    usage = (ROOT / "docs/reference.md").read_text().split("```")[1]
    documented = dict(re.findall(r"(?m)^rebuttal (\w+)(.*(?:\n .*)*)", usage))
    assert documented.keys() == commands.choices.keys()
    for name, command in commands.choices.items():
        flags = set(re.findall(r"--[a-z-]+", command.format_usage()))
        assert set(re.findall(r"--[a-z-]+", documented[name])) == flags, name


def test_the_reference_lists_every_argument_of_every_tool():
    rows = dict(re.findall(r"(?m)^\| `(\w+)` \|(.*)", (ROOT / "docs/reference.md").read_text()))
    for tool in tools.definitions():
        documented = set(re.findall(r"`(\w+)\??`", rows[tool["name"]]))
        assert set(tool["inputSchema"]["properties"]) <= documented, tool["name"]


def test_the_reference_lists_every_setting_with_its_default():
    page = (ROOT / "docs/reference.md").read_text()
    for key, value in {**Settings()._asdict(), "reviewers": {}}.items():
        assert f"| `{key}` | `{json.dumps(value)}` |" in page, key


# For each row of the table of limits, how it begins and the limits that it gives, in order.
LIMIT_ROWS = {
    "A topic, proposal": ["TEXT_CHARS"],
    "One request": ["REQUEST_BYTES"],
    "Rounds; parts; a panel's members": ["ROUNDS", "PARTS", "PANEL"],
    "Named files; attachments": ["FILES", "ATTACHMENTS"],
    "Checks in one call": ["CHECKS", "REVIEWERS_CHECKS"],
    "Globs in": ["GLOBS"],
    "One file of a plan": ["PLAN_LINES"],
    "A whole prompt": ["PROMPT_CHARS"],
    "A reply; all that a CLI prints": ["REPLY_CHARS", "STREAM_BYTES"],
    "A file to send": ["FILE_BYTES"],
    "A file to check quotations in": ["QUOTED_FILE_BYTES"],
    "An uncommitted file to freeze": ["FROZEN_FILE_BYTES", "FROZEN_BYTES"],
    "A script's output": ["SCRIPT_OUTPUT_CHARS"],
    "A tool result": ["RESULT_BYTES"],
    "One wait": ["WAIT_SECONDS"],
}


def test_the_reference_gives_every_limit_in_its_own_row():
    table = (ROOT / "docs/reference.md").read_text().split("## Limits")[1].split("\n## ")[0]
    rows = re.findall(r"(?m)^\| (.*?) \| (.*?) \|", table)
    documented = {}
    for beginning, names in LIMIT_ROWS.items():
        (cell,) = (limit for what, limit in rows if what.startswith(beginning))
        numbers = [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", cell)]
        assert len(numbers) == len(names), cell
        documented.update(zip(names, numbers))
    assert documented == {name: value for name, value in vars(limits).items() if name.isupper()}


@pytest.mark.parametrize("page", DOCS, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#]+)[^)]*\)", page.read_text())
    assert [link for link in links if "://" not in link and not (page.parent / link).exists()] == []
    assert not re.search(r"(pip|tool) install rebuttal", page.read_text())


def test_the_schemas_enforce_the_documented_limits():
    settings = schema.load("settings")["properties"]
    start = schema.load("tools")["debate_start"]["inputSchema"]["properties"]
    assert settings["rounds"]["maximum"] == start["rounds"]["maximum"] == limits.ROUNDS
    assert settings["review_parts"]["maximum"] == start["parts"]["maximum"] == limits.PARTS
