"""Convert between cell positions and addresses such as B12."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

Position = tuple[int, int]
"""A row and a column, counted from 1."""

_ALPHABET_SIZE = 26
_RANGES_SHOWN = 400
_BLOCKS_SHOWN = 20
# Finds the references in a formula. Quotes and brackets are matched too, so that their insides are not.
_FORMULA_PART = re.compile(
    r"""
      "[^"]*" | '[^']*' | \[[^\[\]]*\]
    | (?<![\w.$])
      (?P<reference>
          \$?[A-Z]{1,3} \$?\d{1,7}          # a cell: B12
        | \$?[A-Z]{1,3} : \$?[A-Z]{1,3}     # whole columns: A:C
        | \$?\d{1,7} : \$?\d{1,7}           # whole rows: 1:3
      )
      (?![\w(!\[])                          # but not the name of a function, a sheet or a table
    """,
    re.VERBOSE,
)
_COLUMN_OR_ROW = re.compile(r"\$?(?:[A-Z]+|\d+)")  # the $B or the 12 of $B12


class BookPosition(NamedTuple):
    """A cell's place in a whole workbook."""

    sheet: str
    row: int
    column: int


class Area(NamedTuple):
    """A rectangle of cells. Its last row and column belong to it."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def parse(cls, name: str) -> "Area":
        """Return the area of a range such as A1:B9, or of one cell."""
        first, last = corners(name)
        return cls(*first, *last)

    @property
    def rows(self) -> range:
        return range(self.top, self.bottom + 1)

    @property
    def columns(self) -> range:
        return range(self.left, self.right + 1)

    def places(self) -> Iterator[Position]:
        """Yield each position, row by row."""
        return itertools.product(self.rows, self.columns)

    def __str__(self) -> str:
        return area((self.top, self.left), (self.bottom, self.right))


@dataclass(slots=True)
class _Strip:
    """Cells that follow one another down a column."""

    column: int
    top: int
    bottom: int


@functools.cache
def column_letters(column: int) -> str:
    """Return the letters of a column number: 28 is AB."""
    if column == 0:
        return ""
    leading, last = divmod(column - 1, _ALPHABET_SIZE)
    return column_letters(leading) + chr(ord("A") + last)


@functools.cache
def column_number(letters: str) -> int:
    """Return the number of a column: AB is 28."""
    number = 0
    for letter in letters:
        number = number * _ALPHABET_SIZE + ord(letter.upper()) - ord("A") + 1
    return number


def address(at: Position) -> str:
    """Return the address of a position: (12, 2) is B12."""
    row, column = at
    return f"{column_letters(column)}{row}"


def area(first: Position, last: Position) -> str:
    """Return the range between two corners, such as A1:B9."""
    return f"{address(first)}:{address(last)}"


def position(name: str) -> Position:
    """Return the row and column of an address: B12 is (12, 2)."""
    letters = name.rstrip("0123456789")
    digits = name[len(letters) :]
    return int(digits), column_number(letters)


def corners(name: str) -> tuple[Position, Position]:
    """Return the first and last position of a range such as A1:B9. For one cell, they are the same."""
    ends = name.split(":")
    return position(ends[0]), position(ends[-1])


def ranges(places: Iterable[Position]) -> str:
    """Return the positions as a short list of ranges, such as `A1:B9 D4`."""
    rectangles = _rectangles(_strips(places))
    names = []
    for first, last in rectangles[:_RANGES_SHOWN]:
        if first == last:
            names.append(address(first))
        else:
            names.append(area(first, last))
    if len(rectangles) > _RANGES_SHOWN:
        names.append("and more: see cells()")
    return " ".join(names)


def row_ranges(rows: Iterable[int]) -> str:
    """Return row numbers as a short list, such as `3:5 9`."""
    return ranges((row, 1) for row in rows).replace("A", "")


def column_ranges(columns: Iterable[int]) -> str:
    """Return column numbers as a short list, such as `C:E I`."""
    return ranges((1, column) for column in columns).replace("1", "")


def block_ranges(rows: list[int], columns: list[int]) -> str:
    """Return the ranges in which some rows cross some columns, such as `A2:C9 A11:C20`. Both are in order."""
    blocks = itertools.product(_runs(rows), _runs(columns))
    names = []
    for (top, bottom), (left, right) in itertools.islice(blocks, _BLOCKS_SHOWN + 1):
        names.append(str(Area(top, left, bottom, right)))
    if len(names) > _BLOCKS_SHOWN:
        return f"{Area(rows[0], columns[0], rows[-1], columns[-1])}, with gaps"
    return " ".join(names)


def _runs(numbers: list[int]) -> list[tuple[int, int]]:
    """Return the first and last of each run of consecutive numbers."""
    breaks = [pair for pair in itertools.pairwise(numbers) if pair[1] > pair[0] + 1]
    firsts = numbers[:1] + [first for _, first in breaks]
    lasts = [last for last, _ in breaks] + numbers[-1:]
    return list(zip(firsts, lasts, strict=True))


def moved_formula(formula: str, start: Position, end: Position) -> str:
    """Return a formula as it reads when it is copied from one cell to another."""
    start_row, start_column = start
    end_row, end_column = end

    def move_coordinate(match: re.Match[str]) -> str:
        coordinate = match[0]
        if coordinate.startswith("$"):
            return coordinate
        if coordinate.isdigit():
            return str(int(coordinate) + end_row - start_row)
        column = column_number(coordinate) + end_column - start_column
        return column_letters(max(column, 0))

    def move_part(match: re.Match[str]) -> str:
        if match["reference"]:
            return _COLUMN_OR_ROW.sub(move_coordinate, match[0])
        return match[0]

    return _FORMULA_PART.sub(move_part, formula)


def _strips(places: Iterable[Position]) -> list[_Strip]:
    """Group the positions into strips, from left to right."""
    by_column = sorted((column, row) for row, column in places)
    strips = []
    current = None
    for column, row in by_column:
        if current and current.column == column and row <= current.bottom + 1:
            current.bottom = row
        else:
            current = _Strip(column, top=row, bottom=row)
            strips.append(current)
    return strips


def _rectangles(strips: list[_Strip]) -> list[tuple[Position, Position]]:
    """Join the strips that lie side by side on the same rows. Return their corners, in reading order."""
    left_edges: dict[tuple[int, int, int], int] = {}  # by each rectangle's right edge, top and bottom
    for strip in strips:
        left = left_edges.pop((strip.column - 1, strip.top, strip.bottom), strip.column)
        left_edges[strip.column, strip.top, strip.bottom] = left
    rectangles = []
    for (right, top, bottom), left in left_edges.items():
        rectangles.append(((top, left), (bottom, right)))
    return sorted(rectangles)
