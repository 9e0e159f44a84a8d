"""Listing, showing and deleting stored sessions."""

from __future__ import annotations

import time
from pathlib import Path

from rebuttal.errors import Json
from rebuttal.paths import project_of, read_cache
from rebuttal.review import freshness
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.session import control, results
from rebuttal.session.arguments import project_folder
from rebuttal.session.caller import FAMILIES, Caller
from rebuttal.session.protocol import Protocol
from rebuttal.session.session import remove
from rebuttal.store import locks
from rebuttal.text import dig, one_line

LISTED = 20


def history(caller: Caller, arguments: Json) -> Json:
    project = project_of(project_folder(arguments["cwd"]))
    if not arguments.get("session_id"):
        ids = caller.store.newest(LISTED, project=project)
        step = "Show the user the list; call history with a session_id to open one."
        return {"sessions": summaries(caller, ids), "next": step}
    protocol = control.observe(caller.find(arguments["session_id"]))
    for family, kinds in FAMILIES.items():
        if protocol.log.start.kind in kinds:
            caller.latest[family] = protocol.log.id
    shown = show(freshness.in_hindsight(caller, protocol))
    if shown.get("outcome") and not isinstance(protocol, ReviewProtocol):
        shown["next"] = "Show the user the report as it is."
    # The key "error" would mark this call as failed, when it is only the session that did.
    shown["stopped_by"] = shown.pop("error", None)
    return {key: value for key, value in shown.items() if value is not None}


def show(protocol: Protocol) -> Json:
    """A session's result and report."""
    return {**summary(protocol), **results.with_report(protocol)}


def listing(caller: Caller, folder: Path, limit: int) -> list[Json]:
    """This project's sessions, then the others', each newest first."""
    ids = [*caller.store.newest(limit, project=project_of(folder)), *caller.store.newest(limit)]
    return summaries(caller, list(dict.fromkeys(ids))[:limit])


def summaries(caller: Caller, ids: list[str]) -> list[Json]:
    return [summary(control.observe(caller.session(session_id))) for session_id in ids]


def records(caller: Caller, protocol: Protocol) -> list[Json]:
    """The events as they were stored, without what a blind opening must still keep to itself."""
    log = protocol.log
    stored = caller.store.records(log.id)[: len(log.events)]
    if protocol.is_sealed:
        for record in stored:
            _blank_out(record)
    return stored


def _blank_out(record: Json) -> None:
    data = record["data"]
    if record["type"] == "answered":
        data.update(reply={"view": "", "evidence": []}, ledger=[], grounds=[], sealed=True)
    elif record["type"] != "recalled" and "ledger" in data:
        data.update(ledger=[], sealed=True)


def summary(protocol: Protocol) -> Json:
    log = protocol.log
    return {
        "session_id": log.id,
        "kind": log.start.kind,
        "topic": one_line(log.start.topic),
        "project": log.start.place.project,
        "started": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(log.created)),
        "phase": protocol.phase,
        "outcome": log.outcome,
        **protocol.listing(),
    }


def prune(caller: Caller, ids: list[str], dry_run: bool) -> Json:
    """Delete these sessions, except those with a turn running. A plan's folder is kept."""
    deleted, running = [], []
    for session_id in ids:
        session = caller.session(session_id)
        with caller.store.transaction():
            if session.is_running():
                running.append(summary(session.protocol()))
                continue
            deleted.append(summary(session.protocol()))
            if not dry_run:
                caller.store.delete(session_id)
                session.lock.unlink(missing_ok=True)
        if not dry_run:
            session.export.remove()
            remove(session.folder)
    if not dry_run:
        _remove_abandoned_drafts(caller)
    if deleted and not dry_run:
        caller.store.shrink()
        _remove_orphaned_plan_memos(caller)
    return {"dry_run": dry_run, "deleted": deleted, "running": running}


def _remove_orphaned_plan_memos(caller: Caller) -> None:
    """The plan hook notes which debate reviewed each plan. A note must not outlive its debate."""
    for memo in caller.store.folder.glob("plan-reviews/*"):
        debate_id = dig(read_cache(memo), str, "debate")
        if not caller.store.count(debate_id):
            memo.unlink(missing_ok=True)


def _remove_abandoned_drafts(caller: Caller) -> None:
    """A call that was killed while it froze a change left files that no session names."""
    for lock in caller.store.folder.glob("sessions/*/draft"):
        if not locks.is_held(lock) and not caller.store.count(lock.parent.name):
            remove(lock.parent)
