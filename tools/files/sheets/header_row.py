"""Find the row that names a sheet's columns. Titles and notes often stand above it."""

import itertools
from typing import Any

from tools.files.grid.header import is_header

NO_HEADER = 0

_ROWS_SEARCHED = 20
_ROWS_MEASURED = 60  # to learn how wide the table is
_NEARLY_FULL = 0.7  # of that width


def find_header_row(rows: dict[int, list[Any]]) -> int:
    """Return the number of the row that names the columns, or NO_HEADER."""
    numbers = sorted(rows)[:_ROWS_MEASURED]
    counts = {number: _count_values(rows[number]) for number in numbers}
    table_width = max(counts.values(), default=0)
    following = dict(itertools.pairwise(numbers))

    for number in numbers[:_ROWS_SEARCHED]:
        row = rows[number]
        next_number = following.get(number, 0)
        below = rows.get(next_number, [])
        is_set_apart = next_number > number + 1
        if _is_above_the_table(row, below, table_width, is_set_apart):
            continue
        if is_header(row, below) and (below or table_width > 1):
            return number
        # This row is data. The one just above may be a header that names only some of the columns.
        if counts.get(number - 1, 0) > 1 and is_header(rows[number - 1]):
            return number - 1
        return NO_HEADER
    return NO_HEADER


def _is_above_the_table(row: list[Any], below: list[Any], table_width: int, is_set_apart: bool) -> bool:
    """Return whether a row is a title or a note. `is_set_apart` says that an empty row follows it."""
    count = _count_values(row)
    lacks_only_the_corner = row[0] in (None, "") and len(row) == table_width and count == table_width - 1
    if lacks_only_the_corner:
        return False
    if count <= table_width / 2:
        return True
    has_fuller_header_below = _count_values(below) > count and is_header(below)
    return has_fuller_header_below and (is_set_apart or count < table_width * _NEARLY_FULL)


def _count_values(row: list[Any]) -> int:
    return sum(cell not in (None, "") for cell in row)
