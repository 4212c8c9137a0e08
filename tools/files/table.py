"""A table from a document or a web page, and helpers for the Markdown that all readers write."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tools.files.grid import Cell
from tools.files.grid.header import is_header
from tools.files.grid.markup import plain, row_text
from tools.files.grid.split_numbers import join_split_numbers
from tools.files.grid.values import looks_like_value, typed_table
from tools.files.size_limits import check_table_size

_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3})(?=\S)([^*\n]++)(?<=\S)\1(?![\w*])")  # *a*, **a** or ***a***
_COLOURED = re.compile(r"\[([^\[\]]*+)\]\{[A-Za-z, ]++\}")  # [a]{red}
_YEAR_OR_DAY = re.compile(r"(1[89]|2[01])\d\d(-\d\d-\d\d)?")  # 1999 or 2021-03-04
_EMPTY_CELLS_AT_END = re.compile(r"(?<!\|)\|{4,}+$")  # the last four bars of |a||||
_SHORTEST_TITLE = 11  # characters
_ROWS_FOR_COLUMN_FILL = 3  # with fewer, a fill is written in each cell
_SHORTEST_COUNT = 3  # fewer columns than 1, 2, 3 may well be data


@dataclass
class _Sections:
    """A table's rows, from top to bottom."""

    titles: list[str]
    header: list[str]
    """A name for each column, with stacked rows joined as `Sold / May`. Empty if there is no header."""
    body: list[list[str]]


@dataclass
class Table:
    """Rows of Markdown text. A cell that spans several places is repeated in each."""

    rows: list[list[str]]
    name: str = ""
    header_rows: int | None = None
    """How many rows the header has, or None if the file does not say."""
    continues: "Table | None" = field(default=None, repr=False, compare=False)
    """The part of this table that is on the page before."""
    place: str = ""
    """Where the table is, such as its slide."""
    fills: list[list[str]] = field(default_factory=list)
    """The name of each cell's background colour, if the file gives them."""
    label: str = ""
    """What stands for this table in the cell of another."""

    @classmethod
    def from_cells(
        cls,
        rows: list[list[Cell]],
        name: str = "",
        header_rows: int | None = None,
        column_fills: Sequence[str] = (),
    ) -> "Table":
        """Build a table from cells that may span several rows or columns. A cell's own fill comes first."""
        fill_by_column = dict(enumerate(column_fills))
        blank = Cell("")
        texts = []
        fills = []
        for by_column in _spread_spans(rows):
            if not by_column:
                continue
            cells = [by_column.get(column, blank) for column in range(max(by_column) + 1)]
            texts.append([cell.text for cell in cells])
            fills.append([cell.fill or fill_by_column.get(column, "") for column, cell in enumerate(cells)])
        return cls(texts, name, header_rows, fills=fills)

    def first(self) -> "Table":
        """Return the first part of a table that runs over several pages."""
        table = self
        while table.continues:
            table = table.continues
        return table

    def extend(self, continuation: "Table") -> None:
        """Add the rows of a later page, apart from the header if that page repeats it."""
        repeated = 0
        for row, later_row in zip(self.rows, continuation.rows, strict=False):
            if row != later_row:
                break
            repeated += 1
        self.rows += continuation.rows[repeated:]

    def text(self) -> str:
        """Return the table as Markdown. A fill that a whole row or column shares is written only once."""
        if not any(any(row) for row in self.rows + self.fills):
            return ""
        sections = self._sections()
        fills = self.fills or [[] for _ in self.rows]
        body_fills = fills[len(fills) - len(sections.body) :]
        column_fills = _column_fills(body_fills)

        lines = [self.label, *sections.titles]
        if sections.header:
            header_fills = fills[len(sections.titles)]
            lines.append(_row_with_fills(sections.header, header_fills, column_fills))
        for row, row_fills in zip(sections.body, body_fills, strict=True):
            texts = row[:1] if _is_title_row(row) else row
            lines.append(_row_with_fills(texts, row_fills, column_fills))
        lines += _column_fill_lines(column_fills)
        return "\n".join(filter(None, lines))

    def data(self) -> dict[str, Any]:
        """Return the table as `tables` gives it: a name, columns, rows of typed values and notes."""
        sections = self._sections()
        width = max(map(len, self.rows), default=0)
        filled_rows = [row for row in sections.body if any(row)]
        grid = []
        for row in [sections.header, *filled_rows]:
            padding = [""] * (width - len(row))
            grid.append(_plain_row(row) + padding)
        columns, *rows = join_split_numbers(grid)
        name = " / ".join(part for part in (self.place, self.name) if part)
        return typed_table(plain(name), columns, rows, notes=_plain_row(sections.titles))

    def _sections(self) -> _Sections:
        titles = []
        for row in self.rows[:-1]:
            if not _is_title_row(row):
                break
            titles.append(row[0])
        rows = self.rows[len(titles) :]
        if self.header_rows is None:
            header_count = _guess_header_rows(rows)
        else:
            header_count = max(self.header_rows - len(titles), 0)
        header = []
        for stack in itertools.zip_longest(*rows[:header_count], fillvalue=""):
            distinct = dict.fromkeys(text for text in stack if text)
            header.append(" / ".join(distinct))
        return _Sections(titles, header, body=rows[header_count:])


