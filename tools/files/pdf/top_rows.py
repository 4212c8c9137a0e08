"""Tell what the top rows of an unruled table are: titles, labels of groups of columns, or their names.

Distances are in heights of the text.
"""

import statistics
from itertools import chain, pairwise, takewhile

from tools.files.grid.header import is_header
from tools.files.pdf.table_context import CAPTION
from tools.files.pdf.words import Line, Word, box_around, gap_between, overlapped_columns

_MOST_ROWS_ABOVE_NAMES = 5
_ROWS_MEASURED = 6
_TITLE_GAP = 0.8  # how much wider the gap below a title is than that between the table's rows
_LABEL_GAP = 1.2
_TITLE_SIZE = 1.15  # times the text of the columns' names


def title_count(rows: list[Line]) -> int:
    """Return how many of the top rows are titles in several parts, such as `Table 3   Sales by shop`."""
    names_index = _first_full_row(rows)
    count = 0
    for index, row in enumerate(rows[: min(_MOST_ROWS_ABOVE_NAMES, len(rows) - 2)]):
        next_row = rows[index + 1]
        is_caption = CAPTION.match(row[0].text) and not CAPTION.match(next_row[0].text)
        follows_title = 0 < index == count and len(row) == 1
        if is_caption or follows_title or (index < names_index and _is_title(rows, index, names_index)):
            count = index + 1
    return count


def is_lone_group_label(phrase: Word, rows: list[Line]) -> bool:
    """Return whether a phrase just above a table stands over its later columns, as no title or unit does."""
    if len(rows) < 2 or phrase.table or phrase.line_count > 1 or not are_labels(rows[0]):
        return False
    table = box_around(list(chain.from_iterable(rows)))
    first_column_end = statistics.median_low(row[0].right for row in rows)
    is_inside = first_column_end < phrase.left and phrase.right < table.right - phrase.height
    is_centred = abs(phrase.centre - table.centre) < phrase.height
    is_near = -_LABEL_GAP < gap_between([phrase], rows[0]) < _LABEL_GAP
    return is_inside and is_near and not is_centred and not CAPTION.match(phrase.text)


def with_labels_lifted(rows: list[Line]) -> list[Line]:
    """Give the labels of groups a row of their own, where names of two lines have drawn them into theirs."""
    blocks = []
    for phrase in rows[0]:
        parts = phrase.parts or [phrase]
        is_one_line = all(part.is_level(parts[0]) for part in parts)
        blocks += [phrase] if is_one_line or phrase.line_count > 1 else parts

    def is_above_a_name(block: Word) -> bool:
        lower = [other for other in blocks if other.middle > block.middle and not block.is_level(other)]
        return any(block.overlap(other) > -block.height for other in lower)

    labels = [block for block in blocks if is_above_a_name(block)]
    names = [block for block in blocks if block not in labels]
    if labels and len(names) > len(labels) and are_labels(rows[0]):
        return [labels, names, *rows[1:]]
    return rows


def with_corner_in_header(rows: list[Line]) -> list[Line]:
    """Put the first columns' names into the header's last row, if they are centred on several of its rows."""
    for index in range(1, min(_MOST_ROWS_ABOVE_NAMES, len(rows) - 2)):
        row = rows[index]
        next_row = rows[index + 1]
        if not (are_labels(row) and are_labels(next_row) and are_labels(rows[index - 1])):
            break
        if row[-1].right < next_row[0].left and len(next_row) > 1:
            return with_corner_in_header([*rows[:index], row + next_row, *rows[index + 2 :]])
    return rows


def label_row_count(rows: list[Line]) -> int:
    """Return how many rows with few cells and no data stand above the row that names the columns."""
    label_rows = list(takewhile(are_labels, rows[: _first_full_row(rows) + 1]))
    while label_rows and len(label_rows[-1]) == 1:  # the heading of a section
        label_rows.pop()
    return max(len(label_rows) - 1, 0)


def are_labels(row: Line) -> bool:
    """Return whether a row has no data: its only numbers are such as can name columns."""
    return is_header([block.text for block in row], below=["-"] * len(row))


def _first_full_row(rows: list[Line]) -> int:
    """Return the index of the first row that has nearly all the columns, or 0 if none near the top has."""
    most_cells = max(map(len, rows))
    for index, (row, next_row) in enumerate(pairwise(rows[: _MOST_ROWS_ABOVE_NAMES + 2])):
        lacks_corner = len(row) == most_cells - 1 and not (len(row) < len(next_row) and are_labels(next_row))
        if len(row) == most_cells or (lacks_corner and len(row) > 1):
            return index
    return 0


def _is_title(rows: list[Line], index: int, names_index: int) -> bool:
    """Return whether a row above the names starts at the margin, and is wide, large or set apart."""
    row = rows[index]
    names = rows[names_index]
    table_rows = rows[names_index : names_index + _ROWS_MEASURED]
    first_column = min((other[0] for other in table_rows), key=lambda block: block.left)
    if not are_labels(names) or row[0].left > first_column.right:
        return False
    if len(overlapped_columns(row[0], max(table_rows, key=len))) > 1:
        return True
    if names[0].left > first_column.right:  # so this row may name the first column
        return False
    usual_gap = statistics.median_low(gap_between(upper, lower) for upper, lower in pairwise(table_rows))
    is_set_apart = gap_between(row, rows[index + 1]) > max(usual_gap, 0) + _TITLE_GAP
    return is_set_apart or row[0].height > _TITLE_SIZE * names[0].height
