"""A table whose file names its columns and types its values: JSON records, or a database's table."""

from dataclasses import dataclass, field
from typing import Any

from tools.files.sheets.sheet import Sheet
from tools.files.table import row_text
from tools.files.values import typed_table


@dataclass
class Records:
    name: str
    columns: list[str]
    rows: list[list[Any]]
    notes: list[str] = field(default_factory=list)

    def text(self) -> str:
        rows = (row_text(map(_cell_text, row)) for row in (self.columns, *self.rows))
        return "\n".join([f"## {self.name}", *self.notes, *rows])

    def data(self) -> dict[str, Any]:
        return typed_table(self.name, self.columns, self.rows, self.notes)

    def sheet(self) -> Sheet:
        """Return the table as a sheet, with the columns' names in row 1."""
        return Sheet(self.name, rows=dict(enumerate([self.columns, *self.rows], 1)))


def _cell_text(value: Any) -> str:
    if isinstance(value, bytes):
        return f"[{len(value)} bytes]"
    return "" if value is None else str(value)
