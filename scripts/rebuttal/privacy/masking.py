"""Masks secrets: what has a vendor's form, and a literal that is given to a secret's name."""

from __future__ import annotations

import re

MASK = "[masked]"
CHANGED = "[masked, changed]"  # in a patch, where the masked value is all that differs

_TOKENS = r"""(?<![A-Za-z0-9_-])(?P<secret>
    sk-(?=[\w-]{0,200}\d|ant-|proj-)[\w-]{20,} | [sr]k_(?:live|test)_\w{16,} | whsec_\w{24,}
    | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{20,} | xox[abeprs]-[\w-]{10,}
    | A[KS]IA[0-9A-Z]{16}\b | AIza[\w-]{30,} | ya29\.[\w-]{20,} | SG\.[\w-]{16,}\.[\w-]{16,}
    | (?:npm|hf)_[A-Za-z0-9]{30,} | pypi-Ag[\w-]{30,} | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
)"""
_URL_PASSWORD = (
    r"://[^\s:/@]{0,100}:(?P<secret>(?![$%{<]|\d+[?\#]|pass(?:word)?@)[^\s/\"'\[]{3,200})(?=@)"
)
_SLACK_HOOK = r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})"
_AUTHORIZATION = r"\b(?:Bearer|Basic)[ ](?P<secret>(?=[\w.~+/-]{0,200}[\d=])[\w.~+/=-]{16,})"
_PRIVATE_KEY = r"(?:BEGIN[A-Z ]{0,20}PRIVATE KEY)(?: BLOCK)?-----(?:[^-]|-(?!----)){1,20000}"
_KEY_PIECE = (
    r"(?m)(?<!\\)[A-Za-z0-9/][A-Za-z0-9+/=]{31,}|(?:^|(?<=^[+ -]))[A-Za-z0-9+/=]{4,}(?=\r?$)"
)
# One line of a key, in a hunk that starts below the key's header.
_LONE_KEY_LINE = r"""\n[ +-]?[ ]{0,20}(?P<secret>(?=[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?\r?\n)
    (?=\S*[G-Z])(?=\S*[g-z])(?=\S*\d)[A-Za-z0-9+/]+)"""
# Each has a `secret` group, at its end.
_FORMS = (_TOKENS, _URL_PASSWORD, _SLACK_HOOK, _AUTHORIZATION, _LONE_KEY_LINE)

_ASSIGNMENT = r"""(?x)(?i:pass|pwd|secret|token|key)[\w-]{0,20}(?P<end>\\?["'\]]{0,2})
    (?::[ ]?&?\w[A-Za-z\[\]]{1,20}(?=[ ]=)|[ ]string)?                    # a type
    (?P<sign>[ \t]{0,40}(?:=>|:=|={1,3}|:)[ \t]{0,40}|>|\r?\n[ +-]{1,40}value:[ ]|[ ]value=|,?[ ])
    (?:[bru]?(?P<quote>\\?["'`]))?(?![$%{<\[/~+),\s])
    (?P<secret>(?(quote)[^\n"'`]{6,2000}?(?=(?P=quote))
    |(?![&*]|[\w.-]{0,40}(?i:pass|pwd|secret|token|key)[\w-]{0,20}[ ]?[=:])  # the next assignment
    [^\s,;"'`<>(){}\[\]\\]{6,2000}(?![^\s,;"'`<>)}\]\\])))                # no call, no index"""
_PASSWORD = r"(?i:passw(?:or)?d|passphrase|(?<![a-z])pwd|[_.-]pass|secret(?:_?key)?)\d?$"
_KEY = r"(?i:token|(?:api|access|secret|private|account|encryption|signing)[_-]?key)$"
# A change between digits, small letters and capitals that neither starts nor ends a word.
_JUMP = r"(?:\d(?=[A-Za-z])|[a-z](?=[A-Z]))(?![A-Z][a-z]{2})|(?<![A-Za-z][a-z])[A-Za-z](?=\d)"
_CONFIGURATION = r"""(?ix)(?:^|[/.])(?:ya?ml|properties|ini|cfg|co?nf|config|xml|env|(?:ba|z)?sh
    |service|(?:docker|make)file(?:\.\w+)?)(?:\.(?:example|sample|template|dist|j2))?$"""
