"""Finds the keys and passwords that are written in an MCP server's entry, wherever in it they stand."""

import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote

from redaction import hide_secrets, is_placeholder

_FILLED_IN = "\0"  # stands for a ${VARIABLE}, whose value is not written in the entry
_DEFAULT = re.compile(r"\$\{[\w:]+?:-([^}]*)\}")
_VARIABLE = re.compile(r"\$\{[^}]*\}")

_SECRET_NAME = re.compile(
    r"(?i)(key|token|secret|password|passwd|authorization|cookie|(^|[\W_])(auth|bearer|pass|pat|pwd|sig))$"
)
_HARMLESS_NAME = re.compile(r"(?i)(cache|foreign|partition|primary|project|public|sort)[-_]?key$")
# Another flag, a path, a shell's variable, or a scheme with nothing after it.
_NOT_A_KEY = re.compile(r"[-~<]|\.{0,2}/[\w./-]+$|\$[A-Z_]+$|%\w+%$|Bearer$")
_SHORTEST_KEY = 6

_SCHEME = r"(?i:(?:bearer|basic|token)\s+)?"
# name=value, "name": "value", Name: Bearer value, and --name value. They may overlap, as in --env=KEY=value.
_NAMED_VALUE = re.compile(
    rf"""(?<![\w-])(?=(-[\w-]+(?=\s)|[\w-]+(?=["']?\s*[=:]))["']?[\s=:]+["']?{_SCHEME}([^\s"'&]+))"""
)
_LOGIN = re.compile(r"://([^\s/:@]*):?([^\s/]*)@")
_WEB_ADDRESS = re.compile(r"(?<!\+)https?://[^\s/?]+(\S*)")  # not git+https://, whose commit looks random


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
    switches = re.findall(r"(?=[a-z][A-Z]|[A-Z]{2}[a-z]|[A-Za-z]\d|\d[A-Za-z])", text)
    words = "".join(re.findall(r"[A-Za-z][a-z]{2,}", text))
    return len(text) >= 20 and len(switches) >= 6 and len(words) < 0.75 * len(text)


def _secrets(value: object, name: str) -> Iterator[str]:
    """Yield the secrets in JSON data that stands under this name, or after this flag."""
    if isinstance(value, dict):
        for field, item in value.items():
            yield from _secrets(item, field)
    elif isinstance(value, list):
        for before, item in pairwise(["", *value]):
            is_flag = isinstance(before, str) and re.fullmatch(r"-[\w-]+", before)
            yield from _secrets(item, before if is_flag else "")
    elif isinstance(value, str):
        text = _VARIABLE.sub(_FILLED_IN, _DEFAULT.sub(r"\1", value))
        named_values = [(name, re.sub(f"^{_SCHEME}", "", text)), *_NAMED_VALUE.findall(text)]
        yield from (written for label, written in named_values if _is_key(label, written))
        yield from _secrets_in_urls(text)


def _is_key(name: str, value: str) -> bool:
    if not _SECRET_NAME.search(name) or _HARMLESS_NAME.search(name):
        return False
    return len(value) >= _SHORTEST_KEY and not is_placeholder(value) and not _NOT_A_KEY.match(value)


def _secrets_in_urls(text: str) -> Iterator[str]:
    """Yield the secrets that no name points to: a login, or a random part of a path or a query."""
    for user, password in _LOGIN.findall(text):
        if password:
            yield password
        if len(user) >= 16 and not password:
            yield user
    for path_and_query in _WEB_ADDRESS.findall(text):
        yield from filter(looks_random, re.split(r"[/?&=#]", path_and_query))
