"""action.yml, the pre-push hook and the examples in docs/ci.md, each run as written."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from mocks.github import GitHub
from mocks.npm import Registry
from support.actions import (
    ACTION,
    check_out,
    ci_tool,
    commands_in,
    example,
    publish_rebuttal,
    push_feature,
    run_action,
)
from support.replies import BUG, SCRIPT, critique, objection, ruling
from support.world import API_KEY, GOOD_CODE, ROOT

pytestmark = pytest.mark.real_cli

MERGE, MAIN, KEY = "refs/pull/7/merge", "refs/heads/main", "sk-made-up-codex-key"
LOST = critique("REVISE", objection(evidence=[BUG], reproduction=SCRIPT))


@pytest.fixture
def origin(repo):
    """A runner with neither CLI. Since `feature` began, a colleague has pushed twice to `main`."""
    repo.write("json.py", "raise SystemExit('the change was imported')\n")
    remote = push_feature(repo)
    repo.git("switch", "-q", "main")
    for name in ("earlier", "latest"):
        repo.write(f"{name}.py", f"{name}_work = 1\n")
        repo.commit()
    repo.git("push", "-q", "origin", "main")
    for name in ("claude", "codex"):
        repo.log_out(name)
        repo.uninstall(name)
    for name in ("npm", "tee"):
        (repo.bin / name).symlink_to(shutil.which(name))
    registry = Registry()
    repo.env.update(CODEX_API_KEY=KEY, npm_config_registry=registry.url)
    repo.env["npm_config_update_notifier"] = "false"
    yield remote
    registry.close()


@pytest.fixture
def github(repo, origin):
    with closing(GitHub(repo, origin)) as api:
        yield api


def event(world, origin, ref=MERGE, *, whole=False, **more):
    check_out(world, origin, ref, whole=whole)
    context = {
        **{"event_name": "push", "repository": "acme/shop", "token": "job-token", "ref": ref},
        **{"sha": world.git("rev-parse", "HEAD"), "event.repository.default_branch": "main"},
    }
    if ref == MERGE:
        head = world.git("-C", origin, "rev-parse", "feature")
        pull = {
            "number": 7,
            "base.ref": "main",
            "head.sha": head,
            "head.repo.full_name": "acme/shop",
        }
        context.update({f"event.pull_request.{key}": value for key, value in pull.items()})
        context["event_name"] = "pull_request"
    return {**context, **more}


def seen(world):
    """Whose work the last reviewer was sent."""
    prompt = world.codex.requests[-1].prompt
    texts = {"feature": "+    return total //", "root": "+def last_page"}
    texts.update(earlier="+earlier_work", latest="+latest_work")
    return {name for name, text in texts.items() if text in prompt}


def test_the_action_installs_reviews_and_fails_on_a_shallow_merge(repo, origin):
    repo.codex.script(LOST)
    job = run_action(repo, event(repo, origin))
    assert (job.has_passed, job.outputs["readiness"]) == (False, "not_ready"), job.log
    assert seen(repo) == {"feature"}
    assert KEY in str(repo.codex.requests[-1].headers)

    assert "::error file=pages.py,line=3," in job.log
    assert KEY not in job.log + job.summary
    assert job.summary.startswith("# Not ready")
    assert "script: not run" in job.summary
    assert json.loads(Path(job.outputs["sarif-file"]).read_text())["runs"][0]["results"]
    assert not repo.git("status", "--porcelain")


def test_the_action_runs_scripts_and_posts_only_when_asked(repo, origin, github):
    github.login = "github-actions[bot]"
    repo.codex.script({**LOST, "times": -1})
    context = event(repo, origin, whole=True)
    for inputs in ({"run": "true"}, {"post": "true"}, {"post": "true"}):
        shutil.rmtree(repo.state, ignore_errors=True)
        job = run_action(repo, context, **inputs)
        assert job.outputs["readiness"] == "not_ready", job.log
        assert not job.has_passed, job.log
        assert ("script: reproduced" in job.summary) == ("run" in inputs), inputs
        assert github.writes == (["POST"] if "post" in inputs else []), job.log
    assert github.tokens == {"token job-token"}
    assert github.comments[0]["line"] == 3
    assert "may differ" not in github.reviews[0]["body"]


def test_the_action_needs_only_claudes_key(repo, origin):
    repo.env.update(CODEX_API_KEY="", ANTHROPIC_API_KEY=API_KEY)
    repo.claude.script(critique())
    job = run_action(repo, event(repo, origin))
    assert (job.has_passed, job.outputs["readiness"]) == (True, "ready"), job.log


@pytest.mark.parametrize(
    ("ref", "before", "expected"),
    [
        (MAIN, "main~2", {"earlier", "latest"}),
        (MAIN, "", {"latest"}),
        (MAIN, "f" * 40, {"latest"}),
        (MAIN, "0" * 40, {"root", "earlier", "latest"}),
        ("refs/heads/feature", "0" * 40, {"feature"}),
    ],
)
def test_the_action_reviews_a_push(repo, origin, ref, before, expected):
    before = before and repo.git("rev-parse", before)
    repo.codex.script(critique())
    job = run_action(repo, event(repo, origin, ref, **{"event.before": before}), post="true")
    assert job.has_passed, job.log
    assert seen(repo) == expected, job.log


def test_the_action_skips_without_a_key_and_for_a_fork_with_secrets(repo, origin):
    fork = {"event_name": "pull_request_target", "event.pull_request.head.repo.full_name": "a/b"}
    for_a_fork = run_action(repo, event(repo, origin, **fork))
    repo.env["CODEX_API_KEY"] = ""
    without_a_key = run_action(repo, event(repo, origin), post="true")
    for case, job in (("for a fork", for_a_fork), ("without a key", without_a_key)):
        assert (job.has_passed, job.outputs["readiness"]) == (True, "skipped"), case
        assert job.log.startswith("::notice"), case
        assert "skipped" in job.summary, case
    assert not repo.codex.paths


@pytest.mark.parametrize(
    ("inputs", "readiness"),
    [
        ({"target": "HEAD..HEAD"}, "empty"),
        ({"target": "$(touch ran)"}, "incomplete"),
        ({"arguments": "--nonsense"}, "incomplete"),
        ({"arguments": "--help"}, "incomplete"),
        ({"arguments": "--quick\n--exclude *"}, "incomplete"),
    ],
)
def test_the_action_passes_without_a_review_only_if_nothing_changed(
    repo, origin, inputs, readiness
):
    job = run_action(repo, event(repo, origin), **inputs)
    assert (job.outputs["readiness"], job.has_passed) == (readiness, readiness == "empty"), job.log
    assert job.summary
    assert not repo.git("status", "--porcelain")


def test_the_action_fails_where_the_history_cannot_be_fetched(repo, origin):
    context = event(repo, origin)
    shutil.rmtree(origin)
    job = run_action(repo, context)
    assert (job.has_passed, job.outputs["readiness"]) == (False, "incomplete")
    assert "fetch-depth: 0" in job.log
    assert job.summary.startswith("Incomplete")


def test_the_actions_summary_fits_and_its_log_obeys_no_model(repo, origin):
    words = "::add-mask::x\n##[error]x\n" + "@ " * 1000
    found = [objection(f"{n}\n{words}", failure=words, fix=words) for n in range(60)]
    repo.codex.script(critique("REVISE", *found, summary=words))
    job = run_action(repo, event(repo, origin))
    assert job.summary.endswith("Cut to fit.\n")
    assert len(job.summary.encode()) < 2**20
    assert all(line.startswith("::error title=Rebuttal") for line in commands_in(job.log))


@pytest.mark.parametrize(
    ("ref", "step", "status", "expected"),
    [(MERGE, LOST, 1, "feature"), (MAIN, critique(), 0, "latest")],
)
def test_the_recipe_for_any_ci(repo, origin, ref, step, status, expected):
    publish_rebuttal(repo)
    check_out(repo, origin, ref)
    repo.codex.script(step)
    (recipe,) = example("sh")
    done = repo.run("sh", "-c", recipe)
    assert done.returncode == status, done.stderr
    assert seen(repo) == {expected}, done.stderr


def test_the_hook_reviews_what_each_push_sends(repo):
    def push(step, *arguments):
        repo.codex.script(step)
        return repo.run("git", "push", "origin", *arguments)

    publish_rebuttal(repo)
    repo.git("init", "-q", "--bare", repo.base / "origin.git")
    repo.git("remote", "add", "origin", repo.base / "origin.git")
    repo.write(".pre-commit-config.yaml", example("yaml")[1])
    repo.git("add", ".pre-commit-config.yaml")
    repo.git("commit", "-qm", "Review pushes")
    repo.run(ci_tool("pre-commit"), "install", "-t", "pre-push", check=True)

    # The first push sends the whole history.
    done = push(critique(), "main")
    assert done.returncode == 0, done.stdout + done.stderr
    assert seen(repo) == {"root"}, done.stdout + done.stderr

    # A branch is held back until its blocker is fixed.
    repo.git("switch", "-qc", "feature")
    repo.commit()
    done = push(LOST, "feature")
    assert done.returncode
    assert "Not ready" in done.stdout
    assert seen(repo) == {"feature"}
    repo.write("pages.py", GOOD_CODE.replace("(total + size - 1) // size", "-(-total // size)"))
    repo.commit()
    done = push(critique(rulings=[ruling("O1", "resolved")]), "feature")
    assert done.returncode == 0
    assert "Fixed: O1" in done.stdout

    # A later push of main sends only its new commit.
    repo.git("switch", "-q", "main")
    repo.write("latest.py", "latest_work = 1\n")
    repo.commit()
    assert push(critique(), "main").returncode == 0
    assert seen(repo) == {"latest"}

    # After a rebase, the branch's review leaves out what main brought.
    repo.git("rebase", "-q", "main", "feature")
    assert push(critique(), "--force", "feature").returncode == 0
    assert not seen(repo)
    assert "-(-total" in repo.codex.requests[-1].prompt


@pytest.fixture
def workflow(world):
    """The file of the workflow in docs/ci.md."""
    return world.write(".github/workflows/review.yml", example("yaml")[0])


def test_the_action_and_the_workflow_fit_githubs_schemas(world, workflow):
    for schema, path in (("actions", ROOT / "action.yml"), ("workflows", workflow)):
        checker = (ci_tool("check-jsonschema"), "--builtin-schema", f"vendor.github-{schema}")
        world.run(*checker, path, check=True)


def test_the_action_and_the_workflow_pass_zizmors_audit(world, workflow):
    audit = (ci_tool("zizmor"), "--offline", "--strict-collection")
    world.run(*audit, "--persona=pedantic", ROOT / "action.yml", check=True)
    # An example can only name tags, where zizmor would have commits.
    tags = {"rules": {"unpinned-uses": {"config": {"policies": {"*": "ref-pin"}}}}}
    world.run(*audit, "--config", world.write("zizmor.yml", tags), workflow, check=True)


def test_pre_commit_accepts_the_hooks_manifest(world):
    manifest = ROOT / ".pre-commit-hooks.yaml"
    world.run(ci_tool("pre-commit"), "validate-manifest", manifest, check=True)


def test_the_docs_name_every_input_and_output_of_the_action():
    page = (ROOT / "docs/ci.md").read_text()
    for name in (*ACTION["inputs"], *ACTION["outputs"]):
        assert f"`{name}`" in page, name
