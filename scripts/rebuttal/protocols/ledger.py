"""The ledger of objections. Only a ruling closes one, and nothing deletes one."""

from __future__ import annotations

import re

from rebuttal.errors import Json
from rebuttal.store.events import SERIOUS, is_conceded
from rebuttal.text import squeeze

_SEVERITIES = ("minor", "major", "blocker")
LIVE = ("open", "accepted")


def identifier(text: str) -> str:
    """O1, however it was typed."""
    number = re.fullmatch(r"(?i)\W*(?:o(?:bjection)?)?\W*(\d{1,6})\W*", text)
    return f"O{int(number[1])}" if number else text


def blocking(ledger: list[Json]) -> list[str]:
    """The ids that stand in the way of consensus."""
    return [o["id"] for o in ledger if o["status"] == "open" and o["severity"] in SERIOUS]


def with_answers(ledger: list[Json], answers: list[Json]) -> list[Json]:
    by_id = {identifier(answer["id"]): answer for answer in answers}
    return [
        {**o, "answer": {key: by_id[o["id"]][key] for key in ("action", "reason", "evidence")}}
        if o["id"] in by_id
        else o
        for o in ledger
    ]


def with_rulings(ledger: list[Json], rulings: list[Json]) -> list[Json]:
    by_id = {objection["id"]: objection for objection in ledger}
    upheld = {identifier(r["id"]) for r in rulings if r["ruling"] == "maintained"}
    for ruling in rulings:
        if objection := by_id.get(identifier(ruling["id"])):
            status = ruling["ruling"]
            # "Accepted" takes both sides, and of two rulings on one id the stricter holds.
            if objection["id"] in upheld or (status == "accepted" and not is_conceded(objection)):
                status = "open"
            by_id[objection["id"]] = {
                **objection,
                "status": status,
                "reason": ruling["reason"],
                "evidence": _merged(objection["evidence"], ruling["evidence"]),
            }
    return list(by_id.values())


def with_objections(ledger: list[Json], raised: list[Json], round_number: int) -> list[Json]:
    """Number what is new. An objection raised again is the old one, reopened."""
    entries = list(ledger)
    positions = {_identity(entry): index for index, entry in enumerate(entries)}
    for objection in raised:
        index = positions.get(_identity(objection))
        if index is None:
            number = f"O{len(entries) + 1}"
            fresh = {"status": "open", "reason": "", "round": round_number}
            entries.append({"id": number, **objection, **fresh})
            continue
        known = entries[index]
        was_closed = known["status"] != "open"
        entries[index] = {
            **{key: value for key, value in known.items() if not (was_closed and key == "answer")},
            **{key: objection[key] for key in ("failure", "fix") if objection[key]},
            **({"reason": "Raised again.", "round": round_number} if was_closed else {}),
            "status": "open",
            "severity": max(known["severity"], objection["severity"], key=_SEVERITIES.index),
            "evidence": _merged(known["evidence"], objection["evidence"]),
        }
    return entries


def _identity(objection: Json) -> str:
    return squeeze(objection["claim"]).lower().rstrip(".")


def quote_key(item: Json) -> tuple[str, str]:
    return item["path"], squeeze(item["quote"])


def _merged(old: list[Json], new: list[Json]) -> list[Json]:
    return list({quote_key(item): item for item in (*old, *new)}.values())
