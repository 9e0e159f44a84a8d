"""The subcommands on stored sessions: list, show, cancel and prune."""

from __future__ import annotations

import time
from argparse import Namespace
from pathlib import Path

from rebuttal.allowance.readings import moment
from rebuttal.cli import output
from rebuttal.errors import Json, UsageError
from rebuttal.operations import history
from rebuttal.operations.caller import Caller
from rebuttal.providers import surroundings
from rebuttal.report import view
from rebuttal.runner import control
from rebuttal.text import one_line, plural


def _caller() -> Caller:
    surroundings.refuse_if_confined()
    return Caller(surroundings.host(), is_model=False)


def list_sessions(options: Namespace) -> int:
    with _caller() as caller:
        sessions = history.listing(caller, Path.cwd(), options.limit)
    if options.json:
        output.print_json({"sessions": sessions})
    elif sessions:
        _table(sessions)
    else:
        output.say("No sessions yet. `rebuttal demo` shows what one looks like.")
    return output.EXIT_OK


def _table(sessions: list[Json]) -> None:
    projects: dict[str, list[Json]] = {}
    for session in sessions:
        projects.setdefault(session["project"], []).append(session)
    room = max((output.style().width or 160) - 52, 20)
    for project, rows in projects.items():
        output.say(project or "(no project)", look="bold")
        for row in rows:
            started = time.strftime("%Y-%m-%d %H:%M", time.localtime(moment(row["started"])))
            state = f"{row['kind']:<8} {row['outcome'] or row['phase']:<12}"
            line = f"{row['session_id'][:8]}  {started}  {state} {one_line(row['topic'], room)}"
            output.say(line, "  ")


def show(options: Namespace) -> int:
    with _caller() as caller:
        log = control.observe(caller.find(options.id))
        if options.format == "json":
            events = [{"type": e.type, "at": e.at, "data": e.data} for e in log.events]
            output.print_json({**history.show(caller, log), "events": events})
        else:
            output.print_report(view.of(log), options.format)
    return output.EXIT_OK


def cancel(options: Namespace) -> int:
    with _caller() as caller:
        summary = history.summary(control.cancel(caller.find(options.id)))
    if options.json:
        output.print_json(summary)
    elif summary["phase"] == "cancelled":
        output.say(f"Cancelled {summary['session_id'][:8]}. Its finished turns are kept.")
    else:
        output.say(f"{summary['session_id'][:8]} had already stopped ({summary['phase']}).")
    return output.EXIT_OK


def prune(options: Namespace) -> int:
    if [bool(options.ids), options.older_than is not None, options.all].count(True) != 1:
        raise UsageError("Say what to delete, in one way: ids, --older-than DAYS or --all.")
    with _caller() as caller:
        ids = list(dict.fromkeys(map(caller.store.resolve, options.ids))) or caller.store.newest()
        if options.older_than is not None:
            old = caller.store.untouched_since(time.time() - options.older_than * 86_400)
            ids = [session_id for session_id in ids if session_id in old]
        result = history.prune(caller, ids, options.dry_run)
    if options.json:
        output.print_json(result)
        return output.EXIT_OK
    verb = "Would delete" if options.dry_run else "Deleted"
    output.say(f"{verb} {plural(len(result['deleted']), 'session')}.")
    _table(result["deleted"])
    if result["running"]:
        output.say("Kept, because a turn is running (`rebuttal cancel` ends it):")
        _table(result["running"])
    return output.EXIT_OK
