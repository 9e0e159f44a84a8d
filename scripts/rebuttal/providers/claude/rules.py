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

# A rule for `.env.*` would deny source code such as .env.ts too, so the usual stages are listed.
# Any other such file in the project is denied by its exact path.
_STAGES = ("local", "*.local", "dev", "development", "test", "staging", "prod", "production")
_ANYWHERE = (
    *(name for name in CREDENTIAL_FILES if name != ".env.*"),
    *(f".env.{stage}" for stage in _STAGES),
    *(*CREDENTIAL_FOLDERS, ".git/config"),
)
# A rule about one of the tools that a seat has, such as `Read(./secrets/**)` or `WebFetch`.
_RULE = re.compile(r"(?P<tool>Read|Grep|Glob|WebFetch|WebSearch)(?:\((?P<pattern>.*)\))?")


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
        places = [place]
        if not folder.is_relative_to(top):  # The seat works in an export of the project.
            places.append(folder / place.relative_to(top))
        permissions = dig(project.settings_in(file), dict, "permissions")
        # A seat has nobody to ask for permission, so an "ask" rule denies too.
        for rule in (*dig(permissions, list, "deny"), *dig(permissions, list, "ask")):
            yield from _anchored(rule, places)


def _anchored(rule: object, places: list[Path]) -> list[str]:
    """The rule with absolute paths, once for each place.

    On the command line, a relative rule would count from wherever the seat works.
    """
    match = _RULE.fullmatch(str(rule).strip())
    if not match:
        return []
    tool = match["tool"]
    pattern = re.sub(r"\\?[(),]", "?", match["pattern"] or "")
    if not pattern:
        return [tool]
    if tool.startswith("Web"):
        return [f"{tool}({pattern})"]
    if pattern.startswith("!"):
        return []  # This is an exception to a rule. Leaving it out can only deny more.
    if pattern.startswith("~/"):
        return _absolute(f"/{_literal(Path.home())}{pattern[1:]}", places)
    if pattern.startswith("//"):
        return _absolute(pattern, places)
    return _relative(pattern, places)


def _absolute(pattern: str, places: list[Path]) -> list[str]:
    """A pattern that names a part of the project, the first place, holds in an export too."""
    rules = [f"Read({pattern})"]
    inside = pattern.removeprefix(f"/{_literal(places[0])}/")
    if inside != pattern:
        rules += _anchored(f"Read(/{inside})", places[1:])
    return rules


def _relative(pattern: str, places: list[Path]) -> list[str]:
    depth = "" if pattern.startswith(("/", "../")) else "**"
    paths = (os.path.normpath(f"{_literal(place)}/{depth}/{pattern}") for place in places)
    return [f"Read(/{path})" for path in paths]
