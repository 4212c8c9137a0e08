"""The records of a JSONL, CSV or Parquet file, each with its place, whichever way the file was saved."""

import csv
import io
import json
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from settings import UserError
from tools.files.text import decode, is_binary

MAX_FILE_MB = 500
_BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff]+|(?:#|//).*)*")
_NO_SEPARATOR = "\0"
_MOST_TITLE_ROWS = 50


class Record(NamedTuple):
    place: str
    raw: dict[str, Any]
    literal: dict[str, Any]
    """The same, with numbers as they were written: 3.50 stays 3.50."""


def read(path: Path, is_header: Callable[[list[str]], bool]) -> Iterator[Record]:
    """The content decides the format. A UserError here starts with the place of the problem."""
    if path.stat().st_size > MAX_FILE_MB * 2**20:
        raise UserError(f"it is over {MAX_FILE_MB} MB. Split it.")
    data = path.read_bytes()
    if data.startswith(b"PAR1"):
        return _parquet(data)
    text, doubt = decode(data)
    if data.startswith((b"PK\x03\x04", b"\x1f\x8b")) or is_binary(text[:4096]):
        raise UserError("it is not JSONL, CSV or Parquet. Unpack it, or save it as one of those.")
    if doubt:
        logging.getLogger(__name__).warning("%s: %s Save it as UTF-8 to be sure.", path, doubt.strip("[]"))
    text = re.sub(r"(?s)\A```\w*(\n.*\n)```\s*\Z", r"\1", text)
    starts_as_json = text.startswith(("{", "["), _skip(text, 0))
    return _json(text) if starts_as_json or "json" in path.suffix.lower() else _csv(text, is_header)


def _parquet(data: bytes) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    try:
        rows = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data)).read(use_threads=False).to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"it is damaged Parquet ({error}). Save or download it again.") from None
    for number, row in enumerate(rows, 1):
        yield Record(f"row {number}", row, row)


def _json(text: str) -> Iterator[Record]:
    """One object after another, on a line each or on several; or a list of them, bare or under one key."""
    typed = json.JSONDecoder(strict=False)
    literal = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
    start, line, counted = _skip(text, 0), 1, 0
    while start < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            (value, end), (written, _) = typed.raw_decode(text, start), literal.raw_decode(text, start)
        except json.JSONDecodeError as error:
            where = f" at line {error.lineno}" if error.lineno != line else ""
            raise UserError(
                f"line {line} is not valid JSON ({error.msg}{where}). Fix or delete it."
            ) from None
        except (RecursionError, ValueError):
            raise UserError(f"line {line} nests too deeply, or has too long a number. Delete it.") from None
        if isinstance(value, dict) and not any(key.strip().lower() == "question" for key in value):
            lists = [key for key, inner in value.items() if inner and isinstance(inner, list)]
            if len(lists) == 1 and isinstance(value[lists[0]][0], dict):
                value, written = value[lists[0]], written[lists[0]]
        listed = isinstance(value, list)
        for number, pair in enumerate(zip(value, written, strict=True) if listed else [(value, written)], 1):
            place = f"item {number} of the list at line {line}" if listed else f"line {line}"
            if not isinstance(pair[0], dict):
                raise UserError(f'{place} is not an object. Write it as {{"question": "..."}}.')
            yield Record(place, *pair)
        start = _skip(text, end)


def _skip(text: str, start: int) -> int:
    between = _BETWEEN_VALUES.match(text, start)
    return between.end() if between else start


def _csv(text: str, is_header: Callable[[list[str]], bool]) -> Iterator[Record]:
    """Finding the header settles the separator and the quotes, and passes over any title rows."""
    lines = text.split("\n")
    headers = [
        (-len(cells), number, order, separator, quote, cells)
        for number, line in enumerate(lines[:_MOST_TITLE_ROWS])
        for order, separator in enumerate((_NO_SEPARATOR, ",", ";", "\t", "|"))
        for quote in "\"'"
        if is_header(cells := next(_reader(line[:10_000], separator, quote, strict=False), list[str]()))
    ]
    if not headers:
        raise UserError("it has no column named question. Name the columns in its first row.")
    _, skipped, _, separator, quote, header = min(headers)
    header, body = [name.strip() for name in header], "\n".join(lines[skipped + 1 :])
    try:
        rows = list(_rows(_reader(body, separator, quote), skipped + 1))
    except UserError:
        if f"\\{quote}" not in body:
            raise
        rows = list(_rows(_reader(body, separator, quote, escapechar="\\"), skipped + 1))
    for line, cells in rows:
        filled = [cell for cell in cells if cell.strip()]
        comment = len(cells) == 1 < len(header) and cells[0].startswith("#")
        if not filled or comment or [cell.strip(" \ufeff") for cell in cells] == header:
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            raise UserError(
                f"line {line} has {len(cells)} cells, but the header has {len(header)}. "
                f"Put quotes around any cell that holds {separator!r}."
            )
        row = {name: cell for name, cell in zip(header, cells, strict=False) if name}
        yield Record(f"line {line}", row, row)


def _reader(text: str, separator: str, quote: str, strict: bool = True, **options: Any) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    return csv.reader(
        io.StringIO(text),
        delimiter=separator,
        quotechar=quote,
        skipinitialspace=True,
        strict=strict,
        **options,
    )


def _rows(reader: Any, lines_before: int) -> Iterator[tuple[int, list[str]]]:
    line = lines_before + 1
    try:
        for cells in reader:
            yield line, cells
            line = lines_before + reader.line_num + 1
    except csv.Error:
        raise UserError(
            f"line {line} has a quote that is not closed. Inside a quoted cell, write each quote twice."
        ) from None
