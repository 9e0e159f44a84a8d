"""From the flags of `review` and `debate` to a request."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path

from rebuttal import limits
from rebuttal.cli import output
from rebuttal.debate.request import Brief, DebateRequest, Pace
from rebuttal.errors import UsageError
from rebuttal.model.replies import Proposal
from rebuttal.model.start import Seating
from rebuttal.planning import for_review
from rebuttal.review.request import Purpose, ReviewRequest
from rebuttal.session.subject import ChangeChoice


def review_request(options: Namespace) -> ReviewRequest:
    if options.target and options.diff:
        raise UsageError("Name the target once: as TARGET, or with --diff.")
    return ReviewRequest(
        cwd=os.getcwd(),
        change=_change(options, options.target or options.diff),
        brief=_brief(options, topic=None),
        seating=_seating(options),
        pace=_pace(options),
        run=options.run,
        purpose=Purpose(options.task, for_review.load(options.plan, Path.cwd()), options.focus),
        checks=options.checks or (),
        audit=options.audit,
        background=options.background,
        fresh=options.fresh,
    )


def debate_request(options: Namespace) -> DebateRequest:
    return DebateRequest(
        cwd=os.getcwd(),
        change=_change(options, options.diff),
        brief=_brief(options, options.topic),
        seating=_seating(options),
        pace=_pace(options),
        run=options.run,
        judge=options.judge,
        position=options.position or "",
    )


def _change(options: Namespace, target: str | None) -> ChangeChoice:
    limits.refuse_out_of_range("parts", options.parts, limits.PARTS)
    limits.refuse_many("paths", options.paths, limits.GLOBS)
    limits.refuse_many("exclude", options.exclude, limits.GLOBS)
    return ChangeChoice(target or "", options.paths, options.exclude, options.parts)


def _brief(options: Namespace, topic: str | None) -> Brief:
    limits.refuse_many("files", options.files, limits.FILES)
    limits.refuse_many("attachments", options.attachments, limits.ATTACHMENTS)
    return Brief(
        topic=topic or "",
        move=_proposal(options.proposal),
        files=options.files or (),
        attachments=options.attachments or (),
    )


def _proposal(file: str | None) -> Proposal:
    if file is None:
        return Proposal()
    text = output.read_input(file)
    if not text.strip():
        raise UsageError(f"The proposal in {file} is empty. Write one, or leave it out.")
    return Proposal(text)


def _seating(options: Namespace) -> Seating:
    return Seating(options.vs, options.model, options.reasoning, options.timeout)


def _pace(options: Namespace) -> Pace:
    limits.refuse_out_of_range("rounds", options.rounds, limits.ROUNDS)
    return Pace(options.quick, options.blind, options.rounds)
