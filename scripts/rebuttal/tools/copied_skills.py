"""Copies of our skills in the folders from which a host loads them without a plugin."""

from __future__ import annotations

import os
from pathlib import Path

from rebuttal.paths import BUNDLE
from rebuttal.providers.codex import config as codex_config

_MARK = "source: rebuttal"  # It is in each skill's frontmatter, so a copy made by hand has it too.


def originals() -> list[Path]:
    return sorted(path.parent for path in (BUNDLE / "skills").glob("*/SKILL.md"))


def codex_folders() -> list[Path]:
    """The user's two. A new copy goes into the first."""
    return [Path.home() / ".agents/skills", codex_config.home() / "skills"]


def claude_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "skills"


def is_ours(skill: Path) -> bool:
    try:
        text = (skill / "SKILL.md").read_text("utf-8", "replace")
    except OSError:
        return False
    frontmatter = text.partition("\n---")[0]
    return any(line.strip() == _MARK for line in frontmatter.splitlines())


def has_any(folder: Path) -> bool:
    return any(is_ours(folder / original.name) for original in originals())
