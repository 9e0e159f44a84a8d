"""The project's own Claude settings. Isolation leaves them out, so what matters is read here."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from rebuttal.errors import Json, RebuttalError
from rebuttal.paths import project_of
from rebuttal.text import decode, json_object


def settings_files(project: Path) -> Iterator[Path]:
    """From the repository's top down to `project`. A later file outranks an earlier one."""
    top = project_of(project)
    for place in reversed((project, *project.parents)):
        # The home folder's settings are the user's own, which Claude is given whole.
        if place.is_relative_to(top) and place != Path.home():
            yield place / ".claude/settings.json"
            yield place / ".claude/settings.local.json"


def settings_in(file: Path) -> Json:
    if not file.is_file():
        return {}
    settings = json_object(decode(file.read_bytes()).strip() or "{}")
    if settings is None:
        raise RebuttalError(
            "isolation", f"{file} is not valid JSON, so claude cannot keep its deny rules. Mend it."
        )
    return settings
