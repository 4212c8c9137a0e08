"""A sheet or a table from any kind of file, as the file has it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from tools.files.grid.addresses import Area, Position
from tools.files.grid.markup import plain
from tools.files.grid.style import Style
from tools.files.size_limits import MAX_CELLS, MAX_TEXT_BYTES, check_table_size

_LEADING_ZEROS_FORMAT = re.compile("00+")  # 00000 shows 123 as 00123
_UNSTYLED = Style()


class Cell(NamedTuple):
    """A cell of a document's table. It spans `across` columns and `down` rows."""

    text: str
    across: int = 1
    down: int = 1
    fill: str = ""
    """The name of its background colour."""


@dataclass(frozen=True)
class DeclaredTable:
    """A range that a sheet declares to be a table. Formulas refer to it by name, as in `Sales[Price]`."""

    name: str
    area: Area
    columns: list[str]
    has_header: bool = True
    ends_in_totals: bool = False


@dataclass
class Grid:
    """Cells by row and column, which count from 1, and what the file says about them.

    A merged cell's content is stored once, at its top left.
    """

    name: str = ""
    """The sheet's name, or the table's caption."""
    kind: Literal["sheet", "table", "records"] = "sheet"
    """A sheet may hold anything. A table is from a document, and its texts are Markdown. Records are from
    JSON or a database."""
    hidden: bool = False
    facts: list[str] = field(default_factory=list)
    """What bears on all the values, such as a CSV file's separator, or that OCR read them."""
    notes: list[str] = field(default_factory=list)
    """Links, text boxes, charts, pictures and rules, a line each."""

    # Content
    rows: dict[int, list[Any]] = field(default_factory=dict)
    """By row number, each cell's stored value, or else its text as written. Empty rows are left out, and a
    row ends at its last value."""
    merged: list[Area] = field(default_factory=list)
    formulas: dict[Position, str] = field(default_factory=dict)
    calculated: list[Position] = field(default_factory=list)
    """The formulas whose results were not in the file, and were calculated."""
    comments: dict[Position, str] = field(default_factory=dict)
    default_decimal_mark: str = "."
    """The decimal mark to assume where the numbers leave it open."""

    # Look
    styles: defaultdict[Style, list[Position]] = field(default_factory=lambda: defaultdict(list))
    row_styles: dict[int, Style] = field(default_factory=dict)
    """The look of the cells that have no style of their own. A row's comes before a column's."""
    column_styles: dict[int, Style] = field(default_factory=dict)
    overlays: dict[Position, Style] = field(default_factory=dict)
    """What is painted over a cell's own style, as by a conditional format."""
    unsure_looks: set[Position] = field(default_factory=set)
    """The cells under a conditional format that could not be worked out."""
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[int] = field(default_factory=list)

    # The file's own word on where its tables and headers are
    header_rows: int | None = None
    """The number of the header's last row, or None if the file does not say."""
    footer_rows: int = 0
    """How many rows at the end the file sets apart. They may be totals, or a note."""
    tables: list[DeclaredTable] = field(default_factory=list)
    filter_area: Area | None = None
    frozen_rows: int = 0

    # A table's place in its document
    place: str = ""
    """Such as its slide."""
    label: str = ""
    """What stands for this table in the cell of another."""
    continues: "Grid | None" = field(default=None, repr=False, compare=False)
    """The part of this table that is on the page before."""

    _cell_count: int = 0
    _characters: int = 0
    _width: int = 0
    _height: int = 0

    @classmethod
    def from_places(
        cls, cells: Mapping[Position, Cell], name: str = "", header_rows: int | None = None
    ) -> "Grid":
        """Build a document's table from its cells, by the position of each one's top left."""
        grid = cls(name, "table", header_rows=header_rows)
        for (row, column), cell in sorted(cells.items()):
            grid._place(row, column, cell)
        return grid

    @classmethod
    def from_cells(
        cls,
        rows: Sequence[Sequence[Cell]],
        name: str = "",
        header_rows: int | None = None,
        column_fills: Sequence[str] = (),
    ) -> "Grid":
        """Build a document's table from rows of cells. As in HTML, each takes the next free place."""
        grid = cls(name, "table", header_rows=header_rows)
        taken_until: dict[int, int] = {}  # by column, the last row that a cell from above covers
        for row, cells in enumerate(rows, 1):
            column = 1
            for cell in cells:
                while taken_until.get(column, 0) >= row:
                    column += 1
                if cell.down > 1:
                    cell = cell._replace(down=min(cell.down, len(rows) - row + 1))
                grid._place(row, column, cell)
                for covered in range(column, column + cell.across):
                    taken_until[covered] = row + cell.down - 1
                column += cell.across
        for column, fill in enumerate(column_fills[: grid.width], 1):
            if fill:
                grid.column_styles[column] = Style(fill_name=fill)
        return grid

    @classmethod
    def from_texts(
        cls, rows: Iterable[Iterable[str]], name: str = "", header_rows: int | None = None
    ) -> "Grid":
        """Build a document's table that has no spans and no fills."""
        cells = [list(map(Cell, row)) for row in rows]
        return cls.from_cells(cells, name, header_rows)

    @classmethod
    def from_records(
        cls, name: str, columns: list[str], rows: list[list[Any]], facts: Sequence[str] = ()
    ) -> "Grid":
        """Build a grid from a file that names its columns and types its values."""
        numbered = {number: row for number, row in enumerate([columns, *rows], 1) if row}
        return cls(name, "records", facts=list(facts), rows=numbered, header_rows=1)

    @property
    def width(self) -> int:
        """The number of the last column that has a value, or in a document's table, a cell."""
        return max(self._width, max(map(len, self.rows.values()), default=0))

    @property
    def height(self) -> int:
        """The number of the last row that has a value, or in a document's table, a cell."""
        return max(self._height, max(self.rows, default=0))

    def full_name(self) -> str:
        """Return the name as `tables` gives it, such as `Slide 2 / Prices`."""
        parts = [self.place, plain(self.name) if self.kind == "table" else self.name]
        return " / ".join(part for part in parts if part)

    def put(self, row: int, column: int, value: Any, style: Style | None = None) -> None:
        """Set one cell. Without a style, it looks like its row or column. Raise ToolError past the limit."""
        if style and (style != _UNSTYLED or row in self.row_styles or column in self.column_styles):
            self.styles[style].append((row, column))
            if style.format and type(value) is int and _LEADING_ZEROS_FORMAT.fullmatch(style.format):
                value = str(value).zfill(len(style.format))  # a postcode or the like
        self._cell_count += 1
        if value is not None and value != "":
            cells = self.rows.get(row)
            if cells is None:
                cells = self.rows[row] = []
            missing = column - len(cells)
            if missing == 1:
                cells.append(value)
            elif missing > 1:
                cells += [None] * (missing - 1) + [value]
                self._cell_count += missing - 1
            else:
                cells[column - 1] = value
            if type(value) is str:
                self._characters += len(value)
        if self._cell_count > MAX_CELLS or self._characters > MAX_TEXT_BYTES:  # a call for each cell is slow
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

    def styles_by_place(self) -> dict[Position, Style]:
        """Return the style of each cell that has its own."""
        style_at: dict[Position, Style] = {}
        for style, places in self.styles.items():
            style_at.update(dict.fromkeys(places, style))
        return style_at

    def inherited_style(self, at: Position) -> Style:
        """Return the style of a cell that has none of its own."""
        row, column = at
        return self.row_styles.get(row) or self.column_styles.get(column, _UNSTYLED)

    def shows_fills(self) -> bool:
        """Return whether any cell has a background other than white."""
        inherited = {*self.row_styles.values(), *self.column_styles.values()}
        return any(style.shows_fill() for style in {*self.styles, *inherited, *self.overlays.values()})

    def texts(self) -> list[list[str]]:
        """Return a document's table as rows of equal length. What a merged cell covers is empty."""
        columns = range(1, self.width + 1)
        texts = []
        for row in sorted(self.rows):
            texts.append([self.value((row, column)) or "" for column in columns])
        return texts

    def first_part(self) -> "Grid":
        """Return the first part of a table that runs over several pages."""
        part = self
        while part.continues:
            part = part.continues
        return part

    def _place(self, row: int, column: int, cell: Cell) -> None:
        right = column + cell.across - 1
        self._width = max(self._width, right)
        self._height = max(self._height, row + cell.down - 1)
        covered_count = cell.across * cell.down - 1
        if covered_count > 0:
            self.merged.append(Area(row, column, row + cell.down - 1, right))
            self._cell_count += covered_count
            self._characters += covered_count * len(cell.text)  # the views repeat a label
        style = Style(fill_name=cell.fill) if cell.fill else None
        self.put(row, column, cell.text, style)
