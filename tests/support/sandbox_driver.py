"""Runs scripts on the working tree and on HEAD, and prints the runs. sandboxes.py starts it.

Options:
    in_turn   Each script starts when the one before it has ended.
    frozen    Git writes the change too, from the index. Otherwise it is borrowed.
    borrowed  What HEAD borrows from the working tree.
    doubts    Each run has its doubt as a third item.
    probe     Print the probe's text instead.
    platform  What sys.platform is to say.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.insert(0, sys.argv[1])
from rebuttal import sandbox


def git(*arguments, **variables):
    return os.fsdecode(subprocess.check_output(["git", *arguments], env=os.environ | variables))


def names(*arguments):
    return git(*arguments, "-z").split("\0")[:-1]


def write(tree, folder):
    with tempfile.TemporaryDirectory(dir=folder.parent) as place:
        git("read-tree", tree, GIT_INDEX_FILE=f"{place}/index")
        git("checkout-index", "-a", f"--prefix={folder}/", GIT_INDEX_FILE=f"{place}/index")


def version_of(tree, borrowed=()):
    files = names("ls-tree", "-r", "--name-only", tree)
    return sandbox.Version(files, partial(write, tree), borrowed)


def rows(asked, where):
    if asked.get("frozen"):
        change = version_of(git("write-tree").strip())
    else:
        change = sandbox.Version(borrowed=names("ls-files", "-co", "--exclude-standard"))
    base = version_of("HEAD", asked.get("borrowed", ()))
    pairs = [
        [sandbox.Job(script, side, asked["seconds"]) for side in (0, 1)]
        for script in asked["scripts"]
    ]
    batches = pairs if asked.get("in_turn") else [[job for pair in pairs for job in pair]]
    with sandbox.runner([change, base], **where) as runner:
        runs = [run for batch in batches for run in runner.run(batch)]
    shown = runs if asked.get("doubts") else [(run.exit, run.output) for run in runs]
    return list(zip(shown[::2], shown[1::2]))


def main(asked):
    sys.platform = asked.get("platform", sys.platform)
    where = {
        "project": Path.cwd(),
        "denied": list(map(Path, asked["denied"])),
        "codex": asked["codex"],
        "is_cancelled": (Path.cwd().parent / "cancel").exists,
    }
    try:
        return sandbox.probe(**where) if asked.get("probe") else rows(asked, where)
    except sandbox.Unavailable as error:
        return str(error)


if __name__ == "__main__":
    print(json.dumps(main(json.loads(sys.argv[2]))))
