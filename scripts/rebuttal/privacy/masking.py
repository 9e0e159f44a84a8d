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
_URL_PASSWORD = r"""://[^\s:/@]{0,100}:(?P<secret>
    (?![$%{<]|\d+[?\#]|pass(?:word)?@)  # no variable, port or placeholder
    [^\s/\"'\[]{3,200}
)(?=@)"""
_SLACK_HOOK = r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})"
_AUTHORIZATION = r"\b(?:Bearer|Basic)[ ](?P<secret>(?=[\w.~+/-]{0,200}[\d=])[\w.~+/=-]{16,})"
_PRIVATE_KEY = r"(?:BEGIN[A-Z ]{0,20}PRIVATE KEY)(?: BLOCK)?-----(?:[^-]|-(?!----)){1,20000}"
_KEY_PIECE = r"""(?mx)
    (?<!\\)[A-Za-z0-9/][A-Za-z0-9+/=]{31,}          # a long run of base64
    | (?:^|(?<=^[+ -]))[A-Za-z0-9+/=]{4,}(?=\r?$)   # a short one that fills its line, in a diff too
"""
# One line of a key, in a hunk that starts below the key's header.
_LONE_KEY_LINE = r"""\n[ +-]?[ ]{0,20}(?P<secret>
    (?=[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?\r?\n)  # 64 characters in PEM, and 70 in OpenSSH
    (?=\S*[G-Z])(?=\S*[g-z])(?=\S*\d)                # mixed, unlike a hexadecimal digest
    [A-Za-z0-9+/]+
)"""
# Each has a `secret` group, at its end.
_FORMS = (_TOKENS, _URL_PASSWORD, _SLACK_HOOK, _AUTHORIZATION, _LONE_KEY_LINE)

# A value that is given to a name which might be a secret's. `_is_secret` has the last word.
_ASSIGNMENT = r"""(?x)
    (?i:pass|pwd|secret|token|key)[\w-]{0,20}               # the end of the name
    (?P<end>\\?["'\]]{0,2})                                 # its closing quote or bracket
    (?::[ ]?&?\w[A-Za-z\[\]]{1,20}(?=[ ]=)|[ ]string)?      # a type
    (?P<sign>
        [ \t]{0,40}(?:=>|:=|={1,3}|:)[ \t]{0,40}
        | >                                                 # <password>…
        | \r?\n[ +-]{1,40}value:[ ]                         # YAML's name and value, on two lines
        | [ ]value=                                         # XML's name and value
        | ,?[ ]                                             # the next argument
    )
    (?:[bru]?(?P<quote>\\?["'`]))?
    (?![$%{<\[/~+),\s])                                     # no variable, placeholder or path
    (?P<secret>(?(quote)
        [^\n"'`]{6,2000}?(?=(?P=quote))
    |
        (?![&*]|[\w.-]{0,40}(?i:pass|pwd|secret|token|key)[\w-]{0,20}[ ]?[=:])  # no new assignment
        [^\s,;"'`<>(){}\[\]\\]{6,2000}
        (?![^\s,;"'`<>)}\]\\])                              # no call, no index
    ))
"""
_PASSWORD_NAME = re.compile(
    r"(?i:passw(?:or)?d|passphrase|(?<![a-z])pwd|[_.-]pass|secret(?:_?key)?)\d?$"
)
_KEY_NAME = re.compile(
    r"(?i:token|(?:api|access|secret|private|account|encryption|signing)[_-]?key)$"
)
_MASKED_OR_A_PROMPT = re.compile(r"(?i)\[masked| password|password[ :]")
_KEY_CHARACTERS = re.compile(r"(?![\d_]+$)[\w+/=.-]{8,}")  # but not a mere number
_RANDOM_CHARACTERS = re.compile(r"(?!0x\w{,19}$)[\w+/=.:&-]{16,}")  # but not a hexadecimal number
# A change between digits, small letters and capitals that neither starts nor ends a word.
_JUMP = re.compile(
    r"(?:\d(?=[A-Za-z])|[a-z](?=[A-Z]))(?![A-Z][a-z]{2})|(?<![A-Za-z][a-z])[A-Za-z](?=\d)"
)

