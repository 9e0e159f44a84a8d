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
DOCS = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TEXT = {"type": "string", "minLength": 1}
NAME = {"type": "string", "pattern": "^[a-z]+(-[a-z]+)*$", "maxLength": 64}
DESCRIPTION = {**TEXT, "maxLength": 1024, "pattern": "^[^<>]*$"}
FRONTMATTER = {
    "SKILL": {"name": NAME, "allowed-tools": TEXT, "metadata": {"const": {"source": "rebuttal"}}},
    "agents": {
        "name": NAME,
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


@pytest.mark.parametrize(
    "path", [*SKILLS, *AGENTS, *COMMANDS], ids=lambda p: str(p.relative_to(ROOT))
)
def test_frontmatter_length_and_tool_names(path):
    head, body = read(path)
    kind, name = ("SKILL", path.parent.name) if path in SKILLS else (path.parent.name, path.stem)
    properties = {"description": DESCRIPTION, **FRONTMATTER[kind]}
    required = ["description"] if kind == "commands" else ["description", "name"]
    jsonschema.validate(
        head, {"properties": properties, "required": required, "additionalProperties": False}
    )
    assert head.get("name", name) == name
    assert len(body.split()) < (300 if kind == "agents" else 700)
    named = set(re.findall(r"`((?:review|debate|advocate|plan)_[a-z]+)`", body))
    assert named <= {tool["name"] for tool in tools.definitions()}
    assert kind != "SKILL" or not re.search(
        r"\$ARGUMENTS|\$\{|\.\./", body
    )  # Codex expands nothing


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
    usage = (ROOT / "docs/command-line.md").read_text().split("```")[1]
    documented = dict(re.findall(r"(?m)^rebuttal (\w+)(.*(?:\n .*)*)", usage))
    assert documented.keys() == commands.choices.keys()
    for name, command in commands.choices.items():
        flags = set(re.findall(r"--[a-z-]+", command.format_usage()))
        assert set(re.findall(r"--[a-z-]+", documented[name])) == flags


def test_the_reference_lists_every_tool_setting_and_limit():
    rows = dict(re.findall(r"(?m)^\| `(\w+)` \|(.*)", (ROOT / "docs/tools.md").read_text()))
    for tool in tools.definitions():
        assert set(tool["inputSchema"]["properties"]) <= set(
            re.findall(r"`(\w+)\??`", rows[tool["name"]])
        )
    page = (ROOT / "docs/settings.md").read_text()
    for key, value in {**Settings()._asdict(), "reviewers": {}}.items():
        assert f"| `{key}` | `{json.dumps(value)}` |" in page
    for name, value in vars(limits).items():
        assert not name.isupper() or f"{value:,}" in page, name


@pytest.mark.parametrize("page", DOCS, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#]+)[^)]*\)", page.read_text())
    assert [link for link in links if "://" not in link and not (page.parent / link).exists()] == []
    assert not re.search(r"(pip|tool) install rebuttal", page.read_text())


def test_the_schemas_enforce_the_documented_limits():
    settings = schema.load("settings")["properties"]
    start = schema.load("tools")["debate_start"]["inputSchema"]["properties"]
    assert settings["rounds"]["maximum"] == start["rounds"]["maximum"] == limits.ROUNDS
    assert settings["review_parts"]["maximum"] == start["parts"]["maximum"] == limits.PARTS
