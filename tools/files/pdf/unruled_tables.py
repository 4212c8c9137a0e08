"""Find the tables that have no ruled lines: rows of several blocks that follow each other closely.

Distances are in heights of the text.
"""

import re
from collections.abc import Iterator, Sequence

from tools.files.grid import Grid
from tools.files.grid.values import looks_like_value
from tools.files.pdf.phrases import BULLET, split_line
from tools.files.pdf.table_context import CAPTION
from tools.files.pdf.top_rows import is_lone_group_label, title_count
from tools.files.pdf.unruled_cells import unruled_grid
from tools.files.pdf.words import Box, Line, are_mostly_long, gap_between

_TYPED_RULE = re.compile(r"[-=_]{5,}[-=_ +]*")  # a line such as ------ ------

_WIDEST_GAP_BETWEEN_ROWS = 2
_WIDEST_GAP_BETWEEN_EQUAL_ROWS = 7  # if they have the same number of cells
_MOST_SINGLE_CELL_ROWS = 2  # one after the other inside a table, such as the headings of its sections
_WIDEST_SPACE_IN_TEXT = 3


def text_and_tables(rows: list[Line], rules: Sequence[Box]) -> Iterator[str | Grid]:
    """Yield each run of rows with several cells as a table, and the other rows as text."""
    rows = [row for row in rows if not all(_TYPED_RULE.fullmatch(block.text) for block in row)]
    start = 0
    while start < len(rows):
        end = _end_of_table(rows, start)
        if len(rows[start]) == 1 and start + 1 < len(rows) and len(rows[start + 1]) > 2:
            end_below = _end_of_table(rows, start + 1)
            if is_lone_group_label(rows[start][0], rows[start + 1 : end_below]):
                end = end_below
        table_rows = rows[start:end]
        first_block = table_rows[0][0]
        if all(_is_list_item(row) for row in table_rows):
            for bullet, item in table_rows:
                yield f"{bullet.text} {item.text}"
        elif len(table_rows) > 1:
            titles = title_count(table_rows)
            yield from map(_row_text, table_rows[:titles])
            yield unruled_grid(table_rows[titles:], rules)
        elif first_block.table:
            yield first_block.table
        else:
            yield _row_text(table_rows[0])
        start = end


def _end_of_table(rows: list[Line], start: int) -> int:
    """Return the index after the last row of the table at `start`, or `start + 1` if there is none."""
    end = start + 1
    if len(rows[start]) == 1:
        return end
    for index in range(start + 1, len(rows)):
        single_cell_rows = index - end
        if single_cell_rows > _MOST_SINGLE_CELL_ROWS:
            break
        row = rows[index]
        if not _continues_table(row, row_above=rows[index - 1], last_full_row=rows[end - 1]):
            break
        if len(row) > 1:
            end = index + 1
    return end


def _continues_table(row: Line, row_above: Line, last_full_row: Line) -> bool:
    """Return whether a row is near enough to a table to be part of it, and does not run across columns."""
    if row[0].table or (CAPTION.match(row[0].text) and not CAPTION.match(last_full_row[0].text)):
        return False
    if len(row) == 1:
        cells_above = [cell for cell in last_full_row if row[0].overlap(cell) > 0]
        if len(cells_above) > 1:
            return False
    gap = gap_between(row_above, row)
    if len(row) == len(last_full_row):
        return gap <= _WIDEST_GAP_BETWEEN_EQUAL_ROWS
    return gap <= _WIDEST_GAP_BETWEEN_ROWS


def _is_list_item(row: Line) -> bool:
    """Return whether a row is a bullet or a number with a line of prose beside it."""
    return len(row) == 2 and bool(BULLET.fullmatch(row[0].text)) and are_mostly_long(row)


def _row_text(row: Line) -> str:
    """Return a row that is in no table. A `|` keeps apart the blocks that are far apart, or hold values."""
    widest_space = 0.0
    if not any(looks_like_value(block.text) for block in row):
        widest_space = _WIDEST_SPACE_IN_TEXT * row[0].height
    separator = " | "
    if any(block.line_count > 1 for block in row):
        separator = "\n"
    return separator.join(block.text for block in split_line(row, widest_space))
