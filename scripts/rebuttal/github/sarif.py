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
    any_file = _any_changed_file(review)
    state = review.readiness
    if state != "ready" and not any(finding.is_serious for finding in review.standing):
        yield _result(state, answer, mark=state, path=any_file)
    seen: Counter[str] = Counter()  # Two findings on the same code need different fingerprints.
    for finding in review.standing:
        code = comments.marks(finding).code
        seen[code] += 1
        mark = f"{code}:{seen[code]}"
        text = comments.finding_text(review, finding)
        path, line = comments.place(review, finding)
        if line and finding.location:
            first_quoted_line = finding.location.quote.strip("\n").split("\n")[0]
            yield _result(
                finding.severity, text, mark, path or any_file, line, len(first_quoted_line)
            )
        else:
            text += " It has no line of its own."
            yield _result(finding.severity, text, mark, path or any_file)


def _any_changed_file(review: ReviewResult) -> str:
    """Code scanning drops a result that has no location, so some file must stand in."""
    unread = [omission.path for omission in review.coverage.unread]
    skipped = [omission.path for omission in review.coverage.skipped]
    paths = [*unread, *review.files_sent, *skipped]
    return paths[0] if paths else "."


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
