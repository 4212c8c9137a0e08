"""Reads and appends to JSON Lines files, which a crash or a full disk may have cut off."""

import contextlib
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from common import when_free


def read(path: Path) -> Iterator[dict[str, Any]]:
    """Yield every complete record. A line that is cut off, or still being written, is skipped."""
    with contextlib.suppress(FileNotFoundError), when_free(path, lambda: path.open("rb")) as file:
        for line in file:
            if record := _parse(line):
                yield record


def grouped(path: Path, key: str) -> Iterator[list[dict[str, Any]]]:
    """Yield the records that share each value of `key`. Only one group is in memory at a time."""
    with contextlib.suppress(FileNotFoundError), when_free(path, lambda: path.open("rb")) as file:
        starts, start = defaultdict(list), 0
        for line in file:
            if record := _parse(line):
                starts[str(record.get(key))].append(start)
            start += len(line)
        for group in starts.values():
            lines = []
            for start in group:
                file.seek(start)
                lines.append(file.readline())
            yield list(filter(None, map(_parse, lines)))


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
    for mark in "\x85\u2028\u2029":
        text = text.replace(mark, f"\\u{ord(mark):04x}")
    return text.encode(errors="backslashreplace")


def _repair_last_line(file: BinaryIO) -> None:
    """Add a missing line break at the end of the file, or drop the last line if it is incomplete."""
    if not file.seek(0, os.SEEK_END):
        return
    file.seek(-1, os.SEEK_END)
    if file.read(1) != b"\n":
        file.seek(0)
        whole, newline, last = file.read().rpartition(b"\n")
        if _parse(last):
            file.write(b"\n")
        else:
            file.truncate(len(whole + newline))


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(line)
    except ValueError:
        return None
    return record if isinstance(record, dict) else None
