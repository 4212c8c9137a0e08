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
        self._marks = sorted(marks.items(), key=lambda pair: len(pair[0]), reverse=True)

    def text(self, text: str) -> str:
        """Return the text with `[secret]` in place of each secret."""
        if len(text) < _SHORTEST_SECRET:  # as most of a large table's cells are
            return text
        for spelling, mark in self._marks:
            text = text.replace(spelling, mark)
        return text

    def content(self, content: bytes) -> bytes:
        """Return a file's bytes without the secrets. The length is kept, as binary formats count on it."""
        for spelling, mark in self._marks:
            for encoding in _FILE_ENCODINGS:
                found = spelling.encode(encoding, "replace")
                padded = mark.ljust(len(found), "*").encode(encoding)
                content = content.replace(found, padded[: len(found)])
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
        value = values.get(name) if _SECRET_NAME.search(name) else None
        if isinstance(value, str):
            secrets.append(value.removeprefix("Bearer "))
    return [secret for secret in secrets if not is_placeholder(secret)]


def is_placeholder(key: str) -> bool:
    """Whether a key is one lower-case word, which is what people give to a server that needs none."""
    return bool(_PLACEHOLDER.fullmatch(key))


@functools.lru_cache(maxsize=256)
def _marks_by_spelling(secret: str) -> dict[str, str]:
    """Return the secret as typed and as a URL, JSON or base64 spells it, each with what takes its place."""
    data = secret.encode(errors="replace")
    marks = dict.fromkeys((secret, quote(data, safe=""), json.dumps(secret)[1:-1]), MARK)
    if len(data) >= _SHORTEST_IN_BASE64:
        # Base64 writes three bytes at a time, so the spelling depends on how many bytes come before.
        for skipped in range(3):
            length = (len(data) - skipped) // 3 * 3
            spelling = base64.b64encode(data[skipped : skipped + length]).decode()
            marks[spelling] = base64.b64encode(MARK.ljust(length, "*").encode()).decode()  # it still decodes
    return marks
