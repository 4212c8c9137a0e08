"""Reads the rows of a question file in JSON, JSONL, CSV, XLSX or Parquet."""

import io
import logging
import zipfile
from collections.abc import Iterator
from pathlib import Path

from common import MEGABYTE
from harness.columns import Columns
from harness.sources.json_rows import json_rows, starts_as_json
from harness.sources.question_row import QuestionRow
from harness.sources.spreadsheet_rows import csv_rows, sheet_rows, visible_sheets
from settings import UserError
from tools.files.text import decode, is_binary, without_code_fence

MAX_FILE_MB = 500
_MAX_FILE_BYTES = MAX_FILE_MB * MEGABYTE
_PARQUET_START = b"PAR1"
_ZIP_START = b"PK\x03\x04"
_GZIP_START = b"\x1f\x8b"
_SAMPLE_CHARS = 4096
_OTHER_FORMAT = "it is not JSON, JSONL, CSV, XLSX or Parquet. Unpack it, or save it as one of those."


def read_rows(path: Path, columns: Columns) -> Iterator[QuestionRow]:
    """Return the file's rows, choosing the format by content. Raise UserError for a bad file or line."""
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise UserError(f"it is over {MAX_FILE_MB} MB. Split it.")
    content = path.read_bytes()
    if content.startswith(_PARQUET_START):
        return _parquet_rows(content)
    if content.startswith(_ZIP_START):
        return _xlsx_rows(content, columns)
    text = _as_text(content, path)
    if starts_as_json(text) or "json" in path.suffix.lower():
        return json_rows(text, columns)
    return csv_rows(text, columns)


def _as_text(content: bytes, path: Path) -> str:
    """Return a text file's content, without the code fence that a chat may have put around it."""
    text, warning = decode(content)
    if content.startswith(_GZIP_START) or is_binary(text[:_SAMPLE_CHARS]):
        raise UserError(_OTHER_FORMAT)
    if warning:
        logging.getLogger(__name__).warning("%s: %s Save it as UTF-8 to be sure.", path, warning.strip("[]"))
    unfenced = without_code_fence(text)
    if unfenced != text:
        return f"\n{unfenced}"  # keeps the line numbers
    return text


def _parquet_rows(content: bytes) -> Iterator[QuestionRow]:
    try:
        import pyarrow.parquet
    except ImportError:
        problem = "Parquet needs pyarrow, which is not installed. Save it as CSV or JSON lines."
        raise UserError(problem) from None

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
        rows = file.read(use_threads=False).to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"it is damaged Parquet ({error}). Save or download it again.") from None
    for number, values in enumerate(rows, 1):
        yield QuestionRow(f"row {number}", raw=values, literal=values)


def _xlsx_rows(content: bytes, columns: Columns) -> Iterator[QuestionRow]:
    try:
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(part.file_size for part in parts) > _MAX_FILE_BYTES:
            raise UserError(f"it unpacks to over {MAX_FILE_MB} MB. Split it.")
        sheets = visible_sheets(content)
    except UserError:
        raise
    except Exception:  # openpyxl has no error of its own for a bad file
        raise UserError(_OTHER_FORMAT) from None
    return sheet_rows(sheets, columns)
