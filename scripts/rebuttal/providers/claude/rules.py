"""The deny rules of a Claude seat. A leading // makes one absolute; the rest is as in gitignore."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from rebuttal.paths import project_of
from rebuttal.privacy.credentials import CREDENTIAL_FILES, CREDENTIAL_FOLDERS
from rebuttal.providers.base import Request
from rebuttal.providers.claude import project
from rebuttal.text import dig

# A rule can make no exception for .env.ts. In the project, the others come as exact paths.
_STAGES = ("local", "*.local", "dev", "development", "test", "staging", "prod", "production")
_ANYWHERE = (
    *(name for name in CREDENTIAL_FILES if name != ".env.*"),
    *(f".env.{stage}" for stage in _STAGES),
    *(*CREDENTIAL_FOLDERS, ".git/config"),
)
_OUR_TOOLS = r"(Read|Grep|Glob|WebFetch|WebSearch)(?:\((.*)\))?"


def denied(request: Request) -> list[str]:
    rules = [
        *(f"Read(//**/{name})" for name in _ANYWHERE),
        *(f"Read(/{_literal(path)})" for path in request.hidden),
        *_project_rules(request.project or request.folder, request.folder),
    ]
    return list(dict.fromkeys(rules))


def _literal(path: Path) -> str:
    return re.sub(r"[\[\]*?(),\\]", "?", str(path))


def _project_rules(root: Path, folder: Path) -> Iterator[str]:
    """Isolation leaves out the project's settings, and its deny rules would go with them."""
    top = project_of(root)
    for file in project.settings_files(root):
        place = file.parent.parent
        places = [place] if folder.is_relative_to(top) else [place, folder / place.relative_to(top)]
        permissions = dig(project.settings_in(file), dict, "permissions")
        # A seat has nobody to ask.
        for rule in (*dig(permissions, list, "deny"), *dig(permissions, list, "ask")):
            yield from _anchored(rule, places)


def _anchored(rule: object, places: list[Path]) -> list[str]:
    """On the command line, a relative rule would count from wherever the seat works."""
    if not (match := re.fullmatch(_OUR_TOOLS, str(rule).strip())):
        return []
    tool, pattern = match[1], re.sub(r"\\?[(),]", "?", match[2] or "")
    if not pattern or tool.startswith("Web"):
        return [f"{tool}({pattern})" if pattern else tool]
    if pattern.startswith("!"):
        return []  # an exception; without it the rules err wide
    if pattern.startswith("~/"):
        pattern = f"/{_literal(Path.home())}{pattern[1:]}"
    if pattern.startswith("//"):  # it may name the project, and so holds in an export too
        inside = pattern.removeprefix(f"/{_literal(places[0])}/")
        copies = [] if inside == pattern else _anchored(f"{tool}(/{inside})", places[1:])
        return [f"Read({pattern})", *copies]
    depth = "" if pattern.startswith(("/", "../")) else "**"
    return [f"Read(/{os.path.normpath(f'{_literal(p)}/{depth}/{pattern}')})" for p in places]