_PROSE = r"(?i)(?:^|/)\.?[^./]*$|\.(?:md|rst|txt|log|html|diff|patch)$"  # all else is source code
# In prose, with the two characters before it: a variable, a type, a constant or an attribute.
_CODE = r"""(?x)=[ ]\w+ | :[ ](?:string|(?:[A-Z][a-z]+\d*)*[A-Z][a-z]+)
    | ..(?:[A-Z_]+ | [a-z][a-z\d]*(?:[A-Z][a-z]{2,}\d*)+ | \w+(?:\.[^\W\d]\w*)+)"""


def mask(text: str, name: str = "", *, spare_words: bool = False) -> str:
    """Mask the file `name`, a diff of it, or any text. Lines keep their numbers, for quotations.

    `spare_words` leaves a value that only its name gives away, such as a script's made-up password.
    """
    given = text
    text = re.sub(_PRIVATE_KEY, lambda block: re.sub(_KEY_PIECE, MASK, block[0]), text)
    for form in _FORMS:
        text = re.sub(f"(?ax){form}", _masked, text)
    text = re.sub(
        _ASSIGNMENT, lambda m: _masked(m) if _is_secret(m, name, spare_words) else m[0], text
    )
    # One mask can lay another secret bare.
    return text if text == given else mask(text, name, spare_words=spare_words)


def _masked(match: re.Match[str]) -> str:
    return match.string[match.start() : match.start("secret")] + MASK


def _is_secret(match: re.Match[str], path: str, spare_words: bool) -> bool:
    value, ahead = match["secret"], match.string[max(match.start() - 40, 0) : match.start("end")]
    is_literal = match["quote"] or _is_setting(ahead + match["end"] + match["sign"], value, path)
    if not is_literal and len(value) < 16:  # as in most of source code
        return False
    name = re.split(r"[^\w.-]", ahead)[-1]
    letters, known = (re.sub(r"^x-|[\W_]", "", text.lower()) for text in (value, name))
    if letters in known or re.search(r"(?i)\[masked| password|password[ :]", value):
        return False  # a label, such as NEW_PASSWORD = "newPassword"
    is_password, is_named = re.search(_PASSWORD, name), re.search(f"{_KEY}|{_PASSWORD}", name)
    is_assigned = match["sign"].strip() not in ("", ",", "==", "===")
    # People choose words for a password. As a token or key, words name a header or a field.
    is_key = re.fullmatch(r"(?![\d_]+$)[\w+/=.-]{8,}", value)
    is_words = match["quote"] and not re.search(r"\d", value)
    is_given_away = is_named and is_assigned and is_literal and not spare_words
    if is_given_away and (is_password or (is_key and not is_words)):
        return True
    # What is long and random is no code: it stands in a string or a comment, quoted or not.
    jumps = re.findall(_JUMP, value)
    is_random = len(jumps) > 2 and re.fullmatch(r"(?!0x\w{,19}$)[\w+/=.:&-]{16,}", value)
    return bool((is_named or is_assigned) and is_random)


def _is_setting(ahead: str, value: str, path: str) -> bool:
    """Whether a value without quotes is a literal: in configuration, or where it reads like it."""
    in_string = r"""(?:["';](?:Password|Pwd)|["'][A-Z_]+|--[\w-]+)=$"""
    if re.search(_CONFIGURATION, path) or re.search(in_string, ahead):
        return True
    if not re.search(_PROSE, path):
        return False
    is_plain = re.search(r"(?:[A-Z]{3}(?:=|: )|<\w+>)$", ahead) or re.search(r"\d[^\W_]", value)
    return bool(is_plain and not re.fullmatch(_CODE, ahead[-2:] + value))
