"""A table whose file names its columns and types its values: JSON records, or a database's table."""

from dataclasses import dataclass, field
from typing import Any

from tools.files.grid.markup import row_text
from tools.files.grid.values import typed_table
from tools.files.sheets.sheet import Sheet


@dataclass
class Records:
    """Rows of values under named columns. Unlike a sheet's, its header need not be looked for."""

    name: str
    columns: list[str]
    rows: list[list[Any]]
    notes: list[str] = field(default_factory=list)

    def text(self) -> str:
        """Return the table as `read` shows it: a heading, the notes, and a line for each row."""
        lines = [f"## {self.name}", *self.notes]
        for row in [self.columns, *self.rows]:
            lines.append(row_text(map(_cell_text, row)))
        return "\n".join(lines)

    def data(self) -> dict[str, Any]:
        """Return the table as `tables` gives it: a name, columns, rows of typed values and notes."""
        return typed_table(self.name, self.columns, self.rows, self.notes)

    def sheet(self) -> Sheet:
        """Return the table as a sheet, with the columns' names in row 1."""
        numbered = enumerate([self.columns, *self.rows], 1)
        return Sheet(self.name, rows={number: row for number, row in numbered if row})


def _cell_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bytes):
        return f"[{len(value)} bytes]"
    return str(value)
