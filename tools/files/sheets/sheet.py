"""A sheet from any spreadsheet or CSV file, and its output as text, as a table and as cells."""

import itertools
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from tools.files.colours import colour_name
from tools.files.grid import Style
from tools.files.grid.addresses import Position, address, area, column_letters, corners
from tools.files.grid.markup import row_text
from tools.files.grid.values import typed_table
from tools.files.rows import value_text
from tools.files.sheets import remarks
from tools.files.sheets.header_row import NO_HEADER, find_header_row
from tools.files.size_limits import check_table_size
from tools.support.context import ToolError

_MANY_ROWS = 50  # past this, the model may stop reading before it sees the list of fills
_CELLS_LIMIT = 1_000_000  # what `cells` gives at most
_MAX_GRID_WITHOUT_GAPS = 100_000  # cells
_BLACK = "000000"
_LEADING_ZEROS_FORMAT = re.compile("00+")  # 00000 shows 123 as 00123


@dataclass
class Sheet:
    """One sheet's values and formatting, filled in by a reader. Rows and columns count from 1."""

    name: str
    hidden: bool = False
    facts: list[str] = field(default_factory=list)
    """Remarks for the heading, such as a CSV file's separator."""
    rows: dict[int, list[Any]] = field(default_factory=dict)
    """The values by row number. Empty rows are left out, and a row ends at its last value."""
    styles: defaultdict[Style, list[Position]] = field(default_factory=lambda: defaultdict(list))
    formulas: dict[Position, str] = field(default_factory=dict)
    calculated: list[Position] = field(default_factory=list)
    """The formulas whose results were not in the file, and were calculated."""
    tables: dict[str, Any] = field(default_factory=dict)
    comments: dict[Position, str] = field(default_factory=dict)
    merged: list[str] = field(default_factory=list)
    """The ranges of merged cells, such as `A1:C1`."""
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Links, text boxes, charts, pictures and rules, a line each."""
    default_decimal_mark: str = "."
    """The decimal mark to assume where the numbers leave it open."""
    _cell_count: int = 0
    _characters: int = 0

    def put(self, row: int, column: int, value: Any, style: Style | None = None) -> None:
        """Set one cell. Raise ToolError if the sheet grows past the size limit."""
        if style and any(style):
            self.styles[style].append((row, column))
            if style.format and type(value) is int and _LEADING_ZEROS_FORMAT.fullmatch(style.format):
                value = str(value).zfill(len(style.format))  # a postcode or the like
        self._cell_count += 1
        if value is not None and value != "":
            cells = self.rows.setdefault(row, [])
            missing = column - len(cells)
            if missing > 0:
                cells += [None] * missing
                self._cell_count += missing - 1
            cells[column - 1] = value
            if isinstance(value, str):
                self._characters += len(value)
        check_table_size(self._cell_count, self._characters)

    def clear(self, row: int, column: int) -> None:
        """Remove the value of a cell that has one."""
        self.rows[row][column - 1] = None

    def value(self, at: Position) -> Any:
        """Return a cell's value, or None if it is empty."""
        row, column = at
        cells = self.rows.get(row, ())
        if column > len(cells) or cells[column - 1] == "":
            return None
        return cells[column - 1]

    def filled_columns(self, row: int) -> list[int]:
        """Return the numbers of the columns in which a row has a value."""
        return _filled_columns(self.rows.get(row, []))

    def has_fills(self) -> bool:
        """Return whether any cell has a background colour."""
        return any(style.fill for style in self.styles)

    def text(self) -> str:
        """Return the sheet as `read` shows it: its rows, then its fills, fonts, formulas and comments."""
        width = max(map(len, self.rows.values()), default=0)
        extent = "no values"
        if self.rows:
            extent = area((1, 1), (max(self.rows), width))
        summary = "; ".join([extent, *self._facts()])
        lines = [f"## {self.name} ({summary})"]
        lines += remarks.warnings(self)
        if len(self.rows) > _MANY_ROWS and self.has_fills():
            lines.append("Some cells are coloured: see the list below the rows, or cells().")
        if self.rows:
            lines += self._row_lines(width)
        lines += remarks.details(self)
        lines += self.notes
        return "\n".join(lines)

    def data(self) -> dict[str, Any]:
        """Return the sheet as `tables` gives it: a name, columns, rows of typed values and notes."""
        header_row = find_header_row(self.rows)
        body = self._body(header_row)
        columns = _used_columns([self.rows.get(header_row, []), *body])
        width = max(columns, default=0)
        indexes = [column - 1 for column in columns]
        rows = []
        for row in body:
            _pad(row, width)
            rows.append([row[index] for index in indexes])

        notes = []
        if facts := "; ".join(self._facts()):
            notes.append(facts)
        notes += remarks.titles(self, header_row)
        notes += remarks.warnings(self)
        notes += remarks.struck_out(self)
        names = self._column_names(header_row, columns)
        return typed_table(self.name, names, rows, notes, self.default_decimal_mark)

    def cells(self) -> dict[str, dict[str, Any]]:
        """Return the sheet as `cells` gives it: each cell's value and formatting, by address."""
        style_at: dict[Position, Style] = {}
        for style, places in self.styles.items():
            style_at.update(dict.fromkeys(places, style))
        listed = self._places_to_list(styled=style_at)
        labels = self._merged_labels(find_header_row(self.rows))
        unstyled = Style()
        cells = {}
        for at in listed:
            row, column = at
            style = style_at.get(at, unstyled)
            cells[address(at)] = {
                "row": row,
                "col": column,
                "value": labels.get(at, self.value(at)),
                "formula": self.formulas.get(at),
                "format": style.format,
                "fill": style.fill,
                "colour": colour_name(style.fill) if style.fill else None,
                "font": style.font,
                "borders": style.borders,
                "comment": self.comments.get(at),
            }
        for at in self.calculated:
            cells[address(at)]["calculated"] = True
        return cells

    def _facts(self) -> list[str]:
        if self.hidden:
            return ["hidden sheet", *self.facts]
        return self.facts

    def _row_lines(self, width: int) -> Iterator[str]:
        """Yield the titles, the header as `|3|A:Country|B:Price|`, and each row after its number."""
        header_row = find_header_row(self.rows)
        yield from remarks.titles(self, header_row)
        columns = self._shown_columns(header_row, width)
        header = ["row" if header_row == NO_HEADER else str(header_row)]
        for column in columns:
            name = value_text(self.value((header_row, column)))
            header.append(f"{column_letters(column)}:{name}".rstrip(":"))
        yield row_text(header)

        indexes = [column - 1 for column in columns]
        for number, row in sorted(self.rows.items()):
            if number > header_row:
                within_row = indexes[: bisect_left(indexes, len(row))]
                texts = [value_text(row[index]) for index in within_row]
                yield row_text([str(number), *texts])

    def _shown_columns(self, header_row: int, width: int) -> list[int]:
        """Return the columns from the first that has a value. If cells are merged, leave out empty ones."""
        rows = [row for number, row in self.rows.items() if number >= header_row]
        if self.merged:
            return _used_columns(rows)
        first = width
        for row in rows:
            first = min([first, *_filled_columns(row[:first])])
            if first == 1:
                break
        return list(range(first, width + 1))

    def _body(self, header_row: int) -> list[list[Any]]:
        """Return a copy of the rows below the header, with each merged label in every row that it covers."""
        rows = {}
        for number, row in sorted(self.rows.items()):
            if number > header_row:
                rows[number] = list(row)
        for (number, column), label in self._merged_labels(header_row).items():
            _pad(rows[number], column)
            rows[number][column - 1] = label
        return list(rows.values())

    def _column_names(self, header_row: int, columns: list[int]) -> list[str]:
        """Return each column's name, such as `Sold / May`, or its letters if it has none."""
        groups = self._group_names(header_row, len(columns))
        names = []
        for column in columns:
            name = value_text(self.value((header_row, column))).strip()
            parts = [part for part in (groups.get(column), name) if part]
            names.append(" / ".join(parts) or column_letters(column))
        return names

    def _group_names(self, header_row: int, width: int) -> dict[int, str]:
        """Return, by column, the merged heading above the header that the column falls under."""
        groups = {}
        for merged_area in self.merged:
            (top, left), (_, right) = corners(merged_area)
            is_title = right - left + 1 >= width
            if top != header_row - 1 or is_title:
                continue
            for column in range(left, min(right, width) + 1):
                groups[column] = value_text(self.value((top, left)))
        return groups

    def _merged_labels(self, header_row: int) -> dict[Position, str]:
        """Return, for each position that a label merged down a column covers, that label."""
        last_row = max(self.rows, default=0)
        labels = {}
        for merged_area in self.merged:
            (top, column), (bottom, _) = corners(merged_area)
            label = self.value((top, column))
            if top <= header_row or not isinstance(label, str):
                continue
            for row in range(top + 1, min(bottom, last_row) + 1):
                if row in self.rows:
                    labels[row, column] = label
        return labels

    def _places_to_list(self, styled: Iterable[Position]) -> list[Position]:
        """Return the positions that `cells` gives, in order. Raise ToolError if there are too many."""
        filled: set[Position] = set()
        for row in self.rows:
            filled.update((row, column) for column in self.filled_columns(row))
        places = filled.union(styled)
        if len(places) > _CELLS_LIMIT:
            raise ToolError(f"cells() gives at most {_CELLS_LIMIT:,} cells. Use tables() for this sheet.")
        places.update(self.comments, self.formulas)
        rows = {row for row, _ in filled}
        columns = {column for _, column in filled}
        if len(rows) * len(columns) <= _MAX_GRID_WITHOUT_GAPS:
            # With the empty cells listed too, code that loops over a table meets no missing key.
            places.update(itertools.product(rows, columns))
        return sorted(places)


def _filled_columns(row: list[Any]) -> list[int]:
    return [column for column, cell in enumerate(row, 1) if cell not in (None, "")]


def _used_columns(rows: list[list[Any]]) -> list[int]:
    """Return the numbers of the columns that have a value in any of the rows."""
    columns: set[int] = set()
    for row in rows:
        columns.update(_filled_columns(row))
    return sorted(columns)


def _pad(row: list[Any], width: int) -> None:
    row.extend([None] * (width - len(row)))
