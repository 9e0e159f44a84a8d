"""Turns a protocol's sections into the text that a model reads."""

from __future__ import annotations

import json

from rebuttal.paths import BUNDLE, PACKAGE
from rebuttal.protocols.moves import Ask, Section


def persona(name: str) -> str:
    """The body of agents/NAME.md."""
    return (
        (BUNDLE / "agents" / f"{name}.md").read_text(encoding="utf-8").split("---\n", 2)[2].strip()
    )


def render(ask: Ask, is_new_conversation: bool) -> str:
    sections = [*ask.recap, *ask.news] if is_new_conversation else ask.news
    parts = [_tagged(section) for section in sections]
    if ask.task:
        parts.append((PACKAGE / "prompts" / f"{ask.task}.md").read_text(encoding="utf-8").strip())
    # A file that is not UTF-8 leaves lone surrogates, which the APIs refuse.
    return "\n\n".join(parts).encode(errors="replace").decode()


def _tagged(section: Section) -> str:
    """The text goes in unchanged, under a tag that it cannot close."""
    if not section.tag:
        return section.text
    tag, attempt = section.tag, 1
    while f"</{tag}>" in section.text:
        attempt += 1
        tag = f"{section.tag}-{attempt}"
    name = f" name={json.dumps(section.name, ensure_ascii=False)}" if section.name else ""
    return f"<{tag}{name}>\n{section.text}\n</{tag}>"
