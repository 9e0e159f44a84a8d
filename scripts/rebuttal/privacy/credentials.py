"""Which files and folders hold credentials."""

from __future__ import annotations

import os
import re
from fnmatch import translate
from pathlib import Path

from rebuttal.paths import state_folder

CREDENTIAL_FILES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"),
    *(".git-credentials", "credentials.json", ".credentials.json", "service-account*.json"),
    *("secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml", "*.tfstate"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"),
)
_CREDENTIAL_NAMES = re.compile("|".join(map(translate, CREDENTIAL_FILES)))
CREDENTIAL_FOLDERS = (".ssh", ".aws", ".gnupg")
# Templates, and source code such as .env.ts, which is masked like any other.
_HARMLESS_ENDINGS = (
    *(".example", ".sample", ".template", ".dist", ".md"),
    *(".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".py", ".rb", ".go", ".rs"),
)
_UNDER_HOME = (
    *CREDENTIAL_FOLDERS,
    *(".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".env", ".vault-token"),
    *(".kube", ".azure", ".docker/config.json", ".config/gh", ".config/gcloud"),
    *(
        ".config/git/credentials",
        ".cargo/credentials",
        ".cargo/credentials.toml",
        "Library/Keychains",
    ),
    ".brrainztools",
)


def is_credential(path: str) -> bool:
    *folders, name = path.lower().split("/")
    return any(folder in CREDENTIAL_FOLDERS for folder in folders) or is_credential_name(name)


def is_credential_name(name: str) -> bool:
    name = name.lower()
    return bool(_CREDENTIAL_NAMES.match(name)) and not name.endswith(_HARMLESS_ENDINGS)


def private_paths(extra: list[Path]) -> list[Path]:
    """What exists on this machine that no model may read, with links resolved."""
    home, state = Path.home(), state_folder()
    # The parts are named too, for a project that lies inside the state folder.
    ours = [state, state / "sessions", *state.glob("rebuttal.db*")]
    paths = [*(home / name for name in _UNDER_HOME), *ours, *extra]
    return sorted({Path(os.path.realpath(path)) for path in paths if os.path.exists(path)})
