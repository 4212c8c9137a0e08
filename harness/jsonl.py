"""JSON files that survive being cut off by a crash or a full disk."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO


def read(path: Path) -> Iterator[dict[str, Any]]:
    """Every whole record. A line that is torn, or still being written, is passed over."""
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            if record := _parse(line):
                yield record


def append(path: Path, record: dict[str, Any], durable: bool = False) -> None:
    with path.open("a+b") as file:
        _mend(file)
        file.write(encode(record) + b"\n")
        file.flush()
        if durable:
            os.fsync(file.fileno())


def encode(record: dict[str, Any], indent: int | None = None) -> bytes:
    """Text stays greppable. What some readers take for a line break, and broken Unicode, are escaped."""
    text = json.dumps(record, ensure_ascii=False, indent=indent, default=str)
    for mark in "\x85\u2028\u2029":
        text = text.replace(mark, f"\\u{ord(mark):04x}")
    return text.encode(errors="backslashreplace")


def _mend(file: BinaryIO) -> None:
    """End the last line if it is whole, and drop it if it is torn."""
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
