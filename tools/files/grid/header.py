"""Find the rows that name a table's columns: where the file says that they are, or else by their content."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from tools.files.grid.addresses import Position
from tools.files.grid.column_dates import looks_like_date
from tools.files.grid.content import Part
from tools.files.grid.split_numbers import SIGNS
from tools.files.grid.values import looks_like_value

_YEAR = re.compile(r"(1[89]|2[01])\d\d")  # 1999
_NO_VALUE = re.compile(r"[^\w%$€£¥]*|n[./]? ?[ad]\.?|nan|null|none|x|#.*", re.IGNORECASE)  # -, n/a or #REF!
_COLUMN_NUMBER = re.compile(r"\(?(?P<number>\d\d?)\)?(?:$| ?=)")  # 4, (4) or 4 = 2 + 3
_RULE = re.compile(r"[-=_–—─ ]{3,}")  # a line that is typed under a name
_SHORTEST_COUNT = 3  # fewer columns than 1, 2, 3 may well be data
_FEWEST_BOLD_NUMBERS = 3  # cells; a shorter bold row with a number is rather a total
_ROWS_SEARCHED = 30
_ROWS_MEASURED = 60  # to learn how wide the table is
_ROWS_COMPARED = 8  # to learn which columns hold values
_MOST_HEADER_ROWS = 5
_AMOUNTS_LIKE_YEARS = 1 / 3  # the share of the cells under years that may be 1950 or 2010 by chance
_NEARLY_FULL = 0.7  # of the table's width


class Header(NamedTuple):
    """The rows that name a table's columns. There may be none."""

    rows: list[int]
    is_clear: bool = False
    """Whether there is more to show it than that these rows come first."""


def is_header(row: Sequence[Any], below: Sequence[Any] = ()) -> bool:
    """Return whether a row can name columns: its only numbers are years, dates or 1, 2, 3."""
    values = {}
    for column, cell in enumerate(row):
        if looks_like_value(cell):
            values[column] = str(cell).strip()
    if not values:
        return any(row)
    texts = list(values.values())
    if all(map(_is_year_or_date, texts)):
        texts_below = [str(below[column]).strip() for column in values if column < len(below)]
        is_one_amount = len(set(texts)) == 1 and (len(texts) > 1 or not texts_below)
        if is_one_amount and (not texts_below or sum(map(_is_word, row)) < 2):  # such as Rent, 2000, 2000
            return False
        return sum(map(_is_year_or_date, texts_below)) <= len(texts_below) * _AMOUNTS_LIKE_YEARS
    counting = [str(number) for number in range(1, len(texts) + 1)]
    starts_with_value = 0 in values
    return texts == counting and len(texts) >= _SHORTEST_COUNT and not starts_with_value


def find_header(part: Part) -> Header:
    """Return the header of the table that a part holds."""
    grid = part.content.grid
    top = _TopRows(part)
    if grid.kind != "sheet" and grid.header_rows is not None:
        return top.declared_header(grid.header_rows)
    filter_row = grid.filter_area.top if grid.filter_area else None
    for marked_row in (filter_row, grid.header_rows, grid.frozen_rows):
        if marked_row and (header := top.marked_header(marked_row)):
            return header
    return top.guessed_header()


def header_ending_at(part: Part, last_row: int) -> Header:
    """Return the header whose last row is known, with the rows above it that group its columns."""
    start = next((index for index, row in enumerate(part.rows) if row >= last_row), len(part.rows))
    if last_row not in part.rows[start : start + 1]:
        return Header([], is_clear=True)
    nearby = part.with_rows(part.rows[max(start - _MOST_HEADER_ROWS, 0) : start + _ROWS_MEASURED])
    return Header(_TopRows(nearby).with_rows_above([last_row]), is_clear=True)


