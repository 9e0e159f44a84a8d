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
from rebuttal.providers.codex.registration import SERVER
from rebuttal.text import dig
from rebuttal.tools import copied_skills


def install(_: object) -> int:
    _register_server()
    status = output.EXIT_OK
    for original in copied_skills.originals():
        if not _install_skill(original):
            status = output.EXIT_NO
    output.say("Restart Codex, then try: $review")
    return status


def uninstall(_: object) -> int:
    for original in copied_skills.originals():
        for copy in _copies_of(original):
            _remove_skill(original, copy)
    existing = _registered()
    if existing is not None and _is_our_server(existing):
        _configure(None)
        output.say(f"Removed the {SERVER} server")
    output.say(
        "Rebuttal is not installed in Codex. Your history is kept; `rebuttal prune` deletes it."
    )
    return output.EXIT_OK


def _copies_of(original: Path) -> list[Path]:
    """Our skill in either of Codex's folders. One folder may be a link to the other."""
    folders = {folder.resolve(): folder for folder in copied_skills.codex_folders()}
    places = [folder / original.name for folder in folders.values()]
    return [place for place in places if copied_skills.is_ours(place)]


def _install_skill(original: Path) -> bool:
    """Update the skill where it lies, since Codex would list a second copy too. True if done."""
    usual = copied_skills.codex_folders()[0] / original.name
    targets = _copies_of(original) or [usual]
    if len(targets) > 1:
        output.note(f"Codex lists this skill twice. Remove {targets[0]} or {targets[1]}.")
    is_done = True
    for target in targets:
        if target.is_symlink() or (target.exists() and not copied_skills.is_ours(target)):
            output.note(
                f"Left {target} alone: Rebuttal did not put it there. Move it to install ours."
            )
            is_done = False
        else:
            _copy_skill(original, target)
    return is_done


def _copy_skill(original: Path, target: Path) -> None:
    # Modes are not copied: the originals may be read-only, and a later update must overwrite them.
    shutil.copytree(original, target, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for script in original.glob("scripts/*"):
        (target / script.relative_to(original)).chmod(0o755)
    output.say(f"Copied {target}")


def _remove_skill(original: Path, copy: Path) -> None:
    if copy.is_symlink():
        output.note(f"Left the link {copy} alone: Rebuttal did not put it there.")
        return
    # Only our files go, deepest first. A folder stays if the user has added to it.
    for path in sorted([*original.rglob("*"), original], reverse=True):
        copied = copy / path.relative_to(original)
        with suppress(OSError):
            if path.is_dir():
                copied.rmdir()
            else:
                copied.unlink()
    output.say(f"Removed {copy}")


def _register_server() -> None:
    existing = _registered()
    if existing is not None and not _is_our_server(existing):
        raise RebuttalError(
            "install",
            f"Codex has another MCP server named {SERVER}. Rename it, or run "
            f"`codex mcp remove {SERVER}`. Nothing was changed.",
        )
    manifest = json.loads((BUNDLE / ".codex-plugin/plugin.json").read_bytes())
    server = manifest["mcpServers"][SERVER]
    del server["cwd"]  # It means the plugin's folder, and there is no plugin here.
    variables = [*server["env_vars"], *_strings(existing, "env_vars"), *_reviewers_keys()]
    server["env_vars"] = list(dict.fromkeys(variables))
    _configure({**server, "command": sys.executable, "args": [str(PACKAGE), "serve"]})
    output.say(f"Registered the {SERVER} server in {codex_config.home() / 'config.toml'}")


def _reviewers_keys() -> list[str]:
    """The variables that hold named reviewers' keys. Codex passes on only those that are listed."""
    named = [r for r in reviewers.known(settings.load()).values() if r.has_own_endpoint]
    variables = [Codex().key_variable_of(reviewer, codex_config.home()) for reviewer in named]
    return [variable for variable in variables if variable]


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
    return dig(_ask("config/read", {}, "read"), dict, "config", "mcp_servers", SERVER) or None


def _configure(server: Json | None) -> None:
    """Codex edits its own file, which keeps the user's comments and other settings."""
    edit = {
        "keyPath": f"mcp_servers.{SERVER}",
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
