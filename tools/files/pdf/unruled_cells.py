"""Put the blocks of a table that has no ruled lines into columns, and say where that is uncertain."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from tools.files.grid import Grid
from tools.files.grid.values import looks_like_value
from tools.files.pdf.cells import Cells, WordCell, grid_of, has_stacked_values
from tools.files.pdf.group_labels import group_spans
from tools.files.pdf.top_rows import are_labels, label_row_count, with_corner_in_header, with_labels_lifted
from tools.files.pdf.words import (
    Box,
    Line,
    Word,
    group_neighbours,
    join_side_by_side,
    left_to_right,
    overlapped_columns,
)

_SPACED_THOUSANDS = re.compile(r"\D*\d{1,3}(?: \d{3})+(?:[.,]\d+)?")  # 1 204 331,5
_WIDEST_SPACE = 1.15  # between the words of one cell, in widths of their letters
_MOSTLY = 0.9
_SPARSE = 0.45  # the share of a table's cells that are filled
_ALIGNED = 0.5  # points
_NARROWEST_GUTTER = 0.5  # between two columns, in heights of the text
_MOST_LINES_IN_A_CELL = 2
_FEWEST_ROWS_WITH_HEADINGS = 5  # a shorter list often has none
_LONGEST_EXAMPLE = 40  # characters


def unruled_grid(rows: list[Line], rules: Sequence[Box]) -> Grid:
    """Return the rows as a table. A label over several columns spans them."""
    rows = with_corner_in_header(with_labels_lifted(rows))
    label_count = label_row_count(rows)
    columns = _columns(rows[label_count:])
    rows = _split_fused(rows, columns, label_count)
    spans = group_spans(rows[: label_count + 1], columns, rules)
    ungrouped = [[block for block in row if block not in spans] for row in rows[:label_count]]
    columns = _with_split_ones_joined(_columns(ungrouped, columns), rows[label_count:])

    cells: Cells = {}
    for number, row in enumerate(rows, 1):
        for block in row:
            covered = overlapped_columns(spans[block], columns) if block in spans else []
            first = covered[0] if covered else _best_column(block, columns)
            cell = cells.setdefault((number, first + 1), WordCell([], across=len(covered) or 1))
            cell.words.extend(block.single_words())
    grid = grid_of(cells)
    if not grid.facts and (doubt := _doubt(grid.texts(), rows, columns, label_count)):
        grid.facts.append(doubt)
    if not grid.facts and _has_tall_cell(cells, first_body_row=label_count + 2):
        grid.facts.append("Cells have several lines, and no rule parts them, so rows may be run together")
    return grid


def _has_tall_cell(cells: Cells, first_body_row: int) -> bool:
    """Return whether a cell below the header has lines that may belong to several rows."""
    for (row, _), cell in cells.items():
        if row < first_body_row or len(cell.words) == 1:
            continue
        lines = list(group_neighbours(cell.words, Word.is_level))
        if len(lines) > _MOST_LINES_IN_A_CELL or has_stacked_values(cell.words):
            return True
    return False


def _columns(rows: list[Line], known: Sequence[Word] = ()) -> list[Word]:
    """Return a `Word` as wide as each column, from left to right. The `known` ones keep their widths.

    The fullest rows come first and set the columns, so that a wide heading does not merge two of them.
    """
    columns = list(known)
    for row in sorted(rows, key=len, reverse=True):
        overlapped_by_cell = [overlapped_columns(cell, columns) for cell in row]
        for cell, overlapped in zip(row, overlapped_by_cell, strict=True):
            if not overlapped:
                columns.append(replace(cell, text=""))
            elif len(overlapped) == 1 and overlapped_by_cell.count(overlapped) == 1 and not known:
                # The cell is in one column, and has that column to itself, so it may widen it.
                column = columns[overlapped[0]]
                column.left = min(column.left, cell.left)
                column.right = max(column.right, cell.right)
    return left_to_right(columns)


def _best_column(block: Word, columns: list[Word]) -> int:
    """Return the index of the column that a block overlaps most, or else is nearest to."""
    overlapped = overlapped_columns(block, columns)
    if len(overlapped) == 1:
        return overlapped[0]
    overlaps = [block.overlap(column) for column in columns]
    return overlaps.index(max(overlaps))


def _split_fused(rows: list[Line], columns: list[Word], label_count: int) -> list[Line]:
    """Return the rows with each phrase cut where it runs on into a column that its row leaves empty."""
    margins = Counter(round(block.left) for block in chain.from_iterable(rows))

    def in_one_cell(word: Word, following: Word) -> bool:
        if _best_column(word, columns) == _best_column(following, columns):
            return True
        letter_width = (word.width + following.width) / len(word.text + following.text)
        is_wide_gap = -word.overlap(following) > _WIDEST_SPACE * letter_width
        starts_at_margin = margins[round(following.left)] > len(rows) / 2
        is_in_column = max(map(following.overlap, columns)) > _MOSTLY * following.width
        ends_with_column = any(abs(word.right - column.right) < _ALIGNED for column in columns)
        is_number = (is_in_column or ends_with_column) and looks_like_value(following.text)
        return not (is_wide_gap or starts_at_margin or is_number)

    split_rows = rows[:label_count]
    for row in rows[label_count:]:
        blocks = []
        for block in row:
            parts = [block]
            if block.parts and block.line_count == 1 and len(overlapped_columns(block, columns)) > 1:
                parts = list(map(join_side_by_side, group_neighbours(block.single_words(), in_one_cell)))
                taken = {_best_column(other, columns) for other in row if other is not block}
                if any(_best_column(part, columns) in taken for part in parts):
                    parts = [block]
            blocks += parts
        split_rows.append(blocks)
    return split_rows


def _with_split_ones_joined(columns: list[Word], rows: list[Line]) -> list[Word]:
    """Join two columns that are one whose cells are not aligned alike, as a heading and short numbers are.

    No row fills both. They are close together, or one has nothing but the heading that the other lacks.
    """
    rows_in: list[set[int]] = [set() for _ in columns]
    for number, row in enumerate(rows):
        for block in row:
            rows_in[_best_column(block, columns)].add(number)
    only_names = {0} if are_labels(rows[0]) else None

    def gap_after(index: int) -> float:
        return -columns[index].overlap(columns[index + 1]) / rows[0][0].height

    def are_one(index: int) -> bool:
        left_rows, right_rows = rows_in[index : index + 2]
        if not (left_rows and right_rows and left_rows.isdisjoint(right_rows)):
            return False
        return gap_after(index) < _NARROWEST_GUTTER or only_names in (left_rows, right_rows)

    columns = list(columns)
    while pairs := [index for index in range(len(columns) - 1) if are_one(index)]:
        # From the right, so that a first column without a heading does not take the next one's.
        index = max([index for index in pairs if gap_after(index) < _NARROWEST_GUTTER] or pairs)
        second = columns.pop(index + 1)
        columns[index] = replace(columns[index], right=max(columns[index].right, second.right))
        rows_in[index] |= rows_in.pop(index + 1)
    return columns


def _doubt(texts: list[list[str]], rows: list[Line], columns: list[Word], label_count: int) -> str:
    """Return why the numbers may not be in the right columns, or an empty string."""
    for block in chain.from_iterable(rows[label_count + 1 :]):
        if block.line_count > 1 or not block.text[-1].isdigit():
            continue
        if not block.parts and len(overlapped_columns(block, columns)) < 2:
            continue
        example = block.text[:_LONGEST_EXAMPLE]
        words = block.single_words()
        are_numbers = [looks_like_value(word.text) for word in words]
        if len(words) > 1 and all(are_numbers) and not _SPACED_THOUSANDS.fullmatch(block.text):
            return f"Columns may be run together, as in {example!r}"
        if are_numbers[-1] and sum(block.overlap(column) > block.width / 5 for column in columns) > 1:
            return f"Columns are uncertain, since {example!r} stands in two"

    body_rows = rows[label_count + 1 :]
    if sum(map(len, body_rows)) < _SPARSE * len(columns) * len(body_rows):
        return "Most cells are empty, so these may be a chart's labels, or in the wrong columns"

    names = rows[label_count]
    if not are_labels(names):
        if label_count or len(body_rows) < _FEWEST_ROWS_WITH_HEADINGS:
            return ""
        return "It has no headings, so it may be only a part of the table on the page"
    header = texts[: label_count + 1]
    body = texts[label_count + 1 :]
    unnamed = [index for index in range(1, len(texts[0])) if not any(row[index] for row in header)]
    for index in unnamed:
        if sum(looks_like_value(row[index]) for row in body) > 1:
            return f"Column {index + 1} has no heading of its own, so it may be split off from its neighbour"
    return ""
