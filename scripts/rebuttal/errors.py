"""The one exception that users see."""

from __future__ import annotations

from typing import Any

Json = dict[str, Any]


class RebuttalError(Exception):
    """A failure whose message names the cause and the fix.

    `kind` is for programs. `details` are further keys for the tool result.
    """

    def __init__(self, kind: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.details = details

    def as_result(self) -> Json:
        return {**self.details, "error": {"kind": self.kind, "message": self.message}}


class UsageError(RebuttalError):
    """The caller asked for something that cannot be done as asked."""

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__("usage", message, **details)


def explain(error: Exception) -> RebuttalError:
    """Turn whatever reached a front door into something a user can act on."""
    if isinstance(error, RebuttalError):
        return error
    if isinstance(error, OSError):
        fix = "Check that the disk has space and that the path is yours to use."
        return RebuttalError("storage", f"{error}. {fix}")
    return RebuttalError("internal", f"Unexpected {error!r}. Please report this as a bug.")
