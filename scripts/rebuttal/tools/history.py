"""Listing, showing and deleting stored sessions."""

from __future__ import annotations

import time
from pathlib import Path

from rebuttal.advocate import conversation as advocate
from rebuttal.debate.state import Debate
from rebuttal.errors import Json
from rebuttal.model.log import Log
from rebuttal.paths import project_of, read_cache
from rebuttal.review import readiness
from rebuttal.session import control, results
from rebuttal.session.arguments import project_folder
from rebuttal.session.caller import FAMILIES, Caller
from rebuttal.session.session import Session, remove
from rebuttal.text import dig, one_line
from rebuttal.tools import debate

LISTED = 20


def history(caller: Caller, arguments: Json) -> Json:
    project = project_of(project_folder(arguments["cwd"]))
    if not arguments.get("session_id"):
        ids = caller.store.newest(LISTED, project=project)
        step = "Show the user the list; call history with a session_id to open one."
        return {"sessions": summaries(caller, ids), "next": step}
    log = control.observe(caller.find(arguments["session_id"]))
    caller.latest.update(
        {family: log.id for family, kinds in FAMILIES.items() if log.start.kind in kinds}
    )
    shown = show(caller, log)
    if (
        log.start.kind in FAMILIES["debate"]
        and shown["phase"] == "done"
        and not log.start.is_review
    ):
        shown["next"] = "Show the user the report as it is."
    shown["stopped_by"] = shown.pop("error", None)  # showing a failed session is no failure
    return {key: value for key, value in shown.items() if value is not None}


def show(caller: Caller, log: Log, *, is_reused: bool = False) -> Json:
    """A session's result and report."""
    if log.start.kind in FAMILIES["debate"]:
        return {**summary(log), **debate.with_report(log, is_reused=is_reused)}
    state = advocate.result(caller, log) if log.start.kind == "advocate" else results.head(log)
    if log.start.kind == "plan":
        step = "To go on with this plan, call plan_start with its folder."
        state.update(folder=log.start.folder, next=step)
    return {**summary(log), **state, "report": results.report_text(log)}


def listing(caller: Caller, folder: Path, limit: int) -> list[Json]:
    """This project's sessions, then the others', each newest first."""
    ids = [*caller.store.newest(limit, project=project_of(folder)), *caller.store.newest(limit)]
    return summaries(caller, list(dict.fromkeys(ids))[:limit])


def summaries(caller: Caller, ids: list[str]) -> list[Json]:
    return [summary(control.observe(Session(caller.store, session_id))) for session_id in ids]


def records(caller: Caller, log: Log) -> list[Json]:
    """The events as they were stored, less what an opening says while that is sealed."""
    stored = caller.store.records(log.id)[: len(log.events)]
    if log.start.kind == "debate" and Debate(log).is_sealed:
        for record in stored:
            if record["type"] == "answered":
                sealed = {"reply": {"view": "", "evidence": []}, "ledger": [], "grounds": []}
                record["data"].update(sealed, sealed=True)
            elif record["type"] != "recalled" and "ledger" in record["data"]:
                record["data"].update(ledger=[], sealed=True)
    return stored


def summary(log: Log) -> Json:
    review = {"branch": log.start.branch, "readiness": None}
    if log.start.is_review and log.halt:
        review["readiness"] = readiness.readiness(Debate(log))
    return {
        "session_id": log.id,
        "kind": log.start.kind,
        "topic": one_line(log.start.topic),
        "project": log.start.project,
        "started": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(log.created)),
        "phase": control.phase(log),
        "outcome": log.outcome,
        **(review if log.start.is_review else {}),
    }


def prune(caller: Caller, ids: list[str], dry_run: bool) -> Json:
    """Delete these sessions, but for those with a turn running. Plans' folders stay."""
    deleted, running = [], []
    for session_id in ids:
        session = Session(caller.store, session_id)
        with caller.store.transaction():
            if session.is_running():
                running.append(summary(session.log()))
                continue
            deleted.append(summary(session.log()))
            if not dry_run:
                caller.store.delete(session_id)
                session.lock.unlink(missing_ok=True)
        if not dry_run:
            session.export.remove()
            remove(session.folder)
    if deleted and not dry_run:
        caller.store.shrink()
        for memo in caller.store.folder.glob("plan-reviews/*"):
            if not caller.store.count(dig(read_cache(memo), str, "debate")):
                memo.unlink(missing_ok=True)
    return {"dry_run": dry_run, "deleted": deleted, "running": running}
