"""A review as SARIF 2.1.0, with all that GitHub's code scanning requires."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from urllib.parse import quote

from rebuttal.debate.state import Debate
from rebuttal.errors import Json
from rebuttal.github import comments as github
from rebuttal.paths import version
from rebuttal.render import inert
from rebuttal.render.outline import Summary
from rebuttal.review import readiness

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_RULES = {
    "blocker": ("error", "A reviewer found a blocker"),
    "major": ("error", "A reviewer found a major fault"),
    "minor": ("note", "A reviewer found a minor fault"),
    "not_ready": ("error", "A reviewer did not agree that the change is ready"),
    "incomplete": ("error", "The review is incomplete, so it proves nothing"),
}
_HELP = "This comes from a model's review. `rebuttal show ID` prints the whole report."


def of(debate: Debate, answer: Summary) -> Json:
    facts = {"readiness": readiness.readiness(debate), "session_id": debate.log.id}
    text, is_whole = github.answer_text(answer), not readiness.gaps(debate)
    return _document(text, facts, list(_results(debate, text)), is_whole)


def empty(answer: str) -> Json:
    return _document(inert.plain(answer), {}, [], is_whole=True)


def _document(answer: str, facts: Json, results: list[Json], is_whole: bool) -> Json:
    rules = [
        {
            "id": f"rebuttal/{name}",
            "shortDescription": {"text": text},
            "fullDescription": {"text": f"{text}."},
            "help": {"text": _HELP},
            "defaultConfiguration": {"level": level},
        }
        for name, (level, text) in _RULES.items()
    ]
    told = [{"level": "note" if is_whole else "error", "message": _message(answer)}]
    run = {
        "properties": {"summary": answer, **facts},
        "tool": {"driver": {"name": "Rebuttal", "version": version(), "rules": rules}},
        "invocations": [{"executionSuccessful": is_whole, "toolExecutionNotifications": told}],
        "results": results,
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _results(debate: Debate, answer: str) -> Iterator[Json]:
    # Code scanning drops a result that has no location, so any changed file must stand in.
    seen, standing = debate.material.coverage, readiness.standing(debate)
    read = [name for names in debate.material.parts for name in names]
    anywhere = [*(o.path for o in seen.unread), *read, *(o.path for o in seen.skipped), "."][0]
    state = readiness.readiness(debate)
    if state != "ready" and not any(finding.is_serious for finding in standing):
        yield _result(state, answer, state, anywhere)
    counts: Counter[str] = Counter()
    for finding in standing:
        (path, line), code = github.place(debate, finding), github.marks(finding).code
        counts[code] += 1
        text = github.finding_text(debate, finding) + " It has no line of its own." * (not line)
        quoted = finding.location.quote.strip("\n") if line and finding.location else ""
        mark, width = f"{code}:{counts[code]}", len(quoted.split("\n")[0])
        yield _result(finding.severity, text, mark, path or anywhere, line or 1, width)


def _result(rule: str, text: str, mark: str, path: str, line: int = 1, width: int = 0) -> Json:
    region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": width + 1}
    file = {"uri": quote(path, errors="surrogateescape")}
    return {
        "ruleId": f"rebuttal/{rule}",
        "level": _RULES[rule][0],
        "message": _message(text),
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
        "partialFingerprints": {"primaryLocationLineHash": mark},
    }


def _message(text: str) -> Json:
    return {"text": text.replace("{", "{{").replace("}", "}}")}  # {0} would be a placeholder
