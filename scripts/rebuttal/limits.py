"""Fixed limits, set above what people really bring. docs/reference.md lists them."""

from __future__ import annotations

from collections.abc import Sized

from rebuttal.errors import UsageError

TEXT_CHARS = 500_000  # a topic, proposal, context, position, message or task
PROMPT_CHARS = 1_000_000  # one whole prompt; Codex takes 1,048,576
REPLY_CHARS = 2_000_000
STREAM_BYTES = 64_000_000  # everything a CLI prints in one turn
REQUEST_BYTES = 8_000_000  # one JSON-RPC message, or the stdin of `rebuttal tool`
FILE_BYTES = 2_000_000  # a larger file is not sent
PLAN_LINES = 5_000  # in one file of a plan
QUOTED_FILE_BYTES = 32_000_000  # a larger file is not searched for a quotation
FROZEN_FILE_BYTES = 32_000_000  # a larger uncommitted file is not stored
FROZEN_BYTES = 256_000_000  # of all uncommitted files in one snapshot
RESULT_BYTES = 38_000  # as a JSON string; Codex cuts the middle out of a result at 40,000
ROUNDS = 20
PARTS = 16
PANEL = 5
FILES = 500  # named in one call
ATTACHMENTS = 50
CHECKS = 50  # in one call, one plan or the settings
REVIEWERS_CHECKS = 10  # in one reply
GLOBS = 200  # in `paths`, and again in `exclude`
SCRIPT_OUTPUT_CHARS = 2_000  # kept of one run
WAIT_SECONDS = 110  # Claude Code sends a call to the background at 120


def refuse_long(name: str, text: str, limit: int = TEXT_CHARS) -> None:
    if len(text) > limit:
        raise UsageError(
            f"The {name} has {len(text):,} characters and the limit is {limit:,}. "
            "Shorten it, or put the bulk in a file in the project and point to that."
        )


def refuse_many(name: str, items: Sized | None, limit: int) -> None:
    if items and len(items) > limit:
        raise UsageError(f'"{name}" has {len(items):,} items and the limit is {limit:,}.')


def refuse_out_of_range(name: str, number: int | None, limit: int) -> None:
    if number is not None and number < 1:
        raise UsageError(f'"{name}" must be at least 1, not {number}.')
    if number is not None and number > limit:
        raise UsageError(f'"{name}" must be at most {limit}, not {number}.')
