"""The subcommands on stored sessions: list, show, cancel and prune."""

from __future__ import annotations

import time
from argparse import Namespace
from pathlib import Path

from rebuttal.cli import output
from rebuttal.cli.calling import caller_in_terminal, print_session, session_named
from rebuttal.errors import Json, UsageError
from rebuttal.providers.allowance.readings import moment
from rebuttal.review import freshness
from rebuttal.session import control
from rebuttal.store.database import Store
from rebuttal.text import one_line, plural
from rebuttal.tools import history

_FIXED_COLUMNS_WIDTH = 52  # what a line of the table needs before its topic


def list_sessions(options: Namespace) -> int:
    with caller_in_terminal() as caller:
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
    width = output.style().width or 160
    topic_width = max(width - _FIXED_COLUMNS_WIDTH, 20)
    for project, rows in projects.items():
        output.say(project or "(no project)", look="bold")
        for row in rows:
            output.say(_line(row, topic_width), "  ")


def _line(session: Json, topic_width: int) -> str:
    kind, topic = session["kind"], session["topic"]
    state = session["outcome"] or session["phase"]
    if session.get("branch") is not None:  # Only a review has one.
        kind, topic = "review", f"{session['branch']}: {topic}"
        state = _review_state(session)
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(moment(session["started"])))
    short_id = session["session_id"][:8]
    return f"{short_id}  {when}  {kind:<8} {state:<12} {one_line(topic, topic_width)}"


def _review_state(session: Json) -> str:
    if session["phase"] == "done" and session.get("readiness"):
        return str(session["readiness"]).replace("_", " ")
    return str(session["phase"])


def show(options: Namespace) -> int:
    with caller_in_terminal() as caller:
        stored = control.observe(session_named(caller, options.id))
        protocol = freshness.in_hindsight(caller, stored)
        if options.format == "json":
            events = history.records(caller, protocol)
            output.print_json({**history.show(protocol), "events": events})
        else:
            print_session(caller, protocol, options.format)
    return output.EXIT_OK


def cancel(options: Namespace) -> int:
    with caller_in_terminal() as caller:
        summary = history.summary(control.cancel(caller.find(options.id)))
    if options.json:
        output.print_json(summary)
    elif summary["phase"] == "cancelled":
        output.say(f"Cancelled {summary['session_id'][:8]}. Its finished turns are kept.")
    else:
        output.say(f"{summary['session_id'][:8]} had already stopped ({summary['phase']}).")
    return output.EXIT_OK


def prune(options: Namespace) -> int:
    selectors_given = [bool(options.ids), options.older_than is not None, options.all]
    if selectors_given.count(True) != 1:
        raise UsageError("Say what to delete, in one way: ids, --older-than DAYS or --all.")
    with caller_in_terminal() as caller:
        result = history.prune(caller, _ids_to_prune(caller.store, options), options.dry_run)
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


def _ids_to_prune(store: Store, options: Namespace) -> list[str]:
    if options.ids:
        return list(dict.fromkeys(map(store.resolve, options.ids)))
    if options.all:
        return store.newest()
    old = store.untouched_since(time.time() - options.older_than * 86_400)
    return [session_id for session_id in store.newest() if session_id in old]
