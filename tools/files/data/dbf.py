"""Read dBase and FoxPro tables with dbfread."""

from collections.abc import Iterator
from typing import Any

import dbfread

from tools.files.blocks import Block
from tools.files.grid import Grid
from tools.files.input_file import InputFile
from tools.files.size_limits import MAX_TEXT_BYTES, check_table_size
from tools.files.text import find_encoding

_CONTROL_BYTES = bytes(range(32))
_MEMO = "M"  # the type of a field whose text is kept in a second file


class _LenientParser(dbfread.FieldParser):
    def parse(self, field: Any, data: bytes) -> Any:
        """Return a field's value, or its text if that is not the number or date that it should be."""
        try:
            return super().parse(field, data)
        except ValueError:
            return data.decode("latin-1").strip("\0 ")


def read(source: InputFile) -> Iterator[Block]:
    """Yield the file's table, with notes on what may be wrong or missing."""
    table = dbfread.DBF(
        source.name,
        parserclass=_LenientParser,
        recfactory=None,  # a row is then a list of (name, value), so that two fields can share a name
        ignorecase=False,
        ignore_missing_memofile=True,
        char_decode_errors="replace",
    )
    check_table_size(len(table) * len(table.fields))
    notes = [f"Rows: {len(table)}"]
    if source.encoding:
        table.encoding = source.encoding
    elif table.encoding == "ascii":  # the file names none
        sample = _text_of_rows(source, start=table.header.headerlen)
        table.encoding = find_encoding(sample, url=source.url)
        if not table.encoding.startswith("utf") and not sample.isascii():
            notes.append(
                f"The encoding, {table.encoding}, is a guess: tables(source, encoding=...) takes another."
            )
    if deleted := len(table.deleted):
        notes.append(f"Rows that are marked as deleted, and left out: {deleted}")
    memo_fields = [field.name for field in table.fields if field.type == _MEMO]
    if memo_fields and not table.memofilename:
        notes.append(f"The text of {', '.join(memo_fields)} is in a .dbt or .fpt file, which is missing.")

    rows = []
    for row in table:
        rows.append([value for _, value in row])
    yield Grid.from_records(source.path.name, table.field_names, rows, notes)


def _text_of_rows(source: InputFile, start: int) -> bytes:
    """Return the bytes after the header, without the padding, which would mislead chardet."""
    with source.path.open("rb") as file:
        file.seek(start)
        content = file.read(MAX_TEXT_BYTES)
    words = content.translate(None, delete=_CONTROL_BYTES).split()
    return b" ".join(words)
