"""A finding as results publish it, under the key `objections`."""

from __future__ import annotations

from rebuttal.errors import Json
from rebuttal.model.findings import Finding
from rebuttal.store.mapping import as_json

_FOR_THE_RULES_ONLY = ("stances", "part", "version", "dismissed_code")


def objection(finding: Finding) -> Json:
    told = {key: value for key, value in as_json(finding).items() if key not in _FOR_THE_RULES_ONLY}
    if told["proof"]:
        del told["proof"]["has_failed"]
    return told
