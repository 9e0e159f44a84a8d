"""Which files are credentials, and how secrets inside other text are masked."""

from __future__ import annotations

import os
import re
from fnmatch import translate
from functools import cache
from pathlib import Path
from typing import Any

from rebuttal.paths import state_folder
from rebuttal.text import map_strings

MASK = "[masked]"

CREDENTIAL_FILES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"),
    *(".git-credentials", "credentials.json", ".credentials.json", "service-account*.json"),
    *("secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml", "*.tfstate"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"),
)
CREDENTIAL_FOLDERS = (".ssh", ".aws", ".gnupg")
_TEMPLATES = (".example", ".sample", ".template", ".dist")
_UNDER_HOME = (
    *CREDENTIAL_FOLDERS,
    *(".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".env", ".vault-token"),
    *(".kube", ".azure", ".docker/config.json", ".config/gh", ".config/gcloud"),
    *(".config/git/credentials", ".cargo/credentials.toml", "Library/Keychains"),
)

_TOKENS = r"""(?<![A-Za-z0-9_-])(?P<secret>
    sk-(?=[\w-]{0,200}\d|ant-|proj-)[\w-]{20,} | [sr]k_(?:live|test)_\w{16,} | whsec_\w{24,}
    | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{20,} | xox[abeprs]-[\w-]{10,}
    | A[KS]IA[0-9A-Z]{16}\b | AIza[\w-]{30,} | ya29\.[\w-]{20,} | SG\.[\w-]{16,}\.[\w-]{16,}
    | (?:npm|hf)_[A-Za-z0-9]{30,} | pypi-Ag[\w-]{30,} | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
)"""
_NAME = r"(?i:passw(?:or)?d|passphrase|secret|token|(?:api|access|secret|private|account)[_-]?key)"
_ASSIGNED = r"""["'\]]{0,2}(?::[ ]?(?:str|string|String))?[ \t]{0,40}(?:=>|:=|[:=])[ \t]{0,40}"""
_NAME_HINTS = ("pass", "secret", "token", "key")

# Each rule is a pattern with a `secret` group, after the words of which one must be in the text.
# The words spare most text most of the scans.
_RULES = (
    (
        (
            *("sk-", "k_live", "k_test", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_"),
            *(
                "glpat-",
                "xox",
                "akia",
                "asia",
                "aiza",
                "ya29",
                "sg.",
                "npm_",
                "hf_",
                "pypi-",
                "eyj",
            ),
        ),
        _TOKENS,
    ),
    (("://",), r"://[^\s:/@]{0,100}:(?P<secret>(?![$%{<\[])[^\s/@]{3,200})@"),
    (("hooks.slack",), r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})"),
    (
        ("bearer", "basic"),
        r"\b(?:Bearer|Basic)[ ](?P<secret>(?=[\w.~+/-]{0,200}[\d=])[\w.~+/=-]{16,})",
    ),
    # a line of a private key, in a hunk that starts below the key's header
    (
        ("\n",),
        r"""\n[ +-]?[ ]{0,20}(?P<secret>(?=[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?\r?\n)
        (?=\S*[G-Z])(?=\S*[g-z])(?=\S*\d)[A-Za-z0-9+/]+)""",
    ),
    # password = "a literal", but no placeholder
    (
        ("pass",),
        rf"""(?i:passw(?:or)?d|passphrase){_ASSIGNED}(["'])
        (?P<secret>(?![$%{{<\[ ])[^\n"']{{6,200}})\1""",
    ),
    # api_key = "a literal", but no plain word such as token = "identifier"
    (
        _NAME_HINTS,
        rf"""{_NAME}{_ASSIGNED}(["'])(?![A-Za-z_]{{1,19}}\1)
        (?P<secret>(?![$%{{<\[])[^\s"']{{8,2000}})\1""",
    ),
    # token: abc123def456, but no expression
    (
        _NAME_HINTS,
        rf"""{_NAME}{_ASSIGNED}(?P<secret>(?=[A-Za-z+/-]{{0,200}}\d)(?!\d+\b)
        [A-Za-z0-9+/][\w+/=!@\#-]{{9,2000}})(?=[\s;&"']|$)""",
    ),
    # DB_PASSWORD=anything, as shells and env files write it
    (
        _NAME_HINTS,
        r"""(?:PASSW(?:OR)?D|SECRET|TOKEN|_KEY)=
        (?P<secret>(?![$%{<\[/~])[^\s"'`(),]{6,2000})(?=[\s"'`]|$)""",
    ),
)
_PRIVATE_KEY = r"(?<=PRIVATE KEY)(?: BLOCK)?-----(?:[^-]|-(?!----)){1,20000}"
_KEY_LINES = (
    r"(?m)[A-Za-z0-9/][A-Za-z0-9+/=]{31,}|(?<=^[+ -])[\w+/=]{4,}(?=\r?$)|^[\w+/=]{4,}(?=\r?$)"
)


def mask(text: str) -> str:
    """Replace what looks like a secret. Lines keep their numbers, so quotations still check."""
    if "PRIVATE KEY" in text:
        text = re.sub(_PRIVATE_KEY, lambda block: re.sub(_KEY_LINES, MASK, block[0]), text)
    lowered = text.lower()
    for hints, pattern in _RULES:
        if any(hint in lowered for hint in hints):
            text = re.sub(pattern, _mask_group, text, flags=re.VERBOSE)
    return text


def _mask_group(match: re.Match[str]) -> str:
    start, end = match.span("secret")
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]


def mask_all(value: Any) -> Any:
    return map_strings(value, mask)


@cache
def _credential_names() -> re.Pattern[str]:
    return re.compile("|".join(map(translate, CREDENTIAL_FILES)))


def is_credential(path: str) -> bool:
    *folders, name = path.lower().split("/")
    if any(folder in CREDENTIAL_FOLDERS for folder in folders):
        return True
    return bool(_credential_names().match(name)) and not name.endswith(_TEMPLATES)


def private_paths(extra: list[Path]) -> list[Path]:
    """What exists on this machine that no model may read, with links resolved."""
    state = state_folder()
    # The parts are named too, for a project that lies inside the state folder.
    ours = [state, state / "sessions", *state.glob("rebuttal.db*")]
    paths = [*(Path.home() / name for name in _UNDER_HOME), *ours, *extra]
    return sorted({Path(os.path.realpath(path)) for path in paths if os.path.exists(path)})
