"""Ready and Fixed are true, whatever the user does in between.

A bug is a line such as `bug_7 = True`, and the reviewer reports one exactly when it is shown one.
Set PROMISE_EXAMPLES to explore further than the default.
"""

import json
import os
import re
import sys

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from support.replies import critique, objection, ruling
from support.reviews import add_remote
from support.scripted_world import ScriptedWorld
from support.world import IS_FAST_RUN

TRACKED = ("a.py", "b.py")
PLAIN_FILE = "".join(f"line_{number} = {number}\n" for number in range(10))
BUG = re.compile(r"bug_\d+")

LINES = st.tuples(st.sampled_from(["new.py", *TRACKED]), st.sampled_from([0, 9]))
GIT_STEPS = [
    "switch main",
    "stash",
    "add -A; commit -m Work",
    "stash pop",
    "switch -c topic",
    "switch topic",
    "add a.py",
    "add -A",
    "commit -m Staged",
    "commit -a --amend -m Amended",
    "stash -u",
    "stash --keep-index",
    "stash push a.py",
    "switch -c other",
    "switch -c other main",
    "switch other",
    "switch --detach",
]
MOVES = st.lists(
    st.one_of(
        st.tuples(st.just("tidy"), LINES),
        st.tuples(st.just("git"), st.sampled_from(GIT_STEPS)),
        st.tuples(st.just("plant"), LINES),
        st.tuples(st.just("fix"), st.integers(0, 3)),
    ),
    min_size=1,
    max_size=3,
)


def honest_reviewer(request):
    shown = {}
    for patch in request.prompt.split("\ndiff --git a/")[1:]:
        shown.update(dict.fromkeys(re.findall(r"(?m)^ *\d+ \+(bug_\d+)", patch), patch.split()[0]))
    recalled = re.search(r"(?s)<standing_from_the_last_review>(.*?)</", request.prompt)
    standing = (
        {bug_of(finding): finding["id"] for finding in json.loads(recalled[1])} if recalled else {}
    )
    rulings = [
        ruling(number, "maintained" if bug in shown else "resolved")
        for bug, number in standing.items()
    ]
    found = [finding_of(bug, path) for bug, path in shown.items() if bug not in standing]
    return critique("REVISE" if shown else "AGREE", *found, rulings=rulings)


def finding_of(bug, path):
    return objection(
        f"It has {bug}.",
        evidence=[{"path": path, "line": 1, "quote": f"{bug} = True"}],
        reproduction=f"! grep -qw {bug} *.py || exit 20",
    )


def bug_of(finding):
    return BUG.search(finding["claim"])[0]


class Developer(RuleBasedStateMachine):
    """Each rule makes a few moves in the repository, and then runs one of Rebuttal's commands."""

    def __init__(self):
        super().__init__()
        self.world = ScriptedWorld()
        self.world.codex.script({"play": honest_reviewer, "times": -1})
        self.edits = 0
        self.reviews = []
        self.dismissed = set()
        self.planted = {}  # the place of each bug
        # No move drops work, so a bug whose line was never written anew is still somewhere.
        self.overwritten = set()

    def teardown(self):
        self.world.close()

    @initialize(
        has_remote=st.booleans(),
        branch=st.sampled_from(["topic", "main"]),
        first_step=st.sampled_from(["commit -am Work", "add -A", "status"]),
        moves=MOVES,
        last_step=st.sampled_from(GIT_STEPS),
    )
    def begin(self, has_remote, branch, first_step, moves, last_step):
        """Even the shortest run plants a bug, reviews and verifies."""
        self.world.git("init", "-qb", "main")
        for name in TRACKED:
            self.world.write(name, PLAIN_FILE)
        self.first_commit = self.world.commit()
        self.has_remote = has_remote
        if has_remote:
            add_remote(self.world, "origin", "-u", "main")
        self.git(f"switch -C {branch}")
        self.plant(("a.py", 0))
        self.git(first_step)
        self.review(moves)
        self.verify([("git", last_step)], age=0)

    # Moves

    def make(self, moves):
        for name, argument in moves:
            getattr(self, name)(argument)

    def git(self, steps):
        """Git may refuse a step, as it would a user's."""
        for step in steps.split("; "):
            if "--amend" in step and self.world.git("rev-parse", "HEAD") == self.first_commit:
                return
            if "CONFLICT" in self.world.run("git", *step.split()).stdout:
                self.world.git("reset", "-q")  # The files keep both sides.

    def plant(self, place):
        self.write(place, "bug")
        self.planted[f"bug_{self.edits}"] = place

    def tidy(self, place):
        self.write(place, "fine")

    def fix(self, choice):
        places = list(self.bugs_in_files().values())
        if places:
            self.tidy(places[choice % len(places)])

    def write(self, place, kind):
        name, number = place
        path = self.world.project / name
        lines = (path.read_text() if path.exists() else PLAIN_FILE).splitlines()
        self.overwritten.update(BUG.findall(lines[number]))
        self.overwritten.update(bug for bug, its in self.planted.items() if its == place)
        self.edits += 1
        lines[number] = f"{kind}_{self.edits} = True"
        path.write_text("\n".join(lines) + "\n")

    # What is true

    def bugs_in_files(self):
        return {
            bug: (path.name, number)
            for path in sorted(self.world.project.glob("*.py"))
            for number, line in enumerate(path.read_text().splitlines())
            for bug in BUG.findall(line)
        }

    def bugs_in_the_change(self):
        base = self.world.git("merge-base", "HEAD", "origin/main" if self.has_remote else "main")
        in_base = self.world.run("git", "grep", "bug_", base).stdout
        return set(self.bugs_in_files()) - set(BUG.findall(in_base))

    def check_ready(self, result):
        assert result["exit"] in (0, 1, 3)
        if result["exit"] == 0:
            assert self.bugs_in_the_change() <= self.dismissed, result["summary"]

    # Commands

    @rule(moves=MOVES)
    def review(self, moves):
        self.make(moves)
        result = self.world.json("review", "--quick")
        assert result["exit"] != 3, result["summary"]
        self.check_ready(result)
        if "session_id" in result:
            self.reviews.append(result)
            assert self.world.json("status")["exit"] == result["exit"], result["summary"]

    @rule(moves=MOVES)
    def status(self, moves):
        self.make(moves)
        self.check_ready(self.world.json("status"))

    @rule(moves=MOVES, age=st.integers(0, 2))
    def verify(self, moves, age):
        self.make(moves)
        if not self.reviews:
            return
        result = self.world.json("verify", self.reviews[-1 - age % len(self.reviews)]["session_id"])
        fixed = {bug_of(f) for f in result["objections"] if f["proof"]["status"] == "fixed"}
        assert fixed <= self.overwritten - set(self.bugs_in_files()), result["summary"]

    @rule(moves=MOVES)
    def dismiss(self, moves):
        latest = self.reviews[-1] if self.reviews else {"objections": []}
        for finding in [f for f in latest["objections"] if f["status"] == "open"][:1]:
            arguments = (latest["session_id"], finding["id"], "--reason", "Meant.")
            self.world.rebuttal("dismiss", *arguments, check=True)
            self.dismissed.add(bug_of(finding))
        self.status(moves)


Developer.TestCase.settings = settings(
    max_examples=int(os.environ.get("PROMISE_EXAMPLES", 2 if IS_FAST_RUN else 20)),
    stateful_step_count=5,
    phases=[Phase.generate],  # Shrinking would take many minutes, and the steps are printed anyway.
)
TestPromise = pytest.mark.skipif(sys.platform != "linux", reason="A world needs Linux.")(
    Developer.TestCase
)
