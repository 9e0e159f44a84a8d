"""Masks secrets in text, while leaving ordinary code readable for its reviewer."""

from __future__ import annotations

import re
from typing import Any

from rebuttal.text import map_strings

MASK = "[masked]"

_TOKENS = r"""(?<![A-Za-z0-9_-])(?P<secret>
    sk-(?=[\w-]{0,200}\d|ant-|proj-)[\w-]{20,} | [sr]k_(?:live|test)_\w{16,} | whsec_\w{24,}
    | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{20,} | xox[abeprs]-[\w-]{10,}
    | A[KS]IA[0-9A-Z]{16}\b | AIza[\w-]{30,} | ya29\.[\w-]{20,} | SG\.[\w-]{16,}\.[\w-]{16,}
    | (?:npm|hf)_[A-Za-z0-9]{30,} | pypi-Ag[\w-]{30,} | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
)"""
# A pattern with a `secret` group, after words of which one must be in the text. Most text has
# none of them, and is spared the scan.
_FORMS = {
    "sk- k_live k_test whsec_ ghp_ gho_ ghu_ ghs_ ghr_ _pat_ glpat- xox akia asia aiza ya29 sg. "
    "npm_ hf_ pypi- eyj": _TOKENS,
    "://": r"://[^\s:/@]{0,100}:(?P<secret>(?![$%{<\[]|\d+[?\#])[^\s/\"']{3,200})@",
    "hooks.slack": r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})",
    "bearer basic": r"\b(?:Bearer|Basic)[ ](?P<secret>(?=[\w.~+/-]{0,200}[\d=])[\w.~+/=-]{16,})",
}
_PRIVATE_KEY = r"(?:BEGIN[A-Z ]{0,20}PRIVATE KEY)(?: BLOCK)?-----(?:[^-]|-(?!----)){1,20000}"
_KEY_PIECE = r"(?m)[A-Za-z0-9/][A-Za-z0-9+/=]{31,}|(?:^|(?<=^[+ -]))[A-Za-z0-9+/=]{4,}(?=\r?$)"
# One line of a key, in a hunk that starts below the key's header.
_LONE_KEY_LINE = r"""\n[ +-]?[ ]{0,20}(?P<secret>(?=[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?\r?\n)
    (?=\S*[G-Z])(?=\S*[g-z])(?=\S*\d)[A-Za-z0-9+/]+)"""

_ASSIGNMENT = r"""(?i:pass|pwd|secret|token|key)[\w-]{0,20}(?P<end>\\?["'\]]{0,2})
    (?::[ ]?&?[A-Za-z\[\]]{1,20}(?=[ ]=)|[ ]string)?                      # a type
    (?P<sign>[ \t]{0,40}(?:=>|:=|={1,3}|:)[ \t]{0,40}|>|\r?\n[ +-]{1,40}value:[ ]|[ ]value=|,?[ ])
    (?:[bru]?(?P<quote>\\?["'`])(?P<quoted>(?![$%{<\[/~+),\s])[^\n"'`]{6,2000}?)(?P=quote)
    |(?![\w.-]{0,40}(?i:pass|pwd|secret|token|key)[\w-]{0,20}[ ]?[=:])    # the next assignment
    (?P<bare>(?![$%/~&*])[^\s,;"'`<>(){}\[\]\\]{6,2000}))"""
_PASSWORD_NAME = r"(?i)(?:passw(?:or)?d|passphrase|(?<![a-z])pwd|[_.-]pass)\d?$"
_KEY_NAME = (
    r"(?i)(?:secret|token|(?:api|access|secret|private|account|encryption|signing)[_-]?key)$"
)


def mask(text: str) -> str:
    """Replace what looks like a secret. Lines keep their numbers, so quotations still check."""
    if "PRIVATE KEY" in text:
        text = re.sub(_PRIVATE_KEY, lambda block: re.sub(_KEY_PIECE, MASK, block[0]), text)
    lowered = text.lower()
    forms = [form for hints, form in _FORMS.items() if any(h in lowered for h in hints.split())]
    for form in forms + [_LONE_KEY_LINE] * ("\n" in text):
        text = re.sub(form, lambda match: _without(match, "secret"), text, flags=re.VERBOSE)
    if any(hint in lowered for hint in ("pass", "pwd", "secret", "token", "key")):
        text = re.sub(_ASSIGNMENT, _assignment, text, flags=re.VERBOSE)
    return text


def mask_all(value: Any) -> Any:
    return map_strings(value, mask)


def _without(match: re.Match[str], group: str) -> str:
    start, end = match.span(group)
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]


def _assignment(match: re.Match[str]) -> str:
    group = "quoted" if match["quoted"] else "bare"
    if group == "bare" and match.string.startswith(("(", "[", "{"), match.end()):
        return match[0]  # a call or an index
    ahead = match.string[max(match.start() - 40, 0) : match.start("end")]
    name = re.split(r"[^\w.-]", ahead)[-1]
    is_secret = _is_secret(name, match[group], match["sign"], group == "quoted", ahead)
    return _without(match, group) if is_secret else match[0]


def _is_secret(name: str, value: str, sign: str, is_quoted: bool, ahead: str) -> bool:
    is_password = bool(re.search(_PASSWORD_NAME, name))
    is_named = is_password or bool(re.search(_KEY_NAME, name))  # sort_key and api_key_prod are not
    is_assigned = sign.strip() not in ("", ",", "==", "===")
    if not (is_named and is_assigned):  # either alone counts only with a long, random value
        return (is_named or is_assigned) and len(value) >= 16 and _is_random(value)
    if is_quoted and is_password:
        return not re.search(r"(?i)password\W| password", value)  # a label is no password
    if is_quoted:
        return len(value) >= 8 and not re.fullmatch(r"[A-Za-z_]{1,19}|.*\s.*", value)
    # Without quotes it may be a variable, so it must look like a secret or stand in a config file.
    if _is_random(value) or (is_password and re.search(r"\d[A-Za-z\d]", value)):
        return True
    is_setting = sign in ("=", ": ", ">") and (
        name.isupper() or ahead[: -len(name)].endswith((";", "<"))
    )
    return is_setting and not re.fullmatch(r"[A-Z_]+|[A-Za-z_]+(?:\.\w+)+|[Ss]tring", value)


def _is_random(value: str) -> bool:
    """Strewn with digits, or mostly not made of words."""
    if re.fullmatch(r"[A-Za-z]*(?:\d+[A-Za-z]+){3}[A-Za-z\d]*", value):
        return True
    in_words = sum(
        map(len, re.findall(r"[A-Z]?[a-z]{3,}|(?<![A-Za-z\d])[A-Z]{2,}(?![A-Za-z\d])", value))
    )
    has_letter = re.search("[A-Za-z]", value)
    return (
        len(value) >= 10 and bool(has_letter) and " " not in value and in_words < len(value) * 0.6
    )
