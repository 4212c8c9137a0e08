"""Finds the user's keys and passwords in text and in files, and takes them out."""

import base64
import functools
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

MARK = "[secret]"

_SHORTEST_SECRET = 8  # anything shorter is a placeholder, and hiding it would garble ordinary text
_SHORTEST_IN_BASE64 = 16  # up to four characters at its ends are not compared
_BASE64_GROUP_BYTES = 3
_PLACEHOLDER = re.compile("[a-z]{1,12}")  # such as "anything", for a server that needs no key
_SECRET_NAME = re.compile(r"(?i)(key|token|secret|password|authorization)$")
_FILE_ENCODINGS = ("utf-8", "utf-16-le")  # the second also finds big-endian text, one byte along

_registered: set[str] = set()


class Redactor:
    """Hides some secrets, and all those given to `hide_secrets`, however a request would spell them."""

    def __init__(self, secrets: Iterable[str]) -> None:
        marks: dict[str, str] = {}
        for secret in (*secrets, *_registered):
            if len(secret) >= _SHORTEST_SECRET:
                marks |= _marks_by_spelling(secret)
        # One secret can hold another, as `user:password` does, so the longer goes first.
        longest_first = sorted(marks, key=len, reverse=True)
        self._marks = {spelling: marks[spelling] for spelling in longest_first}

    def text(self, text: str) -> str:
        """Return the text with `[secret]` in place of each secret."""
        if len(text) < _SHORTEST_SECRET:  # as most of a large table's cells are
            return text
        for spelling, mark in self._marks.items():
            text = text.replace(spelling, mark)
        return text

    def content(self, content: bytes) -> bytes:
        """Return a file's bytes without the secrets. The length is kept, as binary formats count on it."""
        for spelling, mark in self._marks.items():
            for encoding in _FILE_ENCODINGS:
                secret = spelling.encode(encoding, "replace")
                padded_mark = mark.ljust(len(secret), "*").encode(encoding)
                content = content.replace(secret, padded_mark[: len(secret)])
        return content

    def json(self, value: Any) -> Any:
        """Return text, or lists and dicts of it, as JSON-ready data without the secrets."""
        if isinstance(value, dict):
            return {self.json(key): self.json(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.json(item) for item in value]
        if value is None or isinstance(value, int | float):
            return value
        return self.text(str(value))

    def finds(self, content: bytes) -> bool:
        """Whether the bytes hold a secret."""
        return self.content(content) != content


def hide_secrets(values: Mapping[str, object]) -> None:
    """From now on, also hide those of the values whose names say that they are a key or a password."""
    _registered.update(secrets_in(values))


def secrets_in(values: Mapping[str, object]) -> list[str]:
    """Return those of the values whose names say that they are a key or a password."""
    secrets = []
    for name in list(values):  # another thread may be changing os.environ
        if not _SECRET_NAME.search(name):
            continue
        value = values.get(name)
        if isinstance(value, str):
            secret = value.removeprefix("Bearer ")
            if not is_placeholder(secret):
                secrets.append(secret)
    return secrets


def is_placeholder(key: str) -> bool:
    """Whether a key is one lower-case word, which is what people give to a server that needs none."""
    return bool(_PLACEHOLDER.fullmatch(key))


@functools.lru_cache(maxsize=256)
def _marks_by_spelling(secret: str) -> dict[str, str]:
    """Return the secret as typed and as a URL, JSON or base64 spells it, each with what takes its place."""
    content = secret.encode(errors="replace")
    in_url = quote(content, safe="")
    in_json = json.dumps(secret)[1:-1]  # without the quotes
    marks = {secret: MARK, in_url: MARK, in_json: MARK}
    if len(content) >= _SHORTEST_IN_BASE64:
        marks |= _marks_in_base64(content)
    return marks


def _marks_in_base64(secret: bytes) -> dict[str, str]:
    """Return the secret's spellings in base64, each with a mark of its length, so the whole still decodes.

    Base64 writes bytes in groups of three, so the spelling depends on how many bytes come before.
    """
    marks = {}
    for skipped in range(_BASE64_GROUP_BYTES):
        rest = secret[skipped:]
        length = len(rest) - len(rest) % _BASE64_GROUP_BYTES
        spelling = base64.b64encode(rest[:length]).decode()
        padded_mark = MARK.ljust(length, "*").encode()
        marks[spelling] = base64.b64encode(padded_mark).decode()
    return marks
