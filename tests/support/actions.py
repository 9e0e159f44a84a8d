"""A branch with a pull request, and as much of GitHub's runner as action.yml needs."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML

from mocks.github import URL
from support.world import ROOT, tools_folder

ACTION = YAML(typ="safe").load(ROOT / "action.yml")
PLACEHOLDER = "https://github.com/OWNER/rebuttal"


def example(language):
    """The code blocks of docs/ci.md."""
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / "docs/ci.md").read_text())


def ci_tool(name):
    return tools_folder() / "ci/bin" / name


def commands_in(log):
    """The lines that a runner would obey."""
    lines = re.split("[\r\n]", log)
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


def push_feature(world):
    """Commit the planted bug on `feature`. The remote is GitHub to gh, and a folder to a push."""
    origin = world.base / "origin.git"
    world.git("init", "-q", "--bare", "-b", "main", origin)
    world.git("remote", "add", "origin", URL)
    world.git("remote", "set-url", "--push", "origin", origin)
    world.git("switch", "-qc", "feature")
    world.commit()
    world.git("push", "-q", "origin", "main", "feature")
    return origin


def publish_rebuttal(world):
    """This checkout as a repository, to which the docs' placeholder then leads."""
    copy = world.base / "rebuttal"
    unwanted = shutil.ignore_patterns(".git", ".venv", "__pycache__", "tests")
    shutil.copytree(ROOT, copy, ignore=unwanted)
    for step in ("init -qb main", "add -A", "commit -qm Release", "tag VERSION"):
        world.git("-C", copy, *step.split())
    world.git("config", "--global", f"url.file://{copy}.insteadOf", PLACEHOLDER)


def check_out(world, origin, ref, *, whole=False):
    """As actions/checkout does: one commit, and for a pull request a detached merge."""
    if ref == "refs/pull/7/merge":
        tree = world.git("-C", origin, "merge-tree", "--write-tree", "main", "feature")
        parents = ("-p", "main", "-p", "feature")
        merge = world.git("-C", origin, "commit-tree", *parents, "-m", "Merge", tree)
        world.git("-C", origin, "update-ref", ref, merge)
    world.project = Path(tempfile.mkdtemp(dir=world.base))
    world.git("init", "-q")
    world.git("remote", "add", "origin", URL if whole else f"file://{origin}")
    name = ref.split("/", 2)[2]
    local = f"refs/remotes/{'pull' if 'merge' in name else 'origin'}/{name}"
    extent = "+refs/heads/*:refs/remotes/origin/*" if whole else "--depth=1"
    world.git("fetch", "-q", f"file://{origin}", f"+{ref}:{local}", extent)
    world.git("checkout", "-q", *(["--detach"] if "merge" in name else ["-B", name]), local)


class Job(NamedTuple):
    has_passed: bool
    outputs: dict
    log: str
    summary: str


def run_action(world, github, **inputs):
    """`github` is the context, with dotted keys."""
    temporary = Path(tempfile.mkdtemp(dir=world.base))
    values = {f"github.{key}": value for key, value in github.items()}
    for name, declared in ACTION["inputs"].items():
        values[f"inputs.{name}"] = inputs.pop(name, _filled(declared["default"], values))
    assert not inputs
    summary, outputs, log, has_passed = temporary / "summary", temporary / "outputs", "", True
    summary.touch()
    job = {
        **{"CI": "true", "GITHUB_ACTIONS": "true", "RUNNER_ENVIRONMENT": "self-hosted"},
        **{f"GITHUB_{key.upper()}": github[key] for key in ("event_name", "repository", "ref")},
        **{"GITHUB_ACTION_PATH": ROOT, "GITHUB_OUTPUT": outputs, "GITHUB_STEP_SUMMARY": summary},
        "RUNNER_TEMP": temporary,
    }
    for step in ACTION["runs"]["steps"]:
        if has_passed and _value(step.get("if", "'always'"), values):
            outputs.write_text("")
            own = {name: _filled(text, values) for name, text in step["env"].items()}
            variables = [f"{name}={value}" for name, value in {**job, **own}.items()]
            done = world.run("env", *variables, "bash", "-eo", "pipefail", "-c", step["run"])
            log, has_passed = log + done.stdout + done.stderr, done.returncode == 0
            for name, value in re.findall("(?m)^(.+?)=(.*)", outputs.read_text()):
                values[f"steps.{step['id']}.outputs.{name}"] = value
    told = {name: _filled(output["value"], values) for name, output in ACTION["outputs"].items()}
    return Job(has_passed, told, log, summary.read_text())


def _filled(text, values):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda match: str(_value(match[1], values)), text)


def _value(expression, values):
    source = re.sub(r"\w+(\.[\w-]+)+", lambda name: repr(values.get(name[0], "")), expression)
    return eval(source.replace("||", "or").replace("&&", "and"))
