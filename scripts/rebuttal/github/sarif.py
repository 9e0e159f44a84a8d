"""A review as SARIF 2.1.0, with all that GitHub's code scanning requires."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from urllib.parse import quote

from rebuttal.errors import Json
from rebuttal.github import comments
from rebuttal.paths import version
from rebuttal.render import inert
from rebuttal.review.result import ReviewResult

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_RULES = {
    "blocker": ("error", "A reviewer found a blocker"),
    "major": ("error", "A reviewer found a major fault"),
    "minor": ("note", "A reviewer found a minor fault"),
    "not_ready": ("error", "A reviewer did not agree that the change is ready"),
    "incomplete": ("error", "The review is incomplete, so it proves nothing"),
}
_HELP = "This comes from a model's review. `rebuttal show ID` prints the whole report."


def of_review(review: ReviewResult) -> Json:
    facts = {"readiness": review.readiness, "session_id": review.session_id}
    text = comments.answer_text(review.summary)
    return _document(text, facts, list(_results(review, text)), review.is_whole)


def of_empty_change(answer: str) -> Json:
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
    told = [{"level": "note" if is_whole else "warning", "message": _message(answer)}]
    run = {
        "properties": {"summary": answer, "complete": is_whole, **facts},
        "tool": {"driver": {"name": "Rebuttal", "version": version(), "rules": rules}},
        # Code scanning refuses the whole file of a run that failed, and its findings with it.
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": told}],
        "results": results,
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _results(review: ReviewResult, answer: str) -> Iterator[Json]:
    # Code scanning drops a result that has no location, so any changed file must stand in.
    seen, standing = review.coverage, review.standing
    read = review.files_sent
    anywhere = [*(o.path for o in seen.unread), *read, *(o.path for o in seen.skipped), "."][0]
    state = review.readiness
    if state != "ready" and not any(finding.is_serious for finding in standing):
        yield _result(state, answer, state, anywhere)
    counts: Counter[str] = Counter()
    for finding in standing:
        (path, line), code = comments.place(review, finding), comments.marks(finding).code
        counts[code] += 1
        text = comments.finding_text(review, finding) + " It has no line of its own." * (not line)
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