# A file that is neither configuration nor prose is taken for source code.
_CONFIGURATION_FILE = re.compile(
    r"""(?ix)(?:^|[/.])
    (?:ya?ml|properties|ini|cfg|co?nf|config|xml|env|(?:ba|z)?sh|service
        |(?:docker|make)file(?:\.\w+)?)
    (?:\.(?:example|sample|template|dist|j2))?$"""
)
_PROSE_FILE = re.compile(r"(?i)(?:^|/)\.?[^./]*$|\.(?:md|rst|txt|log|html|diff|patch)$")
_SETTING_IN_A_STRING = re.compile(
    r"""(?x)(?:
        ["';](?:Password|Pwd)   # in a connection string
        | ["'][A-Z_]+           # an environment variable
        | --[\w-]+              # a flag
    )=$"""
)
_SETTING_IN_PROSE = re.compile(r"(?:[A-Z]{3}(?:=|: )|<\w+>)$")  # TOKEN=, TOKEN: or <token>
# Code that is quoted in prose. It is matched with the two characters before the value.
_CODE = re.compile(
    r"""(?x)
    =[ ]\w+                                             # a variable
    | :[ ](?:string|(?:[A-Z][a-z]+\d*)*[A-Z][a-z]+)     # a type
    | ..(?:
        [A-Z_]+                                         # a constant
        | [a-z][a-z\d]*(?:[A-Z][a-z]{2,}\d*)+           # a name in camel case
        | \w+(?:\.[^\W\d]\w*)+                          # an attribute
    )"""
)


def mask(text: str, name: str = "", *, spare_words: bool = False) -> str:
    """Mask the file `name`, a diff of it, or any text. Lines keep their numbers, for quotations.

    `spare_words` leaves a value that only its name gives away, such as a script's made-up password.
    """

    def masked_if_secret(match: re.Match[str]) -> str:
        return _masked(match) if _is_secret(match, name, spare_words) else match[0]

    given = text
    text = re.sub(_PRIVATE_KEY, lambda block: re.sub(_KEY_PIECE, MASK, block[0]), text)
    for form in _FORMS:
        text = re.sub(form, _masked, text, flags=re.ASCII | re.VERBOSE)
    text = re.sub(_ASSIGNMENT, masked_if_secret, text)
    if text == given:
        return text
    # Masking one secret can make another recognisable, so the text is read again.
    return mask(text, name, spare_words=spare_words)


def _masked(match: re.Match[str]) -> str:
    return match.string[match.start() : match.start("secret")] + MASK


def _is_secret(match: re.Match[str], path: str, spare_words: bool) -> bool:
    """Whether the value of an `_ASSIGNMENT` is a secret, by its name or by its looks."""
    value, is_quoted = match["secret"], bool(match["quote"])
    up_to_name = match.string[max(match.start() - 40, 0) : match.start("end")]
    is_literal = is_quoted or _is_setting(up_to_name + match["end"] + match["sign"], value, path)
    if not is_literal and len(value) < 16:  # In source code, this is a variable.
        return False
    name = re.split(r"[^\w.-]", up_to_name)[-1]
    if _is_label(value, name):
        return False

    is_assigned = match["sign"].strip() not in ("", ",", "==", "===")
    names_a_password = bool(_PASSWORD_NAME.search(name))
    names_a_key = bool(_KEY_NAME.search(name))
    if is_assigned and is_literal and not spare_words:
        if names_a_password:
            return True
        if names_a_key and _looks_like_a_key(value, is_quoted):
            return True
    # What is long and random is no code: it stands in a string or a comment, quoted or not.
    return (names_a_password or names_a_key or is_assigned) and _looks_random(value)


def _is_label(value: str, name: str) -> bool:
    """As in NEW_PASSWORD = "newPassword", or in a prompt to enter one."""
    return _letters(value) in _letters(name) or bool(_MASKED_OR_A_PROMPT.search(value))


def _letters(text: str) -> str:
    return re.sub(r"^x-|[\W_]", "", text.lower())


def _looks_like_a_key(value: str, is_quoted: bool) -> bool:
    """People choose words for a password. As a token or key, words name a header or a field."""
    if is_quoted and not re.search(r"\d", value):
        return False
    return bool(_KEY_CHARACTERS.fullmatch(value))


def _looks_random(value: str) -> bool:
    return len(_JUMP.findall(value)) > 2 and bool(_RANDOM_CHARACTERS.fullmatch(value))


def _is_setting(before: str, value: str, path: str) -> bool:
    """Whether a value without quotes is a literal: in configuration, or where it reads like it."""
    if _CONFIGURATION_FILE.search(path) or _SETTING_IN_A_STRING.search(before):
        return True
    if not _PROSE_FILE.search(path) or _CODE.fullmatch(before[-2:] + value):
        return False
    has_inner_digit = re.search(r"\d[^\W_]", value)
    return bool(_SETTING_IN_PROSE.search(before) or has_inner_digit)
