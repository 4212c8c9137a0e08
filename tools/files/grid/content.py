"""What a person sees in a grid, with the rule for merged cells that every view follows.

A merged label belongs to each place that it covers. A merged amount is there once.
"""

import copy
import functools
import itertools
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tools.files.grid.addresses import Area, Position, address, column_letters
from tools.files.grid.markup import plain
from tools.files.grid.model import Grid
from tools.files.grid.values import is_amount, looks_like_value
from tools.files.rows import value_text
from tools.files.size_limits import check_table_size

_STARTS_WITH_YEAR = re.compile(r"(1[5-9]|20)\d\d(?![\d.,%])")  # 1999 or 2019–20
_STARTS_WITH_NUMBER = re.compile(r"[^\w\s]{0,3}\d")  # 8 kg, <5 or ~~12~~
_NUMBERED_LABEL = re.compile(r"[\d.]+ ?[-–.):] +[^\W\d]")  # 02 - Place of birth, or 3. Costs
_SUM_DOWN = re.compile(  # =SUM(B2:B9) or =SUBTOTAL(9,B$2:B9)
    r"=?\+?(?:SUM\(|SUBTOTAL\((?:9|109), ?)\$?(?P<letters>[A-Z]+)\$?\d+:\$?(?P=letters)\$?\d+\)"
)
_RANK = re.compile(r"[=T]?(?P<number>\d{1,9})[.=]?")  # 2, 2. or =2
_BLANK = (None, "")
_ROWS_SAMPLED = 200  # to learn what a column holds


class Content:
    """A grid's values, without those that a merged cell hides."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.width = grid.width
        self.rows = dict(grid.rows) if grid.merged else grid.rows
        self.merges: dict[Position, Area] = {}
        """The merged cell that each position is a part of."""
        self.hidden_values: list[Position] = []
        """The positions under a merged cell that hold something else than it does."""
        row_numbers = sorted(grid.rows) if grid.kind == "sheet" else range(1, grid.height + 1)
        covered_count = 0
        for area in grid.merged:
            rows = row_numbers[bisect_left(row_numbers, area.top) : bisect_right(row_numbers, area.bottom)]
            columns = range(area.left, min(area.right, self.width) + 1)
            covered_count += len(rows) * len(columns)
            check_table_size(covered_count)
            self._cover(area, rows, columns)

    def with_values(self, rows: dict[int, list[Any]]) -> "Content":
        """Return the same grid with only these values."""
        other = copy.copy(self)
        other.rows = rows
        return other

    def value(self, at: Position) -> Any:
        """Return a cell's own value, without Markdown and outer spaces, or None if it has none."""
        row, column = at
        cells = self.rows.get(row, ())
        if column > len(cells):
            return None
        value = cells[column - 1]
        if not isinstance(value, str):
            return value
        if self.grid.kind == "table":
            value = plain(value)
        return value.strip() or None

    def origin(self, at: Position) -> Position:
        """Return where the content of a position is stored, which differs only under a merged cell."""
        area = self.merges.get(at)
        if area is None:
            return at
        return area.top, area.left

    def is_bold(self, at: Position) -> bool:
        if self.grid.kind == "table":
            return str(self.grid.value(at)).startswith("**")
        return at in self._bold_places

    @functools.cached_property
    def column_sums(self) -> dict[int, list[int]]:
        """By row, the columns whose formula sums a range of that same column."""
        sums: dict[int, list[int]] = {}
        for (row, column), formula in self.grid.formulas.items():
            summed = _SUM_DOWN.fullmatch(formula)
            if summed and summed["letters"] == column_letters(column):
                sums.setdefault(row, []).append(column)
        return sums

    @functools.cached_property
    def _bold_places(self) -> set[Position]:
        places = set()
        for style, styled in self.grid.styles.items():
            if style.has_font("bold"):
                places.update(styled)
        return places

    def _cover(self, area: Area, rows: Iterable[int], columns: range) -> None:
        origin = (area.top, area.left)
        shown = self.grid.value(origin)
        for row in rows:
            for column in columns:
                at = (row, column)
                covered = self.grid.value(at)
                if covered is not None and shown is None:  # the only value that there is must not be lost
                    continue
                self.merges[at] = area
                if covered is None or at == origin:
                    continue
                if self.rows[row] is self.grid.rows[row]:
                    self.rows[row] = list(self.rows[row])
                self.rows[row][column - 1] = None
                if covered != shown:
                    self.hidden_values.append(at)