def header_cells(part: Part, header_rows: list[int], columns: Sequence[int]) -> list[list[Position]]:
    """Return, for each column, the positions of the cells that name it, from the top down."""
    content = part.content
    stacks: dict[int, list[Position]] = {column: [] for column in columns}
    for row in header_rows:
        group_starts = {}
        if row != header_rows[-1]:
            group_starts = _unmerged_groups(part.cells(row), part.cells(header_rows[-1]))
        for column, stack in stacks.items():
            at = content.origin((row, column))
            if content.value(at) is None:
                at = (row, group_starts.get(column, column))
            names = [content.value(above) for above in stack]
            if content.value(at) not in (None, *names) and not _RULE.fullmatch(str(content.value(at))):
                stack.append(at)
    return list(stacks.values())


def _unmerged_groups(labels: dict[int, Any], names: dict[int, Any]) -> dict[int, int]:
    """Return, by column, the column of the label that it falls under where a file has no merged cells.

    The evidence is that the names below start again at each label, as `May, June` under `Tea` and `Figs`.
    """
    name_counts = Counter(names.values())
    starts = [column for column in labels if name_counts[names.get(column)] > 1]
    if len(starts) < 2 or len({names[column] for column in starts}) > 1:
        return {}
    length = min(right - left for left, right in itertools.pairwise(starts))
    groups = {}
    for start in starts:
        groups.update(dict.fromkeys(range(start, start + length), start))
    return groups


def _count_columns(cells: dict[int, Any]) -> int:
    """Return how many columns a person sees in a row. Accounts set a number's signs in cells of their own."""
    has_values = any(map(looks_like_value, cells.values()))
    return sum(not (has_values and str(cell) in SIGNS) for cell in cells.values())


def _is_year_or_date(text: str) -> bool:
    return bool(_YEAR.fullmatch(text)) or looks_like_date(text)


def _is_word(cell: Any) -> bool:
    """Return whether a cell is a label, and neither a value nor the sign of a missing one."""
    return isinstance(cell, str) and not looks_like_value(cell) and not _NO_VALUE.fullmatch(cell)


