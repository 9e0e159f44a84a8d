"""A finding as results publish it, under the key `objections`."""

from __future__ import annotations

from rebuttal.errors import Json
from rebuttal.model.findings import Finding, Proof
from rebuttal.store.mapping import as_json

_INTERNAL_KEYS = (
    "stances",
    "part",
    "version",
    "dismissed_code",
    "was_edited",
    "may_be_promised",
)
_LEFT_OUT_IF_EMPTY = ("other_scripts", "lapsed_dismissal", "regressed")


def objection(finding: Finding) -> Json:
    published = {key: value for key, value in as_json(finding).items() if key not in _INTERNAL_KEYS}
    for key in _LEFT_OUT_IF_EMPTY:
        if not published[key]:
            del published[key]
    published["proof"] = _proof(finding.proof) if finding.proof else None
    return published


def _proof(proof: Proof) -> Json:
    published: Json = as_json(proof)
    del published["has_failed"]
    return {**published, "introduced": proof.introduced}
