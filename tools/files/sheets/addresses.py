"""Convert between cell positions and addresses such as B12."""

import functools
import re
from collections.abc import Iterable

Position = tuple[int, int]
"""A row and a column, counted from 1."""

_RANGES_SHOWN = 400
_REFERENCE = re.compile(
    r""""[^"]*"|'[^']*'|\[[^\[\]]*\]|(?<![\w.$])"""
    r"(\$?[A-Z]{1,3}\$?\d{1,7}|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}|\$?\d{1,7}:\$?\d{1,7})(?![\w(!\[])"
)


@functools.cache
def column_letters(column: int) -> str:
    """Return the letters of a column number: 28 is AB."""
    return column_letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""


@functools.cache
def column_number(name: str) -> int:
    return column_number(name[:-1]) * 26 + ord(name[-1].upper()) - ord("A") + 1 if name else 0


def address(at: Position) -> str:
    return f"{column_letters(at[1])}{at[0]}"


def area(first: Position, last: Position) -> str:
    return f"{address(first)}:{address(last)}"


def position(name: str) -> Position:
    """Return the row and column of an address: B12 is (12, 2)."""
    column = name.rstrip("0123456789")
    return int(name[len(column) :]), column_number(column)


def corners(name: str) -> tuple[Position, Position]:
    """Return the first and last position of a range such as A1:B9."""
    return position(name.partition(":")[0]), position(name.rpartition(":")[2])


def ranges(places: Iterable[Position]) -> str:
    """Return the positions as a short list of ranges, such as `A1:B9 D4`."""
    runs: list[list[int]] = []  # column, first row, last row
    for column, row in sorted((column, row) for row, column in places):
        if runs and runs[-1][0] == column and row - runs[-1][2] <= 1:
            runs[-1][2] = row
        else:
            runs.append([column, row, row])
    left_edges: dict[tuple[int, int, int], int] = {}
    for column, top, bottom in runs:
        left_edges[column, top, bottom] = left_edges.pop((column - 1, top, bottom), column)
    areas = sorted(((top, left), (bottom, right)) for (right, top, bottom), left in left_edges.items())
    names = [address(a) if a == b else area(a, b) for a, b in areas[:_RANGES_SHOWN]]
    if len(areas) > _RANGES_SHOWN:
        names.append("and more: see cells()")
    return " ".join(names)


def moved_formula(formula: str, start: Position, end: Position) -> str:
    """Return a formula as it reads when it is copied from one cell to another."""

    def moved(part: re.Match[str]) -> str:
        if part[0][0] == "$":
            return part[0]
        if part[0].isdigit():
            return str(int(part[0]) + end[0] - start[0])
        return column_letters(max(column_number(part[0]) + end[1] - start[1], 0))

    return _REFERENCE.sub(lambda m: re.sub(r"\$?(?:[A-Z]+|\d+)", moved, m[0]) if m[1] else m[0], formula)
