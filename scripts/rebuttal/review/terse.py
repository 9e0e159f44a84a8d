"""Results for `review_start`, which say each thing once, because they fill the host's context.

While the review goes on, the host needs the findings. At its end it needs the summary.
"""

from __future__ import annotations

from rebuttal.errors import Json
from rebuttal.model.findings import PROPOSER
from rebuttal.text import clip_middle

_RETOLD = ("files_sent", "opening", "opening_evidence", "reply", "agreed", "verdict", "round")
_ONLY_AT_THE_END = ("summary", "coverage", "snapshot", "usage")
_OF_EVERY_FINDING = ("id", "severity", "claim", "status", "raised_by", "proof")
_OF_ONE_TO_ANSWER = ("failure", "fix", "evidence", "reproduction", "other_claims")
_OUTPUT_CHARS = 400


def shortened(result: Json) -> Json:
    is_over = result["phase"] != "your_turn"
    left_out = _RETOLD if is_over else _RETOLD + _ONLY_AT_THE_END
    told = {key: value for key, value in result.items() if key not in left_out}
    if not is_over and not result.get("objections") and result.get("reply"):
        told["reply"] = result["reply"]  # no finding says why the other reviewer dissents
    if not told.get("allowance_selection", {}).get("fallback"):
        told.pop("allowance_selection", None)
    if "objections" in told:
        told["objections"] = [_finding(finding, is_over=is_over) for finding in told["objections"]]
    if "checks" in told:
        told["checks"] = list(map(_check, told["checks"]))
    return told


def _finding(finding: Json, *, is_over: bool) -> Json:
    told = {key: finding[key] for key in _OF_EVERY_FINDING}
    is_to_be_answered = finding["status"] == "open" and not is_over
    if is_to_be_answered:
        is_the_hosts_own = finding["raised_by"] == [PROPOSER] and finding["round"]
        keys = ("reason",) if is_the_hosts_own else ("reason", *_OF_ONE_TO_ANSWER)
        told.update({key: finding[key] for key in keys if finding[key]})
    if proof := finding["proof"]:
        told["proof"] = {
            "status": proof["status"],
            "introduced": proof["introduced"],
            **_runs(proof),
        }
    return told


def _check(check: Json) -> Json:
    told = {key: check[key] for key in ("claim", "source", "status")}
    is_a_failure = check["status"] in ("regressed", "failing")
    return {**told, "script": check["script"], **_runs(check)} if is_a_failure else told


def _runs(holder: Json) -> Json:
    runs = {side: holder[side] for side in ("change", "base") if holder[side]}
    told: Json = {
        s: {**run, "output": clip_middle(run["output"], _OUTPUT_CHARS)} for s, run in runs.items()
    }
    return {**told, "reason": holder["reason"]} if holder["reason"] else told
