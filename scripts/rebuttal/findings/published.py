"""A finding as results publish it, under the key `objections`."""

from __future__ import annotations

from rebuttal.errors import Json
from rebuttal.model.findings import Finding, Proof
from rebuttal.store.mapping import as_json

_FOR_THE_RULES_ONLY = (
    "stances",
    "part",
    "version",
    "dismissed_code",
    "was_edited",
    "may_be_promised",
)
_LEFT_OUT_IF_EMPTY = ("other_scripts", "lapsed_dismissal", "regressed")


def objection(finding: Finding) -> Json:
    told = {key: value for key, value in as_json(finding).items() if key not in _FOR_THE_RULES_ONLY}
    for key in _LEFT_OUT_IF_EMPTY:
        if not told[key]:
            del told[key]
    return {**told, "proof": finding.proof and _proof(finding.proof)}


def _proof(proof: Proof) -> Json:
    told: Json = as_json(proof)
    del told["has_failed"]
    return {**told, "introduced": proof.introduced}
