"""Read the records of a question file in JSON, JSONL, CSV or Parquet."""

import itertools
import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from settings import UserError
from tools.files.csv_file import SEPARATORS, SINGLE_COLUMN, QuoteError, parse_rows
from tools.files.text import decode, is_binary, without_code_fence

MAX_FILE_MB = 500
_BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff]+|(?:#|//).*)*")
_MAX_TITLE_ROWS = 50


class Record(NamedTuple):
    place: str
    """Where it is in the file, for messages: `line 3`."""
    raw: dict[str, Any]
    literal: dict[str, Any]
    """The same as `raw`, with numbers as they were written: 3.50 stays 3.50."""


def read_records(path: Path) -> Iterator[Record]:
    """Return the file's records, choosing the format by content. Raise UserError for a bad file or line."""
    if path.stat().st_size > MAX_FILE_MB * 2**20:
        raise UserError(f"it is over {MAX_FILE_MB} MB. Split it.")
    data = path.read_bytes()
    if data.startswith(b"PAR1"):
        return _parquet(data)
    text, warning = decode(data)
    if data.startswith((b"PK\x03\x04", b"\x1f\x8b")) or is_binary(text[:4096]):
        raise UserError("it is not JSONL, CSV or Parquet. Unpack it, or save it as one of those.")
    if warning:
        logging.getLogger(__name__).warning("%s: %s Save it as UTF-8 to be sure.", path, warning.strip("[]"))
    if text != (unfenced := without_code_fence(text)):
        text = f"\n{unfenced}"  # keeps the line numbers
    starts_as_json = text.startswith(("{", "["), _next_value(text, 0))
    return _json(text) if starts_as_json or "json" in path.suffix.lower() else _csv(text)


def column_key(name: str) -> str:
    """Return a column's name in lower case, without spaces, hyphens and underscores."""
    return re.sub(r"[\s_\ufeff-]", "", name.lower())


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
    """Yield JSON objects that follow one another, or are in a list, which may be under one key."""
    typed = json.JSONDecoder(strict=False)
    literal = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
    start, line, counted = _next_value(text, 0), 1, 0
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
        start = _next_value(text, end)


def _next_value(text: str, start: int) -> int:
    """Return the position of the next JSON value, past any spaces, commas and comments."""
    between = _BETWEEN_VALUES.match(text, start)
    return between.end() if between else start


def _csv(text: str) -> Iterator[Record]:
    lines = text.split("\n")
    titles, separator, quote = _find_header(lines)
    try:
        rows = parse_rows("\n".join(lines[titles:]), separator, quote)
    except QuoteError as error:
        raise UserError(
            f"line {titles + error.line} has a quote that is not closed. "
            "Inside a quoted cell, write each quote twice."
        ) from None
    header = [name.strip() for name in rows.pop(1)]
    for line, cells in rows.items():
        is_comment = len(cells) == 1 < len(header) and cells[0].startswith("#")
        if not "".join(cells).strip() or is_comment or [cell.strip(" \ufeff") for cell in cells] == header:
            continue
        if "".join(cells[len(header) :]).strip():
            raise UserError(
                f"line {titles + line} has {len(cells)} cells, but the header has {len(header)}. "
                f"Put quotes around any cell that holds {separator!r}."
            )
        row = {name: cell for name, cell in zip(header, cells, strict=False) if name}
        yield Record(f"line {titles + line}", row, row)


def _find_header(lines: list[str]) -> tuple[int, str, str]:
    """Return the index, separator and quote of the widest line that has a cell named `question`."""
    best, widest = None, 0
    candidates = itertools.product(enumerate(lines[:_MAX_TITLE_ROWS]), SINGLE_COLUMN + SEPARATORS, "\"'")
    for (index, line), separator, quote in candidates:
        cells = parse_rows(line[:10_000], separator, quote, strict=False).get(1, [])
        if len(cells) > widest and "question" in map(column_key, cells):
            best, widest = (index, separator, quote), len(cells)
    if not best:
        raise UserError("it has no column named question. Name the columns in its first row.")
    return best
