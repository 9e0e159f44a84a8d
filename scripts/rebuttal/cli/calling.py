"""A terminal as the caller of operations."""

from __future__ import annotations

import signal

from rebuttal.cli import output
from rebuttal.providers import surroundings
from rebuttal.session.caller import Caller


def caller_in_terminal() -> Caller:
    surroundings.refuse_if_confined()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a CI's timeout is a Ctrl-C
    return Caller(surroundings.host(), is_model=False, progress=_tell)


def _tell(news: str | None) -> None:
    if news:
        output.note(news)
