"""Finds the keys and passwords that are written in an MCP server's entry, wherever in it they stand."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from redaction import hide_secrets, is_placeholder

_FILLED_IN = "\0"  # stands for a ${VARIABLE}, whose value is not written in the entry
_VARIABLE_WITH_DEFAULT = re.compile(r"\$\{[\w:]+?:-([^}]*)\}")
_VARIABLE = re.compile(r"\$\{[^}]*\}")
_FLAG = re.compile(r"-[\w-]+")

# The ends of names that hold a secret. The short ones count only as a whole word.
_SECRET_NAME = re.compile(
    r"(?i)(key|token|secret|password|passwd|authorization|cookie|(^|[\W_])(auth|bearer|pass|pat|pwd|sig))$"
)
_HARMLESS_NAME = re.compile(r"(?i)(cache|foreign|partition|primary|project|public|sort)[-_]?key$")
# Another flag, a path, a shell's variable, or a scheme with nothing after it.
_NOT_A_KEY = re.compile(r"[-~<]|\.{0,2}/[\w./-]+$|\$[A-Z_]+$|%\w+%$|Bearer$")
_SHORTEST_KEY = 6
_SHORTEST_KEY_AS_USER_NAME = 16

_AUTH_SCHEME = r"(?i:(?:bearer|basic|token)\s+)?"
_NAMED_VALUE = re.compile(
    rf"""
    (?<![\w-])
    (?=                            # only looking ahead, since pairs can overlap, as in --env=KEY=value
        ( -[\w-]+(?=\s)            # the name: --name value
        | [\w-]+(?=["']?\s*[=:])   # or name=value, "name": "value", Name: Bearer value
        )
        ["']? [\s=:]+ ["']? {_AUTH_SCHEME}
        ([^\s"'&]+)                # the value
    )
    """,
    re.VERBOSE,
)
_LOGIN = re.compile(r"://([^\s/:@]*):?([^\s/]*)@")  # ://user:password@
_WEB_ADDRESS = re.compile(r"(?<!\+)https?://[^\s/?]+(\S*)")  # not git+https://, whose commit looks random

_CHARACTER_SWITCH = re.compile(r"(?=[a-z][A-Z]|[A-Z]{2}[a-z]|[A-Za-z]\d|\d[A-Za-z])")
_WORD = re.compile(r"[A-Za-z][a-z]{2,}")
_SHORTEST_RANDOM_TEXT = 20
_MIN_RANDOM_SWITCHES = 6
_MAX_SHARE_IN_WORDS = 0.75


def written_secrets(entry: object) -> set[str]:
    """Return the secrets in a server's entry, or in a whole file of them, given as JSON data.

    It looks in `env`, `headers`, `args`, and a URL's login, path and query. `${NAME}` is no secret, but the
    default in `${NAME:-default}` can be.
    """
    return {secret for secret in _secrets(entry, name="") if _FILLED_IN not in secret}


def hide_written_secrets(entry: object) -> None:
    """From now on, keep the secrets in a server's entry out of traces and messages."""
    for secret in written_secrets(entry):
        hide_secrets({"secret": secret})
        hide_secrets({"secret": unquote(secret)})


def looks_random(text: str) -> bool:
    """Whether text switches between capitals, small letters and digits more often than words do."""
    if len(text) < _SHORTEST_RANDOM_TEXT:
        return False
    switches = len(_CHARACTER_SWITCH.findall(text))
    chars_in_words = sum(len(word) for word in _WORD.findall(text))
    return switches >= _MIN_RANDOM_SWITCHES and chars_in_words < _MAX_SHARE_IN_WORDS * len(text)


def _secrets(value: object, name: str) -> Iterator[str]:
    """Yield the secrets in JSON data that stands under this name, or after this flag."""
    if isinstance(value, dict):
        for field, item in value.items():
            yield from _secrets(item, field)
    elif isinstance(value, list):
        yield from _secrets_in_arguments(value)
    elif isinstance(value, str):
        yield from _secrets_in_text(value, name)


def _secrets_in_arguments(arguments: list[object]) -> Iterator[str]:
    """Yield the secrets in a command's arguments, where a flag names the value that follows it."""
    flag = ""
    for argument in arguments:
        yield from _secrets(argument, flag)
        flag = ""
        if isinstance(argument, str) and _FLAG.fullmatch(argument):
            flag = argument


def _secrets_in_text(text: str, name: str) -> Iterator[str]:
    text = _VARIABLE_WITH_DEFAULT.sub(r"\1", text)
    text = _VARIABLE.sub(_FILLED_IN, text)

    without_scheme = re.sub(f"^{_AUTH_SCHEME}", "", text)
    if _is_key(name, without_scheme):
        yield without_scheme
    for inner_name, value in _NAMED_VALUE.findall(text):
        if _is_key(inner_name, value):
            yield value
    yield from _secrets_in_urls(text)


def _is_key(name: str, value: str) -> bool:
    if not _SECRET_NAME.search(name) or _HARMLESS_NAME.search(name):
        return False
    if len(value) < _SHORTEST_KEY:
        return False
    return not is_placeholder(value) and not _NOT_A_KEY.match(value)


def _secrets_in_urls(text: str) -> Iterator[str]:
    """Yield the secrets that no name points to: a login, or a random part of a path or a query."""
    for user, password in _LOGIN.findall(text):
        if password:
            yield password
        elif len(user) >= _SHORTEST_KEY_AS_USER_NAME:
            yield user
    for path_and_query in _WEB_ADDRESS.findall(text):
        for part in re.split(r"[/?&=#]", path_and_query):
            if looks_random(part):
                yield part
