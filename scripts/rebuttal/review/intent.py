"""What a review holds the change to: its task, its plan, and the checks that are known at once."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from rebuttal import limits
from rebuttal.change import attachments, git, targets, whereabouts
from rebuttal.change.parents import Branches
from rebuttal.change.workspace import Workspace
from rebuttal.errors import UsageError
from rebuttal.model.events import Started
from rebuttal.model.findings import Check
from rebuttal.model.settings import Settings
from rebuttal.model.start import Intent, Scope
from rebuttal.privacy import masking
from rebuttal.review.request import Plan, ReviewRequest
from rebuttal.review.state import Review
from rebuttal.session import arguments as given
from rebuttal.text import clip, dig, json_object, legible, one_line

_PULL_REQUEST_CHARS = 10_000


def with_intent(
    started: Started,
    request: ReviewRequest,
    space: Workspace,
    previous: Review | None,
    settings: Settings,
) -> Started:
    """What the request leaves out comes from the previous review, if that was of the same work."""
    if previous and not _is_same_work(previous, space, started.scope):
        previous = None
    earlier = previous.start if previous else None
    known, purpose = earlier.intent if earlier else Intent(), request.purpose
    plan = purpose.plan or Plan(known.plan, _plans_checks(earlier))
    _refuse_if_private(plan, space)
    warnings = list(started.warnings)
    intent = Intent(
        task=given.text("task", known.task if purpose.task is None else purpose.task, warnings),
        plan=given.text("plan", plan.text, warnings),
        focus=given.text(
            "focus", known.focus if purpose.focus is None else purpose.focus, warnings
        ),
        pull_request=given.text("pull request", _pull_request(started), warnings),
    )
    typed = [Check(command, command, "user") for command in _commands(request.checks)]
    checks = [
        *(Check(command, command, "project") for command in _commands(settings.checks)),
        *(typed or _checks_yet_to_pass(previous, space, started.scope)),
        *plan.checks,
        *started.scripts.checks,
    ]
    scripts = started.scripts._replace(
        checks=tuple(map(_masked, checks)), check_seconds=settings.check_timeout_seconds
    )
    return replace(started, intent=intent, scripts=scripts, warnings=tuple(warnings))


def _is_same_work(previous: Review, space: Workspace, scope: Scope) -> bool:
    """On a trunk, one task follows another under the same name."""
    change, target = space.change, previous.log.target
    if not change or not target:
        return False
    if _shares_lines(previous, space) or target.base == change.base:
        return True
    return _is_on_an_unmerged_branch(change.trees.root, scope.branch, target.base)


def _shares_lines(previous: Review, space: Workspace) -> bool:
    reviewed = whereabouts.lines_shown_in(previous.log.sections)
    current = whereabouts.lines_done_in(space.change) if space.change else set()
    return not reviewed.isdisjoint(current)


def _is_on_an_unmerged_branch(root: Path, branch: str, earlier_base: str) -> bool:
    """All of a branch is one task, even if a review such as `staged` reads only part of it."""
    branches = Branches(root)
    if branch != git.current_branch(root) or branch in branches.trunk_names():
        return False
    try:
        parent = branches.parent(branch)
    except UsageError:  # A shallow clone cannot tell.
        return False
    return parent is not None and git.is_ancestor(root, parent.base, earlier_base)


def _plans_checks(earlier: Started | None) -> list[Check]:
    return [check for check in earlier.scripts.checks if check.source == "plan"] if earlier else []


def _checks_yet_to_pass(previous: Review | None, space: Workspace, scope: Scope) -> list[Check]:
    """Leaving out `--check` must not turn its failure into a Ready."""
    if not previous or (scope.is_default and not _shares_lines(previous, space)):
        return []  # The work that they were for has been thrown away.
    return [r.check for r in previous.check_results if r.check.source == "user" and not r.passes]


def _refuse_if_private(plan: Plan, space: Workspace) -> None:
    for file in plan.files:
        if attachments.is_private(file, space.denials):
            raise UsageError(
                f"The plan {file} is a credential file or a hidden path. Copy it elsewhere."
            )


def _commands(typed: Iterable[str]) -> list[str]:
    commands = [command.strip() for command in typed]
    limits.refuse_many("checks", commands, limits.CHECKS)
    limits.refuse_long("list of checks", "".join(commands))
    if not all(commands):  # an empty script would pass
        raise UsageError("A check is empty. Give its command, or leave it out.")
    return commands


def _masked(check: Check) -> Check:
    """As in any script, a short password stays, because the check would fail without it."""
    script = legible(masking.mask(check.script, spare_words=True))
    return check._replace(claim=one_line(legible(masking.mask(check.claim))), script=script)


def _pull_request(started: Started) -> str:
    name = started.scope.diff or ""
    if not targets.is_pull_request(name):
        return ""
    question = ("pr", "view", targets.pull_number(name), "--json", "title,body")
    details = json_object(
        git.run("gh", Path(started.place.root or ""), *question).decode(errors="replace")
    )
    text = f"{dig(details, str, 'title')}\n\n{dig(details, str, 'body')}".strip()
    return clip(text, _PULL_REQUEST_CHARS)
