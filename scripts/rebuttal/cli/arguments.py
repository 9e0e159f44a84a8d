"""Every subcommand and flag."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING

from rebuttal.cli import (
    allowance,
    debating,
    demo,
    doctor,
    findings,
    install,
    plan,
    posting,
    records,
    reviewing,
    tool,
)
from rebuttal.mcp.server import serve
from rebuttal.paths import version

Handler = Callable[[argparse.Namespace], int]  # returns the exit status
if TYPE_CHECKING:  # At run time, argparse's class takes no type argument.
    Commands = argparse._SubParsersAction[argparse.ArgumentParser]

_EXIT_STATUS = (
    "exit status: 0 ready (or consensus, resolved, passed or AGREE); 1 not ready, or a blocker or "
    "major finding still stands; 2 bad usage; 3 incomplete, or no model answered"
)
_TARGETS = "worktree, staged, a base ref, A..B, A...B or pr:N"
_FORMATS = ("text", "md", "html", "json", "sarif", "github")


def parse(argv: list[str]) -> argparse.Namespace:
    root = parser()
    options, unknown = root.parse_known_args(argv or ["--help"])
    # In `dismiss ID --reason TEXT FINDING`, argparse takes the id for the finding.
    has_one_stray_word = len(unknown) == 1 and not unknown[0].startswith("-")
    if options.handler is findings.dismiss and options.id is None and has_one_stray_word:
        options.id, options.finding = options.finding, unknown.pop()
    if unknown:
        root.error(f"unrecognized arguments: {' '.join(unknown)}")
    return options


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="rebuttal",
        description="Is your change ready? Another model reviews it, and code keeps the score.",
        epilog=_EXIT_STATUS,
        allow_abbrev=False,
    )
    root.add_argument("--version", action="version", version=f"rebuttal {version()}")
    commands = root.add_subparsers(metavar="COMMAND", required=True)
    # The help lists the commands in this order.
    _add_review(commands)
    _add_status(commands)
    _add_verify(commands)
    _add_dismiss(commands)
    _add_post(commands)
    _add_debate(commands)
    _add_list(commands)
    _add_show(commands)
    _add_resume(commands)
    _add_cancel(commands)
    _add_prune(commands)
    _add_allowance(commands)
    _add_plan(commands)
    _add_doctor(commands)
    _add_demo(commands)
    _add_install_and_uninstall(commands)
    _add_serve(commands)
    _add_tool(commands)
    _add_ask(commands)
    return root


def _add_review(commands: Commands) -> None:
    sub = _command(commands, "review", reviewing.review, "is my change ready?", json=True)
    sub.add_argument(
        "target",
        nargs="?",
        metavar="TARGET",
        help=f"{_TARGETS}; by default all that would be merged",
    )
    sub.add_argument("--task", metavar="TEXT", help="what the change is meant to do")
    sub.add_argument("--plan", metavar="FILE|FOLDER", help="its plan, whose Verify lines are run")
    sub.add_argument("--focus", metavar="TEXT", help="what to look at hardest")
    sub.add_argument(
        "--check",
        dest="checks",
        action="append",
        metavar="COMMAND",
        help="a command that must pass",
    )
    sub.add_argument("--audit", metavar="PATH", help="review a file or folder as it stands")
    sub.add_argument("--background", action="store_true", help="return at once; see status --wait")
    sub.add_argument("--fresh", action="store_true", help="forget the branch's last review")
    sub.add_argument("--format", choices=_FORMATS, help="the whole report, in place of the summary")
    _shared_flags(sub)


def _add_status(commands: Commands) -> None:
    sub = _command(
        commands,
        "status",
        reviewing.status,
        "are the files ready as they are now? (no model)",
        json=True,
    )
    sub.add_argument("--wait", action="store_true", help="wait for a review that is running")
    sub.epilog = (
        "exit status: 0 ready; 1 not ready; 3 no review yet, running, incomplete or out of date"
    )


def _add_verify(commands: Commands) -> None:
    sub = _command(
        commands,
        "verify",
        findings.verify,
        "run the findings' scripts again, with no model",
        json=True,
    )
    _optional_id(sub)
    _run_flags(sub)


def _add_dismiss(commands: Commands) -> None:
    sub = _command(
        commands, "dismiss", findings.dismiss, "set a finding aside, with your reason", json=True
    )
    _optional_id(sub)
    sub.add_argument("finding", metavar="FINDING", help="such as O1")
    sub.add_argument(
        "--reason", required=True, metavar="TEXT", help="why; later reviewers are told"
    )


def _add_post(commands: Commands) -> None:
    sub = _command(commands, "post", posting.post, "put a review on its pull request", json=True)
    _optional_id(sub)
    sub.add_argument(
        "--pr",
        type=_pull_request_number,
        metavar="N",
        help="the pull request; by default the branch's own",
    )
    sub.add_argument("--dry-run", action="store_true", help="only print what would be posted")


def _add_debate(commands: Commands) -> None:
    sub = _command(commands, "debate", debating.debate, "run a debate", json=True)
    sub.add_argument("topic", nargs="?", metavar="TOPIC", help="the question; optional with --diff")
    sub.add_argument("--judge", action="store_true", help="advocate, critic and judge")
    sub.add_argument("--position", metavar="TEXT", help="what the advocate defends")
    _shared_flags(sub)


def _add_list(commands: Commands) -> None:
    sub = _command(
        commands, "list", records.list_sessions, "list sessions, this project's first", json=True
    )
    sub.add_argument("--limit", type=_count, default=20, metavar="N", help="at most N (20)")


def _add_show(commands: Commands) -> None:
    sub = _command(commands, "show", records.show, "print a session's report")
    _optional_id(sub)
    sub.add_argument("--format", choices=_FORMATS, default="text")


def _add_resume(commands: Commands) -> None:
    sub = _command(
        commands, "resume", debating.resume, "go on from the last finished turn", json=True
    )
    sub.add_argument("id", metavar="ID")
    sub.add_argument("--judge", action="store_true", help="have a judge rule on what is open")
    sub.add_argument("--take-over", action="store_true", help="let a CLI argue in the host's place")


def _add_cancel(commands: Commands) -> None:
    sub = _command(
        commands, "cancel", records.cancel, "stop a session and its running turn", json=True
    )
    sub.add_argument("id", metavar="ID")


def _add_prune(commands: Commands) -> None:
    sub = _command(commands, "prune", records.prune, "delete the sessions you name", json=True)
    sub.add_argument("ids", nargs="*", metavar="ID")
    sub.add_argument(
        "--older-than", type=_days, metavar="DAYS", help="sessions unused for this many days"
    )
    sub.add_argument("--all", action="store_true", help="every session, of every project")
    sub.add_argument("--dry-run", action="store_true", help="only list what would be deleted")


def _add_allowance(commands: Commands) -> None:
    sub = _command(
        commands,
        "allowance",
        allowance.show,
        "show each provider's remaining usage, and who is next",
        json=True,
    )
    sub.add_argument("--host", metavar="claude|codex", help="choose the opponent for this host")


def _add_plan(commands: Commands) -> None:
    sub = _command(commands, "plan", plan.check, "check a plan's folder, with no model", json=True)
    sub.add_argument("action", choices=("check",))
    sub.add_argument("folder", metavar="FOLDER")


def _add_doctor(commands: Commands) -> None:
    _command(commands, "doctor", doctor.examine, "check the installation, with no model turn")


def _add_demo(commands: Commands) -> None:
    sub = _command(
        commands, "demo", demo.run, "watch a review with scripted replies; needs no account"
    )
    sub.add_argument("--format", choices=("text", "md", "html"), help="the whole report")


def _add_install_and_uninstall(commands: Commands) -> None:
    sub = _command(
        commands, "install", install.install, "copy the skills to Codex and register the server"
    )
    sub.add_argument("host", choices=("codex",))
    sub = _command(commands, "uninstall", install.uninstall, "undo install")
    sub.add_argument("host", choices=("codex",))


def _add_serve(commands: Commands) -> None:
    _command(commands, "serve", serve, "run the MCP server on stdio")


def _add_tool(commands: Commands) -> None:
    sub = _command(
        commands, "tool", tool.call, "call an MCP tool, with its arguments as JSON on stdin"
    )
    sub.add_argument("name", metavar="NAME")


def _add_ask(commands: Commands) -> None:
    sub = _command(
        commands, "ask", debating.ask, "one read-only turn; prints the path of the reply"
    )
    sub.add_argument("prompt", metavar="PROMPT", help="the text, or - for stdin")
    sub.add_argument(
        "--opponent",
        required=True,
        metavar="NAME",
        help="claude, codex or a reviewer in config.json",
    )
    _tuning_flags(sub)


def _command(
    commands: Commands, name: str, handler: Handler, summary: str, *, json: bool = False
) -> argparse.ArgumentParser:
    sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    sub.set_defaults(handler=handler)
    if json:
        sub.add_argument("--json", action="store_true", help="print one JSON object")
    return sub


def _optional_id(sub: argparse.ArgumentParser) -> None:
    about = "an id, or a unique prefix; by default the branch's latest review"
    sub.add_argument("id", nargs="?", metavar="ID", help=about)


def _shared_flags(sub: argparse.ArgumentParser) -> None:
    sub.epilog = _EXIT_STATUS
    add = sub.add_argument
    add("--proposal", metavar="FILE", help="your own view to start from, or - for stdin")
    add(
        "--diff",
        metavar="TARGET",
        help=f"the change to read, which a review also takes as TARGET: {_TARGETS}",
    )
    add("--path", dest="paths", action="append", metavar="GLOB", help="review only these files")
    add("--exclude", action="append", metavar="GLOB", help="leave these files out")
    add("--parts", type=int, metavar="N", help="read a large change in at most N parts (4)")
    add("--file", dest="files", action="append", metavar="PATH", help="a project file to send")
    add(
        "--attach",
        dest="attachments",
        action="append",
        metavar="PATH",
        help="a file to send from anywhere, such as a log",
    )
    add(
        "--vs",
        metavar="NAME[,NAME…]",
        help="the other model's CLI, or several as a panel; nobody stands in for them",
    )
    _tuning_flags(sub)
    add("--quick", action="store_true", help="ask one model, once")
    add("--rounds", type=int, metavar="N", help="at most N rounds (5; judged, 3)")
    add(
        "--blind",
        action="store_true",
        default=None,
        help="the other model gives its own view first, even with --proposal",
    )
    add("--no-blind", dest="blind", action="store_false", help="show it your view at once")
    _run_flags(sub)
    add("--timeout", type=_seconds, metavar="SECONDS", help="the deadline of each turn (600)")


def _run_flags(sub: argparse.ArgumentParser) -> None:
    sub.add_argument(
        "--run", action="store_true", default=None, help="run scripts and checks, in a sandbox"
    )
    sub.add_argument("--no-run", dest="run", action="store_false", help="run no scripts or checks")


def _tuning_flags(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("--model", metavar="M", help="the model that the other CLI uses")
    sub.add_argument("--reasoning", metavar="LEVEL", help="such as low, medium or high")


def _within(text: str, lowest: float, highest: float, what: str) -> float:
    try:
        if lowest <= float(text) <= highest:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(
        f"give {what} from {lowest:,g} to {highest:,.0f}, not {text!r}"
    )


def _count(text: str) -> int:
    return int(_within(text, 1, 1_000_000, "a number"))


def _pull_request_number(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"give a pull request's number, not {text!r}")
    return int(text)


def _days(text: str) -> float:
    return _within(text.removesuffix("d"), 0, 36_500, "days")


def _seconds(text: str) -> float:
    return _within(text, 0.1, 86_400, "seconds")
