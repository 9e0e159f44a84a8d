"""A reviewer's own `context_budget_chars`."""

import pytest

from support.replies import answer, critique, objection, opening, proposal


@pytest.fixture
def large(repo):
    """A change of three files, of which a budget of 6,000 characters holds one."""
    for name in "abc":
        repo.write(f"{name}.py", "".join(f"{name}_{n} = {n}\n" for n in range(350)))
    repo.codex.script({"play": reply, "times": -1})
    repo.claude.script({"play": reply, "times": -1})
    return repo


def reply(request):
    keys = request.schema["properties"]
    if "verdict" in keys:
        return critique()
    return opening(ready=True) if "view" in keys else proposal()


def configure(world, **settings):
    small = {"cli": "codex", "context_budget_chars": 6000}
    reviewers = {"small": small, "wide": {**small, "context_budget_chars": 90_000.0}}
    world.settings(reviewers=reviewers, **settings)


@pytest.mark.parametrize(
    ("flags", "settings", "is_split"),
    [
        (["--quick", "--vs", "small"], {}, True),
        (["--quick"], {"vs": "small"}, True),
        (["--quick", "--vs", "wide,small"], {}, True),
        (["--quick", "--vs", "codex"], {}, False),
        (["--vs", "codex"], {"proposer": "small"}, True),
        (["--quick", "--vs", "codex"], {"proposer": "small"}, False),
        (["--quick", "--vs", "wide"], {"context_budget_chars": 6000}, False),
        (["--quick", "--vs", "wide,codex"], {"context_budget_chars": 6000}, True),
    ],
)
def test_the_smallest_budget_among_the_reviewers_holds(large, flags, settings, is_split):
    configure(large, **settings)
    done = large.rebuttal("review", *flags, check=True)
    assert ("in 3 parts" in done.stderr) == is_split


def test_it_holds_in_a_later_round(repo):
    configure(repo)
    repo.codex.script(critique("REVISE", objection()), {**critique(), "times": -1})
    client = repo.connect()
    client.debate(diff="worktree", vs="small")
    repo.write("late.py", "".join(f"late_{n} = {n}\n" for n in range(2000)))
    client.call("debate_respond", answers=[answer("O1")])
    later = repo.codex.requests[1:]
    assert later
    assert not any("late_1999" in request.prompt for request in later)