class _TopRows:
    """The first rows of a table, and what each looks like."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self._content = part.content
        cells_by_row = {row: part.cells(row) for row in part.rows[:_ROWS_MEASURED]}
        self._cells = {row: cells for row, cells in cells_by_row.items() if cells}
        self._rows = list(self._cells)
        self._columns = sorted(set().union(*self._cells.values()))
        self._width = max(map(_count_columns, self._cells.values()), default=0)
        first_columns = [min(cells) for cells in self._cells.values() if len(cells) > self._width / 2]
        self._left = min(first_columns, default=part.columns.start)

    def declared_header(self, last_row: int) -> Header:
        """Return the header of a document that says how many rows it has. Titles may be among them."""
        declared = [row for row in self._rows if row <= last_row]
        rows = list(itertools.dropwhile(self._part.is_banner, declared))
        if rows:
            return Header(self._with_rows_below(rows, only_under_groups=True), is_clear=True)
        if declared and (guess := self.guessed_header()).is_clear:
            return guess
        return Header([], is_clear=True)

    def marked_header(self, marked_row: int) -> Header | None:
        """Return the header that a sheet's filter, print titles or frozen rows end at, if it can be one.

        People also freeze only a title, or some rows of data.
        """
        row = max((row for row in self._rows if row <= marked_row), default=None)
        first_row = self._first_table_row()
        if row is None or first_row is None or row < first_row or marked_row > self._rows[-1]:
            return None
        if row > first_row and (len(self._cells[row]) == 1 or not self._can_be_header(row)):
            return None
        rows = self.with_rows_above([row], is_marked=True)
        return Header(self._with_rows_below(rows), is_clear=True)

    def guessed_header(self) -> Header:
        row = self._first_table_row()
        if row is None:
            return Header([])
        has_bold_numbers = len(self._cells[row]) >= _FEWEST_BOLD_NUMBERS and self._stands_out(row)
        if not self._can_be_header(row) and not has_bold_numbers:
            # This row is data. The one just above may be a header that names only some of the columns.
            row -= 1
            if len(self._cells.get(row, ())) < 2 or not self._can_be_header(row):
                return Header([])
            return Header(self.with_rows_above([row]))
        if row == self._rows[-1] and (self._width == 1 or self._content.grid.kind == "table"):
            return Header([])
        rows = self._with_rows_below(self.with_rows_above([row]))
        is_bold = self._can_be_header(row) and self._stands_out(rows[-1])
        return Header(rows, is_clear=is_bold or self._names_values(rows[-1]))

    def with_rows_above(self, rows: list[int], is_marked: bool = False) -> list[int]:
        """Return a header's rows, after those above them that belong to it."""
        while len(rows) < _MOST_HEADER_ROWS and self._tops_header(rows[0] - 1, is_marked):
            rows = [rows[0] - 1, *rows]
        return rows

    def _with_rows_below(self, rows: list[int], only_under_groups: bool = False) -> list[int]:
        while len(rows) < _MOST_HEADER_ROWS and (not only_under_groups or self._has_groups(rows[-1])):
            if not self._continues_header(rows[-1] + 1):
                break
            rows = [*rows, rows[-1] + 1]
        if self._numbers_columns(rows[-1] + 1):
            return [*rows, rows[-1] + 1]
        return rows

    def _numbers_columns(self, row: int) -> bool:
        """Return whether a row is `(1) (2) (3)`, or `1 2 3` with a number above a column of labels."""
        cells = self._cells.get(row, {})
        matches = [_COLUMN_NUMBER.match(str(cell)) for cell in cells.values()]
        numbers = [int(match["number"]) for match in matches if match]
        if len(numbers) < _SHORTEST_COUNT or numbers != list(range(1, len(cells) + 1)):
            return False
        if all(str(cell).startswith("(") for cell in cells.values()):
            return True
        for column in cells:
            below = [self._cells[other].get(column) for other in self._rows_below(row)]
            if len(below) > 1 and all(_is_word(cell) for cell in below):
                return True
        return False

    def _first_table_row(self) -> int | None:
        return next((row for row in self._rows[:_ROWS_SEARCHED] if not self._is_title(row)), None)

    def _is_title(self, row: int) -> bool:
        """Return whether a row has too few cells to start the table."""
        count = self._filled_count(row)
        next_row = next(iter(self._rows_below(row)), None)
        if self._lacks_corner(row) and count == self._width - 1:
            return count == 1 and next_row is not None and self._names_values(next_row)
        if count <= self._width / 2:
            return True
        if next_row is None or self._has_groups(row):
            return False
        if self._filled_count(next_row) <= count or not self._can_be_header(next_row):
            return False
        is_set_apart = next_row > row + 1
        return is_set_apart or count < self._width * _NEARLY_FULL

    def _tops_header(self, row: int, is_marked: bool) -> bool:
        """Return whether the row just above a header is a part of it, and not a title or a note."""
        cells = self._cells.get(row)
        names = self._cells.get(row + 1, {})
        if not cells:
            return False
        if self._reaches_down(row):
            return True
        if len(cells) == 1:
            return min(cells) > self._left and self._has_groups(row)
        if self._has_groups(row) or _unmerged_groups(cells, names):
            return True
        if not self._can_be_header(row):
            return False
        names_the_rest = self._left not in names and self._left in cells
        return self._lacks_corner(row) or names_the_rest or (is_marked and len(cells) >= len(names))

    def _continues_header(self, row: int) -> bool:
        """Return whether the row just below a header is a part of it, and not the first row of data."""
        above = row - 1
        if row not in self._cells or row == self._rows[-1] or self._part.is_banner(row):
            return False
        labels = self._cells[above]
        repeats_labels = any(left == right for left, right in itertools.pairwise(labels.values()))
        has_groups = (
            self._has_groups(above) or repeats_labels or bool(_unmerged_groups(labels, self._cells[row]))
        )
        if has_groups and self._reaches_down(above):
            return True
        if len(self._cells[row]) < min(2, self._width - 1):
            return False
        lacks_corner = self._lacks_corner(above) or self._lacks_corner(row)
        if self._has_groups(above) and lacks_corner and self._can_be_header(row):
            return True
        if self._stands_out(row):
            return self._names_values(row)
        if lacks_corner:
            return self._names_values(row, fewest=2 if self._has_entry(row) else 1)
        return has_groups and self._names_values(row, fewest=2)

    def _has_entry(self, row: int) -> bool:
        """Return whether a row has a cell in a column of labels that the row above has named already."""
        rows_below = [self._cells[below] for below in self._rows_below(row)]
        for column in self._cells[row].keys() & self._cells[row - 1].keys():
            cells = [cells[column] for cells in rows_below if column in cells]
            if cells and all(map(_is_word, cells)):
                return True
        return False

    def _can_be_header(self, row: int) -> bool:
        below = self._rows_below(row)
        if not below:
            return is_header(self._own_values(row))
        covering = [self._content.origin((below[0], column)) for column in self._columns]
        return is_header(self._own_values(row), [self._content.value(at) for at in covering])

    def _names_values(self, row: int, fewest: int = 1) -> bool:
        """Return whether a row has names, and only names, above the columns of numbers or dates."""
        if not self._can_be_header(row):
            return False
        rows_below = [self._cells[below] for below in self._rows_below(row)]
        names = []
        for column, name in self._cells[row].items():
            cells = [cells[column] for cells in rows_below if column in cells]
            if sum(map(looks_like_value, cells)) <= len(cells) / 2:
                continue
            if name in cells:
                return False
            names.append(name)
        if len(names) < fewest:
            return False
        words = [name for name in names if not looks_like_value(name)]
        if words:
            return any(map(_is_word, words))
        return self._is_series(row, names)

    def _is_series(self, row: int, years: list[Any]) -> bool:
        """Return whether years or dates name columns. `Rent, 1900, 2000` may as well be amounts."""
        distinct = sorted({str(year) for year in years})
        if len(distinct) != 2:
            return len(distinct) > 2
        first, second = distinct
        if self._lacks_corner(row) or not (first.isdecimal() and second.isdecimal()):
            return True
        return int(second) - int(first) == 1

    def _stands_out(self, row: int) -> bool:
        """Return whether a row is bold, and the next one is not."""
        below = self._rows_below(row)
        return bool(below) and self._is_bold(row) and not self._is_bold(below[0])

    def _is_bold(self, row: int) -> bool:
        return all(self._content.is_bold((row, column)) for column in self._cells[row])

    def _has_groups(self, row: int) -> bool:
        """Return whether a cell is merged across several cells of the next row."""
        cells_below = self._cells.get(row + 1, {})
        for column in self._cells[row]:
            area = self._content.merges.get((row, column))
            if area and sum(below in cells_below for below in area.columns[: self._content.width]) > 1:
                return True
        return False

    def _reaches_down(self, row: int) -> bool:
        """Return whether a merged cell of this row goes on in the next."""
        areas = [self._content.merges.get((row, column)) for column in self._columns]
        return any(area and area.bottom > row for area in areas)

    def _lacks_corner(self, row: int) -> bool:
        return min(self._cells[row]) > self._left

    def _filled_count(self, row: int) -> int:
        """Return how many cells a row has, with those that are merged into it from above."""
        areas = {self._content.merges.get((row, column)) for column in self._columns}
        return len(self._cells[row]) + sum(area.top < row for area in areas if area)

    def _own_values(self, row: int) -> list[Any]:
        return [self._cells[row].get(column) for column in self._columns]

    def _rows_below(self, row: int) -> list[int]:
        """Return the next few rows. They end at an empty row, after which another table may start."""
        start = self._rows.index(row) + 1
        rows: list[int] = []
        for below in self._rows[start : start + _ROWS_COMPARED]:
            if len(rows) > 1 and below > rows[-1] + 1:
                break
            rows.append(below)
        return rows
