"""Imports point down the table in docs/contributing.md, and the rules do no I/O."""

import ast
import re
import sys

import pytest

from support.world import PACKAGE

# The folders of one tier may not import each other.
TIERS = [
    ["__main__"],
    ["cli"],
    ["mcp"],
    ["tools"],
    ["github"],
    ["planning"],
    ["review"],
    ["debate"],
    ["advocate"],
    ["session"],
    ["change", "findings", "providers", "sandbox", "replies", "render"],
    ["settings"],
    ["privacy"],
    ["store"],
    ["model"],
]
RULES = [
    "advocate/discussion.py",
    "debate/briefings.py",
    "debate/ending.py",
    "debate/judged.py",
    "debate/rules.py",
    "debate/scoring.py",
    "debate/state.py",
    "findings/ledger.py",
    "findings/raising.py",
    "findings/rulings.py",
    "planning/attempts.py",
    "planning/rules.py",
    "review/briefings.py",
    "review/ending.py",
    "review/readiness.py",
    "review/scoring.py",
    "review/state.py",
    "review/summary.py",
    "session/moves.py",
]
INPUT_AND_OUTPUT = {"os", "time", "pathlib", "subprocess"}
MODULES = sorted(str(path.relative_to(PACKAGE)) for path in PACKAGE.rglob("*.py"))


def imports_of(module):
    """Each imported name, split at its dots."""
    for node in ast.walk(ast.parse((PACKAGE / module).read_text(), feature_version=(3, 9))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def tier_of(folder):
    """The loose modules, such as text.py, lie below every tier."""
    return next((number for number, tier in enumerate(TIERS) if folder in tier), len(TIERS))


def test_every_folder_has_a_tier():
    folders = {module.split("/")[0] for module in MODULES if "/" in module}
    assert folders <= {folder for tier in TIERS for folder in tier}


def test_imports_point_down():
    pointing_up = set()
    for module in MODULES:
        own = module.split("/")[0].removesuffix(".py")
        for other in {name[1] for name in imports_of(module) if name[0] == "rebuttal"} - {own}:
            if tier_of(other) <= tier_of(own) and tier_of(other) < len(TIERS):
                pointing_up.add((module, other))
    assert pointing_up == set()


def test_the_runtime_imports_only_the_standard_library():
    imported = {name[0] for module in MODULES for name in imports_of(module)}
    assert imported - sys.stdlib_module_names == {"rebuttal"}


@pytest.mark.parametrize("module", RULES)
def test_the_rules_do_no_input_or_output(module):
    """A module that has moved fails here too, because it cannot be read."""
    assert not {name[0] for name in imports_of(module)} & INPUT_AND_OUTPUT


def test_the_debate_never_mentions_a_review():
    for path in (PACKAGE / "debate").glob("*.py"):
        # A `reviewer` is also the settings' word for any model that can be seated.
        assert not re.findall(r"(?i)review(?!ers?\b)\w*", path.read_text()), path.name


def functions_that_import(module):
    nodes = ast.walk(ast.parse((PACKAGE / module).read_text()))
    for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
        if any(isinstance(node, (ast.Import, ast.ImportFrom)) for node in ast.walk(function)):
            yield function


def test_only_the_front_doors_import_inside_a_function():
    """They do it to check Python's version first, and to list the tools within Codex's second."""
    late = [module for module in MODULES for _ in functions_that_import(module)]
    assert late == ["cli/__init__.py", "mcp/server.py"]
