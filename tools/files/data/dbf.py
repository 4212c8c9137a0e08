"""Read dBase and FoxPro tables with dbfread."""

from collections.abc import Iterator
from typing import Any

import dbfread

from tools.files.data.records import Records
from tools.files.source import MAX_TEXT_BYTES, Block, Source, check_table_size
from tools.files.text import find_encoding


class _Parser(dbfread.FieldParser):
    def parse(self, field: Any, data: bytes) -> Any:
        """Return a field's value, or its text if that is not the number or date that it should be."""
        try:
            return super().parse(field, data)
        except ValueError:
            return data.decode("latin-1").strip("\0 ")


def read(source: Source) -> Iterator[Block]:
    options = {"ignorecase": False, "ignore_missing_memofile": True, "char_decode_errors": "replace"}
    table = dbfread.DBF(source.name, parserclass=_Parser, recfactory=None, **options)
    check_table_size(len(table) * len(table.fields), 0)
    notes = [f"Rows: {len(table)}"]
    if table.encoding == "ascii":  # the file names none
        with source.path.open("rb") as file:
            file.seek(table.header.headerlen)
            text = file.read(MAX_TEXT_BYTES).translate(None, bytes(range(32)))
        table.encoding = find_encoding(b" ".join(text.split()))
        if not table.encoding.startswith("utf") and not text.isascii():
            notes.append(f"The encoding, {table.encoding}, is a guess.")
    if deleted := len(table.deleted):
        notes.append(f"Rows that are marked as deleted, and left out: {deleted}")
    if not table.memofilename and (memos := [field.name for field in table.fields if field.type == "M"]):
        notes.append(f"The text of {', '.join(memos)} is in a .dbt or .fpt file, which is missing.")
    yield Records(source.path.name, table.field_names, [[value for _, value in row] for row in table], notes)