def _plain_row(row: list[str]) -> list[str]:
    return [plain(cell) for cell in row]


def _spread_spans(rows: list[list[Cell]]) -> list[dict[int, Cell]]:
    """Return each row's cells by column, with a cell in every place that it spans."""
    grid: list[dict[int, Cell]] = [{} for _ in rows]
    cell_count = 0
    characters = 0
    for top, row in enumerate(rows):
        left = 0
        for cell in row:
            while left in grid[top]:
                left += 1
            columns = range(left, left + cell.across)
            for by_column in grid[top : top + cell.down]:
                cell_count += cell.across
                characters += cell.across * len(cell.text)
                check_table_size(cell_count, characters)
                for column in columns:
                    by_column[column] = cell
    return grid


def _is_title_row(row: list[str]) -> bool:
    """Return whether one cell runs across the whole row, as a title or a note does."""
    if len(row) <= 1 or len(set(row)) > 1:
        return False
    text = row[0]
    return len(text) >= _SHORTEST_TITLE and not looks_like_value(text)


def _guess_header_rows(rows: list[list[str]]) -> int:
    """Return how many rows name the columns, for a file that does not say: 0, 1 or 2."""
    top_rows = rows[:3]
    plain_rows = [_plain_row(row) for row in top_rows]
    could_be_header = [is_header(row, below) for row, below in itertools.pairwise(plain_rows)]
    if could_be_header == [True, True] and _is_stacked(*top_rows):
        return 2
    if could_be_header and could_be_header[0]:
        return 1
    return 0


def _is_stacked(first: list[str], second: list[str], third: list[str]) -> bool:
    """Return whether the second row of labels is a part of the header, and not the first row of data.

    It is if the first row groups columns, and either the corner is blank or spans both rows, or the groups
    have mostly numbers in the third row.
    """
    group_starts = []
    for column, (label, next_label) in enumerate(itertools.pairwise(first)):
        if label and label == next_label:
            group_starts.append(column)
    if not group_starts or len(set(first)) == 1:
        return False
    if first[0] == "" or first[:1] == second[:1]:
        return True
    cells_below = []
    for column in group_starts:
        cells_below += [plain(cell) for cell in third[column : column + 2] if cell]
    value_count = sum(looks_like_value(cell) for cell in cells_below)
    return value_count > len(cells_below) / 2


def _column_fills(body_fills: list[list[str]]) -> dict[int, str]:
    """Return the fill of each column whose cells all have the same one."""
    if len(body_fills) < _ROWS_FOR_COLUMN_FILL:
        return {}
    shared = {}
    for column, fills in enumerate(itertools.zip_longest(*body_fills)):
        if fills[0] and len(set(fills)) == 1:
            shared[column] = fills[0]
    return shared


def _column_fill_lines(column_fills: dict[int, str]) -> list[str]:
    """Return a line such as `{fill red: column 2, 3}` for each colour."""
    numbers_by_fill: dict[str, list[str]] = {}
    for column, fill in column_fills.items():
        numbers_by_fill.setdefault(fill, []).append(str(column + 1))
    return [f"{{fill {fill}: column {', '.join(numbers)}}}" for fill, numbers in numbers_by_fill.items()]


def _row_with_fills(texts: list[str], fills: list[str], column_fills: dict[int, str]) -> str:
    """Return a row with each fill that is not its column's: in the cell, or after a row that has only one."""
    notes = {}
    for column, fill in enumerate(fills):
        if fill and fill != column_fills.get(column):
            notes[column] = f" {{fill {fill}}}"
    has_one_fill = len(set(fills)) == 1 and fills[0]
    if has_one_fill:
        if not notes:
            return row_text(texts)
        return f"{row_text(texts)} {{fill {fills[0]}}}"
    cells = []
    for column, text in enumerate(texts):
        cell = text + notes.get(column, "")
        cells.append(cell.strip())
    return _EMPTY_CELLS_AT_END.sub("||", row_text(cells))
