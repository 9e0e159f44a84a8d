"""Why a file is not shown, and whether that keeps a change from being ready."""

from __future__ import annotations

import re

from rebuttal import limits
from rebuttal.privacy.globs import matches as matches

BINARY = "binary"
WITHHELD = "withheld as a credential file or hidden path"
EXCLUDED = "excluded"
GENERATED = "generated, with no room left"
LINK = "a symbolic link"
BY_DESIGN = (BINARY, WITHHELD, EXCLUDED, GENERATED, LINK)

OVER_BUDGET = "over the context budget"
OVER_A_PART = "too large for one part"
TOO_LARGE = f"larger than {limits.FILE_BYTES:,} bytes"
NESTED = "a nested repository"
DIRTY_SUBMODULE = "a submodule's uncommitted work"
ABSENT_SUBMODULE = "a submodule whose changes cannot be shown"
NOT_FROZEN = f"past {limits.FROZEN_BYTES:,} bytes of uncommitted files"
NEWLY_HIDDEN = "hidden by this very change"
HELD_BACK = "held back, since what the team hides is unknown"
UNREADABLE = "unreadable"
TURNED_BINARY = "source that has become binary"
REMEDIES = {
    OVER_BUDGET: "Raise --parts, or narrow the review with --path or --exclude.",
    OVER_A_PART: 'Raise "context_budget_chars" in config.json, or leave it out with --exclude.',
    TOO_LARGE: "Read it yourself, and leave it out with --exclude.",
    NESTED: "Review it in its own folder, and leave it out here with --exclude.",
    DIRTY_SUBMODULE: "Review it in its own folder; then commit it there, or use --exclude.",
    ABSENT_SUBMODULE: "Fetch both its commits, or review it there and use --exclude here.",
    NOT_FROZEN: "Add what will not be merged to .gitignore.",
    NEWLY_HIDDEN: "Read it yourself, and leave it out with --exclude.",
    HELD_BACK: "Mend the team's file, and review again.",
    TURNED_BINARY: "Check that this was meant, and leave it out with --exclude.",
    UNREADABLE: "Fix its permissions, or leave it out with --exclude.",
}

_GENERATED_NAMES = (
    r"(?:\.lock|\.lockfile|[-.]lock\.(?:json|ya?ml|hcl)|npm-shrinkwrap\.json|go\.sum|\.resolved"
    r"|\.min\.(?:[cm]?js|css)|\.(?:js|css)\.map|\.snap|_pb2(?:_grpc)?\.pyi?|\.pb\.(?:go|cc|h)"
    r"|[._]generated\.\w+|\.(?:gen|g)\.\w+)$"
)
_GENERATED_HEADER = r"@generated\b|(?i:\b(?:auto-?)?generated\b.{0,80}\bdo not (?:edit|modify))"


def is_generated(name: str, text: str = "", patch: str = "") -> bool:
    """By its name, its header or its lines. A change cannot relabel a file that was source."""
    if re.search(_GENERATED_NAMES, name):
        return True
    if name.endswith((".js", ".mjs", ".css")) and len(text) > 1000 * (text.count("\n") + 1):
        return True
    header = re.search(_GENERATED_HEADER, "\n".join(text[:2000].split("\n")[:5]))
    is_new = not patch or "\nnew file mode" in patch[:1000]
    return bool(header and (is_new or not re.search(rf"(?m)^\+.*{re.escape(header[0])}", patch)))