@dataclass(frozen=True)
class Part:
    """Some rows of a grid, within some columns."""

    content: Content
    rows: list[int]
    columns: range

    def with_rows(self, rows: list[int]) -> "Part":
        return Part(self.content, rows, self.columns)

    def cells(self, row: int) -> dict[int, Any]:
        """Return a row's own values by column. Empty cells are left out."""
        stored = self.content.rows.get(row, [])[self.columns.start - 1 : self.columns.stop - 1]
        cells = {}
        for column, cell in enumerate(stored, self.columns.start):
            if cell is not None and (value := self.content.value((row, column))) is not None:
                cells[column] = value
        return cells

    def used_columns(self) -> list[int]:
        """Return the columns that have a value in any of the rows."""
        used: set[int] = set()
        for row in self.rows:
            stored = self.content.rows.get(row, [])[self.columns.start - 1 : self.columns.stop - 1]
            used.update(
                column for column, cell in enumerate(stored, self.columns.start) if cell not in _BLANK
            )
            if len(used) == len(self.columns):
                break
        return sorted(used)

    def line(self, row: int) -> str:
        """Return a row that is in no table as text. In a sheet, that is `A1: Prices | C1: May`."""
        texts = []
        for column, value in self.cells(row).items():
            if self.content.grid.kind == "sheet":
                texts.append(f"{address((row, column))}: {value_text(value)}")
            else:
                texts.append(value_text(value))
        return " | ".join(texts)

    def is_banner(self, row: int) -> bool:
        """Return whether a row is one label merged across all the columns, as a title or a note is."""
        area = self.content.merges.get((row, self.columns.start))
        if area is None or area.top != row or len(self.columns) == 1:
            return False
        return area.right >= self.columns[-1] and not looks_like_value(self.content.value((row, area.left)))


class MergedAmounts:
    """Tells which merged cells of a table's body are amounts, and so must not be repeated."""

    def __init__(self, body: Part) -> None:
        self._body = body
        self._kinds: dict[int, str] = {}

    def __contains__(self, area: Area) -> bool:
        value = self._body.content.value((area.top, area.left))
        if not _starts_with_amount(value):
            return False
        if area.left not in self._kinds:
            self._kinds[area.left] = self._column_kind(area.left)
        kind = self._kinds[area.left]
        if kind == "ranks":
            return False
        if kind == "years" and _STARTS_WITH_YEAR.match(str(value)):
            return False
        return kind == "amounts" or is_amount(value)

    def _column_kind(self, column: int) -> str:
        """Return `years`, `ranks`, `amounts`, or `labels` where `12 Angry Men` is an exception."""
        values = [self._body.content.value((row, column)) for row in self._body.rows[:_ROWS_SAMPLED]]
        filled = [value for value in values if value is not None]
        numbered = [str(value) for value in filled if _starts_with_amount(value)]
        can_tell = len(numbered) > 1 or column == self._body.columns.start
        if can_tell and all(map(_STARTS_WITH_YEAR.match, numbered)):
            return "years"
        if column == self._body.columns.start and _are_ranks(values):
            return "ranks"
        return "amounts" if len(numbered) >= len(filled) / 2 else "labels"


def _are_ranks(values: list[Any]) -> bool:
    """Return whether a column numbers its rows, as `1, 2, 4` does where two rows share second place."""
    places = []
    for index, value in enumerate(values):
        if rank := _RANK.fullmatch(str(value)):
            places.append((index, int(rank["number"])))
    for (index, number), (next_index, next_number) in itertools.pairwise(places):
        if next_number - number not in (1, next_index - index):
            return False
    return len(places) > 1


def _starts_with_amount(value: Any) -> bool:
    if is_amount(value):
        return True
    if not isinstance(value, str) or looks_like_value(value) or _NUMBERED_LABEL.match(value):
        return False
    return bool(_STARTS_WITH_NUMBER.match(value))
