"""Recognises a review that was already asked for, so that nobody pays for it twice."""

from __future__ import annotations

import json
from dataclasses import replace

from rebuttal.change.workspace import Workspace
from rebuttal.model.events import Routed
from rebuttal.model.replies import Proposal
from rebuttal.model.settings import Settings
from rebuttal.model.start import Host
from rebuttal.paths import stamp, version
from rebuttal.providers import PROVIDERS
from rebuttal.review import freshness, readiness
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.review.state import Review
from rebuttal.session import prompts
from rebuttal.session.session import Session
from rebuttal.store.mapping import as_json
from rebuttal.text import digest


def with_fingerprint(review: ReviewProtocol, move: Proposal, settings: Settings) -> ReviewProtocol:
    """Stamps the review with a digest of all that could alter its answer, the change aside."""
    log, start = review.log, review.log.start
    # A host takes no part in a quick review, so it can share one with a terminal.
    host = Host(start.host.name) if start.terms.quick else start.host._replace(model="")
    options = replace(
        start,
        host=host,
        place=start.place._replace(cwd=None),
        scope=start.scope._replace(target=None, outputs=()),
        warnings=(),
    )
    seats = [(r.seat, r.reviewer, r.model, r.reasoning) for r in log.all(Routed)]
    configurations = [stamp(provider.configuration()) for provider in PROVIDERS.values()]
    attached = [section for section in log.sections if section.kind == "attachment"]
    asked = json.dumps(as_json([options, settings, seats, configurations, attached, move]))
    mark = digest(asked, version(), prompts.fingerprint())
    return ReviewProtocol(log.starting(replace(start, fingerprint=mark)))


def answers_already(session: Session, previous: Review, new: Review, space: Workspace) -> bool:
    """Whether `previous` is this very review: finished and whole, or still under way."""
    then, now = previous.material, new.material
    if previous.start.fingerprint != new.start.fingerprint or not space.change:
        return False
    if (then.target, then.version, then.coverage) != (now.target, now.version, now.coverage):
        return False
    if freshness.changed_since(session, previous.log, space) != []:
        return False
    if not previous.log.halt:
        return True
    if _needs_its_checks_run_again(previous, space):
        return False
    # `verify` has run a script on other files, whose edits must since have been undone.
    run_on = {finding.proof.tree for finding in previous.standing if finding.proof}
    reviewed_tree = then.snapshot.tree if then.snapshot else ""
    has_stale_proof = not run_on <= {"", space.tree, reviewed_tree}
    is_whole = bool(previous.log.outcome) and not readiness.gaps(previous.without_comparison())
    return is_whole and not has_stale_proof


def _needs_its_checks_run_again(previous: Review, space: Workspace) -> bool:
    """A check depends on more than the reviewers read: on excluded files, and what is installed."""
    results = previous.check_results
    has_run_on_other_files = any(result.change and result.tree != space.tree for result in results)
    return has_run_on_other_files or any(result.is_unmet for result in results)
