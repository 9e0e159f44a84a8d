"""`rebuttal install codex`: the skills and the server, without Codex's plugin system."""

from __future__ import annotations

import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from rebuttal import settings
from rebuttal.cli import output
from rebuttal.errors import Json, RebuttalError
from rebuttal.paths import BUNDLE, PACKAGE
from rebuttal.providers import reviewers
from rebuttal.providers.codex import config as codex_config
from rebuttal.providers.codex.cli import Codex
from rebuttal.text import dig

_SERVER = "devils-advocate"
_OURS = "source: rebuttal"  # in each skill's frontmatter, so a copy made by hand is known too


def install(_: object) -> int:
    existing = _registered()
    if existing is not None and not _is_our_server(existing):
        raise RebuttalError(
            "install",
            f"Codex has another MCP server named {_SERVER}. Rename it, or run "
            f"`codex mcp remove {_SERVER}`. Nothing was changed.",
        )
    manifest = json.loads((BUNDLE / ".codex-plugin/plugin.json").read_bytes())
    server = {key: value for key, value in manifest["mcpServers"][_SERVER].items() if key != "cwd"}
    variables = [*server["env_vars"], *_strings(existing, "env_vars"), *_reviewers_keys()]
    server["env_vars"] = list(dict.fromkeys(variables))
    _configure({**server, "command": sys.executable, "args": [str(PACKAGE), "serve"]})
    output.say(f"Registered the {_SERVER} server in {codex_config.home() / 'config.toml'}")
    status = output.EXIT_OK
    for source, target in _skills():
        if target.is_symlink() or (target.exists() and not _is_our_skill(target)):
            output.note(
                f"Left {target} alone: Rebuttal did not put it there. Move it to install ours."
            )
            status = output.EXIT_NO
        else:
            shutil.copytree(source, target, dirs_exist_ok=True, copy_function=shutil.copyfile)
            output.say(f"Copied {target}")
    output.say("Restart Codex, then try: $review")
    return status


def uninstall(_: object) -> int:
    for source, target in _skills():
        if _is_our_skill(target) and not target.is_symlink():
            # Only our files go, deepest first; the folder stays if the user has added any.
            for path in sorted([*source.rglob("*"), source], reverse=True):
                copy = target / path.relative_to(source)
                with suppress(OSError):
                    copy.rmdir() if path.is_dir() else copy.unlink()
            output.say(f"Removed {target}")
    existing = _registered()
    if existing is not None and _is_our_server(existing):
        _configure(None)
        output.say(f"Removed the {_SERVER} server")
    output.say(
        "Rebuttal is not installed in Codex. Your history is kept; `rebuttal prune` deletes it."
    )
    return output.EXIT_OK


def _reviewers_keys() -> list[str]:
    """The names of their variables. Codex passes a server no others."""
    named = [r for r in reviewers.known(settings.load()).values() if r.has_own_endpoint]
    variables = (Codex().key_variable_of(r, codex_config.home()) for r in named)
    return list(filter(None, variables))


def _skills() -> list[tuple[Path, Path]]:
    sources = sorted(path.parent for path in (BUNDLE / "skills").glob("*/SKILL.md"))
    return [(source, Path.home() / ".agents/skills" / source.name) for source in sources]


def _is_our_skill(folder: Path) -> bool:
    with suppress(OSError):
        frontmatter = (folder / "SKILL.md").read_text("utf-8", "replace").partition("\n---")[0]
        return _OURS in map(str.strip, frontmatter.splitlines())
    return False


def _strings(server: Json | None, key: str) -> list[str]:
    return [item for item in dig(server, list, key) if isinstance(item, str)]


def _is_our_server(server: Json) -> bool:
    *program, last = [dig(server, str, "command"), *_strings(server, "args")]
    return last == "serve" and any(Path(word).name == "rebuttal" for word in program)


def _registered() -> Json | None:
    codex = Codex()
    if not codex.executable():
        raise RebuttalError("unavailable", f"codex is not on PATH. Run `{codex.install_command}`.")
    codex_config.home().mkdir(mode=0o700, parents=True, exist_ok=True)
    return dig(_ask("config/read", {}, "read"), dict, "config", "mcp_servers", _SERVER) or None


def _configure(server: Json | None) -> None:
    """Codex edits its own file, which keeps the user's comments and other settings."""
    edit = {
        "keyPath": f"mcp_servers.{_SERVER}",
        "value": server,
        "mergeStrategy": "upsert" if server else "replace",
    }
    _ask("config/value/write", edit, "change")


def _ask(method: str, parameters: Json, verb: str) -> Json:
    answers, complaint = Codex().call(Path("/"), 30, {method: parameters})
    if "result" not in answers.get(method, {}):
        cause = dig(answers, str, method, "error", "message") or complaint.strip() or "no answer"
        fix = "Run `codex mcp list` to see what is wrong with it."
        raise RebuttalError("install", f"Codex could not {verb} its config.toml ({cause}). {fix}")
    return dict(dig(answers, dict, method, "result"))
