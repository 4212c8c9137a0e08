"""Reads and appends to JSON Lines files, which a crash or a full disk may have cut off."""

import contextlib
import io
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from common import when_free

_UNICODE_LINE_BREAKS = "\x85\u2028\u2029"


def read(path: Path) -> Iterator[dict[str, Any]]:
    """Yield every complete record. A line that is cut off, or still being written, is skipped."""
    with _open_or_empty(path) as file:
        for line in file:
            record = _parse(line)
            if record:
                yield record


class RecordsByKey:
    """Looks up an open file's records by the value of one field. Only their offsets are kept in memory."""

    def __init__(self, file: BinaryIO, key: str) -> None:
        self._file = file
        self._offsets: dict[str, list[int]] = {}
        offset = 0
        for line in file:
            record = _parse(line)
            if record:
                self._offsets.setdefault(str(record.get(key)), []).append(offset)
            offset += len(line)

    def values(self) -> list[str]:
        """Return the values that the field has, in the order in which they first appear."""
        return list(self._offsets)

    def records_with(self, value: str) -> list[dict[str, Any]]:
        """Return the records whose field has this value, in the order written."""
        records = []
        for offset in self._offsets.get(value, ()):
            self._file.seek(offset)
            record = _parse(self._file.readline())
            if record:
                records.append(record)
        return records


@contextlib.contextmanager
def open_by_key(path: Path, key: str) -> Iterator[RecordsByKey]:
    """Open a file in order to look its records up by the field `key`."""
    with _open_or_empty(path) as file:
        yield RecordsByKey(file, key)


def append(path: Path, record: dict[str, Any], durable: bool = False) -> None:
    """Add a record as a new line. With `durable`, wait until it is on the disk."""
    with when_free(path, lambda: path.open("a+b")) as file:
        _repair_last_line(file)
        file.write(encode(record) + b"\n")
        file.flush()
        if durable:
            os.fsync(file.fileno())


def encode(record: dict[str, Any], indent: int | None = None) -> bytes:
    """Return a record as UTF-8 JSON. Unicode line separators and lone surrogates are escaped."""
    text = json.dumps(record, ensure_ascii=False, indent=indent, default=str)
    for line_break in _UNICODE_LINE_BREAKS:
        text = text.replace(line_break, f"\\u{ord(line_break):04x}")
    return text.encode(errors="backslashreplace")


def _open_or_empty(path: Path) -> BinaryIO:
    """Open a file to read. One that does not exist reads as empty."""
    try:
        return when_free(path, lambda: path.open("rb"))
    except FileNotFoundError:
        return io.BytesIO()


def _repair_last_line(file: BinaryIO) -> None:
    """Add a missing line break at the end of the file, or drop the last line if it is incomplete."""
    size = file.seek(0, os.SEEK_END)
    if size == 0:
        return
    file.seek(-1, os.SEEK_END)
    if file.read(1) == b"\n":
        return
    file.seek(0)
    _, _, last_line = file.read().rpartition(b"\n")
    if _parse(last_line):
        file.write(b"\n")
    else:
        file.truncate(size - len(last_line))


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(line)
    except ValueError:
        return None
    if isinstance(record, dict):
        return record
    return None
