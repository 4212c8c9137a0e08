"""Read the records of a question file in JSON, JSONL, CSV, XLSX or Parquet."""

import io
import itertools
import json
import logging
import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from harness.sources.columns import Columns
from settings import UserError
from tools.files.csv_file import SEPARATORS, SINGLE_COLUMN, QuoteError, parse_rows
from tools.files.sheet import simplify, value_text
from tools.files.text import decode, is_binary, without_code_fence

MAX_FILE_MB = 500
_BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff]+|(?:#|//).*)*")
_MAX_TITLE_ROWS = 50
_OTHER_FORMAT = "it is not JSON, JSONL, CSV, XLSX or Parquet. Unpack it, or save it as one of those."
_Key = TypeVar("_Key")


class Record(NamedTuple):
    place: str
    """Where it is in the file, for messages: `line 3`."""
    raw: dict[str, Any]
    literal: dict[str, Any]
    """The same as `raw`, with numbers as they were written: 3.50 stays 3.50."""


def read_records(path: Path, columns: Columns) -> Iterator[Record]:
    """Return the file's records, choosing the format by content. Raise UserError for a bad file or line."""
    if path.stat().st_size > MAX_FILE_MB * 2**20:
        raise UserError(f"it is over {MAX_FILE_MB} MB. Split it.")
    data = path.read_bytes()
    if data.startswith(b"PAR1"):
        return _parquet(data)
    if data.startswith(b"PK\x03\x04"):
        return _xlsx(data, columns)
    text, warning = decode(data)
    if data.startswith(b"\x1f\x8b") or is_binary(text[:4096]):
        raise UserError(_OTHER_FORMAT)
    if warning:
        logging.getLogger(__name__).warning("%s: %s Save it as UTF-8 to be sure.", path, warning.strip("[]"))
    if text != (unfenced := without_code_fence(text)):
        text = f"\n{unfenced}"  # keeps the line numbers
    starts_as_json = text.startswith(("{", "["), _next_value(text, 0))
    return (_json if starts_as_json or "json" in path.suffix.lower() else _csv)(text, columns)


def _parquet(data: bytes) -> Iterator[Record]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise UserError(
            "Parquet needs pyarrow, which is not installed. Save it as CSV or JSON lines."
        ) from None

    try:
        rows = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data)).read(use_threads=False).to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"it is damaged Parquet ({error}). Save or download it again.") from None
    for number, row in enumerate(rows, 1):
        yield Record(f"row {number}", row, row)


def _json(text: str, columns: Columns) -> Iterator[Record]:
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
        if isinstance(value, dict) and (key := _key_of_questions(value, columns)):
            value, written = value[key], written[key]
        listed = isinstance(value, list)
        for number, pair in enumerate(zip(value, written, strict=True) if listed else [(value, written)], 1):
            place = f"item {number} of the list at line {line}" if listed else f"line {line}"
            if not isinstance(pair[0], dict):
                raise UserError(f'{place} is not an object. Write it as {{"question": "..."}}.')
            yield Record(place, *pair)
        start = _next_value(text, end)


def _key_of_questions(value: dict[str, Any], columns: Columns) -> str | None:
    """Return the key of the one list of questions in a JSON object, unless that is a question itself."""
    own, found = columns.cells(value)["question"], []
    for key, inner in value.items():
        if isinstance(inner, list) and inner and isinstance(inner[0], dict):
            theirs = columns.cells(inner[0])["question"]
            if theirs and (not own or "question" in theirs.keys() - own.keys()):
                found.append(key)
    return found[0] if len(found) == 1 else None


def _next_value(text: str, start: int) -> int:
    """Return the position of the next JSON value, past any spaces, commas and comments."""
    between = _BETWEEN_VALUES.match(text, start)
    return between.end() if between else start


def _csv(text: str, columns: Columns) -> Iterator[Record]:
    lines = text.split("\n")
    readings = itertools.product(range(len(lines[:_MAX_TITLE_ROWS])), SINGLE_COLUMN + SEPARATORS, "\"'")
    first_rows = {
        (index, separator, quote): parse_rows(lines[index][:10_000], separator, quote, False).get(1, [])
        for index, separator, quote in readings
    }
    if not (found := _find_header(first_rows, columns)):
        raise columns.no_question([text.strip().partition("\n")[0]])
    titles, separator, quote = found
    try:
        rows = parse_rows("\n".join(lines[titles:]), separator, quote)
    except QuoteError as error:
        raise UserError(
            f"line {titles + error.line} has a quote that is not closed. "
            "Inside a quoted cell, write each quote twice."
        ) from None
    header = rows.pop(1)
    for line, cells in rows.items():
        if "".join(cells[len(header) :]).strip():
            raise UserError(
                f"line {titles + line} has {len(cells)} cells, but the header has {len(header)}. "
                f"Put quotes around any cell that holds {separator!r}."
            )
    return _under(header, {f"line {titles + line}": cells for line, cells in rows.items()})


def _xlsx(data: bytes, columns: Columns) -> Iterator[Record]:
    """Return the rows of the first visible sheet that has a column of questions."""
    import openpyxl

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_FILE_MB * 2**20:
            raise UserError(f"it unpacks to over {MAX_FILE_MB} MB. Split it.")
        sheets = {}
        for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs record a wrong size
                sheets[sheet.title] = [list(map(_cell_text, row)) for row in sheet.iter_rows()]
    except UserError:
        raise
    except Exception:  # openpyxl has no error of its own for a bad file
        raise UserError(_OTHER_FORMAT) from None
    for title, rows in sheets.items():
        if (top := _find_header(dict(enumerate(rows[:_MAX_TITLE_ROWS])), columns)) is not None:
            below = enumerate(rows[top + 1 :], top + 2)
            return _under(rows[top], {f"row {number} of {title}": cells for number, cells in below})
    raise columns.no_question(next((row for rows in sheets.values() for row in rows if any(row)), []))


def _cell_text(cell: Any) -> str:
    """Return a spreadsheet cell as text. One that was typed as 50% is stored as 0.5."""
    if type(cell.value) in (int, float) and cell.number_format.endswith("%"):
        return f"{value_text(cell.value * 100.0)}%"
    return value_text(simplify(cell.value))


def _find_header(rows: Mapping[_Key, list[str]], columns: Columns) -> _Key | None:
    """Return the key of the row that names a column of questions, and the most other columns that we know."""
    known = {key: columns.fields_in(cells) for key, cells in rows.items()}
    headers = (key for key in rows if "question" in known[key])
    return max(headers, key=lambda key: (len(known[key]), len(rows[key])), default=None)


def _under(header: list[str], rows: Mapping[str, list[str]]) -> Iterator[Record]:
    """Yield the rows under a header, except empty ones, comments and repeats of the header."""
    header = [name.strip() for name in header]
    for place, cells in rows.items():
        is_comment = len(cells) == 1 < len(header) and cells[0].startswith("#")
        if "".join(cells).strip() and not is_comment and [cell.strip(" \ufeff") for cell in cells] != header:
            row = {name: cell for name, cell in zip(header, cells, strict=False) if name}
            yield Record(place, row, row)
