"""Turns a protocol's passages into the text that a model reads."""

from __future__ import annotations

import json
from pathlib import Path

from rebuttal import schema
from rebuttal.errors import Json
from rebuttal.paths import BUNDLE, PACKAGE
from rebuttal.session.moves import Ask, Passage
from rebuttal.text import digest, legible


def persona(name: str) -> str:
    """The body of agents/NAME.md."""
    text = (BUNDLE / "agents" / f"{name}.md").read_text(encoding="utf-8")
    _, _front_matter, body = text.split("---\n", 2)
    return body.strip()


def fingerprint() -> str:
    """A hash that changes when any persona, task or schema does."""
    files: list[Path] = []
    for folder in (BUNDLE / "agents", PACKAGE / "prompts", PACKAGE / "schemas"):
        files += folder.glob("[!.]*.*")
    return digest(*(path.read_text(encoding="utf-8") for path in sorted(files)))


def render(ask: Ask, is_new_conversation: bool) -> str:
    passages = [*ask.recap, *ask.news] if is_new_conversation else ask.news
    tasks = ask.tasks
    if any("[masked" in passage.text for passage in passages):
        tasks = ("masked", *tasks)  # This one tells the model what the masks are.
    return legible("\n\n".join([*map(_tagged, passages), *map(_task_text, tasks)]))


def _task_text(task: str) -> str:
    return (PACKAGE / "prompts" / f"{task}.md").read_text(encoding="utf-8").strip()


def reply_schema(ask: Ask) -> Json | None:
    """The JSON schema that the reply must fit, or None if it is free text."""
    if ask.turn.shape == "text":
        return None
    rules = schema.load(ask.turn.shape)
    properties = dict(rules["properties"])
    if not ask.offers_checks:
        properties.pop("checks", None)
    wanted = (*rules["required"], *ask.demands)
    required = [key for key in properties if key in wanted]
    return {**rules, "properties": properties, "required": required}


def _tagged(passage: Passage) -> str:
    """The passage's text, unchanged, inside a tag that the text itself cannot close."""
    if not passage.tag:
        return passage.text
    tag, attempt = passage.tag, 1
    while f"</{tag}>" in passage.text:
        attempt += 1
        tag = f"{passage.tag}-{attempt}"
    name = f" name={json.dumps(passage.name, ensure_ascii=False)}" if passage.name else ""
    return f"<{tag}{name}>\n{passage.text}\n</{tag}>"
