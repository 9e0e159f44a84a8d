"""Turns a protocol's passages into the text that a model reads."""

from __future__ import annotations

import json

from rebuttal import schema
from rebuttal.errors import Json
from rebuttal.paths import BUNDLE, PACKAGE
from rebuttal.session.moves import Ask, Passage
from rebuttal.text import digest, legible


def persona(name: str) -> str:
    """The body of agents/NAME.md."""
    return (
        (BUNDLE / "agents" / f"{name}.md").read_text(encoding="utf-8").split("---\n", 2)[2].strip()
    )


def fingerprint() -> str:
    """Changes when any persona, task or schema does."""
    folders = (BUNDLE / "agents", PACKAGE / "prompts", PACKAGE / "schemas")
    files = sorted(path for folder in folders for path in folder.glob("[!.]*.*"))
    return digest(*(path.read_text(encoding="utf-8") for path in files))


def render(ask: Ask, is_new_conversation: bool) -> str:
    passages = [*ask.recap, *ask.news] if is_new_conversation else ask.news
    has_masks = any("[masked" in passage.text for passage in passages)
    tasks = ("masked",) * has_masks + ask.tasks
    texts = ((PACKAGE / "prompts" / f"{task}.md").read_text(encoding="utf-8") for task in tasks)
    return legible("\n\n".join([*map(_tagged, passages), *map(str.strip, texts)]))


def reply_schema(ask: Ask) -> Json | None:
    if ask.turn.shape == "text":
        return None
    rules = schema.load(ask.turn.shape)
    keys = {
        key: rule
        for key, rule in rules["properties"].items()
        if key != "checks" or ask.offers_checks
    }
    wanted = (*rules["required"], *ask.demands)
    return {**rules, "properties": keys, "required": [key for key in keys if key in wanted]}


def _tagged(passage: Passage) -> str:
    """The text goes in unchanged, under a tag that it cannot close."""
    if not passage.tag:
        return passage.text
    tag, attempt = passage.tag, 1
    while f"</{tag}>" in passage.text:
        attempt += 1
        tag = f"{passage.tag}-{attempt}"
    name = f" name={json.dumps(passage.name, ensure_ascii=False)}" if passage.name else ""
    return f"<{tag}{name}>\n{passage.text}\n</{tag}>"
