"""How checks are told: a line each in the summary, and in full in the report and the JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from rebuttal.errors import Json
from rebuttal.model.checks import CheckResult
from rebuttal.render.finding import run_block
from rebuttal.render.outline import CheckLine, Script
from rebuttal.store.mapping import as_json
from rebuttal.text import last_line, one_line, plural

_WORST_FIRST = ("regressed", "failing", "proved", "holds", "not_run")
_CLAIM_CHARS = 100
_DETAIL_CHARS = 160


def evidence(results: list[CheckResult]) -> str:
    """How the headline of a Ready ends."""
    if passing := sum(result.passes for result in results):
        return f"and {plural(passing, 'check')} {'passes' if passing == 1 else 'pass'}"
    if any(result.change for result in results):
        return "but no check backs that up"
    return "but no check was run"


def lines(results: list[CheckResult]) -> list[CheckLine]:
    ordered = sorted(results, key=lambda result: _WORST_FIRST.index(result.status))
    return [
        CheckLine(_word(result), one_line(result.check.claim, _CLAIM_CHARS), _detail(result))
        for result in ordered
    ]


def _word(result: CheckResult) -> str:
    return result.status.replace("_", " ")


def _detail(result: CheckResult) -> str:
    said = last_line(result.change.output if result.change else "", _DETAIL_CHARS)
    if result.status == "not_run":
        return ""  # the notes give each reason once
    if result.status == "proved":
        detail = "fails before, passes after"
    elif result.status == "holds":
        detail = said or "passes"
    elif result.status == "regressed":
        detail = _ending_with("passes before, fails after", said)
    else:
        fails = "fails before and after" if result.base else "fails"
        detail = _ending_with(fails if result.is_unmet else f"{fails}, so it shows nothing", said)
    return f"{detail} ({one_line(result.reason, 300)})" if result.reason else detail


def _ending_with(text: str, output: str) -> str:
    return f"{text}: {output}" if output else text


def notes(results: list[CheckResult]) -> Iterator[str]:
    reasons = Counter(result.reason for result in results if result.status == "not_run")
    for reason, count in reasons.items():
        subject = "A check was" if count == 1 else f"{count} checks were"
        yield f"{subject} not run: {one_line(reason, 400).rstrip('.')}."
    unmet = [result.change for result in results if result.is_unmet and result.change]
    if any(run.exit is None and "deadline" in last_line(run.output) for run in unmet):
        yield 'If a check only needs more time, raise "check_timeout_seconds".'
    elif unmet:
        yield (
            "A check that you, the project or the plan asked for must pass. It runs in a copy of "
            "the project, without network, .git or build output."
        )
    if any(result.is_unmet and result.check.source == "user" for result in results):
        yield "Your check is run again until it passes, or until you give another or --fresh."


def in_full(results: list[CheckResult]) -> list[tuple[str, Script]]:
    """Each check's claim, with its script and runs."""
    told = []
    for result in results:
        sides = {"Before the change": result.base, "After the change": result.change}
        runs = [run_block(when, run) for when, run in sides.items() if run]
        claim = f"{one_line(result.check.claim)} (from the {result.check.source})"
        told.append((claim, Script(result.check.script, _word(result), runs)))
    return told


def published(result: CheckResult) -> Json:
    told: Json = as_json(result)
    del told["tree"]
    return {**told.pop("check"), **told}
