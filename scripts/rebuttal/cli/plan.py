"""`rebuttal plan check FOLDER`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from rebuttal.cli import output
from rebuttal.planning import plan_folder
from rebuttal.render.outline import BAD, GOOD
from rebuttal.text import plural


def check(options: Namespace) -> int:
    folder = Path(options.folder).resolve()
    problems = plan_folder.problems(plan_folder.read(folder), plan_folder.project_around(folder))
    if options.json:
        listed = [problem._asdict() for problem in problems]
        output.print_json({"folder": str(folder), "passed": not problems, "problems": listed})
    elif problems:
        output.say(f"FAIL: {plural(len(problems), 'problem')}", look=BAD)
        for problem in problems:
            output.say(f"{problem.id}: {problem.reason}", "  ", "    ")
    else:
        output.say(
            "PASS: the plan's form is sound. Only a reader can judge its substance.", look=GOOD
        )
    return output.EXIT_NO if problems else output.EXIT_OK
